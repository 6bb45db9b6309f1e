// A page in the Markdown that GitHub renders.
#include "report/page/escape.h"
#include "report/page/page.h"

#include <string.h>

// More backticks than `text` has in a row.
static void add_fence(Text *out, const char *text, size_t least) {
    for (const char *at = strchr(text, '`'); at; at = strchr(at + 1, '`')) {
        const size_t length = strspn(at, "`") + 1;
        if (length > least) least = length;
    }
    for (size_t i = 0; i < least; i++) {
        text_add(out, "`");
    }
}

static void add_code(Text *out, const char *text) {
    const char *padding = strchr(text, '`') ? " " : "";
    add_fence(out, text, 1);
    text_add(out, padding);
    for (const char *at = text; *at; at++) {
        if (*at == '|') text_add(out, "\\");
        text_add_bytes(out, (unsigned char)*at < ' ' ? " " : at, 1);
    }
    text_add(out, padding);
    add_fence(out, text, 1);
}

static void add_phrase(Text *out, Phrase phrase) {
    if (!*phrase.text) return;
    if (phrase.style == STYLE_CODE) {
        add_code(out, phrase.text);
        return;
    }
    const bool is_verdict = phrase.style == STYLE_GOOD || phrase.style == STYLE_BAD;
    if (is_verdict) text_add(out, phrase.style == STYLE_GOOD ? "✅ **" : "❌ **");
    escape_markdown(out, phrase.text);
    if (is_verdict) text_add(out, "**");
}

static void add_table(Text *out, const Block *table) {
    for (int first = 0; first < table->phrase_count; first += table->columns) {
        const Phrase *row = table->phrases + first;
        for (int c = 0; first == table->columns && c < table->columns; c++) {
            text_add(out, row[c].style == STYLE_NUMBER ? "|--:" : "|---");
        }
        if (first == table->columns) text_add(out, "|\n");
        for (int c = 0; c < table->columns; c++) {
            text_add(out, "| ");
            add_phrase(out, row[c]);
            text_add(out, " ");
        }
        text_add(out, "|\n");
    }
}

static void add_fenced(Text *out, const char *language, const char *text) {
    add_fence(out, text, 3);
    text_printf(out, "%s\n%s\n", language, text);
    add_fence(out, text, 3);
    text_add(out, "\n");
}

static void add_picture(Text *out, const Block *picture) {
    // Brackets would end the description.
    Text description = {0};
    escape_markdown(&description, picture->text);
    text_add(out, "![");
    for (const char *at = text_string(&description); *at; at++) {
        if (*at == '[' || *at == ']')
            text_add(out, at > description.data && at[-1] == '\\' ? " " : "");
        if (*at != '[' && *at != ']') text_add_bytes(out, at, 1);
    }
    text_printf(out, "](%s)\n", picture->source);
    text_free(&description);
}

static void add_block(Text *out, const Block *block) {
    switch (block->kind) {
    case BLOCK_HEADING:
        text_add(out, "## ");
        escape_markdown(out, block->text);
        text_add(out, "\n");
        break;
    case BLOCK_PARAGRAPH:
        if (block->phrase_count > 0) {
            add_phrase(out, block->phrases[0]);
            text_add(out, " ");
        }
        escape_markdown(out, block->text);
        text_add(out, "\n");
        break;
    case BLOCK_LIST:
        for (int i = 0; i < block->phrase_count; i++) {
            text_add(out, "- ");
            add_phrase(out, block->phrases[i]);
            text_add(out, "\n");
        }
        break;
    case BLOCK_TABLE: add_table(out, block); break;
    case BLOCK_COMMANDS: add_fenced(out, "sh", block->text); break;
    case BLOCK_FORMULA: add_fenced(out, "math", block->source); break;
    case BLOCK_PICTURE: add_picture(out, block); break;
    case BLOCK_FOLD:
        text_add(out, "<details><summary>");
        escape_xml(out, block->text);
        text_add(out, "</summary>\n");
        break;
    case BLOCK_UNFOLD: text_add(out, "</details>\n"); break;
    case BLOCK_EXPLORER: break;
    }
}

void markdown_render(const Page *page, Text *out) {
    text_add(out, "# ");
    escape_markdown(out, page->title);
    text_add(out, "\n");
    for (int b = 0; b < page->block_count; b++) {
        if (page->blocks[b]->kind == BLOCK_EXPLORER) continue;
        text_add(out, "\n");
        add_block(out, page->blocks[b]);
    }
}
