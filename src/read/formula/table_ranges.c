// The conditions that a table's arguments rise, and that look-ups stay within them.
#include "expr/walk.h"
#include "read/formula/internal.h"
#include "read/model/build.h"

#include <math.h>

// An event located at the very end of a table may lie beyond it by rounding.
static const double RANGE_SLACK = 1e-9;

ExprId both_hold(Graph *graph, ExprId a, ExprId b) {
    if (a == EXPR_ONE || a == b) return b;
    return b == EXPR_ONE ? a : expr_binary(graph, OP_AND, a, b);
}

ExprId table_in_range(Graph *graph, const TableArgument *argument, ExprId x) {
    const ExprId first = argument->values[0];
    const ExprId last = argument->values[argument->count - 1];
    const ExprId slack =
        expr_mul(graph, expr_const(graph, RANGE_SLACK), expr_sub(graph, last, first));
    return both_hold(graph, expr_binary(graph, OP_LESS_EQUAL, expr_sub(graph, first, slack), x),
                     expr_binary(graph, OP_LESS_EQUAL, x, expr_add(graph, last, slack)));
}

const char *table_range_note(Lowerer *lowerer, const Table *table) {
    const char *range = "";
    for (int i = 0; i < table->argument_count; i++) {
        const TableArgument *argument = &table->arguments[i];
        const Node first = lowerer->graph->nodes[argument->values[0]];
        const Node last = lowerer->graph->nodes[argument->values[argument->count - 1]];
        const Unit unit = value_unit(lowerer, table->kinds[i]);
        if (first.op != OP_CONST || last.op != OP_CONST) break;
        range = arena_printf(lowerer->arena, "%s%s%.10g to %.10g%s%s%s", range,
                             i == 0 ? " (" : ", by ", unit_from_si(&unit, first.value),
                             unit_from_si(&unit, last.value), unit.text[0] ? " " : "", unit.text,
                             i + 1 == table->argument_count ? ")" : "");
    }
    return arena_printf(
        lowerer->arena,
        "outside the range of table '%s'%s; add rows, or 'outside = hold' or 'outside = extend'",
        table->name, range);
}

static ExprId condition_of(ExprList nodes, const ExprId *conditions, ExprId id) {
    const int position = id == EXPR_NONE ? -1 : expr_position(nodes, id);
    return position >= 0 ? conditions[position] : EXPR_ONE;
}

// What must hold for a node's operands, as far as their values matter.
static ExprId operand_condition(Graph *graph, Node node, const ExprId of[3]) {
    const ExprId a = node.operand[0];
    switch (node.op) {
    case OP_SELECT:
        return both_hold(graph, of[0],
                         of[1] == of[2] ? of[1] : expr_select(graph, a, of[1], of[2]));
    case OP_AND:
        return both_hold(graph, of[0],
                         of[1] == EXPR_ONE ? EXPR_ONE : expr_select(graph, a, of[1], EXPR_ONE));
    case OP_OR:
        return both_hold(graph, of[0],
                         of[1] == EXPR_ONE ? EXPR_ONE : expr_select(graph, a, EXPR_ONE, of[1]));
    default: break;
    }
    if (!op_closes_loop(node.op) || of[1] == EXPR_ONE) return both_hold(graph, of[0], of[1]);
    return both_hold(
        graph, of[0],
        expr_binary(graph, OP_LESS, EXPR_ZERO, expr_binary(graph, OP_LEAST, a, of[1])));
}

ExprId holds_where_used(Graph *graph, const ExprId *roots, int count, NodeCondition condition,
                        const void *context) {
    Arena scratch = {0};
    const ExprList nodes = expr_reachable(graph, &scratch, roots, count, USES_MOTION);
    ExprId *conditions = ARENA_NEW(&scratch, ExprId, nodes.count);
    for (int i = 0; i < nodes.count; i++) {
        const Node node = graph->nodes[nodes.ids[i]];
        ExprId of[3];
        for (int k = 0; k < 3; k++) {
            of[k] = condition_of(nodes, conditions, node.operand[k]);
        }
        conditions[i] = operand_condition(graph, node, of);
        conditions[i] = both_hold(graph, conditions[i], condition(graph, nodes.ids[i], context));
    }
    ExprId all = EXPR_ONE;
    for (int i = 0; i < count; i++) {
        all = both_hold(graph, all, condition_of(nodes, conditions, roots[i]));
    }
    arena_free(&scratch);
    return all;
}

static ExprId look_up_is_inside(Graph *graph, ExprId id, const void *context) {
    const Table *table = context;
    const Node node = graph->nodes[id];
    ExprId inside = EXPR_ONE;
    for (int k = 0; k < table->argument_count && node.op == OP_FIND; k++) {
        if (node.index != table->arguments[k].knots) continue;
        inside =
            both_hold(graph, inside, table_in_range(graph, &table->arguments[k], node.operand[0]));
    }
    return inside;
}

ExprId table_is_within_range(Lowerer *lowerer, const Table *table, const ExprId *roots, int count) {
    if (!table || table->outside != OUTSIDE_ERROR || table->term_count == 0) return EXPR_ONE;
    return holds_where_used(lowerer->graph, roots, count, look_up_is_inside, table);
}

ExprId model_guard_tables(Lowerer *lowerer, ExprId value) {
    ExprId inside = EXPR_ONE;
    for (int i = 0; i < lowerer->table_count; i++) {
        inside = both_hold(lowerer->graph, inside,
                           table_is_within_range(lowerer, lowerer->tables[i], &value, 1));
    }
    return inside == EXPR_ONE
               ? value
               : expr_select(lowerer->graph, inside, value, expr_const(lowerer->graph, NAN));
}

ExprId model_table_order(Lowerer *lowerer, const Table *table) {
    const ExprId *x = table->arguments[0].values;
    ExprId rising = EXPR_ONE;
    for (int row = 1; row < table->arguments[0].count; row++) {
        if (x[row - 1] != x[row])
            rising = both_hold(lowerer->graph, rising,
                               expr_binary(lowerer->graph, OP_LESS, x[row - 1], x[row]));
    }
    return rising;
}
