#include "sheet/xlsx/worksheet.h"

#include <stdlib.h>
#include <string.h>
#include <unistr.h>

enum { LETTERS = 26, MOST_DIGITS = 9 };

typedef struct CellReader {
    Book *book;
    Grid *grid;
    size_t row_limit;
    uint32_t line;
    int position;
    char type; // the first letter of b, d, e, inlineStr, n or s; or 't' for a formula's text
    NumberFormat format;
    bool in_cell;
    bool has_formula;
    bool in_phonetic; // a reading aid, which is no part of the text
    Text value;
} CellReader;

size_t xml_count(const char *text, size_t otherwise) {
    const size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > MOST_DIGITS || text[digits] != '\0') return otherwise;
    return strtoul(text, NULL, 10);
}

// The unit of UTF-16 that "_xHHHH_" stands for; 0 if the text starts otherwise.
static uint16_t escaped_unit(const char *text) {
    const bool escaped = strncmp(text, "_x", 2) == 0 &&
                         strspn(text + 2, "0123456789abcdefABCDEF") == 4 && text[6] == '_';
    return escaped ? (uint16_t)strtoul(text + 2, NULL, 16) : 0;
}

// Text comes in runs. Carriage returns are dropped, as in other files.
static void collect_text(CellReader *reader, const char *name, const Text *text) {
    enum { ESCAPE_BYTES = sizeof "_xHHHH_" - 1, MOST_BYTES = 4 };
    if (strcmp(name, "rPh") == 0) reader->in_phonetic = false;
    if (reader->in_phonetic || (strcmp(name, "t") != 0 && strcmp(name, "v") != 0)) return;
    const char *rest = text_string(text);
    for (const char *at = rest; (at = strstr(at, "_x"));) {
        uint16_t units[2] = {escaped_unit(at)};
        if (units[0] == 0) {
            at++;
            continue;
        }
        units[1] = escaped_unit(at + ESCAPE_BYTES);
        ucs4_t code = 0;
        uint8_t bytes[MOST_BYTES];
        text_add_bytes(&reader->value, rest, (size_t)(at - rest));
        rest = at += (size_t)u16_mbtouc(&code, units, 2) * ESCAPE_BYTES;
        if (code != '\r')
            text_add_bytes(&reader->value, bytes, (size_t)u8_uctomb(bytes, code, MOST_BYTES));
    }
    text_add(&reader->value, rest);
}

static void open_string(void *context, const char *name, const char **attributes) {
    (void)attributes;
    CellReader *reader = context;
    reader->in_phonetic |= strcmp(name, "rPh") == 0;
}

static void close_string(void *context, const char *name, const Text *text) {
    CellReader *reader = context;
    Book *book = reader->book;
    collect_text(reader, name, text);
    if (strcmp(name, "si") != 0) return;
    *ARENA_PUSH(&book->arena, book->strings, book->string_count) =
        arena_string(&book->arena, reader->value.data, reader->value.length);
    text_clear(&reader->value);
}

bool book_read_strings(Book *book, const char *part) {
    CellReader reader = {.book = book};
    archive_parse(&book->archive, part, (XmlHandlers){open_string, close_string, &reader});
    text_free(&reader.value);
    return !book->archive.failed;
}

// From "AB12"; a cell without a reference follows the one before.
static int position_of(const char *reference, int previous) {
    int number = 0;
    for (; *reference >= 'A' && *reference <= 'Z' && number <= GRID_MAX_COLUMNS; reference++) {
        number = LETTERS * number + (*reference - 'A' + 1);
    }
    return number > 0 ? number - 1 : previous + 1;
}

static void open_cell(CellReader *reader, const char **attributes) {
    const Book *book = reader->book;
    const int position = position_of(xml_attribute(attributes, "r"), reader->position);
    if (position <= reader->position || position >= GRID_MAX_COLUMNS) {
        archive_fail(&reader->book->archive, "the workbook is damaged: its cells are out of order");
    }
    const char *type = xml_attribute(attributes, "t");
    const size_t style = xml_count(xml_attribute(attributes, "s"), 0);
    reader->position = position;
    reader->type = type[strcmp(type, "str") == 0];
    reader->format = style < book->style_count ? book->styles[style] : (NumberFormat){0};
    reader->in_cell = true;
    reader->has_formula = false;
    text_clear(&reader->value);
}

static void add_cell(CellReader *reader, CellKind kind, const char *text) {
    const size_t length = strlen(text);
    if (archive_spend(&reader->book->archive, length)) {
        grid_add_cell(reader->grid, reader->position, kind, text, length);
    }
}

static void close_cell(CellReader *reader) {
    Book *book = reader->book;
    const char *value = text_string(&reader->value);
    const bool numeric = reader->type == '\0' || reader->type == 'n';
    const bool placeholder = value[0] == '\0' || (book->uncalculated && strcmp(value, "0") == 0);
    reader->in_cell = false;
    if (reader->has_formula && numeric && placeholder) {
        add_cell(reader, CELL_UNCALCULATED, "=");
    } else if (value[0] == '\0') {
        return;
    } else if (reader->type == 's') {
        const size_t index = xml_count(value, SIZE_MAX);
        if (index < book->string_count) {
            add_cell(reader, CELL_TYPED, book->strings[index]);
        } else {
            archive_fail(&book->archive, "the workbook is damaged: a cell's text is missing");
        }
    } else if (reader->type == 'b') {
        add_cell(reader, CELL_TYPED, value[0] == '0' ? "FALSE" : "TRUE");
    } else if (reader->type == 'd') {
        const char *midnight = strstr(value, "T00:00:00");
        if (midnight) reader->value.data[midnight - value] = '\0';
        add_cell(reader, CELL_TYPED, value);
    } else if (numeric) {
        const CellKind kind =
            number_format_apply(reader->format, book->dates_from_1904, &reader->value);
        add_cell(reader, kind, text_string(&reader->value));
    } else {
        add_cell(reader, CELL_TYPED, value);
    }
}

static void open_element(void *context, const char *name, const char **attributes) {
    CellReader *reader = context;
    if (reader->in_cell) {
        reader->has_formula |= strcmp(name, "f") == 0;
        open_string(reader, name, attributes);
    } else if (strcmp(name, "c") == 0) {
        open_cell(reader, attributes);
    } else if (strcmp(name, "row") == 0) {
        grid_end_row(reader->grid, reader->line, 0);
        reader->line = (uint32_t)xml_count(xml_attribute(attributes, "r"), reader->line + 1);
        reader->position = -1;
        reader->book->archive.enough = reader->grid->row_count >= reader->row_limit;
    }
}

static void close_element(void *context, const char *name, const Text *text) {
    CellReader *reader = context;
    if (!reader->in_cell) return;
    if (strcmp(name, "c") == 0) {
        close_cell(reader);
    } else {
        collect_text(reader, name, text);
    }
}

bool worksheet_read(Book *book, const char *part, size_t row_limit, Grid *grid) {
    CellReader reader = {.book = book, .grid = grid, .row_limit = row_limit, .position = -1};
    archive_parse(&book->archive, part, (XmlHandlers){open_element, close_element, &reader});
    grid_end_row(grid, reader.line, 0);
    text_free(&reader.value);
    return !book->archive.failed;
}
