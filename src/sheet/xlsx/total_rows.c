// The total rows of the tables that a worksheet declares.
#include "base/file.h"
#include "sheet/xlsx/worksheet.h"

#include <string.h>

typedef struct TableFinder {
    Book *book;
    Grid *grid;
    const char *worksheet;
    const char **parts;
    int part_count;
} TableFinder;

static void note_table_link(void *context, const char *name, const char **attributes) {
    TableFinder *finder = context;
    Arena *arena = &finder->book->arena;
    const char *type = strrchr(xml_attribute(attributes, "Type"), '/');
    if (strcmp(name, "Relationship") != 0 || !type || strcmp(type, "/table") != 0) return;
    const char *target = xml_attribute(attributes, "Target");
    const char *beside = finder->worksheet;
    for (; strncmp(target, "../", 3) == 0 && strchr(beside, '/'); target += 3) {
        beside = arena_string(arena, beside, (size_t)(strrchr(beside, '/') - beside));
    }
    target = arena_printf(arena, "%s", target);
    *ARENA_PUSH(arena, finder->parts, finder->part_count) =
        target[0] == '/' ? target + 1 : path_beside(arena, beside, target);
}

static void note_table(void *context, const char *name, const char **attributes) {
    TableFinder *finder = context;
    finder->book->archive.enough = true;
    const char *corner = strchr(xml_attribute(attributes, "ref"), ':');
    if (strcmp(name, "table") != 0 || !corner ||
        xml_count(xml_attribute(attributes, "totalsRowCount"), 0) == 0)
        return;
    const size_t line = xml_count(corner + strcspn(corner, "0123456789"), 0);
    size_t row = 0;
    for (size_t end = finder->grid->row_count; row < end;) {
        const size_t middle = row + (end - row) / 2;
        if (finder->grid->rows[middle].line == line) finder->grid->rows[middle].is_totals = true;
        if (finder->grid->rows[middle].line < line) {
            row = middle + 1;
        } else {
            end = middle;
        }
    }
}

bool worksheet_mark_totals(Book *book, const char *part, Grid *grid) {
    TableFinder finder = {.book = book, .grid = grid, .worksheet = part};
    Archive *archive = &book->archive;
    const char *slash = strrchr(part, '/');
    const char *links = path_beside(
        &book->arena, part, arena_printf(&book->arena, "_rels/%s.rels", slash ? slash + 1 : part));
    if (archive_has(archive, links))
        archive_parse(archive, links, (XmlHandlers){.open = note_table_link, .context = &finder});
    for (int i = 0; i < finder.part_count && !archive->failed; i++) {
        if (archive_has(archive, finder.parts[i]))
            archive_parse(archive, finder.parts[i],
                          (XmlHandlers){.open = note_table, .context = &finder});
    }
    return !archive->failed;
}
