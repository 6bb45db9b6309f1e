#include "numerics/sampled.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

// Rounding is estimated at this many pieces, and at each doubling.
enum { FIRST_ESTIMATE = 32 };

// A piece is ragged if its tail is this share of its range, and it goes up and down so often.
static const double RAGGED = 0.03;
enum { RAGGED_TURNS = 4 };
// Where only rounding is left: shares of a piece and of the time. Its size is so many of the tails
// there (hard/measures/only_rounding).
static const double SLIVER = 1e-7;
static const double LEAST_SLIVER = 1e3 * DBL_EPSILON;
static const double TAILS = 8;

static void sample_and_fit(const Sampled *signal, double from, double until, Piece *piece) {
    for (int point = 0; point < PIECE_GAPS; point++) {
        piece->time[point] = from + signal->chebyshev->at[point] * (until - from);
    }
    piece->time[PIECE_GAPS] = until;
    signal->sample(signal->context, piece->time, piece->value);
    piece_fit(piece, signal->chebyshev);
}

double piece_roughness(const Sampled *signal, const Piece *piece, int places) {
    const double width = fmax(SLIVER * (piece->time[PIECE_GAPS] - piece->time[0]),
                              LEAST_SLIVER * fabs(piece->time[0]));
    double most = 0;
    double second = 0;
    for (int k = 0; k < places; k++) {
        const int point = 3 + 5 * k % 11;
        const double from = piece->time[point];
        Piece sliver;
        sample_and_fit(signal, from, fmin(from + width, piece->time[point + 1]), &sliver);
        second = fmax(second, fmin(most, sliver.tail));
        most = fmax(most, sliver.tail);
    }
    return second < NEARLY_INFINITE ? TAILS * second : 0;
}

static bool is_ragged(const Piece *piece) {
    if (!(piece->tail > RAGGED * (piece->high - piece->low))) return false;
    int turns = 0;
    double last_rise = 0;
    for (int gap = 0; gap < PIECE_GAPS; gap++) {
        const double rise = piece->value[gap + 1] - piece->value[gap];
        turns += rise != 0 && last_rise != 0 && (rise > 0) != (last_rise > 0);
        if (rise != 0) last_rise = rise;
    }
    return turns >= RAGGED_TURNS;
}

void sample_piece(const Sampled *signal, double from, double until, Piece *piece) {
    sample_and_fit(signal, from, until, piece);
    const bool magnifiable = piece->time[1] - from > LEAST_SLIVER * fabs(from);
    piece->rounding = magnifiable && is_ragged(piece) ? piece_roughness(signal, piece, 4) : 0;
}

void rounding_count_piece(Rounding *rounding, const Sampled *signal) {
    const unsigned number = (unsigned)++rounding->pieces;
    if (number < FIRST_ESTIMATE || (number & (number - 1)) != 0) return;
    // Not where the search is, which may be closing in on a jump or a pole.
    const double first = signal->rounding(signal->context, NAN, number);
    rounding->size =
        fmax(rounding->size, fmin(first, signal->rounding(signal->context, NAN, number + 1)));
}
