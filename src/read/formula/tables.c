// The entries of [tables]: rows from a file, or written as formulas of parameters.
#include "read/formula/internal.h"
#include "read/formula/table_rows.h"
#include "read/model/build.h"

#include <math.h>

static const char *const OPTIONS[] = {"outside", "interpolation", "column",
                                      "against", "arguments",     NULL};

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
}

static int written_column(Lowerer *lowerer, const Table *table, const Tree *tree, int least) {
    const double number = lower_constant(lowerer, tree);
    if (number >= least && number <= table->column_count && number == floor(number))
        return (int)number - 1;
    lower_error(lowerer, tree->span, "%s is a whole number from %d to %d", tree->keyword, least,
                table->column_count);
    return 0;
}

static void choose_written_columns(Lowerer *lowerer, Table *table, const Tree *rows) {
    const Tree *against = tree_keyword(rows, "against");
    const Tree *column = tree_keyword(rows, "column");
    if (column)
        table->value_column =
            written_column(lowerer, table, column, against ? 1 : table->argument_count + 1);
    if (!against) return;
    const int argument = written_column(lowerer, table, against, 1);
    const int value = column ? table->value_column : (argument + 1) % table->column_count;
    if (table->argument_count > 1)
        lower_error(lowerer, against->span, "a written map has its arguments first");
    if (argument == value)
        lower_error(lowerer, against->span, "column %d is chosen twice", value + 1);
    ExprId *cells[] = {table->cells[argument], table->cells[value]};
    const Value kinds[] = {table->kinds[argument], table->kinds[value]};
    table->column_count = 2;
    table->value_column = 1;
    table->cells = arena_copy(lowerer->arena, cells, 2, sizeof *cells);
    table->kinds = arena_copy(lowerer->arena, kinds, 2, sizeof *kinds);
}

static void read_written_rows(Lowerer *lowerer, Table *table, const Tree *rows) {
    const int count = tree_positional_count(rows);
    table_allocate(lowerer, table, (size_t)count,
                   count > 0 && rows->items[0]->kind == TREE_LIST ? rows->items[0]->count : 0,
                   rows->span);
    for (int row = 0; row < count && !lowerer->failed; row++) {
        read_written_row(lowerer, table, row, rows->items[row]);
    }
    if (!lowerer->failed) choose_written_columns(lowerer, table, rows);
}

static int read_argument_count(Lowerer *lowerer, const Tree *options) {
    const Tree *tree = tree_keyword(options, "arguments");
    if (!tree) return 1;
    const double count = lower_constant(lowerer, tree);
    if (count == 1 || count == 2) return (int)count;
    lower_error(lowerer, tree->span, "a table has 1 or 2 arguments");
    return 1;
}

static Table *read_table(Lowerer *lowerer, const Symbol *symbol) {
    static const char *const OUTSIDE[] = {"error", "hold", "extend", NULL};
    static const char *const INTERPOLATION[] = {"linear", "smooth", "step", NULL};
    Table *table = ARENA_NEW(lowerer->arena, Table, 1);
    table->name = symbol->name;
    const TableFile file =
        symbol->tree ? (TableFile){0} : table_file_parse(lowerer, symbol->entry->value);
    const Tree *options = symbol->tree ? symbol->tree : file.options;
    if (!lower_check_call(lowerer, options, 0, symbol->tree ? options->count : 0, OPTIONS,
                          "a table"))
        return table;
    table->value_column = table->argument_count = read_argument_count(lowerer, options);
    table->outside = (Outside)read_word(lowerer, options, "outside", OUTSIDE);
    table->interpolation =
        (Interpolation)read_word(lowerer, options, "interpolation", INTERPOLATION);
    if (symbol->tree) {
        read_written_rows(lowerer, table, options);
    } else if (!lowerer->failed) {
        table_file_read(lowerer, table, &file);
    }
    if (!lowerer->failed) table_put_in_order(lowerer, table, symbol->tree, symbol->entry->value);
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
