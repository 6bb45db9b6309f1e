#include "design/design.h"
#include "support/sample_study.h"

#include <criterion/criterion.h>
#include <math.h>

typedef struct Loaded {
    Study *study;
    Design *design;
    const char *errors;
} Loaded;

static Loaded load(const char *rest) {
    Diagnostics diag = {0};
    write_decay_study(rest);
    Loaded loaded = {.study = study_load(scratch_path("s.ini"), NULL, &diag)};
    cr_assert(loaded.study, "%s", text_string(&diag.text));
    loaded.design = design_new(loaded.study, test_arena(), &diag);
    loaded.errors = test_printf("%s", text_string(&diag.text));
    diag_free(&diag);
    return loaded;
}

static void expect_refusal(const char *rest, const char *message) {
    const Loaded loaded = load(rest);
    cr_expect_null(loaded.design, "%s", rest);
    EXPECT_CONTAINS(loaded.errors, message);
    study_free(loaded.study);
}

Test(design, cases_are_slowest_and_then_the_axes_in_order) {
    scratch_write("cases.csv", "case,k\nsoft,1\nhard,2\n");
    const Loaded loaded = load("cases = cases.csv\n[sweep]\na = 1, 2, 3\nb = 10, 20\n");
    cr_assert_eq(loaded.design->run_count, 12);
    double values[3];
    design_values(loaded.design, 10, values);
    cr_expect(values[0] == 2 && values[1] == 2 && values[2] == 20);
    cr_expect_str_eq(design_case_name(loaded.design, 6), "soft");
    cr_expect_str_eq(design_case_name(loaded.design, 7), "hard");
    for (uint64_t run = 1; run <= 12; run++) {
        uint64_t places[3];
        for (int i = 0; i < 3; i++)
            places[i] = design_place(loaded.design, run, i);
        cr_expect_eq(design_run_at(loaded.design, places), run);
    }
    study_free(loaded.study);
}

Test(design, samples_follow_their_distributions) {
    const Loaded loaded = load(
        "samples = 4096\n[sweep]\na = uniform(2, 4)\nb = loguniform(1, 100)\nc = normal(5, 2)\n");
    double means[4] = {0};
    for (uint64_t run = 1; run <= 4096; run++) {
        double values[3];
        design_values(loaded.design, run, values);
        const double terms[4] = {values[0], log10(values[1]), values[2], pow(values[2] - 5, 2)};
        for (int i = 0; i < 4; i++)
            means[i] += terms[i] / 4096;
    }
    cr_expect_float_eq(means[0], 3, 1e-4);
    cr_expect_float_eq(means[1], 1, 1e-4);
    cr_expect_float_eq(means[2], 5, 2e-3);
    cr_expect_float_eq(means[3], 4, 1e-2);
    study_free(loaded.study);
}

Test(design, a_sensitivity_sample_swaps_one_axis_at_a_time) {
    const Loaded loaded =
        load("samples = 64\nsensitivity = yes\n[sweep]\na = uniform(0, 1)\nb = uniform(0, 1)\n");
    cr_assert_eq(loaded.design->run_count, 256);
    double x[4][2];
    for (int role = 0; role < 4; role++) {
        design_values(loaded.design, 21 + (uint64_t)role, x[role]);
    }
    cr_expect(x[SAMPLE_A][0] != x[SAMPLE_B][0] && x[SAMPLE_A][1] != x[SAMPLE_B][1]);
    cr_expect(x[SAMPLE_AB][0] == x[SAMPLE_B][0] && x[SAMPLE_AB][1] == x[SAMPLE_A][1]);
    cr_expect(x[SAMPLE_AB + 1][0] == x[SAMPLE_A][0] && x[SAMPLE_AB + 1][1] == x[SAMPLE_B][1]);
    study_free(loaded.study);
}

Test(design, a_run_outside_the_valid_ranges_is_named) {
    expect_refusal("[valid]\nrate = k > 0\n[sweep]\nk = 2, 1, 0\na = 1, 2\n", "run 5 (k = 0)");
    expect_refusal("[valid]\nsum = a + b < 5\n[sweep]\na = 1, 2\nb = 1, 3\n", "(a = 2, b = 3)");
    expect_refusal("[valid]\nrate = k > 0\n[sweep]\nk = normal(1, 1)\n", "k > 0");
    expect_refusal("[valid]\nrate = k < 3\n[sweep]\nk = boundary(1, 4, final(x) < 0.1)\n", "k = 4");
    expect_refusal("[valid]\nroot = not (sqrt(a) > 2)\n[sweep]\na = 1, -1\n", "a = -1");
}

static const char *billions(const char *condition) {
    return test_printf("[valid]\nok = %s\n[sweep]\na = 1:1500\nb = 1:1500\nc = 1500:-1:1\n",
                       condition);
}

Test(design, billions_of_runs_are_held_against_the_valid_ranges_in_blocks) {
    const Loaded valid = load(billions("a*b + sqrt(c) > 1.5 and sin(a*b*c) < 2"));
    cr_expect_not_null(valid.design);
    study_free(valid.study);
    expect_refusal(billions("(a - 700)^2 + (b - 800)^2 + abs(c - 900)^3 > 1.5"),
                   "(a = 699, b = 800, c = 900)");
    expect_refusal(billions("a < 1400 or log(b*c - 2) > -1"), "(a = 1400, b = 1, c = 2)");
}

Test(design, too_many_runs_are_refused) {
    expect_refusal("[sweep]\na = 1:1:100000\nb = 1:1:100000\nc = 1:1:100000\nk = 1:1:100000\n",
                   "1e+20 runs");
}
