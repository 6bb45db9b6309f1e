// Number formats matter because a spreadsheet turns a typed 1.5 into a date, and 5% into 0.05.
#include "sheet/xlsx/worksheet.h"

#include <string.h>

enum { FORMAT_IDS = 65536 };

typedef struct StyleReader {
    Book *book;
    unsigned char *formats; // a Display for each id
    bool in_formats;
    bool in_cell_styles;
} StyleReader;

static Display built_in_display(size_t id) {
    if (id == 9 || id == 10) return DISPLAY_PERCENTAGE;
    const bool date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 45 && id <= 47) ||
                      (id >= 50 && id <= 58);
    return date ? DISPLAY_DATE : DISPLAY_NUMBER;
}

// Quoted and escaped characters are literal, and brackets hold colours and conditions.
static Display display_of(const char *code) {
    for (const char *at = code; *at; at++) {
        if (*at == '%') return DISPLAY_PERCENTAGE;
        if (strchr("dDhHmMsSyY", *at)) return DISPLAY_DATE;
        if (*at == '"' || *at == '[') {
            at = strchrnul(at + 1, *at == '"' ? '"' : ']');
        } else if (strchr("\\_*", *at)) {
            at++;
        }
        if (*at == '\0') break;
    }
    return DISPLAY_NUMBER;
}

static void open_style(void *context, const char *name, const char **attributes) {
    StyleReader *reader = context;
    Book *book = reader->book;
    const size_t id = xml_count(xml_attribute(attributes, "numFmtId"), 0) % FORMAT_IDS;
    reader->in_formats |= strcmp(name, "numFmts") == 0;
    reader->in_cell_styles |= strcmp(name, "cellXfs") == 0;
    if (reader->in_formats && strcmp(name, "numFmt") == 0) {
        reader->formats[id] = (unsigned char)display_of(xml_attribute(attributes, "formatCode"));
    } else if (reader->in_cell_styles && strcmp(name, "xf") == 0) {
        *ARENA_PUSH(&book->arena, book->styles, book->style_count) = (Display)reader->formats[id];
    }
}

static void close_style(void *context, const char *name, const Text *text) {
    (void)text;
    StyleReader *reader = context;
    reader->in_formats &= strcmp(name, "numFmts") != 0;
    reader->in_cell_styles &= strcmp(name, "cellXfs") != 0;
}

bool book_read_styles(Book *book, const char *part) {
    StyleReader reader = {book, ARENA_NEW(&book->arena, unsigned char, FORMAT_IDS), false, false};
    for (size_t id = 0; id < FORMAT_IDS; id++) {
        reader.formats[id] = (unsigned char)built_in_display(id);
    }
    return archive_parse(&book->archive, part, (XmlHandlers){open_style, close_style, &reader});
}
