// A way of searching the unit interval or cube. It goes in rounds: it proposes points, is told all
// their scores, and proposes more. A new way is one Strategy, chosen in design/search.c.
#ifndef SWEEP_DESIGN_STRATEGY_H
#define SWEEP_DESIGN_STRATEGY_H

#include "design/ranges.h"
#include "design/search.h"

typedef struct Trial {
    int dimension;
    double zero;    // where the first axis's value is 0, which may be outside the interval
    int count;      // of this round's points
    double *points; // `dimension` coordinates each
    // By point: 1 or 0 for a condition, else the value to make least. NaN where it is not known.
    double *scores;
    void *state;

    // Filled in by the last round.
    SearchVerdict verdict;
    int seen, tied;
    double found[SEARCH_AXIS_LIMIT], low[SEARCH_AXIS_LIMIT], high[SEARCH_AXIS_LIMIT];
} Trial;

typedef struct Strategy {
    // The points of the first round, which is the largest.
    int (*scan_size)(int dimension);
    size_t state_size; // the state starts zeroed
    void (*scan)(Trial *probe);
    // Takes the scores. Gives true after proposing another round, and false when it is done.
    bool (*advance)(Trial *probe);
} Strategy;

extern const Strategy BOUNDARY_STRATEGY;
extern const Strategy LINE_STRATEGY;    // the least value along one axis
extern const Strategy SIMPLEX_STRATEGY; // the least value over several

// The scan of one axis: even steps, both ends included.
enum { LINE_SCAN_SIZE = 65 };
int line_scan_size(int dimension);
void line_scan(Trial *probe);

// The index of the first of the least scores, or -1 if none is known.
int least_score(const Trial *probe);
// Ends a search for an optimum whose scan shows nothing to follow, and says whether it did.
bool scan_is_featureless(Trial *probe);

#endif
