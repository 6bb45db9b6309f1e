// A temporary folder that goes when this process does, even if it is killed.
#ifndef SWEEP_WORKERS_SCRATCH_FOLDER_H
#define SWEEP_WORKERS_SCRATCH_FOLDER_H

#include "base/diagnostics.h"

#include <sys/types.h>

typedef struct ScratchFolder {
    const char *path; // absolute; NULL while there is none
    pid_t janitor;    // removes it once the socket is closed
    int socket;
} ScratchFolder;

// In TMPDIR. Failure is a fault of the system.
bool scratch_folder_open(ScratchFolder *folder, Arena *arena, Diagnostics *diag);
void scratch_folder_close(ScratchFolder *folder);

#endif
