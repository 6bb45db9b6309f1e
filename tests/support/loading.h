// Studies loaded from text, and their formulas evaluated, without solving anything.
#ifndef SWEEP_TESTS_SUPPORT_LOADING_H
#define SWEEP_TESTS_SUPPORT_LOADING_H

#include "study/study.h"
#include "support/files.h"

typedef struct Loaded {
    Study *study; // NULL if it was refused; lives until the next study is loaded
    const char *messages;
} Loaded;

// As the file s.ini in the scratch folder. It needs no `stop` if `overrides` is NULL.
Loaded load_text(const char *text, const Overrides *overrides);
// Ends the test unless the study loads without a message.
Study *load_clean(const char *text);

typedef struct BadInput {
    const char *text;
    const char *says;
} BadInput;

// Each text must be refused, or else loaded, with a message that contains `says`.
#define EXPECT_REFUSED(inputs) expect_messages((inputs), sizeof(inputs) / sizeof *(inputs), true)
#define EXPECT_WARNED(inputs) expect_messages((inputs), sizeof(inputs) / sizeof *(inputs), false)
void expect_messages(const BadInput *inputs, size_t count, bool refused);

// A parameter or definition in SI at time 0. `state` may be NULL if it uses none.
double value_named(const Study *study, const char *name, const double *state);

#endif
