// Passes that make a constrained mechanism, or one whose energy jumps, a model like any other.
//
// Each constraint's reaction is the rate of a hidden state, so that it is solved for along with the
// accelerations. The start is assembled by the formulas of the initial values, and impulses are
// actions of events.
#ifndef SWEEP_MODEL_MECHANISM_MECHANISM_H
#define SWEEP_MODEL_MECHANISM_MECHANISM_H

#include "model/model.h"

typedef struct MechanismPass {
    Model *model;
    Arena *arena;
    Diagnostics *diag;
    ExprId start, stop, rtol; // the study's
    const ExprId *slopes;     // by state: its time derivative, or EXPR_NONE where none is known
} MechanismPass;

// Tells constraints on positions from those on speeds, and finds the directions of their forces.
bool mechanism_find_directions(const MechanismPass *pass);

// The same first. Needs only the coordinates, the initial values and each constraint's name, span
// and formula, so that the equations can use the reactions. Assembles the coordinates. False after
// an error.
bool mechanism_prepare(const MechanismPass *pass);

// Once the equations and events are there: adds the reactions to them, assembles the speeds, and
// gives impulses. False after an error.
bool mechanism_complete(const MechanismPass *pass);

// Moves the coordinates and speeds of `values` that are not `kept` onto the constraints. Both are
// by state, and the values are formulas of parameters. Coordinates that cannot stay where they are
// start from their initial values.
void mechanism_assemble_point(const Model *model, Arena *arena, ExprId time, ExprId *values,
                              const bool *kept);

// Each coordinate and then its speed, moved onto the constraints as an impulse would move them; and
// last 0, or the number from 1 of a constraint that they were `astray` of, as a share of their
// size. A constraint is let go where its pivot is `least_share` of the usual.
ExprId *mechanism_projection(const Model *model, Arena *arena, ExprId least_share, ExprId astray);
// Does that to initial values that a search has put near the constraints.
void mechanism_project_start(Model *model, Arena *arena, ExprId time);
// The share by which no step at this tolerance strays.
ExprId mechanism_allowed_drift(Graph *graph, ExprId rtol);

// A constraint that needs the rate of this input, which a linearised model lacks; or NULL.
const Constraint *mechanism_driven_by(const Model *model, int input);

// What a linearised model needs of m constraints. Its rows are their m values on positions, and
// then their m speed forms.
typedef struct Tangent {
    Partials slopes;  // of the rows, by state
    ExprId *formulas; // whether each row is zero; each direction's squared size; the slopes'
                      // values; and last, whether the position is regular
    int count;
    bool *drives; // by input: see mechanism_driven_by
} Tangent;

Tangent mechanism_tangent(const Model *model, Arena *arena);

#endif
