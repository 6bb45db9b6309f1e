// A report as a list of blocks, which markdown.c and html.c each render.
// Every text is plain: the renderers escape all of it.
#ifndef SWEEP_REPORT_PAGE_PAGE_H
#define SWEEP_REPORT_PAGE_PAGE_H

#include "base/arena.h"
#include "base/text.h"

#include <stdbool.h>

typedef enum Style { STYLE_PLAIN, STYLE_CODE, STYLE_NUMBER, STYLE_GOOD, STYLE_BAD } Style;

typedef struct Phrase {
    Style style;
    const char *text;
} Phrase;

typedef enum BlockKind {
    BLOCK_HEADING,   // text
    BLOCK_PARAGRAPH, // a phrase or none to lead with, then text
    BLOCK_LIST,      // phrases
    BLOCK_TABLE,     // phrases, row after row from the header on
    BLOCK_COMMANDS,  // text
    BLOCK_FORMULA,   // text, and LaTeX in `source`
    BLOCK_PICTURE,   // text for those who cannot see it, the file in `source`, and drawings
    BLOCK_FOLD,      // text; hides what follows, up to BLOCK_UNFOLD, until it is asked for
    BLOCK_UNFOLD,
    BLOCK_EXPLORER, // HTML only: the rows, to draw, sort and filter
} BlockKind;

// A picture for one width of page, as chart_draw gives it.
typedef struct Drawing {
    Text svg, spots;
} Drawing;

typedef struct Block {
    BlockKind kind;
    const char *text;
    const char *source;
    Drawing wide, narrow;
    Phrase *phrases;
    int phrase_count;
    int columns;
} Block;

typedef struct Page {
    Arena *arena;
    const char *title;
    Block **blocks;
    int block_count;
    const char *definitions; // SVG that the pictures refer to
    Text data;               // JSON for the page's script: see parts/explorer.c
} Page;

Block *page_add(Page *page, BlockKind kind, const char *text);
__attribute__((format(printf, 2, 3))) Block *page_paragraph(Page *page, const char *format, ...);
// `header` names the columns, separated by '|'. Cells follow through page_phrase.
Block *page_table(Page *page, const char *header);
void page_phrase(Page *page, Block *block, Style style, const char *text);

// Takes out the columns of tables that have nothing below their heading.
void page_drop_empty_columns(Page *page);

// Frees what lies outside the arena.
void page_free(Page *page);

void markdown_render(const Page *page, Text *out);
void html_render(const Page *page, Text *out);

#endif
