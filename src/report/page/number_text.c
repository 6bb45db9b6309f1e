#include "report/page/number_text.h"

#include "base/number.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const double EXACT_POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                      1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

// The double nearest to a short decimal, whose shortest text is that decimal.
static double round_to_digits(double value, int digits) {
    if (value == 0) return 0;
    if (digits > 15 || !isfinite(value)) return value;
    const int shift = digits - 1 - (int)floor(log10(fabs(value)));
    if (shift >= 0 && shift <= 22) return rint(value * EXACT_POWERS[shift]) / EXACT_POWERS[shift];
    if (shift < 0 && shift >= -22) return rint(value / EXACT_POWERS[-shift]) * EXACT_POWERS[-shift];
    char text[NUMBER_TEXT_SIZE];
    const int length = snprintf(text, sizeof text, "%.*e", digits - 1, fabs(value));
    double rounded = 0;
    number_parse(text, (size_t)length, &rounded);
    return isfinite(rounded) ? copysign(rounded, value) : value;
}

// For the many numbers of the explorer: without a logarithm, or a search for the shortest text.
// 0 if the value is out of its range.
static size_t write_ordinary(double value, int digits, char out[NUMBER_TEXT_SIZE]) {
    const double size = fabs(value);
    if (!(size >= 1e-7 && digits <= 15 && size < EXACT_POWERS[digits])) return 0;
    // At most one too many.
    int shift = digits - 1 - (ilogb(size) * 1233 + 40960) / 4096 + 10;
    if (shift > 22) return 0;
    shift -= size * EXACT_POWERS[shift] >= EXACT_POWERS[digits];
    const size_t sign = value < 0;
    out[0] = '-';
    return sign +
           number_format_decimal((uint64_t)rint(size * EXACT_POWERS[shift]), -shift, out + sign);
}

static size_t write_figure(double value, int digits, char out[NUMBER_TEXT_SIZE]) {
    size_t length = write_ordinary(value, digits, out);
    if (length == 0) length = number_format(round_to_digits(value, digits), out);
    char *exponent = memchr(out, 'e', length);
    if (!exponent) return length;
    exponent += exponent[1] == '-' ? 2 : 1;
    const char *significant = exponent + strspn(exponent, "+0");
    memmove(exponent, significant, strlen(significant) + 1);
    return strlen(out);
}

void figure_add(Text *out, double value, int digits) {
    char *end = text_reserve(out, NUMBER_TEXT_SIZE);
    out->length += write_figure(value, digits, end);
}

void figure_add_whole(Text *out, uint64_t value) {
    char digits[20];
    char *at = digits + sizeof digits;
    do {
        *--at = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0);
    text_add_bytes(out, at, (size_t)(digits + sizeof digits - at));
}

void figure_add_json(Text *out, double value, int digits) {
    if (isfinite(value)) {
        figure_add(out, value, digits);
    } else {
        text_add(out, "null");
    }
}

const char *figure(Arena *arena, double value, int digits) {
    if (isnan(value)) return "–";
    if (isinf(value)) return value > 0 ? "∞" : "-∞";
    char text[NUMBER_TEXT_SIZE];
    return arena_string(arena, text, write_figure(value, digits, text));
}

const char *figure_with_unit(Arena *arena, double value, int digits, const char *unit) {
    const char *number = figure(arena, value, digits);
    return unit && *unit && !isnan(value) ? arena_printf(arena, "%s %s", number, unit) : number;
}

const char *figure_runs(Arena *arena, uint64_t count) {
    return counted(arena, count, "run");
}

const char *figure_percent(Arena *arena, double share) {
    int digits = fabs(share) < 0.1 ? 2 : 3;
    while (share != 1 && digits < 15 && round_to_digits(100 * share, digits) == 100) {
        digits++;
    }
    return figure_with_unit(arena, 100 * share, digits, "%");
}

const char *name_with_unit(Arena *arena, const char *name, const char *unit) {
    return unit && *unit ? arena_printf(arena, "%s [%s]", name, unit) : name;
}

int digits_to_tell_apart(double low, double high) {
    if (!(high > low)) return FIGURE_DIGITS + 2;
    const double lost = log10(fmax(fabs(low), fabs(high)) / (high - low));
    return (int)fmin(fmax(ceil(lost) + 2, FIGURE_DIGITS), 12);
}

const char *as_sentence(const char *text, Arena *arena) {
    const size_t length = strlen(text);
    if (length == 0) return text;
    return arena_printf(arena, "%c%s%s", toupper((unsigned char)text[0]), text + 1,
                        text[length - 1] == '.' ? "" : ".");
}
