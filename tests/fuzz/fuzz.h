// What must hold for any input: it is either read or refused with a message, never both.
#ifndef SWEEP_TESTS_FUZZ_FUZZ_H
#define SWEEP_TESTS_FUZZ_FUZZ_H

#include <stddef.h>
#include <stdint.h>

// Each target defines this, under the name that libFuzzer calls.
int fuzz_one(const uint8_t *data, size_t size) __asm__("LLVMFuzzerTestOneInput");

void fuzz_study(const char *text, size_t length);
// The same for a study that finds these bytes in any FMU that it names.
void fuzz_study_of_fmu(const char *text, size_t length, char *fmu, size_t fmu_length);
void fuzz_sheet(const void *bytes, size_t length);

#endif
