#include "base/index_table.h"

#include <string.h>

int index_table_get(const IndexTable *table, int index) {
    return index < table->capacity ? table->entries[index] : 0;
}

int *index_table_entry(IndexTable *table, Arena *arena, int index) {
    if (index >= table->capacity) {
        int *grown = ARENA_NEW(arena, int, 2 * index + 1);
        if (table->capacity > 0)
            memcpy(grown, table->entries, (size_t)table->capacity * sizeof(int));
        *table = (IndexTable){grown, 2 * index + 1};
    }
    return &table->entries[index];
}
