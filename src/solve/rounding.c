#include "solve/rounding.h"

#include <math.h>

// Estimates are made at this many pieces, and at each doubling.
enum { FIRST_ESTIMATE = 32 };

static ExprId signal_of(const Problem *problem, Channel channel) {
    for (int i = 0; i < problem->guards.count; i++) {
        const Switch *guard = &problem->guards.items[i];
        if (guard->sample == channel.sample) return guard->signal;
    }
    for (int i = 0; i < problem->watch_count; i++) {
        if (problem->watches[i].sample == channel.sample) return problem->watches[i].signal;
    }
    return EXPR_ZERO;
}

// At a time that has nothing to do with the search, which may be closing in on a jump or a pole.
static double estimate(const Lane *lane, Evaluator *signal, unsigned number) {
    const Pool *pool = lane->pool;
    const double share = fmod(number * M_SQRT1_2, 1);
    const Leaves leaves =
        probe_leaves(lane, pool->begin[lane->index] + share * pool->span[lane->index]);
    double plain = NAN;
    double shaken = NAN;
    evaluator_run(signal, &leaves, &plain);
    evaluator_run_shaken(signal, &leaves, number, &shaken);
    return isfinite(shaken - plain) ? fabs(shaken - plain) : 0;
}

void rounding_count_piece(Rounding *rounding, const Lane *lane, Channel channel) {
    const unsigned number = (unsigned)++rounding->pieces;
    if (number < FIRST_ESTIMATE || (number & (number - 1)) != 0) return;
    Arena arena = {0};
    const ExprId root = signal_of(lane->pool->problem, channel);
    Evaluator *signal = evaluator_new(lane->pool->problem->graph, &arena, &root, 1);
    const double first = estimate(lane, signal, number);
    rounding->size = fmax(rounding->size, fmin(first, estimate(lane, signal, number + 1)));
    arena_free(&arena);
}
