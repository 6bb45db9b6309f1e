// A signal over a stretch of time, as the polynomial through its values at Chebyshev points.
#ifndef SWEEP_SOLVE_CHEBYSHEV_H
#define SWEEP_SOLVE_CHEBYSHEV_H

#include "solve/pool.h"

enum { PIECE_GAPS = PROBE_POINTS - 1 };

struct Chebyshev {
    double at[PROBE_POINTS]; // as shares of the stretch
    // From the sums, and from the differences, of mirrored values to the even and odd coefficients.
    double transform[2][PROBE_POINTS / 2][PROBE_POINTS / 2];
};

const Chebyshev *chebyshev_new(Arena *arena);

// A function of the time from `from` to `until`.
typedef struct Series {
    double from, until;
    double coefficient[PROBE_POINTS + 1];
} Series;

typedef struct Piece {
    double time[PROBE_POINTS];
    double value[PROBE_POINTS];
    double low, high;
    double tail; // about the polynomial's error; NaN if a value is
    Series series;
} Piece;

// Fills in all that follows from the times and values.
void piece_fit(Piece *piece, const Chebyshev *chebyshev);
// How far the signal may reach beyond the two values at the ends of a gap.
double piece_slack(const Piece *piece, int gap);

double series_value(const Series *series, double time);
Series series_derivative(const Series *series);
// It is zero at `from`.
Series series_integral(const Series *series);
// Where the series equals `level`, between two times at which it lies on either side.
double series_root(const Series *series, double level, const double time[2], const double value[2]);

#endif
