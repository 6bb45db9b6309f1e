// Units and dimensions.
#ifndef SWEEP_SYNTAX_UNIT_H
#define SWEEP_SYNTAX_UNIT_H

#include <stdbool.h>

typedef struct Unit {
    const char *text; // as the user wrote it; "" for none
    double factor;    // SI = value*factor + offset
    double offset;
} Unit;

double unit_to_si(const Unit *unit, double value);
double unit_from_si(const Unit *unit, double value);

#endif
