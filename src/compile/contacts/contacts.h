// Gives a model's equations the forces of its contacts; see system/contacts.h.
//
// Each contact has one unknown, which enters the equations linearly: a friction's force, the share
// of a switch's two sides (Filippov), or the push of a floor along the direction of its bounces.
// Those of the contacts that stick are solved for together, so that no such speed changes.
#ifndef SWEEP_COMPILE_CONTACTS_CONTACTS_H
#define SWEEP_COMPILE_CONTACTS_CONTACTS_H

#include "compile/builder.h"

// Before the switches are locked, and once the builder has solved the residuals as they are.
// Rewrites them. False after an error.
bool add_contacts(SystemBuilder *builder, ExprId *residuals, Diagnostics *diag);
// Has formulas with the builder's states, and its RATE leaves, feel the same forces.
void feel_contacts(const SystemBuilder *builder, ExprId *roots, int count);
// The builder's equations while no body rests on a floor.
MassSystem equations_in_flight(const SystemBuilder *builder, Arena *arena);
// The same signal, as a loop of one round or none: kernels skip it while no lane rests.
ExprId only_while_resting(Graph *graph, ExprId signal, int side_slot);
// Among the switches of the events.
void lock_contacts(SystemBuilder *builder);
// Once the record has the tolerances.
void build_contacts(SystemBuilder *builder);

#endif
