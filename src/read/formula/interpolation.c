// table(x) as a piecewise polynomial, and the condition that x stays within the table.
#include "expr/walk.h"
#include "read/formula/internal.h"
#include "read/model/build.h"

#include <math.h>

// An event located at the very end of a table may lie beyond it by rounding.
static const double RANGE_SLACK = 1e-9;

typedef struct Curve {
    Graph *graph;
    const ExprId *x, *y;
    int last; // row
} Curve;

static ExprId width(const Curve *curve, int piece) {
    return expr_sub(curve->graph, curve->x[piece + 1], curve->x[piece]);
}

static ExprId secant(const Curve *curve, int piece) {
    return expr_div(curve->graph, expr_sub(curve->graph, curve->y[piece + 1], curve->y[piece]),
                    width(curve, piece));
}

static ExprId times(Graph *graph, double factor, ExprId x) {
    return expr_mul(graph, expr_const(graph, factor), x);
}

static ExprId if_same_sign(Graph *graph, ExprId a, ExprId b, ExprId value) {
    return expr_select(graph, expr_binary(graph, OP_LESS, EXPR_ZERO, expr_mul(graph, a, b)), value,
                       EXPR_ZERO);
}

// The three-point slope at an end, limited so that the end piece stays monotone.
static ExprId end_slope(const Curve *curve, int piece, int neighbour) {
    Graph *graph = curve->graph;
    const ExprId near = secant(curve, piece);
    const ExprId share = expr_div(graph, width(curve, piece),
                                  expr_add(graph, width(curve, piece), width(curve, neighbour)));
    const ExprId slope = expr_add(
        graph, near, expr_mul(graph, share, expr_sub(graph, near, secant(curve, neighbour))));
    const ExprId limit = times(graph, 3, near);
    const ExprId too_steep = expr_binary(graph, OP_LESS, expr_unary(graph, OP_ABS, limit),
                                         expr_unary(graph, OP_ABS, slope));
    return if_same_sign(graph, slope, near, expr_select(graph, too_steep, limit, slope));
}

// Fritsch and Butland's weighted harmonic mean, as in PCHIP: the curve never overshoots the data.
static ExprId smooth_slope(const Curve *curve, int row) {
    Graph *graph = curve->graph;
    if (curve->last == 1) return secant(curve, 0);
    if (row == 0) return end_slope(curve, 0, 1);
    if (row == curve->last) return end_slope(curve, row - 1, row - 2);
    const ExprId before = secant(curve, row - 1);
    const ExprId after = secant(curve, row);
    const ExprId w1 = expr_add(graph, times(graph, 2, width(curve, row)), width(curve, row - 1));
    const ExprId w2 = expr_add(graph, width(curve, row), times(graph, 2, width(curve, row - 1)));
    const ExprId inverse = expr_add(graph, expr_div(graph, w1, before), expr_div(graph, w2, after));
    return if_same_sign(graph, before, after, expr_div(graph, expr_add(graph, w1, w2), inverse));
}

// Piece 0 lies before the first row, and the last piece beyond the last row.
static void piece_terms(const Curve *curve, const Table *table, int piece,
                        ExprId terms[CUBIC_TERMS]) {
    Graph *graph = curve->graph;
    const int row = piece > 0 ? piece - 1 : 0;
    const bool outside = piece == 0 || row == curve->last;
    terms[0] = curve->y[row];
    if (table->interpolation == INTERPOLATION_STEP || (outside && table->outside == OUTSIDE_HOLD))
        return;
    if (table->interpolation == INTERPOLATION_LINEAR) {
        terms[1] = secant(curve, row < curve->last ? row : row - 1);
        return;
    }
    terms[1] = smooth_slope(curve, row);
    if (outside) return;
    const ExprId h = width(curve, row);
    const ExprId start_excess = expr_sub(graph, terms[1], secant(curve, row));
    const ExprId excess = expr_add(
        graph, start_excess, expr_sub(graph, smooth_slope(curve, row + 1), secant(curve, row)));
    terms[2] = expr_neg(graph, expr_div(graph, expr_add(graph, start_excess, excess), h));
    terms[3] = expr_div(graph, excess, expr_mul(graph, h, h));
}

static void add_pieces(Lowerer *lowerer, Table *table) {
    static const int TERMS[] = {
        [INTERPOLATION_LINEAR] = 2, [INTERPOLATION_SMOOTH] = CUBIC_TERMS, [INTERPOLATION_STEP] = 1};
    const Curve curve = {lowerer->graph, table->cells[0], table->cells[table->value_column],
                         table->row_count - 1};
    const int pieces = table->row_count + 1;
    Arena scratch = {0};
    ExprId *origins = ARENA_NEW(&scratch, ExprId, pieces);
    ExprId *columns = ARENA_NEW(&scratch, ExprId, pieces * CUBIC_TERMS);
    for (int piece = 0; piece < pieces && curve.graph->count <= MAX_NODES; piece++) {
        ExprId terms[CUBIC_TERMS] = {EXPR_ZERO};
        piece_terms(&curve, table, piece, terms);
        origins[piece] = curve.x[piece > 0 ? piece - 1 : 0];
        for (int k = 0; k < CUBIC_TERMS; k++) {
            columns[k * pieces + piece] = terms[k];
        }
    }
    table->term_count = TERMS[table->interpolation];
    // Range checks and warnings of jumps know a table's look-ups by this column.
    const bool watched =
        table->outside == OUTSIDE_ERROR || table->interpolation == INTERPOLATION_STEP;
    table->knots =
        (watched ? graph_add_own_column : graph_add_column)(curve.graph, curve.x, table->row_count);
    table->origins = graph_add_column(curve.graph, origins, pieces);
    for (int k = 0; k < table->term_count; k++) {
        table->terms[k] = graph_add_column(curve.graph, &columns[k * pieces], pieces);
    }
    arena_free(&scratch);
}

ExprId both_hold(Graph *graph, ExprId a, ExprId b) {
    if (a == EXPR_ONE || a == b) return b;
    return b == EXPR_ONE ? a : expr_binary(graph, OP_AND, a, b);
}

static ExprId in_range(Graph *graph, const Table *table, ExprId x) {
    const ExprId first = table->cells[0][0];
    const ExprId last = table->cells[0][table->row_count - 1];
    const ExprId slack = times(graph, RANGE_SLACK, expr_sub(graph, last, first));
    return both_hold(graph, expr_binary(graph, OP_LESS_EQUAL, expr_sub(graph, first, slack), x),
                     expr_binary(graph, OP_LESS_EQUAL, x, expr_add(graph, last, slack)));
}

static ExprId find_piece(Graph *graph, const Table *table, ExprId x) {
    const double *knots = graph->columns[table->knots].numbers;
    if (!knots || !expr_is_const(graph, x)) return expr_find(graph, table->knots, x);
    int low = 0;
    for (int high = table->row_count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (knots[middle] <= graph->nodes[x].value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return expr_const(graph, low);
}

Value table_look_up(Lowerer *lowerer, Table *table, Operand x) {
    Graph *graph = lowerer->graph;
    Value column = table->kinds[0];
    column.unit_inherited = false;
    if (column.unit || column.dimension.known) {
        quantity_give(lowerer, column, arena_printf(lowerer->arena, "%s(...)", table->name), x);
    }
    if (table->term_count == 0) add_pieces(lowerer, table);
    if (graph->count > MAX_NODES)
        return lower_error(lowerer, x.span,
                           "the table '%s' is too large to interpolate; thin out its rows",
                           table->name);
    const ExprId piece = find_piece(graph, table, x.value.id);
    const ExprId offset = expr_sub(graph, x.value.id, expr_cell(graph, table->origins, piece));
    ExprId id = EXPR_ZERO;
    for (int k = table->term_count - 1; k > 0; k--) {
        id = expr_mul(graph, expr_add(graph, id, expr_cell(graph, table->terms[k], piece)), offset);
    }
    id = expr_add(graph, expr_cell(graph, table->terms[0], piece), id);
    if (table->outside == OUTSIDE_ERROR && !(expr_uses(graph, x.value.id) & USES_MOTION)) {
        const ExprId inside = in_range(graph, table, x.value.id);
        if (inside == EXPR_ZERO)
            lower_warning(lowerer, x.span, "this lies %s", table_range_note(lowerer, table));
        id = expr_select(graph, inside, id, expr_const(graph, NAN));
    }
    return value_like(table->kinds[table->value_column], id);
}

const char *table_range_note(Lowerer *lowerer, const Table *table) {
    const Node first = lowerer->graph->nodes[table->cells[0][0]];
    const Node last = lowerer->graph->nodes[table->cells[0][table->row_count - 1]];
    const Unit unit = value_unit(lowerer, table->kinds[0]);
    const char *range = "";
    if (first.op == OP_CONST && last.op == OP_CONST) {
        range =
            arena_printf(lowerer->arena, " (%.10g to %.10g%s%s)", unit_from_si(&unit, first.value),
                         unit_from_si(&unit, last.value), unit.text[0] ? " " : "", unit.text);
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

ExprId table_is_within_range(Lowerer *lowerer, const Table *table, const ExprId *roots, int count) {
    if (!table || table->outside != OUTSIDE_ERROR || table->term_count == 0) return EXPR_ONE;
    Graph *graph = lowerer->graph;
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
        if (node.op != OP_FIND || node.index != table->knots) continue;
        conditions[i] = both_hold(graph, conditions[i], in_range(graph, table, node.operand[0]));
    }
    ExprId all = EXPR_ONE;
    for (int i = 0; i < count; i++) {
        all = both_hold(graph, all, condition_of(nodes, conditions, roots[i]));
    }
    arena_free(&scratch);
    return all;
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
