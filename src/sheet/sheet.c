// file -> grid of cells (delimited, workbook) -> header found (layout) -> numbers (columns)
#include "sheet/sheet.h"

#include "base/file.h"
#include "base/hash.h"
#include "sheet/binary.h"
#include "sheet/columns.h"
#include "sheet/delimited.h"
#include "sheet/map.h"
#include "sheet/picks.h"
#include "sheet/place.h"
#include "sheet/xlsx/workbook.h"
#include "syntax/source.h"

#include <string.h>
#include <unistd.h>

enum { SHEET_MAX_BYTES = 1024 * 1024 * 1024 };

static bool read_grid(Arena *arena, Sheet *sheet, Grid *grid, const SheetRequest *request,
                      Diagnostics *diag) {
    if (grid->row_count == 0)
        return place_error(diag, (CellPlace){sheet, 1, 0}, "the table is empty");
    if (request->pick_count > 0) return picks_read(arena, sheet, grid, request, diag);
    if (request->unfolds_grid && !map_unfold(sheet, grid, diag)) return false;
    return columns_read(arena, sheet, grid, request->text_columns, diag);
}

// Frees `scratch`, which holds the bytes, as soon as the grid has taken their place.
static const Sheet *decode(Arena *arena, Sheet *sheet, Arena *scratch, char *bytes, size_t length,
                           const SheetRequest *request, Diagnostics *diag) {
    sheet->hash = hash_bytes(bytes, length, 0);
    if (sheet->tab) sheet->hash = hash_bytes(sheet->tab, strlen(sheet->tab), sheet->hash);
    if (request->pick_count == 0 && binary_recognise(bytes, length)) {
        const bool whole = binary_read(arena, sheet, bytes, length, diag);
        arena_free(scratch);
        return whole ? sheet : NULL;
    }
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
    read = read && read_grid(arena, sheet, &grid, request, diag);
    grid_free(&grid);
    return read ? sheet : NULL;
}

const Sheet *sheet_decode(Arena *arena, const char *path, const void *bytes, size_t length,
                          const char *const *text_columns, Diagnostics *diag) {
    Arena scratch = {0};
    Sheet *sheet = ARENA_NEW(arena, Sheet, 1);
    sheet->path = arena_string(arena, path, strlen(path));
    char *copy = arena_string(&scratch, bytes, length);
    return decode(arena, sheet, &scratch, copy, length,
                  &(SheetRequest){.text_columns = text_columns}, diag);
}

const Sheet *sheet_read(Arena *arena, const char *path, const char *const *text_columns,
                        Span named_at, Diagnostics *diag) {
    return sheet_read_as(arena, path, &(SheetRequest){.text_columns = text_columns}, named_at,
                         diag);
}

const Sheet *sheet_read_as(Arena *arena, const char *path, const SheetRequest *request,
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
    if (bytes) return decode(arena, sheet, &scratch, bytes, length, request, diag);
    arena_free(&scratch);
    return NULL;
}
