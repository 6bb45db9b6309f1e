#include "numerics/sampled.h"

#include <math.h>

// Rounding is estimated at this many pieces, and at each doubling.
enum { FIRST_ESTIMATE = 32 };

void sample_piece(const Sampled *signal, double from, double until, Piece *piece) {
    for (int point = 0; point < PIECE_GAPS; point++) {
        piece->time[point] = from + signal->chebyshev->at[point] * (until - from);
    }
    piece->time[PIECE_GAPS] = until;
    signal->sample(signal->context, piece->time, piece->value);
    piece_fit(piece, signal->chebyshev);
}

void rounding_count_piece(Rounding *rounding, const Sampled *signal) {
    const unsigned number = (unsigned)++rounding->pieces;
    if (number < FIRST_ESTIMATE || (number & (number - 1)) != 0) return;
    // Not where the search is, which may be closing in on a jump or a pole.
    const double first = signal->rounding(signal->context, NAN, number);
    rounding->size =
        fmax(rounding->size, fmin(first, signal->rounding(signal->context, NAN, number + 1)));
}
