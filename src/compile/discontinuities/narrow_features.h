// Finds the formulas that can stay flat for long and then act briefly, without any jump. Step
// control gets no warning of them, so the solver watches a signal that does give one.
#ifndef SWEEP_COMPILE_DISCONTINUITIES_NARROW_FEATURES_H
#define SWEEP_COMPILE_DISCONTINUITIES_NARROW_FEATURES_H

#include "expr/walk.h"

// If the node is a smooth pulse or edge, the distance from its centre in widths; else EXPR_NONE.
ExprId distance_from_pulse(Graph *graph, ExprId id);

// A plain difference that the node divides by, or the cosine under a tangent; else EXPR_NONE.
ExprId divisor_that_may_vanish(Graph *graph, ExprId id);

// Whether the node is a min or a max with one side that does not move, as in a contact force.
bool has_flat_side(const Graph *graph, ExprId id);

// Whether the signal may turn round in a kink, or in nearly one, as a distance does in a near miss.
// With `peaks_only`, kinks that are plainly troughs do not count.
bool has_sharp_turns(const Graph *graph, ExprId signal, bool peaks_only);

// A number that changes whenever the signal passes a kink. EXPR_NONE if it can turn sharply in
// other ways, or has too many.
ExprId sides_of_kinks(Graph *graph, ExprId signal);

// Writes out, row by row, the loops over a whole table that hide a jump, a kink or a pulse, so that
// each can be watched. With `clock_only`, just those in which one depends on time alone.
void unroll_sudden_loops(Graph *graph, ExprId *roots, int count, bool clock_only);
// Beside a pole, a signal can change its sign for a moment and hardly show it elsewhere. These
// change theirs whenever it does: the divisors, and the signal times those. None if it has no pole.
ExprList signals_round_poles(Graph *graph, Arena *arena, ExprId signal);

bool is_kink(Op op);

#endif
