// The states are nudged by two amounts, a thousandfold apart. What is smooth changes less with the
// smaller one, and what jumps does not.
#include "linear/kink.h"

#include <math.h>
#include <string.h>

static const double NUDGES[] = {1e-8, 1e-11}; // of a state, or of SMALL_STATE if that is more
static const double SMALL_STATE = 1e-3;
// A jump that is this small, beside the value or beside 1 in SI, may be rounding.
static const double LEAST_JUMP = 1e-7;

// The equations' residuals, and then their slopes by the states.
typedef struct KinkReading {
    double *values;
    int count;
} KinkReading;

static KinkReading read_at(OperatingPoint *point, const double *states, double nudge,
                           Arena *arena) {
    const int equations = point->model->equation_count;
    for (int i = 0; i < equations; i++) {
        const int state = point->moving[i];
        // Unequal, so that differences of states move too.
        const double weight = 1 + fmod(0.6180339887498949 * i, 1);
        point->states[state] = states[state] + nudge * weight * (fabs(states[state]) + SMALL_STATE);
    }
    point_evaluate(point);
    const Partials *by_state = &point->plan->by_state;
    KinkReading reading = {ARENA_NEW(arena, double, equations + by_state->count), equations};
    memcpy(reading.values, point->rows, (size_t)equations * sizeof(double));
    for (int i = 0; i < by_state->count && by_state->entries[i].root < equations; i++)
        reading.values[reading.count++] = point->by_state[i];
    return reading;
}

static int first_jump(KinkReading centre, KinkReading far, KinkReading near) {
    for (int i = 0; i < centre.count; i++) {
        const double change = fabs(near.values[i] - centre.values[i]);
        if (change > LEAST_JUMP * (1 + fabs(centre.values[i])) &&
            change > 0.5 * fabs(far.values[i] - centre.values[i])) {
            return i;
        }
    }
    return -1;
}

int point_find_kink(OperatingPoint *point) {
    Arena arena = {0};
    const double *states =
        arena_copy(&arena, point->states, (size_t)point->model->state_count, sizeof(double));
    const KinkReading centre = read_at(point, states, 0, &arena);
    int jump = -1;
    for (int side = -1; side <= 1 && jump < 0; side += 2) {
        const KinkReading far = read_at(point, states, side * NUDGES[0], &arena);
        jump = first_jump(centre, far, read_at(point, states, side * NUDGES[1], &arena));
    }
    read_at(point, states, 0, &arena);
    arena_free(&arena);
    const int equations = point->model->equation_count;
    return jump < equations ? jump : point->plan->by_state.entries[jump - equations].root;
}
