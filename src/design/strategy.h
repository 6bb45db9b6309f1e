// A way of searching the ranges of some axes. It goes in rounds: it proposes points, is told all
// their scores, and proposes more. A new way is one Strategy, chosen in design/search.c.
#ifndef SWEEP_DESIGN_STRATEGY_H
#define SWEEP_DESIGN_STRATEGY_H

#include "design/ranges.h"
#include "design/search.h"
#include "design/spacing.h"

typedef struct Trial {
    int dimension;
    Spacing ranges[SEARCH_AXIS_LIMIT]; // even ones
    bool has_limit;                    // a `where`
    int count;                         // of this round's points
    double *points;                    // `dimension` coordinates each
    // By point: 1 or 0 for a condition, else the value to make least. NaN where it is not known.
    double *scores;
    void *state;

    // Filled in by the last round.
    SearchVerdict verdict;
    int seen, tied;
    double found[SEARCH_AXIS_LIMIT], low[SEARCH_AXIS_LIMIT], high[SEARCH_AXIS_LIMIT];
    bool at_end[SEARCH_AXIS_LIMIT];
} Trial;

typedef struct Strategy {
    // The points of its largest round.
    int (*room)(const Trial *probe);
    size_t state_size; // the state starts zeroed
    void (*scan)(Trial *probe);
    // Takes the scores. Gives true after proposing another round, and false when it is done.
    bool (*advance)(Trial *probe);
    // What a coordinate stands for, in its axis's unit.
    double (*value)(const Trial *probe, int axis, double coordinate);
} Strategy;

extern const Strategy BOUNDARY_STRATEGY;
extern const Strategy LINE_STRATEGY;    // the least value along one axis
extern const Strategy OPTIMUM_STRATEGY; // the least value over several

// The scan of one axis has even steps of its coordinate, from 0 to 1.
enum { LINE_SCAN_SIZE = 65 };
void scan_evenly(Trial *probe, int count);

// Scores that differ by this share of themselves may differ only by rounding.
#define SCORE_ROUNDING 1e-14

// Optima are found by ranks alone, so a point that breaks the `where` simply scores worse than any
// that keeps to it, and the worse the greater its shortfall is.
double score_beyond_limit(double shortfall);
bool score_is_allowed(const Trial *probe, double score);

// Whether even steps would pass over whole decades of the range.
bool range_is_wide(Spacing range);

// The first of the least scores from point `first` up to `end`, or -1 if none is known.
int least_score(const Trial *probe, int first, int end);
// Ends a search for an optimum whose scan shows nothing to follow, and says whether it did.
bool scan_is_featureless(Trial *probe);

#endif
