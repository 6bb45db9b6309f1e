#include "design/design.h"
#include "support/loading.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

#define MODEL                                                                                      \
    "[study]\nstop = 1\nsamples = 4096\n[parameters]\na = 1\nb = 1\nc = 1\nL = 1 m\n"              \
    "[equations]\nx' = a + b + c + L/(1 [m])\n[sweep]\n"

static const Axis *first_axis(const char *sweep) {
    return &load_clean(test_printf(MODEL "%s\n", sweep))->axes[0];
}

Test(distributions, quantiles_invert_the_closed_forms) {
    for (int i = 0; i < 10; i++) {
        const double share = 0.05 + 0.1 * i;
        double x = axis_quantile(first_axis("a = triangular(1, 2, 5)"), share);
        cr_expect_float_eq(x < 2 ? pow(x - 1, 2) / 4 : 1 - pow(5 - x, 2) / 12, share, 1e-14);
        x = axis_quantile(first_axis("L = lognormal(20 mm, 10 %)"), share);
        cr_expect_float_eq(erfc(-log(x / 20) / 0.1 / M_SQRT2) / 2, share, 1e-13);
        x = axis_quantile(first_axis("L = normal(10 mm, 2 mm, min = 0.8 cm, max = 14 mm)"), share);
        cr_expect_float_eq(erf((x - 10) / 2 / M_SQRT2) + erf(M_SQRT1_2),
                           share * (erf(M_SQRT2) + erf(M_SQRT1_2)), 1e-13);
        x = axis_quantile(first_axis("a = normal(0, 1, min = 12)"), share);
        cr_expect_float_eq(erfc(x / M_SQRT2) / erfc(12 / M_SQRT2), 1 - share, 1e-11);
    }
}

static void expect_correlations(const char *sweep, double ab, double ac) {
    const Study *study = load_clean(
        test_printf(MODEL "a = normal(0, 1)\nb = uniform(0, 1)\nc = lognormal(1, 1)\n%s\n", sweep));
    Diagnostics diag = {0};
    const Design *design = design_new(study, test_arena(), &diag);
    cr_assert(design, "%s", text_string(&diag.text));
    double sums[3] = {0};
    for (uint64_t run = 1; run <= design->run_count; run++) {
        double x[3];
        design_values(design, run, x);
        sums[0] += x[0] * gsl_cdf_ugaussian_Pinv(x[1]) / 4096;
        sums[1] += x[0] * log(x[2]) / 4096;
        sums[2] += pow(log(x[2]), 2) / 4096;
    }
    cr_expect_float_eq(sums[0], ab, 0.005, "%s", sweep);
    cr_expect_float_eq(sums[1], ac, 0.005, "%s", sweep);
    cr_expect_float_eq(sums[2], 1, 0.005, "%s", sweep);
}

Test(distributions, normal_scores_have_the_correlations_that_are_given) {
    expect_correlations("correlation(a, b) = 0.8\ncorrelation(c, a) = -0.5", 0.8, -0.5);
    expect_correlations("correlation(a, b) = -1\ncorrelation(a, c) = 0.3\ncorrelation(b, c) = -0.3",
                        -1, 0.3);
}

Test(distributions, correlations_take_indices_and_yield_to_the_command_line) {
    const char *text = "[study]\nstop = 1\n[parameters]\nk(i) = 1 for i in 1:3\n[equations]\n"
                       "x' = sum(k(i) for i in 1:3)\n[sweep]\nk(i) = normal(0, 1) for i in 1:3\n"
                       "correlation(k(i), k(i + 1)) = i/10 for i in 1:2\n";
    const Study *study = load_clean(text);
    cr_assert_eq(study->correlation_count, 2);
    cr_expect(study->correlations[1].first == 1 && study->correlations[1].value == 0.2);
    study = load_text(text, &(Overrides){(const char *[]){"k(1)=2"}, .set_count = 1}).study;
    cr_expect(study && study->correlation_count == 1);
}

Test(distributions, a_function_of_the_file_keeps_its_name) {
    const Axis *axis = first_axis("a = triangular(3)\n[define]\ntriangular(n) = n*(n + 1)/2");
    cr_expect_eq(axis_value(axis, 0), 6);
}

#define TWO MODEL "a = normal(0, 1)\nb = normal(0, 1)\n"

Test(distributions, bad_ones_are_refused) {
    static const BadInput INPUTS[] = {
        {MODEL "a = normal(0, 1, min = 2, max = 1)", "min must lie below max"},
        {MODEL "a = normal(100, 1, min = -2, max = 2)", "nothing is left"},
        {MODEL "a = normal(1, 0, max = 0.5)", "nothing is left"},
        {MODEL "L = normal(1 m, 1 mm, min = 1 s)", "'L'"},
        {MODEL "a = lognormal(0, 1)", "above zero"},
        {MODEL "L = lognormal(1 m, 1 mm)", "deviation of the logarithm"},
        {MODEL "a = triangular(0, 2, 1)", "the peak must lie"},
        {MODEL "a = uniform(0, 1, min = 0.5)", "min"},
        {TWO "correlation(a, b) = 1.2", "between -1 and 1"},
        {TWO "correlation(a, a) = 0.5", "two different axes"},
        {TWO "correlation(a) = 0.5", "ties two axes"},
        {TWO "c = 1, 2\ncorrelation(a, c) = 0.5", "only drawn axes"},
        {TWO "correlation(a, b) = 0.5\ncorrelation(b, a) = 0.6", "duplicate"},
    };
    EXPECT_REFUSED(INPUTS);
}

Test(distributions, a_design_that_cannot_be_is_refused) {
    Finished run = RUN_STUDY(TWO "c = normal(0, 1)\ncorrelation(a, b) = 0.9\n"
                                 "correlation(b, c) = 0.9\n");
    ASSERT_STATUS(run, 2);
    EXPECT_CONTAINS(run.err, "not positive semidefinite");
    run = RUN_STUDY(TWO "correlation(a, b) = 0.9\n", "--set", "study.sensitivity=yes");
    ASSERT_STATUS(run, 2);
    EXPECT_CONTAINS(run.err, "sensitivity needs independent axes");
    ASSERT_STATUS(RUN_STUDY(MODEL "a = normal(1, 1)\n[valid]\nup = a > 0\n", "--dry-run"), 2);
    ASSERT_STATUS(
        RUN_STUDY(MODEL "a = normal(1, 1, min = 0.1)\n[valid]\nup = a > 0\n", "--dry-run"), 0);
}
