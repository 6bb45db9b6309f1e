#include "workers/scratch_folder.h"

#include "base/file.h"
#include "workers/process.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// A worker may still be writing there for a moment after its parent has died.
static _Noreturn void tidy_up(int socket, const char *path) {
    enum { TRIES = 20, PAUSE_MICROSECONDS = 50000 };
    char byte = 0;
    while (read(socket, &byte, 1) < 0 && errno == EINTR) {
    }
    for (int tries = 0; tries < TRIES && access(path, F_OK) == 0; tries++) {
        if (tries > 0) usleep(PAUSE_MICROSECONDS);
        file_remove_folder(path);
    }
    _exit(0);
}

bool scratch_folder_open(ScratchFolder *folder, Arena *arena, Diagnostics *diag) {
    const char *place = getenv("TMPDIR") && *getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    char real[PATH_MAX];
    char *path = realpath(place, real) ? arena_printf(arena, "%s/sweep-XXXXXX", real) : NULL;
    if (!path || !mkdtemp(path))
        return diag_fault(diag, "cannot make a folder in '%s': %s", place, strerror(errno));
    int ends[2] = {-1, -1};
    const pid_t janitor = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0
                              ? helper_fork("fmu-janitor", ends[1])
                              : -1;
    if (janitor == 0) tidy_up(ends[1], path);
    if (janitor < 0) diag_fault(diag, "cannot start a process: %s", strerror(errno));
    if (ends[1] >= 0) close(ends[1]);
    if (janitor < 0 && ends[0] >= 0) close(ends[0]);
    if (janitor < 0) rmdir(path);
    if (janitor > 0) *folder = (ScratchFolder){path, janitor, ends[0]};
    return janitor > 0;
}

void scratch_folder_close(ScratchFolder *folder) {
    if (!folder->path) return;
    shutdown(folder->socket, SHUT_RDWR);
    close(folder->socket);
    helper_await(folder->janitor);
    folder->path = NULL;
}
