// Finds what could stay flat for long and then act briefly, between the stages of a step.
//
// Every nonlinear operation acts near one value of its argument, and that argument is a slower
// signal than the result. So the solver watches the arguments, and shortens a step that does not
// resolve them. How a pulse is put together from such operations then makes no difference.
#ifndef SWEEP_COMPILE_DISCONTINUITIES_NARROW_FEATURES_H
#define SWEEP_COMPILE_DISCONTINUITIES_NARROW_FEATURES_H

#include "compile/discontinuities/switches.h"

// Adds the signals that watch the operations in `roots`, and in the `signals` of switches. Gives
// their indices, known or new. What is inside a loop is left out if it is among the `watched`.
ExprList watch_features(Switches *switches, Graph *graph, const ExprId *roots, int root_count,
                        ExprList signals, ExprList watched);
// For a divisor that no formula shows, such as a mass.
void watch_divisor(Switches *switches, Graph *graph, ExprId divisor, ExprId origin, bool may_pass);
// The signal for a sine of this angle.
Discontinuity turns_of(Graph *graph, ExprId angle);

#endif
