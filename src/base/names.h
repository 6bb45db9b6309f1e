// Looking names up, and guessing which one was meant.
#ifndef SWEEP_BASE_NAMES_H
#define SWEEP_BASE_NAMES_H

#include "base/arena.h"

typedef struct NameSlot {
    const char *name;
    void *item;
    size_t hash; // spares a search the other names, which lie all over memory
} NameSlot;

// Zero-initialise before use.
typedef struct NameMap {
    NameSlot *slots;
    size_t capacity;
    size_t count;
} NameMap;

// NULL if there is none.
void *names_find(const NameMap *map, const char *name);
void names_put(Arena *arena, NameMap *map, const char *name, void *item);

// The closest of the names offered. Start it as {.typed = name}.
typedef struct Spelling {
    const char *typed;
    const char *best; // NULL while none is close
    int distance;
} Spelling;

void spelling_offer(Spelling *spelling, const char *name);
// `names` ends in NULL.
void spelling_offer_list(Spelling *spelling, const char *const *names);
void spelling_offer_map(Spelling *spelling, const NameMap *map);
// "; did you mean 'length'?", or "".
const char *spelling_hint(Arena *arena, const Spelling *spelling);

// The place of `name` in a list that ends in NULL, or -1.
int names_index(const char *const *names, const char *name);
// "a, b, c"
const char *names_joined(Arena *arena, const char *const *names);

#endif
