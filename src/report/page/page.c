#include "report/page/page.h"

#include <string.h>

Block *page_add(Page *page, BlockKind kind, const char *text) {
    Block *block = ARENA_NEW(page->arena, Block, 1);
    *block = (Block){.kind = kind, .text = text};
    *ARENA_PUSH(page->arena, page->blocks, page->block_count) = block;
    return block;
}

Block *page_paragraph(Page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(page->arena, format, arguments);
    va_end(arguments);
    return page_add(page, BLOCK_PARAGRAPH, text);
}

Block *page_table(Page *page, const char *header) {
    Block *table = page_add(page, BLOCK_TABLE, NULL);
    while (*header) {
        const size_t length = strcspn(header, "|");
        page_phrase(page, table, STYLE_PLAIN, arena_string(page->arena, header, length));
        header += length + (header[length] == '|');
    }
    table->columns = table->phrase_count;
    return table;
}

void page_phrase(Page *page, Block *block, Style style, const char *text) {
    *ARENA_PUSH(page->arena, block->phrases, block->phrase_count) =
        (Phrase){style, text ? text : ""};
}

static bool is_empty_column(const Block *table, int column) {
    for (int i = table->columns + column; i < table->phrase_count; i += table->columns) {
        if (*table->phrases[i].text) return false;
    }
    return true;
}

static void drop_column(Block *table, int column) {
    int kept = 0;
    for (int i = 0; i < table->phrase_count; i++) {
        if (i % table->columns != column) table->phrases[kept++] = table->phrases[i];
    }
    table->phrase_count = kept;
    table->columns--;
}

void page_drop_empty_columns(Page *page) {
    for (int b = 0; b < page->block_count; b++) {
        Block *table = page->blocks[b];
        for (int column = table->columns - 1; column > 0; column--) {
            if (is_empty_column(table, column)) drop_column(table, column);
        }
    }
}

void page_free(Page *page) {
    for (int b = 0; b < page->block_count; b++) {
        Block *block = page->blocks[b];
        text_free(&block->wide.svg);
        text_free(&block->wide.spots);
        text_free(&block->narrow.svg);
        text_free(&block->narrow.spots);
    }
    text_free(&page->data);
}
