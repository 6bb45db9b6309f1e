// sweep trace of many runs, and sweep show --json.
#include "run/stored/saved.h"
#include "support/study_run.h"

#include <criterion/criterion.h>

static const char FALL[] = "[study]\nstop = 0.7 s\n[parameters]\nh = 1 m\ng = 10 m/s^2\n"
                           "[equations]\nz'' = -g\n[initial]\nz = h\n"
                           "[events]\nland = when z < 0 [m] then stop\n"
                           "[sweep]\nh = linspace(100 cm, 4000 cm, 40)\n"
                           "[check]\nlands = outcome == land where h < 3.5 [m]\n";

Test(traces, of_all_runs_lie_on_one_grid_and_end_with_their_run) {
    scratch_write("s.ini", FALL);
    const Finished finished = RUN_SWEEP("trace", "s.ini", "--run", "all", "--step", "100ms",
                                        "--signals", "z, z'^2", "--out", "out", "-j", "3");
    ASSERT_STATUS(finished, 1);
    EXPECT_CONTAINS(finished.out, "39 runs passed, 1 failed, 0 ended in error; first is run 3");
    const CsvTable table = csv_table_read("out/traces.csv");
    cr_expect_eq(table.column_count, 5);
    cr_expect_eq(csv_table_count(&table, "run", "1"), 5); // it lands at 0.447 s
    cr_expect_eq(csv_table_count(&table, "t", "0.3"), 40);
    cr_expect_eq(csv_table_count(&table, "t", "0.7"), 38);
    for (size_t row = 0; row < table.row_count; row++) {
        const double t = csv_table_number(&table, row, "t");
        cr_expect_float_eq(csv_table_number(&table, row, "z'^2"), 100 * t * t, 1e-9);
    }
    RUN_SWEEP("trace", "s.ini", "--run", "21..40,1-25", "--step", "0.1", "--signals", "z, z'^2",
              "--out", "one", "-j", "1");
    cr_expect_str_eq(scratch_read("one/traces.csv"), scratch_read("out/traces.csv"));
}

Test(traces, take_lists_searches_and_stops_that_differ) {
    scratch_write("s.ini", "[study]\nstop = T\n[parameters]\nT = 1\nv = 1\n[equations]\nx' = v\n"
                           "[sweep]\nT = 1, 2, 4, 8\nv = boundary(0, 9, final(x) > 4)\n");
    ASSERT_STATUS(RUN_SWEEP("trace", "s.ini", "--run", "3,1", "--points", "5", "-o", "out"), 0);
    const CsvTable table = csv_table_read("out/traces.csv");
    cr_assert_eq(table.row_count, 2 + 5);
    cr_expect_float_eq(csv_table_number(&table, 1, "x"), 4, 1e-4);
    cr_expect_float_eq(csv_table_number(&table, 4, "x"), 2, 1e-4);
}

Test(traces, of_a_run_with_more_values_than_are_held_at_once) {
    const char *study = "[study]\nstop = 1\n[equations]\n";
    for (int i = 0; i < 100; i++)
        study = test_printf("%sx%d' = %d\n", study, i, i == 99);
    scratch_write("s.ini", study);
    ASSERT_STATUS(RUN_SWEEP("trace", "s.ini", "--step", "0.000125", "-o", "out"), 0);
    const char *check = "NR > 1 && (($2 - (NR - 2)/8000)^2 + ($NF - $2)^2 > 1e-20) { exit 1 } "
                        "END { if (NR != 8002) exit 1 }";
    ASSERT_STATUS(RUN("awk", "-F,", check, "out/traces.csv"), 0);
}

static void expect_refusal(const char *run, const char *step, const char *cause) {
    const Finished finished = RUN_SWEEP("trace", "s.ini", "--run", run, "--step", step);
    ASSERT_STATUS(finished, 2);
    EXPECT_CONTAINS(finished.err, cause);
    cr_expect_not(scratch_exists("report"));
}

Test(traces, refuse_bad_lists_and_steps_and_outlive_a_full_disk) {
    scratch_write("s.ini", FALL);
    expect_refusal("5-2", "1", "--run needs");
    expect_refusal("1,", "1", "--run needs");
    expect_refusal("1-41", "1", "there is no run 41");
    expect_refusal("all", "0", "--step needs a time");
    expect_refusal("all", "1 m", "--step needs a time");
    expect_refusal("all", "1e-9", "the limit is 10,000,000");
    scratch_write("out/traces.csv", "earlier");
    // Clang's OpenMP needs 1 kB of shared memory, which counts as a file.
    ASSERT_STATUS(RUN("prlimit", "--fsize=4096", sweep_binary(), "trace", "s.ini", "--run", "all",
                      "--out", "out"),
                  3);
    cr_expect_str_eq(RUN("sh", "-c", "cat out/*").out, "earlier");
}

static const char *compact(const cJSON *item) {
    char *printed = cJSON_PrintUnformatted(item);
    const char *text = test_printf("%s", printed);
    cJSON_free(printed);
    return text;
}

Test(show_json, has_the_matrices_and_the_parameters) {
    scratch_write("m.ini", "[parameters]\nm = 500 g  # mass\nk = 8 N/m\n[inputs]\nF = 0 [N]\n"
                           "[equations]\nm*x'' + k*x = F\n[linearize]\noutputs = x''\n");
    const Finished finished = RUN_SWEEP("show", "m.ini", "--json", "--set", "k=4 N/m");
    ASSERT_STATUS(finished, 0);
    cJSON *model = cJSON_Parse(finished.out);
    cr_expect_str_eq(compact(member(model, "states")), "[\"x\",\"x'\"]");
    cr_expect_str_eq(compact(member(model, "inputs")), "[\"F\"]");
    cr_expect_str_eq(compact(member(model, "outputs")), "[\"x''\"]");
    cr_expect_str_eq(compact(member(model, "A")), "[[0,1],[-8,0]]");
    cr_expect_str_eq(compact(member(model, "B")), "[[0],[2]]");
    cr_expect_str_eq(compact(member(model, "C")), "[[-8,0]]");
    cr_expect_str_eq(compact(member(model, "D")), "[[2]]");
    cr_expect_str_eq(compact(member(member(model, "parameters"), "m")),
                     "{\"value\":500,\"unit\":\"g\",\"si_value\":0.5,\"si_unit\":\"kg\","
                     "\"description\":\"mass\"}");
    cJSON_Delete(model);
}

Test(show_json, says_why_there_are_no_matrices) {
    scratch_write("m.ini", "[equations]\nx' = 1/x\n");
    const Finished finished = RUN_SWEEP("show", "m.ini", "--json");
    EXPECT_CONTAINS(finished.out, "\"A\": null");
    EXPECT_CONTAINS(finished.err, "no linearised model");
}

Test(stdin, stands_for_the_named_file) {
    scratch_write("in/m.ini", "[parameters]\nk = 3\n[equations]\nx' = -k*x\n");
    scratch_write("text", "[study]\nmodel = m.ini\n");
    const Finished finished =
        RUN("sh", "-c", "cat text | \"$0\" show in/absent.ini --stdin --json", sweep_binary());
    ASSERT_STATUS(finished, 0);
    EXPECT_CONTAINS(finished.out, "\"study\": \"absent\"");
    EXPECT_CONTAINS(finished.out, "-3");
}
