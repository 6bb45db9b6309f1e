// The parts of the solver that work on whole vectors, built once for each instruction set.
#ifndef SWEEP_SOLVE_LANE_OPS_H
#define SWEEP_SOLVE_LANE_OPS_H

#include "solve/pool.h"

// Of one step.
typedef struct StepCost {
    int slots;       // of memory that a lane works in
    int evaluations; // of the rates, where their number is fixed
    int operations;  // besides those; a multiply-add is two
} StepCost;

// A family of methods. Its workspace is the pool's `workspace`, which nothing else looks into.
struct Stepper {
    void (*create)(Pool *pool);
    void (*destroy)(Pool *pool); // may be NULL
    StepCost (*cost)(const System *system, const Method *method);
    // Plans a step in every lane and tries it: fills in the last node, `error` and `abandoned`.
    void (*attempt)(Pool *pool);
    void (*estimate_stiffness)(Pool *pool);            // of that step; for the methods of `auto`
    void (*fill_nodes)(Pool *pool);                    // the inner ones; NULL if `attempt` does
    void (*carry_over)(Pool *pool, bool nodes_filled); // to the next step; may be NULL
    // Dense output: a lane's states at the probe's times, and a vector's at a share of each step.
    void (*interpolate_lane)(const Lane *lane);
    void (*interpolate_vector)(const Pool *pool, int vector, const double *share, double *states);

    bool takes_one_run;
    bool sizes_own_steps;  // and needs correcting only where one fails
    bool all_or_nothing;   // it gives no error, but abandons every step that fails
    bool holds_clock;      // it can follow a transient that is too fast for the clock
    bool wild_if_stiff;    // it can end well on a stiff state's slow course, and be wild in between
    double crawling_share; // of the rest of the run: a longer step is no reason to change methods
    double fair_stiffness; // as a share of its limit of stability: some evidence of stiffness
};

// The screens take in a step where its samples show all there is to know. They give the lanes
// among `lanes` where the samples do not, and leave those as they were.
struct LaneOps {
    const Stepper *steppers[FAMILY_COUNT];
    // Sets the step's verdicts, and each lane's next step size.
    void (*judge)(Pool *pool);
    // Moves the accepted lanes to the end of their step.
    void (*advance)(Pool *pool);
    // Then puts them on the constraints. Gives those that have failed by straying from one.
    LaneSet (*project)(Pool *pool);
    // Runs the sample kernel of a level at the nodes, in the vectors that hold `lanes`.
    void (*sample)(Pool *pool, int level, LaneSet lanes);
    // Rejects the steps that do not resolve the model's distances and turns, and sizes the next.
    void (*resolve)(Pool *pool);
    // Sets `broken` for these guards, in the accepted lanes. Gives the lanes in which any is.
    LaneSet (*screen_guards)(Pool *pool, int first, int end);
    // Adds the step to the observers of a level. Gives the lanes that it examined one by one.
    LaneSet (*observe)(Pool *pool, int level);
    // Cuts the steps of `lanes` at their first plain crossing, or has them repeated. Gives the
    // lanes whose crossings are not plain, and sets those that it has shortened.
    LaneSet (*locate)(Pool *pool, LaneSet lanes, LaneSet *shortened);
    // Tells the observers that an event fires at these lanes' present times, before its actions.
    void (*note_firing)(Pool *pool, int event, LaneSet lanes);
    void (*load_probe)(const Lane *lane);
    // Evaluates a function of `count` values at the present instant, for lane_result.
    void (*evaluate)(Pool *pool, const RunFunction *function, int count, LaneSet lanes);
    // Switches take their modes, and events fire. Each gives the lanes whose runs end there, having
    // failed or met their outcome.
    LaneSet (*first_instant)(Pool *pool, LaneSet lanes);
    LaneSet (*next_instant)(Pool *pool, LaneSet lanes);
};

const LaneOps *lane_ops_for(const Target *target);

#endif
