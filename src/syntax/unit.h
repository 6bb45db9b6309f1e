// Units and dimensions.
#ifndef SWEEP_SYNTAX_UNIT_H
#define SWEEP_SYNTAX_UNIT_H

#include "base/arena.h"

#include <stdbool.h>

enum { BASE_KG, BASE_M, BASE_S, BASE_A, BASE_K, BASE_MOL, BASE_COUNT };

// Powers of the SI base units. An angle is a pure number.
typedef struct Dimension {
    float power[BASE_COUNT];
} Dimension;

// What a rate counts. Hz and rad/s have one dimension, and differ by 2 pi.
typedef enum Turning { TURNING_NONE, TURNING_ANGLE, TURNING_CYCLES } Turning;

typedef struct Unit {
    const char *text; // as the user wrote it; "" for none
    double factor;    // SI = value*factor + offset
    double offset;
    Dimension dimension;
    Turning turning;
} Unit;

extern const Unit UNIT_NONE;
extern const Unit UNIT_SECOND;
extern const Unit UNIT_HERTZ;
extern const Unit UNIT_RADIAN_PER_SECOND;

double unit_to_si(const Unit *unit, double value);
double unit_from_si(const Unit *unit, double value);

// Reads "kg*m^2", "J/(kg K)" or "°C", and keeps `text`. Gives NULL, or why it is no unit.
const char *unit_parse(Arena *arena, const char *text, Unit *unit);
// Whether it has a factor or an offset.
bool unit_is_scaled(const Unit *unit);
// Why two units of one dimension, such as Hz and rad/s, cannot stand for each other; or NULL.
const char *unit_clash(const Unit *a, const Unit *b);
// The same for a value that replaces a declared one, which also rules out 1/s for rpm.
const char *unit_clash_given(const Unit *given, const Unit *declared);
// The unit without factor or offset that measures the same: rad for deg, K for degC.
Unit unit_coherent(Arena *arena, const Unit *unit);

// a times b to a power.
Dimension dimension_product(Dimension a, Dimension b, double power);
bool dimension_equal(Dimension a, Dimension b);
bool dimension_is_pure(Dimension dimension);
// "N", "m/s^2" or "1".
const char *dimension_text(Arena *arena, Dimension dimension);

#endif
