#include "report/page/escape.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <unistr.h>

#define REPLACEMENT "\xEF\xBF\xBD"

size_t utf8_length(const char *text) {
    ucs4_t code = 0;
    const int length = u8_strmbtouc(&code, (const uint8_t *)text);
    const bool barred_from_xml = code == 0xFFFE || code == 0xFFFF;
    return length < 0 || barred_from_xml ? 0 : (size_t)length;
}

// Adds what stands for the ASCII character at `at`, in a text that begins at `start`.
typedef void (*AsciiEscape)(Text *out, const char *start, const char *at);

static void escape(Text *out, const char *text, AsciiEscape escape_ascii) {
    for (const char *at = text; *at;) {
        const size_t length = utf8_length(at);
        if (length == 0) {
            text_add(out, REPLACEMENT);
        } else if (length == 1) {
            escape_ascii(out, text, at);
        } else {
            text_add_bytes(out, at, length);
        }
        at += length ? length : 1;
    }
}

static void escape_xml_ascii(Text *out, const char *start, const char *at) {
    (void)start;
    switch (*at) {
    case '&': text_add(out, "&amp;"); break;
    case '<': text_add(out, "&lt;"); break;
    case '>': text_add(out, "&gt;"); break;
    case '"': text_add(out, "&quot;"); break;
    default: text_add_bytes(out, *at < ' ' && *at != '\n' ? " " : at, 1);
    }
}

void escape_xml(Text *out, const char *text) {
    escape(out, text, escape_xml_ascii);
}

static void escape_json_ascii(Text *out, const char *start, const char *at) {
    (void)start;
    if (*at < ' ' || *at == '<') {
        text_printf(out, "\\u%04x", (unsigned)*at);
        return;
    }
    if (*at == '"' || *at == '\\') text_add(out, "\\");
    text_add_bytes(out, at, 1);
}

void escape_json(Text *out, const char *text) {
    text_add(out, "\"");
    escape(out, text, escape_json_ascii);
    text_add(out, "\"");
}

static bool is_word(char c) {
    return isalnum((unsigned char)c) != 0;
}

// Only what would mean something is escaped, so that the file also reads well as it is.
static bool is_markup(const char *start, const char *at) {
    const size_t place = (size_t)(at - start);
    const int before = place > 0 ? at[-1] : ' ';
    const bool opens_line = place == strspn(start, " ");
    switch (*at) {
    case '_': return !is_word((char)before) || !is_word(at[1]);
    case '(': return before == ']';
    case '[': return opens_line || before == '!';
    case '-':
    case '+':
    case '=': return opens_line && !is_word(at[1]);
    case ':': return at[1] == '/';
    case '.':
        if (place >= 3 && strncmp(at - 3, "www", 3) == 0) return true;
        return at[1] == ' ' && place == strspn(start, " 0123456789");
    case ')': return at[1] == ' ' && place == strspn(start, " 0123456789");
    default: return strchr("\\`*|#~$@", *at) != NULL;
    }
}

static void escape_markdown_ascii(Text *out, const char *start, const char *at) {
    if (*at == '&' || *at == '<' || *at == '>') {
        escape_xml_ascii(out, start, at);
        return;
    }
    if (is_markup(start, at)) text_add(out, "\\");
    text_add_bytes(out, *at < ' ' ? " " : at, 1);
}

void escape_markdown(Text *out, const char *text) {
    escape(out, text + strspn(text, " \t\n"), escape_markdown_ascii);
}
