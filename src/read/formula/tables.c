// The entries of [tables]: rows from a file, or written as formulas of parameters.
#include "base/file.h"
#include "read/formula/internal.h"
#include "read/model/build.h"
#include "syntax/characters.h"

#include <math.h>
#include <string.h>

enum { MAX_TABLE_CELLS = 1000000 };

static const char *const OPTIONS[] = {"outside", "interpolation", "column", NULL};

static int read_word(Lowerer *lowerer, const Tree *options, const char *keyword,
                     const char *const *words) {
    const Tree *tree = tree_keyword(options, keyword);
    if (!tree) return 0;
    const char *word = span_text(lowerer->arena, tree->span);
    const int index = names_index(words, word);
    if (index >= 0) return index;
    Spelling spelling = {.typed = word};
    spelling_offer_list(&spelling, words);
    lower_error(lowerer, tree->span, "%s is one of %s%s", keyword,
                names_joined(lowerer->arena, words), spelling_hint(lowerer->arena, &spelling));
    return 0;
}

static void allocate_cells(Lowerer *lowerer, Table *table, size_t rows, int columns, Span span) {
    if (rows < 2 || columns < 2) {
        lower_error(lowerer, span, "a table needs at least two rows and two columns of numbers");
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

static bool rises_at(const Graph *graph, const Table *table, int row) {
    const Node before = graph->nodes[table->cells[0][row - 1]];
    const Node here = graph->nodes[table->cells[0][row]];
    return before.op != OP_CONST || here.op != OP_CONST || before.value < here.value;
}

static void read_written_row(Lowerer *lowerer, Table *table, int row, const Tree *cells) {
    if (cells->kind != TREE_LIST || cells->count != table->column_count) {
        lower_error(lowerer, cells->span, "each row is %d values in brackets, like the first",
                    table->column_count);
        return;
    }
    for (int i = 0; i < cells->count; i++) {
        const Operand cell =
            lower_operand(lowerer, &(Scope){.realm = REALM_PARAMETERS}, cells->items[i]);
        table->cells[i][row] = cell.value.id;
        table->kinds[i] =
            row == 0 ? cell.value
                     : quantity_match(lowerer, (Operand){table->kinds[i], cell.span}, cell);
    }
    if (row > 0 && !rises_at(lowerer->graph, table, row)) {
        lower_error(lowerer, cells->span, "the first column of '%s' must increase from row to row",
                    table->name);
    }
}

static void read_written_rows(Lowerer *lowerer, Table *table, const Tree *rows) {
    const int count = tree_positional_count(rows);
    allocate_cells(lowerer, table, (size_t)count,
                   count > 0 && rows->items[0]->kind == TREE_LIST ? rows->items[0]->count : 0,
                   rows->span);
    for (int row = 0; row < count && !lowerer->failed; row++) {
        read_written_row(lowerer, table, row, rows->items[row]);
    }
    const Tree *column = tree_keyword(rows, "column");
    if (!column || lowerer->failed) return;
    const double number = lower_constant(lowerer, column);
    if (number < 2 || number > table->column_count || number != floor(number)) {
        lower_error(lowerer, column->span, "column is a whole number from 2 to %d",
                    table->column_count);
    } else {
        table->value_column = (int)number - 1;
    }
}

static bool read_column(Lowerer *lowerer, Table *table, int index, const Sheet *sheet, int source) {
    const SheetColumn *column = &sheet->columns[source];
    Unit *unit = ARENA_NEW(lowerer->arena, Unit, 1);
    *unit = UNIT_NONE;
    if (column->unit[0] != '\0') {
        const char *problem = unit_parse(lowerer->arena, column->unit, unit);
        if (problem)
            return diag_error(lowerer->diag, (Span){0}, "%s:%u: column '%s': %s", sheet->path,
                              sheet->header_line, column->name, problem);
        table->kinds[index] = value_in_unit(EXPR_ZERO, unit);
    }
    for (size_t row = 0; row < sheet->row_count; row++) {
        const double value = unit_to_si(unit, column->numbers[row]);
        if (!isfinite(value)) {
            const char *text = column->text ? column->text[row] : "";
            return sheet_error(lowerer->diag, sheet, row, source, "expected a number, not %s",
                               text[0] != '\0' ? arena_printf(lowerer->arena, "'%s'", text)
                                               : "an empty cell");
        }
        table->cells[index][row] = expr_const(lowerer->graph, value);
        if (index == 0 && row > 0 && !rises_at(lowerer->graph, table, (int)row)) {
            return sheet_error(lowerer->diag, sheet, row, source,
                               "the first column of '%s' must increase from row to row",
                               table->name);
        }
    }
    return true;
}

// Columns of remarks may follow the two that every table has.
static bool holds_numbers(const Sheet *sheet, int column) {
    for (size_t row = 0; row < sheet->row_count; row++) {
        if (!isnan(sheet->columns[column].numbers[row])) return true;
    }
    return column < 2;
}

static void read_sheet(Lowerer *lowerer, Table *table, const Sheet *sheet, const Tree *wanted,
                       Span span) {
    const char **names = ARENA_NEW(lowerer->arena, const char *, sheet->column_count + 1);
    int *sources = ARENA_NEW(lowerer->arena, int, sheet->column_count + 1);
    int count = 0;
    for (int i = 0; i < sheet->column_count; i++) {
        if (!holds_numbers(sheet, i)) continue;
        names[count] = sheet->columns[i].name;
        sources[count++] = i;
    }
    allocate_cells(lowerer, table, sheet->row_count, count, span);
    for (int i = 0; i < count && !lowerer->failed; i++) {
        lowerer->failed = !read_column(lowerer, table, i, sheet, sources[i]);
    }
    if (!wanted) return;
    const bool numbered =
        wanted->kind == TREE_NUMBER && wanted->number >= 2 && wanted->number <= count;
    table->value_column = numbered ? (int)wanted->number - 1
                                   : names_index(names, span_text(lowerer->arena, wanted->span));
    if (table->value_column < 0) {
        lower_error(lowerer, wanted->span, "%s has no such column; it has %s", sheet->path,
                    names_joined(lowerer->arena, names));
    }
}

// The options start at the first ", name =", so that a path may have commas in it.
static Span split_off_options(Span *path) {
    const char *text = path->source->text + path->offset;
    for (size_t at = 0; at < path->length; at++) {
        if (text[at] != ',') continue;
        const size_t name = at + 1 + strspn(text + at + 1, " \t\n");
        const size_t after =
            name + blank_length(text + name) + name_length(text + name + blank_length(text + name));
        if (text[after + blank_length(text + after)] != '=' && text[name] != '#') continue;
        const Span options = {path->source, path->offset + at + 1, path->length - at - 1};
        for (path->length = at; path->length > 0 && text[path->length - 1] == ' ';) {
            path->length--;
        }
        return options;
    }
    return (Span){0};
}

static const Tree *read_file(Lowerer *lowerer, Table *table, Span path) {
    static const Tree NO_OPTIONS = {.kind = TREE_LIST};
    const Span text = split_off_options(&path);
    const Tree *options =
        text.source ? lower_parse_list(lowerer, text, UNITS_BRACKETED) : &NO_OPTIONS;
    if (path.length == 0)
        lower_error(lowerer, path, "expected the name of a file, or rows such as (0, 1), (2, 5)");
    const char *comma = strrchr(span_text(lowerer->arena, path), ',');
    if (comma && !strchr(comma, '.')) {
        lower_error(lowerer, path,
                    "an option after the file has a name, as in 'outside = hold' or 'interpolation "
                    "= smooth'");
    }
    if (!lower_check_call(lowerer, options, 0, 0, OPTIONS, "a table")) return options;
    const char *file =
        path_beside(lowerer->arena, path.source->path, span_unquoted(lowerer->arena, path));
    const Sheet *sheet = sheet_read(lowerer->arena, file, NULL, path, lowerer->diag);
    lowerer->failed = !sheet;
    if (!sheet) return options;
    *ARENA_PUSH(lowerer->arena, lowerer->sheets, lowerer->sheet_count) = sheet;
    read_sheet(lowerer, table, sheet, tree_keyword(options, "column"), path);
    return options;
}

static Table *read_table(Lowerer *lowerer, const Symbol *symbol) {
    static const char *const OUTSIDE[] = {"error", "hold", "extend", NULL};
    static const char *const INTERPOLATION[] = {"linear", "smooth", "step", NULL};
    Table *table = ARENA_NEW(lowerer->arena, Table, 1);
    table->name = symbol->name;
    table->value_column = 1;
    const Tree *options = symbol->tree;
    if (!options) {
        options = read_file(lowerer, table, symbol->entry->value);
    } else if (lower_check_call(lowerer, options, 0, options->count, OPTIONS, "a table")) {
        read_written_rows(lowerer, table, options);
    }
    table->outside = (Outside)read_word(lowerer, options, "outside", OUTSIDE);
    table->interpolation =
        (Interpolation)read_word(lowerer, options, "interpolation", INTERPOLATION);
    for (int i = 0; i < table->column_count; i++) {
        table->kinds[i] = value_like(table->kinds[i], EXPR_ZERO);
        table->kinds[i].unit_inherited = true;
    }
    return table;
}

Table *table_of(Lowerer *lowerer, Symbol *symbol, Span used_at) {
    Symbol *outer = lowerer->current;
    if (symbol->progress == PROGRESS_DONE) return symbol->table;
    if (lowerer->quiet) lowerer->failed = true;
    if (lowerer->failed || !symbol_enter(lowerer, symbol, used_at)) return NULL;
    Table *table = read_table(lowerer, symbol);
    symbol_leave(lowerer, symbol, outer);
    symbol->table = lowerer->failed ? NULL : table;
    if (symbol->table) *ARENA_PUSH(lowerer->arena, lowerer->tables, lowerer->table_count) = table;
    return symbol->table;
}

const Table *lower_need_table(Lowerer *lowerer, const Tree *tree) {
    const char *name = span_text(lowerer->arena, tree->span);
    Symbol *symbol = names_find(&lowerer->functions, tree->kind == TREE_NAME ? tree->name : name);
    if (symbol && symbol->kind == SYMBOL_TABLE) return table_of(lowerer, symbol, tree->span);
    Spelling spelling = {.typed = name};
    spelling_offer_map(&spelling, &lowerer->functions);
    lower_error(lowerer, tree->span, "unknown table '%s'%s", name,
                spelling_hint(lowerer->arena, &spelling));
    return NULL;
}

ExprId model_table_order(Lowerer *lowerer, const Table *table) {
    ExprId rising = EXPR_ONE;
    for (int row = 1; row < table->row_count; row++) {
        const ExprId rises =
            expr_binary(lowerer->graph, OP_LESS, table->cells[0][row - 1], table->cells[0][row]);
        rising = both_hold(lowerer->graph, rising, rises);
    }
    return rising;
}
