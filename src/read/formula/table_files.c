// A look-up table's rows from a file.
#include "base/file.h"
#include "read/formula/quantity.h"
#include "read/formula/table_rows.h"
#include "syntax/characters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static Span trimmed(Span span) {
    const char *text = span.source->text;
    for (; span.length > 0 && strchr(" \t\n", text[span.offset]); span.length--) {
        span.offset++;
    }
    while (span.length > 0 && strchr(" \t\n,", text[span.offset + span.length - 1])) {
        span.length--;
    }
    return span;
}

// Takes "name = HEADING" as it stands.
static bool take_heading(Lowerer *lowerer, Span option, const char *name, Span *heading) {
    const char *text = span_text(lowerer->arena, option);
    text += strspn(text, " ");
    if (strncmp(text, name, strlen(name)) != 0 ||
        text[strlen(name) + blank_length(text + strlen(name))] != '=')
        return false;
    if (heading->source) lower_error(lowerer, option, "'%s' is given twice", name);
    const char *source = option.source->text;
    size_t at = option.offset;
    while (source[at] != '=') {
        at += comment_starts(source, at) ? strcspn(source + at, "\n") : 1;
    }
    *heading = trimmed((Span){option.source, at + 1, option.offset + option.length - at - 1});
    if (heading->length == 0) lower_error(lowerer, option, "expected a column's heading or number");
    return true;
}

TableFile table_file_parse(Lowerer *lowerer, Span text) {
    Tree *options = ARENA_NEW(lowerer->arena, Tree, 1);
    *options = (Tree){.kind = TREE_LIST, .span = text};
    TableFile file = {.path = text, .options = options};
    for (Span rest = split_off_options(&file.path); rest.source && !lowerer->failed;) {
        Span option = rest;
        rest = split_off_options(&option);
        if (take_heading(lowerer, option, "against", &file.against) ||
            take_heading(lowerer, option, "column", &file.column))
            continue;
        const Tree *list = lower_parse_list(lowerer, option, UNITS_BRACKETED);
        for (int i = 0; i < list->count; i++) {
            if (list->items[i]->keyword && tree_keyword(options, list->items[i]->keyword))
                lower_error(lowerer, option, "'%s' is given twice", list->items[i]->keyword);
            *ARENA_PUSH(lowerer->arena, options->items, options->count) = list->items[i];
        }
    }
    if (file.path.length == 0)
        lower_error(lowerer, file.path,
                    "expected the name of a file, or rows such as (0, 1), (2, 5)");
    const char *comma = strrchr(span_text(lowerer->arena, file.path), ',');
    if (comma && !strchr(comma, '.')) {
        lower_error(lowerer, file.path,
                    "an option after the file has a name, as in 'outside = hold' or 'interpolation "
                    "= smooth'");
    }
    return file;
}

// against = A, or for a map, against = (A, B)
static SheetRequest request_of(Lowerer *lowerer, const Table *table, const TableFile *file) {
    SheetRequest request = {.unfolds_grid = table->argument_count > 1};
    Span rest = file->against;
    if (!rest.source) return request;
    if (table->argument_count > 1) {
        const char *text = rest.source->text + rest.offset;
        const char *comma = memchr(text, ',', rest.length);
        if (!comma || text[0] != '(' || text[rest.length - 1] != ')') {
            lower_error(lowerer, rest,
                        "a map has two arguments, as in 'against = (speed, torque)'");
            return request;
        }
        const size_t first = (size_t)(comma - text);
        request.picks[request.pick_count++] =
            span_unquoted(lowerer->arena, trimmed((Span){rest.source, rest.offset + 1, first - 1}));
        rest = trimmed((Span){rest.source, rest.offset + first + 1, rest.length - first - 2});
    }
    request.picks[request.pick_count++] = span_unquoted(lowerer->arena, rest);
    request.picks[request.pick_count++] =
        file->column.source ? span_unquoted(lowerer->arena, file->column) : NULL;
    return request;
}

static bool read_column(Lowerer *lowerer, Table *table, int index) {
    const Sheet *sheet = table->sheet;
    const int source = table->sources[index];
    const SheetColumn *column = &sheet->columns[source];
    Unit *unit = ARENA_NEW(lowerer->arena, Unit, 1);
    *unit = UNIT_NONE;
    if (column->unit[0] != '\0') {
        const char *problem = unit_parse(lowerer->arena, column->unit, unit);
        if (problem)
            return sheet_error(lowerer->diag, sheet, sheet->row_count, source, "column '%s': %s",
                               column->name, problem);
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
    }
    return true;
}

static bool holds_numbers(const SheetColumn *column, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        if (!isnan(column->numbers[row])) return true;
    }
    return false;
}

static void choose_value_column(Lowerer *lowerer, Table *table, Span wanted) {
    const char **names = ARENA_NEW(lowerer->arena, const char *, table->column_count + 1);
    const char *heading = span_unquoted(lowerer->arena, wanted);
    char *end = NULL;
    const double number = strtod(heading, &end);
    table->value_column = -1;
    for (int i = table->column_count - 1; i >= 0; i--) {
        const SheetColumn *column = &table->sheet->columns[table->sources[i]];
        const bool numbered = *end == '\0' && number == i + 1 && i >= table->argument_count;
        names[i] = column->name;
        if (numbered || strcmp(heading, column->name) == 0 ||
            strcmp(heading, arena_printf(lowerer->arena, "%s [%s]", column->name, column->unit)) ==
                0)
            table->value_column = i;
    }
    if (table->value_column >= 0) return;
    lower_error(lowerer, wanted, "%s has no such column; it has %s", table->sheet->path,
                names_joined(lowerer->arena, names));
}

// A model without units takes all numbers as they stand, so there "time_ms" is only a name.
void table_use_column(Lowerer *lowerer, const Table *table, int column) {
    if (lowerer->failed || !table->sheet || table->used[column]) return;
    const SheetColumn *source = &table->sheet->columns[table->sources[column]];
    const UnitDoubt doubt = source->doubt;
    const bool has_units = lowerer->has_units || lowerer->stop_has_unit;
    const bool is_error = doubt == DOUBT_UNIT || (doubt == DOUBT_IN_NAME && has_units);
    // "a (g)" may well be a mass, and the check of dimensions tells if it is not.
    const bool may_be_mass =
        has_units && strcmp(source->unit, "g") == 0 && strlen(source->name) < 2;
    if (doubt == DOUBT_NONE || may_be_mass) return;
    table->used[column] = !lowerer->quiet;
    lowerer->failed = lowerer->quiet || !sheet_report_doubt(lowerer->diag, table->sheet,
                                                            table->sources[column], is_error);
}

void table_file_read(Lowerer *lowerer, Table *table, const TableFile *file) {
    const SheetRequest request = request_of(lowerer, table, file);
    const char *path = path_beside(lowerer->arena, file->path.source->path,
                                   span_unquoted(lowerer->arena, file->path));
    const Sheet *sheet =
        lowerer->failed ? NULL
                        : sheet_read_as(lowerer->arena, path, &request, file->path, lowerer->diag);
    lowerer->failed = !sheet;
    if (!sheet) return;
    *ARENA_PUSH(lowerer->arena, lowerer->sheets, lowerer->sheet_count) = table->sheet = sheet;
    table->sources = ARENA_NEW(lowerer->arena, int, sheet->column_count);
    table->used = ARENA_NEW(lowerer->arena, bool, sheet->column_count);
    int count = 0;
    // Columns of remarks may follow those that every table has.
    for (int i = 0; i < sheet->column_count; i++) {
        if (i <= table->argument_count || holds_numbers(&sheet->columns[i], sheet->row_count))
            table->sources[count++] = i;
    }
    table_allocate(lowerer, table, sheet->row_count, count, file->path);
    if (!lowerer->failed && file->column.source && !file->against.source)
        choose_value_column(lowerer, table, file->column);
    for (int i = 0; i < count && !lowerer->failed; i++) {
        if (i < table->argument_count || i == table->value_column)
            table_use_column(lowerer, table, i);
        lowerer->failed = lowerer->failed || !read_column(lowerer, table, i);
    }
}
