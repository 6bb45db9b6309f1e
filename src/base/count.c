#include "base/count.h"

#include <inttypes.h>

const char *count_text(Arena *arena, uint64_t count) {
    const char *tail = "";
    for (; count >= 1000; count /= 1000) {
        tail = arena_printf(arena, ",%03" PRIu64 "%s", count % 1000, tail);
    }
    return arena_printf(arena, "%" PRIu64 "%s", count, tail);
}

const char *counted(Arena *arena, uint64_t count, const char *noun) {
    return arena_printf(arena, "%s %s%s", count_text(arena, count), noun, count == 1 ? "" : "s");
}
