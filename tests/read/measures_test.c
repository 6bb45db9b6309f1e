#include "support/loading.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>

// x = sin(t). It rises through 1/2 at pi/6 + 2 pi n, and falls through zero at pi + 2 pi n.
#define SINE                                                                                       \
    "[study]\nstop = 20\nrtol = 1e-11\natol = 1e-13\naudit = 0\n[equations]\nx'' = "               \
    "-x\n[initial]\nx' = 1\n"                                                                      \
    "[tables]\ndata = (1, 1), (2, 0)\n"                                                            \
    "[events]\nup = when x > 0.5\ndown = when x < 0\nnever = when x > 2\n[measure]\n"

Test(measures, agree_with_mathematics) {
    const double up = M_PI / 6;
    const struct {
        const char *formula;
        double value;
    } measures[] = {
        {"initial(x')", 1},
        {"initial(x, from = up)", 0.5},
        {"final(x)", sin(20)},
        {"final(x', until = down)", -1},
        {"final(t, until = never)", 20},
        {"final(x, from = never)", NAN},
        {"at(x'', 1.5)", -sin(1.5)},
        {"at(x, 1500 [ms])", sin(1.5)},
        {"at(x, 21)", NAN},
        {"at(x, 1, from = 2)", NAN},
        {"at(x', up)", cos(up)},
        {"at(x, time(up) + 1)", sin(up + 1)},
        {"time(up, 2)", up + 2 * M_PI},
        {"time(up, -1)", up + 6 * M_PI},
        {"time(up, -2)", up + 4 * M_PI},
        {"time(up, 5)", NAN},
        {"time(up, -5)", NAN},
        {"time(up, from = down)", up + 2 * M_PI},
        {"time(up, -1, until = 10)", up + 2 * M_PI},
        {"time(up, from = 1, until = 2)", NAN},
        {"count(up)", 4},
        {"count(down, from = 4, until = 16)", 2},
        {"exists(time(never))", 0},
        {"if(exists(time(never)), time(never), 7)", 7},
        {"2*time(never) + 1", NAN},
        {"min(x)", -1},
        {"max(x, until = 1)", sin(1)},
        {"argmin(x, until = 7)", 1.5 * M_PI},
        {"argmax(x, from = 5, until = 10)", 2.5 * M_PI},
        {"integral(x, until = down)", 2},
        {"mean(x, until = down)", 2 / M_PI},
        {"mean(x, from = 1, until = 1)", sin(1)},
        {"mean(x, from = never)", NAN},
        {"rms(x, until = 2*pi)", M_SQRT1_2},
        {"max(integral(x))", 2},
        {"final(integral(integral(x)))", 20 - sin(20)},
        {"final(integral(x, from = 1, until = 2))", cos(1) - cos(2)},
        {"max(integral(x - min(x)))", 21 - cos(20)},
        {"max(abs(x - final(x)))", 1 + sin(20)},
        {"period(x + 3)", 2 * M_PI},
        {"frequency(x)", 0.5 / M_PI},
        {"period(t)", NAN},
        {"settling(exp(-t), 0, 0.01)", log(100)},
        {"sum(at(x, T)*Y for (T, Y) in rows(data))", sin(1)},
        {"outcome == end", 1},
    };
    const char *study = SINE;
    for (size_t i = 0; i < sizeof measures / sizeof *measures; i++) {
        study = test_printf("%sm%zu = %s\n", study, i, measures[i].formula);
    }
    ASSERT_STATUS(RUN_STUDY(study), 0);
    const CsvTable results = csv_table_read("out/results.csv");
    for (size_t i = 0; i < sizeof measures / sizeof *measures; i++) {
        const double value = csv_table_number(&results, 0, test_printf("m%zu", i));
        cr_expect(isnan(measures[i].value) ? isnan(value) : fabs(value - measures[i].value) < 1e-7,
                  "%s is %.12g, not %.12g", measures[i].formula, value, measures[i].value);
    }
}

Test(measures, take_a_running_integral_that_nothing_else_follows) {
    ASSERT_STATUS(RUN_STUDY(SINE "a = final(integral(x))\nb = at(integral(x'), 3)\n"), 0);
    const CsvTable results = csv_table_read("out/results.csv");
    cr_expect_float_eq(csv_table_number(&results, 0, "a"), 1 - cos(20), 1e-8);
    cr_expect_float_eq(csv_table_number(&results, 0, "b"), sin(3), 1e-8);
}

Test(measures, leaving_a_table_is_an_error_here_too) {
    ASSERT_STATUS(RUN_STUDY(SINE "a = max(data(1.5 + x/2))\n"), 0);
    ASSERT_STATUS(RUN_STUDY(SINE "a = max(data(1.5 + x))\n"), 1);
    ASSERT_STATUS(RUN_STUDY(SINE "a = data(min(x))\n"), 1);
}

Test(measures, share_reducers_and_take_as_few_passes_as_they_can) {
    const Study *study = load_clean(
        SINE "a = max(x)\nb = argmax(x)\nc = max(x) - min(x)\n[check]\nd = max(x) < 2\n");
    cr_expect(study->reducer_count == 2 && study->pass_count == 1);
    study = load_clean(SINE "a = period(x)\nb = frequency(x)\nc = max(x - min(x))\n");
    cr_expect(study->reducer_count == 5 && study->pass_count == 3);
}

Test(checks, compare_as_documented) {
    static const char *const CHECKS[][2] = {
        {"close(1.0000009, 1)", "pass"},
        {"close(1.0000011, 1)", "fail"},
        {"close(0.1, 0, atol = 0.1)", "pass"},
        {"close(1, 2, rtol = 0.5)", "pass"},
        {"close(2, 1, rtol = 0.5)", "fail"},
        {"close(1, 1/0)", "fail"},
        {"conserved(x^2 + x'^2)", "pass"},
        {"conserved(x)", "fail"},
        {"conserved(x, atol = 1.1)", "pass"},
        {"conserved(x, rtol = 0.3, scale = count(up))", "pass"},
        {"conserved(x, rtol = 0.2, scale = count(up))", "fail"},
        {"conserved(x' + integral(x))", "pass"},
        {"not time(never) > 1", "fail"},
    };
    const char *study = SINE "[check]\n";
    for (size_t i = 0; i < sizeof CHECKS / sizeof *CHECKS; i++) {
        study = test_printf("%sc%zu = %s\n", study, i, CHECKS[i][0]);
    }
    ASSERT_STATUS(RUN_STUDY(study), 1);
    const CsvTable results = csv_table_read("out/results.csv");
    for (size_t i = 0; i < sizeof CHECKS / sizeof *CHECKS; i++) {
        cr_expect_str_eq(csv_table_text(&results, 0, test_printf("check:c%zu", i)), CHECKS[i][1],
                         "%s", CHECKS[i][0]);
    }
}

Test(checks, the_zero_of_a_potential_cannot_hide_a_loss) {
    ASSERT_STATUS(RUN_STUDY("[study]\nstop = 5\n[energy]\ncoordinates = q\nkinetic = "
                            "q'^2/2\npotential = 1e9 + q^2/2\n"
                            "dissipation = 0.01*q'^2\n[initial]\nq = 1\n[define]\nE = "
                            "energy\n[check]\nc = conserved(E)\n"),
                  1);
}

Test(checks, margins_are_the_share_left_unused) {
    const Study *study = load_clean("[check]\na = 3 < 4\nb = close(1.5, 1, atol = 1, rtol = 1)\nc "
                                    "= 5 < 4 and 1 < 4\nd = 1 == 1\n");
    const Node *nodes = study->model->graph->nodes;
    cr_expect_eq(nodes[study->checks[0].margin].value, 0.25);
    cr_expect_eq(nodes[study->checks[1].margin].value, 0.75);
    cr_expect_eq(nodes[study->checks[2].margin].value, -0.25);
    cr_expect_eq(study->checks[3].margin, EXPR_NONE);
}

Test(measures, bad_ones_are_refused) {
    static const BadInput INPUTS[] = {
        {SINE "a = x\n", "as in final(x) or max(x)"},
        {SINE "a = max(x, 1)\n", "changes with time"},
        {SINE "a = at(x, t)\n", "changes with time"},
        {SINE "a = finel(x)\n", "did you mean 'final'?"},
        {SINE "a = time(dwon)\n", "unknown event 'dwon'; did you mean 'down'?"},
        {SINE "a = at(x, dwon)\n", "did you mean 'down'?"},
        {SINE "a = up\n", "time(up)"},
        {SINE "a = time(up, 0)\n", "counted 1, 2, 3"},
        {SINE "a = max(x, untill = 1)\n", "did you mean 'until'?"},
        {SINE "a = max(x, from = 2, until = 1)\n", "ends before it starts"},
        {SINE "a = settling(x, 0)\n", "settling(x, target, band)"},
        {SINE "a = settling(x, 1, 2 [%])\n", "not a share"},
        {SINE "a = max(x - a)\n", "circular"},
        {SINE "[check]\na = max(x)\n", "not a condition"},
        {SINE "[check]\na = max(x) = 1\n", "write '=='"},
        {SINE "[check]\na = outcome == up\n", "never stops a run"},
        {SINE "[check]\na = close(1, 1, 1e-3)\n", "rtol ="},
        {SINE "[check]\na = close(1, 1, rtol = -1)\n", "negative"},
        {SINE "[valid]\na = x > 0\n", "only parameters"},
    };
    EXPECT_REFUSED(INPUTS);
}
