#include "solve/measures/rules.h"

#include <math.h>

double ending_slot(const Ending *ending, int slot) {
    return *observer_slot(ending->lane, ending->observer, slot);
}

bool sees_last_moment(const Ending *ending) {
    const double now = *lane_slot(ending->lane, RUN_TIME);
    return ending->from == now || (ending_slot(ending, ACC_UNTIL) > now &&
                                   *lane_slot(ending->lane, RUN_CHANGED_AT) == now);
}

double last_value(const Ending *ending) {
    const Point point = lane_point(ending->lane);
    return lane_value(ending->lane, &ending->observer->channel.formula, &point);
}

double without_limit(double value) {
    return fabs(value) >= 0.1 * SAMPLE_LIMIT ? value * INFINITY : value;
}
