// Where a condition changes: a scan, then the first interval with a change is quartered until it
// is a millionth of the range. Three points a round keep more lanes busy than bisection would.
#include "design/strategy.h"

#include <math.h>

enum { POINTS_PER_ROUND = 3, ROUND_LIMIT = 20 };
static const double BRACKET = 1e-6;
// Of the value itself: one that is tiny beside its range would otherwise have no right digit.
static const double OWN_BRACKET = 1e-4;

typedef struct Bracket {
    int rounds;
    double low, high;
    double truth_at_low;
} Bracket;

static bool bracket_first_change(Trial *probe, Bracket *bracket) {
    int known = -1;
    for (int i = 0; i < probe->count; i++) {
        if (isnan(probe->scores[i])) continue;
        if (known >= 0 && probe->scores[i] != probe->scores[known] && probe->seen++ == 0) {
            bracket->low = probe->points[known];
            bracket->high = probe->points[i];
            bracket->truth_at_low = probe->scores[known];
        }
        known = i;
    }
    if (known < 0) {
        probe->verdict = SEARCH_BLOCKED;
    } else if (probe->seen == 0) {
        probe->verdict = probe->scores[known] != 0 ? SEARCH_ALWAYS : SEARCH_NEVER;
    }
    return probe->seen > 0;
}

static void narrow(const Trial *probe, Bracket *bracket) {
    for (int i = 0; i < probe->count; i++) {
        if (isnan(probe->scores[i])) continue;
        if (probe->scores[i] != bracket->truth_at_low) {
            bracket->high = probe->points[i];
            return;
        }
        bracket->low = probe->points[i];
    }
}

static bool advance(Trial *probe) {
    Bracket *bracket = probe->state;
    if (bracket->rounds++ > 0) {
        narrow(probe, bracket);
    } else if (!bracket_first_change(probe, bracket)) {
        return false;
    }
    const double width = bracket->high - bracket->low;
    const double zero = probe->ranges[0].a / (probe->ranges[0].a - probe->ranges[0].b);
    const double wanted = fmin(BRACKET, OWN_BRACKET * fabs(bracket->low - zero));
    if (width <= wanted || bracket->rounds > ROUND_LIMIT) {
        probe->verdict = width <= BRACKET ? SEARCH_FOUND : SEARCH_BLOCKED;
        probe->found[0] = bracket->truth_at_low != 0 ? bracket->low : bracket->high;
        probe->low[0] = bracket->low;
        probe->high[0] = bracket->high;
        return false;
    }
    probe->count = POINTS_PER_ROUND;
    for (int i = 0; i < POINTS_PER_ROUND; i++) {
        probe->points[i] = bracket->low + width * (i + 1) / (POINTS_PER_ROUND + 1);
    }
    return true;
}

static int scan_size(const Trial *probe) {
    (void)probe;
    return LINE_SCAN_SIZE;
}

static void scan(Trial *probe) {
    scan_evenly(probe, LINE_SCAN_SIZE);
}

static double value_of(const Trial *probe, int axis, double share) {
    return spacing_value(probe->ranges[axis], share);
}

const Strategy BOUNDARY_STRATEGY = {scan_size, sizeof(Bracket), scan, advance, value_of};
