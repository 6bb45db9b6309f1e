// The numbers that an axis is given, in its unit.
#ifndef SWEEP_READ_STUDY_DESIGN_VALUES_H
#define SWEEP_READ_STUDY_DESIGN_VALUES_H

#include "read/formula/lower.h"
#include "study/study.h"

typedef struct AxisReader {
    Lowerer *lowerer;
    Axis *axis;
    Value declared;
    const Unit *shared; // the unit of bare numbers, or NULL
} AxisReader;

// A step or a deviation is a difference.
double read_axis_value(const AxisReader *reader, const Tree *given, bool is_difference);

// All but the first argument of normal or lognormal, and of triangular.
void read_bell(const AxisReader *reader, Axis *axis, const Tree *call);
void read_triangle(const AxisReader *reader, Axis *axis, const Tree *call);

#endif
