#include "sheet/binary.h"

#include <math.h>
#include <string.h>

static const char MAGIC[] = "sweep columns 1\n";

bool binary_recognise(const char *bytes, size_t length) {
    return length >= strlen(MAGIC) && memcmp(bytes, MAGIC, strlen(MAGIC)) == 0;
}

// Gives what follows the headings, or NULL if they do not end.
static const char *read_headings(Arena *arena, Sheet *sheet, const char *line) {
    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        if (end == line) return end + 1;
        const size_t length = strcspn(line, "\t\n");
        const char *unit = line + length + (line[length] == '\t');
        const SheetColumn column = {.name = arena_string(arena, line, length),
                                    .unit = arena_string(arena, unit, (size_t)(end - unit)),
                                    .position = sheet->column_count};
        *ARENA_PUSH(arena, sheet->columns, sheet->column_count) = column;
    }
    return NULL;
}

bool binary_read(Arena *arena, Sheet *sheet, const char *bytes, size_t length, Diagnostics *diag) {
    const char *numbers = read_headings(arena, sheet, bytes + strlen(MAGIC));
    const size_t row_size = (size_t)sheet->column_count * sizeof(double);
    if (!numbers || row_size == 0 || (size_t)(bytes + length - numbers) % row_size != 0)
        return diag_error(diag, (Span){0}, "'%s' is damaged or cut short", sheet->path);
    const size_t count = sheet->row_count = (size_t)(bytes + length - numbers) / row_size;
    uint32_t *lines = ARENA_NEW(arena, uint32_t, count);
    for (size_t row = 0; row < count; row++)
        lines[row] = (uint32_t)row + 1;
    sheet->lines = lines;
    for (int c = 0; c < sheet->column_count; c++, numbers += count * sizeof(double)) {
        double *column = sheet->columns[c].numbers =
            arena_copy(arena, numbers, count, sizeof(double));
        for (size_t row = 0; row < count; row++) {
            if (isinf(column[row])) column[row] = NAN;
        }
    }
    return true;
}
