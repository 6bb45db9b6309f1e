#include "design/strategy.h"

#include <math.h>

static const double BEYOND_LIMIT = 1e200;
static const double LEAST_SHORTFALL = 1e-50;
static const double WIDE_DECADES = 1.5;

void scan_evenly(Trial *probe, int count) {
    probe->count = count;
    for (int i = 0; i < count; i++)
        probe->points[i] = i / (count - 1.0);
}

double score_beyond_limit(double shortfall) {
    return BEYOND_LIMIT / LEAST_SHORTFALL *
           fmax(fmin(shortfall, 1 / LEAST_SHORTFALL), 2 * LEAST_SHORTFALL);
}

bool score_is_allowed(const Trial *probe, double score) {
    return score < (probe->has_limit ? BEYOND_LIMIT : (double)INFINITY);
}

bool range_is_wide(Spacing range) {
    return decades_between(range.a, range.b) > WIDE_DECADES;
}

int least_score(const Trial *probe, int first, int end) {
    int best = -1;
    for (int i = first; i < end; i++) {
        if (isnan(probe->scores[i])) continue;
        if (best < 0 || probe->scores[i] < probe->scores[best]) best = i;
    }
    return best;
}

bool scan_is_featureless(Trial *probe) {
    const int best = least_score(probe, 0, probe->count);
    for (int i = 0; best >= 0 && i < probe->count; i++) {
        if (probe->scores[i] != probe->scores[best]) return false;
    }
    probe->verdict = best < 0                                       ? SEARCH_BLOCKED
                     : score_is_allowed(probe, probe->scores[best]) ? SEARCH_FLAT
                                                                    : SEARCH_NEVER;
    return true;
}
