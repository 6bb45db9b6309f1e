// Gathers the numbers below a count into groups, by joining them in pairs.
#ifndef SWEEP_BASE_PARTITION_H
#define SWEEP_BASE_PARTITION_H

#include "base/arena.h"

// By member: another on the way to its group's leader. Each starts in a group of its own.
int *partition_new(Arena *arena, int count);
int partition_leader(int *partition, int member);
// The leader of `host` goes on to lead both groups.
void partition_join(int *partition, int host, int guest);

#endif
