#include "solve/stretch.h"

#include "solve/roots.h"
#include "solve/rounding.h"

#include <math.h>

Channel watch_channel(const Watch *watch) {
    return (Channel){watch->sample, watch->level};
}

double *watch_slot(const Lane *lane, const Watch *watch, int slot) {
    return lane_slot(lane, watch->tally + slot);
}

Stretches stretches_of(const Lane *lane, const Watch *watch, double until) {
    const double opens = *watch_slot(lane, watch, TALLY_FROM);
    const double closes = *watch_slot(lane, watch, TALLY_UNTIL);
    const double begin = lane->pool->begin[lane->index];
    const double first = opens > begin ? opens : begin;
    const double last = closes < until ? closes : until;
    // A step that only touches the window may belong to the other side of an action.
    const bool more =
        !isnan(opens + closes) && (first < last || (first == last && opens == closes));
    return (Stretches){.lane = lane, .watch = watch, .next = first, .last = last, .more = more};
}

// The sign of a rounding error changes without end, and means nothing.
static bool is_rounding(const Stretches *stretches, Channel channel, const Piece *piece) {
    Rounding rounding = {.pieces = stretches->count};
    rounding_count_piece(&rounding, stretches->lane, channel);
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
    const double shortest = stretches->lane->pool->span[stretches->lane->index] / MOST_STRETCHES;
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
    for (int i = 0; i < stretches->watch->guard_count && stretches->from < stretches->next; i++) {
        const int index = stretches->watch->guards[i];
        if (!(lane->pool->broken[index] & lane_bit(lane->index))) continue;
        const Switch *guard = &lane->pool->problem->guards.items[index];
        const Channel channel = {guard->sample, 0};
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
        if (first_crossing(lane, channel, bounds, stretches->from, stretches->next, &crossing) &&
            crossing.outside > stretches->from) {
            stretches->until = crossing.inside;
            stretches->next = crossing.outside;
            stretches->more = true;
        }
    }
    stretches->count++;
    return true;
}
