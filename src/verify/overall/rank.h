// The exact value at one rank among any number of values, in fixed memory. They are offered again
// and again, and each pass settles more of its leading bits, until few enough are left to sort.
#ifndef SWEEP_VERIFY_OVERALL_RANK_H
#define SWEEP_VERIFY_OVERALL_RANK_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct RankSearch {
    bool found;
    double value;
    uint64_t prefix; // the settled bits
    int open_bits;
    uint64_t below; // values with a smaller prefix
    // Of the values with the prefix, in this pass.
    uint64_t count;
    uint64_t *by_digit;
    uint64_t *keys;
    uint64_t room; // for keys
} RankSearch;

// `most` is a bound on the number of values.
RankSearch rank_search_new(uint64_t most, Arena *arena);
void rank_offer(RankSearch *search, double value);
// Ends a pass, of which five are the most that are needed. The least value has the rank 0.
void rank_narrow(RankSearch *search, uint64_t rank);

#endif
