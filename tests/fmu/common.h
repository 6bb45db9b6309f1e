// Studies of plant.fmu, in study.ini with their output in out/.
#ifndef SWEEP_TESTS_FMU_COMMON_H
#define SWEEP_TESTS_FMU_COMMON_H

#include "support/sample_fmu.h"
#include "support/study_run.h"

#include <criterion/criterion.h>

#define OF_PLANT "[study]\nmodel = plant.fmu\n"
#define COSIMULATED OF_PLANT "interface = cosimulation\n"

#define RUN_FMU(text, ...) RUN_STUDY(text, "--allow-fmu", __VA_ARGS__)
#define RUN_FMU_PLAINLY(text) RUN_STUDY(text, "--allow-fmu")

// Each of these ends in a check of its own, and must pass in both versions of FMI.
void expect_to_pass(const char *study);
// With plant.fmu as it is.
void expect_refusal(const char *study, const char *message);

#endif
