// Counts as they are written in sentences.
#ifndef SWEEP_BASE_COUNT_H
#define SWEEP_BASE_COUNT_H

#include "base/arena.h"

#include <stdint.h>

// "3,344"
const char *count_text(Arena *arena, uint64_t count);
// "3,344 runs", "1 run"
const char *counted(Arena *arena, uint64_t count, const char *noun);

#endif
