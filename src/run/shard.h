// Which runs belong to a shard. They are dealt out in short stripes, so that each shard gets its
// part of a design's slow corner.
#ifndef SWEEP_RUN_SHARD_H
#define SWEEP_RUN_SHARD_H

#include "results/block.h"
#include "run/execution.h"

enum { SHARD_LIMIT = 10000 };

// The shard's first stretch of runs from `run` on; empty if there is none.
RunRange shard_stretch(Shard shard, uint64_t run_count, uint64_t run);
uint64_t shard_run_count(Shard shard, uint64_t run_count);

// "shard-2-of-8" and the ending.
const char *shard_file_name(Shard shard, const char *ending, Arena *arena);

#endif
