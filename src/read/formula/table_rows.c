// A look-up table's rows, put in the order of its arguments.
#include "read/formula/table_rows.h"

#include "read/formula/quantity.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_TABLE_CELLS = 1000000 };

void table_allocate(Lowerer *lowerer, Table *table, size_t rows, int columns, Span span) {
    if (rows < 2 || columns <= table->argument_count) {
        lower_error(lowerer, span, "%s",
                    table->argument_count == 1
                        ? "a table needs at least two rows and two columns of numbers"
                        : "a map needs a grid of numbers, or three columns");
    } else if (rows * (size_t)columns > MAX_TABLE_CELLS) {
        lower_error(lowerer, span, "this table has more than the limit of %d cells",
                    MAX_TABLE_CELLS);
    }
    if (lowerer->failed) return;
    table->row_count = (int)rows;
    table->column_count = columns;
    table->kinds = ARENA_NEW(lowerer->arena, Value, columns);
    table->cells = ARENA_NEW(lowerer->arena, ExprId *, columns);
    for (int i = 0; i < columns; i++) {
        table->cells[i] = ARENA_NEW(lowerer->arena, ExprId, rows);
    }
}

static void refuse_row(Lowerer *lowerer, const Table *table, const Tree *written, int row,
                       const char *message) {
    if (written) {
        lower_error(lowerer, written->items[row]->span, "%s", message);
    } else if (!lowerer->failed) {
        lowerer->failed = !sheet_error(lowerer->diag, table->sheet, (size_t)row, table->sources[0],
                                       "%s", message);
    }
}

static void take_rows(Table *table, const int *rows, Arena *scratch) {
    ExprId *taken = ARENA_NEW(scratch, ExprId, table->row_count);
    for (int i = 0; i < table->column_count; i++) {
        for (int row = 0; row < table->row_count; row++) {
            taken[row] = table->cells[i][rows[row]];
        }
        for (int row = 0; row < table->row_count; row++) {
            table->cells[i][row] = taken[row];
        }
    }
}

// 1 or -1; 0 if the two are equal, or if that depends on the run.
static int direction(const Graph *graph, ExprId from, ExprId to) {
    if (!expr_is_const(graph, from) || !expr_is_const(graph, to)) return 0;
    return (graph->nodes[to].value > graph->nodes[from].value) -
           (graph->nodes[to].value < graph->nodes[from].value);
}

static void order_curve(Lowerer *lowerer, Table *table, const Tree *written, Arena *scratch) {
    ExprId *x = table->cells[0];
    const int count = table->row_count;
    int trend = 0;
    for (int row = 1; row < count && !lowerer->failed; row++) {
        const int step = direction(lowerer->graph, x[row - 1], x[row]);
        if (step == 0 && expr_is_const(lowerer->graph, x[row - 1]) &&
            expr_is_const(lowerer->graph, x[row]))
            x[row] = x[row - 1]; // 0 and -0
        if (step * trend < 0 || (count == 2 && x[0] == x[1])) {
            refuse_row(
                lowerer, table, written, row,
                arena_printf(
                    lowerer->arena,
                    "the argument of '%s' must increase throughout, or fall throughout%s",
                    table->name,
                    written ? ""
                            : "; if it is in another column, name that with 'against = COLUMN'"));
        } else if (row > 1 && x[row] == x[row - 1] && x[row] == x[row - 2]) {
            refuse_row(
                lowerer, table, written, row,
                arena_printf(lowerer->arena,
                             "this argument of '%s' stands three times; twice marks a jump%s",
                             table->name,
                             table->column_count > 2 ? ", and a map needs 'arguments = 2'" : ""));
        }
        if (step != 0) trend = step;
    }
    table->arguments[0] = (TableArgument){.values = x, .count = count};
    if (trend >= 0) return;
    int *rows = ARENA_NEW(scratch, int, count);
    for (int row = 0; row < count; row++) {
        rows[row] = count - 1 - row;
    }
    take_rows(table, rows, scratch);
}

typedef struct MapPoint {
    double at[MAX_TABLE_ARGUMENTS];
    int row;
} MapPoint;

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int compare_points(const void *a, const void *b) {
    const MapPoint *p = a;
    const MapPoint *q = b;
    const int order = compare_numbers(&p->at[0], &q->at[0]);
    const int next = order != 0 ? order : compare_numbers(&p->at[1], &q->at[1]);
    return next != 0 ? next : p->row - q->row;
}

static TableArgument distinct_values(Lowerer *lowerer, const MapPoint *points, int count,
                                     int argument, Arena *scratch) {
    double *sorted = ARENA_NEW(scratch, double, count);
    for (int i = 0; i < count; i++) {
        sorted[i] = points[i].at[argument];
    }
    qsort(sorted, (size_t)count, sizeof *sorted, compare_numbers);
    ExprId *values = NULL;
    int distinct = 0;
    for (int i = 0; i < count; i++) {
        if (i == 0 || sorted[i] != sorted[i - 1])
            *ARENA_PUSH(lowerer->arena, values, distinct) = expr_const(lowerer->graph, sorted[i]);
    }
    return (TableArgument){.values = values, .count = distinct};
}

static const char *point_text(Lowerer *lowerer, const Table *table, const double *at) {
    const Unit first = value_unit(lowerer, table->kinds[0]);
    const Unit second = value_unit(lowerer, table->kinds[1]);
    return arena_printf(lowerer->arena, "(%.12g, %.12g)", unit_from_si(&first, at[0]),
                        unit_from_si(&second, at[1]));
}

// The points are sorted, so the first that is out of step with the grid shows the fault.
static void check_grid(Lowerer *lowerer, const Table *table, const MapPoint *points,
                       const Tree *written, Span entry) {
    const TableArgument *arguments = table->arguments;
    const Node *nodes = lowerer->graph->nodes;
    const int width = arguments[1].count;
    for (int i = 1; i < table->row_count && !lowerer->failed; i++) {
        if (points[i].at[0] != points[i - 1].at[0] || points[i].at[1] != points[i - 1].at[1])
            continue;
        refuse_row(lowerer, table, written, points[i].row,
                   arena_printf(lowerer->arena, "the map '%s' already has a value at %s",
                                table->name, point_text(lowerer, table, points[i].at)));
    }
    if (arguments[0].count < 2 || width < 2) {
        lower_error(lowerer, entry, "a map needs at least two values of each argument");
        return;
    }
    for (int i = 0; i / width < arguments[0].count && !lowerer->failed; i++) {
        const double at[] = {nodes[arguments[0].values[i / width]].value,
                             nodes[arguments[1].values[i % width]].value};
        if (i < table->row_count && points[i].at[0] == at[0] && points[i].at[1] == at[1]) continue;
        lower_error(lowerer, entry,
                    "the map '%s' has a hole at %s; its rows must fill a grid of %d by %d",
                    table->name, point_text(lowerer, table, at), arguments[0].count, width);
    }
}

static void order_map(Lowerer *lowerer, Table *table, const Tree *written, Span entry,
                      Arena *scratch) {
    const int count = table->row_count;
    MapPoint *points = ARENA_NEW(scratch, MapPoint, count);
    for (int row = 0; row < count; row++) {
        points[row].row = row;
        for (int k = 0; k < MAX_TABLE_ARGUMENTS; k++) {
            const Node node = lowerer->graph->nodes[table->cells[k][row]];
            points[row].at[k] = node.value;
            if (node.op == OP_CONST && isfinite(node.value)) continue;
            refuse_row(lowerer, table, written, row,
                       "a map's arguments must be the same numbers in every run");
            return;
        }
    }
    qsort(points, (size_t)count, sizeof *points, compare_points);
    for (int k = 0; k < MAX_TABLE_ARGUMENTS; k++) {
        table->arguments[k] = distinct_values(lowerer, points, count, k, scratch);
    }
    check_grid(lowerer, table, points, written, entry);
    int *rows = ARENA_NEW(scratch, int, count);
    for (int row = 0; row < count; row++) {
        rows[row] = points[row].row;
    }
    take_rows(table, rows, scratch);
}

void table_put_in_order(Lowerer *lowerer, Table *table, const Tree *written, Span entry) {
    Arena scratch = {0};
    if (table->argument_count == 1) {
        order_curve(lowerer, table, written, &scratch);
    } else {
        order_map(lowerer, table, written, entry, &scratch);
    }
    arena_free(&scratch);
}
