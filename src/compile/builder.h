// One pass of a study on its way to a System: what the files of this folder share.
//
// Formulas here are in the solver's own graph. States are numbered without the held ones, which
// are slots of the record, and inputs and rates are spelt out.
#ifndef SWEEP_COMPILE_BUILDER_H
#define SWEEP_COMPILE_BUILDER_H

#include "compile/discontinuities/switches.h"
#include "expr/evaluate.h"
#include "kernel/tape_build.h"
#include "mass/mass.h"
#include "study/study.h"
#include "system/system.h"

// What all passes of a solver have in common.
typedef struct Setup {
    Arena *arena;
    const Study *study;
    const SolverSettings *settings;
    Graph *graph;
    const Target *target;
    KernelPolicy policy;
} Setup;

typedef struct ContactSet ContactSet;

typedef struct SystemBuilder {
    System system;
    Arena *arena;
    const Study *study;
    const Model *model;
    Graph *graph;
    KernelPolicy policy;
    ExprId origin; // from which the TIME leaf counts

    ExprId rtol;

    bool long_chains; // in the kernels that are being built, so they take two vectors at once

    int *state_of;   // by the system's state: its index in the model
    ExprId *leaf_of; // by the model's state: a STATE or a MODE leaf
    MassSystem equations;
    ExprId *rates;
    ExprId *plain_rates, *plain_forces; // as written, without modes for switches
    ExprId *initial_states;
    Switches guards; // the model's switches, then the guards of measures
    ContactSet *contacts;
    // Has formulas feel them; NULL until they are known.
    void (*feel_contacts)(const struct SystemBuilder *builder, ExprId *roots, int count);
    Frame frame;
    Origin *origins; // the model's, in this graph
} SystemBuilder;

// Turns formulas of the model into the builder's.
void builder_adopt(const SystemBuilder *builder, ExprId *roots, int count);
// Replaces formulas by their rates of change, given those of the states.
void differentiate_along(Graph *graph, ExprId *roots, int count, const ExprId *rates);

Kernel *builder_kernel(SystemBuilder *builder, Bindings outputs, Bindings given);
// Writes each formula that is not EXPR_NONE to the slot of its place.
Kernel *builder_kernel_of(SystemBuilder *builder, const ExprId *formulas, int count);
RunFunction builder_function(SystemBuilder *builder, const ExprId *formulas, int count);
// Gives such a function its kernel, once the record has its modes.
void builder_add_kernel(SystemBuilder *builder, RunFunction *function);
Leaves leaves_at(const Point *point);

// The stages of building, each in a file of its name.
bool choose_methods(SystemBuilder *builder, const Setup *setup, Diagnostics *diag);
// Adds the series, if the study names it or it is likely to be the faster.
bool choose_series(SystemBuilder *builder, const Setup *setup, Diagnostics *diag);
// Under `auto`, for a system whose steps may be cut short by instants that are known.
void choose_short_method(SystemBuilder *builder, const Setup *setup);
// And all that watches the `residuals`, which are locked.
void build_event_rules(SystemBuilder *builder, const ExprId *residuals);
// Once the record has its modes: the clocks' slots, and the kernels for instants.
void build_instants(SystemBuilder *builder);
// Once the guards have their samples and slots.
void build_switches(SystemBuilder *builder);
// By state, for the mass matrix; NULL without constraints.
ExprId *least_pivots(const SystemBuilder *builder);
void build_projection(SystemBuilder *builder);
void build_jacobian(SystemBuilder *builder, const ExprId *residuals);
void build_observers(SystemBuilder *builder, int pass, const Reducer *extra, int extra_count);
// For the `outputs` of each level. `observer_of` is by the index of an INTEGRAL leaf.
void build_excerpts(SystemBuilder *builder, const Bindings *outputs, const int *observer_of);
// Adds a trace's observers on a level of their own, and keeps the kernels that there are, which may
// be compiled. False, with nothing changed, if the observers have to be built anew.
bool extend_observers(SystemBuilder *builder, int pass, const Reducer *extra, int extra_count);
// The system's `explain`, with the builder as its context.
void diagnose(const void *context, const Failure *failure, Text *note);

#endif
