// Criterion's runner, with a time limit on every test and a scratch folder around them all.
#include "base/arena.h"

#include <criterion/criterion.h>
#include <criterion/internal/ordered-set.h>
#include <ftw.h>
#include <gsl/gsl_errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { TIMEOUT_SECONDS = 240, LONG_RUN_SECONDS = 86400, OPEN_FOLDERS = 16 };

// Tests run in processes that never enter main. As in the program, GSL must not abort.
__attribute__((constructor)) static void quieten_gsl(void) {
    gsl_set_error_handler_off();
}

// Criterion's --timeout leaves a test without a limit of its own unbounded. All get the same one,
// because Criterion forgets, and leaks, the deadline of a running test when an earlier one is set.
static void limit_time(struct criterion_test_set *tests) {
    const double seconds = getenv("SWEEP_TEST_MODELS") ? LONG_RUN_SECONDS : TIMEOUT_SECONDS;
    FOREACH_SET(struct criterion_suite_set * suite, tests->suites) {
        if (!suite->tests) continue;
        FOREACH_SET(struct criterion_test * test, suite->tests) {
            test->data->timeout = seconds;
        }
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    if (remove(path) != 0) perror(path);
    return 0;
}

static bool run_in_scratch(struct criterion_test_set *tests, Arena *arena) {
    const char *temporary = getenv("TMPDIR");
    char *scratch = arena_printf(arena, "%s/sweep-test-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch)) {
        perror(scratch);
        return false;
    }
    setenv("SWEEP_TEST_SCRATCH", scratch, 1);
    setenv("SWEEP_CACHE", arena_printf(arena, "%s/cache", scratch), 1);
    const bool passed = criterion_run_all_tests(tests);
    if (getenv("SWEEP_TEST_KEEP")) {
        (void)fprintf(stderr, "scratch files are kept in %s\n", scratch);
    } else {
        nftw(scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    }
    return passed;
}

int main(int argc, char *argv[]) {
    Arena arena = {0};
    struct criterion_test_set *tests = criterion_initialize();
    limit_time(tests);
    const bool passed = !criterion_handle_args(argc, argv, true) || run_in_scratch(tests, &arena);
    criterion_finalize(tests);
    arena_free(&arena);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
