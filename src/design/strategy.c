#include "design/strategy.h"

#include <math.h>

int line_scan_size(int dimension) {
    (void)dimension;
    return LINE_SCAN_SIZE;
}

void line_scan(Trial *probe) {
    for (int i = 0; i < LINE_SCAN_SIZE; i++)
        probe->points[i] = i / (LINE_SCAN_SIZE - 1.0);
}

int least_score(const Trial *probe) {
    int best = -1;
    for (int i = 0; i < probe->count; i++) {
        if (isnan(probe->scores[i])) continue;
        if (best < 0 || probe->scores[i] < probe->scores[best]) best = i;
    }
    return best;
}

bool scan_is_featureless(Trial *probe) {
    const int best = least_score(probe);
    for (int i = 0; best >= 0 && i < probe->count; i++) {
        if (probe->scores[i] != probe->scores[best]) return false;
    }
    probe->verdict = best < 0 ? SEARCH_BLOCKED : SEARCH_FLAT;
    return true;
}
