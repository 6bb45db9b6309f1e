// Fingerprints of content, the same on every machine. Not proof against forgery.
#ifndef SWEEP_BASE_HASH_H
#define SWEEP_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

// XXH3. To hash several pieces, give each result as the next seed.
uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);

#endif
