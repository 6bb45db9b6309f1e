#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>

static CsvTable indices(const char *settings, const char *rest) {
    ASSERT_STATUS(
        RUN_STUDY(test_printf("[study]\nstop = 1\nsensitivity = yes\n%s\n[equations]\nx' = 1\n"
                              "[parameters]\na = 0\nb = 0\nc = 0\n%s",
                              settings, rest)),
        0);
    return csv_table_read("out/sensitivity.csv");
}

static void expect_index(const CsvTable *table, size_t row, const char *kind, double exact,
                         double tolerance) {
    cr_expect_float_eq(csv_table_number(table, row, kind), exact, tolerance, "%s of row %zu", kind,
                       row);
    cr_expect_leq(csv_table_number(table, row, test_printf("%s_low", kind)), exact);
    cr_expect_geq(csv_table_number(table, row, test_printf("%s_high", kind)), exact);
}

Test(sensitivity, ishigamis_indices_match_their_closed_forms) {
    const CsvTable table =
        indices("samples = 16384",
                "[sweep]\na = uniform(-pi, pi)\nb = uniform(-pi, pi)\nc = uniform(-pi, pi)\n"
                "[measure]\nf = 1e6 + sin(a) + 7*sin(b)^2 + 0.1*c^4*sin(a)\n");
    const double of_a = pow(1 + 0.1 * pow(M_PI, 4) / 5, 2) / 2;
    const double of_b = 49.0 / 8;
    const double of_a_and_c = 0.01 * pow(M_PI, 8) * 8 / 225;
    const double variance = of_a + of_b + of_a_and_c;
    const double first[] = {of_a, of_b, 0};
    const double total[] = {of_a + of_a_and_c, of_b, of_a_and_c};
    cr_assert_eq(table.row_count, 3);
    for (size_t i = 0; i < 3; i++) {
        expect_index(&table, i, "first", first[i] / variance, 0.01);
        expect_index(&table, i, "total", total[i] / variance, 0.01);
    }
}

Test(sensitivity, each_point_of_a_grid_has_its_own_indices) {
    const char *orders[] = {"c = 1, 3\na = uniform(0, 1)\nb = uniform(0, 1)",
                            "a = uniform(0, 1)\nb = uniform(0, 1)\nc = 1, 3"};
    for (int i = 0; i < 2; i++) {
        const CsvTable table = indices(
            "samples = 1024", test_printf("[sweep]\n%s\n[measure]\nf = a + c*b\n", orders[i]));
        cr_assert_eq(table.row_count, 4);
        cr_expect_str_eq(csv_table_text(&table, 3, "at"), "c = 3");
        expect_index(&table, 1, "first", 0.5, 0.01);
        expect_index(&table, 3, "first", 0.9, 0.01);
    }
}

Test(sensitivity, it_says_when_an_index_cannot_be_trusted) {
    const CsvTable table = indices("samples = 32\nsampling = random",
                                   "[sweep]\na = uniform(0, 1)\nb = uniform(0, 1)\n[measure]\n"
                                   "flat = (a + 3) - a\nrough = a*b\npartial = at(x, 1.1*a)\n");
    cr_expect(isnan(csv_table_number(&table, 0, "first")));
    EXPECT_CONTAINS(csv_table_text(&table, 0, "note"), "does not vary");
    EXPECT_CONTAINS(csv_table_text(&table, 2, "note"), "too few samples");
    EXPECT_CONTAINS(csv_table_text(&table, 4, "note"), "samples are left out");
}

Test(sensitivity, a_grid_alone_draws_a_warning) {
    const Finished finished =
        RUN_STUDY("[study]\nstop = 1\nsensitivity = yes\n[parameters]\na = 1\n[equations]\nx' = a\n"
                  "[sweep]\na = 1, 2\n[measure]\nf = final(x)\n");
    EXPECT_CONTAINS(finished.err, "needs uniform, loguniform or normal axes");
}
