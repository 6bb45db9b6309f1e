#include "base/number.h"
#include "report/export/export.h"

#include <math.h>

static void add_number(Text *out, double value) {
    char digits[NUMBER_TEXT_SIZE];
    text_add(out, ",");
    if (isfinite(value)) text_add_bytes(out, digits, number_format(value, digits));
}

// Both texts are the engine's own, start with a letter or digit, and hold no quotes.
static void add_text(Text *out, const char *text) {
    text_printf(out, *text ? ",\"%s\"" : ",%s", text);
}

void sensitivity_render(const Study *study, const Findings *findings, Text *out) {
    const Sensitivity *sensitivity = findings->sensitivity;
    const SobolIndex unknown = {NAN, NAN, NAN};
    text_add(out,
             "measure,parameter,first,total,first_low,first_high,total_low,total_high,at,note\n");
    for (int m = 0; m < sensitivity->measure_count; m++) {
        const MeasureSensitivity *found = &sensitivity->measures[m];
        for (int i = 0; i < sensitivity->axis_count; i++) {
            const SobolIndex *first = found->first ? &found->first[i] : &unknown;
            const SobolIndex *total = found->total ? &found->total[i] : &unknown;
            text_printf(out, "%s,%s", study->measures[found->measure].name,
                        study->axes[sensitivity->axes[i]].name);
            const double numbers[] = {first->value, total->value, first->low,
                                      first->high,  total->low,   total->high};
            for (size_t n = 0; n < sizeof numbers / sizeof *numbers; n++)
                add_number(out, numbers[n]);
            add_text(out, found->point);
            add_text(out, found->remark);
            text_add(out, "\n");
        }
    }
}
