#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

Finished run_study_text(const char *const *text_and_options) {
    scratch_write("study.ini", text_and_options[0]);
    const char *command[16] = {sweep_binary(), "study.ini", "--out", "out"};
    for (int i = 1; text_and_options[i]; i++) {
        cr_assert_lt(i, 12);
        command[3 + i] = text_and_options[i];
    }
    return process_wait(process_start(command));
}

const char *summary_text(const char *const *keys) {
    const char *text = scratch_read("out/summary.json");
    for (; *keys; keys++) {
        const char *label = test_printf("\"%s\": ", *keys);
        text = strstr(text, label);
        cr_assert_not_null(text, "summary.json has no %s", label);
        text += strlen(label);
    }
    return test_printf("%.*s", (int)strcspn(text, "\n"), text);
}

double summary_number(const char *const *keys) {
    const char *text = summary_text(keys);
    return strncmp(text, "null", 4) == 0 ? NAN : strtod(text, NULL);
}
