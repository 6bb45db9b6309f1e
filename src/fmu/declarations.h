// modelDescription.xml as it was written, before its references are followed.
#ifndef SWEEP_FMU_DECLARATIONS_H
#define SWEEP_FMU_DECLARATIONS_H

#include "fmu/description.h"

// An XML element's attributes: name, value, ..., NULL.
typedef const char **Attributes;

// An element of ModelVariables.
typedef struct DeclaredVariable {
    Attributes attributes;
    Attributes typed; // of the element that names its type: the same one in FMI 3
    const char *type;
    Attributes *dimensions, *aliases;
    int dimension_count, alias_count;
    int first, size; // among the description's variables
} DeclaredVariable;

typedef struct AttributeList {
    Attributes *items;
    int count;
} AttributeList;

typedef struct Declarations {
    DeclaredVariable *variables;
    int variable_count;
    NameMap types;      // of Attributes
    NameMap base_units; // of Attributes, by the unit's name
    AttributeList derivatives, outputs, indicators;
} Declarations;

// Also fills in what the description says of the FMU as a whole. False after an error.
bool fmu_read_declarations(Archive *archive, Arena *arena, FmuDescription *description,
                           Declarations *declarations);

// `otherwise` if it is absent, or no number.
double attribute_number(Attributes attributes, const char *name, double otherwise);
// The next of a list of numbers or truths, or NaN. Moves `*text` past it.
double next_listed_number(const char **text);

// The unit of this name, which `base` defines unless it is NULL, and how to convert from it.
Unit fmu_unit(Arena *arena, const char *name, Attributes base, bool is_relative, FmuScale *scale);

#endif
