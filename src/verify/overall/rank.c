#include "verify/overall/rank.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_BITS = 64, DIGIT_BITS = 13, MOST_SORTED = 1 << 14 };
static const uint64_t SIGN = UINT64_C(1) << 63U;

// Keys have the order of their numbers.
static uint64_t key_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits & SIGN ? ~bits : bits | SIGN;
}

static void settle(RankSearch *search, uint64_t key) {
    const uint64_t bits = key & SIGN ? key & ~SIGN : ~key;
    memcpy(&search->value, &bits, sizeof bits);
    search->found = true;
}

static int digit_bits(const RankSearch *search) {
    return search->open_bits < DIGIT_BITS ? search->open_bits : DIGIT_BITS;
}

RankSearch rank_search_new(uint64_t most, Arena *arena) {
    const uint64_t room = most < MOST_SORTED ? most : MOST_SORTED;
    return (RankSearch){.open_bits = KEY_BITS,
                        .by_digit = ARENA_NEW(arena, uint64_t, 1 << DIGIT_BITS),
                        .keys = ARENA_NEW(arena, uint64_t, room),
                        .room = room};
}

void rank_offer(RankSearch *search, double value) {
    const uint64_t key = key_of(value);
    const int open = search->open_bits;
    if (search->found || (open < KEY_BITS && key >> open != search->prefix)) return;
    if (search->count < search->room) search->keys[search->count] = key;
    search->count++;
    const int bits = digit_bits(search);
    search->by_digit[key >> (open - bits) & ((1U << bits) - 1)]++;
}

static int by_key(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void rank_narrow(RankSearch *search, uint64_t rank) {
    if (search->found) return;
    if (search->count <= search->room) {
        qsort(search->keys, search->count, sizeof *search->keys, by_key);
        settle(search, search->keys[rank - search->below]);
        return;
    }
    uint64_t digit = 0;
    while (search->below + search->by_digit[digit] <= rank)
        search->below += search->by_digit[digit++];
    const int bits = digit_bits(search);
    search->prefix = search->prefix << bits | digit;
    search->open_bits -= bits;
    search->count = 0;
    memset(search->by_digit, 0, sizeof(uint64_t) << DIGIT_BITS);
    if (search->open_bits == 0) settle(search, search->prefix);
}
