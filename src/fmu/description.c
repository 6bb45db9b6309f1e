// Follows the references of a description: to types, units, sizes, states and dependencies.
#include "fmu/declarations.h"
#include "syntax/characters.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const FMU_TYPE_NAMES[] = {"Float64", "Float32", "Int8",  "UInt8",  "Int16",   "UInt16",
                                      "Int32",   "UInt32",  "Int64", "UInt64", "Boolean", NULL};

// Beyond this, dependencies count as not given: arrays can make a short list a long one.
enum {
    MOST_DEPENDENCIES = 10000000,
    MOST_DIMENSIONS = 8,
    HIGHEST_DERIVATIVE = 4,
    LONGEST_ARRAY_NAME = 256
};

typedef struct Resolver {
    Archive *archive;
    Arena *arena;
    FmuDescription *fmu;
    Declarations found;
    NameMap by_reference; // of DeclaredVariable, in FMI 3
    long dependency_count;
} Resolver;

static bool refuse_variable(Resolver *resolver, const DeclaredVariable *declared,
                            const char *fault) {
    return archive_fail(resolver->archive,
                        arena_printf(resolver->arena, "its variable '%s' %s",
                                     xml_attribute(declared->attributes, "name"), fault));
}

// FMI 2 counts the declarations from 1, and FMI 3 gives their references. NULL if there is none.
static DeclaredVariable *declared_as(const Resolver *resolver, double number) {
    if (resolver->fmu->version == 2) {
        const bool exists = number >= 1 && number <= resolver->found.variable_count;
        return exists ? &resolver->found.variables[(int)number - 1] : NULL;
    }
    char key[32];
    snprintf(key, sizeof key, "%.17g", number);
    return names_find(&resolver->by_reference, key);
}

static DeclaredVariable *unknown_of(const Resolver *resolver, Attributes unknown) {
    const char *key = resolver->fmu->version == 2 ? "index" : "valueReference";
    return declared_as(resolver, attribute_number(unknown, key, -1));
}

static FmuType type_of(const Resolver *resolver, const char *name) {
    const int type = names_index(FMU_TYPE_NAMES, name);
    if (strcmp(name, "Enumeration") == 0)
        return resolver->fmu->version == 2 ? FMU_INT32 : FMU_INT64;
    if (resolver->fmu->version == 3) return type < 0 ? FMU_NO_NUMBER : (FmuType)type;
    return strcmp(name, "Real") == 0      ? FMU_FLOAT64
           : strcmp(name, "Integer") == 0 ? FMU_INT32
           : type == FMU_BOOLEAN          ? FMU_BOOLEAN
                                          : FMU_NO_NUMBER;
}

// The attributes that give `name`: the variable's own, or else those of its declared type.
static Attributes giving(const Resolver *resolver, const DeclaredVariable *declared,
                         const char *name) {
    Attributes type =
        names_find(&resolver->found.types, xml_attribute(declared->typed, "declaredType"));
    return type && xml_attribute(declared->typed, name)[0] == '\0' ? type : declared->typed;
}

static double inherited(const Resolver *resolver, const DeclaredVariable *declared,
                        const char *name, double otherwise) {
    return attribute_number(giving(resolver, declared, name), name, otherwise);
}

// As a formula spells it.
static const char *name_in(Arena *arena, Attributes attributes) {
    const char *name = xml_attribute(attributes, "name");
    char *plain = arena_printf(arena, "%s", plain_spelling(arena, name, strlen(name)));
    for (char *at = plain; *at; at++) {
        if (*at == '`' || comment_starts(plain, (size_t)(at - plain))) *at = '_';
    }
    return plain;
}

// A derivative that declares no unit has that of its state, for each second.
static Unit unit_of(const Resolver *resolver, const DeclaredVariable *declared, int order,
                    FmuScale *scale) {
    const char *name = xml_attribute(giving(resolver, declared, "unit"), "unit");
    const DeclaredVariable *state =
        declared_as(resolver, attribute_number(declared->typed, "derivative", -1));
    if (name[0] == '\0' && state && order < HIGHEST_DERIVATIVE)
        return unit_of(resolver, state, order + 1, scale);
    const bool is_relative = order > 0 || inherited(resolver, declared, "relativeQuantity", 0) != 0;
    const Unit unit = fmu_unit(resolver->arena, name, names_find(&resolver->found.base_units, name),
                               is_relative, scale);
    if (order == 0 || unit.text[0] == '\0') return unit;
    const Dimension rate = dimension_product(unit.dimension, UNIT_SECOND.dimension, -order);
    return (Unit){dimension_text(resolver->arena, rate), 1, 0, rate, TURNING_NONE};
}

static FmuVariable variable_of(const Resolver *resolver, const DeclaredVariable *declared) {
    static const char *const CAUSALITIES[] = {
        "local", "parameter", "calculatedParameter", "structuralParameter",
        "input", "output",    "independent",         NULL};
    const int causality =
        names_index(CAUSALITIES, xml_attribute(declared->attributes, "causality"));
    const char *variability = xml_attribute(declared->attributes, "variability");
    FmuVariable variable = {.name = name_in(resolver->arena, declared->attributes),
                            .description = xml_attribute(declared->attributes, "description"),
                            .type = type_of(resolver, declared->type),
                            .causality = causality < 0 ? CAUSALITY_LOCAL : (Causality)causality,
                            .is_constant = strcmp(variability, "constant") == 0,
                            .nominal = fabs(inherited(resolver, declared, "nominal", 1)),
                            .minimum = inherited(resolver, declared, "min", -INFINITY),
                            .maximum = inherited(resolver, declared, "max", INFINITY),
                            .state = -1,
                            .need_count = -1};
    const bool is_parameter = causality >= CAUSALITY_PARAMETER && causality <= CAUSALITY_STRUCTURAL;
    variable.is_continuous = variable.type <= FMU_FLOAT32 && !is_parameter &&
                             (variability[0] == '\0' || strcmp(variability, "continuous") == 0);
    variable.has_start = !variable.is_constant && xml_attribute(declared->typed, "start")[0] &&
                         strcmp(xml_attribute(declared->attributes, "initial"), "calculated") != 0;
    variable.is_guess = strcmp(xml_attribute(declared->attributes, "initial"), "approx") == 0;
    variable.unit = unit_of(resolver, declared, 0, &variable.scale);
    variable.is_difference = variable.unit.dimension.power[BASE_K] != 0 &&
                             inherited(resolver, declared, "relativeQuantity", 0) != 0;
    return variable;
}

// Gives their product, or -1.
static double read_sizes(const Resolver *resolver, const DeclaredVariable *declared, int *sizes) {
    double count = declared->dimension_count > MOST_DIMENSIONS ? -1 : 1;
    for (int i = 0; i < declared->dimension_count && count >= 0; i++) {
        Attributes dimension = declared->dimensions[i];
        const DeclaredVariable *parameter = unknown_of(resolver, dimension);
        const double size = attribute_number(parameter ? parameter->typed : dimension, "start", -1);
        if (size < 0) return -1;
        sizes[i] = (int)fmin(size, FMU_MOST_VARIABLES + 1);
        count *= sizes[i];
    }
    return count;
}

// "A[1,2]": the last index runs fastest.
static const char *element_name(Arena *arena, const char *name, const int *sizes, int count,
                                int element) {
    if (count == 0) return name;
    int indices[MOST_DIMENSIONS] = {0};
    for (int i = count - 1; i >= 0; i--) {
        const div_t parts = div(element, sizes[i]);
        indices[i] = parts.rem + 1;
        element = parts.quot;
    }
    Text text = {0};
    text_printf(&text, "%.*s", LONGEST_ARRAY_NAME, name);
    for (int i = 0; i < count; i++) {
        text_printf(&text, "%c%d", i == 0 ? '[' : ',', indices[i]);
    }
    text_add(&text, "]");
    return text_keep(&text, arena);
}

// A single start value is that of all elements.
static void add_elements(Resolver *resolver, const DeclaredVariable *declared, const int *sizes,
                         FmuVariable whole) {
    FmuDescription *fmu = resolver->fmu;
    const char *starts = xml_attribute(declared->typed, "start");
    for (int i = 0; i < declared->size; i++) {
        const double start = next_listed_number(&starts);
        if (!isnan(start)) whole.start = start;
        FmuVariable *added = ARENA_PUSH(resolver->arena, fmu->variables, fmu->variable_count);
        *added = whole;
        added->element = i;
        added->name =
            element_name(resolver->arena, whole.name, sizes, declared->dimension_count, i);
    }
}

static bool add_variable(Resolver *resolver, DeclaredVariable *declared) {
    int sizes[MOST_DIMENSIONS] = {0};
    const double size = read_sizes(resolver, declared, sizes);
    const double reference = attribute_number(declared->attributes, "valueReference", -1);
    if (xml_attribute(declared->attributes, "name")[0] == '\0')
        return archive_fail(resolver->archive, "one of its variables has no name");
    if (reference < 0 || reference > UINT32_MAX)
        return refuse_variable(resolver, declared, "has no valueReference");
    if (size < 0) return refuse_variable(resolver, declared, "has a size that cannot be found");
    if (resolver->fmu->variable_count + size * (1 + declared->alias_count) > FMU_MOST_VARIABLES)
        return refuse_variable(resolver, declared,
                               "takes it past the limit of 1,000,000 variables");
    declared->first = resolver->fmu->variable_count;
    declared->size = (int)size;
    FmuVariable whole = variable_of(resolver, declared);
    whole.reference = (uint32_t)reference;
    whole.size = declared->size;
    add_elements(resolver, declared, sizes, whole);
    whole.alias_of = whole.name;
    for (int i = 0; i < declared->alias_count; i++) {
        whole.name = name_in(resolver->arena, declared->aliases[i]);
        if (whole.name[0] != '\0') add_elements(resolver, declared, sizes, whole);
    }
    return true;
}

static const DeclaredVariable *state_of(const Resolver *resolver, Attributes unknown) {
    const DeclaredVariable *rate = unknown_of(resolver, unknown);
    return rate ? declared_as(resolver, attribute_number(rate->typed, "derivative", -1)) : NULL;
}

static bool find_states(Resolver *resolver) {
    FmuDescription *fmu = resolver->fmu;
    for (int i = 0; i < resolver->found.derivatives.count; i++) {
        const DeclaredVariable *state = state_of(resolver, resolver->found.derivatives.items[i]);
        if (!state && !fmu->identifiers[FMU_EXCHANGE]) continue;
        if (!state)
            return archive_fail(resolver->archive, "one of its derivatives belongs to no state");
        for (int k = 0; k < state->size; k++) {
            FmuVariable *variable = &fmu->variables[state->first + k];
            if (variable->state >= 0)
                return refuse_variable(resolver, state, "has two derivatives");
            variable->state = fmu->state_count;
            *ARENA_PUSH(resolver->arena, fmu->states, fmu->state_count) = variable;
        }
    }
    return true;
}

// Gives their number, or -1 if the FMU does not say.
static int read_needs(Resolver *resolver, Attributes unknown, int **states, bool *inputs) {
    bool listed = false;
    for (int i = 0; unknown[i]; i += 2) {
        listed = listed || strcmp(unknown[i], "dependencies") == 0;
    }
    int count = 0;
    for (const char *at = xml_attribute(unknown, "dependencies"); listed && *at;) {
        const DeclaredVariable *needed = declared_as(resolver, next_listed_number(&at));
        resolver->dependency_count += needed ? needed->size : 0;
        listed = resolver->dependency_count < MOST_DEPENDENCIES;
        for (int k = 0; listed && needed && k < needed->size; k++) {
            const FmuVariable *variable = &resolver->fmu->variables[needed->first + k];
            if (variable->state >= 0)
                *ARENA_PUSH(resolver->arena, *states, count) = variable->state;
            *inputs = *inputs || variable->causality == CAUSALITY_INPUT;
        }
    }
    *inputs = *inputs || !listed;
    return listed ? count : -1;
}

static void find_dependencies(Resolver *resolver, AttributeList unknowns, bool of_rates) {
    for (int i = 0; i < unknowns.count && resolver->dependency_count < MOST_DEPENDENCIES; i++) {
        const DeclaredVariable *owner = of_rates ? state_of(resolver, unknowns.items[i])
                                                 : unknown_of(resolver, unknowns.items[i]);
        int *states = NULL;
        bool inputs = false;
        const int count = read_needs(resolver, unknowns.items[i], &states, &inputs);
        resolver->dependency_count += owner ? owner->size : 0;
        for (int k = 0; owner && k < owner->size; k++) {
            FmuVariable *variable = &resolver->fmu->variables[owner->first + k];
            if (!of_rates) {
                variable->ignores_inputs = !inputs;
                continue;
            }
            variable->needs = states;
            variable->need_count = count;
            variable->rate_needs_inputs = inputs;
        }
    }
}

bool fmu_describe(Archive *archive, Arena *arena, FmuDescription *description) {
    Resolver resolver = {.archive = archive, .arena = arena, .fmu = description};
    Declarations *found = &resolver.found;
    if (!fmu_read_declarations(archive, arena, description, found)) return false;
    for (int i = 0; i < found->variable_count && description->version == 3; i++) {
        const double reference =
            attribute_number(found->variables[i].attributes, "valueReference", NAN);
        if (reference >= 0)
            names_put(arena, &resolver.by_reference, arena_printf(arena, "%.17g", reference),
                      &found->variables[i]);
    }
    for (int i = 0; i < found->variable_count; i++) {
        if (!add_variable(&resolver, &found->variables[i])) return false;
    }
    if (!find_states(&resolver)) return false;
    find_dependencies(&resolver, found->derivatives, true);
    find_dependencies(&resolver, found->outputs, false);
    for (int i = 0; i < found->indicators.count; i++) {
        const DeclaredVariable *indicator = unknown_of(&resolver, found->indicators.items[i]);
        if (description->indicator_count <= FMU_MOST_INDICATORS)
            description->indicator_count += indicator ? indicator->size : 1;
    }
    return description->indicator_count <= FMU_MOST_INDICATORS ||
           archive_fail(archive, "it has more than the limit of 20,000 event indicators");
}
