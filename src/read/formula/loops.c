// sum, min and max over the rows of a table, or over a range of indices.
#include "base/missing.h"
#include "read/formula/internal.h"
#include "read/formula/table_rows.h"

#include <math.h>
#include <string.h>

typedef struct Loop {
    const Table *table;
    int span; // rows seen at once: 1, or 2 for segments
    bool adds, greatest;
    const Tree *body, *names;
    ExprId row;
} Loop;

static int loop_length(const Loop *loop) {
    return loop->table->row_count - loop->span + 1;
}

// FIND counts the cells at or below a value. Counting those at or above it on the mirrored column
// makes both ends of the window inclusive.
static ExprId first_row_reaching(Lowerer *lowerer, const Loop *loop, ExprId low) {
    Graph *graph = lowerer->graph;
    const int count = loop_length(loop);
    ExprId *mirrored = ARENA_NEW(lowerer->arena, ExprId, count);
    for (int i = 0; i < count; i++) {
        mirrored[i] = expr_neg(graph, loop->table->cells[0][loop->table->row_count - 1 - i]);
    }
    const ExprId reaching =
        expr_find(graph, graph_add_column(graph, mirrored, count), expr_neg(graph, low));
    return expr_sub(graph, expr_const(graph, count), reaching);
}

static ExprId lower_rows(Lowerer *lowerer, const Scope *scope, const Loop *loop,
                         const Tree *source) {
    Graph *graph = lowerer->graph;
    if (source->count == 1)
        return expr_binary(graph, OP_ROW, EXPR_ZERO, expr_const(graph, loop_length(loop)));
    const Operand column = {loop->table->kinds[0], source->items[0]->span};
    const Operand x = lower_operand(lowerer, scope, source->items[1]);
    const Operand reach = {lower_deviation(lowerer, scope, source->items[2]),
                           source->items[2]->span};
    quantity_match(lowerer, column, x);
    quantity_match_deviation(lowerer, column, reach);
    const int starts = graph_add_column(graph, loop->table->cells[0], loop_length(loop));
    const ExprId first =
        first_row_reaching(lowerer, loop, expr_sub(graph, x.value.id, reach.value.id));
    return expr_binary(graph, OP_ROW, first,
                       expr_find(graph, starts, expr_add(graph, x.value.id, reach.value.id)));
}

// The body, with the loop's names standing for the cells at `row`.
static Operand lower_body(Lowerer *lowerer, const Scope *scope, const Loop *loop, ExprId row) {
    Graph *graph = lowerer->graph;
    const int count = loop->names->count;
    const int columns = count / loop->span;
    const bool fixed = expr_is_const(graph, row);
    const int fixed_row = (int)graph->nodes[row].value;
    Symbol *locals = ARENA_NEW(lowerer->arena, Symbol, count);
    for (int i = 0; i < count; i++) {
        const ExprId *cells = loop->table->cells[i % columns] + i / columns;
        const ExprId cell =
            fixed ? cells[fixed_row]
                  : expr_cell(graph, graph_add_column(graph, cells, loop_length(loop)), row);
        locals[i] = (Symbol){.kind = SYMBOL_LOCAL,
                             .name = loop->names->items[i]->name,
                             .progress = PROGRESS_DONE,
                             .value = value_like(loop->table->kinds[i % columns], cell)};
    }
    lowerer->expansion += fixed ? 4L * count : loop_length(loop);
    const Scope inner = {scope->realm, locals, count, scope, !fixed};
    return (Operand){(loop->adds ? lower_value_or_group : lower)(lowerer, &inner, loop->body),
                     loop->body->span};
}

static Value close_loop(Lowerer *lowerer, Operand body, Operand unused, const void *context) {
    (void)unused;
    const Loop *loop = context;
    Graph *graph = lowerer->graph;
    const ExprId term = loop->greatest ? expr_neg(graph, body.value.id) : body.value.id;
    const ExprId closed = expr_binary(graph, loop->adds ? OP_SUM : OP_LEAST, loop->row, term);
    Value value = value_like(body.value, loop->greatest ? expr_neg(graph, closed) : closed);
    if (loop->adds && value.unit && value.unit->offset != 0) value.unit = NULL;
    return value;
}

// Written out row by row, so that each row can have a measure of its own, as in at(x, T).
static Value unroll(Lowerer *lowerer, const Scope *scope, const Loop *loop) {
    const Op op = loop->adds ? OP_ADD : loop->greatest ? OP_MAX : OP_MIN;
    Value total = {0};
    for (int row = 0; row < loop_length(loop) && !lowerer->failed; row++) {
        const Value term = lower_body(lowerer, scope, loop, expr_const(lowerer->graph, row)).value;
        if (term.group)
            return lower_error(lowerer, loop->body->span,
                               "this is a group of values; choose one of them");
        total = value_like(term,
                           row == 0 ? term.id : expr_binary(lowerer->graph, op, total.id, term.id));
    }
    if (loop->adds && total.unit && total.unit->offset != 0) total.unit = NULL;
    return total;
}

static void check_names(Lowerer *lowerer, const Loop *loop) {
    const Tree *names = loop->names;
    const int columns = loop->table->column_count;
    if (names->count % loop->span != 0 || names->count > columns * loop->span) {
        lower_error(lowerer, names->span, "'%s' has %d columns, so the loop takes up to %d names%s",
                    loop->table->name, columns, columns * loop->span,
                    loop->span == 2 ? ": those of one row, then as many of the next" : "");
    }
    for (int i = 0; i < names->count && !lowerer->failed; i++) {
        const Tree *name = names->items[i];
        table_use_column(lowerer, loop->table, i % (names->count / loop->span));
        if (name_is_reserved(name->name))
            lower_error(lowerer, name->span, "'%s' is a reserved word", name->name);
        for (int j = 0; j < i; j++) {
            if (tree_is_name(names->items[j], name->name))
                lower_error(lowerer, name->span, "'%s' is given twice", name->name);
        }
    }
}

Value lower_loop(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    const Tree *tree = call->items[0];
    const Tree *source = tree->items[2];
    const bool segments = source->kind == TREE_CALL && strcmp(source->name, "segments") == 0;
    if (source->kind != TREE_CALL || (!segments && strcmp(source->name, "rows") != 0) ||
        (source->count != 1 && source->count != 3) ||
        tree_positional_count(source) != source->count) {
        return lower_error(lowerer, source->span,
                           "a loop runs over rows(TABLE) or segments(TABLE), or over those within "
                           "r of x: rows(TABLE, x, r); or over indices, as in 1:N");
    }
    if (scope->in_loop)
        return lower_error(lowerer, call->span, "a loop over rows cannot stand inside another");
    Loop loop = {.table = lower_need_table(lowerer, source->items[0]),
                 .span = segments ? 2 : 1,
                 .adds = strcmp(call->name, "sum") == 0,
                 .greatest = strcmp(call->name, "max") == 0,
                 .body = tree->items[0],
                 .names = tree->items[1]};
    if (!loop.table) return (Value){0};
    check_names(lowerer, &loop);
    if (lowerer->failed) return (Value){0};
    if (source->count == 1 && (scope->realm == REALM_RESULTS || scope->realm == REALM_PARAMETERS))
        return unroll(lowerer, scope, &loop);
    loop.row = lower_rows(lowerer, scope, &loop, source);
    return combine_members(lowerer, lower_body(lowerer, scope, &loop, loop.row), (Operand){0},
                           close_loop, &loop);
}

static Value add_term(Lowerer *lowerer, Operand total, Operand term, const void *context) {
    const Op op = *(const Op *)context;
    Value value = quantity_match(lowerer, total, term);
    value.id = expr_binary(lowerer->graph, op, total.value.id, term.value.id);
    value.is_truth = value.is_truth && op != OP_ADD;
    return value;
}

Value lower_written_out(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    const Op op = strcmp(call->name, "sum") == 0   ? OP_ADD
                  : strcmp(call->name, "max") == 0 ? OP_MAX
                                                   : OP_MIN;
    if (call->count == 0) {
        // The model has no use for a missing value, and a check must not pass on an infinite one.
        const double none = op == OP_MIN ? INFINITY : -INFINITY;
        return (Value){.id = expr_const(lowerer->graph,
                                        scope->realm < REALM_RESULTS ? none : missing_value())};
    }
    Operand total = {0};
    for (int i = 0; i < call->count && !lowerer->failed; i++) {
        const Tree *item = call->items[i];
        const Operand term = {(op == OP_ADD ? lower_value_or_group : lower)(lowerer, scope, item),
                              item->span};
        total = i == 0
                    ? term
                    : (Operand){combine_members(lowerer, total, term, add_term, &op), item->span};
    }
    // A sum of absolute temperatures is none, but may be on its way to a mean.
    if (op == OP_ADD && total.value.unit && total.value.unit->offset != 0) total.value.unit = NULL;
    return total.value;
}
