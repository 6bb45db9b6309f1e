// What the stages of findings_gather share.
#ifndef SWEEP_VERIFY_CONTEXT_H
#define SWEEP_VERIFY_CONTEXT_H

#include "base/count.h"
#include "verify/findings.h"
#include "verify/statistics.h"

typedef struct Verifier {
    const FindingsRequest *request;
    const Study *study;
    const Design *design;
    Findings *findings;
    Arena *arena;
    Diagnostics *diag;
} Verifier;

__attribute__((format(printf, 2, 3))) void verifier_warn(Verifier *verifier, const char *format,
                                                         ...);

// "run 17 (theta0 = 45 deg)"
const char *cite_run(const Study *study, const Row *row, Arena *arena);
// "1.25 m", from a value in that unit.
const char *describe_value(double value, int digits, const Unit *unit, Arena *arena);

// The stages. Those that give a truth value give false after a fault.
bool judge_overall(Verifier *verifier);
bool audit_study(Verifier *verifier);
void warn_of_start_events(Verifier *verifier);
void warn_of_impulses(Verifier *verifier);
bool study_convergence(Verifier *verifier);
bool compare_trajectory(Verifier *verifier, const TrajectoryPlan *plan, Comparison *comparison);
// idle_axes.c: those of an FMU that change no measure.
void warn_of_idle_axes(Verifier *verifier);

#endif
