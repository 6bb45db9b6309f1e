// The stages of a Rosenbrock step as they lie in memory, whether loops or one kernel fill them.
#ifndef SWEEP_SYSTEM_ROSENBROCK_LAYOUT_H
#define SWEEP_SYSTEM_ROSENBROCK_LAYOUT_H

enum { CHECKED_NODE = 1 }; // at which the interpolant is checked

// Stage 0 is the slope at the start, and the method's k_i is stage i + 1. These follow the last.
enum {
    STIFF_DEFECT, // the interpolant's, at the checked node, solved with the step's matrix
    STIFF_POINT,  // the last stage's
    STIFF_NODE,   // the interpolant at the checked node
    STIFF_SPAN,   // in the place of the first state, as are the next two
    STIFF_END,
    STIFF_POOR, // 1 where the pivots were too poor
    STIFF_STAGES
};

// A solution is sound if it solves a system whose entries differ from the matrix's by this share.
#define SOUND_SOLUTION 1e-9
// A row whose terms are below those of this many tolerances of its own state is let off.
#define TOLERANCES_LET_OFF 1e3

#endif
