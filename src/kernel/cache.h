// Compiled kernels kept between studies, in a folder that only its user can write to.
// Whatever goes wrong here costs speed and nothing else, so nothing is reported.
#ifndef SWEEP_KERNEL_CACHE_H
#define SWEEP_KERNEL_CACHE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum { CACHE_LIMIT_BYTES = 64 << 20 };

typedef struct CacheKey {
    uint64_t words[2];
} CacheKey;

typedef struct CachePath {
    char text[PATH_MAX];
} CachePath;

// Loads an entry whose checksum holds. Gives a handle for dlsym, or NULL.
void *cache_open(CacheKey key);

// A new private folder to compile in: inside the cache if that can be written, else a temporary
// one.
bool cache_make_build_folder(CachePath *build_folder);
// Loads the library that was built there, and keeps it in the cache if possible.
void *cache_adopt(const CachePath *library, CacheKey key);
void cache_remove_build_folder(const CachePath *build_folder);

// False if the result would be too long.
bool cache_join(CachePath *path, const char *folder, const char *name);

#endif
