// From the entries of a model's sections to a Model.
#ifndef SWEEP_READ_MODEL_BUILD_H
#define SWEEP_READ_MODEL_BUILD_H

#include "read/formula/lower.h"

// Declares a name. One from an earlier file is replaced; one from the same file is a duplicate.
// A definition with arguments becomes a function. NULL after an error.
Symbol *model_declare(Lowerer *lowerer, SymbolKind kind, const Entry *entry);
// [define name(arguments)]
void model_declare_group(Lowerer *lowerer, const Section *section);

typedef struct ModelEntries {
    Entries energy, forces, constraints, initial, events, tolerances; // merged by name
    Entries equations; // of all files, the model's first
} ModelEntries;

// An equation as it was written.
typedef struct EquationTree {
    const Entry *entry;
    const Tree *left, *right;
    bool removes; // x' = none
} EquationTree;

// What is known of a model once all its names are.
typedef struct ModelTrees {
    ModelEntries entries;
    EquationTree *equations;
    int equation_count;
    const Tree *coordinates; // a list of names, or NULL
    const Tree **initial;    // these four by entry
    const Tree **forces, **constraints;
    EventTree *events;
} ModelTrees;

// Parses the entries, and declares the states, the energies and the events.
ModelTrees model_declare_states(Lowerer *lowerer, const ModelEntries *entries);
// What a model needs to know of the study.
typedef struct RunSettings {
    ExprId start, stop, rtol;
} RunSettings;
// Lowers all of the model.
void model_build(Lowerer *lowerer, const ModelTrees *trees, const RunSettings *settings);
// The v of guess(v), or else the tree itself.
const Tree *tree_unguessed(const Lowerer *lowerer, const Tree *tree);
// Warns of, or refuses, what turned out to be used by nothing. Call it when all is lowered.
void model_check_unused(Lowerer *lowerer);
// `value`, but NaN wherever it leaves the range of a table.
ExprId model_guard_tables(Lowerer *lowerer, ExprId value);
// That the first column of a table increases, where that depends on the run; else EXPR_ONE.
ExprId model_table_order(Lowerer *lowerer, const Table *table);

// The stages of the two above, in files of their own.
// Notes whether a formula of the model has units.
void note_units(Lowerer *lowerer, const Tree *tree);
void find_states(Lowerer *lowerer, ModelTrees *trees);
void build_equations(Lowerer *lowerer, const ModelTrees *trees);
void build_lagrange(Lowerer *lowerer, const ModelTrees *trees);
// Notes the coordinates and the constraints. Gives each entry's left side minus its right.
Value *lower_constraints(Lowerer *lowerer, const ModelTrees *trees);
// The same, and then the first of the passes; the second follows the equations and events.
void prepare_mechanism(Lowerer *lowerer, const ModelTrees *trees, const RunSettings *settings);
void complete_mechanism(Lowerer *lowerer, const RunSettings *settings);
void build_events(Lowerer *lowerer, const ModelTrees *trees);
// Refuses a condition that no crossing can be found for.
void check_trigger(Lowerer *lowerer, ExprId condition, Span span);
// How many members a formula has if it is a vector, else 0.
int vector_size(Lowerer *lowerer, const Tree *tree);
// For v.x, where v = vec(a, b), the tree of a; else NULL.
const Tree *vector_member_named(const Lowerer *lowerer, const Tree *tree);
bool is_vector_parameter(const Lowerer *lowerer, const char *name);
void replace_vector_parameter(Lowerer *lowerer, const char *name, const Entry *entry);
// The vectors among the parameters and inputs, and then those in the other sections.
void split_vector_values(Lowerer *lowerer);
void split_vector_entries(Lowerer *lowerer, ModelTrees *trees);
Symbol *add_symbol(Lowerer *lowerer, SymbolKind kind, const Entry *entry, Key key);

#endif
