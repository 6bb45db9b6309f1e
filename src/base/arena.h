// Memory that is freed all at once. Running out of memory ends the program with status 3.
#ifndef SWEEP_BASE_ARENA_H
#define SWEEP_BASE_ARENA_H

#include <stdarg.h>
#include <stddef.h>

typedef struct ArenaBlock ArenaBlock;

// Zero-initialise before use. Not safe to share between threads.
typedef struct Arena {
    ArenaBlock *blocks;
} Arena;

// Zeroed memory. Arrays of 64 bytes or more, and whatever may hold a vector, are aligned for one.
__attribute__((returns_nonnull)) void *arena_alloc(Arena *arena, size_t count, size_t size);
__attribute__((returns_nonnull)) void *arena_copy(Arena *arena, const void *items, size_t count,
                                                  size_t size);
char *arena_string(Arena *arena, const char *text, size_t length);
__attribute__((format(printf, 2, 3))) char *arena_printf(Arena *arena, const char *format, ...);
__attribute__((format(printf, 2, 0))) char *arena_vprintf(Arena *arena, const char *format,
                                                          va_list arguments);
void arena_free(Arena *arena);

// Room for one more item in an array that only ever grew through this function, from NULL.
__attribute__((returns_nonnull)) void *arena_grow(Arena *arena, void *items, size_t count,
                                                  size_t size);

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc((arena), (size_t)(count), sizeof(type)))

// Appends a zeroed item to `items`, counts it, and gives its address.
#define ARENA_PUSH(arena, items, count)                                                            \
    ((items) = arena_grow((arena), (items), (size_t)(count), sizeof(__typeof__(*(items)))),        \
     &(items)[(count)++])

// realloc that never returns NULL, for memory that must shrink or be freed on its own.
__attribute__((returns_nonnull)) void *heap_resize(void *memory, size_t count, size_t size);

#endif
