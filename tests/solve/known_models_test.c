// No generated model may pass with a wrong answer. SWEEP_TEST_MODELS sets how many there are, and
// SWEEP_TEST_SEED the first one's number.
#include "support/known_models.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const METHOD_NAMES[] = {"auto",  "taylor", "tsit5", "dopri5s",
                                           "vern7", "vern8",  "vern9", "rodas5p"};
enum { NAMES = sizeof METHOD_NAMES / sizeof *METHOD_NAMES, MODELS_IN_CI = 18 };

static const double WRONG = 1000; // tolerances

typedef struct Tally {
    long solved, errors, audited, alarms;
    double worst;
} Tally;

static long from_environment(const char *name, long otherwise) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

// Only `auto` is audited, and `taylor` may refuse a model.
static void try_method(Tally *tally, long seed, const KnownModel *model, const char *method) {
    const bool audited = strcmp(method, "auto") == 0;
    const char *text = test_printf("[study]\nmethod = %s\n%s%s%s", method,
                                   audited ? "" : "audit = 0\n", model->settings, model->sections);
    const Finished finished = RUN_STUDY(text, "--no-report", "-j", "1");
    if (finished.status == 2 && strstr(finished.err, "taylor is for")) return;
    tally->errors += finished.status != 0;
    if (finished.status != 0)
        cr_log_warn("model %ld:\n%s%s%s", seed, text, finished.out, finished.err);
    if (finished.status != 0) return;
    const CsvTable results = csv_table_read("out/results.csv");
    const char *cell = csv_table_text(&results, 0, "answer");
    const double error =
        *cell ? fabs(strtod(cell, NULL) - model->answer) / model->tolerance : INFINITY;
    cr_expect_lt(error, WRONG, "model %ld gives %s for %.12g, %.3g tolerances off:\n%s", seed, cell,
                 model->answer, error, text);
    tally->solved++;
    tally->worst = fmax(tally->worst, error);
    tally->audited += audited;
    if (!strstr(finished.err, "warning")) return;
    tally->alarms++;
    cr_log_warn("model %ld, %.3g tolerances off: %s%s", seed, error, finished.err, text);
}

// Its pulse is passed within 1 % of a step, so the integral sees the slope of the interpolant.
Test(known_models, a_pulse_within_a_step_of_order_five) {
    Tally tally = {0};
    const KnownModel model = known_model(3151);
    try_method(&tally, 3151, &model, "tsit5");
    cr_expect_eq(tally.solved, 1);
}

Test(known_models, pass_only_with_their_answers) {
    const long count = from_environment("SWEEP_TEST_MODELS", MODELS_IN_CI);
    const long first = from_environment("SWEEP_TEST_SEED", 1);
    Tally tally = {0};
    for (long seed = first; seed < first + count; seed++) {
        const KnownModel model = known_model((uint64_t)seed);
        for (int m = 0; m < NAMES; m++) {
            try_method(&tally, seed, &model, METHOD_NAMES[m]);
        }
    }
    cr_expect_leq(1000 * tally.errors, tally.solved);
    cr_expect_gt(tally.audited, 0);
    cr_expect_leq(200 * tally.alarms, tally.audited);
    if (count > MODELS_IN_CI)
        cr_log_warn(
            "%ld models: %ld solutions, %ld errors, at worst %.3g tolerances off, %ld warnings",
            count, tally.solved, tally.errors, tally.worst, tally.alarms);
}
