#ifndef SWEEP_TESTS_RUN_COMMON_H
#define SWEEP_TESTS_RUN_COMMON_H

#include "support/sample_study.h"

#include <criterion/criterion.h>

// Runs of unlike length that pass, fail, stop early and end in error.
#define MIXED_RUNS                                                                                 \
    "[events]\nhalf = when x < 0.01 then stop\n[measure]\nlast = final(x)\nT = time(half)\n"       \
    "root = sqrt(a)\n[check]\nfast = last < 0.8\n"
#define MIXED_GRID MIXED_RUNS "[sweep]\na = -1, 1, 2\nk = geomspace(0.1, 50, 333)\n"
#define SEARCHES "[sweep]\na = linspace(0.01, 0.9, 11)\nk = boundary(0, 3, final(x) < a)\n"
#define SENSITIVITY                                                                                \
    "samples = 64\nsensitivity = yes\n[sweep]\nk = uniform(0, 2)\na = normal(0, 1)\n"              \
    "[measure]\nsum = final(x) + a\n"

void expect_same_file(const char *name, const char *folder, const char *other_folder);

// A study in s.ini that lasts long enough to be interrupted. Its exit status is 1.
void write_long_study(void);
// Waits until the file has `size` bytes. False if the process ended first.
bool await_size(Process process, const char *name, long size);

#endif
