// One study solved in every way that must give the same bytes.
#ifndef SWEEP_TESTS_SUPPORT_VARIANTS_H
#define SWEEP_TESTS_SUPPORT_VARIANTS_H

#include "support/csv_table.h"

// The settings of the environment, "SWEEP_ISA=avx2", that this processor runs; NULL after the last.
const char *instruction_set(int index);

// Solves `study` under one of those, interpreted on 1 and 7 threads and compiled on 2. Expects this
// exit status and the same results.csv from each, and from every set of the same arithmetic class.
CsvTable solve_every_way(const char *study, int set, int status);

#endif
