#include "solve/measures/stretch.h"

#include "solve/dense/bounds.h"

#include <math.h>

// A distance is followed no nearer than its rounding, or this share of the time.
static const double FINEST = 1e-12;

Stretches stretches_of(const Lane *lane, const Observer *observer, double until) {
    const double opens = *observer_slot(lane, observer, ACC_FROM);
    const double closes = *observer_slot(lane, observer, ACC_UNTIL);
    const double begin = lane->pool->step.begin[lane->index];
    const double first = opens > begin ? opens : begin;
    const double last = closes < until ? closes : until;
    // A step that only touches the window may belong to the other side of an action.
    const bool more =
        !isnan(opens + closes) && (first < last || (first == last && opens == closes));
    return (Stretches){
        .lane = lane, .observer = observer, .next = first, .last = last, .more = more};
}

// The sign of a rounding error changes without end, and means nothing.
static bool is_rounding(const Stretches *stretches, const Channel *channel, const Piece *piece) {
    Rounding rounding = {.pieces = stretches->count};
    rounding_count_piece(&rounding, LANE_SIGNAL(stretches->lane, channel));
    return piece->high - piece->low < fmax(4 * rounding.size, piece->rounding);
}

// A turn at the fastest rate, which a piece's points can follow.
static void end_after_a_turn(Stretches *stretches, const Piece *turns) {
    enum { MOST_STRETCHES = 1 << 17 };
    double fastest = 0;
    for (int gap = 0; gap < PIECE_GAPS; gap++) {
        const double rise = fabs(turns->value[gap + 1] - turns->value[gap]);
        const double width = turns->time[gap + 1] - turns->time[gap];
        if (width > 0 && rise > fastest * width) fastest = rise / width;
    }
    const double shortest =
        stretches->lane->pool->step.span[stretches->lane->index] / MOST_STRETCHES;
    const double end = stretches->from + fmax(1 / fastest, shortest);
    if (!(end > stretches->from && end < stretches->until)) return;
    stretches->until = stretches->next = end;
    stretches->more = true;
}

static bool is_resolved(const Switch *guard, const Piece *piece, double noise) {
    const double least = fmax(fmax(piece->low, -piece->high), 0);
    const double range = piece->high - piece->low;
    return !(range > guard->width + DISTANCE_SHARE * least + noise && range < NEARLY_INFINITE) ||
           (guard->may_pass ? least == 0 : guard->width == 0 && piece->value[0] == 0);
}

// The stretch ends where the distance of a narrow feature has changed as much as it may.
static void end_while_resolved(Stretches *stretches, const Switch *guard, Piece *piece) {
    const Lane *lane = stretches->lane;
    if (is_resolved(guard, piece, 0)) return;
    const double noise = probe_rounding(lane, &guard->channel, stretches->from);
    const double finest = FINEST * (fabs(stretches->from) + lane->pool->step.span[lane->index]);
    while (!is_resolved(guard, piece, noise) && stretches->next - stretches->from > finest) {
        stretches->until = stretches->next =
            stretches->from + (stretches->next - stretches->from) / 3;
        stretches->more = true;
        probe_piece(lane, &guard->channel, stretches->from, stretches->next, piece);
    }
}

static void end_at_crossing(Stretches *stretches, const Switch *guard, const Piece *piece) {
    Bounds bounds;
    Crossing crossing;
    guard_mode(stretches->lane, guard, piece->value[0], &bounds);
    if (first_crossing(LANE_SIGNAL(stretches->lane, &guard->channel), bounds, stretches->from,
                       stretches->next, &crossing) &&
        crossing.outside > stretches->from) {
        stretches->until = crossing.inside;
        stretches->next = crossing.outside;
        stretches->more = true;
    }
}

// Inner arguments first, and gives whether any guard of this role was flagged. What the step's
// samples said of a guard means nothing if they did not resolve what is within it.
static bool heed_guards(Stretches *stretches, SwitchRole role, bool all) {
    const Lane *lane = stretches->lane;
    const Observer *observer = stretches->observer;
    for (int k = 0; k < observer->guard_count && stretches->from < stretches->next; k++) {
        const int index =
            observer->guards[role == ROLE_DISTANCE ? observer->guard_count - 1 - k : k];
        const Switch *guard = &lane->pool->system->switches[index];
        const bool flagged = lane->pool->step.broken[index] & lane_bit(lane->index);
        if (guard->role != role || !(flagged || (all && role != ROLE_TURNS))) continue;
        all = all || role != ROLE_JUMP;
        Piece piece;
        probe_piece(lane, &guard->channel, stretches->from, stretches->next, &piece);
        if (role == ROLE_TURNS) {
            end_after_a_turn(stretches, &piece);
        } else if (is_rounding(stretches, &guard->channel, &piece)) {
            continue;
        } else if (role == ROLE_DISTANCE) {
            end_while_resolved(stretches, guard, &piece);
        } else {
            end_at_crossing(stretches, guard, &piece);
        }
    }
    return all;
}

bool stretches_next(Stretches *stretches) {
    if (!stretches->more) return false;
    stretches->from = stretches->next;
    stretches->until = stretches->next = stretches->last;
    stretches->more = false;
    heed_guards(stretches, ROLE_JUMP,
                heed_guards(stretches, ROLE_DISTANCE, heed_guards(stretches, ROLE_TURNS, false)));
    stretches->count++;
    return true;
}
