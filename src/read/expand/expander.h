// Parts and indices are written out before the model is built, which then sees only plain names
// such as "cell(2).T(5)".
//
// Each copy of an entry keeps its text and place, and gets a Source of its own whose Instance says
// which part it is in and what its indices are. So whoever parses the entry through the lowerer
// gets the plain names, and a message about any stretch of it names the part and the index.
#ifndef SWEEP_READ_EXPAND_EXPANDER_H
#define SWEEP_READ_EXPAND_EXPANDER_H

#include "read/expand/expand.h"

enum {
    MAX_REPEATS = 1000000, // of one loop, and of all entries that loops and parts make
    MAX_INDICES = 32,      // of one name
    MAX_SPECIALIZED = 200000,
    MAX_EVALUATIONS = 20000000,
};

// A name that a loop or a function gives a meaning of its own.
typedef struct Binding {
    const char *name;
    bool is_index; // else it only hides the model's name, and has no value yet
    double value;
    const struct Binding *outer;
} Binding;

// What names mean in some stretch of text.
typedef struct Context {
    const char *prefix;  // of the part's names: "cell(2)."
    const char *outline; // the same without indices: "cell."
    const Binding *bindings;
} Context;

typedef struct Instance {
    Source source;
    Context context;
    // What parts contribute to this value: terms of a sum, or further items of a list.
    const Span *addends;
    int addend_count;
} Instance;

// A name that takes indices, or that of a part. Its members have them filled in: "T(3)".
typedef struct Family {
    uint32_t indices; // a bit for each argument that is one
    bool by_key;      // some entry's key gives it an index
    bool is_part;
} Family;

// Of two entries for a name, the one nearer to the study wins, and then the later one.
typedef struct Rank {
    int depth, order;
} Rank;

// An entry of [parameters], [define], [inputs] or [tables], as far as indices need it.
typedef struct Declaration {
    SymbolKind kind;
    const Entry *entry;
    const Section *group;  // instead of the entry
    const Tree *arguments; // of a function or group
    Rank rank;
    bool in_own_file;    // it is not only set from outside its part
    SymbolKind own_kind; // what it is there
    const Tree *tree;    // as written; parsed on first use
    SymbolProgress progress;
    bool is_known;
    double value;
    uint32_t explored; // the arguments that have been followed as indices
} Declaration;

// A function or group with its indices filled in, waiting to be declared.
typedef struct Specialized {
    Entry entry;
    Section group; // instead, if it has a name
} Specialized;

struct Expander {
    Lowerer *lowerer;
    Arena *arena;
    NameMap families;  // of Family, by outline
    NameMap values;    // of Declaration
    NameMap functions; // of Declaration
    NameMap specialized;
    Specialized *waiting;
    int waiting_count, declared_count;
    bool declaring;
    Counts *counts;
    Files *files;
    void (*check_section)(Lowerer *lowerer, const Section *section);
    long part_count, specialized_count, evaluation_count;
    long entry_count;     // that loops and parts have made
    long tree_count;      // parts of formulas that loops have made
    int depth;            // of the formula whose value is being found
    const Tree *obstacle; // the first thing found to have no value
};

extern const Context TOP_CONTEXT;

// contexts.c
Context context_of(Span span);
Context context_with(Arena *arena, Context context, const char *name, bool is_index, double value);
// With each of a list of names hiding the model's.
Context context_hiding(Arena *arena, Context context, const Tree *names);
const Binding *context_find(Context context, const char *name);
bool context_has_index(Context context);
const char *context_name(Arena *arena, Context context, const char *name);
Instance *instance_new(Arena *arena, const Source *file, Context context);
Span span_in(const Instance *instance, Span span);
Entry entry_in(Arena *arena, Entry entry, Context context);
// A group, whose arguments and members hide the names of `context`.
Section group_in(Arena *arena, Section group, const Tree *arguments, Context context);
// The dotted name that a name, member or call has without indices; NULL if it is none of these.
const char *outline_of(Arena *arena, Context context, const Tree *tree);
Family *family_of(const Expander *expander, Context context, const Tree *tree);
Family *family_declare(Expander *expander, const char *outline);
bool family_has_index(const Family *family, int argument);
bool tree_mentions(const Tree *tree, const char *name);
bool is_index_loop(const Tree *tree);
// NULL if it cannot be parsed. That is reported when the entry's turn comes.
Tree *parse_quietly(Arena *arena, Span text, UnitStyle style);

// indices.c. Unless `needed`, a value that is not known is no error.
bool index_value(Expander *expander, Context context, const Tree *tree, bool needed, double *value);
bool condition_value(Expander *expander, Context context, const Tree *tree, bool *holds);
// "T(3)" from "T" and the items of `call` that `indices` marks; NULL if one is not known.
const char *index_name(Expander *expander, Context context, const char *name, const Tree *call,
                       uint32_t indices, bool needed);
// The full name of a value, a part, or the function that a call calls. NULL if it has none.
const char *full_name(Expander *expander, Context context, const Tree *tree, bool needed);
const char *callee_name(Expander *expander, Context context, const Tree *call, bool needed);

// ranges.c
typedef struct Turns {
    Context *items;
    int count;
    bool is_known;
} Turns;
// One context for each turn of a loop and the loops inside it. More than `most` are refused.
Turns loop_turns(Expander *expander, Context context, const Tree *loop, bool needed, long most);
const Tree *loop_body(const Tree *loop);
// With the names of a loop and the loops inside it as indices of no particular value.
Context context_of_loop(Arena *arena, Context context, const Tree *loop);
bool loop_is_mentioned(const Tree *loop, const Tree *tree);

// names.c
void expand_tree(Expander *expander, Tree *tree);
// False if an index is not known. Bare names in brackets stay arguments if `may_be_function`.
bool expand_key(Expander *expander, Key *key, bool may_be_function, bool needed);

#endif
