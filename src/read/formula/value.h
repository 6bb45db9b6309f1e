// A lowered formula, with what is known of its unit and dimension.
#ifndef SWEEP_READ_FORMULA_VALUE_H
#define SWEEP_READ_FORMULA_VALUE_H

#include "expr/graph.h"
#include "syntax/unit.h"

// A dimension as far as it is known: `base`, times a power of one state's that is still open.
typedef struct OpenDimension {
    bool known;
    Dimension base;
    int open_state;
    float open_power; // 0 if no state is open
} OpenDimension;

typedef enum Literal {
    LITERAL_NONE,
    LITERAL_BARE,      // made of numbers alone: pure as a factor, of any dimension as a term
    LITERAL_IN_SI,     // the same, but plainly in SI: it has pi or a pure formula as a factor
    LITERAL_WITH_UNIT, // one number and its unit
} Literal;

typedef struct Group Group;

// A zeroed Value is the number 0, of unknown dimension.
typedef struct Value {
    ExprId id; // SI
    OpenDimension dimension;
    const Unit *unit; // the unit it was declared in, or NULL
    Literal literal;
    bool unit_inherited; // as a state from its starting value: a bare number then only warns
    bool is_argument; // a bare number passed to a function may have any dimension, even as a factor
    bool is_truth;
    bool is_difference; // of two absolute temperatures
    bool is_phase;      // in radians, though people think of it in degrees
    const Group *group; // if it has named members instead of an id
} Value;

struct Group {
    const char **names;
    Value *members;
    int count;
    bool is_vector; // it then only meets vectors of its own size
};

#endif
