#include "solve/steppers/lanes/singular_nodes.h"

// In tolerances: a node so near to the curve between the ends is as good as that.
static const double AGREEING = 30;
// A node is the worse of the two if its way to the constraints is this share of that to the curve.
static const double ASTRAY = 0.25;

typedef struct PointOfCurve {
    Lanes position, speed;
} PointOfCurve;

// Hermite's quintic, from the positions, speeds and accelerations at both ends.
LANES_INLINE PointOfCurve between_ends(const Pool *pool, const Lanes *end_slopes, int v,
                                       int coordinate, double share) {
    const int *states = pool->system->constraints.states + 2 * coordinate;
    const int q = v * pool->size + states[0];
    const int w = v * pool->size + states[1];
    const Lanes *from = as_lanes(pool->step.y[0]);
    const Lanes *to = last_node(pool);
    const Lanes span = as_lanes(pool->step.span)[v];
    const Lanes bend = stage_of(pool, 0)[w] * span;
    // What the parabola of the start leaves unexplained at the end, all as speeds.
    const Lanes way = (to[q] - from[q]) / span - from[w] - 0.5 * bend;
    const Lanes gain = to[w] - from[w] - bend;
    const Lanes turn = end_slopes[w] * span - bend;
    const Lanes terms[] = {from[w], 0.5 * bend, 10.0 * way - 4.0 * gain + 0.5 * turn,
                           7.0 * gain - 15.0 * way - turn, 6.0 * way - 3.0 * gain + 0.5 * turn};
    PointOfCurve sum = {lanes_of(0), lanes_of(0)};
    for (int power = 5; power > 0; power--) {
        sum.position = sum.position * share + terms[power - 1];
        sum.speed = sum.speed * share + (double)power * terms[power - 1];
    }
    return (PointOfCurve){from[q] + span * share * sum.position, sum.speed};
}

// The largest between a node's speeds and those among values in the order of the constraints'.
LANES_INLINE Lanes distance(const Pool *pool, int v, const Lanes *node, const Lanes *values) {
    const ConstraintPart *constraints = &pool->system->constraints;
    Lanes largest = lanes_of(0);
    for (int k = 1; k < constraints->count; k += 2) {
        const Lanes own = node[v * pool->size + constraints->states[k]];
        largest = lanes_higher(lanes_abs(values[k] - own), largest);
    }
    return largest;
}

// Of the fastest speed. One that stays near zero would make the least error count.
LANES_INLINE Lanes least_weight(const Pool *pool, int v) {
    const ConstraintPart *constraints = &pool->system->constraints;
    Lanes least = lanes_of(__builtin_inf());
    for (int k = 1; k < constraints->count; k += 2) {
        const int state = constraints->states[k];
        const int i = v * pool->size + state;
        least = lanes_lower(weight_of(pool, record_of(pool, v), state, as_lanes(pool->step.y[0])[i],
                                      last_node(pool)[i]),
                            least);
    }
    return least;
}

static void replace_nodes(Pool *pool, const Lanes *end_slopes, int v, Mask mask) {
    const ConstraintPart *constraints = &pool->system->constraints;
    for (int node = 1; node + 1 < pool->step.nodes.count; node++) {
        Lanes *y = as_lanes(pool->step.y[node]) + v * pool->size;
        for (int j = 0; j < constraints->count / 2; j++) {
            const int *states = constraints->states + 2 * j;
            const PointOfCurve own =
                between_ends(pool, end_slopes, v, j, pool->step.nodes.at[node]);
            y[states[0]] = lanes_choose(mask, own.position, y[states[0]]);
            y[states[1]] = lanes_choose(mask, own.speed, y[states[1]]);
        }
    }
}

static void mend_by_node(Pool *pool, const Lanes *end_slopes, int probed) {
    const ConstraintPart *constraints = &pool->system->constraints;
    const int stride = constraints->count + 1;
    const double share = pool->step.nodes.at[probed];
    const Lanes *node = as_lanes(pool->step.y[probed]);
    Lanes *values = as_lanes(pool->step.projected);
    Lanes apart[MOST_LANES / LANE_WIDTH];
    LaneSet doubtful = 0;
    EACH_VECTOR(v, pool->step.accepted) {
        for (int j = 0; j < constraints->count / 2; j++) {
            values[2 * j + 1] = between_ends(pool, end_slopes, v, j, share).speed;
        }
        apart[v] = distance(pool, v, node, values);
        doubtful |=
            set_of((Mask)(apart[v] * least_weight(pool, v) > AGREEING), v) & pool->step.accepted;
    }
    if (!doubtful) return;
    call_kernel(pool, constraints->projection, doubtful,
                times_at(pool, constraints->projection, share), node, values, stride);
    EACH_VECTOR(v, doubtful) {
        const Lanes off = distance(pool, v, node, values + v * stride);
        const Mask astray = mask_of(doubtful, v) & (Mask)(off > ASTRAY * apart[v]);
        if (mask_bits(astray)) replace_nodes(pool, end_slopes, v, astray);
    }
}

// A node that is itself in the singular position seems to meet the constraints, so two are tried.
void mend_singular_nodes(Pool *pool, const Lanes *end_slopes) {
    mend_by_node(pool, end_slopes, pool->step.nodes.count / 2);
    mend_by_node(pool, end_slopes, pool->step.nodes.count / 2 + 1);
}
