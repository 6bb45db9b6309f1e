// An FMU's file. Nothing here runs its code, and nothing in it is trusted.
#ifndef SWEEP_FMU_PACKAGE_H
#define SWEEP_FMU_PACKAGE_H

#include "fmu/description.h"
#include "workers/scratch_folder.h"

typedef struct Fmu {
    Arena *arena; // that it lives in
    const char *path;
    char *bytes; // kept, so that what runs is what was described
    size_t length;
    uint64_t hash;
    FmuDescription description;
    const char *binaries[FMU_INTERFACES]; // in the archive; NULL if this platform has none
    const char *contents;                 // what it has instead: "win64, sources"
    ScratchFolder folder;                 // once it is unpacked
} Fmu;

// Whether the file's name ends in .fmu.
bool is_fmu_path(const char *path);

// NULL after an error.
Fmu *fmu_read(Arena *arena, const char *path, Span named_at, Diagnostics *diag);
// The same from the file's bytes, which it keeps.
Fmu *fmu_parse(Arena *arena, const char *path, char *bytes, size_t length, Diagnostics *diag);

// Unless that has been done. False after an error, such as a missing binary.
bool fmu_unpack(Fmu *fmu, FmuInterface interface, Diagnostics *diag);
// Removes what was unpacked.
void fmu_close(Fmu *fmu);

#endif
