// Whatever an FMU does, it costs at most its own row. The faults are listed in plant.c.
#include "fmu/common.h"

#include <glob.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEASURED "[measure]\nlast = final(x)\n"

// Gives the word that makes it a command's temporary folder. Its name needs escaping in a URI.
static const char *own_temporary_folder(void) {
    cr_assert_eq(mkdir(scratch_path("t m%p"), 0700), 0);
    return test_printf("TMPDIR=%s", scratch_path("t m%p"));
}

enum { MOST_PROCESSES = 100 };

// The other processes that work in the folder above the temporary one. Gives their number.
static int find_processes(const char *setting, pid_t found[static MOST_PROCESSES]) {
    glob_t files;
    cr_assert_eq(glob("/proc/[0-9]*/cwd", GLOB_NOSORT, NULL, &files), 0);
    int count = 0;
    for (size_t i = 0; i < files.gl_pathc && count < MOST_PROCESSES; i++) {
        char folder[1000] = "";
        found[count] = (pid_t)strtol(files.gl_pathv[i] + strlen("/proc/"), NULL, 10);
        count += readlink(files.gl_pathv[i], folder, sizeof folder - 1) > 0 && folder[1] &&
                 strstr(setting, test_printf("=%s/t m", folder)) && found[count] != getpid();
    }
    globfree(&files);
    return count;
}

static int count_processes(const char *setting) {
    return find_processes(setting, (pid_t[MOST_PROCESSES]){0});
}

static void await_processes(const char *setting, int least, int most) {
    for (int tries = 0; count_processes(setting) < least || count_processes(setting) > most;
         tries++) {
        cr_assert_lt(tries, 2000, "there are %d processes", count_processes(setting));
        usleep(10000);
    }
}

static void expect_nothing_left(const char *setting) {
    await_processes(setting, 0, 0);
    cr_expect_eq(rmdir(scratch_path("t m%p")), 0, "files are left");
}

static void expect_rows(const char *interface, const char *const *notes) {
    const char *temporary = own_temporary_folder();
    scratch_write("study.ini", test_printf(OF_PLANT "interface = %s\naudit = 0\n" MEASURED
                                                    "[sweep]\nfault = 0, 1, 3:13\nk = 4, 9\n",
                                           interface));
    const Finished alone =
        RUN(temporary, sweep_binary(), "study.ini", "--allow-fmu", "-j", "1", "--out", "a");
    ASSERT_STATUS(alone, 1);
    cr_expect_null(strstr(test_printf("%s%s", alone.out, alone.err), "noise"));
    const CsvTable results = csv_table_read("a/results.csv");
    for (size_t row = 0; row < results.row_count; row++) {
        const char *note = notes[(int)csv_table_number(&results, row, "fault")];
        cr_expect_str_eq(csv_table_text(&results, row, "status"), note ? "error" : "pass",
                         "row %zu", row);
        if (note) {
            EXPECT_CONTAINS(csv_table_text(&results, row, "note"), note);
        } else {
            cr_expect_float_eq(csv_table_number(&results, row, "last"),
                               cos(2 * sqrt(csv_table_number(&results, row, "k"))), 1e-6, "row %zu",
                               row);
        }
    }
    ASSERT_STATUS(RUN(temporary, sweep_binary(), "study.ini", "--allow-fmu", "-j", "3", "--out",
                      "b", "--no-report"),
                  1);
    cr_expect_str_eq(scratch_read("a/results.csv"), scratch_read("b/results.csv"));
    expect_nothing_left(temporary);
}

Test(faults, cost_their_own_rows_under_model_exchange) {
    sample_fmu_write("plant.fmu", 2);
    expect_rows("exchange",
                (const char *[14]){[1] = "the FMU crashed (Segmentation fault) after t = 0.",
                                   [3] = "the FMU ended its process (exit status 7)",
                                   [4] = "the FMU crashed (Aborted)",
                                   [5] = ": An error was detected; the spring has broken",
                                   [10] = "has not settled after 100 rounds",
                                   [11] = "the FMU gives no rate for"});
}

Test(faults, cost_their_own_rows_under_cosimulation) {
    sample_fmu_write("plant.fmu", 3);
    expect_rows(
        "cosimulation",
        (const char *[14]){
            [1] = "the FMU crashed (Segmentation fault) after t = 0.49",
            [3] = "exit status 7",
            [4] = "Aborted",
            [5] = "reported an error in fmi3DoStep at t = 0.49: An error was detected; the spring",
            [11] = "the FMU's 'x' is not a number (NaN) at t = 0.51"});
}

Test(faults, a_hang_ends_at_the_time_limit) {
    sample_fmu_write("plant.fmu", 2);
    ASSERT_STATUS(RUN_FMU(COSIMULATED "time_limit = 1500 ms\n" MEASURED
                                      "[sweep]\nfault = 2, 0, 1, 0\n",
                          "--no-report"),
                  1);
    const CsvTable results = csv_table_read("out/results.csv");
    EXPECT_CONTAINS(csv_table_text(&results, 0, "note"), "time_limit of 1.5 s");
    cr_expect_float_eq(csv_table_number(&results, 1, "last"), cos(4), 1e-8);
    cr_expect_float_eq(csv_table_number(&results, 3, "last"), cos(4), 1e-8);
}

static void stop_a_hanging_study(int signal_number) {
    // The study, its janitor and its nursery, and a keeper and a worker for each thread.
    enum { PROCESSES = 3 + 2 * 2 };
    const char *temporary = own_temporary_folder();
    sample_fmu_write("plant.fmu", 2);
    scratch_write("study.ini", OF_PLANT MEASURED "[parameters]\nfault = 2\n[sweep]\nk = 1:500\n");
    const Process study =
        process_start(COMMAND(temporary, sweep_binary(), "study.ini", "--allow-fmu", "-j", "2"));
    await_processes(temporary, PROCESSES, PROCESSES);
    pid_t processes[MOST_PROCESSES];
    const int count = find_processes(temporary, processes);
    kill(study.id, signal_number);
    ASSERT_STATUS(process_wait(study), 128 + signal_number);
    expect_nothing_left(temporary);
    // Only a build by clang has these files, which LLVM's OpenMP makes.
    for (int i = 0; i < count; i++) {
        const char *file =
            test_printf("/dev/shm/__KMP_REGISTERED_LIB_%d_%u", processes[i], getuid());
        cr_expect(processes[i] == study.id || access(file, F_OK) != 0, "%s is left", file);
    }
}

Test(workers, and_files_go_when_the_study_is_killed) {
    stop_a_hanging_study(SIGKILL);
}

Test(workers, and_files_go_when_the_study_is_interrupted) {
    stop_a_hanging_study(SIGINT);
}

Test(workers, give_the_same_rows_in_shards_and_against_a_baseline) {
    sample_fmu_write("plant.fmu", 2);
    static const char STUDY[] =
        OF_PLANT MEASURED "[sweep]\nk = 1:30\n[baseline]\nfile = known.csv\n";
    ASSERT_STATUS(RUN_FMU(STUDY, "--record"), 0);
    ASSERT_STATUS(RUN_SWEEP("study.ini", "--allow-fmu", "--shard", "1/2", "--out", "one"), 0);
    ASSERT_STATUS(RUN_SWEEP("study.ini", "--allow-fmu", "--shard", "2/2", "--out", "two"), 0);
    ASSERT_STATUS(RUN_SWEEP("merge", "one", "two", "--allow-fmu", "--out", "whole"), 0);
    cr_expect_str_eq(scratch_read("whole/results.csv"), scratch_read("out/results.csv"));
    ASSERT_STATUS(RUN_SWEEP("report", "study.ini", "--allow-fmu", "--out", "out"), 0);

    ASSERT_STATUS(RUN_SWEEP("report", "study.ini", "--allow-fmu", "--out", "out", "--set", "c=1"),
                  2);

    ZipMember *members = sample_fmu_members(2);
    members[SAMPLE_RESOURCE].bytes = "43";
    zip_write("plant.fmu", members, SAMPLE_MEMBERS);
    ASSERT_STATUS(RUN_SWEEP("merge", "one", "two", "--allow-fmu", "--out", "again"), 2);
    ASSERT_STATUS(RUN_SWEEP("report", "study.ini", "--allow-fmu", "--out", "out"), 2);
}

Test(runs, leave_nothing_to_the_next) {
    ZipMember *members = sample_fmu_members(2);
    members[SAMPLE_MEMBERS] = members[SAMPLE_BINARY];
    members[SAMPLE_MEMBERS].name = test_printf("%s.1", members[SAMPLE_BINARY].name);
    zip_write("plant.fmu", members, SAMPLE_MEMBERS + 1);
    for (int habit = 2; habit <= 5; habit++) {
        ASSERT_STATUS(RUN_FMU(test_printf(COSIMULATED "[parameters]\nhabit = %d\n[sweep]\nk = 1:3\n"
                                                      "[measure]\nseen = final(resource)\n",
                                          habit),
                              "--threads=1"),
                      0);
        const CsvTable results = csv_table_read("out/results.csv");
        const double first = habit == 2 ? csv_table_number(&results, 0, "seen") : 1;
        cr_expect_eq(csv_table_number(&results, 1, "seen"), first, "habit %d", habit);
        cr_expect_eq(csv_table_number(&results, 2, "seen"), first, "habit %d", habit);
    }
}
