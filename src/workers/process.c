#include "workers/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// A helper that held a journal's lock, or another helper's socket, would keep it from its end.
static void close_all_but(int kept) {
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const int file = (int)strtol(entry->d_name, NULL, 10);
        if (file > STDERR_FILENO && file != kept && file != dirfd(folder)) close(file);
    }
    if (folder) closedir(folder);
}

// The OpenMP of LLVM and Intel, ours or an FMU's, registers each process and forked child in a file
// that only an ordinary exit removes. One left empty crashes the next process with that number.
void helper_unregister(pid_t helper) {
    char file[80];
    snprintf(file, sizeof file, "/dev/shm/__KMP_REGISTERED_LIB_%d_%u", helper, getuid());
    unlink(file);
}

pid_t helper_copy(void) {
    const pid_t copy = fork();
    if (copy == 0) helper_unregister(getpid());
    return copy;
}

pid_t helper_fork(const char *name, int kept) {
    const pid_t helper = helper_copy();
    if (helper != 0) return helper;
    setsid();
    prctl(PR_SET_NAME, name);
    static const int IGNORED[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE};
    for (size_t i = 0; i < sizeof IGNORED / sizeof *IGNORED; i++) {
        signal(IGNORED[i], SIG_IGN);
    }
    const int nothing = open("/dev/null", O_RDWR);
    const int log = getenv("SWEEP_FMU_LOG") ? STDERR_FILENO : nothing;
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++) {
        if (file != kept) dup2(file == STDIN_FILENO ? nothing : log, file);
    }
    close_all_but(kept);
    return 0;
}

void helper_await(pid_t helper) {
    while (waitpid(helper, NULL, 0) < 0 && errno == EINTR) {
    }
}
