// Whatever is wrong with the cache or the compiler may cost speed, and nothing else.
#include "kernel/cache.h"
#include "support/files.h"
#include "support/process.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char STUDY[] =
    "[study]\nstop = 5\naudit = 0\nmethod = tsit5\n[parameters]\nk = 1\n[equations]\n"
    "x'' = -k*sin(x)\n[initial]\nx = 1\n[sweep]\nk = 1:9\n"
    "[measure]\nlast = final(x)\n";

static void set_up(void) {
    scratch_write("s.ini", STUDY);
    ASSERT_STATUS(RUN("SWEEP_KERNEL=interpret", sweep_binary(), "s.ini", "--out", "plain"), 0);
    setenv("SWEEP_CACHE", scratch_path("cache"), 1);
    setenv("SWEEP_KERNEL", "compile", 1);
}

TestSuite(cache, .init = set_up);

static Process start(const char *setting, const char *out) {
    return process_start(COMMAND(setting, sweep_binary(), "s.ini", "--threads", "1", "--out", out));
}

// Gives whether the kernel was compiled code.
static bool finish(Process process, const char *out) {
    const Finished finished = process_wait(process);
    ASSERT_STATUS(finished, 0);
    cr_expect_str_eq(scratch_read(test_printf("%s/results.csv", out)),
                     scratch_read("plain/results.csv"));
    return strstr(scratch_read(test_printf("%s/summary.json", out)), "\"compiled\"") != NULL;
}

static bool runs_compiled(const char *setting) {
    return finish(start(setting, "out"), "out");
}

#define WITH_COMPILER "SWEEP_CC=cc"
#define WITHOUT_COMPILER "SWEEP_CC=no-such-compiler"

static size_t count_files(const char *pattern, const char **first) {
    glob_t found = {0};
    const size_t count = glob(scratch_path(pattern), 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    if (first && count > 0) *first = test_printf("%s", found.gl_pathv[0]);
    globfree(&found);
    return count;
}

static const char *fill_cache(void) {
    const char *entry = NULL;
    cr_assert(runs_compiled(WITH_COMPILER));
    cr_assert_eq(count_files("cache/*", &entry), 1);
    return entry;
}

static struct stat status_of(const char *path) {
    struct stat status;
    cr_assert_eq(stat(scratch_path(path), &status), 0, "%s", path);
    return status;
}

Test(cache, serves_the_next_study_without_a_compiler) {
    fill_cache();
    cr_expect(runs_compiled(WITHOUT_COMPILER));
}

Test(cache, is_private_whatever_the_umask) {
    umask(0);
    const char *entry = fill_cache();
    cr_expect_eq(status_of("cache").st_mode & 077U, 0);
    cr_expect_eq(status_of(entry).st_mode & 077U, 0);
}

Test(cache, loads_nothing_that_others_could_have_written) {
    const char *entry = fill_cache();
    chmod(entry, 0666);
    cr_expect_not(runs_compiled(WITHOUT_COMPILER));
    chmod(entry, 0700);
    chmod(scratch_path("cache"), 0777);
    cr_expect_not(runs_compiled(WITHOUT_COMPILER));
}

Test(cache, a_damaged_entry_is_passed_over_and_replaced) {
    const char *entry = fill_cache();
    const off_t size = status_of(entry).st_size;
    const int file = open(entry, O_WRONLY);
    cr_assert_eq(pwrite(file, "damage", 6, size / 2), 6);
    close(file);
    cr_expect_not(runs_compiled(WITHOUT_COMPILER));
    for (off_t kept = size / 2; kept >= 0; kept -= size / 2) {
        cr_assert_eq(truncate(entry, kept), 0);
        cr_expect_not(runs_compiled(WITHOUT_COMPILER));
    }
    fill_cache();
    cr_expect(runs_compiled(WITHOUT_COMPILER));
}

Test(cache, a_missing_or_failing_compiler_leaves_nothing_behind) {
    static const char *const SCRIPTS[] = {"echo broken >&2; exit 1", "exit 0", "kill -KILL $$",
                                          "for last; do :; done; echo rubbish >\"$last\""};
    cr_expect_not(runs_compiled(WITHOUT_COMPILER));
    for (size_t i = 0; i < sizeof SCRIPTS / sizeof *SCRIPTS; i++) {
        const char *script = scratch_write("bad-cc", test_printf("#!/bin/sh\n%s\n", SCRIPTS[i]));
        chmod(script, 0700);
        cr_expect_not(runs_compiled(test_printf("SWEEP_CC=%s", script)), "%s", SCRIPTS[i]);
        cr_expect_eq(count_files("cache/*", NULL), 0, "%s", SCRIPTS[i]);
    }
}

Test(cache, a_failure_to_compile_is_told_once_in_the_words_of_the_compiler) {
    const char *script =
        scratch_write("bad cc", "#!/bin/sh\necho note; echo an error >&2; exit 1\n");
    chmod(script, 0700);
    scratch_write("t.ini", STUDY);
    const Finished failed =
        RUN(test_printf("SWEEP_CC=%s", script), sweep_binary(), "s.ini", "t.ini");
    ASSERT_STATUS(failed, 0);
    EXPECT_CONTAINS(failed.err, "bad cc' failed: an error\n");
    cr_expect_null(strstr(strstr(failed.err, "warning") + 1, "warning"));
    EXPECT_CONTAINS(RUN(WITHOUT_COMPILER, sweep_binary(), "trace", "s.ini", "--run", "1").err,
                    "cannot run 'no-such-compiler'");
}

Test(cache, the_compiler_may_be_several_words) {
    cr_expect(runs_compiled("SWEEP_CC=env cc -g0"));
}

Test(cache, a_relative_xdg_folder_is_ignored) {
    unsetenv("SWEEP_CACHE");
    setenv("HOME", scratch_path("home"), 1);
    cr_expect(runs_compiled("XDG_CACHE_HOME=relative"));
    cr_expect_not(scratch_exists("relative"));
    cr_expect_eq(count_files("home/.cache/sweep/*", NULL), 1);
}

Test(cache, one_that_cannot_be_written_still_lets_a_kernel_compile) {
    cr_assert_eq(mkdir(scratch_path("temporary"), 0700), 0);
    setenv("TMPDIR", scratch_path("temporary"), 1);
    cr_assert_eq(mkdir(scratch_path("cache"), 0500), 0);
    cr_expect(runs_compiled(WITH_COMPILER));
    chmod(scratch_path("cache"), 0700);
    // Permissions do not stop root, but a file in the folder's place does.
    cr_expect(runs_compiled(test_printf("SWEEP_CACHE=%s/cache", scratch_write("file", ""))));
    cr_expect_eq(count_files("temporary/*", NULL), 0);
}

Test(cache, is_bounded_and_drops_the_entries_unused_for_longest) {
    enum { OLD_ENTRIES = 6 };
    cr_assert_eq(mkdir(scratch_path("cache"), 0700), 0);
    scratch_write("cache/notes.txt", "not the engine's");
    for (int i = 0; i < OLD_ENTRIES; i++) {
        const char *entry = scratch_write(test_printf("cache/kernel-%032d.so", i), "");
        cr_assert_eq(truncate(entry, CACHE_LIMIT_BYTES / 4), 0);
        const struct timespec used[2] = {{.tv_sec = 1000 + i}, {.tv_sec = 1000 + i}};
        cr_assert_eq(utimensat(AT_FDCWD, entry, used, 0), 0);
    }
    cr_expect(runs_compiled(WITH_COMPILER));
    for (int i = 0; i < OLD_ENTRIES; i++) {
        cr_expect_eq(scratch_exists(test_printf("cache/kernel-%032d.so", i)), i >= 3, "%d", i);
    }
    cr_expect(scratch_exists("cache/notes.txt"));
    cr_expect(runs_compiled(WITHOUT_COMPILER));
}

Test(cache, many_processes_at_once_leave_one_whole_entry) {
    enum { PROCESSES = 8 };
    Process processes[PROCESSES];
    for (int i = 0; i < PROCESSES; i++) {
        processes[i] = start(WITH_COMPILER, test_printf("out%d", i));
    }
    for (int i = 0; i < PROCESSES; i++) {
        cr_expect(finish(processes[i], test_printf("out%d", i)));
    }
    cr_expect_eq(count_files("cache/*", NULL), 1);
    cr_expect(runs_compiled(WITHOUT_COMPILER));
}
