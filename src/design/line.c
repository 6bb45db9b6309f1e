// The least value along one axis: a scan, then ever finer grids around the best point so far.
// It asks for no smoothness, since measures have kinks and jumps wherever an outcome changes.
#include "design/strategy.h"

#include <math.h>

enum { REFINEMENT = 4, ROUNDS = 8 };

typedef struct LineGrid {
    int rounds;
    double best, score, spacing;
} LineGrid;

// A level stretch counts once, and a point without a score is a ridge.
static int count_valleys(const Trial *probe) {
    int valleys = 0;
    bool falling = false;
    double last = INFINITY;
    for (int i = 0; i < probe->count; i++) {
        const double score = isnan(probe->scores[i]) ? (double)INFINITY : probe->scores[i];
        if (score < last && !falling) valleys++;
        if (score != last) falling = score < last;
        last = score;
    }
    return valleys;
}

static bool advance(Trial *probe) {
    LineGrid *grid = probe->state;
    if (grid->rounds == 0) {
        if (scan_is_featureless(probe)) return false;
        probe->seen = count_valleys(probe);
        grid->score = INFINITY;
        grid->spacing = probe->points[1];
    }
    const int best = least_score(probe);
    if (best >= 0 && probe->scores[best] < grid->score) {
        grid->best = probe->points[best];
        grid->score = probe->scores[best];
    }
    if (grid->rounds++ == ROUNDS) {
        probe->verdict = grid->best == 0 || grid->best == 1 ? SEARCH_AT_END : SEARCH_FOUND;
        probe->found[0] = grid->best;
        probe->low[0] = fmax(grid->best - grid->spacing, 0);
        probe->high[0] = fmin(grid->best + grid->spacing, 1);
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

const Strategy LINE_STRATEGY = {line_scan_size, sizeof(LineGrid), line_scan, advance};
