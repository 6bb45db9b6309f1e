#include "fmu/indicators.h"

#include <math.h>

// Of the run. Changes that are closer belong to one event, as in a bounce.
static const double LEAST_INTERVAL = 1e-8;
// No two nodes of a step are as much as a third of it apart.
static const double PULSES_IN_A_STEP = 2;
// While an indicator is quiet, a step may be this share of the time for which it has been. Before
// it has shown a pulse, that is taken to last the second share of the run.
static const double SHARE_OF_QUIET = 1.0 / 16;
static const double FIRST_PULSE = 1e-5;

void fmu_indicators_begin(FmuIndicators *indicators, double start, double stop) {
    for (int i = 0; i < indicators->count; i++) {
        indicators->items[i] =
            (FmuIndicator){0, start, {FIRST_PULSE * (stop - start), INFINITY}, true};
    }
    indicators->has_values = false;
    indicators->duration = stop - start;
}

// The solver follows a smooth indicator by its shape. A flat one gives no sign of its next change.
static double longest_step_for(const FmuIndicator *own, double time) {
    if (!own->is_flat) return INFINITY;
    return fmax(PULSES_IN_A_STEP * fmin(own->intervals[0], own->intervals[1]),
                SHARE_OF_QUIET * (time - own->changed_at));
}

bool fmu_indicators_take(FmuIndicators *indicators, double time, const double *values) {
    const double least = LEAST_INTERVAL * indicators->duration;
    bool any = false;
    indicators->longest_step = INFINITY;
    for (int i = 0; i < indicators->count; i++) {
        FmuIndicator *own = &indicators->items[i];
        const bool changes = indicators->has_values && (own->value > 0) != (values[i] > 0);
        if (indicators->has_values && !changes && values[i] != own->value) own->is_flat = false;
        if (changes && time - own->changed_at > least) {
            own->intervals[1] = own->intervals[0];
            own->intervals[0] = time - own->changed_at;
            own->changed_at = time;
        }
        any |= changes || (indicators->has_values && own->value == 0 && values[i] < 0);
        own->value = values[i];
        indicators->longest_step = fmin(indicators->longest_step, longest_step_for(own, time));
    }
    indicators->has_values = true;
    return any;
}

void fmu_indicators_show(const FmuIndicators *indicators, double *values) {
    for (int i = 0; i < indicators->count; i++) {
        if (indicators->items[i].value == 0) values[i] = fabs(values[i]);
    }
}
