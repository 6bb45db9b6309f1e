// The rules of units and dimensions, applied as formulas are lowered.
#ifndef SWEEP_READ_FORMULA_QUANTITY_H
#define SWEEP_READ_FORMULA_QUANTITY_H

#include "read/formula/lower.h"

Value value_in_unit(ExprId id, const Unit *unit);
Value value_pure(ExprId id);
Value value_truth(ExprId id);
// Another formula of the same kind as `like`.
Value value_like(Value like, ExprId id);
// Seconds to a power, where time is known to be in seconds.
OpenDimension time_dimension(const Lowerer *lowerer, double power);
// a times b to a power.
OpenDimension open_dimension_product(Lowerer *lowerer, OpenDimension a, OpenDimension b,
                                     double power);
// The dimension that a value has as a factor.
OpenDimension factor_dimension(Value value);
// The unit to show a value in: as declared, else SI where its dimension is known, else none.
Unit value_unit(Lowerer *lowerer, Value value);

// A value with the place where it was written.
typedef struct Operand {
    Value value;
    Span span;
} Operand;

// Checks two values that are compared or stand for each other, and gives what is known of both,
// with the id of `a`.
Value quantity_match(Lowerer *lowerer, Operand a, Operand b);
// The same for a + b or a - b.
Value quantity_add(Lowerer *lowerer, Operand a, Operand b, bool subtract);
// Checks a tolerance or band on `subject`.
void quantity_match_deviation(Lowerer *lowerer, Operand subject, Operand deviation);
// Why a column in this unit cannot hold the value; or NULL.
const char *quantity_column_fault(Lowerer *lowerer, Value value, const Unit *unit);
// Checks a value given for `name`, which was declared like `declared`.
void quantity_give(Lowerer *lowerer, Value declared, const char *name, Operand given);
// Checks the unit in which a value is to be shown.
Value quantity_label(Lowerer *lowerer, Operand operand, const Key *key);
// Checks that two dimensions agree. `what` names the two things.
OpenDimension quantity_agree(Lowerer *lowerer, OpenDimension a, OpenDimension b, Span span,
                             const char *what);
void quantity_need_pure(Lowerer *lowerer, Operand operand, const char *what);

#endif
