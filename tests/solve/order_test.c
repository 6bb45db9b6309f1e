// Halving the step must divide the error by 2^order, at the end of a run and within its steps.
#include "base/text.h"
#include "solve/method.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

// Nonlinear and forced, with the solution (cos(t), sin(t)). Tolerances so wide leave an adaptive
// method at its longest step.
static const char CIRCLE[] = "[study]\nstop = 96\nrtol = 0.9\natol = 1e6\naudit = 0\n"
                             "step = h\nmax_step = h\n[parameters]\nh = 1\n"
                             "[define]\nr2 = x^2 + y^2\nerror = hypot(x - cos(t), y - sin(t))\n"
                             "[initial]\nx = 1\n[measure]\nat_end = final(error)\n";
static const char DIFFERENTIAL[] = "[equations]\nx' = -y*r2 + 0.3*(cos(t) - x)\n"
                                   "y' = x*r2 + 0.3*(sin(t) - y)\n";
static const char ALGEBRAIC[] =
    "[equations]\n(2 + y)*x' = (2 + y)*(-y*r2 + 0.3*(cos(t) - x))\n"
    "y' = x*z + 0.3*(sin(t) - y)\n0 = z^3 + z - 2*r2\n[initial]\nz = 1\n";

static void expect_order(const char *method, const char *equations, int order, double longest) {
    enum { INNER_TIMES = 40 };
    Text study = {0};
    text_printf(&study, "%s%s[study]\nmethod = %s\n[sweep]\nh = %g, %g\n[measure]\nwithin = 0",
                CIRCLE, equations, method, longest, longest / 2);
    for (int i = 1; i <= INNER_TIMES; i++) {
        text_printf(&study, " + at(error, %.9f)", 50 + i * M_SQRT1_2);
    }
    ASSERT_STATUS(RUN_STUDY(text_string(&study)), 0);
    text_free(&study);
    const CsvTable results = csv_table_read("out/results.csv");
    static const char *const COLUMNS[] = {"at_end", "within"};
    for (int i = 0; i < 2; i++) {
        const double fine = csv_table_number(&results, 1, COLUMNS[i]);
        const double shown = log2(csv_table_number(&results, 0, COLUMNS[i]) / fine);
        // Verner made his leading terms so small that later ones rule until rounding does.
        cr_expect(shown > order - 0.35 && (order > 5 || shown < order + 1.2),
                  "%s, %s: order %.2f, not %d, down to an error of %.2g", method, COLUMNS[i], shown,
                  order, fine);
    }
}

// Short enough for the leading term to rule, and long enough to stay clear of rounding.
static double longest_step(int order) {
    return order > 9 ? 2 : order > 5 ? 0.5 : 0.03125;
}

Test(order, of_every_method_and_of_its_dense_output) {
    for (int i = 0; i < METHOD_COUNT; i++) {
        const Method *method = &METHODS[i];
        if (method->family == FAMILY_GSL) continue;
        expect_order(method->name, DIFFERENTIAL, method->order, longest_step(method->order));
    }
}

Test(order, of_the_stiff_method_with_a_mass_matrix_and_an_algebraic_state) {
    const Method *method = method_for_stiffness();
    expect_order(method->name, ALGEBRAIC, method->order, longest_step(method->order));
}
