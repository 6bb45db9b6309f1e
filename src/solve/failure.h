// Why a run could not be solved: when, which state or formula, and what to try.
#ifndef SWEEP_SOLVE_FAILURE_H
#define SWEEP_SOLVE_FAILURE_H

#include "solve/pool.h"

typedef struct TimeText {
    char text[32];
} TimeText;

// A time since the origin, as the run's clock shows it.
TimeText time_text(double origin, double time);
TimeText lane_time_text(const Lane *lane, double time);
TimeText lane_now_text(const Lane *lane);

// The first reason given stands.
__attribute__((format(printf, 2, 3))) void fail_run(const Lane *lane, const char *format, ...);
bool has_failed(const RunState *run);

void explain_stuck(const Lane *lane);
void explain_too_many_steps(const Lane *lane);
void explain_chatter(const Lane *lane, int switch_index);
void explain_pole(const Lane *lane, int switch_index, int state, double time);
void explain_pile_up(const Lane *lane);
// Of the conditions just evaluated in lanes: the requirement that is broken, or the one that is
// NaN.
void explain_conditions(const Lane *lane);
// Fails the run if they are not, after this event or, if that is NULL, at the start.
bool states_are_finite(const Lane *lane, const char *event);

#endif
