#include "sheet/delimited.h"

#include "sheet/blanks.h"
#include "sheet/layout.h"

#include <csv.h>
#include <ctype.h>
#include <string.h>

// Ties go to the first, since a comma may be a decimal mark and a blank part of a name.
static const char SEPARATORS[] = "\t;|, ";

enum { SAMPLE_BYTES = 1024 * 1024, FIELD_BLOCK = 64 * 1024 };

typedef struct Splitter {
    Grid *grid;
    uint32_t row_line;
    size_t row_offset;
    int position;
    bool row_ended;
    bool too_wide;
    bool in_brackets, after_brackets; // of the field before, where blanks separate
} Splitter;

// In "x [m]  y [N m]" a blank parts the columns, but not a name from its unit, nor a unit in two.
static bool joins_previous_field(Splitter *splitter, const char *text, size_t length) {
    Grid *grid = splitter->grid;
    Text *cells = &grid->cells;
    const bool opens =
        text[0] == '[' || (text[0] == '(' && length > 1 && !isdigit((unsigned char)text[1]));
    const bool joins = grid->open_row.filled > 0 &&
                       (splitter->in_brackets || (opens && !splitter->after_brackets));
    splitter->after_brackets = text[length - 1] == ']' || text[length - 1] == ')';
    splitter->in_brackets = (splitter->in_brackets || opens) && !splitter->after_brackets;
    if (!joins) return false;
    cells->data[cells->length - 1] = ' ';
    text_add_bytes(cells, text, length);
    text_add_bytes(cells, "", 1);
    return true;
}

static void add_field(void *text, size_t length, void *context) {
    Splitter *splitter = context;
    if (splitter->grid->separator == ' ') {
        if (length == 0 || joins_previous_field(splitter, text, length)) return;
    }
    if (splitter->position == GRID_MAX_COLUMNS) {
        splitter->too_wide = true;
        return;
    }
    grid_add_cell(splitter->grid, splitter->position++, CELL_TYPED, text, length);
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    Splitter *splitter = context;
    grid_end_row(splitter->grid, splitter->row_line, splitter->position);
    splitter->position = 0;
    splitter->in_brackets = splitter->after_brackets = false;
    splitter->row_ended = true;
}

// Feeds libcsv a line at a time, to know each row's line. A stray quote, as in 5" wheel, is let
// through; but a field that runs over lines must be quoted properly, or it would swallow rows.
static bool split_lines(Splitter *splitter, struct csv_parser *parser, const Source *source,
                        size_t start, bool sample) {
    uint32_t line = start > 0;
    for (size_t at = start; at < source->length && !splitter->too_wide;) {
        if (sample && (splitter->grid->row_count >= LAYOUT_ROWS || at > SAMPLE_BYTES)) return true;
        const size_t length = (size_t)(strchrnul(source->text + at, '\n') - source->text) - at;
        line++;
        if (splitter->row_ended) {
            splitter->row_line = line;
            splitter->row_offset = at;
            splitter->grid->open_row.is_quoted = source->text[at] == '"';
        }
        csv_set_opts(parser, splitter->row_ended ? CSV_REPALL_NL : CSV_REPALL_NL | CSV_STRICT);
        splitter->row_ended = false;
        if (csv_parse(parser, source->text + at, length, add_field, end_row, splitter) != length ||
            csv_parse(parser, "\n", 1, add_field, end_row, splitter) != 1) {
            return false;
        }
        at += length + 1;
    }
    return splitter->row_ended && !splitter->too_wide;
}

static bool split(Splitter *splitter, const Source *source, size_t start, bool sample) {
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)splitter->grid->separator);
    csv_set_blk_size(&parser, FIELD_BLOCK);
    splitter->row_ended = true;
    const bool whole = split_lines(splitter, &parser, source, start, sample);
    csv_free(&parser);
    return whole;
}

// Lexicographic: numbers at all, a header, no misfits, not a blank, most numbers, fewest misfits.
static uint64_t rank_separator(const Source *source, char separator) {
    Grid grid = {.separator = separator};
    const bool whole = split(&(Splitter){.grid = &grid}, source, 0, true);
    const Likeness likeness = layout_likeness(&grid);
    grid_free(&grid);
    uint64_t rank = likeness.numbers > 0;
    rank = 2 * rank + likeness.has_header;
    rank = 2 * rank + (whole && likeness.misfits == 0 && separator != ' ');
    rank = 2 * rank + (separator != ' ');
    rank = rank << 24 | likeness.numbers;
    return rank << 16 | (likeness.numbers > 0 ? 0U : (unsigned)likeness.width);
}

static char find_separator(const Source *source) {
    const size_t sampled = source->length < SAMPLE_BYTES ? source->length : SAMPLE_BYTES;
    char best = SEPARATORS[0];
    uint64_t best_rank = rank_separator(source, best);
    for (const char *separator = SEPARATORS + 1; *separator; separator++) {
        if (!memchr(source->text, *separator, sampled)) continue;
        const uint64_t rank = rank_separator(source, *separator);
        if (rank > best_rank) {
            best = *separator;
            best_rank = rank;
        }
    }
    return best;
}

// Excel's first line, "sep=;". Gives its length.
static size_t read_declaration(const Source *source, char *separator) {
    const char *text = source->text + (source->text[0] == '"');
    if (strncasecmp(text, "sep=", 4) != 0 || text[4] == '\0' || strchr("\n\"", text[4])) return 0;
    if ((unsigned char)text[4] >= 0x80) return 0;
    *separator = text[4];
    return (size_t)(strchrnul(text, '\n') - source->text) + 1;
}

bool delimited_read(const Source *source, Grid *grid, Diagnostics *diag) {
    const size_t start = read_declaration(source, &grid->separator);
    if (start == 0) grid->separator = find_separator(source);
    Splitter splitter = {.grid = grid};
    if (split(&splitter, source, start, false))
        return grid->separator != ' ' || blanks_align_header(source, grid, diag);
    const Span row = {source, splitter.row_offset, 1};
    if (splitter.too_wide) {
        return diag_error(diag, row, "a table may have at most %d columns", GRID_MAX_COLUMNS);
    }
    return diag_error(diag, row, "a quote in this row is not closed at the end of its cell");
}
