#include "solve/measures/stretch.h"

#include "solve/dense/bounds.h"

#include <math.h>

double *observer_slot(const Lane *lane, const Observer *observer, int slot) {
    return lane_slot(lane, observer->accumulator + slot);
}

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
    return piece->high - piece->low < 4 * rounding.size;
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
