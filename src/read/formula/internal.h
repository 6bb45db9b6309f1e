// What the files that lower formulas ask of each other.
#ifndef SWEEP_READ_FORMULA_INTERNAL_H
#define SWEEP_READ_FORMULA_INTERNAL_H

#include "expr/functions.h"
#include "read/formula/quantity.h"

// formulas.c
Value lower_value_or_group(Lowerer *lowerer, const Scope *scope, const Tree *tree);
Operand lower_operand(Lowerer *lowerer, const Scope *scope, const Tree *tree);
Value lower_number(Lowerer *lowerer, const Tree *tree);
// For + - * and /.
Operand join_operands(Lowerer *lowerer, Operand a, Join join, Operand b);
void note_origin(Lowerer *lowerer, ExprId id, Span span);

// symbols.c
Value lower_name(Lowerer *lowerer, const Scope *scope, const Tree *tree);
Value lower_local(Lowerer *lowerer, const Scope *owner, Symbol *local, Span used_at);
// Refuses a value that depends on more than the scope allows. `name` is what it was reached by.
Value check_realm(Lowerer *lowerer, const Scope *scope, Value value, const char *name, Span span);
// Marks a symbol as being lowered. False, after an error, if it already is.
bool symbol_enter(Lowerer *lowerer, Symbol *symbol, Span used_at);
void symbol_leave(Lowerer *lowerer, Symbol *symbol, Symbol *outer);
void refuse_ambiguous_unit(Lowerer *lowerer, const Tree *number);
const char *symbol_kind_name(SymbolKind kind);

// missing_index.c: if a name such as T(6) is not among `names` but others of its family are,
// reports that and gives true.
bool refuse_index(Lowerer *lowerer, const NameMap *names, const char *name, Span span);

// groups.c
Group *new_group(Lowerer *lowerer, int room);
typedef Value (*Combine)(Lowerer *lowerer, Operand a, Operand b, const void *context);
// Combines two values; a group with a value, or with the members of the same name in another.
Value combine_members(Lowerer *lowerer, Operand a, Operand b, Combine combine, const void *context);
Value lower_member(Lowerer *lowerer, const Scope *scope, const Tree *tree);
Value call_defined(Lowerer *lowerer, const Scope *scope, Symbol *function, const Value *arguments,
                   Span span);

// vectors.c
extern const char *const VECTOR_MEMBERS[]; // ends in NULL
bool is_vector_function(const char *name);
Value lower_vector_function(Lowerer *lowerer, const Scope *scope, const Tree *call);
// Refuses two sizes that differ. That of a single value is 0.
void refuse_sizes(Lowerer *lowerer, Span span, int first, int second);

// calls.c, loops.c, noise.c, primes.c
Value apply_function(Lowerer *lowerer, const Function *function, const Operand *arguments);
Value lower_noise(Lowerer *lowerer, const Scope *scope, const Tree *call);
Value lower_call(Lowerer *lowerer, const Scope *scope, const Tree *call);
Value lower_loop(Lowerer *lowerer, const Scope *scope, const Tree *call);
Value lower_written_out(Lowerer *lowerer, const Scope *scope, const Tree *call);
Value lower_prime(Lowerer *lowerer, const Scope *scope, const Tree *tree);
// Replaces `roots` by their time derivatives.
void differentiate_in_time(Lowerer *lowerer, ExprId *roots, int count, Span span);
// Replaces rates by the right-hand sides of their equations, where those read x' = f.
void expand_explicit_rates(Lowerer *lowerer, ExprId *roots, int count);
// The first comparison or other node with this operation whose operands vary continuously in time.
// Without `matches`, the root if it varies so itself.
ExprId find_continuous_use(Lowerer *lowerer, ExprId root, bool (*matches)(const Lowerer *, Node));

// tables.c, interpolation.c, table_ranges.c
Table *table_of(Lowerer *lowerer, Symbol *symbol, Span used_at);
// `x` has an operand for each of the table's arguments.
Value table_look_up(Lowerer *lowerer, Table *table, const Operand *x);
ExprId table_in_range(Graph *graph, const TableArgument *argument, ExprId x);
// Whether every look-up in `table` that `roots` really use lies within its range.
ExprId table_is_within_range(Lowerer *lowerer, const Table *table, const ExprId *roots, int count);
const char *table_range_note(Lowerer *lowerer, const Table *table);
// Whether each node's own condition holds, wherever the formulas need that node's value.
typedef ExprId (*NodeCondition)(Graph *graph, ExprId id, const void *context);
ExprId holds_where_used(Graph *graph, const ExprId *roots, int count, NodeCondition condition,
                        const void *context);
// a and b, or just one of them if the other is always true.
ExprId both_hold(Graph *graph, ExprId a, ExprId b);

#endif
