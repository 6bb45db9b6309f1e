#include "results/csv.h"

#include <math.h>
#include <string.h>

enum { VERDICT_CELL_SIZE = sizeof ",pass" };

static bool looks_like_formula(const char *text) {
    const char *start = text + strspn(text, " \t\r\n");
    if (*start == '\0' || !strchr("=+-@", *start)) return false;
    const size_t length = strlen(start);
    double number = 0;
    return number_parse(start, length, &number) != length;
}

void csv_add_text(Text *out, const char *text) {
    // Some spreadsheets also split at semicolons and tabs.
    const bool quoted = text[strcspn(text, ",;\t\"\r\n")] != '\0' || *text == ' ';
    char *at = text_reserve(out, 2 * strlen(text) + 3);
    if (quoted) *at++ = '"';
    if (looks_like_formula(text)) *at++ = '\'';
    for (; *text; text++) {
        if (*text == '"') *at++ = '"';
        *at++ = *text;
    }
    if (quoted) *at++ = '"';
    *at = '\0';
    out->length = (size_t)(at - out->data);
}

void csv_add_heading(Text *out, const char *name, const Unit *unit) {
    Text heading = {0};
    text_add(&heading, name);
    // The index of an FMU's x[1] would be read back as its unit.
    const bool ends_in_one =
        heading.length > 3 && strcmp(heading.data + heading.length - 3, "[1]") == 0;
    if (*unit->text || ends_in_one)
        text_printf(&heading, " [%s]", ends_in_one && !*unit->text ? "1" : unit->text);
    csv_add_text(out, text_string(&heading));
    text_free(&heading);
}

void csv_add_header(Text *out, const Study *study) {
    text_add(out, study->case_names ? "run,case," : "run,");
    for (int i = 0; i < study->axis_count; i++) {
        csv_add_heading(out, study->axes[i].name, &study->axes[i].unit);
        text_add(out, ",");
    }
    for (int i = 0; i < study->measure_count; i++) {
        csv_add_heading(out, study->measures[i].name, &study->measures[i].unit);
        text_add(out, ",");
    }
    for (int i = 0; i < study->check_count; i++) {
        text_printf(out, "check:%s,", study->checks[i].name);
    }
    text_add(out, "outcome,status,note\n");
}

static void add_count(Text *out, uint64_t count) {
    char digits[NUMBER_TEXT_SIZE];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + count % 10);
        count /= 10;
    } while (count > 0);
    text_add_bytes(out, digits + first, sizeof digits - first);
}

static char *put_parameter(char *at, double value, CsvNumber *recent) {
    if (isnan(value)) return at;
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if (recent->length == 0 || recent->bits != bits) {
        recent->bits = bits;
        recent->length = number_format(value, recent->text);
    }
    memcpy(at, recent->text, sizeof recent->text);
    return at + recent->length;
}

void csv_add_row(Text *out, const Study *study, const Row *row, CsvNumber *recent) {
    add_count(out, row->run);
    if (row->case_name) {
        text_add(out, ",");
        csv_add_text(out, row->case_name);
    }
    const char *outcome = row_outcome_name(study, row);
    const size_t numbers = (size_t)study->axis_count + (size_t)study->measure_count;
    char *at = text_reserve(out, numbers * (NUMBER_TEXT_SIZE + 1) +
                                     (size_t)study->check_count * VERDICT_CELL_SIZE +
                                     strlen(outcome) + sizeof ",,error,");
    for (int i = 0; i < study->axis_count; i++) {
        *at++ = ',';
        at = put_parameter(at, row->parameters[i], &recent[i]);
    }
    for (int i = 0; i < study->measure_count; i++) {
        *at++ = ',';
        if (!isnan(row->measures[i])) at += number_format(row->measures[i], at);
    }
    for (int i = 0; i < study->check_count; i++) {
        *at++ = ',';
        if (row->checks[i].verdict == VERDICT_PASS) at = stpcpy(at, "pass");
        if (row->checks[i].verdict == VERDICT_FAIL) at = stpcpy(at, "fail");
    }
    *at++ = ',';
    at = stpcpy(at, outcome);
    *at++ = ',';
    at = stpcpy(at, status_name(row->status));
    *at++ = ',';
    out->length = (size_t)(at - out->data);
    if (*row->note) csv_add_text(out, row->note);
    text_add_bytes(out, "\n", 1);
}
