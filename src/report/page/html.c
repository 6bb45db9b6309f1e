// A page as one HTML file that needs nothing else.
#include "report/page/escape.h"
#include "report/page/page.h"

// The files of web/, which web.cmake turns into C.
extern const unsigned char PAGE_STYLE[], PAGE_SCRIPT[];

static void add_element(Text *out, const char *tag, const char *attributes, const char *text) {
    text_printf(out, "<%s%s>", tag, attributes);
    escape_xml(out, text);
    text_printf(out, "</%s>", tag);
}

static void add_phrase(Text *out, Phrase phrase) {
    switch (phrase.style) {
    case STYLE_CODE: add_element(out, "code", "", phrase.text); break;
    case STYLE_GOOD: add_element(out, "strong", " class=\"good\"", phrase.text); break;
    case STYLE_BAD: add_element(out, "strong", " class=\"bad\"", phrase.text); break;
    default: escape_xml(out, phrase.text);
    }
}

// On a phone, each row of a table with more columns than this becomes a paragraph.
enum { NARROW_COLUMNS = 2 };

static void add_table(Text *out, const Block *table) {
    const bool stacks = table->columns > NARROW_COLUMNS;
    text_printf(out, "<div class=\"scrolls\"><table%s>\n<thead>",
                stacks ? " class=\"stacks\"" : "");
    for (int i = 0; i < table->phrase_count; i++) {
        const bool is_header = i < table->columns;
        const int styled =
            is_header && table->phrase_count > table->columns ? i + table->columns : i;
        if (i % table->columns == 0) text_add(out, "<tr>");
        text_add(out, is_header ? "<th" : "<td");
        if (stacks && !is_header && i % table->columns > 0) {
            text_add(out, " data-label=\"");
            escape_xml(out, table->phrases[i % table->columns].text);
            text_add(out, "\"");
        }
        text_add(out, table->phrases[styled].style == STYLE_NUMBER ? " class=\"number\">" : ">");
        if (*table->phrases[i].text) add_phrase(out, table->phrases[i]);
        text_add(out, is_header ? "</th>" : "</td>");
        if ((i + 1) % table->columns == 0) text_add(out, "</tr>\n");
        if (i + 1 == table->columns) text_add(out, "</thead>");
    }
    text_add(out, "</table></div>");
}

static void add_drawing(Text *out, const char *class_name, const Drawing *drawing) {
    text_printf(out, "<figure class=\"%s\">", class_name);
    text_add(out, text_string(&drawing->svg));
    text_add(out, "<script type=\"application/json\">");
    text_add(out, text_string(&drawing->spots));
    text_add(out, "</script></figure>");
}

static void add_block(Text *out, const Block *block, int number) {
    switch (block->kind) {
    case BLOCK_HEADING:
        text_printf(out, "<h2 id=\"part-%d\">", number);
        escape_xml(out, block->text);
        text_add(out, "</h2>");
        break;
    case BLOCK_PARAGRAPH:
        text_add(out, "<p>");
        if (block->phrase_count > 0) {
            add_phrase(out, block->phrases[0]);
            text_add(out, " ");
        }
        escape_xml(out, block->text);
        text_add(out, "</p>");
        break;
    case BLOCK_LIST:
        text_add(out, "<ul>");
        for (int i = 0; i < block->phrase_count; i++) {
            text_add(out, "<li>");
            add_phrase(out, block->phrases[i]);
            text_add(out, "</li>");
        }
        text_add(out, "</ul>");
        break;
    case BLOCK_TABLE: add_table(out, block); break;
    case BLOCK_COMMANDS: add_element(out, "pre", "", block->text); break;
    case BLOCK_FORMULA: add_element(out, "pre", " class=\"formula\"", block->text); break;
    case BLOCK_PICTURE:
        add_drawing(out, "wide", &block->wide);
        add_drawing(out, "narrow", &block->narrow);
        break;
    case BLOCK_FOLD:
        text_add(out, "<details>");
        add_element(out, "summary", "", block->text);
        break;
    case BLOCK_UNFOLD: text_add(out, "</details>"); break;
    case BLOCK_EXPLORER:
        text_add(out, "<section id=\"explorer\"><h2 id=\"explore\">Explore</h2>"
                      "<noscript>This part needs JavaScript.</noscript></section>");
        break;
    }
    text_add(out, "\n");
}

static void add_contents(Text *out, const Page *page) {
    text_add(out, "<nav>");
    for (int b = 0; b < page->block_count; b++) {
        const Block *block = page->blocks[b];
        if (block->kind == BLOCK_EXPLORER) text_add(out, "<a href=\"#explore\">Explore</a>");
        if (block->kind != BLOCK_HEADING) continue;
        text_printf(out, "<a href=\"#part-%d\">", b);
        escape_xml(out, block->text);
        text_add(out, "</a>");
    }
    text_add(out, "</nav>\n");
}

void html_render(const Page *page, Text *out) {
    text_add(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
    add_element(out, "title", "", page->title);
    text_printf(out, "\n<style>\n%s</style>\n</head>\n<body>\n", (const char *)PAGE_STYLE);
    // The first of several equal definitions counts, and one in a hidden picture would be blank.
    text_printf(out, "<svg id=\"definitions\" aria-hidden=\"true\">%s</svg>\n", page->definitions);
    add_contents(out, page);
    text_add(out, "<main>\n");
    add_element(out, "h1", "", page->title);
    for (int b = 0; b < page->block_count; b++) {
        add_block(out, page->blocks[b], b);
    }
    text_add(out, "</main>\n<script type=\"application/json\" id=\"data\">");
    text_add_bytes(out, page->data.data, page->data.length);
    text_add(out, "</script>\n<script>\n");
    text_add(out, (const char *)PAGE_SCRIPT);
    text_add(out, "</script>\n</body>\n</html>\n");
}
