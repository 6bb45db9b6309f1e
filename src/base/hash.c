#include "base/hash.h"

// Header-only use spares every start a shared library.
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes ? bytes : "", length, seed);
}
