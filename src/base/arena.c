#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// AddressSanitizer sees an overrun only if it is told where each piece of a block ends.
#ifdef SWEEP_SANITIZED
#include <sanitizer/asan_interface.h>
enum { GAP_BYTES = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) (void)0
enum { GAP_BYTES = 0 };
#endif

// Many arenas serve one small job, and must not clear a large block for it.
enum { FIRST_BLOCK_BYTES = 2048, BLOCK_BYTES = 64 * 1024, HUGE_PAGE = 2 << 20 };
enum { VECTOR_ALIGNMENT = 64, SMALL_ALIGNMENT = 16, FIRST_CAPACITY = 4 };

struct ArenaBlock {
    ArenaBlock *next;
    size_t used;
    size_t size;
    size_t filled; // by the small requests before it
};

static _Noreturn void out_of_memory(void) {
    (void)fputs("sweep: error: out of memory\n", stderr);
    _Exit(3);
}

static size_t checked_bytes(size_t count, size_t size) {
    if (size != 0 && count > (SIZE_MAX / 2) / size) out_of_memory();
    return count * size;
}

static void *take_from(ArenaBlock *block, size_t bytes, size_t alignment) {
    const size_t start = block->used + (-((uintptr_t)block + block->used) & (alignment - 1));
    if (start + bytes > block->size) return NULL;
    block->used = start + bytes + GAP_BYTES;
    ASAN_UNPOISON_MEMORY_REGION((char *)block + start, bytes);
    return (char *)block + start;
}

// A large model is read in a million small pieces, and faults of small pages took half that time.
static void prefer_huge_pages(char *block, size_t size) {
    const size_t gap = -(uintptr_t)block & (HUGE_PAGE - 1);
    madvise(block + gap, size - gap, MADV_HUGEPAGE);
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    const size_t bytes = checked_bytes(count, size);
    const bool may_hold_vectors = bytes >= VECTOR_ALIGNMENT && (count > 1 || size % 32 == 0);
    const size_t alignment = may_hold_vectors ? VECTOR_ALIGNMENT : SMALL_ALIGNMENT;
    void *memory = arena->blocks ? take_from(arena->blocks, bytes, alignment) : NULL;
    if (memory) return memory;

    // A large request gets a block to itself, behind the one that is being filled.
    const size_t grown = arena->blocks ? 4 * arena->blocks->size : FIRST_BLOCK_BYTES;
    const size_t filled = arena->blocks ? arena->blocks->filled + arena->blocks->used : 0;
    const size_t usual = filled > 4L * HUGE_PAGE ? 8L * HUGE_PAGE
                         : grown < BLOCK_BYTES   ? grown
                                                 : BLOCK_BYTES;
    const int large = bytes > BLOCK_BYTES / 4;
    const size_t total =
        (large || bytes > usual ? bytes : usual) + sizeof(ArenaBlock) + VECTOR_ALIGNMENT;
    ArenaBlock *block = calloc(1, total);
    if (!block) out_of_memory();
    if (!large && usual > HUGE_PAGE) prefer_huge_pages((char *)block, total);
    ArenaBlock **link = large && arena->blocks ? &arena->blocks->next : &arena->blocks;
    *block =
        (ArenaBlock){.next = *link, .used = sizeof(ArenaBlock), .size = total, .filled = filled};
    *link = block;
    ASAN_POISON_MEMORY_REGION(block + 1, total - sizeof *block);
    memory = take_from(block, bytes, alignment);
    if (!memory) out_of_memory();
    return memory;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *copy = arena_alloc(arena, count, size);
    if (count > 0) memcpy(copy, items, count * size);
    return copy;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
    char *copy = arena_alloc(arena, length + 1, 1);
    if (length > 0) memcpy(copy, text, length);
    return copy;
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    char usual[256];
    const int length = vsnprintf(usual, sizeof usual, format, again);
    va_end(again);
    const size_t size = length > 0 ? (size_t)length + 1 : 1;
    if (size <= sizeof usual) return arena_string(arena, usual, size - 1);
    char *text = arena_alloc(arena, size, 1);
    (void)vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

// The capacity is implied by the count: it doubles at each power of two.
void *arena_grow(Arena *arena, void *items, size_t count, size_t size) {
    if (!items) return arena_alloc(arena, FIRST_CAPACITY, size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0) {
        memset((char *)items + count * size, 0, size);
        return items;
    }
    return memcpy(arena_alloc(arena, 2 * count, size), items, count * size);
}

void arena_free(Arena *arena) {
    while (arena->blocks) {
        ArenaBlock *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}

void *heap_resize(void *memory, size_t count, size_t size) {
    const size_t bytes = checked_bytes(count, size);
    void *resized = realloc(memory, bytes > 0 ? bytes : 1);
    if (!resized) out_of_memory();
    return resized;
}
