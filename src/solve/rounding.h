// How much of a signal is rounding error. A small difference of large numbers can be
// nothing else, and is as ragged under any magnification, so no closer look would ever end.
#ifndef SWEEP_SOLVE_ROUNDING_H
#define SWEEP_SOLVE_ROUNDING_H

#include "solve/probe.h"

// For one search within a step. Zero-initialise before use.
typedef struct Rounding {
    int pieces; // looked at so far
    double size;
} Rounding;

// Counts a piece. The size is estimated only after many, since few searches take so long.
void rounding_count_piece(Rounding *rounding, const Lane *lane, Channel channel);

#endif
