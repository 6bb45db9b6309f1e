// The amplitude spectrum of a motion.
#ifndef SWEEP_REPORT_PLOTS_SPECTRUM_H
#define SWEEP_REPORT_PLOTS_SPECTRUM_H

#include "report/plots/motion.h"

// A panel for each signal of each run, with its highest peaks named.
Chart chart_spectrum(const Study *study, const Plot *plot, const Motion *motions, int count,
                     Arena *arena);

#endif
