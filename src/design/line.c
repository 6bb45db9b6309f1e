// The least value along one axis: a scan, then ever finer grids in each valley that may be
// the deepest. It asks for no smoothness, since measures have kinks and jumps wherever an outcome
// changes.
#include "design/strategy.h"

#include <math.h>

enum { REFINEMENT = 4, ROUNDS = 8, ROUNDS_AT_LIMIT = 12, MOST_VALLEYS = 64 };
// Within this share of the range from zero, even steps give way to even factors. If the range
// reaches zero, those go on for so many decades.
static const double NEAR_ZERO = 1.0 / 32;
static const double DEEPEST = 1e-12;
// Of the score: a ripple that is no valley.
static const double RIPPLE = 1e-9;

// So many times the spread of its last grid may a valley still gain: if that spread has begun to
// shrink with the grid, and if it has not, as on the flank of a sharp resonance.
static const double HOPE = 4, WILD_HOPE = 1e4;

typedef struct Valley {
    double best, score;
    double spread;
    int count; // of its points in this round
    bool is_resolved;
} Valley;

typedef struct LineGrid {
    int rounds, valley_count;
    Valley valleys[MOST_VALLEYS]; // the first has the scan's best point, until it is dropped
    double spacing;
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

static int room(const Trial *probe) {
    return (int)fmax(scan_size(probe), MOST_VALLEYS * 2 * (REFINEMENT - 1));
}

static void scan(Trial *probe) {
    scan_evenly(probe, scan_size(probe));
}

// If there are too many, it takes the place of the worst.
static void add_valley(const Trial *probe, LineGrid *grid, int point) {
    const Valley valley = {.best = probe->points[point], .score = probe->scores[point]};
    if (grid->valley_count < MOST_VALLEYS) {
        grid->valleys[grid->valley_count++] = valley;
        return;
    }
    Valley *worst = grid->valleys + 1;
    for (Valley *other = worst; other < grid->valleys + MOST_VALLEYS; other++) {
        if (other->score > worst->score) worst = other;
    }
    if (valley.score < worst->score) *worst = valley;
}

// Gives how many there are. A level stretch counts once, and a point without a score is a ridge.
static int find_valleys(const Trial *probe, LineGrid *grid) {
    const int best = least_score(probe, 0, probe->count);
    add_valley(probe, grid, best);
    int valleys = 0;
    int fall = -1; // where the slope began that it is going down
    double last = INFINITY;
    for (int i = 0; i <= probe->count; i++) {
        const bool counts = i < probe->count && score_is_allowed(probe, probe->scores[i]);
        const double score = counts ? probe->scores[i] : (double)INFINITY;
        if (score == last || fabs(score - last) < RIPPLE * fmin(fabs(score), fabs(last))) continue;
        if (score > last && fall >= 0) {
            const int bottom = least_score(probe, fall, i);
            if (bottom != best) add_valley(probe, grid, bottom);
            valleys++;
            fall = -1;
        } else if (score < last && fall < 0) {
            fall = i;
        }
        last = score;
    }
    return valleys;
}

static void take_grids(const Trial *probe, LineGrid *grid) {
    int point = 0;
    for (Valley *valley = grid->valleys; valley < grid->valleys + grid->valley_count; valley++) {
        double highest = valley->score;
        for (const int end = point + valley->count; point < end; point++) {
            const double score = probe->scores[point];
            highest = fmax(highest, isnan(score) ? (double)INFINITY : score);
            if (!(score < valley->score)) continue;
            valley->best = probe->points[point];
            valley->score = score;
        }
        valley->is_resolved = highest - valley->score < valley->spread / 2;
        valley->spread = highest - valley->score;
    }
}

// Rounding does not choose among equal ones.
static Valley deepest_valley(const LineGrid *grid) {
    Valley deepest = grid->valleys[0];
    for (int i = 1; i < grid->valley_count; i++) {
        if (grid->valleys[i].score < deepest.score - RIPPLE * fabs(deepest.score))
            deepest = grid->valleys[i];
    }
    return deepest;
}

static void drop_hopeless_valleys(LineGrid *grid) {
    const double least = deepest_valley(grid).score;
    int kept = 0;
    for (int i = 0; i < grid->valley_count; i++) {
        const Valley valley = grid->valleys[i];
        if (valley.score - (valley.is_resolved ? HOPE : WILD_HOPE) * valley.spread > least)
            continue;
        grid->valleys[kept++] = valley;
    }
    grid->valley_count = kept;
}

static void conclude(Trial *probe, const LineGrid *grid) {
    Valley valley = deepest_valley(grid);
    // Near zero, the factors lead onto a plateau on which only rounding would choose.
    for (int end = 0; end < 2; end++) {
        if (grid->end_scores[end] <= valley.score + SCORE_ROUNDING * fabs(valley.score) &&
            fabs(value_of(probe, 0, valley.best) - value_of(probe, 0, end)) <
                1e-6 * fabs(probe->ranges[0].b - probe->ranges[0].a))
            valley.best = end;
    }
    probe->verdict = score_is_allowed(probe, valley.score) ? SEARCH_FOUND : SEARCH_NEVER;
    probe->at_end[0] = valley.best == 0 || valley.best == 1;
    probe->found[0] = valley.best;
    probe->low[0] = fmax(valley.best - grid->spacing, 0);
    probe->high[0] = fmin(valley.best + grid->spacing, 1);
}

static bool advance(Trial *probe) {
    LineGrid *grid = probe->state;
    if (grid->rounds == 0) {
        if (scan_is_featureless(probe)) return false;
        *grid = (LineGrid){.spacing = probe->points[1],
                           .end_scores = {probe->scores[0], probe->scores[probe->count - 1]}};
        probe->seen = find_valleys(probe, grid);
    } else {
        take_grids(probe, grid);
        drop_hopeless_valleys(grid);
    }
    // At a limit the formula still has a slope, so it takes a finer grid to get its value.
    if (grid->rounds++ == (probe->has_limit ? ROUNDS_AT_LIMIT : ROUNDS)) {
        conclude(probe, grid);
        return false;
    }
    grid->spacing /= REFINEMENT;
    probe->count = 0;
    for (Valley *valley = grid->valleys; valley < grid->valleys + grid->valley_count; valley++) {
        const int first = probe->count;
        for (int i = 1 - REFINEMENT; i < REFINEMENT; i++) {
            const double point = valley->best + i * grid->spacing;
            if (i != 0 && point >= 0 && point <= 1) probe->points[probe->count++] = point;
        }
        valley->count = probe->count - first;
    }
    return true;
}

const Strategy LINE_STRATEGY = {room, sizeof(LineGrid), scan, advance, value_of};
