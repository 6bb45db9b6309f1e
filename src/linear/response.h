// A transfer function over all frequencies: its peak, its bandwidth and its margins.
#ifndef SWEEP_LINEAR_RESPONSE_H
#define SWEEP_LINEAR_RESPONSE_H

#include "linear/transfer.h"

typedef struct ResponsePoint {
    double w;
    double complex log; // as transfer_rough_log gives it
} ResponsePoint;

// Between two neighbouring points, neither the gain nor the phase turns back.
typedef struct Response {
    const Transfer *transfer;
    ResponsePoint *points;
    int count;
} Response;

const Response *response_new(Arena *arena, const Transfer *transfer);

// A value and the frequency at which it is found. Both are missing if there is none.
typedef struct Feature {
    double value, w;
} Feature;

// Infinite for an integrator or an undamped mode.
double response_peak_gain(const Response *response);
double response_bandwidth(const Response *response);
// Of the loop under negative feedback; of several, the one that is nearest to instability.
Feature response_gain_margin(const Response *response);
Feature response_phase_margin(const Response *response);

#endif
