#include "solve/dense/bounds.h"

#include <math.h>

Bounds lane_bounds(const Lane *lane, int slots) {
    return (Bounds){*lane_slot(lane, slots + BOUND_LOWER), *lane_slot(lane, slots + BOUND_UPPER)};
}

void lane_set_bounds(const Lane *lane, int slots, Bounds bounds) {
    *lane_slot(lane, slots + BOUND_LOWER) = bounds.lower;
    *lane_slot(lane, slots + BOUND_UPPER) = bounds.upper;
}

void lane_loosen_bounds(const Lane *lane, int slots, double band) {
    const Bounds bounds = lane_bounds(lane, slots);
    lane_set_bounds(lane, slots, (Bounds){fmin(bounds.lower, -band), fmax(bounds.upper, band)});
}

static double guard_cell(const Lane *lane, const Switch *guard, int row) {
    if (row < 0 || row >= guard->cell_count) return row < 0 ? -INFINITY : INFINITY;
    return guard->numbers ? guard->numbers[row] : *lane_slot(lane, guard->cells + row);
}

double guard_mode(const Lane *lane, const Switch *guard, double value, Bounds *bounds) {
    *bounds = bounds_of_sign(value);
    if (isnan(value)) return NAN;
    if (guard->kind == SWITCH_SIGN) return value >= 0;
    if (guard->kind == SWITCH_FLOOR) {
        const double whole = floor(value);
        *bounds = (Bounds){whole, fmax(whole + 1, nextafter(whole, INFINITY))};
        return whole;
    }
    int reached = 0;
    for (int size = guard->cell_count + 1; size > 1; size -= size / 2) {
        reached += guard_cell(lane, guard, reached + size / 2 - 1) <= value ? size / 2 : 0;
    }
    *bounds = (Bounds){guard_cell(lane, guard, reached - 1), guard_cell(lane, guard, reached)};
    return reached;
}
