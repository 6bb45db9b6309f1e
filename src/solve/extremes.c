#include "solve/extremes.h"

#include "solve/rounding.h"

#include <float.h>
#include <math.h>

enum { DEEPEST_ZOOM = 30, MOST_PIECES = 1 << 16, NOISE_DEPTH = 2, WIDEST_ZOOM = 3 };

typedef struct Climb {
    const Lane *lane;
    Channel channel;
    double sign;
    Peak *best;
    double rtol;
    double noise;    // NaN until it is needed
    double ordinary; // the signal's size in the middle of the stretch
    Rounding rounding;
} Climb;

static void offer(const Climb *climb, double value, double time) {
    if (climb->sign * value > climb->best->value) *climb->best = (Peak){climb->sign * value, time};
}

// Over so short a stretch only rounding is left. Of two places, one at most holds a jump.
static double roughness(const Climb *climb, const Piece *piece) {
    const double width = fmax(1e-7 * (piece->time[PIECE_GAPS] - piece->time[0]),
                              1e3 * DBL_EPSILON * fabs(piece->time[0]));
    double least = INFINITY;
    for (int point = 3; point < 9; point += 5) {
        Piece sliver;
        const double from = piece->time[point];
        probe_piece(climb->lane, climb->channel, from, fmin(from + width, piece->time[point + 1]),
                    &sliver);
        least = fmin(least, sliver.tail);
    }
    return least < 1e-20 * PROBE_LIMIT ? least : 0;
}

static double allowance(Climb *climb, const Piece *piece, int depth) {
    const double relative =
        fmax(climb->rtol * fmax(fabs(climb->best->value), 1e-3 * (piece->high - piece->low)),
             climb->rounding.size);
    if (depth < NOISE_DEPTH || piece->tail <= relative) return relative;
    if (isnan(climb->noise)) {
        const double middle = piece->time[PROBE_POINTS / 2];
        climb->noise = fmax(1e-3 * probe_noise(climb->lane, climb->channel, middle),
                            8 * roughness(climb, piece));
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
    const Series slope = series_derivative(&piece->series);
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
    probe_piece(climb->lane, climb->channel, from, until, &piece);
    if (isnan(piece.tail)) *climb->best = (Peak){NAN, NAN};
    for (int point = 0; point < PROBE_POINTS; point++) {
        offer(climb, piece.value[point], piece.time[point]);
    }
    const bool limited = fmax(-piece.low, piece.high) >= PROBE_LIMIT;
    if (depth == 0) climb->ordinary = fmax(fabs(piece.value[5]), fabs(piece.value[10]));
    if (isnan(climb->best->value) || piece.time[1] <= from || (limited && depth > 1)) return;
    const double margin = allowance(climb, &piece, depth);
    if (piece.tail <= margin && !limited) {
        climb_polynomial(climb, &piece);
        return;
    }
    for (int gap = 0; gap < PIECE_GAPS && depth < DEEPEST_ZOOM; gap++) {
        const int first = gap;
        if (!may_rise_above(climb, &piece, gap, margin) || climb->rounding.pieces > MOST_PIECES)
            continue;
        rounding_count_piece(&climb->rounding, climb->lane, climb->channel);
        while (gap + 1 < PIECE_GAPS && gap + 1 - first < WIDEST_ZOOM &&
               may_rise_above(climb, &piece, gap + 1, margin)) {
            gap++;
        }
        climb_piece(climb, piece.time[first], piece.time[gap + 1], depth + 1);
    }
}

// Follows a peak that towers over the signal down to the clock's resolution. A pole is still far
// from level there.
static bool is_pole(const Climb *climb, double from, double until) {
    const Peak *peak = climb->best;
    if (!(peak->value > 1e4 * climb->ordinary && climb->ordinary > 0)) return false;
    double reach = 0.01 * (until - from);
    while (reach > 1e-11 * fmax(fabs(from), fabs(until))) {
        const double centre = peak->time;
        Piece near;
        probe_piece(climb->lane, climb->channel, fmax(centre - reach, from),
                    fmin(centre + reach, until), &near);
        for (int point = 0; point < PROBE_POINTS; point++) {
            offer(climb, near.value[point], near.time[point]);
        }
        const bool level_before = centre - reach > from && fabs(near.value[0]) > 0.9 * peak->value;
        const bool level_after =
            centre + reach < until && fabs(near.value[PIECE_GAPS]) > 0.9 * peak->value;
        if (level_before || level_after) return false;
        reach *= 0.4;
    }
    return peak->value > 1e6 * climb->ordinary && reach < 1e-6 * (until - from);
}

void climb(const Lane *lane, Channel channel, double sign, double from, double until, Peak *best) {
    const double rtol = fmax(0.01 * *lane_slot(lane, RUN_RTOL), 16 * DBL_EPSILON);
    Climb state = {lane, channel, sign, best, rtol, NAN, 0, {0}};
    const double before = best->value;
    climb_piece(&state, from, until, 0);
    if (best->value > before && is_pole(&state, from, until)) best->value = PROBE_LIMIT;
}
