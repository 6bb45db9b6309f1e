// The handler for [plot]. It runs last, and also lists the states as signals.
#ifndef SWEEP_READ_STUDY_PLOT_SECTION_H
#define SWEEP_READ_STUDY_PLOT_SECTION_H

#include "read/study/reader.h"

void read_plots(Reader *reader, Entries entries);
// Again whenever a formula may have named more of an FMU's variables.
void list_state_signals(Study *study);

#endif
