// What the files of this folder share. A contact's unknown is the INPUT leaf of its number until it
// has been solved for: the model's own inputs are spelt out by now.
#ifndef SWEEP_COMPILE_CONTACTS_INTERNAL_H
#define SWEEP_COMPILE_CONTACTS_INTERNAL_H

#include "compile/contacts/contacts.h"

typedef struct ContactFormulas {
    ExprId speed;
    ExprId origin; // to quote
    ExprId limit;  // of the unknown's size
    ExprId side;   // its slot, as a leaf
    ExprId sticks;
    int stictions;   // that act on it
    bool has_switch; // a comparison acts on it
    ExprId first_side, above, below;
    ExprId margin; // negative once its side no longer holds; and that, locked
    ExprId leaves;

    // Of a body at rest.
    int event; // else -1
    ExprId comparison, gap;
    ExprId holds;       // the rest of the event's condition
    Partials direction; // of the push, by state
} ContactFormulas;

struct ContactSet {
    ContactFormulas *items;
    int count;
    IndexTable by_speed;    // one more than the contact
    IndexTable by_switch;   // likewise, by comparison
    IndexTable images;      // by node of the equations: one more than what it has become
    IndexTable split_jumps; // likewise, before all else
    ExprId *unknowns;       // solved
    long work_left;         // in nodes; below zero, the formulas are given up unfinished
};

// A signal as a constant multiple of a speed, which is the same whichever way it is written.
typedef struct Multiple {
    ExprId speed, factor;
} Multiple;

// find.c
Multiple multiple_of(Graph *graph, ExprId signal);
// The state that a speed is made of, if it is only one, plus constants; else -1.
int only_state(const Graph *graph, ExprId speed);
// May rewrite the residuals, so that each jump that could slide is a comparison.
void find_two_sided(const SystemBuilder *builder, ContactSet *set, ExprId *residuals,
                    bool with_switches);

// rest.c
void find_floors(const SystemBuilder *builder, ContactSet *set);

// forces.c. Only `in_equations` do comparisons take their sides from the contacts.
void put_unknowns(Graph *graph, Arena *arena, ContactSet *set, ExprId *roots, int count,
                  bool in_equations);

// solve.c. Sets the unknowns and each contact's rates. False if they do not enter linearly,
// or take too much work.
bool solve_unknowns(const SystemBuilder *builder, ContactSet *set, const ExprId *residuals,
                    ExprId **rates);

#endif
