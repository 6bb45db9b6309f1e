// Roots, extremes and integrals of closed forms.
#include "numerics/extremes.h"
#include "numerics/quadrature.h"
#include "numerics/roots.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <math.h>

typedef struct ClosedForm {
    double (*at)(double time);
    Sampled sampled;
} ClosedForm;

static void sample(const void *context, const double times[PIECE_POINTS],
                   double values[PIECE_POINTS]) {
    for (int k = 0; k < PIECE_POINTS; k++) {
        values[k] = fmin(((const ClosedForm *)context)->at(times[k]), SAMPLE_LIMIT);
    }
}

static double no_noise(const void *context, double time) {
    (void)context, (void)time;
    return 0;
}

static double no_rounding(const void *context, double time, unsigned draw) {
    return no_noise(context, time + draw);
}

static const Sampled *signal_of(double (*at)(double)) {
    ClosedForm *form = ARENA_NEW(test_arena(), ClosedForm, 1);
    *form = (ClosedForm){
        at, {sample, no_noise, no_rounding, form, chebyshev_new(test_arena()), 1e-10, 1, 0}};
    return &form->sampled;
}

static double grazing(double t) {
    return (t - 0.43) * (t - 0.43) - 1e-8;
}

static double resonance(double t) {
    return 1 / (1 + 1e6 * (t - 0.37) * (t - 0.37));
}

static double pole(double t) {
    return 1 / fabs(t - 0.37);
}

Test(roots, finds_a_dip_between_the_samples) {
    Crossing crossing;
    cr_assert(first_crossing(signal_of(grazing), bounds_of_sign(1), 0, 1, &crossing));
    cr_expect_float_eq(crossing.outside, 0.43 - 1e-4, 1e-15);
    cr_expect_not(first_crossing(signal_of(grazing), (Bounds){-2e-8, INFINITY}, 0, 1, &crossing));
}

static void add_time(const void *context, double time, double value) {
    (void)value;
    **(double *const *)context += time;
}

Test(roots, reports_every_change_of_sign) {
    double sum = 0;
    each_sign_change(signal_of(sin), bounds_of_sign(1), 1, 13, add_time, &(double *){&sum});
    cr_expect_float_eq(sum, (1 + 2 + 3 + 4) * M_PI, 1e-10);
}

Test(extremes, climb_a_narrow_peak_and_tell_it_from_a_pole) {
    Peak peak = {-INFINITY, NAN};
    climb(signal_of(resonance), 1, 0, 1, &peak);
    cr_expect_float_eq(peak.value, 1, 1e-10);
    cr_expect_float_eq(peak.time, 0.37, 1e-8);
    peak.value = -INFINITY;
    climb(signal_of(pole), 1, 0, 1, &peak);
    cr_expect_eq(peak.value, SAMPLE_LIMIT);
}

Test(quadrature, gives_the_running_integral_of_a_narrow_peak_and_none_of_a_pole) {
    double times[PIECE_POINTS];
    double values[PIECE_POINTS];
    for (int k = 0; k < PIECE_POINTS; k++) {
        times[k] = (double)k / PIECE_GAPS;
    }
    Quadrature integral = {signal_of(resonance), times, values, .noise = NAN, .unsettled_at = NAN};
    quadrature_add(&integral, 0, 1);
    quadrature_finish(&integral);
    for (int k = 0; k < PIECE_POINTS; k++) {
        cr_expect_float_eq(values[k], (atan(1e3 * (times[k] - 0.37)) + atan(370)) / 1e3, 1e-12);
    }
    integral = (Quadrature){signal_of(pole), times, values, .noise = NAN, .unsettled_at = NAN};
    quadrature_add(&integral, 0, 1);
    cr_expect(isnan(integral.sum));
}
