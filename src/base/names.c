#include "base/names.h"

#include "base/hash.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_COMPARED = 64, FIRST_CAPACITY = 8 };

static NameSlot *slot_for(const NameMap *map, const char *name, size_t hash) {
    size_t at = hash & (map->capacity - 1);
    while (map->slots[at].name &&
           (map->slots[at].hash != hash || strcmp(map->slots[at].name, name) != 0)) {
        at = (at + 1) & (map->capacity - 1);
    }
    return &map->slots[at];
}

void *names_find(const NameMap *map, const char *name) {
    return map->capacity > 0 ? slot_for(map, name, hash_bytes(name, strlen(name), 0))->item : NULL;
}

void names_put(Arena *arena, NameMap *map, const char *name, void *item) {
    if (2 * map->count >= map->capacity) {
        const NameMap old = *map;
        map->capacity = old.capacity > 0 ? 2 * old.capacity : FIRST_CAPACITY;
        map->slots = ARENA_NEW(arena, NameSlot, map->capacity);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.slots[i].name)
                *slot_for(map, old.slots[i].name, old.slots[i].hash) = old.slots[i];
        }
    }
    const size_t hash = hash_bytes(name, strlen(name), 0);
    NameSlot *slot = slot_for(map, name, hash);
    map->count += slot->name == NULL;
    *slot = (NameSlot){name, item, hash};
}

static int least(int a, int b) {
    return a < b ? a : b;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Insertions, deletions, changes and swaps of neighbours, ignoring case.
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int rows[3][LONGEST_COMPARED + 1] = {0};
    for (int i = 0; i <= a_length; i++) {
        int *row = rows[i % 3];
        const int *above = rows[(i + 2) % 3];
        const int *two_above = rows[(i + 1) % 3];
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = least(least(above[j], row[j - 1]) + 1,
                           above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1])) {
                row[j] = least(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return rows[a_length % 3][b_length];
}

void spelling_offer(Spelling *spelling, const char *name) {
    const size_t typed = strlen(spelling->typed);
    const size_t offered = strlen(name);
    if (typed > LONGEST_COMPARED || offered > LONGEST_COMPARED) return;
    if (strcmp(name, spelling->typed) == 0) return;
    const int distance = edit_distance(spelling->typed, (int)typed, name, (int)offered);
    const int longer = (int)(typed > offered ? typed : offered);
    const bool cut_short = typed >= 4 && strncasecmp(name, spelling->typed, typed) == 0;
    if (distance > (longer + 1) / 3 && !cut_short) return;
    if (spelling->best && (distance > spelling->distance ||
                           (distance == spelling->distance && strcmp(name, spelling->best) > 0))) {
        return;
    }
    spelling->best = name;
    spelling->distance = distance;
}

void spelling_offer_list(Spelling *spelling, const char *const *names) {
    for (; names && *names; names++) {
        spelling_offer(spelling, *names);
    }
}

void spelling_offer_map(Spelling *spelling, const NameMap *map) {
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].item) spelling_offer(spelling, map->slots[i].name);
    }
}

const char *spelling_hint(Arena *arena, const Spelling *spelling) {
    return spelling->best ? arena_printf(arena, "; did you mean '%s'?", spelling->best) : "";
}

int names_index(const char *const *names, const char *name) {
    for (int i = 0; names && names[i]; i++) {
        if (strcmp(names[i], name) == 0) return i;
    }
    return -1;
}

const char *names_joined(Arena *arena, const char *const *names) {
    const char *joined = names && names[0] ? names[0] : "";
    for (int i = 1; names && names[0] && names[i]; i++) {
        joined = arena_printf(arena, "%s, %s", joined, names[i]);
    }
    return joined;
}
