#include "results/csv.h"
#include "support/sample_study.h"

#include <criterion/criterion.h>

#define HALF_LIFE "[events]\nhalf = when x < 0.5\n[sweep]\nk = 0.1, 1\n[measure]\nT = time(half)\n"

static void expect_cell(const CsvTable *table, size_t row, const char *column, const char *text) {
    cr_expect_str_eq(csv_table_text(table, row, column), text, "%s in row %zu is '%s'", column, row,
                     csv_table_text(table, row, column));
}

Test(judge, a_missing_measure_is_empty_and_no_error) {
    const CsvTable table = run_decay_study(HALF_LIFE "[check]\nsoon = T < 1 where exists(T)\n", 0);
    expect_cell(&table, 0, "T", "");
    expect_cell(&table, 0, "check:soon", "");
    expect_cell(&table, 0, "status", "pass");
    expect_cell(&table, 1, "check:soon", "pass");
}

Test(judge, a_check_on_a_missing_value_fails_either_way_round) {
    const CsvTable table = run_decay_study(
        HALF_LIFE "[check]\nplain = T < 1\nturned = not (T > 1)\nguarded = k > 0 where T < 1\n", 1);
    expect_cell(&table, 0, "check:plain", "fail");
    expect_cell(&table, 0, "check:turned", "fail");
    expect_cell(&table, 0, "check:guarded", "fail");
    EXPECT_CONTAINS(csv_table_text(&table, 0, "note"), "missing");
    expect_cell(&table, 1, "status", "pass");
}

Test(judge, a_measure_that_is_no_number_is_an_error) {
    const CsvTable table = run_decay_study("[sweep]\na = -1, 0, 1\n[measure]\nm = log(a)\n", 1);
    expect_cell(&table, 0, "note", "measure 'm' is NaN");
    expect_cell(&table, 1, "note", "measure 'm' is infinite");
    expect_cell(&table, 1, "m", "");
    cr_expect_eq(csv_table_count(&table, "status", "error"), 2);
    expect_cell(&table, 2, "m", "0");
}

Test(judge, a_failure_shows_digits_enough_to_see_it) {
    const CsvTable table = run_decay_study("[sweep]\na = 1.00000002\n[check]\nsmall = a <= 1\n", 1);
    expect_cell(&table, 0, "note", "check 'small' failed: 1.00000002 against 1");
}

Test(csv, has_the_columns_in_order_and_the_units_as_given) {
    scratch_write("cases.csv", "case,k\n\"=1+1, \"\"x\"\"\",0\n");
    scratch_write("s.ini", "[study]\nstop = 1\ncases = cases.csv\n[parameters]\nk = 1\nL = 1 mm\n"
                           "[equations]\nx' = k\n[sweep]\nL = 0.1, 500 mm\n[measure]\n"
                           "twice [m] = 2*L\n[check]\nstill = final(x) == 0\n");
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out"), 0);
    cr_expect_str_eq(scratch_read("out/results.csv"),
                     "run,case,k,L [mm],twice [m],check:still,outcome,status,note\n"
                     "1,\"'=1+1, \"\"x\"\"\",0,0.1,0.0002,pass,end,pass,\n"
                     "2,\"'=1+1, \"\"x\"\"\",0,500,1,pass,end,pass,\n");
}

Test(csv, text_never_becomes_a_formula) {
    static const char *const PAIRS[][2] = {
        {"plain", "plain"},   {"=A1", "'=A1"},         {"+1+A1", "'+1+A1"},
        {"-A1", "'-A1"},      {"@sum", "'@sum"},       {"-5", "-5"},
        {"a;=b", "\"a;=b\""}, {"\t=A1", "\"'\t=A1\""}, {"a\nb", "\"a\nb\""},
    };
    for (size_t i = 0; i < sizeof PAIRS / sizeof *PAIRS; i++) {
        Text cell = {0};
        csv_add_text(&cell, PAIRS[i][0]);
        cr_expect_str_eq(cell.data, PAIRS[i][1]);
        text_free(&cell);
    }
}
