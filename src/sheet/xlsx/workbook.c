#include "sheet/xlsx/workbook.h"

#include "base/file.h"
#include "sheet/layout.h"
#include "sheet/unit_words.h"
#include "sheet/xlsx/worksheet.h"

#include <string.h>

enum { MAX_TABS = 1000 };

typedef struct Tab {
    const char *name;
    const char *link;
    const char *part; // NULL for a chart
    bool hidden;
} Tab;

typedef struct Contents {
    Book book;
    const char *main_part;
    const char *strings_part;
    const char *styles_part;
    Tab *tabs;
    int tab_count;
} Contents;

bool workbook_recognise(const char *bytes, size_t length) {
    return length >= 4 && memcmp(bytes, "PK\x03\x04", 4) == 0;
}

static const char *keep_attribute(Contents *contents, const char **attributes, const char *name) {
    return arena_printf(&contents->book.arena, "%s", xml_attribute(attributes, name));
}

static void note_link(void *context, const char *name, const char **attributes) {
    Contents *contents = context;
    const char *type = strrchr(xml_attribute(attributes, "Type"), '/');
    if (strcmp(name, "Relationship") != 0 || !type) return;
    const char *part = keep_attribute(contents, attributes, "Target");
    if (part[0] == '/') {
        part++;
    } else if (contents->main_part) {
        part = path_beside(&contents->book.arena, contents->main_part, part);
    }
    if (strcmp(type, "/officeDocument") == 0 && !contents->main_part) contents->main_part = part;
    if (strcmp(type, "/sharedStrings") == 0) contents->strings_part = part;
    if (strcmp(type, "/styles") == 0) contents->styles_part = part;
    for (int i = 0; strcmp(type, "/worksheet") == 0 && i < contents->tab_count; i++) {
        Tab *tab = &contents->tabs[i];
        if (strcmp(tab->link, xml_attribute(attributes, "Id")) == 0) tab->part = part;
    }
}

static void note_tab(void *context, const char *name, const char **attributes) {
    Contents *contents = context;
    if (strcmp(name, "calcPr") == 0) {
        contents->book.uncalculated =
            is_among("1 true ", xml_attribute(attributes, "fullCalcOnLoad"));
    }
    if (strcmp(name, "workbookPr") == 0)
        contents->book.dates_from_1904 = is_among("1 true ", xml_attribute(attributes, "date1904"));
    if (strcmp(name, "sheet") != 0) return;
    if (contents->tab_count == MAX_TABS)
        archive_fail(&contents->book.archive, "it has over 1000 sheets");
    const Tab tab = {.name = keep_attribute(contents, attributes, "name"),
                     .link = keep_attribute(contents, attributes, "id"),
                     .hidden = is_among("hidden veryHidden ", xml_attribute(attributes, "state"))};
    *ARENA_PUSH(&contents->book.arena, contents->tabs, contents->tab_count) = tab;
}

static bool read_contents(Contents *contents) {
    Book *book = &contents->book;
    Archive *archive = &book->archive;
    const XmlHandlers links = {.open = note_link, .context = contents};
    if (archive_has(archive, "_rels/.rels")) archive_parse(archive, "_rels/.rels", links);
    if (!contents->main_part) contents->main_part = "xl/workbook.xml";
    const char *main_part = contents->main_part;
    if (!strcasestr(main_part, "workbook.xml") || !archive_has(archive, main_part)) {
        return archive_fail(archive, "it is not an .xlsx workbook; save it as .xlsx or CSV");
    }
    const char *slash = strrchr(main_part, '/');
    const char *links_name =
        arena_printf(&book->arena, "_rels/%s.rels", slash ? slash + 1 : main_part);
    if (!archive_parse(archive, main_part, (XmlHandlers){.open = note_tab, .context = contents}) ||
        !archive_parse(archive, path_beside(&book->arena, main_part, links_name), links)) {
        return false;
    }
    // Simple writers leave out these links, or the parts.
    const char *strings = contents->strings_part ? contents->strings_part : "xl/sharedStrings.xml";
    const char *styles = contents->styles_part ? contents->styles_part : "xl/styles.xml";
    return (!archive_has(archive, strings) || book_read_strings(book, strings)) &&
           (!archive_has(archive, styles) || book_read_styles(book, styles));
}

static const Tab *find_tab(Contents *contents, const char *name) {
    Text message = {0};
    text_printf(&message, "it has no sheet '%s', only", name);
    const Tab *found = NULL;
    for (int i = 0; i < contents->tab_count && !found; i++) {
        const Tab *tab = &contents->tabs[i];
        if (!tab->part) continue;
        if (strcasecmp(tab->name, name) == 0) found = tab;
        text_printf(&message, " '%s'", tab->name);
    }
    if (!found) archive_fail(&contents->book.archive, text_string(&message));
    text_free(&message);
    return found;
}

enum { RANK_OF_A_TABLE = 3 };

static int rank_tab(Book *book, const Tab *tab) {
    Grid start = {0};
    worksheet_read(book, tab->part, LAYOUT_ROWS, &start);
    const Likeness likeness = layout_likeness(&start);
    grid_free(&start);
    return (likeness.width > 0) + (likeness.numbers > 0) * (1 + likeness.has_header);
}

// The first visible sheet that looks like a table, which passes over covers and notes.
static const Tab *choose_tab(Contents *contents) {
    Archive *archive = &contents->book.archive;
    const Tab *best = NULL;
    int best_rank = -1;
    for (int i = 0; i < contents->tab_count; i++) {
        const Tab *tab = &contents->tabs[i];
        if (!tab->part || tab->hidden) continue;
        const int rank = rank_tab(&contents->book, tab);
        if (rank > best_rank) {
            best = tab;
            best_rank = rank;
        } else if (best && rank == RANK_OF_A_TABLE) {
            diag_warning(archive->diag, (Span){0},
                         "'%s' has several tables, and sheet '%s' is read; to choose, write a "
                         "sheet's name after the file's, as in '#%s'",
                         archive->path, best->name, tab->name);
            break;
        }
    }
    if (!best) archive_fail(archive, "it has no visible worksheet");
    return best;
}

bool workbook_read(Arena *arena, Sheet *sheet, char *bytes, size_t length, Grid *grid,
                   Diagnostics *diag) {
    Contents contents = {0};
    const Tab *tab = NULL;
    if (archive_open(&contents.book.archive, "workbook", sheet->path, bytes, length, diag) &&
        read_contents(&contents)) {
        tab = sheet->tab ? find_tab(&contents, sheet->tab) : choose_tab(&contents);
    }
    const bool read = tab && worksheet_read(&contents.book, tab->part, SIZE_MAX, grid) &&
                      worksheet_mark_totals(&contents.book, tab->part, grid);
    if (read) sheet->tab = arena_string(arena, tab->name, strlen(tab->name));
    archive_close(&contents.book.archive);
    arena_free(&contents.book.arena);
    return read;
}
