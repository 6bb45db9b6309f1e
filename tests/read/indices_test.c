#include "support/loading.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>

static void expect_states(const Study *study, const char *names) {
    const char *found = "";
    for (int i = 0; i < study->model->state_count; i++) {
        found = test_printf("%s%s%s", found, i > 0 ? " " : "", study->model->states[i].name);
    }
    cr_expect_str_eq(found, names);
}

static const char *results_of(const char *text) {
    ASSERT_STATUS(RUN_STUDY(text), 0);
    return scratch_read("out/results.csv");
}

Test(indices, a_rod_gives_the_bytes_of_the_same_rod_written_out) {
    const char *indexed =
        results_of("[study]\nstop = 1\n[parameters]\nN = 3\nG = 2\n[define]\n"
                   "flow(i) = G*if(i == 0, 1 - T(1), if(i == N, 0, T(i) - T(i + 1)))\n"
                   "[equations]\nT(i)' = flow(i - 1) - flow(i) for i in 1:N\n"
                   "[measure]\nheat = final(sum(T(i) for i in 1:N))\nlast = final(T(N))\n");
    cr_expect_str_eq(
        indexed,
        results_of("[study]\nstop = 1\n[parameters]\nG = 2\n[equations]\n"
                   "a' = G*(1 - a) - G*(a - b)\nb' = G*(a - b) - G*(b - c)\n"
                   "c' = G*(b - c)\n[measure]\nheat = final(a + b + c)\nlast = final(c)\n"));
}

Test(indices, loops_nest_and_may_be_empty) {
    const Study *study = load_clean(
        "[parameters]\nN = 4\nm(i) = i^2 for i in 1:N\nk(i, j) = 10*i + j for i in 1:2, j in i:2\n"
        "pairs = sum(sum(m(j) for j in i + 1:N) for i in 1:N)\nflat = sum(1 for i in 1:N, j in "
        "1:i)\n"
        "none_at_all = sum(m(i) for i in 5:4)\nmost = max(m(i) for i in N:-2:1)\n"
        "least = min(k(1, j) for j in 1:2)\nlength = hypot(i for i in 3:4)\n"
        "cells = sum(1 for i in 1:0.3/0.1)\n");
    cr_expect_eq(value_named(study, "k(2,2)", NULL), 22);
    cr_expect_eq(value_named(study, "pairs", NULL), 4 + 2 * 9 + 3 * 16);
    cr_expect_eq(value_named(study, "flat", NULL), 10);
    cr_expect_eq(value_named(study, "none_at_all", NULL), 0);
    cr_expect_eq(value_named(study, "most", NULL), 16);
    cr_expect_eq(value_named(study, "least", NULL), 11);
    cr_expect_eq(value_named(study, "length", NULL), 5);
    cr_expect_eq(value_named(study, "cells", NULL), 3);
}

Test(indices, functions_and_groups_take_indices_beside_other_arguments) {
    const Study *study = load_clean(
        "[parameters]\nN = 30\nk(i) = i for i in 1:N\n[define]\nnext(i) = mod(i, N) + 1\n"
        "force(i, x) = k(next(i))*x\nfib(i) = if(i <= 2, k(i)/i, fib(i - 1) + fib(i - 2))\n"
        "edge(0) = 7\nedge(N) = 8\nedge(i) = i for i in 1:N - 1\n"
        "a = force(N, 0.5) + force(1, 100)\nb = fib(N)\nc = link(3).twice\n"
        "d = edge(0) + edge(2) + edge(N)\n[define link(i)]\nonce = k(i)\ntwice = 2*once\n");
    cr_expect_eq(value_named(study, "a", NULL), 200.5);
    cr_expect_eq(value_named(study, "b", NULL), 832040);
    cr_expect_eq(value_named(study, "c", NULL), 6);
    cr_expect_eq(value_named(study, "d", NULL), 17);
}

Test(indices, a_list_repeats_the_items_that_have_the_index) {
    expect_states(load_clean("[energy]\ncoordinates = z, x(i), y(i) for i in 1:2, w\n"
                             "kinetic = z'^2 + w'^2 + sum(x(i)'^2 + y(i)'^2 for i in 1:2)\n"
                             "[forces]\nx(i) = -i*x(i) for i in 1:2\n"),
                  "z z' x(1) x(1)' y(1) y(1)' x(2) x(2)' y(2) y(2)' w w'");
}

Test(indices, algebraic_and_held_states_take_indices) {
    expect_states(load_clean("[define]\ncurrent(i) = v(i) - v(i + 1)\n[equations]\n"
                             "0 = current(i - 1) - current(i) for i in 1:2\nphase(1)' = v(1)\n"
                             "[initial]\nv(0) = 1\nv(3) = 0\n"
                             "[events]\nflip = when t > 1 then v(0) = 0, v(3) = 1\n"),
                  "phase(1) v(0) v(1) v(2) v(3)");
}

Test(indices, events_measures_and_checks_repeat) {
    ASSERT_STATUS(
        RUN_STUDY("[study]\nstop = 2.5\n[parameters]\nN = 2\n[equations]\nx(i)' = i for i in 1:N\n"
                  "y(i)' = 1 for i in 1:N\n[initial]\ny(i) = 0 [m] for i in 1:N\n"
                  "[events]\nwrap(i) = when x(i) > 1.1 then x(i) = 0 for i in 1:N\n"
                  "late = when t > 2 then y(i) = i*1 [m] for i in 1:N\n"
                  "[measure]\nturns(i) = count(wrap(i)) for i in 1:N\n"
                  "[check]\nset(i) = close(final(y(i)), (i + 0.5)*1 [m]) for i in 1:N\n"),
        0);
    const CsvTable table = csv_table_read("out/results.csv");
    cr_expect_eq(csv_table_number(&table, 0, "turns(1)"), 2);
    cr_expect_eq(csv_table_number(&table, 0, "turns(2)"), 4);
    cr_expect_str_eq(csv_table_text(&table, 0, "check:set(2)"), "pass");
}

Test(indices, a_count_and_one_member_can_be_set_from_outside) {
    scratch_write("base.ini", "[parameters]\nN = 2\nm(i) = 1 kg for i in 1:N\n"
                              "total = sum(m(i) for i in 1:N)\n");
    const char *sets[] = {"N=5", "m(4)=10 kg"};
    const Loaded loaded =
        load_text("[study]\nmodel = base.ini\n[parameters]\nm(N) = 100 kg\n",
                  &(Overrides){.sets = sets, .set_count = 2, .stop_optional = true});
    cr_assert(loaded.study, "%s", loaded.messages);
    cr_expect_eq(value_named(loaded.study, "total", NULL), 113);
}

Test(indices, temperatures_can_be_averaged) {
    const Study *study = load_clean("[parameters]\nT(i) = 20 degC for i in 1:4\n"
                                    "mean [degC] = sum(T(i) for i in 1:4)/4\n");
    cr_expect(fabs(value_named(study, "mean", NULL) - 293.15) < 1e-12);
}

Test(indices, for_and_none_are_not_reserved) {
    const Study *study = load_clean("[parameters]\nfor = 2\nnone = 3\nin = none\na = for*in\n");
    cr_expect_eq(value_named(study, "a", NULL), 6);
}

Test(indices, bad_input_is_refused_with_its_index) {
    static const BadInput INPUTS[] = {
        {"[equations]\nT(i)' = T(i + 1) for i in 1:5\n",
         "s.ini:2:9: error: for i = 5: the index of 'T(6)' is out of range: the model has T(1) to "
         "T(5)"},
        {"[define]\nf(k) = T(k - 1)\n[equations]\nT(i)' = f(i) for i in 1:2\n",
         "s.ini:2:8: error: for k = 1: the index of 'T(0)'"},
        {"[equations]\nT(i)' = -T for i in 1:2\n", "'T' needs an index"},
        {"[equations]\nT(i)' = 1 for i in 1:1e9\n", "repeats 1000000000 times"},
        {"[parameters]\na = sum(1 for i in 1:1e5, j in 1:1e5)\n", "repeats at least"},
        {"[parameters]\na = sum(1 for i in 1:1e12, j in 1:0)\n", "repeats at least"},
        {"[parameters]\nN = 2.5\nm(i) = 1 for i in 1:N\n", "a whole number"},
        {"[parameters]\ncount = 2\nm(i) = 1 for i in 1:cont\n", "did you mean 'count'"},
        {"[parameters]\nN = N + 1\nm(i) = 1 for i in 1:N\n", "known from the parameters"},
        {"[equations]\nx' = 1\nT(i)' = T(x) for i in 1:2\n", "and 'x' is not"},
        {"[parameters]\nm(i) = 1 for i in 1:0:2\n", "step cannot be zero"},
        {"[parameters]\nm = i for i in 1:2\n", "write sum(FORMULA for i in A:B)"},
        {"[parameters]\nm(i) = 1 for i in 1:2\nm(2) = 3\n", "duplicate name 'm(2)'"},
        {"[parameters]\nm(i) = 1 for i in 1:2\na = m(1, 2)\n", "too many indices"},
        {"[parameters]\nm(t) = 1 for t in 1:2\n", "'t' is a reserved word"},
        {"[equations]\nT(i)' = sine(T(i)) for i in 1:2\n", "unknown function 'sine'"},
        {"[equations]\nT(i)' = 1 for i in 1:2\n[initial]\nT(i)' = 0 for i in 3:3\n",
         "out of range"},
    };
    EXPECT_REFUSED(INPUTS);
}
