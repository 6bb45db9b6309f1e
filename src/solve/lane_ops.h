// The parts of the solver that work on whole vectors, built once for each instruction set.
#ifndef SWEEP_SOLVE_LANE_OPS_H
#define SWEEP_SOLVE_LANE_OPS_H

#include "solve/pool.h"

// A family of methods.
typedef struct Stepper {
    void (*prepare)(Pool *pool); // once; may be NULL
    // Plans a step in every lane and tries it: fills in the last node, and `error` if it adapts.
    void (*attempt)(Pool *pool);
    void (*fill_nodes)(Pool *pool);                    // the inner ones; NULL if `attempt` does
    void (*carry_over)(Pool *pool, bool nodes_filled); // to the next step; may be NULL
} Stepper;

// The screens take in a step where its samples show all there is to know. They give the lanes
// among `lanes` where the samples do not, and leave those as they were.
struct LaneOps {
    const Stepper *steppers[FAMILY_COUNT];
    // Sets the pool's verdicts, and each lane's next step size.
    void (*judge)(Pool *pool);
    // Moves the accepted lanes to the end of their step.
    void (*advance)(Pool *pool);
    // Runs the sample kernel of a level at the nodes, in the vectors that hold `lanes`.
    void (*sample)(Pool *pool, int level, LaneSet lanes);
    LaneSet (*screen_guard)(Pool *pool, const Switch *guard, LaneSet lanes);
    LaneSet (*screen_watch)(Pool *pool, const Watch *watch, LaneSet lanes);
    // Fills in the probe's states at its times, from a lane's nodes.
    void (*interpolate)(const Lane *lane);
    void (*load_probe)(const Lane *lane);
    void (*factorise_mass)(const void *plan, double *slots); // see mass_loop.h
};

const LaneOps *lane_ops_for(const Target *target);

#endif
