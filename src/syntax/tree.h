// Formulas as trees that remember their place in the source.
#ifndef SWEEP_SYNTAX_TREE_H
#define SWEEP_SYNTAX_TREE_H

#include "base/diagnostics.h"
#include "syntax/unit.h"

typedef enum TreeKind {
    TREE_NUMBER,
    TREE_NAME,
    TREE_CALL,    // name(items), or owner.name(items)
    TREE_PRIME,   // items[0]'
    TREE_MEMBER,  // items[0].name
    TREE_NEGATE,  // -items[0]
    TREE_NOT,     // not items[0]
    TREE_POWER,   // items[0]^items[1]
    TREE_PRODUCT, // this and the next four: items joined from left to right, each by its `join`
    TREE_SUM,
    TREE_COMPARE,
    TREE_AND,
    TREE_OR,
    TREE_LOOP,  // items[0] for items[1] in items[2]; items[1] is a list of names
    TREE_LIST,  // a, b or (a, b)
    TREE_RANGE, // a:b or a:b:c
} TreeKind;

typedef enum Join {
    JOIN_NONE,
    JOIN_PLUS,
    JOIN_MINUS,
    JOIN_TIMES,
    JOIN_DIVIDE,
    JOIN_LESS,
    JOIN_LESS_EQUAL,
    JOIN_GREATER,
    JOIN_GREATER_EQUAL,
    JOIN_EQUAL,
    JOIN_UNEQUAL,
    JOIN_AND,
    JOIN_OR,
} Join;

typedef struct Tree {
    TreeKind kind;
    Join join; // to the item before it in its parent
    Span span;
    const char *name;
    const char *keyword; // of an argument or list item written "keyword = ...", else NULL
    double number;       // as written, with its sign
    const Unit *unit;    // of a number, or NULL
    bool loose_unit;     // the unit stood without brackets
    bool is_written_out; // a call of sum, min or max whose items were a loop
    int count;
    struct Tree **items;
    struct Tree *owner; // the part whose function or indexed name is called, or NULL
} Tree;

// Whether a number that stands alone may have a unit without brackets, as in "20 deg".
typedef enum UnitStyle { UNITS_BRACKETED, UNITS_LOOSE } UnitStyle;

enum { MAX_BRACKET_DEPTH = 200, MAX_ORDER = 8 };

// Each of these parses all of `text`, and gives NULL or false after an error.

Tree *parse_formula(Arena *arena, Span text, UnitStyle style, Diagnostics *diag);
// item, item, keyword = item: always a TREE_LIST. An item may be a range.
Tree *parse_list(Arena *arena, Span text, UnitStyle style, Diagnostics *diag);

// for i in A:B, j in C:D: a loop, with the next one or else a number as its body.
Tree *parse_repetition(Arena *arena, Span text, Diagnostics *diag);

// name, name', name [unit] or name(a, b). The name may have dots and indices: cell(2).T(i + 1)'
typedef struct Key {
    const char *name; // without primes
    Span span;        // of the name
    int primes;
    const Unit *unit;      // or NULL
    const Tree *arguments; // a list of names, or NULL
    const Tree *path;      // the name, member or call that all this was read from
} Key;

bool parse_key(Arena *arena, Span text, Key *key, Diagnostics *diag);

// LIST [where CONDITION]; `where` is NULL if there is none.
Tree *parse_axis(Arena *arena, Span text, Tree **where, Diagnostics *diag);
// CONDITION [where CONDITION]; `where` is NULL if there is none.
bool parse_check(Arena *arena, Span text, Tree **condition, Tree **where, Diagnostics *diag);

// when CONDITION [then ACTION, ...], or every PERIOD [, from = TIME] [then ACTION, ...]
typedef struct EventTree {
    Tree *condition;     // NULL for a clock
    Tree *period, *from; // NULL where there is none
    Tree *actions;       // a list of pairs of target and value, some perhaps in loops
    bool stops;
} EventTree;

bool parse_event(Arena *arena, Span text, EventTree *event, Diagnostics *diag);

bool tree_is_name(const Tree *tree, const char *name);
// The tree under any primes, and their number.
const Tree *tree_unprimed(const Tree *tree, int *primes);
// How many items of a call or list have no keyword. They come first.
int tree_positional_count(const Tree *tree);
// The item with this keyword, or NULL.
const Tree *tree_keyword(const Tree *tree, const char *keyword);
bool name_is_reserved(const char *name);

#endif
