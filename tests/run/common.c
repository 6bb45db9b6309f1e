#include "common.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

void expect_same_file(const char *name, const char *folder, const char *other_folder) {
    const char *one = scratch_read(test_printf("%s/%s", folder, name));
    const char *other = scratch_read(test_printf("%s/%s", other_folder, name));
    cr_expect_eq(strcmp(one, other), 0, "%s differs in %s and %s", name, folder, other_folder);
}

void write_long_study(void) {
    write_decay_study(MIXED_RUNS "[sweep]\na = -1:1:98\nk = geomspace(0.1, 50, 800)\n");
}

bool await_size(Process process, const char *name, long size) {
    const char *path = scratch_path(name);
    for (struct stat status; stat(path, &status) != 0 || status.st_size < size;) {
        siginfo_t ended = {0};
        waitid(P_PID, (id_t)process.id, &ended, WEXITED | WNOHANG | WNOWAIT);
        if (ended.si_pid != 0) return false;
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
    return true;
}
