// sweep report. What it writes must be what solving the edited study afresh writes.
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

static const char STUDY[] = "[study]\nstop = 6 s\nrtol = 1e-9\n"
                            "[parameters]\nk = 1\nc = 0.1\nlimit = 90 %\nwall = 2\n"
                            "[tables]\npush = push.csv\n"
                            "[equations]\nx'' = -k*x - c*x' + push(x)\n"
                            "[initial]\nx = 1\n"
                            "[events]\nfast = when abs(x') > wall then stop\n"
                            "[sweep]\nk = 1, 2, 9\nc = 0, 0.3\n"
                            "[measure]\nlow [%] = min(x)\nw = mode(1)\nodd = sqrt(low + 90 [%])\n"
                            "[check]\ndeep = abs(low) < limit\n"
                            "quick = max(x') < 1.2 where c > 0\n"
                            "steady = conserved(k*x^2 + x'^2, rtol = 0.5)\n";

static const char *edited(const char *text, const char *old, const char *new) {
    const char *at = strstr(text, old);
    cr_assert_not_null(at, "%s", old);
    return test_printf("%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
}

static Finished report(const char *text) {
    scratch_write("study.ini", text);
    return RUN_SWEEP("report", "study.ini", "--out", "out");
}

static void solve(const char *text) {
    scratch_write("push.csv", "x,f\n-9,0\n9,0\n");
    ASSERT_STATUS(RUN_STUDY(text), 1);
}

static void expect_as_if_solved(const char *text) {
    const Finished again = report(text);
    ASSERT_STATUS(again, RUN_SWEEP("study.ini", "--out", "fresh").status);
    EXPECT_CONTAINS(again.out, "judged again");
    cr_expect_str_eq(scratch_read("out/results.csv"), scratch_read("fresh/results.csv"));
    cr_expect_str_eq(RUN("ls", "out").out, RUN("ls", "fresh").out);
    const Finished differences = RUN("diff", "-I", " --out ", "out/report.md", "fresh/report.md");
    cr_expect_eq(differences.status, 0, "%s", differences.out);
}

static const char *folder_state(void) {
    return RUN("sh", "-c", "ls -A out && cksum out/*").out;
}

static void expect_refusal(const char *text, const char *cause) {
    const char *before = folder_state();
    const Finished refused = report(text);
    ASSERT_STATUS(refused, 2);
    EXPECT_CONTAINS(refused.err, cause);
    cr_expect_str_eq(folder_state(), before);
}

Test(report, follows_edits_that_need_no_solving) {
    solve(STUDY);
    expect_as_if_solved(edited(STUDY, "limit = 90 %", "limit = 50 %   # tighter"));
    expect_as_if_solved(edited(STUDY, "rtol = 0.5", "rtol = 0.001"));
    expect_as_if_solved(
        edited(STUDY, "[check]\n", "[check]\nfirst = mode(1) < 2 and max(x') > 0\n"));
    expect_as_if_solved(edited(STUDY, "low [%] = min(x)\n", "twice = 2*w\nlow = min(x)\n"));
    expect_as_if_solved(test_printf("%s[plot]\np = motion(x)\n",
                                    edited(STUDY, "stop = 6 s", "title = New\nstop   =   6 s")));
}

Test(report, follows_indexed_and_dotted_names_unless_the_motion_uses_them) {
    scratch_write("part.ini", "[parameters]\nk = 1\nlimit = 1\n[equations]\nx' = k\n"
                              "[initial]\nx = 0\n");
    const char *study = "[study]\nstop = 1\n[parts]\np(i) = part.ini for i in 1:N\n"
                        "[parameters]\nN = 2\np(1).k = 2\np(1).limit = 1\n[sweep]\nN = 1, 2\n"
                        "[measure]\ne(i) = final(p(i).x) for i in 1:N\n"
                        "[check]\nlow = e(1) < p(1).limit\n";
    solve(study);
    expect_as_if_solved(edited(study, "limit = 1", "limit = 3"));
    expect_as_if_solved(edited(study, "[check]", "twice(i) = 2*e(i) for i in 1:N\n[check]"));
    expect_refusal(edited(study, "k = 2", "k = 3"), "'p(1).k' in [parameters] has changed");
}

Test(report, a_check_that_was_taken_out_can_be_put_back) {
    solve(STUDY);
    ASSERT_STATUS(report(edited(STUDY, "steady =", "# steady =")), 1);
    expect_as_if_solved(STUDY);
}

Test(report, names_the_edit_that_needs_solving) {
    solve(STUDY);
    expect_refusal(edited(STUDY, "wall = 2", "wall = 3"), "'wall' in [parameters] has changed");
    expect_refusal(edited(STUDY, "rtol = 1e-9\n", ""), "'rtol' in [study] is gone");
    expect_refusal(edited(STUDY, "x = 1\n", "x = 1\nx' = 1\n"), "'x'' in [initial] is new");
    expect_refusal(edited(STUDY, "1, 2, 9", "1, 3, 9"), "'k' in [sweep] has changed");
    expect_refusal(edited(STUDY, "k = 1, 2, 9\nc = 0, 0.3", "c = 0, 0.3\nk = 1, 2, 9"),
                   "the model or the design has changed");
    expect_refusal(edited(STUDY, "min(x)", "min(x, from = 1)"), "measure 'low' needs");
    expect_refusal(edited(STUDY, "mode(1)", "damping(1)"), "measure 'w' needs");
    expect_refusal(edited(STUDY, "max(x')", "max(limit*x')"), "check 'quick' needs");
    expect_refusal(edited(STUDY, "deep =", "deep"), "study.ini:");
    scratch_write("push.csv", "x,f\n-9,0\n9,1\n");
    expect_refusal(STUDY, "the file 'push.csv' has changed");
}

Test(report, keeps_the_overrides_and_takes_new_ones) {
    solve(STUDY);
    ASSERT_STATUS(RUN_STUDY(STUDY, "--set", "k=4", "--set", "limit=0"), 1);
    ASSERT_STATUS(RUN_SWEEP("report", "study.ini", "--out", "out", "--set", "limit=500%"), 1);
    const CsvTable table = csv_table_read("out/results.csv");
    cr_expect_eq(table.row_count, 2);
    cr_expect_eq(csv_table_count(&table, "check:deep", "pass"), 2);
    EXPECT_CONTAINS(RUN_SWEEP("report", "study.ini", "--out", "out", "--set", "k=5").err,
                    "--set k has changed");
}

Test(report, judges_searches_and_merged_shards) {
    const char *study = "[study]\nstop = 1\n[parameters]\nk = 1\na = 1\n[equations]\nx' = -k*x\n"
                        "[initial]\nx = a\n[measure]\nend_x = final(x)\n"
                        "[sweep]\na = 0.1, 1, 2\nk = boundary(0, 5, end_x < 0.5)\n"
                        "[check]\nsoft = k < 9\n";
    scratch_write("study.ini", study);
    RUN_SWEEP("study.ini", "--shard", "1/2", "--out", "parts");
    RUN_SWEEP("study.ini", "--shard", "2/2", "--out", "parts");
    ASSERT_STATUS(RUN_SWEEP("merge", "parts", "--out", "out"), 1);
    expect_as_if_solved(edited(study, "k < 9", "k < 1"));
    expect_refusal(edited(study, "final(x)", "2*final(x)"), "'end_x' in [measure] has changed");
}

Test(report, makes_do_with_measures_and_verdicts_where_results_are_too_many_to_keep) {
    const char *sum = "0";
    for (int i = 1; i <= 300; i++)
        sum = test_printf("%s + at(x, %d/300)", sum, i);
    const char *study = test_printf("[study]\nstop = 1\naudit = 0\n[equations]\nx' = 1\n"
                                    "[measure]\ns = %s\n[check]\nbig = s > 1\nup = max(x) < 0.5\n",
                                    sum);
    solve(study);
    ASSERT_STATUS(report(edited(study, "s > 1", "s > 200")), 1);
    EXPECT_CONTAINS(scratch_read("out/results.csv"),
                    "'big' failed: 150.5 against 200; check 'up' failed: 1 against 0.5");
    expect_refusal(edited(study, "< 0.5", "< 2"), "check 'up' needs");
}

Test(report, notices_damage_and_a_full_disk_loses_nothing) {
    solve(STUDY);
    const char *before = folder_state();
    scratch_write("study.ini", edited(STUDY, "limit = 90 %", "limit = 50 %"));
    ASSERT_STATUS(
        RUN("prlimit", "--fsize=6000", sweep_binary(), "report", "study.ini", "-o", "out"), 3);
    cr_expect_str_eq(folder_state(), before);
    FILE *file = fopen(scratch_path("out/results.bin"), "r+");
    fseek(file, -30, SEEK_END);
    fputc('~', file);
    fclose(file);
    expect_refusal(STUDY, "results.bin' is damaged");
    const Finished absent = RUN_SWEEP("report", "study.ini");
    ASSERT_STATUS(absent, 2);
    EXPECT_CONTAINS(absent.err, "'report/study' holds no results");
    cr_expect_not(scratch_exists("report"));
}

static void copy_stored(const char *folder) {
    ASSERT_STATUS(RUN("cp", "-R", source_path(folder), "out"), 0);
    scratch_write("out/.sweep-files", "# Files that sweep wrote here and may replace. Version 1.\n"
                                      "results.csv\nsummary.json\n");
}

static const char *first_release(void) {
    copy_stored("tests/cli/first_release");
    return scratch_read("out/decay.ini");
}

Test(report, judges_a_folder_of_the_first_release) {
    const char *study = first_release();
    const char *stored = scratch_read("out/results.csv");
    ASSERT_STATUS(report(study), 1);
    cr_expect_str_eq(scratch_read("out/results.csv"), stored);
    EXPECT_CONTAINS(scratch_read("out/report.md"), "another release of sweep, 0.1.0");
    study = edited(study, "x_end < 0.8", "x_end < 0.3");
    ASSERT_STATUS(report(study), 1);
    // x0*exp(-2*k) is above 0.3 m only at k = 0.5.
    const CsvTable table = csv_table_read("out/results.csv");
    cr_expect_eq(csv_table_count(&table, "check:low", "fail"), 2);
    cr_expect_eq(csv_table_count(&table, "check:early", "fail"), 1);
    ASSERT_STATUS(report(edited(edited(study, "< 0.3", "< 0.9"), "early =", "# early =")), 0);
}

static const char *searches_of_first_release(void) {
    copy_stored("tests/cli/first_release/searches");
    return scratch_read("out/halving.ini");
}

// x0*exp(-2*k) is 0.5 m at k = log(2*x0)/2, which is outside the range for the lowest x0.
Test(report, judges_the_searches_of_the_first_release) {
    const char *study = searches_of_first_release();
    const char *stored = scratch_read("out/results.csv");
    ASSERT_STATUS(report(edited(study, "[study]", "# An edit.\n[study]")), 1);
    cr_expect_str_eq(scratch_read("out/results.csv"), stored);
    const char *page = scratch_read("out/report.md");
    EXPECT_CONTAINS(page, "1 of 4: no change: the condition holds all along the scan");
    EXPECT_CONTAINS(page, "it moved by up to 1.9e-6");
    ASSERT_STATUS(report(edited(study, "k < 2", "k < 0.5")), 1);
    const CsvTable table = csv_table_read("out/results.csv");
    cr_expect_eq(csv_table_count(&table, "check:slow", "fail"), 2);
}

Test(report, refuses_a_search_of_the_first_release_that_now_ends_elsewhere) {
    const char *study = searches_of_first_release();
    expect_refusal(edited(study, "< 0.5 [m]", "< 0.501 [m]"), "the search for 'k' of run 2");
    expect_refusal(edited(study, "< 0.5 [m]", "> 0.5 [m]"), "the search for 'k' of run 1");
}

Test(report, refuses_what_a_folder_of_the_first_release_cannot_follow) {
    const char *study = first_release();
    expect_refusal(edited(study, "gain = 1", "gain = 1.0001"), "measure 'x_end' of run 1");
    expect_refusal(edited(study, "1e-9", "1e-10"), "'rtol' in [study] has changed");
    expect_refusal(edited(study, "1 m, 2 m", "1 m, 3 m"), "'x0' was 2 in run 2, and is now 3");
    expect_refusal(edited(study, "1 m, 2 m", "1 m, 2 m, 3 m"), "they are 6 runs");
    expect_refusal(edited(study, "< 1 [m]", "< 2 [m]"), "check 'early' needs");
}

Test(report, names_the_edited_entry_where_a_count_is_swept) {
    const char *study = "[study]\nstop = 1\n[parameters]\nN = 2\n"
                        "[equations]\nx(i)' = i for i in 1:N\n[sweep]\nN = 1, 3, 2\n"
                        "[measure]\nlast(i) = final(x(i)) for i in 1:N\n"
                        "late = min(x(1), from = 0.5)\n"
                        "[check]\nlow = max(x(1)) < 0\nwide = mean(x(1)) > 0\n";
    solve(study);
    expect_refusal(edited(study, "from = 0.5", "from = 0.6"), "measure 'late'");
    expect_refusal(edited(study, "mean(x(1))", "rms(x(1))"), "check 'wide'");
    expect_as_if_solved(edited(study, "< 0", "< 2"));
}

// Without results.bin, a folder is as the first release would have left it.
static void solve_to_table(const char *study) {
    cr_assert_leq(RUN_STUDY(study).status, 1);
    cr_assert_eq(remove(scratch_path("out/results.bin")), 0);
}

static const char RAMP[] = "[study]\nstop = 1 s\n[parameters]\nv = 1 m/s\n[equations]\nx' = v\n"
                           "[sweep]\nv = 1 m/s, 2 m/s\n[measure]\nfar [m] = final(x)\n"
                           "half [m] = mean(x)\n[check]\nnear = max(x) < 9999 [m]\n";

Test(report, refuses_a_stored_boundary_whose_condition_is_reversed) {
    const char *study = edited(RAMP, "1 m/s, 2 m/s", "boundary(1 m/s, 3 m/s, far < 1.7 [m])");
    solve_to_table(study);
    expect_refusal(edited(study, "far <", "far >"), "the condition of 'v' no longer holds");
    ASSERT_STATUS(report(edited(study, "1 m/s, 3 m/s", "100 cm/s, 300 cm/s")), 0);
}

Test(report, a_doubt_stays_with_the_folder) {
    const char *study = edited(RAMP, "1 m/s, 2 m/s", "linspace(1 m/s, 2 m/s, 1000)");
    solve_to_table(study);
    cr_expect_null(strstr(report(study).err, "not certain"));
    for (int call = 0; call < 2; call++) {
        EXPECT_CONTAINS(report(test_printf("%s# An edit.\n", study)).err, "not certain");
        EXPECT_CONTAINS(scratch_read("out/summary.json"), "not certain");
        EXPECT_CONTAINS(scratch_read("out/report.md"), "not certain");
        EXPECT_CONTAINS(scratch_read("out/report.html"), "not certain");
    }
}

Test(report, converts_the_units_of_a_table) {
    solve_to_table(RAMP);
    ASSERT_STATUS(
        report(edited(edited(RAMP, "far [m]", "far [mm]"), "1 m/s, 2 m/s", "3.6 km/h, 7.2 km/h")),
        0);
    const CsvTable table = csv_table_read("out/results.csv");
    cr_expect_float_eq(csv_table_number(&table, 1, "far"), 2000, 1e-9);
    cr_expect_eq(csv_table_number(&table, 1, "v"), 7.2);
}

Test(report, keeps_a_table_that_is_the_only_copy_of_a_column) {
    const char *const edits[][2] = {{"half [m] =", "# "}, {"max(x) <", "far <"}};
    solve_to_table(RAMP);
    for (int i = 0; i < 2; i++) {
        EXPECT_CONTAINS(report(edited(RAMP, edits[i][0], edits[i][1])).err, "results.csv.bak");
        RUN("sh", "-c", "cd out; mv results.csv.bak results.csv; mv summary.json.bak summary.json");
        ASSERT_STATUS(report(RAMP), 0);
        cr_expect_not(scratch_exists("out/results.csv.bak"));
    }
    RUN_STUDY(RAMP);
    RUN("sed", "-i", "s/$/,mine/", "out/results.csv");
    const char *by_hand = scratch_read("out/results.csv");
    EXPECT_CONTAINS(report(RAMP).err, "the column 'mine'");
    cr_expect_str_eq(scratch_read("out/results.csv.bak"), by_hand);
}

static Finished in_shell(const char *commands) {
    return RUN("sh", "-c", test_printf("PATH=$(dirname \"$0\"):$PATH; %s", commands),
               sweep_binary());
}

Test(report, finds_the_stored_cases_from_another_folder) {
    scratch_write("cases.csv", "v [m/s]\n7\n");
    ASSERT_STATUS(RUN_STUDY(RAMP, "--cases", "cases.csv"), 0);
    ASSERT_STATUS(in_shell("mkdir sub; cd sub; echo other > cases.csv; "
                           "sweep report ../study.ini -o ../out"),
                  0);
}

Test(report, a_replay_is_of_the_stored_run_or_says_that_it_is_not) {
    scratch_write("piped", edited(RAMP, "1 m/s, 2 m/s", "5 m/s, 6 m/s"));
    scratch_write("study.ini", RAMP);
    ASSERT_STATUS(in_shell("sweep study.ini --stdin -o out < piped"), 0);
    const Finished replay = in_shell("eval \"$(grep -m1 '^sweep trace' out/report.md | "
                                     "sed 's/--run .*//') --run 2 -o out\"");
    EXPECT_CONTAINS(replay.out, "v = 6 m/s");
    cr_expect_str_empty(replay.err);
    EXPECT_CONTAINS(RUN_SWEEP("trace", "study.ini", "--run", "2", "-o", "out").err,
                    "'v' in [sweep] has changed");
    remove(scratch_path("out/results.bin"));
    EXPECT_CONTAINS(RUN_SWEEP("trace", "study.ini", "--run", "all", "-o", "out").err,
                    "are not of the study as it is now");
}
