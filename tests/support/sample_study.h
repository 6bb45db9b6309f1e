// Studies for tests of what surrounds the solver.
#ifndef SWEEP_TESTS_SUPPORT_SAMPLE_STUDY_H
#define SWEEP_TESTS_SUPPORT_SAMPLE_STUDY_H

#include "support/csv_table.h"
#include "support/files.h"
#include "support/process.h"

// x = exp(-k t) for a second, with spare parameters a, b and c. It ends inside [study].
#define DECAY_STUDY                                                                                \
    "[parameters]\nk = 1\na = 0\nb = 0\nc = 0\n[equations]\nx' = -k*x\n[initial]\nx = 1\n"         \
    "[study]\nstop = 1\naudit = 0\n"

// Writes DECAY_STUDY and `rest` to s.ini.
void write_decay_study(const char *rest);
// Also runs it into the folder "out", which must end with this status, and reads the results.
CsvTable run_decay_study(const char *rest, int status);

#endif
