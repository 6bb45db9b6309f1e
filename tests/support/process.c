#include "support/process.h"

#include "support/files.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COULD_NOT_START = 127, SIGNALLED = 128, MOST_WORDS = 256 };

const char *sweep_binary(void) {
    return SWEEP_BINARY;
}

// Beside the scratch folder, so that tests can list what a program left in it.
static int open_capture(const char **path) {
    char *name = arena_printf(test_arena(), "%s/output-XXXXXX", getenv("SWEEP_TEST_SCRATCH"));
    const int file = mkostemp(name, O_CLOEXEC);
    cr_assert_geq(file, 0, "cannot make %s", name);
    *path = name;
    return file;
}

static _Noreturn void become(const char *const *command, const char *folder, int out, int err) {
    const char *words[MOST_WORDS] = {"env"};
    for (size_t i = 0; command[i] && i + 2 < MOST_WORDS; i++) {
        words[i + 1] = command[i];
    }
    // A test that times out must not leave its program running.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const int in = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (dup2(in, STDIN_FILENO) >= 0 && dup2(out, STDOUT_FILENO) >= 0 &&
        dup2(err, STDERR_FILENO) >= 0 && chdir(folder) == 0) {
        execv("/usr/bin/env", (char *const *)words);
    }
    perror(command[0]);
    _exit(COULD_NOT_START);
}

Process process_start(const char *const *command) {
    Process process = {0};
    const char *folder = scratch_path(".");
    const int out = open_capture(&process.out_path);
    const int err = open_capture(&process.err_path);
    process.id = fork();
    if (process.id == 0) become(command, folder, out, err);
    close(out);
    close(err);
    cr_assert_gt(process.id, 0, "cannot start %s", command[0]);
    return process;
}

Finished process_wait(Process process) {
    int status = 0;
    while (waitpid(process.id, &status, 0) < 0) {
        cr_assert_eq(errno, EINTR);
    }
    return (Finished){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status),
        .out = scratch_read(process.out_path),
        .err = scratch_read(process.err_path),
    };
}

void assert_status(Finished finished, int expected, const char *file, int line) {
    cr_assert_eq(finished.status, expected, "%s:%d: status %d, not %d\n%.4000s%.4000s", file, line,
                 finished.status, expected, finished.out, finished.err);
}
