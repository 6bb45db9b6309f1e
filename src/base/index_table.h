// Whole numbers kept by index, in an array that grows as far as it is asked.
#ifndef SWEEP_BASE_INDEX_TABLE_H
#define SWEEP_BASE_INDEX_TABLE_H

#include "base/arena.h"

// Zero-initialise before use. Every entry starts at 0.
typedef struct IndexTable {
    int *entries;
    int capacity;
} IndexTable;

int index_table_get(const IndexTable *table, int index);
// Valid until the next call.
int *index_table_entry(IndexTable *table, Arena *arena, int index);

#endif
