// Decides, in all lanes at once, whether a step's samples show that a guard keeps its mode.
#include "solve/measures/lanes/screen.h"

#include "solve/dense/lanes/course.h"

LANES_INLINE LaneSet screen_guard_at(Pool *pool, const Switch *guard, LaneSet lanes,
                                     const int count) {
    LaneSet unclear = 0;
    for (int v = 0; v < pool->batch.vectors; v++) {
        Course course;
        find_course(&course, pool, v, guard->channel.sample, (Mask){0} - (long)guard->sharp, count);
        // Five samples follow a quarter of a turn, and nine follow half.
        const Mask hurried = (Mask)(course.high - course.low > (count - 1) / 16.0);
        const Mask point = may_leave(&course, record_of(pool, v) + guard->bounds, count);
        unclear |= set_of(guard->role == ROLE_TURNS ? hurried : point, v);
    }
    return unclear & lanes;
}

LaneSet screen_guard(Pool *pool, const Switch *guard, LaneSet lanes) {
    return pool->step.nodes.count == MOST_NODES ? screen_guard_at(pool, guard, lanes, MOST_NODES)
                                                : screen_guard_at(pool, guard, lanes, 5);
}
