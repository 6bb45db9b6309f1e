#include "numerics/roots.h"

#include <float.h>
#include <math.h>

enum { DEEPEST_ZOOM = 10, MOST_PIECES = 1 << 20, MOST_NARROWINGS = 200, DRAWS = 3 };

// An excursion below this share of the signal's range in the step, or below its usual rounding, is
// looked for only if it would be so many times the rounding of the formula there
// (hard/switches/flat_windows).
static const double SMALL_EXCURSION = 1e-11;
static const double ROUNDINGS = 1e3;
// A time near zero is resolved as finely as one at this share of the span, and no more.
static const double LEAST_CLOCK = 1e-6;
// A round that leaves this share of the bracket has beaten evenly spread points.
static const double CONVERGING = 0.07;
// A reported crossing is taken on the polynomial, if that is so accurate.
static const double SHARE_OF_RTOL = 0.01;
static const double TIGHTEST_RTOL = 1e-14;

bool bounds_hold(Bounds bounds, double value) {
    return isnan(bounds.lower) ? isnan(value) : value >= bounds.lower && value < bounds.upper;
}

Bounds bounds_of_sign(double value) {
    if (isnan(value)) return (Bounds){NAN, NAN};
    return value >= 0 ? (Bounds){0, INFINITY} : (Bounds){-INFINITY, 0};
}

typedef struct RootSearch {
    const Sampled *signal;
    Bounds bounds;
    SignChange report; // NULL to stop at the first crossing
    const void *context;
    double small_slack;
    Rounding rounding;
    Crossing found;
} RootSearch;

static double level_crossed(Bounds bounds, double outside) {
    return outside < bounds.lower ? bounds.lower : bounds.upper;
}

// Points that crowd round a good guess, or are evenly spread if there is none.
static void place_points(const double time[2], double guess, double grain,
                         double points[PIECE_POINTS]) {
    static const double SPREAD[PIECE_POINTS / 2] = {0, 0, 0, 1e-12, 1e-9, 1e-6, 1e-3, 0.05};
    const double width = time[1] - time[0];
    for (int k = 0; k < PIECE_POINTS; k++) {
        const int rank = k < PIECE_POINTS / 2 ? PIECE_POINTS / 2 - 1 - k : k - PIECE_POINTS / 2;
        const double offset =
            SPREAD[rank] * width + (k < PIECE_POINTS / 2 ? rank + 1 : rank) * grain;
        double point = k < PIECE_POINTS / 2 ? guess - offset : guess + offset;
        if (isnan(guess)) point = time[0] + width * (k + 1) / (PIECE_POINTS + 1);
        points[k] = point < time[0] ? time[0] : point > time[1] ? time[1] : point;
    }
}

static Crossing narrow(const RootSearch *search, double time[2], double value[2], double guess) {
    const double least = LEAST_CLOCK * search->signal->span;
    for (int round = 0; round < MOST_NARROWINGS; round++) {
        const double scale = fmax(fabs(time[1]), least);
        const double grain = scale - nextafter(scale, 0);
        const double width = time[1] - time[0];
        if (width <= grain || nextafter(time[0], INFINITY) >= time[1]) break;
        double points[PIECE_POINTS];
        double values[PIECE_POINTS];
        place_points(time, guess, grain, points);
        search->signal->sample(search->signal->context, points, values);
        const double jump = value[1] - value[0];
        for (int k = 0; k < PIECE_POINTS; k++) {
            const bool outside = !bounds_hold(search->bounds, values[k]);
            time[outside] = points[k];
            value[outside] = values[k];
            if (outside) break;
        }
        const double share =
            (level_crossed(search->bounds, value[1]) - value[0]) / (value[1] - value[0]);
        const bool converging = time[1] - time[0] < CONVERGING * width && share >= 0 && share <= 1;
        guess =
            converging && value[1] - value[0] != jump ? time[0] + share * (time[1] - time[0]) : NAN;
    }
    return (Crossing){time[0], time[1], value[1]};
}

// Gives whether the search is over.
static bool announce(RootSearch *search, Crossing crossing) {
    search->found = crossing;
    if (!search->report) return true;
    search->report(search->context, crossing.outside, crossing.value);
    search->bounds = bounds_of_sign(crossing.value);
    return false;
}

// Some FMUs give only the sign of an event indicator. No polynomial says anything about that.
static bool has_two_values(const Piece *piece) {
    for (int k = 0; k < PIECE_POINTS; k++) {
        if (piece->value[k] != piece->low && piece->value[k] != piece->high) return false;
    }
    return piece->low == -piece->high && piece->low < 0;
}

static Crossing locate(const RootSearch *search, const Piece *piece, int gap) {
    double time[2] = {piece->time[gap], piece->time[gap + 1]};
    double value[2] = {piece->value[gap], piece->value[gap + 1]};
    if (search->report && piece->high - piece->low < piece->rounding)
        return (Crossing){time[1], time[1], value[1]};
    if (isnan(piece->tail) || has_two_values(piece)) return narrow(search, time, value, NAN);
    const double guess =
        series_root(&piece->series, level_crossed(search->bounds, value[1]), time, value);
    const double allowed =
        fmax(SHARE_OF_RTOL * search->signal->rtol, TIGHTEST_RTOL) * (piece->high - piece->low);
    if (search->report && piece->tail <= allowed) return (Crossing){guess, guess, value[1]};
    return narrow(search, time, value, guess);
}

static bool may_hide_crossing(const RootSearch *search, const Piece *piece, int gap) {
    const double a = piece->value[gap];
    const double b = piece->value[gap + 1];
    const double below = (a < b ? a : b) - search->bounds.lower;
    const double above = search->bounds.upper - (a < b ? b : a);
    const double room = below < above ? below : above;
    if (room > 2 * (piece->high - piece->low) + 4 * piece->tail) return false;
    const double slack = piece_slack(piece, gap);
    if (!(slack > room && slack > 2 * piece->rounding)) return false;
    if (slack > search->small_slack + 4 * search->rounding.size) return true;
    const Sampled *signal = search->signal;
    const double time = 0.5 * (piece->time[gap] + piece->time[gap + 1]);
    double rounding = DBL_EPSILON * (fabs(a) + fabs(b));
    for (unsigned draw = 1; draw <= DRAWS && slack > ROUNDINGS * rounding; draw++) {
        rounding += signal->rounding(signal->context, time, draw);
    }
    return slack > ROUNDINGS * rounding;
}

static bool scan(RootSearch *search, double from, double until, int depth) {
    Piece piece;
    sample_piece(search->signal, from, until, &piece);
    if (depth == 0) {
        const double size = fmax(fabs(piece.low), fabs(piece.high));
        const double range = size < SAMPLE_LIMIT ? piece.high - piece.low : 0;
        search->small_slack =
            SMALL_EXCURSION * range + (size < SAMPLE_LIMIT ? 8 * DBL_EPSILON * size : 0);
    }
    rounding_count_piece(&search->rounding, search->signal);
    // A signal too wild to follow further has its step cut here, and is taken up again afresh.
    const bool exhausted = search->rounding.pieces > MOST_PIECES;
    if (!bounds_hold(search->bounds, piece.value[0]) || (exhausted && !search->report)) {
        if (announce(search, (Crossing){from, from, piece.value[0]})) return true;
    }
    const bool may_zoom = depth < DEEPEST_ZOOM && !exhausted && !has_two_values(&piece);
    for (int gap = 0; gap < PIECE_GAPS; gap++) {
        if (may_zoom && may_hide_crossing(search, &piece, gap)) {
            if (scan(search, piece.time[gap], piece.time[gap + 1], depth + 1)) return true;
        } else if (!bounds_hold(search->bounds, piece.value[gap + 1])) {
            if (announce(search, locate(search, &piece, gap))) return true;
        }
    }
    return false;
}

bool first_crossing(const Sampled *signal, Bounds bounds, double from, double until,
                    Crossing *crossing) {
    RootSearch search = {.signal = signal, .bounds = bounds};
    const bool found = scan(&search, from, until, 0);
    *crossing = search.found;
    return found;
}

Bounds each_sign_change(const Sampled *signal, Bounds bounds, double from, double until,
                        SignChange report, const void *context) {
    RootSearch search = {.signal = signal, .bounds = bounds, .report = report, .context = context};
    scan(&search, from, until, 0);
    return search.bounds;
}
