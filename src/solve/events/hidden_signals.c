#include "solve/events/hidden_signals.h"

#include "solve/dense/bounds.h"
#include "solve/events/locate.h"

#include <math.h>

// Samples follow a signal if their last terms are this share of its range and its clearance.
static const double SMOOTH = 0.01;
// Of the longest step that would be smooth: the next. Of one that is not: its repeat.
static const double PLANNED = 0.85;
static const double REPEATED = 0.25;
// Whatever a signal does within this share of the run is noise, and so many times that is too.
static const double FINEST = 1e-9;
static const double NOISES = 8;
// In tolerances: the last terms of a state's course. Those of a sound step stay below a few.
static const double WILD = 30;

typedef struct Roughness {
    double size, allowed;
} Roughness;

static Roughness roughness_of(const Lane *lane, const Switch *own) {
    const Nodes *nodes = &lane->pool->step.nodes;
    double values[MOST_NODES] = {*lane_sample(lane, 0, own->channel.sample)};
    double low = values[0];
    double high = values[0];
    for (int node = 1; node < nodes->count; node++) {
        const double value = values[node] = *lane_sample(lane, node, own->channel.sample);
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    const Bounds bounds = lane_bounds(lane, own->bounds);
    const double clearance = fmax(fmin(low - bounds.lower, bounds.upper - high), 0);
    return (Roughness){nodes_tails(nodes, values), SMOOTH * (high - low + clearance)};
}

static bool turns_back(const Piece *piece) {
    bool rises = false;
    bool falls = false;
    for (int k = 1; k < PIECE_POINTS; k++) {
        rises |= piece->value[k] > piece->value[k - 1];
        falls |= piece->value[k] < piece->value[k - 1];
    }
    return rises && falls;
}

// A jump or noise is rough too, but no shorter step would mend that.
static bool swings(const Lane *lane, const Switch *own, double roughness) {
    const Step *step = &lane->pool->step;
    const double begin = step->begin[lane->index];
    const double span = step->span[lane->index];
    const double finest = FINEST * (*lane_slot(lane, RUN_STOP) - *lane_slot(lane, RUN_START));
    if (span < NOISES * finest) return false;
    Piece piece;
    probe_piece(lane, &own->channel, begin, step->end[lane->index], &piece);
    if (!turns_back(&piece)) return false;
    const double within = begin + span / M_E;
    probe_piece(lane, &own->channel, within, within + finest, &piece);
    return roughness > NOISES * (piece.high - piece.low + probe_noise(lane, &own->channel, within));
}

static void resolve_lane(const Lane *lane) {
    const Pool *pool = lane->pool;
    const System *system = pool->system;
    const double span = pool->step.span[lane->index];
    double worst = 0;
    for (const Switch *own = system->switches; own < system->switches + system->switch_count;
         own++) {
        if (own->role != ROLE_JUMP) continue;
        const Roughness rough = roughness_of(lane, own);
        if (rough.size <= rough.allowed) {
            if (rough.size > worst * rough.allowed) worst = rough.size / rough.allowed;
        } else if (swings(lane, own, rough.size) &&
                   repeat_step(lane, pool->step.begin[lane->index] + REPEATED * span)) {
            return;
        }
    }
    if (worst == 0) return;
    const double longest = PLANNED * span * pow(worst, -1.0 / (pool->step.nodes.count - 2));
    *lane_slot(lane, RUN_STEP) = fmin(*lane_slot(lane, RUN_STEP), longest);
}

static bool has_wild_state(const Lane *lane) {
    const Nodes *nodes = &lane->pool->step.nodes;
    const System *system = lane->pool->system;
    for (int i = 0; i < lane->pool->size; i++) {
        double values[MOST_NODES] = {0};
        for (int node = 0; node < nodes->count; node++) {
            values[node] = *lane_state(lane, node, i);
        }
        const double tolerance = *lane_slot(lane, system->record.atol + i) +
                                 *lane_slot(lane, system->record.rtol + i) *
                                     (fabs(values[0]) + fabs(values[nodes->count - 1]));
        if (!(nodes_tails(nodes, values) <= WILD * tolerance)) return true;
    }
    return false;
}

void resolve_hidden_states(Pool *pool) {
    Step *step = &pool->step;
    for (LaneSet lanes = pool->method->fixed_step ? 0 : step->accepted; lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        if (has_wild_state(&lane))
            repeat_step(&lane, step->begin[lane.index] + REPEATED * step->span[lane.index]);
    }
    step->finished &= step->accepted;
    step->due &= step->accepted;
    step->leaving &= step->accepted;
}

void resolve_hidden_signals(Pool *pool) {
    if (pool->method->fixed_step) return;
    for (LaneSet lanes = pool->step.accepted; lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        resolve_lane(&lane);
    }
}
