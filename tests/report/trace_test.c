#include "compile/solver.h"
#include "report/pages.h"
#include "support/csv_table.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define GRID "[sweep]\nv = 2:2:12 m/s\nu = 36, 72 km/h\n"

Test(trace, agrees_with_its_row_and_with_the_parabola) {
    report_of(GRID, 0);
    const Finished finished =
        RUN_SWEEP("trace", "s.ini", "--run", "8", "--out", "out", "--signals", "-y, y'^2/2 + g*y");
    ASSERT_STATUS(finished, 0);
    const CsvTable results = csv_table_read("out/results.csv");
    const CsvTable trace = csv_table_read("out/trace-8.csv");
    const size_t last = trace.row_count - 1;
    cr_expect_str_eq(csv_table_text(&trace, last, "t [s]"), csv_table_text(&results, 7, "flight"));
    cr_expect_str_eq(csv_table_text(&trace, last, "event"), "landed");
    cr_expect_eq(csv_table_count(&trace, "event", "top"), 1);
    EXPECT_CONTAINS(finished.out,
                    test_printf("apex = %s m\n", csv_table_text(&results, 7, "apex")));
    double worst = 0;
    for (size_t i = 0; i <= last; i++) {
        const double t = csv_table_number(&trace, i, "t");
        worst += fabs(csv_table_number(&trace, i, "y") - (8 * t - 5 * t * t)) +
                 fabs(csv_table_number(&trace, i, "x") - 20 * t) +
                 fabs(csv_table_number(&trace, i, "y'^2/2 + g*y") - 32);
    }
    cr_expect(last > 500 && worst < 1e-7, "%zu lines, off by %g", last, worst);
    // A heading that starts with a minus would be a formula in a spreadsheet.
    cr_expect(csv_table_has(&trace, "'-y"));
    EXPECT_CONTAINS(scratch_read("out/trace-8.svg"), "run 8: v = 8 m/s, u = 72 km/h");
}

// A running integral makes the trace lay out its own samples, where others add to the study's.
Test(trace, follows_integrals_and_results_of_the_run) {
    write_throw("[measure]\narea = integral(y)\n");
    ASSERT_STATUS(RUN_SWEEP("trace", "s.ini", "--signals", "integral(y'), y/apex"), 0);
    const CsvTable trace = csv_table_read("report/s/trace.csv");
    cr_assert_gt(trace.row_count, 500);
    for (size_t i = 0; i < trace.row_count; i += 50) {
        const double t = csv_table_number(&trace, i, "t"), y = 10 * t - 5 * t * t;
        cr_expect_float_eq(csv_table_number(&trace, i, "integral(y')"), y, 1e-7);
        cr_expect_float_eq(csv_table_number(&trace, i, "y/apex"), y / 5, 1e-7);
    }
}

Test(trace, of_several_runs_at_once_keeps_them_apart) {
    write_throw(GRID);
    Diagnostics diag = {0};
    Study *study = study_load(scratch_path("s.ini"), &(Overrides){0}, &diag);
    cr_assert(study);
    Solver *solver = solver_new(study, NULL, &diag);
    enum { RUNS = 11 }; // more than a vector holds
    double parameters[RUNS][2];
    for (int run = 0; run < RUNS; run++) {
        parameters[run][0] = run + 1;
        parameters[run][1] = 1;
    }
    const Signal *height = study->state_signals;
    while (strcmp(height->name, "y") != 0) {
        height++;
    }
    const Trace *traces = solver_trace_runs(
        solver, &(TraceRequest){(const double *)parameters, height, 1, .count = 300}, RUNS,
        test_arena());
    for (int run = 0; run < RUNS; run++) {
        const Trace *trace = &traces[run];
        cr_assert_gt(trace->count, 20);
        cr_expect_float_eq(trace->times[trace->count - 1], (run + 1) / 5.0, 1e-9);
        for (size_t i = 0; i < trace->count; i += 7) {
            const double t = trace->times[i];
            cr_expect_float_eq(trace->values[0][i], (run + 1) * t - 5 * t * t, 1e-9);
        }
    }
    solver_free(solver);
    study_free(study);
    diag_free(&diag);
}

Test(trace, as_the_report_prints_it_replays_the_worst_run) {
    write_throw(GRID "[check]\nlow = apex < 5 [m]\n");
    ASSERT_STATUS(RUN("mv", "s.ini", "it's mine.ini"), 0);
    ASSERT_STATUS(RUN_SWEEP("it's mine.ini", "--set", "g=12 m/s^2", "--out", "out"), 1);
    const char *line = strstr(scratch_read("out/report.md"), "\nsweep trace ");
    cr_assert(line);
    line += strlen("\nsweep");
    const Finished replay =
        RUN("sh", "-c", test_printf("'%s'%.*s", sweep_binary(), (int)strcspn(line, "\n"), line));
    ASSERT_STATUS(replay, 1);
    EXPECT_CONTAINS(replay.out, "check 'low' failed: 6 against 5 m");
}

Test(trace, set_alone_leaves_the_other_axes_as_declared) {
    write_throw(GRID "[plot]\narc = path(x, y)\n");
    ASSERT_STATUS(RUN_SWEEP("trace", "s.ini", "--set", "v=5m/s"), 0);
    const CsvTable trace = csv_table_read("report/s/trace.csv");
    cr_expect_float_eq(csv_table_number(&trace, trace.row_count - 1, "x"), 1, 1e-9);
    cr_expect(scratch_exists("report/s/trace-arc.svg"));
}

Test(trace, of_a_run_that_blows_up_reaches_as_far_as_it_did) {
    scratch_write("s.ini", "[study]\nstop = 2\n[equations]\nx' = x^2\n[initial]\nx = 1\n");
    const Finished finished = RUN_SWEEP("trace", "s.ini");
    ASSERT_STATUS(finished, 1);
    EXPECT_CONTAINS(finished.out, "status: error");
    const CsvTable trace = csv_table_read("report/s/trace.csv");
    cr_expect_float_eq(csv_table_number(&trace, trace.row_count - 1, "t"), 1, 1e-4);
}

Test(trace, needs_a_run_that_exists) {
    write_throw(GRID);
    const Finished none = RUN_SWEEP("trace", "s.ini");
    ASSERT_STATUS(none, 2);
    EXPECT_CONTAINS(none.err, "choose one with --run N");
    const Finished beyond = RUN_SWEEP("trace", "s.ini", "--run", "13");
    ASSERT_STATUS(beyond, 2);
    EXPECT_CONTAINS(beyond.err, "there is no run 13: the study has 12 runs");
    cr_expect_not(scratch_exists("report"));
}
