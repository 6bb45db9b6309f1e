#include "sheet/place.h"

enum { LETTERS = 26 };

static void add_column_letters(Text *out, int position) {
    if (position >= LETTERS) add_column_letters(out, position / LETTERS - 1);
    text_printf(out, "%c", 'A' + position % LETTERS);
}

static void add_message(Text *out, CellPlace place, const char *severity, const char *message) {
    const size_t start = out->length;
    text_printf(out, "%s:%u:%d: %s: %s", place.sheet->path, place.line, place.position + 1,
                severity, message);
    if (place.sheet->tab) {
        text_printf(out, " (sheet '%s', cell ", place.sheet->tab);
        add_column_letters(out, place.position);
        text_printf(out, "%u)", place.line);
    }
    // A quoted cell may hold line breaks and terminal codes.
    for (size_t i = start; i < out->length; i++) {
        if ((unsigned char)out->data[i] < ' ') out->data[i] = ' ';
    }
    text_add(out, "\n");
}

__attribute__((format(printf, 3, 0))) static void add_error(Diagnostics *diag, CellPlace place,
                                                            const char *format, va_list arguments) {
    Arena scratch = {0};
    add_message(&diag->text, place, "error", arena_vprintf(&scratch, format, arguments));
    arena_free(&scratch);
    diag->errors++;
}

bool place_error(Diagnostics *diag, CellPlace place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_error(diag, place, format, arguments);
    va_end(arguments);
    return false;
}

void place_warning(Diagnostics *diag, CellPlace place, const char *message) {
    add_message(&diag->text, place, "warning", message);
    diag->warnings++;
}

bool sheet_error(Diagnostics *diag, const Sheet *sheet, size_t row, int column, const char *format,
                 ...) {
    const bool has_column = column >= 0 && column < sheet->column_count;
    const CellPlace place = {sheet, row < sheet->row_count ? sheet->lines[row] : sheet->header_line,
                             has_column ? sheet->columns[column].position : 0};
    va_list arguments;
    va_start(arguments, format);
    add_error(diag, place, format, arguments);
    va_end(arguments);
    return false;
}

bool sheet_report_doubt(Diagnostics *diag, const Sheet *sheet, int column, bool is_error) {
    const CellPlace place = {sheet, sheet->header_line, sheet->columns[column].position};
    if (is_error) return place_error(diag, place, "%s", sheet->columns[column].doubt_text);
    place_warning(diag, place, sheet->columns[column].doubt_text);
    return true;
}
