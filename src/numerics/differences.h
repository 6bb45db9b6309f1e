// Slopes of a function that is known only by its values, and those only to some accuracy. The
// points of many slopes are asked for together, so that they can be solved side by side.
#ifndef SWEEP_NUMERICS_DIFFERENCES_H
#define SWEEP_NUMERICS_DIFFERENCES_H

#include <stdbool.h>

typedef struct BatchFunction {
    int inputs, outputs;
    // Points and values follow one another. A point that has no values gets NaN, and a reason in
    // `failures` if that is not NULL.
    void (*evaluate)(void *context, const double *points, int count, double *values,
                     const char **failures);
    void *context;
} BatchFunction;

typedef enum SlopeVerdict {
    SLOPE_FOUND,  // on a jump or an edge, that of the side to which the point belongs
    SLOPE_CORNER, // `value` is the mean of `below` and `above`
    SLOPE_ROUGH,  // no step gives three digits; `value` is the best there is, or NaN
} SlopeVerdict;

typedef struct Slope {
    SlopeVerdict verdict;
    double value, below, above;
    double error; // as the values show it
    double noise; // what their stated accuracy could do to it
} Slope;

// The slopes of all outputs by one input.
typedef struct Differencing {
    const double *point;
    const double *values; // at the point; NaN for an output that is not wanted
    int input;
    double origin; // the value of the quantity that the input moves
    double scale;  // a change of it that is likely to be large
    bool keeps_sign;
    double rtol, atol; // of the values
    // Of outputs that form one vector, in which slopes far below size/scale do not matter; or NULL.
    const double *sizes;
    Slope *slopes; // filled in
} Differencing;

void find_slopes(const BatchFunction *function, const Differencing *tasks, int count);

#endif
