// A signal over a stretch of time, as the polynomial through its values at Chebyshev points.
#ifndef SWEEP_NUMERICS_CHEBYSHEV_H
#define SWEEP_NUMERICS_CHEBYSHEV_H

#include "base/arena.h"

enum { PIECE_POINTS = 16, PIECE_GAPS = PIECE_POINTS - 1 };

typedef struct Chebyshev {
    double at[PIECE_POINTS]; // as shares of the stretch
    // From the sums, and from the differences, of mirrored values to the even and odd coefficients.
    double transform[2][PIECE_POINTS / 2][PIECE_POINTS / 2];
} Chebyshev;

const Chebyshev *chebyshev_new(Arena *arena);

// A function of the time from `from` to `until`.
typedef struct ChebyshevSeries {
    double from, until;
    double coefficient[PIECE_POINTS + 1];
} ChebyshevSeries;

typedef struct Piece {
    double time[PIECE_POINTS];
    double value[PIECE_POINTS];
    double low, high;
    double tail;     // about the polynomial's error; NaN if a value is
    double rounding; // if that is plainly all its tail is: a bound on it. Else 0
    ChebyshevSeries series;
} Piece;

// Fills in all that follows from the times and values.
void piece_fit(Piece *piece, const Chebyshev *chebyshev);
// How far the signal may reach beyond the two values at the ends of a gap.
double piece_slack(const Piece *piece, int gap);

double series_value(const ChebyshevSeries *series, double time);
ChebyshevSeries series_derivative(const ChebyshevSeries *series);
// It is zero at `from`.
ChebyshevSeries series_integral(const ChebyshevSeries *series);
// Where the series equals `level`, between two times at which it lies on either side.
double series_root(const ChebyshevSeries *series, double level, const double time[2],
                   const double value[2]);

#endif
