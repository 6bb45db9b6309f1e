// A study's output folder. New files are staged in a hidden folder inside it and moved into place
// together at the end, so the last good output stands until then.
#ifndef SWEEP_RUN_FOLDER_H
#define SWEEP_RUN_FOLDER_H

#include "run/execution.h"

typedef struct Folder {
    Arena arena;
    const char *path;
    const char *staging;
    Shard shard;
    int list; // the open list of the engine's own files, which also carries the lock
    const char **staged;
    int staged_count;
    const char *kept; // a file of the last output that stays in the next, or NULL
    // Files of the last output that are to be renamed rather than replaced, up to a NULL; and why.
    const char *const *spared;
    const char *why_spared;
} Folder;

// Makes the folder and locks it: against all others, or for a shard against the same shard and the
// whole study. NULL after a fault.
Folder *folder_open(const char *path, Shard shard, Diagnostics *diag);
// Drops whatever is still staged. `folder` may be NULL.
void folder_close(Folder *folder);

const char *folder_path_of(Folder *folder, const char *name);
// Gives the path at which to create the file that is to become `name`.
const char *folder_stage(Folder *folder, const char *name);
bool folder_stage_text(Folder *folder, const char *name, const Text *content, Diagnostics *diag);

// False, after an error, if publishing would replace or remove a file that the study reads.
bool folder_spares_inputs(Folder *folder, const Study *study, Diagnostics *diag);

// Moves the staged files into place, in order, and removes those of the last output that they do
// not replace. Someone else's file that is in the way is renamed, with a warning.
// If `durably`, the disk has them before they replace anything.
bool folder_publish(Folder *folder, bool durably, Diagnostics *diag);

#endif
