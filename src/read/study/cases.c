// The cases table: one run a row.
#include "read/formula/quantity.h"
#include "read/study/stages.h"
#include "syntax/characters.h"

#include <math.h>
#include <string.h>
#include <strings.h>

// Under a swept count, "omega(3)" may be a measure of the larger models only.
static bool is_of_indexed_measures(const Reader *reader, const char *name) {
    const size_t stem = strcspn(name, "(");
    for (int i = 0; name[stem] && i < reader->lowerer.symbol_count; i++) {
        const Symbol *symbol = reader->lowerer.symbols[i];
        if (symbol->kind == SYMBOL_MEASURE && strncmp(symbol->name, name, stem + 1) == 0)
            return true;
    }
    return false;
}

static bool is_result_column(const Reader *reader, const char *name) {
    static const char *const FIXED[] = {"run", "outcome", "status", "note", "fit:rss", NULL};
    const Symbol *symbol = names_find(&reader->lowerer.values, name);
    return names_index(FIXED, name) >= 0 || strncmp(name, "check:", strlen("check:")) == 0 ||
           strncmp(name, "sd:", strlen("sd:")) == 0 || (symbol && symbol->kind == SYMBOL_MEASURE) ||
           is_of_indexed_measures(reader, name);
}

static Symbol *parameter_of(const Reader *reader, const SheetColumn *column) {
    Arena *arena = reader->lowerer.arena;
    Symbol *symbol = names_find(&reader->lowerer.values,
                                plain_spelling(arena, column->name, strlen(column->name)));
    return symbol && symbol->kind == SYMBOL_PARAMETER ? symbol : NULL;
}

static bool refuse_column(Reader *reader, const Sheet *sheet, int index) {
    Lowerer *lowerer = &reader->lowerer;
    const char *name = sheet->columns[index].name;
    if (strcmp(name, "column 1") == 0) {
        return sheet_error(lowerer->diag, sheet, sheet->row_count, index,
                           "cases need a header: a row that names a parameter above each column");
    }
    if (sheet->columns[index].doubt == DOUBT_UNIT && sheet->columns[index].unit[0] == '\0')
        return sheet_report_doubt(lowerer->diag, sheet, index, true);
    Spelling spelling = {.typed = name};
    spelling_offer(&spelling, "case");
    for (int i = 0; i < lowerer->symbol_count; i++) {
        if (lowerer->symbols[i]->kind == SYMBOL_PARAMETER)
            spelling_offer(&spelling, lowerer->symbols[i]->name);
    }
    return sheet_error(lowerer->diag, sheet, sheet->row_count, index,
                       "unknown column '%s': it is no parameter and no result%s", name,
                       spelling.best ? spelling_hint(lowerer->arena, &spelling)
                                     : "; a column of remarks may be called 'note'");
}

static bool declare_column(Reader *reader, const Sheet *sheet, int index, Span span) {
    const SheetColumn *column = &sheet->columns[index];
    Symbol *parameter = parameter_of(reader, column);
    if (parameter && parameter->index >= 0) {
        return sheet_error(reader->lowerer.diag, sheet, sheet->row_count, index,
                           "duplicate column '%s'", column->name);
    }
    if (parameter) {
        if (!parameter_is_fixed(reader, parameter))
            reader_add_axis(reader, parameter, AXIS_CASES, span);
        return true;
    }
    if (strcasecmp(column->name, "case") != 0)
        return is_result_column(reader, column->name) || refuse_column(reader, sheet, index);
    const char **names = reader->study->case_names =
        ARENA_NEW(reader->lowerer.arena, const char *, sheet->row_count);
    for (size_t row = 0; row < sheet->row_count; row++) {
        names[row] = column->text ? column->text[row] : "";
    }
    return true;
}

const Sheet *declare_cases(Reader *reader) {
    static const char *const TEXT_COLUMNS[] = {"case", "Case", "CASE", NULL};
    Lowerer *lowerer = &reader->lowerer;
    const Entry *entry = entries_find(reader->settings, "cases");
    const char *path = reader->overrides.cases;
    const Span span = path || !entry ? (Span){0} : entry->value;
    if (path) reader->study->design_changed = true;
    if (!path && entry) path = reader_path(reader, entry);
    if (!path || lowerer->failed) return NULL;
    const Sheet *sheet = sheet_read(lowerer->arena, path, TEXT_COLUMNS, span, lowerer->diag);
    lowerer->failed = !sheet;
    if (!sheet) return NULL;
    reader_add_file(reader, sheet->path, sheet->hash);
    reader->study->case_count = sheet->row_count;
    if (sheet->row_count == 0)
        lower_error(lowerer, span, "%s has no rows, so there is nothing to run", sheet->path);
    for (int i = 0; i < sheet->column_count && !lowerer->failed; i++) {
        lowerer->failed = !declare_column(reader, sheet, i, span);
    }
    return sheet;
}

static bool read_column_unit(Reader *reader, const Sheet *sheet, int index, Symbol *parameter,
                             Unit *unit) {
    Lowerer *lowerer = &reader->lowerer;
    const SheetColumn *column = &sheet->columns[index];
    const Value declared = parameter_as_given(reader, parameter);
    const Unit known = value_unit(lowerer, declared);
    *unit = declared.unit ? *declared.unit : UNIT_NONE;
    if (lowerer->failed) return false;
    if (column->is_pure && unit_is_scaled(unit) &&
        strcmp(unit_coherent(lowerer->arena, unit).text, "1") == 0) {
        *unit = unit_coherent(lowerer->arena, unit);
        return true;
    }
    if (column->unit[0] == '\0') {
        for (size_t row = 0; row < sheet->row_count && unit_is_scaled(unit); row++) {
            if (column->numbers[row] == 0 && unit->offset == 0) continue;
            return sheet_error(lowerer->diag, sheet, sheet->row_count, index,
                               "'%s' is in %s, so a bare number could mean two things: name the "
                               "column '%s [%s]' or '%s [%s]'",
                               column->name, unit->text, column->name, unit->text, column->name,
                               unit_coherent(lowerer->arena, unit).text);
        }
        if (*unit->text && !unit_is_scaled(unit)) {
            *ARENA_PUSH(lowerer->arena, reader->bare_columns, reader->bare_column_count) =
                parameter->name;
        }
        return true;
    }
    const char *problem = unit_parse(lowerer->arena, column->unit, unit);
    if (!problem) problem = quantity_column_fault(lowerer, declared, unit);
    if (problem) return sheet_error(lowerer->diag, sheet, sheet->row_count, index, "%s", problem);
    if (known.text[0] == '\0')
        return column->doubt == DOUBT_NONE || sheet_report_doubt(lowerer->diag, sheet, index, true);
    const bool is_alike = dimension_equal(unit->dimension, known.dimension);
    if (!is_alike && column->doubt) return sheet_report_doubt(lowerer->diag, sheet, index, true);
    const char *clash = is_alike ? unit_clash_given(unit, &known) : "";
    return !clash || sheet_error(lowerer->diag, sheet, sheet->row_count, index,
                                 "'%s' is in %s, and %s is a unit of another %s%s", column->name,
                                 known.text, unit->text, is_alike ? "kind: " : "dimension", clash);
}

static bool read_column(Reader *reader, const Sheet *sheet, int index, Symbol *parameter) {
    const SheetColumn *column = &sheet->columns[index];
    for (size_t row = 0; row < sheet->row_count; row++) {
        if (!isnan(column->numbers[row])) continue;
        const char *text = column->text ? column->text[row] : "";
        const char *blank = strrchr(text, ' ');
        Unit unit;
        const bool has_unit = blank && !unit_parse(reader->lowerer.arena, blank + 1, &unit);
        return sheet_error(reader->lowerer.diag, sheet, row, index,
                           "expected a number for '%s', not %s%s", column->name,
                           text[0] != '\0' ? arena_printf(reader->lowerer.arena, "'%s'", text)
                                           : "an empty cell",
                           has_unit ? "; a column has one unit, in its heading" : "");
    }
    Axis *axis = &reader->study->axes[parameter->index];
    axis->values = column->numbers;
    axis->count = sheet->row_count;
    axis->text = arena_printf(reader->lowerer.arena, "from %s", sheet->path);
    return read_column_unit(reader, sheet, index, parameter, &axis->unit);
}

void read_cases(Reader *reader, const Sheet *sheet) {
    for (int i = 0; i < sheet->column_count && !reader->lowerer.failed; i++) {
        Symbol *parameter = parameter_of(reader, &sheet->columns[i]);
        if (parameter && parameter->index >= 0)
            reader->lowerer.failed = !read_column(reader, sheet, i, parameter);
    }
}
