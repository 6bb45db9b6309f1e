#include "expr/evaluate.h"
#include "support/loading.h"

#include <criterion/criterion.h>

#define MODEL                                                                                      \
    "[parameters]\nk = 4 # stiffness\na = 10 deg\nw = sqrt(k)\n[equations]\n2*x'' + k*x = 0\ny' "  \
    "= a\n"                                                                                        \
    "[initial]\nx = 1\ny = a\n[measure]\ntop = max(x)\n[study]\nstop = 1\n"

static Loaded load_with(const char *text, const char *set, const char *cases) {
    return load_text(text, &(Overrides){.sets = &set,
                                        .set_count = set != NULL,
                                        .cases = cases ? scratch_path(cases) : NULL});
}

Test(models, the_study_replaces_entries_name_by_name) {
    scratch_write("models/base.ini", MODEL "[tables]\nf = f.csv\n");
    scratch_write("models/f.csv", "x,y\n0,0\n1,1\n");
    scratch_write("models/more.ini", "[study]\nmodel = base.ini\n[parameters]\nk = 9\n");
    const Study *study =
        load_clean("[study]\nmodel = models/more.ini\n[equations]\nx'' = 7\n[initial]\nx = 3\n");
    const Model *model = study->model;
    cr_expect_eq(value_named(study, "w", NULL), 3);
    cr_expect_str_eq(model->parameters[0].description, "stiffness");
    cr_expect_eq(model->graph->nodes[model->states[0].initial].value, 3);
    cr_assert_eq(model->equation_count, 3);
    cr_expect_eq(expr_evaluate(model->graph, model->equations[2].residual,
                               &(Leaves){.rate = (double[]){0, 0, 0}}),
                 -7);
    cr_expect_eq(study->measure_count, 1);
}

Test(models, a_study_may_turn_a_dependence_around) {
    scratch_write("base.ini", MODEL);
    cr_expect_eq(
        value_named(load_clean("[study]\nmodel = base.ini\n[parameters]\nw = 5\nk = w^2\n"), "k",
                    NULL),
        25);
}

Test(models, mistakes_in_overriding_are_caught) {
    scratch_write("base.ini", MODEL);
    scratch_write("loop.ini", "[study]\nmodel = loop.ini\n");
    static const BadInput REFUSED[] = {
        {"[study]\nmodel = base.ini\n[parameters]\na = 30\n", "30 [deg] or 30 [rad]"},
        {"[study]\nmodel = base.ini\n[measure]\nk = 1\n", "base.ini:2"},
        {"[study]\nmodel = base.ini\n[initial]\ny = 30\n", "30 [deg] or 30 [rad]"},
        {"[study]\nmodel = loop.ini\n", "in a circle"},
        {"[study]\nmodel = absent.ini\n", "s.ini:2:9"},
    };
    EXPECT_REFUSED(REFUSED);
    static const BadInput WARNED[] = {
        {"[study]\nmodel = base.ini\n[parameters]\nK = 1\n", "did you mean 'k'?"}};
    EXPECT_WARNED(WARNED);
}

Test(set, fixes_a_parameter_and_removes_its_axis) {
    const Study *study = load_with(MODEL "[sweep]\nk = 1, 2\na = 1, 2 deg\n", "k=16", NULL).study;
    cr_assert(study && study->axis_count == 1 && study->design_changed);
    cr_expect_eq(value_named(study, "w", NULL), 4);
    const uint64_t fingerprint = study->fingerprint;
    study = load_with(MODEL "[sweep]\nk = 1, 2\na = 1, 2 deg\n", "study.RTOL=1e-3", NULL).study;
    cr_assert(study && study->axis_count == 2 && !study->design_changed);
    cr_expect_eq(study->model->graph->nodes[study->solver.rtol].value, 1e-3);
    cr_expect_neq(study->fingerprint, fingerprint);
}

Test(set, bad_ones_are_refused) {
    static const char *const SETS[][2] = {{"K=1", "did you mean 'k'?"},
                                          {"k", "NAME=VALUE"},
                                          {"k=", "ends here"},
                                          {"a=30", "30 [deg]"},
                                          {"x=1", "only a name from [parameters]"},
                                          {"rtol=1e-3", "study.rtol"},
                                          {"study.rtoll=1", "did you mean 'rtol'?"},
                                          {"k'=1", "prime"}};
    for (size_t i = 0; i < sizeof SETS / sizeof *SETS; i++) {
        const Loaded loaded = load_with(MODEL, SETS[i][0], NULL);
        cr_expect_null(loaded.study);
        EXPECT_CONTAINS(loaded.messages, SETS[i][1]);
    }
}

Test(cases, results_can_be_run_again) {
    scratch_write(
        "results.csv",
        "run,case,k,a [rad],top,check:c,outcome,status,note\n1,007,2,0.5,,fail,end,error,why\n");
    const Study *study =
        load_with(MODEL "cases = absent.csv\n[sweep]\nw = 1, 2\n", NULL, "results.csv").study;
    cr_assert(study && study->axis_count == 2 && study->case_count == 1);
    cr_expect_str_eq(study->case_names[0], "007");
    cr_expect_str_eq(study->axes[1].unit.text, "rad");
    cr_expect_eq(axis_value(&study->axes[1], 0), 0.5);
}

Test(cases, results_of_fits_and_of_swept_counts_can_be_run_again) {
    scratch_write("results.csv", "run,N,sd:N,fit:rss,e(1),e(2)\n1,1,,0,3,\n2,2,,0,3,4\n");
    const Loaded loaded = load_with("[study]\nstop = 1\n[parameters]\nN = 2\n"
                                    "[equations]\nx(i)' = i for i in 1:N\n"
                                    "[measure]\ne(i) = final(x(i)) for i in 1:N\n",
                                    NULL, "results.csv");
    cr_expect(loaded.study && loaded.study->case_count == 2, "%s", loaded.messages);
}

Test(cases, a_share_may_be_given_as_a_pure_number) {
    scratch_write("shares.csv", "k [1]\n0.25\n");
    const char *text = "[study]\nstop = 1\n[parameters]\nk = 5 %\n[equations]\nx' = k\n";
    const Study *study = load_with(text, NULL, "shares.csv").study;
    cr_assert_not_null(study);
    cr_expect_eq(unit_to_si(&study->axes[0].unit, axis_value(&study->axes[0], 0)), 0.25);
}

Test(cases, bad_tables_are_refused) {
    static const char *const TABLES[][2] = {
        {"kk,a [deg]\n1,2\n", "did you mean 'k'?"}, {"k,a\n1,2\n", "'a [deg]' or 'a [rad]'"},
        {"k,a [m]\n1,2\n", "another dimension"},    {"k,a [deg]\n1,2\n,3\n", "an empty cell"},
        {"k,a [deg]\n1,2\nn/a,3\n", "not 'n/a'"},   {"k,w\n1,2\n", "duplicate axis 'w'"}};
    for (size_t i = 0; i < sizeof TABLES / sizeof *TABLES; i++) {
        scratch_write("c.csv", TABLES[i][0]);
        const BadInput input[] = {{MODEL "cases = c.csv\n[sweep]\nw = 1, 2\n", TABLES[i][1]}};
        EXPECT_REFUSED(input);
    }
}

Test(sheets, give_parameters_their_values) {
    scratch_write("p.csv", "Name;Value;Unit;Meaning\nk;6,25;;new spring\na;0,5;rad;\nb;2*k;;\n");
    const Study *study = load_clean(MODEL "parameters = p.csv\n[define]\nc = b\n");
    cr_expect_eq(value_named(study, "w", NULL), 2.5);
    cr_expect_eq(value_named(study, "a", NULL), 0.5);
    cr_expect_eq(value_named(study, "c", NULL), 12.5);
    cr_expect_str_eq(study->model->parameters[0].description, "new spring");
}

Test(sheets, bad_rows_are_refused_at_their_line) {
    static const char *const ROWS[][2] = {{"a,30,", "p.csv:3:5: error: 'a' is in deg"},
                                          {"w,,m", "has no value"},
                                          {"w,2024-05-01,", "expected a number"},
                                          {"w,n/a,", "not 'n/a'"},
                                          {"w,#DIV/0!,", "not '#DIV/0!'"},
                                          {"w,5 #3,", "not '5 #3'"},
                                          {"k,2,", "duplicate"},
                                          {"w,1,kgs", "unknown unit"},
                                          {"A,1,deg", "did you mean 'a'?"}};
    for (size_t i = 0; i < sizeof ROWS / sizeof *ROWS; i++) {
        scratch_write("p.csv", test_printf("name,value,unit\nk,1,\n%s\n", ROWS[i][0]));
        const BadInput input[] = {{MODEL "parameters = p.csv\n", ROWS[i][1]}};
        EXPECT_REFUSED(input);
    }
}

Test(settings, bad_ones_are_refused) {
    static const BadInput INPUTS[] = {
        {"[study]\nstpo = 1\n", "did you mean 'stop'?"},
        {"[study]\nstop [ms] = 1\n", "after the value"},
        {"[study]\nstart = 2\nstop = 1\n", "before start"},
        {"[study]\nstop = 1/0\n", "finite"},
        {"[study]\nrtol = -1e-6\n", "zero or more"},
        {"[study]\nrtol = 1e6\n", "below 1"},
        {"[study]\nrtol = 0\natol = 0\n", "both be zero"},
        {"[study]\nmax_step = 0\n", "above zero"},
        {"[study]\nsamples = 0.5\n", "whole number"},
        {"[study]\nsampling = sobel\n", "did you mean 'sobol'?"},
        {"[study]\nsensitivity = maybe\n", "one of no, yes"},
    };
    EXPECT_REFUSED(INPUTS);
    EXPECT_CONTAINS(load_with("[equations]\nx' = 1\n", NULL, NULL).messages, "has no 'stop'");
    cr_expect_eq(load_clean("[study]\nseed = 18446744073709551615\n")->seed, UINT64_MAX);
}
