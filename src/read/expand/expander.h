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
typedef struct BoundName {
    const char *name;
    bool is_index; // else it only hides the model's name, and has no value yet
    double value;
    const struct BoundName *outer;
} BoundName;

// The entry of [parts] that made a part.
typedef struct PartOrigin {
    const Entry *entry;
    const struct PartOrigin *owner;
} PartOrigin;

// What names mean in some stretch of text.
typedef struct NameContext {
    const char *prefix;  // of the part's names: "cell(2)."
    const char *outline; // the same without indices: "cell."
    const BoundName *bindings;
    const PartOrigin *part; // NULL outside any
} NameContext;

typedef struct Instance {
    Source source;
    NameContext context;
    // What parts contribute to this value: terms of a sum, or further items of a list.
    const Span *addends;
    int addend_count;
} Instance;

// A name that takes indices, or that of a part. Its members have them filled in: "T(3)".
typedef struct NameFamily {
    uint32_t indices; // a bit for each argument that is one
    bool by_key;      // some entry's key gives it an index
    bool is_part;
} NameFamily;

// Of two entries for a name, the one nearer to the study wins, and then the later one.
typedef struct Precedence {
    int depth, order;
} Precedence;

// An entry of [parameters], [define], [inputs] or [tables], as far as indices need it.
typedef struct Declaration {
    SymbolKind kind;
    const Entry *entry;
    const Section *group;  // instead of the entry
    const Tree *arguments; // of a function or group
    Precedence rank;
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

struct NameExpander {
    Lowerer *lowerer;
    Arena *arena;
    NameMap families;  // of NameFamily, by outline
    NameMap values;    // of Declaration
    NameMap functions; // of Declaration
    NameMap specialized;
    Specialized *waiting;
    int waiting_count, declared_count;
    bool has_overrides;
    bool declaring;
    bool is_choosing; // the side of an `if`, where there are indices
    Counts *counts;
    Files *files;
    void (*check_section)(Lowerer *lowerer, const Section *section);
    long part_count, specialized_count, evaluation_count;
    long entry_count;     // that loops and parts have made
    long tree_count;      // parts of formulas that loops have made
    int depth;            // of the formula whose value is being found
    const Tree *obstacle; // the first thing found to have no value
};

extern const NameContext TOP_CONTEXT;

// contexts.c
NameContext context_of(Span span);
NameContext context_with(Arena *arena, NameContext context, const char *name, bool is_index,
                         double value);
// With each of a list of names hiding the model's.
NameContext context_hiding(Arena *arena, NameContext context, const Tree *names);
const BoundName *context_find(NameContext context, const char *name);
bool context_has_index(NameContext context);
const char *context_name(Arena *arena, NameContext context, const char *name);
Instance *instance_new(Arena *arena, const Source *file, NameContext context);
Span span_in(const Instance *instance, Span span);
Entry entry_in(Arena *arena, Entry entry, NameContext context);
// A group, whose arguments and members hide the names of `context`.
Section group_in(Arena *arena, Section group, const Tree *arguments, NameContext context);
// The dotted name that a name, member or call has without indices; NULL if it is none of these.
const char *outline_of(Arena *arena, NameContext context, const Tree *tree);
NameFamily *family_of(const NameExpander *expander, NameContext context, const Tree *tree);
NameFamily *family_declare(NameExpander *expander, const char *outline);
bool family_has_index(const NameFamily *family, int argument);
bool tree_mentions(const Tree *tree, const char *name);
bool is_index_loop(const Tree *tree);
// NULL if it cannot be parsed. That is reported when the entry's turn comes.
Tree *parse_quietly(Arena *arena, Span text, UnitStyle style);

// indices.c. Unless `needed`, a value that is not known is no error.
bool index_value(NameExpander *expander, NameContext context, const Tree *tree, bool needed,
                 double *value);
bool condition_value(NameExpander *expander, NameContext context, const Tree *tree, bool *holds);
// "T(3)" from "T" and the items of `call` that `indices` marks; NULL if one is not known.
const char *index_name(NameExpander *expander, NameContext context, const char *name,
                       const Tree *call, uint32_t indices, bool needed);
// The full name of a value, a part, or the function that a call calls. NULL if it has none.
const char *full_name(NameExpander *expander, NameContext context, const Tree *tree, bool needed);
const char *callee_name(NameExpander *expander, NameContext context, const Tree *call, bool needed);

// ranges.c
typedef struct Turns {
    NameContext *items;
    int count;
    bool is_known;
} Turns;
// One context for each turn of a loop and the loops inside it. More than `most` are refused.
Turns loop_turns(NameExpander *expander, NameContext context, const Tree *loop, bool needed,
                 long most);
const Tree *loop_body(const Tree *loop);
// With the names of a loop and the loops inside it as indices of no particular value.
NameContext context_of_loop(Arena *arena, NameContext context, const Tree *loop);
bool loop_is_mentioned(const Tree *loop, const Tree *tree);

// names.c
void expand_tree(NameExpander *expander, Tree *tree);
// False if an index is not known. Bare names in brackets stay arguments if `may_be_function`.
bool expand_key(NameExpander *expander, Key *key, bool may_be_function, bool needed);

#endif
