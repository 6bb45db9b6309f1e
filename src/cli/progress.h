// A progress bar on standard error. It appears only once a study has taken a moment.
#ifndef SWEEP_CLI_PROGRESS_H
#define SWEEP_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Progress {
    double started;
    uint64_t resumed; // runs that were done before, and so are no part of the rate
    bool shown;
} Progress;

// As Watcher.progress.
void progress_show(void *context, uint64_t done, uint64_t total);
void progress_erase(const Progress *progress);

#endif
