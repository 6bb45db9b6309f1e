// What becomes of numbers below 2.2e-308, the subnormal ones. Many processors take a hundred times
// as long over them, and they abound in what has decayed or what a wave has yet to reach.
#ifndef SWEEP_NUMERICS_UNDERFLOW_H
#define SWEEP_NUMERICS_UNDERFLOW_H

typedef enum Underflow { UNDERFLOW_GRADUAL, UNDERFLOW_TO_ZERO } Underflow;

// For the calling thread.
void underflow_set(Underflow underflow);

#endif
