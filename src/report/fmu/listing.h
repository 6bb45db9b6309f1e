// What an FMU's description says, for people and for programs. None of its code is run.
#ifndef SWEEP_REPORT_FMU_LISTING_H
#define SWEEP_REPORT_FMU_LISTING_H

#include "fmu/package.h"

// "Plant (FMI 2, exported by Dymola 2023x)"
const char *fmu_title(Arena *arena, const Fmu *fmu);

void fmu_list(const Fmu *fmu, Text *out);
void fmu_list_json(const Fmu *fmu, Text *out);

// A study to start from, which names the FMU by `path`.
void fmu_write_study(const Fmu *fmu, const char *path, Text *out);

#endif
