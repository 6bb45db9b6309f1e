// The motion at each firing of an event, and Poincare sections.
#ifndef SWEEP_REPORT_PLOTS_FIRINGS_H
#define SWEEP_REPORT_PLOTS_FIRINGS_H

#include "report/plots/motion.h"

enum { FEW_POINTS = 300 }; // are drawn as dots

// Of more than `most`, the last are kept, which have settled most.
typedef struct Firings {
    double *x, *y;
    size_t count, most;
    bool cut_short;
} Firings;

Firings firings_new(size_t most, Arena *arena);
// The plot's two signals, in their units. The motions' parameters must follow one another.
void sample_firings(const Study *study, const Plot *plot, const Motion *motions, int count,
                    Firings *firings, Arena *scratch);
// "At each firing of tick.", unless only the last so many are `kept`.
const char *firings_text(const Study *study, const Plot *plot, size_t kept, Arena *arena);

// A panel for each run.
Chart chart_section(const Study *study, const Plot *plot, const Motion *motions, int count,
                    Arena *arena);

#endif
