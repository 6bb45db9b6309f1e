// What the files of this folder ask of each other.
#ifndef SWEEP_MODEL_MECHANISM_INTERNAL_H
#define SWEEP_MODEL_MECHANISM_INTERNAL_H

#include "model/mechanism/mechanism.h"

typedef enum MotionLevel { LEVEL_POSITION, LEVEL_SPEED } MotionLevel;

static inline ExprId square(Graph *graph, ExprId x) {
    return expr_mul(graph, x, x);
}

// projection.c

// Equations that are linear in unknown rates: one for each coordinate, then each constraint.
typedef struct BorderedRows {
    ExprId *rows;           // given: a constraint's has only the part without unknowns
    const ExprId *unknowns; // in the same order
    ExprId *sizes;          // by constraint: see constraint_sizes
    ExprId compliance;      // the share of its size by which a constraint yields to its reaction
} BorderedRows;

// The change of the coordinates or speeds that is least in a metric, and meets the constraints.
typedef struct Projection {
    MassMetric metric;
    const bool *is_free;    // by coordinate; NULL if all are
    const ExprId *push;     // by coordinate: a force that moves it anyway; may be NULL
    const ExprId *residual; // by constraint; EXPR_NONE for one that takes no part
    ExprId compliance;
    ExprId least_share; // of its size, for a constraint's pivot; zero for just above rounding
} Projection;

// The square of each formula, as if each sine and cosine in it were at its crest.
void square_amplitudes(Graph *graph, ExprId *roots, int count);
// By constraint: the weighted square of its direction, which a flat position does not make vanish.
// The weights are by coordinate, and may be NULL.
ExprId *constraint_sizes(const Model *model, Arena *arena, const ExprId *weights);
// Adds the reactions to the coordinates' rows, and the unknowns to the constraints'.
void border_rows(const Model *model, const MassMetric *metric, const BorderedRows *bordered);
// Gives the change by coordinate, and then the multipliers.
ExprId *project(const Model *model, Arena *arena, const Projection *projection);
// By constraint: its value or its speed form; EXPR_NONE for the position of one on speeds.
ExprId *constraint_residuals(const Model *model, Arena *arena, MotionLevel level);
// By constraint: the square of the residual that a change of each coordinate or speed by `share` of
// it, and by `least`, could explain; and whether its own is within that.
ExprId *constraint_allowances(const Model *model, Arena *arena, MotionLevel level, ExprId share,
                              ExprId least);
ExprId *constraints_hold(const Model *model, Arena *arena, MotionLevel level, ExprId share,
                         ExprId least);

// 0, or the number from 1 of the first constraint that does not hold.
ExprId first_broken(const Model *model, const ExprId *holds);

// In a singular position the constraints allow speeds that no motion has: no accelerations then
// meet their curvatures. Gives whether some do.
ExprId follows_a_branch(const Model *model, Arena *arena);

// assembly.c

ExprId *initial_values(const Model *model, Arena *arena);
// The formulas at a moment, with `values` for the states.
void take_at(const Model *model, ExprId time, const ExprId *values, ExprId *roots, int count);
// These change the values that are not kept, and give by constraint whether it holds then.
ExprId *assemble_positions(const Model *model, Arena *arena, ExprId time, ExprId *values,
                           const bool *kept);
ExprId *assemble_speeds(const Model *model, Arena *arena, ExprId time, ExprId *values,
                        const bool *kept);

// constraints.c

int add_hidden_state(const MechanismPass *pass, const char *name, StateKind kind, ExprId initial);
void add_requirement(const MechanismPass *pass, ExprId condition, const char *note);
MassMetric mass_metric(const MechanismPass *pass);
bool add_constraint_equations(const MechanismPass *pass);

#endif
