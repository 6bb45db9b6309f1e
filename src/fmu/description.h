// What an FMU says of itself in modelDescription.xml, in the same terms for FMI 2 and 3.
#ifndef SWEEP_FMU_DESCRIPTION_H
#define SWEEP_FMU_DESCRIPTION_H

#include "base/names.h"
#include "sheet/xlsx/archive.h"
#include "syntax/unit.h"

#include <stdint.h>

enum { FMU_MOST_VARIABLES = 1000000, FMU_MOST_INDICATORS = 20000 };

// FMI 2 has only FLOAT64, INT32 and BOOLEAN.
typedef enum FmuType {
    FMU_FLOAT64,
    FMU_FLOAT32,
    FMU_INT8,
    FMU_UINT8,
    FMU_INT16,
    FMU_UINT16,
    FMU_INT32,
    FMU_UINT32,
    FMU_INT64,
    FMU_UINT64,
    FMU_BOOLEAN,
    FMU_NO_NUMBER, // a string, bytes or a clock
} FmuType;

// As FMI 3 spells them, up to FMU_NO_NUMBER. Ends in NULL.
extern const char *const FMU_TYPE_NAMES[];

typedef enum Causality {
    CAUSALITY_LOCAL,
    CAUSALITY_PARAMETER,
    CAUSALITY_CALCULATED,
    CAUSALITY_STRUCTURAL,
    CAUSALITY_INPUT,
    CAUSALITY_OUTPUT,
    CAUSALITY_INDEPENDENT,
} Causality;

// The FMU's number times the factor, plus the offset, is SI.
typedef struct FmuScale {
    double factor, offset;
} FmuScale;

// One number. An array of FMI 3 is a variable for each element, in the order of its values.
typedef struct FmuVariable {
    const char *name, *description;
    uint32_t reference;
    int element, size; // its place in its array, and how many that has; 0 and 1 for a scalar
    FmuType type;
    Causality causality;
    bool is_constant, is_continuous;
    bool has_start;          // that an importer may replace
    bool is_guess;           // that start only begins an iteration
    const char *alias_of;    // the name that FMI 3 gives it first, or NULL
    double start, nominal;   // as the FMU counts them
    double minimum, maximum; // likewise; infinite if there are none
    Unit unit;               // UNIT_NONE if it has none that can be understood
    bool is_difference;      // of temperatures
    FmuScale scale;
    int state; // its place among the continuous states, or -1
    // Of a state: the states that its rate depends on. Of both a state and an output: whether that,
    // or the output, may depend on an input. The count is -1 where the FMU does not say.
    const int *needs;
    int need_count;
    bool rate_needs_inputs, ignores_inputs;
} FmuVariable;

typedef enum FmuInterface { FMU_EXCHANGE, FMU_COSIMULATION, FMU_INTERFACES } FmuInterface;

typedef struct FmuDescription {
    int version; // 2 or 3
    const char *name, *description, *tool, *token;
    const char *identifiers[FMU_INTERFACES]; // NULL for an interface that is not offered
    bool needs_completed_steps, allows_any_step;
    double start, stop, tolerance, step; // of its default experiment; NaN where not given
    FmuVariable *variables;
    int variable_count;
    const FmuVariable **states;
    int state_count, indicator_count;
} FmuDescription;

// False after an error, which is reported through the archive.
bool fmu_describe(Archive *archive, Arena *arena, FmuDescription *description);

static inline double fmu_to_si(const FmuVariable *variable, double value) {
    return value * variable->scale.factor + variable->scale.offset;
}

static inline double fmu_from_si(const FmuVariable *variable, double value) {
    return (value - variable->scale.offset) / variable->scale.factor;
}

#endif
