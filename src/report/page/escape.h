// Users' text made safe for each kind of file. Each function adds to `out`, and replaces bytes
// that are not UTF-8.
#ifndef SWEEP_REPORT_PAGE_ESCAPE_H
#define SWEEP_REPORT_PAGE_ESCAPE_H

#include "base/text.h"

// For the text and attributes of XML, SVG and HTML.
void escape_xml(Text *out, const char *text);
// A string with its quotes, which cannot end the HTML element that it stands in.
void escape_json(Text *out, const char *text);
// For one line of GitHub's Markdown, or a cell of a table.
void escape_markdown(Text *out, const char *text);

// The bytes of the character at the start of `text`: 0 if they are not UTF-8.
size_t utf8_length(const char *text);

#endif
