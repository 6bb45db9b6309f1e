// The handler for [plot]. It runs last, and also lists the states as signals.
#ifndef SWEEP_STUDY_PLOT_SECTION_H
#define SWEEP_STUDY_PLOT_SECTION_H

#include "study/reader.h"

void read_plots(Reader *reader, Entries entries);

#endif
