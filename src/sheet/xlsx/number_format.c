#include "sheet/xlsx/number_format.h"

#include "base/number.h"
#include "sheet/layout.h"
#include "sheet/numeral.h"
#include "sheet/unit_words.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { DAY = 86400, UNIX_DAY_FROM_1900 = 25569, UNIX_DAY_FROM_1904 = 24107, LAST_DAY = 2958466 };

NumberFormat number_format_built_in(size_t id) {
    if (id == 9 || id == 10) return (NumberFormat){.display = DISPLAY_PERCENTAGE};
    if (id == 46) return (NumberFormat){.display = DISPLAY_DURATION};
    const bool date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 45 && id <= 47) ||
                      (id >= 50 && id <= 58);
    return (NumberFormat){.display = date ? DISPLAY_DATE : DISPLAY_NUMBER};
}

// One of the parts that ';' separates, each for another range of numbers.
typedef struct FormatSection {
    NumberFormat format;
    bool has_digits;
    Text before, after; // what is shown beside the digits
} FormatSection;

// Brackets hold elapsed time, a currency, a colour or a condition.
static void read_bracket(FormatSection *section, Text *shown, const char *text, size_t length) {
    if (length > 0 && strspn(text, "hHmMsS") == length) section->format.display = DISPLAY_DURATION;
    if (text[0] == '$') text_add_bytes(shown, text + 1, strcspn(text + 1, "-]"));
}

// Gives the last byte that it has read.
static const char *read_token(const char *at, FormatSection *section) {
    NumberFormat *format = &section->format;
    Text *shown = section->has_digits ? &section->after : &section->before;
    if (*at == '"' || *at == '[') {
        const char *end = strchrnul(at + 1, *at == '"' ? '"' : ']');
        if (*at == '"') text_add_bytes(shown, at + 1, (size_t)(end - at - 1));
        if (*at == '[') read_bracket(section, shown, at + 1, (size_t)(end - at - 1));
        return end;
    }
    if (strchr("\\_*", *at)) {
        if (*at == '\\' && at[1] != '\0') text_add_bytes(shown, at + 1, 1);
        return at + 1;
    }
    const bool is_general = strncasecmp(at, "General", strlen("General")) == 0;
    if (is_general || strchr("0#?", *at)) {
        section->has_digits = true;
        text_clear(&section->after);
        format->thousands = 0;
        return is_general ? at + strlen("General") - 1 : at;
    }
    if (strchr("%dDhHmMsSyY", *at)) {
        if (!format->display) format->display = *at == '%' ? DISPLAY_PERCENTAGE : DISPLAY_DATE;
    } else if (*at == ',') {
        format->thousands++;
    } else if (*at != '.') {
        text_add_bytes(shown, at, 1);
    }
    return at;
}

static const char *read_section(const char *at, FormatSection *section) {
    for (; *at != '\0' && *at != ';'; at += *at != '\0') {
        at = read_token(at, section);
    }
    return at + (*at == ';');
}

// Not the likes of "pcs", nor the M of millions, nor the letter that begins a label such as A1.
static const char *unit_shown(Arena *arena, const FormatSection *section) {
    for (int side = 0; side < 2 && section->has_digits; side++) {
        const Text *shown = side == 0 ? &section->after : &section->before;
        size_t length = shown->length;
        const char *start = trim_spaces(text_string(shown), &length);
        const char *text = arena_string(arena, start, length);
        if ((side == 1 && length == 1) || is_no_unit(text)) continue;
        if (section->format.thousands > 0 && is_among("k m ", text) && text[0] != 'm') continue;
        if (is_unit(text) || resembles_unit(text)) return text;
    }
    return NULL;
}

NumberFormat number_format_read(Arena *arena, const char *code) {
    NumberFormat format = {0};
    for (const char *at = code; *at != '\0';) {
        FormatSection section = {0};
        at = read_section(at, &section);
        const char *unit = unit_shown(arena, &section);
        if (!format.display) format.display = section.format.display;
        if (unit && !format.unit) {
            format.unit = unit;
            format.thousands = section.format.thousands;
        } else if (unit && strcmp(unit, format.unit) != 0) {
            // No unit reads so, and the cell is refused with both names.
            format.unit = arena_printf(arena, "%.64s or %.64s", format.unit, unit);
        }
        text_free(&section.before);
        text_free(&section.after);
    }
    return format;
}

// As in ISO 8601, without a time at midnight, and without a date on day 0.
static void write_date(double days, bool from_1904, Text *out) {
    const double epoch = from_1904 ? UNIX_DAY_FROM_1904 : UNIX_DAY_FROM_1900;
    const time_t seconds = days >= 0 && days < LAST_DAY ? (time_t)round((days - epoch) * DAY) : 0;
    struct tm date;
    if (!(days >= 0 && days < LAST_DAY) || !gmtime_r(&seconds, &date)) {
        text_add(out, "a date or time");
        return;
    }
    if (days >= 1)
        text_printf(out, "%04d-%02d-%02d ", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
    if (days < 1 || seconds % DAY != 0)
        text_printf(out, "%02d:%02d:%02d", date.tm_hour, date.tm_min, date.tm_sec);
}

CellKind number_format_apply(NumberFormat format, bool dates_from_1904, Text *value) {
    if (format.display == DISPLAY_PERCENTAGE) return CELL_PERCENTAGE;
    if (format.display == DISPLAY_NUMBER && !format.unit) return CELL_STORED;
    double number = 0;
    if (number_parse(value->data, value->length, &number) != value->length) return CELL_STORED;
    text_clear(value);
    if (format.display == DISPLAY_DATE) {
        write_date(number, dates_from_1904, value);
        return CELL_TYPED;
    }
    // A duration is a fraction of a day, which holds no whole number of seconds exactly.
    static const double PARTS_OF_A_SECOND = 1e9;
    const bool is_duration = format.display == DISPLAY_DURATION;
    char digits[NUMBER_TEXT_SIZE];
    number_format(is_duration ? round(number * DAY * PARTS_OF_A_SECOND) / PARTS_OF_A_SECOND
                              : numeral_shift(number, -3 * format.thousands),
                  digits);
    text_printf(value, "%s %s", digits, is_duration ? "s" : format.unit);
    return CELL_STORED;
}
