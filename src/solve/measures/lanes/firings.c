// What observers take from the firing of an event, in all lanes at once.
#include "solve/measures/lanes/screen.h"
#include "solve/measures/moments.h"

#include <math.h>

LANES_INLINE void keep_places(Pool *pool, int v, const Observer *observer, Mask lanes) {
    Lanes *record = record_of(pool, v);
    const Lanes *states = as_lanes(pool->step.y[0]) + v * pool->size;
    Lanes *kept = record + observer->accumulator + ACC_KEPT;
    for (int i = 0; i < observer->read_count; i++) {
        const StatePlace place = observer->reads[i];
        kept[i] = lanes_choose(lanes, (place.held ? record : states)[place.index], kept[i]);
    }
}

// ACC_VALUE counts down to the firing that is wanted. Below zero, each may be the last.
LANES_INLINE void note_moment(Pool *pool, int v, const Observer *observer, Mask fired) {
    Lanes *left = record_of(pool, v) + observer->accumulator + ACC_VALUE;
    Mask wanted = fired & ((Mask)(*left == 1) | (Mask)(*left < 0));
    *left = lanes_choose(fired & (Mask)(*left != 0), *left - 1.0, *left);
    if (observer->read_count > 0) {
        keep_places(pool, v, observer, wanted);
        wanted &= (Mask)(*left == 0);
    }
    for (LaneSet lanes = set_of(wanted, v); lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        moment_take_present(&lane, observer);
    }
}

LANES_INLINE void note_edge(Lanes *time, WindowEdge edge, int event, Mask fired, Lanes now) {
    if (edge.kind == MOMENT_EVENT && edge.event == event)
        *time = lanes_choose(fired & (Mask)(*time == INFINITY), now, *time);
}

LANES_INLINE void note_window(Lanes *record, const Observer *observer, int event, Mask fired) {
    Lanes *accumulator = record + observer->accumulator;
    const Lanes now = record[RUN_TIME];
    note_edge(&accumulator[ACC_FROM], observer->from, event, fired, now);
    note_edge(&accumulator[ACC_UNTIL], observer->until, event, fired, now);
    if (observer->kind != REDUCE_COUNT || observer->event != event) return;
    const Mask within =
        (Mask)(accumulator[ACC_FROM] <= now) & (Mask)(now <= accumulator[ACC_UNTIL]);
    accumulator[ACC_VALUE] += (Lanes)(fired & within & (Mask)lanes_of(1));
}

void note_firing(Pool *pool, int event, LaneSet lanes) {
    const ObserverList *list = &pool->scratch->roster.by_event[event];
    for (int v = 0; list->count > 0 && v < pool->batch.vectors; v++) {
        const Mask fired = mask_of(lanes, v);
        if (!mask_bits(fired)) continue;
        for (int i = 0; i < list->count; i++) {
            const Observer *observer = list->items[i];
            if (observer->kind == REDUCE_AT) {
                note_moment(pool, v, observer, fired);
            } else {
                note_window(record_of(pool, v), observer, event, fired);
            }
        }
    }
}
