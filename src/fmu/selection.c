#include "fmu/selection.h"

#include <math.h>

// X(type, C type, least, beyond the greatest)
#define WHOLE_TYPES(X)                                                                             \
    X(FMU_INT8, int8_t, -0x1p7, 0x1p7)                                                             \
    X(FMU_UINT8, uint8_t, 0, 0x1p8)                                                                \
    X(FMU_INT16, int16_t, -0x1p15, 0x1p15)                                                         \
    X(FMU_UINT16, uint16_t, 0, 0x1p16)                                                             \
    X(FMU_INT32, int32_t, -0x1p31, 0x1p31)                                                         \
    X(FMU_UINT32, uint32_t, 0, 0x1p32)                                                             \
    X(FMU_INT64, int64_t, -0x1p63, 0x1p63)                                                         \
    X(FMU_UINT64, uint64_t, 0, 0x1p64)                                                             \
    X(FMU_BOOLEAN, uint8_t, 0, 2)

typedef struct TypedSelection {
    FmuType type;
    FmuType stored;              // a truth of FMI 2 is an int
    const char *getter, *setter; // the names of the functions, for notes
    uint32_t *references;
    size_t reference_count, value_count;
    void *values;
    FmuPorts ports;
    size_t *positions; // by port: among the values
} TypedSelection;

static double load_value(const TypedSelection *own, size_t position) {
    switch (own->stored) {
#define LOAD(name, type, least, beyond)                                                            \
    case name: return (double)((const type *)own->values)[position];
        WHOLE_TYPES(LOAD)
#undef LOAD
    case FMU_FLOAT32: return ((const float *)own->values)[position];
    default: return ((const double *)own->values)[position];
    }
}

// False if the type cannot hold it.
static bool store_value(const TypedSelection *own, size_t position, double value) {
    if (own->type > FMU_FLOAT32 && value != floor(value)) return false;
    if (own->type == FMU_BOOLEAN && value != 0 && value != 1) return false;
    switch (own->stored) {
#define STORE(name, type, least, beyond)                                                           \
    case name:                                                                                     \
        if (value < (least) || value >= (beyond)) return false;                                    \
        ((type *)own->values)[position] = (type)value;                                             \
        break;
        WHOLE_TYPES(STORE)
#undef STORE
    case FMU_FLOAT32: ((float *)own->values)[position] = (float)value; break;
    default: ((double *)own->values)[position] = value;
    }
    return !isnan(value);
}

// An array has one reference for all its values.
static void lay_out(Arena *arena, TypedSelection *own) {
    NameMap arrays = {0};
    size_t *firsts = ARENA_NEW(arena, size_t, own->ports.count);
    own->positions = ARENA_NEW(arena, size_t, own->ports.count);
    const FmuVariable **wholes = ARENA_NEW(arena, const FmuVariable *, own->ports.count);
    for (int i = 0; i < own->ports.count; i++) {
        const FmuVariable *variable = own->ports.items[i].variable;
        const char *key = arena_printf(arena, "%u", variable->reference);
        size_t *first = variable->size > 1 ? names_find(&arrays, key) : NULL;
        if (!first || wholes[first - firsts]->size != variable->size) {
            wholes[own->reference_count] = variable - variable->element;
            first = &firsts[own->reference_count];
            *first = own->value_count;
            names_put(arena, &arrays, key, first);
            *ARENA_PUSH(arena, own->references, own->reference_count) = variable->reference;
            own->value_count += (size_t)variable->size;
        }
        own->positions[i] = *first + (size_t)variable->element;
    }
    own->values = ARENA_NEW(arena, double, own->value_count);
    for (size_t i = 0; i < own->reference_count; i++) {
        for (int k = 0; k < wholes[i]->size; k++) {
            store_value(own, firsts[i] + (size_t)k, wholes[i][k].start);
        }
    }
}

FmuSelection fmu_select(Arena *arena, int version, FmuPorts ports) {
    FmuSelection selection = {0};
    for (FmuType type = 0; type < FMU_NO_NUMBER; type++) {
        TypedSelection own = {.type = type,
                              .stored = version == 2 && type == FMU_BOOLEAN ? FMU_INT32 : type};
        for (int i = 0; i < ports.count; i++) {
            if (ports.items[i].variable->type == type)
                *ARENA_PUSH(arena, own.ports.items, own.ports.count) = ports.items[i];
        }
        if (own.ports.count == 0) continue;
        const char *noun = version == 3 || type == FMU_BOOLEAN ? FMU_TYPE_NAMES[type]
                           : type == FMU_INT32                 ? "Integer"
                                                               : "Real";
        own.getter = arena_printf(arena, "Get%s", noun);
        own.setter = arena_printf(arena, "Set%s", noun);
        lay_out(arena, &own);
        *ARENA_PUSH(arena, selection.types, selection.type_count) = own;
    }
    return selection;
}

static int transfer(FmuInstance *instance, const TypedSelection *own, bool sets) {
    if (fmu_failed(instance)) return FMI_ERROR;
    const FmuLibrary *library = &instance->library;
    const Fmi2Transfer two = (sets ? library->two.set : library->two.get)[own->type];
    const Fmi3Transfer three = (sets ? library->three.set : library->three.get)[own->type];
    void *component = instance->component;
    if (two) return two(component, own->references, own->reference_count, own->values);
    if (three)
        return three(component, own->references, own->reference_count, own->values,
                     own->value_count);
    fmu_fail(instance, "the FMU's binary lacks the function that would %s '%s'",
             sets ? "set" : "read", own->ports.items[0].variable->name);
    return FMI_ERROR;
}

void fmu_get(FmuInstance *instance, FmuSelection selection, double *values) {
    for (int k = 0; k < selection.type_count; k++) {
        const TypedSelection *own = &selection.types[k];
        const int status = transfer(instance, own, false);
        const bool declined = status == FMI_DISCARD && instance->interface == FMU_EXCHANGE;
        const bool got = !declined && fmu_check(instance, status, own->getter);
        for (int i = 0; i < own->ports.count; i++) {
            const FmuPort port = own->ports.items[i];
            const double value = got ? load_value(own, own->positions[i]) : NAN;
            values[port.place] =
                own->type == FMU_BOOLEAN && got ? value != 0 : fmu_to_si(port.variable, value);
        }
    }
}

void fmu_set(FmuInstance *instance, FmuSelection selection, const double *values) {
    for (int k = 0; k < selection.type_count; k++) {
        const TypedSelection *own = &selection.types[k];
        for (int i = 0; i < own->ports.count; i++) {
            const FmuPort port = own->ports.items[i];
            const double value = fmu_from_si(port.variable, values[port.place]);
            if (!store_value(own, own->positions[i], value)) {
                fmu_fail(instance,
                         "the FMU's '%s' is of the type %s, and cannot be %.9g at t = %.9g",
                         port.variable->name, FMU_TYPE_NAMES[own->type], isnan(value) ? NAN : value,
                         instance->time);
            }
        }
        fmu_check(instance, transfer(instance, own, true), own->setter);
    }
}
