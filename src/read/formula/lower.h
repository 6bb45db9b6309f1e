// Trees into nodes of the graph. The first error sets `failed`; from then on every function here
// says nothing more and gives a harmless value, so callers need only look at `failed` at the end.
#ifndef SWEEP_READ_FORMULA_LOWER_H
#define SWEEP_READ_FORMULA_LOWER_H

#include "base/names.h"
#include "model/model.h"
#include "read/formula/table.h"
#include "read/formula/value.h"
#include "sheet/sheet.h"
#include "syntax/document.h"
#include "syntax/tree.h"

enum {
    MAX_STATES = 20000,
    MAX_FORMULA_DEPTH = 2500, // through definitions and calls
    MAX_EXPANSION = 5000000,  // parts of formulas, once every call is written out
    MAX_NODES = 4000000,
};

// What a formula may depend on.
typedef enum Realm {
    REALM_PARAMETERS,
    REALM_MOTION,  // parameters, time and states: the model's formulas
    REALM_RESULTS, // parameters, measures and measure functions
    REALM_SIGNAL,  // all of these: the argument of a measure function
} Realm;

typedef enum SymbolKind {
    SYMBOL_PARAMETER,
    SYMBOL_DEFINITION,
    SYMBOL_INPUT,
    SYMBOL_STATE,
    SYMBOL_MEASURE,
    SYMBOL_LOCAL, // an argument, a loop's variable or a member of a group
    SYMBOL_FUNCTION,
    SYMBOL_GROUP,
    SYMBOL_TABLE,
} SymbolKind;

typedef enum SymbolProgress { PROGRESS_WAITING, PROGRESS_BUSY, PROGRESS_DONE } SymbolProgress;

typedef struct Symbol {
    SymbolKind kind;
    const char *name;
    Key key;
    const Entry *entry;
    const Tree *tree;
    struct Symbol *replaces; // the declaration that this one overrides
    struct Symbol *needs;    // while busy, the symbol that it is waiting for
    SymbolProgress progress;
    Value value;
    int index;              // of a state, an input, or a parameter's axis (-1 if it has none)
    const Unit *given_unit; // of a parameter's latest value; `value` has the first declaration's
    double declared;        // SI, of a parameter that is an axis; NaN if it is a formula of others
    int order;              // a state's highest derivative; its lower ones follow it in the model
    ExprId shift;           // added to a parameter, so that derivatives by it can be taken
    bool used;
    bool from_sheet;
    bool mentions_energy;
    const Tree *omitted_jump; // a formula that can jump, and whose derivative this one has
    unsigned scanned;         // while states are being found: a bit for each number of primes
    int scanned_side;
    int vector_size, sized_in; // 0 for a single value, as far as was known in that sizing round
    struct Symbol *members;    // of a group
    int member_count;
    Table *table;
    const struct FmuVariable *fmu_variable; // if only the FMU can give it a value
} Symbol;

typedef struct Scope {
    Realm realm;
    Symbol *locals;
    int local_count;
    const struct Scope *outer; // whose locals are seen too
    bool in_loop;
} Scope;

typedef struct Lowerer Lowerer;

// How the study adds its measure functions.
typedef struct CallHook {
    bool (*knows)(const Tree *call);
    Value (*lower)(void *context, const Scope *scope, const Tree *call);
    void (*offer_names)(Spelling *spelling);
    // A condition on parameters that every run of the design must meet.
    void (*require)(void *context, ExprId condition, const char *text, Span span);
    void *context;
} CallHook;

// How parts and indices are written out in what has been parsed; see read/expand.
typedef struct NameExpander NameExpander;
typedef struct ExpansionHook {
    void (*expand)(Lowerer *lowerer, Tree *tree);
    void (*expand_key)(Lowerer *lowerer, Key *key, bool may_be_function);
    NameExpander *expander;
} ExpansionHook;

struct Lowerer {
    Arena *arena;
    Diagnostics *diag;
    Graph *graph;
    Model *model;
    bool failed;
    bool strict_units;
    // Time is in seconds only if a unit of the model involves time, or if the model has some unit
    // and so has the study's `stop`. Otherwise x' = -x would be a mistake.
    bool has_units, has_unit_of_time, stop_has_unit;

    NameMap values;      // of Symbol
    NameMap functions;   // of Symbol: functions, groups and tables
    NameMap events;      // of int, the event's place in the model
    NameMap reactions;   // of Value, by constraint
    NameMap differences; // the names that an FMU declares as differences of temperatures
    NameMap warned;      // places already warned about
    Symbol **symbols;    // in file order
    int symbol_count;
    const Table **tables; // those read so far
    int table_count;
    const Sheet **sheets; // that tables were read from
    int sheet_count;
    CallHook hook;
    ExpansionHook expansion_hook;
    Value (*lower_fmu_variable)(Lowerer *lowerer, Symbol *symbol, Span used_at);
    ExprId outcome;
    ExprId start; // the study's, like `seed`
    uint64_t seed;
    bool has_vectors;
    int sizing_round;       // a new one begins when more names may have become vectors
    ExprId *without_shifts; // if any symbol has a shift: zero for the PARAMETER leaves of those
    Span empty_check;       // the range of one that it leaves without any copy

    Value *state_values;
    OpenDimension *state_dimensions; // what formulas have revealed of each state so far
    ExprId *state_slopes;            // the time derivative of each state: a state, a rate or zero
    ExprId *explicit_rates;          // f where a state's equation reads x' = f, else EXPR_NONE
    ExprId *integrands;              // of the INTEGRAL leaves
    int state_room; // in the arrays by state, once an FMU adds states as formulas name them

    Symbol *current; // the innermost symbol being lowered
    int depth;
    long expansion;
    int energy_mentions;
    bool quiet;   // errors set `failed`, but are not reported
    bool probing; // a function that nothing calls is being checked on made-up arguments
};

// Reports the first error only. Gives a zeroed value.
__attribute__((format(printf, 3, 4))) Value lower_error(Lowerer *lowerer, Span span,
                                                        const char *format, ...);
// Warns once for each place.
__attribute__((format(printf, 3, 4))) void lower_warning(Lowerer *lowerer, Span span,
                                                         const char *format, ...);

// True, after an error, if the model is an FMU. `feature` is what needs its formulas.
bool lower_needs_formulas(Lowerer *lowerer, Span span, const char *feature);
// Refuses to give a value, or another meaning, to a symbol with an `fmu_variable`.
void lower_refuse_fmu_name(Lowerer *lowerer, const Symbol *symbol, Span span);

// One number, never a group.
Value lower(Lowerer *lowerer, const Scope *scope, const Tree *tree);
Value lower_in(Lowerer *lowerer, Realm realm, const Tree *tree);
// Refuses a formula that is not true or false.
ExprId lower_condition(Lowerer *lowerer, const Scope *scope, const Tree *tree);
// A step, a band or a tolerance, in which degC is a difference.
Value lower_deviation(Lowerer *lowerer, const Scope *scope, const Tree *tree);
// A formula that must be finite and the same in every run.
double lower_constant(Lowerer *lowerer, const Tree *tree);
// A value for something declared like `declared`, which messages call `name`. Refuses a bare
// number for a scaled unit, a unit of the wrong kind, and "0.5 g" where it could be 0.5*g.
Value lower_given(Lowerer *lowerer, const Scope *scope, const Tree *tree, Value declared,
                  const char *name);
// A symbol's value, lowered when first asked for.
Value lower_symbol(Lowerer *lowerer, Symbol *symbol, Span used_at);

// Writes out the parts and indices in a tree that was parsed in some other way. It may be NULL.
void lower_expand(Lowerer *lowerer, Tree *tree);
// These parse and expand, and give the number 0 or an empty list after an error.
const Tree *lower_parse(Lowerer *lowerer, Span text, UnitStyle style);
const Tree *lower_parse_list(Lowerer *lowerer, Span text, UnitStyle style);
// `forms` says what the key may have besides a name.
enum { KEY_PLAIN = 0, KEY_PRIMES = 1, KEY_UNIT = 2, KEY_ARGUMENTS = 4 };
Key lower_key(Lowerer *lowerer, Span text, unsigned forms);

// Whether formulas of the motion know a function of this name. If `only_reserved`, one that no file
// may give another meaning.
bool lower_is_built_in(const char *name, bool only_reserved);
// Refuses a call with too few or too many arguments, or a keyword not among `keywords` (which
// ends in NULL, or is NULL). `usage` shows a right call.
bool lower_check_call(Lowerer *lowerer, const Tree *call, int least, int most,
                      const char *const *keywords, const char *usage);

// The state x, x', ... with this many primes, or -1.
int lower_find_state(const Lowerer *lowerer, const char *name, int primes);
// The same for a name that must be a state; reports it if it is none.
int lower_need_state(Lowerer *lowerer, const char *name, int primes, Span span);
// The columns of the table that `tree` names, in SI; NULL after an error.
const Table *lower_need_table(Lowerer *lowerer, const Tree *tree);
// Adds an event to the model, and gives its place.
int lower_add_event(Lowerer *lowerer, Event event);
// The event that `tree` names; -1 after an error.
int lower_need_event(Lowerer *lowerer, const Tree *tree);

#endif
