#include "solve/poles.h"

#include "solve/notes.h"
#include "solve/roots.h"

#include <math.h>

// Before a pole, a formula is this much larger a thousand times nearer; sin(x)/x is not.
static const double SOARING = 100;

typedef struct Approach {
    ExprId divisor;
    double time; // of its zero
    double gap;
} Approach;

// Only the time and the divisor's own states go back, and in a straight line: the step may be far
// shorter than `lead`, and the other states far from smooth.
static Leaves leaves_before(const Lane *lane, Arena *arena, Approach approach, double lead) {
    const Pool *pool = lane->pool;
    const Graph *graph = pool->problem->graph;
    Leaves leaves = probe_leaves(lane, approach.time);
    leaves.time -= lead;
    const ExprList parts = expr_reachable(graph, arena, &approach.divisor, 1, USES_STATE);
    for (int i = 0; i < parts.count; i++) {
        const Node *node = &graph->nodes[parts.ids[i]];
        if (node->op != OP_STATE) continue;
        const double rise = *lane_state(lane, pool->nodes.count - 1, node->index) -
                            *lane_state(lane, 0, node->index);
        pool->formulas->states[node->index] -= lead * rise / pool->span[lane->index];
    }
    return leaves;
}

// The first of `formulas` that soars, or -1.
static int first_to_soar(const Lane *lane, const ExprId *formulas, int count, Approach approach) {
    Arena arena = {0};
    Evaluator *evaluator = evaluator_new(lane->pool->problem->graph, &arena, formulas, count);
    double *values = ARENA_NEW(&arena, double, 2 * count);
    for (int k = 0; k < 2; k++) {
        const Leaves leaves =
            leaves_before(lane, &arena, approach, k == 0 ? 1e3 * approach.gap : approach.gap);
        evaluator_run(evaluator, &leaves, values + k * count);
    }
    int found = -1;
    for (int i = count - 1; i >= 0; i--) {
        if (fabs(values[count + i]) > SOARING * fabs(values[i])) found = i;
    }
    arena_free(&arena);
    return found;
}

static void examine_divisor(const Lane *lane, int index, double until) {
    const Pool *pool = lane->pool;
    const Problem *problem = pool->problem;
    const Switch *own = &problem->guards.items[index];
    const double begin = pool->begin[lane->index];
    const double gap = 1e-9 * pool->span[lane->index] + 1e-12 * fabs(until);
    Crossing zero;
    if (!first_crossing(lane, (Channel){own->sample, 0}, lane_bounds(lane, own->bounds), begin,
                        until, &zero))
        return;
    const Approach approach = {own->signal, zero.inside, gap};
    const bool is_cut_there = until < pool->end[lane->index] && zero.outside > until - gap;
    if (is_cut_there) return;
    // A stiff state's rate is noisy, so the quotient itself must soar too.
    const bool is_mass = expr_uses(problem->graph, own->origin) & USES_RATE;
    if (!is_mass && first_to_soar(lane, &own->origin, 1, approach) < 0) return;
    const int state = first_to_soar(lane, problem->rates, problem->size, approach);
    if (state >= 0) explain_pole(lane, index, state, zero.outside);
}

bool fails_at_a_pole(const Lane *lane, double until) {
    const Problem *problem = lane->pool->problem;
    for (int i = 0; i < problem->switch_count; i++) {
        const bool flagged = lane->pool->broken[i] & lane_bit(lane->index);
        if (flagged && problem->guards.items[i].role == ROLE_POLE) examine_divisor(lane, i, until);
    }
    return has_failed(lane->job);
}
