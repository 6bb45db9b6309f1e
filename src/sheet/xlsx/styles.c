// The number format of each style of cell.
#include "sheet/xlsx/worksheet.h"

#include <string.h>

enum { FORMAT_IDS = 65536, BUILT_IN_IDS = 164 };

typedef struct StyleReader {
    Book *book;
    NumberFormat *formats; // by id
    bool in_formats;
    bool in_cell_styles;
} StyleReader;

static void open_style(void *context, const char *name, const char **attributes) {
    StyleReader *reader = context;
    Book *book = reader->book;
    const size_t id = xml_count(xml_attribute(attributes, "numFmtId"), 0) % FORMAT_IDS;
    reader->in_formats |= strcmp(name, "numFmts") == 0;
    reader->in_cell_styles |= strcmp(name, "cellXfs") == 0;
    if (reader->in_formats && strcmp(name, "numFmt") == 0) {
        reader->formats[id] =
            number_format_read(&book->arena, xml_attribute(attributes, "formatCode"));
    } else if (reader->in_cell_styles && strcmp(name, "xf") == 0) {
        *ARENA_PUSH(&book->arena, book->styles, book->style_count) = reader->formats[id];
    }
}

static void close_style(void *context, const char *name, const Text *text) {
    (void)text;
    StyleReader *reader = context;
    reader->in_formats &= strcmp(name, "numFmts") != 0;
    reader->in_cell_styles &= strcmp(name, "cellXfs") != 0;
}

bool book_read_styles(Book *book, const char *part) {
    StyleReader reader = {book, ARENA_NEW(&book->arena, NumberFormat, FORMAT_IDS), false, false};
    for (size_t id = 0; id < BUILT_IN_IDS; id++) {
        reader.formats[id] = number_format_built_in(id);
    }
    return archive_parse(&book->archive, part, (XmlHandlers){open_style, close_style, &reader});
}
