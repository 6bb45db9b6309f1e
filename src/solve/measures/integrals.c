#include "solve/measures/integrals.h"

#include "numerics/quadrature.h"
#include "solve/failure.h"
#include "solve/measures/stretch.h"

#include <math.h>

static void integrate(const Lane *lane, const Observer *observer, Quadrature *integral) {
    integral->signal = LANE_SIGNAL(lane, &observer->channel);
    integral->size = *observer_slot(lane, observer, ACC_OTHER);
    integral->noise = integral->unsettled_at = NAN;
    Stretches stretches = stretches_of(lane, observer, integral->times[PIECE_POINTS - 1]);
    while (stretches_next(&stretches)) {
        quadrature_add(integral, stretches.from, stretches.until);
    }
    quadrature_finish(integral);
    if (isnan(integral->unsettled_at)) return;
    fail_run(lane,
             "the integral in %s does not settle near t = %s. Look for a division by zero "
             "there; if its formula only changes quickly, set max_step",
             observer->owner, lane_time_text(lane, integral->unsettled_at).text);
}

void integrate_step(const Lane *lane, const Observer *observer) {
    const Step *step = &lane->pool->step;
    double times[PIECE_POINTS];
    double values[PIECE_POINTS];
    for (int k = 0; k < PIECE_POINTS; k++) {
        const bool inner = k + 1 < step->nodes.count;
        times[k] = inner ? step->begin[lane->index] + step->nodes.at[k] * step->span[lane->index]
                         : step->end[lane->index];
    }
    Quadrature integral = {NULL, times, values, observer->running < 0 ? PIECE_POINTS : 0,
                           .sum = *observer_slot(lane, observer, ACC_VALUE)};
    integrate(lane, observer, &integral);
    *observer_slot(lane, observer, ACC_VALUE) = integral.sum;
    *observer_slot(lane, observer, ACC_OTHER) = integral.size;
    if (!isnan(integral.noise)) *observer_slot(lane, observer, ACC_NOISE) = integral.noise;
    for (int node = 1; observer->running >= 0 && node < step->nodes.count; node++) {
        *lane_sample(lane, node, observer->running) = values[node];
    }
}

void running_integral(const Lane *lane, const Observer *observer, const double times[PIECE_POINTS],
                      double values[PIECE_POINTS]) {
    Quadrature integral = {.times = times, .sum = *lane_sample(lane, 0, observer->running)};
    integral.values = values;
    integrate(lane, observer, &integral);
}
