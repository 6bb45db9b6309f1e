#include "numerics/chebyshev.h"

#include <math.h>
#include <stdbool.h>

enum { HALF = PIECE_POINTS / 2 };

const Chebyshev *chebyshev_new(Arena *arena) {
    Chebyshev *chebyshev = ARENA_NEW(arena, Chebyshev, 1);
    for (int j = 0; j < HALF; j++) {
        chebyshev->at[j] = (1 - cos(M_PI * j / PIECE_GAPS)) / 2;
        chebyshev->at[PIECE_GAPS - j] = 1 - chebyshev->at[j];
        for (int k = 0; k < PIECE_POINTS; k++) {
            const double edges = (j == 0 ? 0.5 : 1) * (k == 0 || k == PIECE_GAPS ? 0.5 : 1);
            chebyshev->transform[k % 2][j][k / 2] =
                edges * 2 / PIECE_GAPS * cos(M_PI * j * k / PIECE_GAPS);
        }
    }
    return chebyshev;
}

void piece_fit(Piece *piece, const Chebyshev *chebyshev) {
    const double *value = piece->value;
    double even[HALF] = {0};
    double odd[HALF] = {0};
    double low = value[0];
    double high = value[0];
    for (int j = 0; j < HALF; j++) {
        const double early = value[j];
        const double late = value[PIECE_GAPS - j];
        const double sum = (late - value[0]) + (early - value[0]);
#pragma GCC unroll 8
        for (int k = 0; k < HALF; k++) {
            even[k] += chebyshev->transform[0][j][k] * sum;
            odd[k] += chebyshev->transform[1][j][k] * (late - early);
        }
        const double lower = early < late ? early : late;
        const double higher = early > late ? early : late;
        low = lower < low ? lower : low;
        high = higher > high ? higher : high;
    }
    ChebyshevSeries *series = &piece->series;
    series->from = piece->time[0];
    series->until = piece->time[PIECE_GAPS];
    for (int k = 0; k < HALF; k++) {
        series->coefficient[2 * k] = even[k];
        series->coefficient[2 * k + 1] = odd[k];
    }
    series->coefficient[0] += value[0];
    series->coefficient[PIECE_POINTS] = 0;
    piece->low = low;
    piece->high = high;
    piece->tail = fabs(odd[HALF - 2]) + fabs(even[HALF - 1]) + fabs(odd[HALF - 1]);
}

double piece_slack(const Piece *piece, int gap) {
    const int first = gap == 0 ? 0 : gap == PIECE_GAPS - 1 ? gap - 2 : gap - 1;
    const double width = piece->time[gap + 1] - piece->time[gap];
    double least = INFINITY;
    double most = -INFINITY;
    for (int j = first; j < first + 3; j++) {
        const double rise = (piece->value[j + 1] - piece->value[j]) *
                            (width / (piece->time[j + 1] - piece->time[j]));
        least = rise < least ? rise : least;
        most = rise > most ? rise : most;
    }
    const double slack = 0.5 * (most - least) + 4 * piece->tail;
    if (!(slack > 0)) return 0;
    // A kink close to an end turns none of the rises round, and shows in the tail alone.
    const double hidden = gap == 0 || gap == PIECE_GAPS - 1 ? 4 * piece->tail : 0;
    return least > slack || -most > slack ? hidden : slack;
}

// Clenshaw's recurrence, on the even and the odd terms side by side to halve its length.
double series_value(const ChebyshevSeries *series, double time) {
    const double x = 2 * (time - series->from) / (series->until - series->from) - 1;
    const double twice = 2 * (2 * x * x - 1);
    const double *c = series->coefficient;
    double even[2] = {c[PIECE_POINTS], 0};
    double odd[2] = {0, 0};
#pragma GCC unroll 8
    for (int k = HALF - 1; k >= 0; k--) {
        const double next_even = (c[2 * k] - even[1]) + twice * even[0];
        const double next_odd = (c[2 * k + 1] - odd[1]) + twice * odd[0];
        even[1] = even[0];
        odd[1] = odd[0];
        even[0] = next_even;
        odd[0] = next_odd;
    }
    return even[0] - 0.5 * twice * even[1] + x * (odd[0] - odd[1]);
}

ChebyshevSeries series_derivative(const ChebyshevSeries *series) {
    ChebyshevSeries slope = {series->from, series->until, {0}};
    const double scale = 4 / (series->until - series->from);
    for (int k = PIECE_GAPS; k > 0; k--) {
        slope.coefficient[k - 1] = slope.coefficient[k + 1] + scale * k * series->coefficient[k];
    }
    slope.coefficient[0] /= 2;
    return slope;
}

ChebyshevSeries series_integral(const ChebyshevSeries *series) {
    ChebyshevSeries sum = {series->from, series->until, {0}};
    const double *c = series->coefficient;
    for (int k = PIECE_POINTS; k > 0; k--) {
        const double difference = (k == 1 ? 2 : 1) * c[k - 1] - (k < PIECE_GAPS ? c[k + 1] : 0);
        sum.coefficient[k] = difference * (series->until - series->from) / (4 * k);
        sum.coefficient[0] += k % 2 ? sum.coefficient[k] : -sum.coefficient[k];
    }
    return sum;
}

// The secant method, kept inside its bracket.
double series_root(const ChebyshevSeries *series, double level, const double time[2],
                   const double value[2]) {
    enum { MOST_ROUNDS = 40 };
    const double converged = 1e-9 * (time[1] - time[0]);
    double bracket[2] = {time[0], time[1]};
    double t[2] = {time[0], time[1]};
    double f[2] = {value[0] - level, value[1] - level};
    const bool rising = f[1] > f[0];
    for (int round = 0; round < MOST_ROUNDS && f[1] != 0; round++) {
        double next = t[1] - f[1] * (t[1] - t[0]) / (f[1] - f[0]);
        const bool inside = next >= bracket[0] && next <= bracket[1];
        if (inside && round > 0 && fabs(next - t[1]) <= converged) return next;
        if (!inside) next = bracket[0] + (bracket[1] - bracket[0]) / 2;
        t[0] = t[1];
        f[0] = f[1];
        t[1] = next;
        f[1] = series_value(series, next) - level;
        bracket[(f[1] > 0) == rising] = next;
    }
    return t[1];
}
