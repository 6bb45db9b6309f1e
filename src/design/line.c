// The least value along one axis: a scan, then ever finer grids around the best point so far.
// It asks for no smoothness, since measures have kinks and jumps wherever an outcome changes.
#include "design/strategy.h"

#include <math.h>

enum { REFINEMENT = 4, ROUNDS = 8, ROUNDS_AT_LIMIT = 12 };
// Within this share of the range from zero, even steps give way to even factors. If the range
// reaches zero, those go on for so many decades.
static const double NEAR_ZERO = 1.0 / 32;
static const double DEEPEST = 1e-12;
// Of the score: a ripple that is no valley.
static const double RIPPLE = 1e-9;

typedef struct LineGrid {
    int rounds;
    double best, score, spacing;
    double end_scores[2];
} LineGrid;

typedef struct Warp {
    double edge, knee;
    double first, length; // of the warped range
} Warp;

static double warped(Warp warp, double value) {
    const double inner = fmin(fabs(value), warp.edge);
    return copysign(warp.edge * asinh(inner / warp.knee) + fabs(value) - inner, value);
}

static Warp warp_of(Spacing range) {
    const double nearest = fmin(fabs(range.a), fabs(range.b));
    const double span = fabs(range.b - range.a);
    const bool one_sign = nearest > 0 && (range.a > 0) == (range.b > 0);
    Warp warp = {.edge = NEAR_ZERO * span,
                 .knee = one_sign ? fmax(nearest, span * 1e-100) : DEEPEST * span};
    warp.first = warped(warp, range.a);
    warp.length = warped(warp, range.b) - warp.first;
    return warp;
}

static double value_of(const Trial *probe, int axis, double share) {
    const Spacing range = probe->ranges[axis];
    if (!range_is_wide(range) || share == 0 || share == 1) return spacing_value(range, share);
    const Warp warp = warp_of(range);
    const double place = warp.first + warp.length * share;
    const double inner = fmin(fabs(place), warped(warp, warp.edge));
    return copysign(warp.knee * sinh(inner / warp.edge) + (fabs(place) - inner), place);
}

// The even part of a wide range is scanned as finely as any other range.
static int scan_size(const Trial *probe) {
    const Spacing range = probe->ranges[0];
    if (!range_is_wide(range)) return LINE_SCAN_SIZE;
    return 1 + (int)ceil((LINE_SCAN_SIZE - 1) * warp_of(range).length / (range.b - range.a));
}

static void scan(Trial *probe) {
    scan_evenly(probe, scan_size(probe));
}

// A level stretch counts once, and a point without a score is a ridge.
static int count_valleys(const Trial *probe) {
    int valleys = 0;
    bool falling = false;
    double last = INFINITY;
    for (int i = 0; i < probe->count; i++) {
        const double own = probe->scores[i];
        const double score = score_is_allowed(probe, own) ? own : (double)INFINITY;
        if (score == last || fabs(score - last) < RIPPLE * fmin(fabs(score), fabs(last))) continue;
        valleys += score < last && !falling;
        falling = score < last;
        last = score;
    }
    return valleys;
}

static void conclude(Trial *probe, LineGrid *grid) {
    // Near zero, the factors lead onto a plateau on which only rounding would choose.
    for (int end = 0; end < 2; end++) {
        if (grid->end_scores[end] <= grid->score + SCORE_ROUNDING * fabs(grid->score) &&
            fabs(value_of(probe, 0, grid->best) - value_of(probe, 0, end)) <
                1e-6 * fabs(probe->ranges[0].b - probe->ranges[0].a))
            grid->best = end;
    }
    probe->verdict = score_is_allowed(probe, grid->score) ? SEARCH_FOUND : SEARCH_NEVER;
    probe->at_end[0] = grid->best == 0 || grid->best == 1;
    probe->found[0] = grid->best;
    probe->low[0] = fmax(grid->best - grid->spacing, 0);
    probe->high[0] = fmin(grid->best + grid->spacing, 1);
}

static bool advance(Trial *probe) {
    LineGrid *grid = probe->state;
    if (grid->rounds == 0) {
        if (scan_is_featureless(probe)) return false;
        probe->seen = count_valleys(probe);
        *grid = (LineGrid){.score = INFINITY,
                           .spacing = probe->points[1],
                           .end_scores = {probe->scores[0], probe->scores[probe->count - 1]}};
    }
    const int best = least_score(probe, 0, probe->count);
    if (best >= 0 && probe->scores[best] < grid->score) {
        grid->best = probe->points[best];
        grid->score = probe->scores[best];
    }
    // At a limit the formula still has a slope, so it takes a finer grid to get its value.
    if (grid->rounds++ == (probe->has_limit ? ROUNDS_AT_LIMIT : ROUNDS)) {
        conclude(probe, grid);
        return false;
    }
    grid->spacing /= REFINEMENT;
    probe->count = 0;
    for (int i = 1 - REFINEMENT; i < REFINEMENT; i++) {
        const double point = grid->best + i * grid->spacing;
        if (i != 0 && point >= 0 && point <= 1) probe->points[probe->count++] = point;
    }
    return true;
}

const Strategy LINE_STRATEGY = {scan_size, sizeof(LineGrid), scan, advance, value_of};
