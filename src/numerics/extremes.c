#include "numerics/extremes.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

enum { DEEPEST_ZOOM = 30, MOST_PIECES = 1 << 16, NOISE_DEPTH = 2, WIDEST_ZOOM = 3 };

// A peak is refined to these shares of the tolerance and of the noise. One near zero is measured
// against a share of the signal's range (hard/measures/near_miss).
static const double SHARE_OF_RTOL = 0.01;
static const double SHARE_OF_NOISE = 2e-5;
static const double SHARE_OF_RANGE = 1e-3;
// A peak that is TOWERING times the ordinary size is followed to the CLOSEST_LOOK, a share of the
// time. It is a pole if it is then so high and narrow, and not yet LEVEL
// (hard/failures/pole_under_max against hard/measures/narrow_peak).
static const double TOWERING = 1e4;
static const double CLOSEST_LOOK = 1e-11;
static const double POLE_HEIGHT = 1e6;
static const double POLE_WIDTH = 1e-6;
static const double LEVEL = 0.9;

typedef struct Climb {
    const Sampled *signal;
    double sign;
    Peak *best;
    double rtol;
    double noise; // NaN until it is needed
    Rounding rounding;
} Climb;

static void offer(const Climb *climb, double value, double time) {
    if (climb->sign * value > climb->best->value) *climb->best = (Peak){climb->sign * value, time};
}

static double allowance(Climb *climb, const Piece *piece, int depth) {
    const double relative = fmax(
        climb->rtol * fmax(fabs(climb->best->value), SHARE_OF_RANGE * (piece->high - piece->low)),
        fmax(climb->rounding.size, piece->rounding));
    if (depth < NOISE_DEPTH || piece->tail <= relative) return relative;
    if (isnan(climb->noise)) {
        const double middle = piece->time[PIECE_POINTS / 2];
        climb->noise = fmax(SHARE_OF_NOISE * climb->signal->noise(climb->signal->context, middle),
                            piece_roughness(climb->signal, piece, 2));
    }
    return fmax(relative, climb->noise);
}

static bool may_rise_above(const Climb *climb, const Piece *piece, int gap, double margin) {
    const double a = climb->sign * piece->value[gap];
    const double b = climb->sign * piece->value[gap + 1];
    const double room = climb->best->value + margin - (a > b ? a : b);
    // A point that a wider look hit upon stands out between these two, so the peak is narrower yet.
    const bool holds_best =
        piece->time[gap] < climb->best->time && climb->best->time < piece->time[gap + 1];
    if (holds_best && margin > 0 && room > 2 * margin) return true;
    return room < 0.25 * (piece->high - piece->low) + 4 * piece->tail &&
           piece_slack(piece, gap) > room;
}

static void climb_polynomial(const Climb *climb, const Piece *piece) {
    const ChebyshevSeries slope = series_derivative(&piece->series);
    for (int gap = 0; gap < PIECE_GAPS; gap++) {
        if (!may_rise_above(climb, piece, gap, 0)) continue;
        const double ends[2] = {series_value(&slope, piece->time[gap]),
                                series_value(&slope, piece->time[gap + 1])};
        if (!(climb->sign * ends[0] > 0 && climb->sign * ends[1] <= 0)) continue;
        const double time = series_root(&slope, 0, &piece->time[gap], ends);
        offer(climb, series_value(&piece->series, time), time);
    }
}

static void climb_piece(Climb *climb, double from, double until, int depth) {
    Piece piece;
    sample_piece(climb->signal, from, until, &piece);
    if (isnan(piece.tail)) *climb->best = (Peak){NAN, NAN};
    for (int point = 0; point < PIECE_POINTS; point++) {
        offer(climb, piece.value[point], piece.time[point]);
    }
    const bool limited = fmax(-piece.low, piece.high) >= SAMPLE_LIMIT;
    if (isnan(climb->best->value) || piece.time[1] <= from || (limited && depth > 1)) return;
    const double margin = allowance(climb, &piece, depth);
    if (piece.tail <= margin && !limited) {
        if (piece.tail > piece.rounding) climb_polynomial(climb, &piece);
        return;
    }
    for (int gap = 0; gap < PIECE_GAPS && depth < DEEPEST_ZOOM; gap++) {
        const int first = gap;
        if (!may_rise_above(climb, &piece, gap, margin) || climb->rounding.pieces > MOST_PIECES)
            continue;
        rounding_count_piece(&climb->rounding, climb->signal);
        while (gap + 1 < PIECE_GAPS && gap + 1 - first < WIDEST_ZOOM &&
               may_rise_above(climb, &piece, gap + 1, margin)) {
            gap++;
        }
        climb_piece(climb, piece.time[first], piece.time[gap + 1], depth + 1);
    }
}

// Follows a peak that towers over the signal down to the clock's resolution. A pole is still far
// from level there. It is judged on all that is known, as the stretches beside a pole are short.
static bool is_pole(const Climb *climb, double first, double last) {
    const Peak *peak = climb->best;
    const double from = fmin(first, climb->signal->begin);
    const double until = fmax(last, climb->signal->begin + climb->signal->span);
    Piece whole;
    sample_piece(climb->signal, from, until, &whole);
    const double ordinary = fmax(fabs(whole.value[5]), fabs(whole.value[10]));
    if (!(peak->value > TOWERING * ordinary && ordinary > 0)) return false;
    double reach = 0.01 * (until - from);
    while (reach > CLOSEST_LOOK * fmax(fabs(from), fabs(until))) {
        const double centre = peak->time;
        Piece near;
        sample_piece(climb->signal, fmax(centre - reach, from), fmin(centre + reach, until), &near);
        for (int point = 0; point < PIECE_POINTS; point++) {
            if (near.time[point] >= first && near.time[point] <= last)
                offer(climb, near.value[point], near.time[point]);
        }
        const bool level_before =
            centre - reach > from && fabs(near.value[0]) > LEVEL * peak->value;
        const bool level_after =
            centre + reach < until && fabs(near.value[PIECE_GAPS]) > LEVEL * peak->value;
        if (level_before || level_after) return false;
        reach *= 0.4;
    }
    return peak->value > POLE_HEIGHT * ordinary && reach < POLE_WIDTH * (until - from);
}

void climb(const Sampled *signal, double sign, double from, double until, Peak *best) {
    const double rtol = fmax(SHARE_OF_RTOL * signal->rtol, 16 * DBL_EPSILON);
    Climb state = {signal, sign, best, rtol, NAN, {0}};
    const double before = best->value;
    climb_piece(&state, from, until, 0);
    if (best->value > before && is_pole(&state, from, until)) best->value = SAMPLE_LIMIT;
}

typedef struct Tour {
    const Sampled *signal;
    PointVisitor visit;
    const void *context;
    double allowed; // error of a piece
    Rounding rounding;
} Tour;

static void visit_polynomial(const Tour *tour, const Piece *piece, bool trusted) {
    const ChebyshevSeries slope = series_derivative(&piece->series);
    double ends[2] = {0, series_value(&slope, piece->time[0])};
    tour->visit(tour->context, piece->time[0], piece->value[0]);
    for (int gap = 0; gap < PIECE_GAPS; gap++) {
        ends[0] = ends[1];
        ends[1] = series_value(&slope, piece->time[gap + 1]);
        if (trusted && piece->time[gap] < piece->time[gap + 1] && ends[0] * ends[1] < 0) {
            const double time = series_root(&slope, 0, &piece->time[gap], ends);
            tour->visit(tour->context, time, series_value(&piece->series, time));
        }
        tour->visit(tour->context, piece->time[gap + 1], piece->value[gap + 1]);
    }
}

static void tour_piece(Tour *tour, double from, double until, int depth) {
    const Sampled *signal = tour->signal;
    Piece piece;
    sample_piece(signal, from, until, &piece);
    if (depth == 0) tour->allowed = signal->rtol * (piece.high - piece.low);
    if (depth == 0 && piece.tail > tour->allowed)
        tour->allowed += signal->noise(signal->context, piece.time[PIECE_POINTS / 2]);
    const bool resolved = piece.tail <= tour->allowed + tour->rounding.size;
    if (resolved || piece.tail <= piece.rounding || isnan(piece.tail) || depth == DEEPEST_ZOOM ||
        piece.time[1] <= from || tour->rounding.pieces > MOST_PIECES) {
        visit_polynomial(tour, &piece, resolved);
        return;
    }
    rounding_count_piece(&tour->rounding, signal);
    const double middle = from + (until - from) / 2;
    tour_piece(tour, from, middle, depth + 1);
    tour_piece(tour, middle, until, depth + 1);
}

void each_turning_point(const Sampled *signal, double from, double until, PointVisitor visit,
                        const void *context) {
    tour_piece(&(Tour){.signal = signal, .visit = visit, .context = context}, from, until, 0);
}
