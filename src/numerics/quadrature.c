#include "numerics/quadrature.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

enum { DEEPEST_HALVING = 60, MOST_PIECES = 1 << 19, NOISE_DEPTH = 2, RAGGED_DEPTH = 8 };

// A piece's error may be these shares of the tolerance and of the noise.
static const double SHARE_OF_RTOL = 0.05;
static const double TIGHTEST_RTOL = 2e-15;
static const double SHARE_OF_NOISE = 0.01;
// Early pieces are held to a share of what the stretch is expected to add, but to no more than a
// multiple of their own size (hard/measures/capped_singularity).
static const double EXPECTED_SHARE = 0.01;
static const double MOST_EXPECTED = 1e3;
// What a piece at the clock's resolution may add (hard/failures/pole_under_integral).
static const double LAST_SHARE = 1e-5;
// Unless the signal is half as large so many of its widths away.
static const double FURTHER = 1e4;
// A steep signal is a staircase of the time's roundings, so many of them. That excuses a piece over
// which it changes by less than this share of itself, and so is not at a pole.
static const double TICKS = 16;
static const double SMOOTH_SHARE = 0.1;
// Values within this share are one side of a jump.
static const double LEVEL = 1e-9;
// So small a signal that stays so ragged is rounding (hard/measures/only_rounding).
static const double RAGGED_SIZE = 1e-15;
static const double RAGGED_SHARE = 1e-3;

static void fill_until(Quadrature *integral, double time, const ChebyshevSeries *rise) {
    for (; integral->done < PIECE_POINTS && integral->times[integral->done] <= time;
         integral->done++) {
        integral->values[integral->done] =
            integral->sum + (rise ? series_value(rise, integral->times[integral->done]) : 0);
    }
}

// It takes two values and no others, as a pole never does.
static bool only_jumps(const Piece *piece) {
    for (int point = 0; point < PIECE_POINTS; point++) {
        const double value = piece->value[point];
        if (fmin(value - piece->low, piece->high - value) > LEVEL * fabs(value)) return false;
    }
    return true;
}

// Whether the signal is nearly as large some way off, as it is at a root's edge and not at a pole.
static bool is_bounded(const Sampled *signal, const Piece *piece) {
    const double reach = FURTHER * fmax(piece->series.until - piece->series.from,
                                        DBL_EPSILON * fabs(piece->series.from));
    Piece around;
    sample_piece(signal, fmax(piece->series.from - reach, signal->begin),
                 fmin(piece->series.until + reach, signal->begin + signal->span), &around);
    const double beside = fmax(fabs(around.value[1]), fabs(around.value[PIECE_GAPS - 1]));
    return signal->span > reach && fmax(-piece->low, piece->high) <= 2 * beside;
}

static bool is_resolved(Quadrature *integral, const Piece *piece, int depth) {
    const double width = piece->series.until - piece->series.from;
    const double size = fmax(fabs(piece->low), fabs(piece->high)) * width;
    // From two points, of which one at most can lie on a spike.
    if (depth == 0)
        integral->expected_size =
            EXPECTED_SHARE * width * fmin(fabs(piece->value[5]), fabs(piece->value[10]));
    const double rtol = fmax(SHARE_OF_RTOL * integral->signal->rtol, TIGHTEST_RTOL);
    if (!(piece->tail * width >
          rtol * (integral->size + fmin(integral->expected_size, MOST_EXPECTED * size) + size)))
        return true;
    if (piece->tail <= integral->rounding.size) return true;
    const double range = piece->high - piece->low;
    if (range * width < SMOOTH_SHARE * size &&
        piece->tail * width <= TICKS * DBL_EPSILON * fabs(piece->series.from) * range)
        return true;
    if (depth < NOISE_DEPTH && piece->time[1] > piece->time[0]) return false;
    if (isnan(integral->noise))
        integral->noise =
            integral->signal->noise(integral->signal->context, piece->time[PIECE_POINTS / 2]);
    if ((piece->time[1] <= piece->time[0] || depth == DEEPEST_HALVING) && only_jumps(piece))
        return true;
    // At the clock's resolution a jump or a weak singularity has little left to add. A pole has.
    if (piece->time[1] <= piece->time[0])
        return size <= LAST_SHARE * (integral->size + integral->expected_size) ||
               is_bounded(integral->signal, piece);
    return piece->tail <= SHARE_OF_NOISE * integral->noise ||
           (depth > RAGGED_DEPTH && piece->tail <= RAGGED_SIZE &&
            piece->tail > RAGGED_SHARE * (piece->high - piece->low));
}

// The tails of a pulse may be a staircase of roundings, though the signal is exact elsewhere
// (hard/measures/rounded_tails). Narrower pieces could be that beside a pole, so they inherit it.
static double local_rounding(const Sampled *signal, const Piece *piece, int depth) {
    enum { EVERY = 4, SHALLOWEST = 8, DEEPEST = 20 };
    if (depth % EVERY != 0 || depth < SHALLOWEST || depth > DEEPEST) return 0;
    return fmax(signal->rounding(signal->context, piece->time[5], (unsigned)depth),
                signal->rounding(signal->context, piece->time[10], (unsigned)depth + 1));
}

static void add_piece(Quadrature *integral, double from, double until, int depth, double rounding) {
    if (!(from < until) || isnan(integral->sum)) return;
    Piece piece;
    sample_piece(integral->signal, from, until, &piece);
    if (fmax(-piece.low, piece.high) >= SAMPLE_LIMIT) {
        integral->sum = NAN;
    } else if (piece.tail <= fmax(rounding, piece.rounding) ||
               is_resolved(integral, &piece, depth)) {
        const ChebyshevSeries rise = series_integral(&piece.series);
        const double whole = series_value(&rise, until);
        fill_until(integral, until, &rise);
        integral->sum += whole;
        integral->size += fabs(whole);
    } else if (depth < DEEPEST_HALVING && piece.time[1] > from &&
               integral->rounding.pieces < MOST_PIECES) {
        rounding_count_piece(&integral->rounding, integral->signal);
        rounding = fmax(rounding, local_rounding(integral->signal, &piece, depth));
        const double middle = from + (until - from) / 2;
        add_piece(integral, from, middle, depth + 1, rounding);
        add_piece(integral, middle, until, depth + 1, rounding);
    } else {
        integral->unsettled_at = from;
        integral->sum = NAN;
    }
}

void quadrature_add(Quadrature *integral, double from, double until) {
    fill_until(integral, from, NULL);
    add_piece(integral, from, until, 0, 0);
}

void quadrature_finish(Quadrature *integral) {
    fill_until(integral, INFINITY, NULL);
}
