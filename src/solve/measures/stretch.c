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

// Two turns at the fastest rate, which a piece's points can follow.
static void end_after_two_turns(Stretches *stretches, const Piece *turns) {
    enum { MOST_STRETCHES = 1 << 16 };
    double fastest = 0;
    for (int gap = 0; gap < PIECE_GAPS; gap++) {
        const double rise = fabs(turns->value[gap + 1] - turns->value[gap]);
        const double width = turns->time[gap + 1] - turns->time[gap];
        if (width > 0 && rise > fastest * width) fastest = rise / width;
    }
    const double shortest =
        stretches->lane->pool->step.span[stretches->lane->index] / MOST_STRETCHES;
    const double end = stretches->from + fmax(2 / fastest, shortest);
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

bool stretches_next(Stretches *stretches) {
    if (!stretches->more) return false;
    const Lane *lane = stretches->lane;
    stretches->from = stretches->next;
    stretches->until = stretches->next = stretches->last;
    stretches->more = false;
    for (int i = 0; i < stretches->observer->guard_count && stretches->from < stretches->next;
         i++) {
        const int index = stretches->observer->guards[i];
        if (!(lane->pool->step.broken[index] & lane_bit(lane->index))) continue;
        const Switch *guard = &lane->pool->system->switches[index];
        const Channel *channel = &guard->channel;
        Piece piece;
        Bounds bounds;
        Crossing crossing;
        probe_piece(lane, channel, stretches->from, stretches->next, &piece);
        if (guard->role == ROLE_TURNS) {
            end_after_two_turns(stretches, &piece);
            continue;
        }
        if (is_rounding(stretches, channel, &piece)) continue;
        if (guard->role == ROLE_DISTANCE) {
            end_while_resolved(stretches, guard, &piece);
            continue;
        }
        guard_mode(lane, guard, piece.value[0], &bounds);
        if (first_crossing(LANE_SIGNAL(lane, channel), bounds, stretches->from, stretches->next,
                           &crossing) &&
            crossing.outside > stretches->from) {
            stretches->until = crossing.inside;
            stretches->next = crossing.outside;
            stretches->more = true;
        }
    }
    stretches->count++;
    return true;
}
