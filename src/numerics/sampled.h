// A function of time that can only be sampled, as roots, extremes and quadrature see it.
#ifndef SWEEP_NUMERICS_SAMPLED_H
#define SWEEP_NUMERICS_SAMPLED_H

#include "numerics/chebyshev.h"

// Infinite values come back as this, so that they can be compared and subtracted.
#define SAMPLE_LIMIT 1e300
// Whatever is computed from such values, and no ordinary number, exceeds this.
#define NEARLY_INFINITE (1e-20 * SAMPLE_LIMIT)

typedef struct Sampled {
    // `times` never decrease.
    void (*sample)(const void *context, const double times[PIECE_POINTS],
                   double values[PIECE_POINTS]);
    // How uncertain its arguments leave it at `time`.
    double (*noise)(const void *context, double time);
    // An estimate of its rounding error at `time`, or anywhere if that is NaN. Each `draw` gives
    // another.
    double (*rounding)(const void *context, double time, unsigned draw);
    const void *context;
    const Chebyshev *chebyshev;
    double rtol;
    double span, begin; // of the whole stretch on which it is known
} Sampled;

void sample_piece(const Sampled *signal, double from, double until, Piece *piece);
// A bound on the signal's rounding, from slivers at so many places of the piece, of which one at
// most holds a jump.
double piece_roughness(const Sampled *signal, const Piece *piece, int places);

// How much of a signal is rounding error. A small difference of large numbers can be nothing else,
// and is as ragged under any magnification, so no closer look would ever end. Start it zeroed.
typedef struct Rounding {
    int pieces; // looked at so far
    double size;
} Rounding;

// Counts a piece. The size is estimated only after many, since few searches take so long.
void rounding_count_piece(Rounding *rounding, const Sampled *signal);

#endif
