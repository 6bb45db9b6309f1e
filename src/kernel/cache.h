// Compiled kernels kept between studies, in a folder that only its user can write to.
// Whatever goes wrong here costs speed and nothing else.
#ifndef SWEEP_KERNEL_CACHE_H
#define SWEEP_KERNEL_CACHE_H

#include "base/arena.h"

#include <stdint.h>

enum { CACHE_LIMIT_BYTES = 64 << 20 };

typedef struct CacheKey {
    uint64_t words[2];
} CacheKey;

// Loads an entry whose checksum holds. Gives a handle for dlsym, or NULL.
void *cache_open(CacheKey key);

// A new private folder to compile in: inside the cache if that can be written, else a temporary
// one. NULL if neither can be made.
const char *cache_make_build_folder(Arena *arena);
// Loads the library that was built there, and keeps it in the cache if possible.
void *cache_adopt(const char *library, CacheKey key, Arena *arena);

#endif
