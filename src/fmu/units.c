// An FMU's units, as units that a study can write.
#include "fmu/declarations.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

// Exporters round the factors of units such as the degree.
static const double SAME_FACTOR = 1e-5;

// Modelica writes "kg.m2/s" and "m.s-1".
static bool parse_spelling(Arena *arena, const char *name, Unit *unit) {
    Text text = {0};
    for (const char *at = name; *at; at++) {
        const bool raises = (isdigit((unsigned char)*at) || *at == '-') && at > name &&
                            isalpha((unsigned char)at[-1]);
        if (raises) text_add(&text, "^");
        text_add_bytes(&text, *at == '.' ? "*" : strncmp(at, "Ohm", 3) == 0 ? "o" : at, 1);
    }
    return unit_parse(arena, text_keep(&text, arena), unit) == NULL && !strpbrk(name, "[]#;");
}

static bool means(const Unit *unit, Dimension dimension, FmuScale scale) {
    return dimension_equal(unit->dimension, dimension) &&
           fabs(unit->factor - scale.factor) <= SAME_FACTOR * scale.factor &&
           fabs(unit->offset - scale.offset) <= SAME_FACTOR * fabs(scale.offset);
}

static Dimension dimension_of(Attributes base) {
    static const char *const NAMES[BASE_COUNT] = {"kg", "m", "s", "A", "K", "mol"};
    static const double MOST_POWER = 100;
    Dimension dimension;
    for (int i = 0; i < BASE_COUNT; i++) {
        const double power = attribute_number(base, NAMES[i], 0);
        dimension.power[i] = (float)fmax(fmin(power, MOST_POWER), -MOST_POWER);
    }
    return dimension;
}

// The definition counts, not the name: Modelica's "1/min" is a revolution a minute.
static Unit defined_unit(Arena *arena, const char *name, Attributes base, FmuScale *scale) {
    static const char *const OTHER_NAMES[] = {"rpm", "deg", "L", "L/min", "km/h", "degC", NULL};
    const Dimension dimension = dimension_of(base);
    *scale = (FmuScale){attribute_number(base, "factor", 1), attribute_number(base, "offset", 0)};
    Unit unit;
    bool found = parse_spelling(arena, name, &unit) && means(&unit, dimension, *scale);
    for (int i = 0; OTHER_NAMES[i] && !found; i++) {
        found = !unit_parse(arena, OTHER_NAMES[i], &unit) && means(&unit, dimension, *scale);
    }
    if (found) *scale = (FmuScale){unit.factor, unit.offset};
    return found ? unit : (Unit){dimension_text(arena, dimension), 1, 0, dimension, TURNING_NONE};
}

Unit fmu_unit(Arena *arena, const char *name, Attributes base, bool is_relative, FmuScale *scale) {
    Unit unit = UNIT_NONE;
    if (base && base[0]) {
        unit = defined_unit(arena, name, base, scale);
    } else if (name[0] != '\0' && parse_spelling(arena, name, &unit)) {
        *scale = (FmuScale){unit.factor, unit.offset};
    } else {
        *scale = (FmuScale){0};
    }
    if (!isnormal(scale->factor) || scale->factor < 0 || !isfinite(scale->offset)) {
        *scale = (FmuScale){1, 0};
        return UNIT_NONE;
    }
    if (!is_relative || scale->offset == 0) return unit;
    scale->offset = 0;
    return unit_coherent(arena, &unit);
}
