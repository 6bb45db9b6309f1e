// Running `sweep` and other programs in the test's scratch folder, with a private kernel cache.
#ifndef SWEEP_TESTS_SUPPORT_PROCESS_H
#define SWEEP_TESTS_SUPPORT_PROCESS_H

#include <stddef.h>
#include <sys/types.h>

typedef struct Process {
    pid_t id;
    const char *out_path;
    const char *err_path;
} Process;

typedef struct Finished {
    int status; // the exit status, or 128 plus the signal that ended it
    const char *out;
    const char *err;
} Finished;

const char *sweep_binary(void);

// `command` ends in NULL. As in a shell, leading "NAME=value" words set the environment.
Process process_start(const char *const *command);
Finished process_wait(Process process);

#define COMMAND(...) ((const char *const[]){__VA_ARGS__, NULL})
#define RUN(...) process_wait(process_start(COMMAND(__VA_ARGS__)))

// RUN_SWEEP("study.ini", "--out", "out"). With variables: RUN("A=b", sweep_binary(), ...).
#define RUN_SWEEP(...) RUN(sweep_binary(), __VA_ARGS__)

// Ends the test, showing what the program printed, unless it had this status.
#define ASSERT_STATUS(finished, expected) assert_status((finished), (expected), __FILE__, __LINE__)
void assert_status(Finished finished, int expected, const char *file, int line);

#endif
