// file -> grid of cells (delimited, workbook) -> header found (layout) -> numbers (columns)
#include "sheet/sheet.h"

#include "base/file.h"
#include "base/hash.h"
#include "sheet/columns.h"
#include "sheet/delimited.h"
#include "sheet/xlsx/workbook.h"
#include "syntax/source.h"

#include <string.h>
#include <unistd.h>

enum { SHEET_MAX_BYTES = 1024 * 1024 * 1024 };

// Frees `scratch`, which holds the bytes, as soon as the grid has taken their place.
static const Sheet *decode(Arena *arena, Sheet *sheet, Arena *scratch, char *bytes, size_t length,
                           const char *const *text_columns, Diagnostics *diag) {
    sheet->hash = hash_bytes(bytes, length, 0);
    if (sheet->tab) sheet->hash = hash_bytes(sheet->tab, strlen(sheet->tab), sheet->hash);
    Grid grid = {0};
    bool read = false;
    if (workbook_recognise(bytes, length)) {
        read = workbook_read(arena, sheet, bytes, length, &grid, diag);
    } else if (sheet->tab) {
        diag_error(diag, (Span){0}, "'%s' is not an .xlsx workbook, so it has no sheet '%s'",
                   sheet->path, sheet->tab);
    } else {
        const Source *source = source_adopt(scratch, sheet->path, bytes, length, diag);
        read = source && delimited_read(source, &grid, diag);
    }
    arena_free(scratch);
    read = read && columns_read(arena, sheet, &grid, text_columns, diag);
    grid_free(&grid);
    return read ? sheet : NULL;
}

const Sheet *sheet_decode(Arena *arena, const char *path, const void *bytes, size_t length,
                          const char *const *text_columns, Diagnostics *diag) {
    Arena scratch = {0};
    Sheet *sheet = ARENA_NEW(arena, Sheet, 1);
    sheet->path = arena_string(arena, path, strlen(path));
    char *copy = arena_string(&scratch, bytes, length);
    return decode(arena, sheet, &scratch, copy, length, text_columns, diag);
}

const Sheet *sheet_read(Arena *arena, const char *path, const char *const *text_columns,
                        Span named_at, Diagnostics *diag) {
    Sheet *sheet = ARENA_NEW(arena, Sheet, 1);
    char *file = arena_string(arena, path, strlen(path));
    char *choice = strcasestr(file, ".xlsx#");
    if (!choice) choice = strcasestr(file, ".xlsm#");
    if (choice && access(file, F_OK) != 0) {
        choice = strchr(choice, '#');
        *choice = '\0';
        sheet->tab = choice + 1;
    }
    sheet->path = file;

    Arena scratch = {0};
    size_t length = 0;
    char *bytes = file_read(&scratch, file, SHEET_MAX_BYTES, &length, named_at, diag);
    if (bytes) return decode(arena, sheet, &scratch, bytes, length, text_columns, diag);
    arena_free(&scratch);
    return NULL;
}
