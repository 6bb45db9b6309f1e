// Parameters that come from outside the study's text: the `parameters` sheet, and --set.
#include "base/number.h"
#include "read/formula/internal.h"
#include "read/model/build.h"
#include "read/study/stages.h"
#include "syntax/characters.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char SET_ORIGIN[] = "--set";

Symbol *reader_need_parameter(Reader *reader, const char *name, Span span) {
    Lowerer *lowerer = &reader->lowerer;
    Symbol *symbol = names_find(&lowerer->values, name);
    if (symbol && symbol->fmu_variable) lower_refuse_fmu_name(lowerer, symbol, span);
    if (lowerer->failed) return NULL;
    if (symbol && symbol->kind == SYMBOL_PARAMETER) return symbol;
    if (!symbol && refuse_index(lowerer, &lowerer->values, name, span)) return NULL;
    Spelling spelling = {.typed = name};
    for (int i = 0; i < lowerer->symbol_count; i++) {
        if (lowerer->symbols[i]->kind == SYMBOL_PARAMETER)
            spelling_offer(&spelling, lowerer->symbols[i]->name);
    }
    if (symbol && is_vector_parameter(lowerer, name)) {
        lower_error(lowerer, span, "'%s' is a vector; vary its members, such as %s.x", name, name);
    } else if (symbol) {
        lower_error(lowerer, span,
                    "'%s' is %s, not a parameter; give it its value through a name from "
                    "[parameters], and vary that",
                    name, symbol_kind_name(symbol->kind));
    } else {
        const bool is_setting =
            is_setting_key(name) && span.source && strcmp(span.source->path, SET_ORIGIN) == 0;
        lower_error(lowerer, span, "unknown parameter '%s'%s", name,
                    is_setting ? arena_printf(lowerer->arena, "; did you mean 'study.%s'?", name)
                    : spelling.best ? spelling_hint(lowerer->arena, &spelling)
                                    : "; only a name from [parameters] can be set or swept");
    }
    return NULL;
}

bool parameter_is_fixed(const Reader *reader, const Symbol *parameter) {
    return reader->overrides.set_count > 0 &&
           strcmp(parameter->key.span.source->path, SET_ORIGIN) == 0;
}

Value parameter_as_given(Reader *reader, Symbol *parameter) {
    Value value = lower_symbol(&reader->lowerer, parameter, parameter->key.span);
    value.unit = parameter->given_unit;
    return value;
}

void adopt_study_units(Reader *reader) {
    for (int i = 0; i < reader->lowerer.symbol_count; i++) {
        Symbol *symbol = reader->lowerer.symbols[i];
        if (symbol->kind != SYMBOL_PARAMETER || parameter_is_fixed(reader, symbol)) continue;
        const Unit *unit =
            symbol->index >= 0 ? &reader->study->axes[symbol->index].unit : symbol->given_unit;
        const Unit *declared = symbol->value.unit;
        if (!unit || unit->text[0] == '\0' ||
            (declared && (unit_is_scaled(declared) || !unit_is_scaled(unit))))
            continue;
        symbol->value = value_in_unit(symbol->value.id, unit);
        symbol->value.unit_inherited = declared != NULL;
    }
}

static void gather_set(Reader *reader, const char *set) {
    Lowerer *lowerer = &reader->lowerer;
    const Span text = span_of_text(lowerer->arena, SET_ORIGIN, set);
    Entry entry;
    if (strchr(set, '\n') || !entry_split(lowerer->arena, text, &entry)) {
        lower_error(lowerer, text, "expected NAME=VALUE or study.KEY=VALUE");
    } else if (strncasecmp(set, "study.", strlen("study.")) != 0) {
        Entries *given = &reader->given_outside;
        *ARENA_PUSH(lowerer->arena, given->items, given->count) = entry;
    }
}

static void declare_set(Reader *reader, const Entry *entry) {
    Lowerer *lowerer = &reader->lowerer;
    const Key key = is_setting_key(entry->name)
                        ? (Key){.name = entry->name, .span = entry->key}
                        : lower_key(lowerer, entry->key, KEY_UNIT | KEY_PRIMES);
    if (is_vector_parameter(lowerer, key.name)) {
        replace_vector_parameter(lowerer, key.name, entry);
    } else if (reader_need_parameter(reader, key.name, key.span)) {
        model_declare(lowerer, SYMBOL_PARAMETER, entry);
    }
    reader->study->design_changed = true;
}

typedef struct SheetLayout {
    int name, value, unit, description; // columns, or -1
} SheetLayout;

static int column_named(const Sheet *sheet, const char *const *names) {
    for (int i = 0; i < sheet->column_count; i++) {
        for (const char *const *name = names; *name; name++) {
            if (strcasecmp(sheet->columns[i].name, *name) == 0) return i;
        }
    }
    return -1;
}

// By their headings where those are known, else in the order name, value, unit.
static SheetLayout find_layout(const Sheet *sheet) {
    static const char *const NAME[] = {"name", "parameter", "symbol", NULL};
    static const char *const VALUE[] = {"value", NULL};
    static const char *const UNIT[] = {"unit", "units", NULL};
    static const char *const DESCRIPTION[] = {"description", "meaning", "comment",
                                              "note",        "notes",   NULL};
    SheetLayout layout = {column_named(sheet, NAME), column_named(sheet, VALUE),
                          column_named(sheet, UNIT), column_named(sheet, DESCRIPTION)};
    if (layout.name < 0) layout.name = 0;
    if (layout.value < 0) layout.value = layout.name + 1;
    const int next = layout.value + 1;
    if (layout.unit < 0 && next < sheet->column_count && next != layout.description &&
        next != layout.name)
        layout.unit = next;
    return layout;
}

static const char *cell_text(Arena *arena, const Sheet *sheet, size_t row, int column) {
    if (column < 0) return "";
    const SheetColumn *cells = &sheet->columns[column];
    char number[NUMBER_TEXT_SIZE];
    if (!isnan(cells->numbers[row]))
        return arena_string(arena, number, number_format(cells->numbers[row], number));
    char *text = arena_printf(arena, "%s", cells->text ? cells->text[row] : "");
    for (char *end = strchr(text, '\n'); end; end = strchr(end, '\n')) {
        *end = ' ';
    }
    return text;
}

static bool has_name(const Tree *tree) {
    for (int i = 0; i < tree->count; i++) {
        if (has_name(tree->items[i])) return true;
    }
    return tree->kind == TREE_NAME;
}

// A spreadsheet's 2024-05-01, (5) or n/a is not the arithmetic that it looks like.
static bool is_value(Arena *arena, const char *cell) {
    static const char *const NO_VALUES[] = {"n/a", "na", "nan", "inf", "-inf", "infinity"};
    for (size_t i = 0; i < sizeof NO_VALUES / sizeof *NO_VALUES; i++) {
        if (strcasecmp(cell, NO_VALUES[i]) == 0) return false;
    }
    if (strpbrk(cell, "#;")) return false;
    Diagnostics ignored = {0};
    const Tree *tree = parse_formula(arena, span_of_text(arena, "", cell), UNITS_LOOSE, &ignored);
    diag_free(&ignored);
    return tree && (tree->kind == TREE_NUMBER ? *cell != '(' : has_name(tree));
}

// Writes the row as the entry that it stands for, on the line that it has in the file.
static bool write_row(Reader *reader, const Sheet *sheet, SheetLayout layout, size_t row,
                      Text *out) {
    Arena *arena = reader->lowerer.arena;
    Diagnostics *diag = reader->lowerer.diag;
    const char *name = cell_text(arena, sheet, row, layout.name);
    const char *value = cell_text(arena, sheet, row, layout.value);
    const char *unit = cell_text(arena, sheet, row, layout.unit);
    if (unit[0] == '\0') unit = sheet->columns[layout.value].unit;
    if (name_length(name) == 0 || strpbrk(name, "=#;")) {
        return sheet_error(diag, sheet, row, layout.name, "expected a parameter's name, not %s",
                           *name ? arena_printf(arena, "'%s'", name) : "an empty cell");
    }
    if (value[0] == '\0')
        return sheet_error(diag, sheet, row, layout.value, "'%s' has no value", name);
    if (!is_value(arena, value)) {
        return sheet_error(diag, sheet, row, layout.value,
                           "expected a number, or a formula of other parameters, not '%s'", value);
    }
    const size_t length = strlen(unit);
    const bool bracketed = length >= 2 && unit[0] == '[' && unit[length - 1] == ']';
    if (bracketed) unit = arena_string(arena, unit + 1, length - 2);
    if (unit[0] == '\0') {
        text_printf(out, "%s = %s", name, value);
    } else if (!isnan(sheet->columns[layout.value].numbers[row])) {
        text_printf(out, "%s = %s [%s]", name, value, unit);
    } else {
        text_printf(out, "%s [%s] = %s", name, unit, value);
    }
    return true;
}

static void gather_row(Reader *reader, const Sheet *sheet, SheetLayout layout, size_t row,
                       Span line) {
    Lowerer *lowerer = &reader->lowerer;
    Entry *entry =
        ARENA_PUSH(lowerer->arena, reader->given_outside.items, reader->given_outside.count);
    reader->sheet_row_count++;
    if (!entry_split(lowerer->arena, line, entry)) {
        lower_error(lowerer, line, "expected a parameter's name");
        return;
    }
    entry->comment = cell_text(lowerer->arena, sheet, row, layout.description);
}

static void gather_sheet(Reader *reader, const Entry *entry) {
    Lowerer *lowerer = &reader->lowerer;
    const char *path = reader_path(reader, entry);
    const Sheet *sheet = lowerer->failed
                             ? NULL
                             : sheet_read(lowerer->arena, path, NULL, entry->value, lowerer->diag);
    lowerer->failed = !sheet;
    if (!sheet) return;
    reader_add_file(reader, sheet->path, sheet->hash);
    const SheetLayout layout = find_layout(sheet);
    if (layout.value >= sheet->column_count) {
        lower_error(lowerer, entry->value, "%s needs the columns name and value, and may have unit",
                    sheet->path);
        return;
    }
    if (sheet->row_count == 0) {
        lower_error(lowerer, entry->value, "%s has no rows, so it sets nothing", sheet->path);
    } else if (sheet->columns[layout.value].doubt > DOUBT_REMARK) {
        lowerer->failed = !sheet_report_doubt(lowerer->diag, sheet, layout.value, true);
    }
    Text text = {0};
    size_t *offsets = ARENA_NEW(lowerer->arena, size_t, sheet->row_count);
    for (size_t row = 0, line = 1; row < sheet->row_count && !lowerer->failed; row++) {
        for (bool first = row > 0; first || line < sheet->lines[row]; line++, first = false) {
            text_add(&text, "\n");
        }
        offsets[row] = text.length;
        lowerer->failed = !write_row(reader, sheet, layout, row, &text);
    }
    const Span all = span_of_text(lowerer->arena, sheet->path, text_string(&text));
    text_free(&text);
    for (size_t row = 0; row < sheet->row_count && !lowerer->failed; row++) {
        gather_row(
            reader, sheet, layout, row,
            (Span){all.source, offsets[row], strcspn(all.source->text + offsets[row], "\n")});
    }
}

void gather_overrides(Reader *reader) {
    const Entry *sheet = entries_find(reader->settings, "parameters");
    if (sheet) gather_sheet(reader, sheet);
    for (int i = 0; i < reader->overrides.set_count; i++) {
        gather_set(reader, reader->overrides.sets[i]);
    }
}

void declare_overrides(Reader *reader) {
    for (int i = 0; i < reader->given_outside.count && !reader->lowerer.failed; i++) {
        const Entry *entry = &reader->given_outside.items[i];
        if (i >= reader->sheet_row_count) {
            declare_set(reader, entry);
            continue;
        }
        Symbol *symbol = model_declare(&reader->lowerer, SYMBOL_PARAMETER, entry);
        if (symbol) symbol->from_sheet = true;
    }
}
