// What a model's clocks mean for its operating point.
#ifndef SWEEP_MODEL_CLOCKS_H
#define SWEEP_MODEL_CLOCKS_H

#include "model/linearization.h"

// Whether the event is a clock that changes some state.
bool event_samples(const Event *event);
// If the node repeats as time goes on, as a sine of it does, or steps evenly, as the floor in
// mod(t, T) does: how far its operand moves in one cycle. Else 0.
double cycle_of(const Graph *graph, ExprId id);
// For each state, whether a clock sets it.
bool *model_clocked_states(const Model *model, Arena *arena);
// By state. The plan must have its rows and their partials.
const ClockRole *find_clock_roles(const Linearization *plan, const Model *model, Arena *arena);

// The model with the change that each tick makes spread evenly over its period, so that held states
// which clocks set become differential. Its equilibria are the points that the ticks leave as they
// are. NULL if no clock changes a state that is not idle.
const Model *model_average_clocks(const Model *model, const ClockRole *roles, Arena *arena);

#endif
