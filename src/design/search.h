// Boundaries and optima. A search proposes runs and is told their solutions, so the searches of
// many points share one thread's lanes. What it finds does not depend on the order of solutions.
#ifndef SWEEP_DESIGN_SEARCH_H
#define SWEEP_DESIGN_SEARCH_H

#include "design/design.h"
#include "system/feed.h"

typedef enum SearchVerdict {
    SEARCH_FOUND,
    SEARCH_AT_END,       // the best value lies at an end of the range
    SEARCH_FLAT,         // no value: the formula is the same all over the scan
    SEARCH_ALWAYS,       // no value: the condition holds all along the scan
    SEARCH_NEVER,        // no value: it, or an optimum's `where`, holds nowhere
    SEARCH_BLOCKED,      // no value: runs that could not be solved are in the way
    SEARCH_UNSETTLED,    // no value: still improving when the allowance of runs was spent
    SEARCH_UNDETERMINED, // a fitted value, but others are as good
    SEARCH_VERDICT_COUNT,
} SearchVerdict;

// What was found for one axis. A boundary's value is the end of its bracket where the condition
// holds. The bracket is how finely the search looked, not how accurate the value is.
typedef struct SearchResult {
    SearchVerdict verdict;
    int seen;         // changes of the condition, or separate optima, seen in the scan
    int tied;         // other optima of several axes that are as good as the best
    int scanned;      // points of the scan; 0 for an inner search that was never reached
    int unsolved;     // trials that could not be solved, or gave the formula no value
    double low, high; // the bracket, in the axis's unit; NaN where there is no value
    double objective; // the best value of the formula, SI; NaN for a boundary
    uint64_t runs;    // solved for this search, with their steps
    uint64_t steps;
} SearchResult;

// Valid until the searcher is next called.
typedef struct SearchEnd {
    uint64_t run;
    uint64_t tag;
    const double *values;        // by axis, in the axes' units; missing where none was found
    const SearchResult *results; // one for each of Design.searched
    const Solution *solution;    // of the run at those values; NULL if one is missing
    const char *failure;         // why one of the unsolved trials failed, or NULL
    double pattern;              // of a fit's residuals, if it is more than chance; else 0
} SearchEnd;

// What a search that is alone may use, and whom it asks whether to go on.
typedef struct Pace {
    int threads;
    bool (*keep_going)(void *context); // may be NULL
    void *context;
} Pace;

// The searches of one thread.
typedef struct Searcher Searcher;

Searcher *searcher_new(const Design *design);
void searcher_free(Searcher *searcher);

// Starts the search for one row. `tag` comes back in its end.
void searcher_start(Searcher *searcher, uint64_t run, uint64_t tag);
// As Feed.next: a run that some search is waiting for.
bool searcher_next(Searcher *searcher, double *parameters, uint64_t *tag);
// As Feed.done. Gives the end of the search if this solution was its last, else NULL.
const SearchEnd *searcher_done(Searcher *searcher, const Solution *solution);

#endif
