// table(x) and map(x, y) as piecewise polynomials.
#include "read/formula/internal.h"

#include <math.h>

typedef struct Curve {
    Graph *graph;
    const ExprId *x, *y;
    const ExprId *slopes; // by row, for a smooth curve
    int last;             // row
} Curve;

static ExprId width(const Curve *curve, int piece) {
    return expr_sub(curve->graph, curve->x[piece + 1], curve->x[piece]);
}

// Whether the curve runs from this row to the next, and neither jumps nor ends there.
static bool runs_on(const Curve *curve, int row) {
    return row >= 0 && row < curve->last && curve->x[row] != curve->x[row + 1];
}

static ExprId secant(const Curve *curve, int piece) {
    if (!runs_on(curve, piece)) return EXPR_ZERO;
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
    if (!runs_on(curve, piece) || !runs_on(curve, neighbour)) return near;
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
    if (!runs_on(curve, row - 1)) return end_slope(curve, row, row + 1);
    if (!runs_on(curve, row)) return end_slope(curve, row - 1, row - 2);
    const ExprId before = secant(curve, row - 1);
    const ExprId after = secant(curve, row);
    const ExprId w1 = expr_add(graph, times(graph, 2, width(curve, row)), width(curve, row - 1));
    const ExprId w2 = expr_add(graph, width(curve, row), times(graph, 2, width(curve, row - 1)));
    const ExprId inverse = expr_add(graph, expr_div(graph, w1, before), expr_div(graph, w2, after));
    return if_same_sign(graph, before, after, expr_div(graph, expr_add(graph, w1, w2), inverse));
}

static Curve curve_of(Graph *graph, const Table *table, int argument, const ExprId *y,
                      Arena *scratch) {
    Curve curve = {graph, table->arguments[argument].values, y, NULL,
                   table->arguments[argument].count - 1};
    if (table->interpolation != INTERPOLATION_SMOOTH) return curve;
    ExprId *slopes = ARENA_NEW(scratch, ExprId, curve.last + 1);
    for (int row = 0; row <= curve.last && graph->count <= MAX_NODES; row++) {
        slopes[row] = smooth_slope(&curve, row);
    }
    curve.slopes = slopes;
    return curve;
}

// Piece 0 lies before the first row, and the last piece beyond the last row.
static void piece_terms(const Curve *curve, const Table *table, int piece,
                        ExprId terms[CUBIC_TERMS]) {
    Graph *graph = curve->graph;
    int row = piece > 0 ? piece - 1 : 0;
    if (piece > 0 && row < curve->last && !runs_on(curve, row)) row++; // a jump has no width
    const bool outside = piece == 0 || row == curve->last;
    terms[0] = curve->y[row];
    if (table->interpolation == INTERPOLATION_STEP || (outside && table->outside == OUTSIDE_HOLD))
        return;
    if (!curve->slopes) {
        terms[1] = secant(curve, row < curve->last ? row : row - 1);
        return;
    }
    terms[1] = curve->slopes[row];
    if (outside) return;
    const ExprId h = width(curve, row);
    const ExprId start_excess = expr_sub(graph, terms[1], secant(curve, row));
    const ExprId excess =
        expr_add(graph, start_excess, expr_sub(graph, curve->slopes[row + 1], secant(curve, row)));
    terms[2] = expr_neg(graph, expr_div(graph, expr_add(graph, start_excess, excess), h));
    terms[3] = expr_div(graph, excess, expr_mul(graph, h, h));
}

// Fills in term k of each piece, from columns[k*stride].
static void write_pieces(const Curve *curve, const Table *table, ExprId *columns, size_t stride) {
    for (int piece = 0; piece <= curve->last + 1 && curve->graph->count <= MAX_NODES; piece++) {
        ExprId terms[CUBIC_TERMS] = {EXPR_ZERO};
        piece_terms(curve, table, piece, terms);
        for (int k = 0; k < table->term_count; k++) {
            columns[(size_t)k * stride + (size_t)piece] = terms[k];
        }
    }
}

// For each value of a map's second argument, the pieces along the first of `values`, by term.
static ExprId *pieces_along_first(Graph *graph, const Table *table, const ExprId *const *values,
                                  Arena *scratch) {
    const int height = table->arguments[0].count;
    const int width = table->arguments[1].count;
    const size_t stride = (size_t)width * (size_t)(height + 1);
    ExprId *columns = ARENA_NEW(scratch, ExprId, (size_t)table->term_count * stride);
    ExprId *line = ARENA_NEW(scratch, ExprId, height);
    for (int j = 0; j < width; j++) {
        for (int i = 0; i < height; i++) {
            line[i] = values[i][j];
        }
        const Curve curve = curve_of(graph, table, 0, line, scratch);
        write_pieces(&curve, table, &columns[j * (height + 1)], stride);
    }
    return columns;
}

// Each term of a piece along the first argument is a curve along the second. A smooth map takes
// that curve's slopes from the slopes at the points, so that neighbouring patches join smoothly.
static void write_patches(Graph *graph, const Table *table, ExprId *columns, size_t stride,
                          Arena *scratch) {
    const int height = table->arguments[0].count;
    const int width = table->arguments[1].count;
    const ExprId **values = ARENA_NEW(scratch, const ExprId *, height);
    const ExprId **slopes = ARENA_NEW(scratch, const ExprId *, height);
    for (int i = 0; i < height; i++) {
        values[i] = table->cells[table->value_column] + i * width;
        slopes[i] = curve_of(graph, table, 1, values[i], scratch).slopes;
    }
    const ExprId *of_values = pieces_along_first(graph, table, values, scratch);
    const ExprId *of_slopes =
        slopes[0] ? pieces_along_first(graph, table, slopes, scratch) : of_values;
    ExprId *y = ARENA_NEW(scratch, ExprId, width);
    ExprId *dy = ARENA_NEW(scratch, ExprId, width);
    const Curve curve = {graph, table->arguments[1].values, y, slopes[0] ? dy : NULL, width - 1};
    for (int k = 0; k < table->term_count; k++) {
        for (int piece = 0; piece <= height; piece++) {
            for (int j = 0; j < width; j++) {
                y[j] = of_values[(k * width + j) * (height + 1) + piece];
                dy[j] = of_slopes[(k * width + j) * (height + 1) + piece];
            }
            write_pieces(
                &curve, table,
                &columns[(size_t)(k * table->term_count) * stride + (size_t)(piece * (width + 1))],
                stride);
        }
    }
}

static void add_knots(Graph *graph, const Table *table, TableArgument *argument, Arena *scratch) {
    ExprId *origins = ARENA_NEW(scratch, ExprId, argument->count + 1);
    for (int piece = 0; piece <= argument->count; piece++) {
        origins[piece] = argument->values[piece > 0 ? piece - 1 : 0];
    }
    // Range checks know a table's look-ups by this column.
    const bool watched =
        table->outside == OUTSIDE_ERROR || table->interpolation == INTERPOLATION_STEP;
    argument->knots = (watched ? graph_add_own_column : graph_add_column)(graph, argument->values,
                                                                          argument->count);
    argument->origins = graph_add_column(graph, origins, argument->count + 1);
}

static void add_pieces(Graph *graph, Table *table) {
    static const int TERMS[] = {
        [INTERPOLATION_LINEAR] = 2, [INTERPOLATION_SMOOTH] = CUBIC_TERMS, [INTERPOLATION_STEP] = 1};
    const bool is_map = table->argument_count > 1;
    table->term_count = TERMS[table->interpolation];
    const int second_terms = is_map ? table->term_count : 1;
    Arena scratch = {0};
    size_t pieces = 1;
    for (int i = 0; i < table->argument_count; i++) {
        add_knots(graph, table, &table->arguments[i], &scratch);
        pieces *= (size_t)table->arguments[i].count + 1;
    }
    ExprId *columns =
        ARENA_NEW(&scratch, ExprId, pieces * (size_t)(table->term_count * second_terms));
    if (is_map) {
        write_patches(graph, table, columns, pieces, &scratch);
    } else {
        const Curve curve = curve_of(graph, table, 0, table->cells[table->value_column], &scratch);
        write_pieces(&curve, table, columns, pieces);
    }
    for (int k = 0; k < table->term_count * second_terms; k++) {
        table->terms[k / second_terms][k % second_terms] =
            graph_add_column(graph, &columns[(size_t)k * pieces], (int)pieces);
    }
    arena_free(&scratch);
}

static ExprId find_piece(Graph *graph, const TableArgument *argument, ExprId x) {
    const double *knots = graph->columns[argument->knots].numbers;
    if (!knots || !expr_is_const(graph, x)) return expr_find(graph, argument->knots, x);
    int low = 0;
    for (int high = argument->count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (knots[middle] <= graph->nodes[x].value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return expr_const(graph, low);
}

static ExprId horner(Graph *graph, const ExprId *terms, int count, ExprId x) {
    ExprId sum = EXPR_ZERO;
    for (int k = count - 1; k > 0; k--) {
        sum = expr_mul(graph, expr_add(graph, sum, terms[k]), x);
    }
    return expr_add(graph, terms[0], sum);
}

static ExprId interpolate(Graph *graph, const Table *table, const Operand *x) {
    ExprId offsets[MAX_TABLE_ARGUMENTS] = {EXPR_ZERO};
    ExprId patch = EXPR_ZERO;
    for (int i = 0; i < table->argument_count; i++) {
        const TableArgument *argument = &table->arguments[i];
        const ExprId piece = find_piece(graph, argument, x[i].value.id);
        offsets[i] = expr_sub(graph, x[i].value.id, expr_cell(graph, argument->origins, piece));
        patch = i == 0 ? piece : expr_add(graph, times(graph, argument->count + 1, patch), piece);
    }
    const int second_terms = table->argument_count > 1 ? table->term_count : 1;
    ExprId terms[CUBIC_TERMS] = {EXPR_ZERO};
    for (int k = 0; k < table->term_count; k++) {
        ExprId inner[CUBIC_TERMS] = {EXPR_ZERO};
        for (int l = 0; l < second_terms; l++) {
            inner[l] = expr_cell(graph, table->terms[k][l], patch);
        }
        terms[k] = horner(graph, inner, second_terms, offsets[1]);
    }
    return horner(graph, terms, table->term_count, offsets[0]);
}

Value table_look_up(Lowerer *lowerer, Table *table, const Operand *x) {
    Graph *graph = lowerer->graph;
    if (table->term_count == 0) add_pieces(graph, table);
    if (graph->count > MAX_NODES)
        return lower_error(lowerer, x[0].span,
                           "the table '%s' is too large to interpolate; thin out its rows",
                           table->name);
    ExprId id = interpolate(graph, table, x);
    for (int i = 0; i < table->argument_count; i++) {
        Value column = table->kinds[i];
        column.unit_inherited = false;
        if (column.unit || column.dimension.known)
            quantity_give(lowerer, column, arena_printf(lowerer->arena, "%s(...)", table->name),
                          x[i]);
        if (table->outside != OUTSIDE_ERROR || (expr_uses(graph, x[i].value.id) & USES_MOTION))
            continue;
        const ExprId inside = table_in_range(graph, &table->arguments[i], x[i].value.id);
        if (inside == EXPR_ZERO)
            lower_warning(lowerer, x[i].span, "this lies %s", table_range_note(lowerer, table));
        id = expr_select(graph, inside, id, expr_const(graph, NAN));
    }
    return value_like(table->kinds[table->value_column], id);
}
