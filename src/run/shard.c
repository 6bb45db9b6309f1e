#include "run/shard.h"

#include <inttypes.h>

// Part of the journal's format: changing these needs a new JOURNAL_VERSION. The longest stripe is
// prime, so that it does not fall in step with an axis.
enum { STRIPES_PER_SHARD = 64, STRIPE_LIMIT = 509 };

static uint64_t stripe_length(Shard shard, uint64_t run_count) {
    const uint64_t length = run_count / shard.count / STRIPES_PER_SHARD;
    return length < STRIPE_LIMIT ? length | 1U : STRIPE_LIMIT;
}

RunRange shard_stretch(Shard shard, uint64_t run_count, uint64_t run) {
    uint64_t last = run_count;
    if (shard.count > 1) {
        const uint64_t length = stripe_length(shard, run_count);
        uint64_t stripe = (run - 1) / length;
        stripe += (shard.index - 1 + shard.count - stripe % shard.count) % shard.count;
        if (run <= stripe * length) run = stripe * length + 1;
        if (last > (stripe + 1) * length) last = (stripe + 1) * length;
    }
    return (RunRange){run, run <= last ? last - run + 1 : 0};
}

uint64_t shard_run_count(Shard shard, uint64_t run_count) {
    if (shard.count <= 1) return run_count;
    const uint64_t length = stripe_length(shard, run_count);
    const uint64_t deal = length * shard.count;
    const uint64_t before = length * (shard.index - 1);
    const uint64_t rest = run_count % deal > before ? run_count % deal - before : 0;
    return run_count / deal * length + (rest < length ? rest : length);
}

const char *shard_file_name(Shard shard, const char *ending, Arena *arena) {
    return arena_printf(arena, "shard-%" PRIu32 "-of-%" PRIu32 "%s", shard.index, shard.count,
                        ending);
}
