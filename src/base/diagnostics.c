#include "base/diagnostics.h"

#include <unistr.h>

enum { CONTEXT_BYTES = 80 };

static bool starts_character(char byte) {
    return ((unsigned char)byte & 0xC0U) != 0x80U;
}

size_t span_line(Span span) {
    size_t line = 1;
    for (size_t i = 0; span.source && i < span.offset && i < span.source->length; i++) {
        line += span.source->text[i] == '\n';
    }
    return line;
}

static size_t line_start(const char *text, size_t offset) {
    while (offset > 0 && text[offset - 1] != '\n') {
        offset--;
    }
    return offset;
}

static size_t count_characters(const char *text, size_t from, size_t to) {
    return u8_mbsnlen((const uint8_t *)text + from, to - from);
}

// The span's line, shortened around it if long, with a caret below.
static void add_excerpt(Text *out, Span span) {
    const char *text = span.source->text;
    size_t first = line_start(text, span.offset);
    if (span.offset - first > CONTEXT_BYTES) first = span.offset - CONTEXT_BYTES;
    while (first < span.offset && !starts_character(text[first])) {
        first++;
    }
    size_t last = span.offset;
    while (last < span.source->length && text[last] != '\n' &&
           (last - span.offset < CONTEXT_BYTES || !starts_character(text[last]))) {
        last++;
    }
    text_add(out, "    ");
    for (size_t i = first; i < last; i++) {
        text_add_bytes(out, (unsigned char)text[i] < ' ' ? " " : &text[i], 1);
    }
    text_printf(out, "\n    %*s^", (int)count_characters(text, first, span.offset), "");
    const size_t end = span.offset + span.length < last ? span.offset + span.length : last;
    for (size_t i = count_characters(text, span.offset, end); i > 1; i--) {
        text_add(out, "~");
    }
    text_add(out, "\n");
}

__attribute__((format(printf, 4, 0))) static void
add_message(Text *out, Span span, const char *severity, const char *format, va_list arguments) {
    if (span.source) {
        const char *text = span.source->text;
        if (span.offset > span.source->length) span.offset = span.source->length;
        text_printf(out, "%s:%zu:%zu", span.source->path, span_line(span),
                    1 + count_characters(text, line_start(text, span.offset), span.offset));
    } else {
        text_add(out, "sweep");
    }
    Arena scratch = {0};
    text_printf(out, ": %s: ", severity);
    if (span.source && span.source->instance_name)
        text_printf(out, "%s: ", span.source->instance_name);
    text_printf(out, "%s\n", arena_vprintf(&scratch, format, arguments));
    arena_free(&scratch);
    if (span.source) add_excerpt(out, span);
}

bool diag_error(Diagnostics *diag, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_message(&diag->text, span, "error", format, arguments);
    va_end(arguments);
    diag->errors++;
    return false;
}

void diag_warning(Diagnostics *diag, Span span, const char *format, ...) {
    if (diag->mutes_warnings) return;
    va_list arguments;
    va_start(arguments, format);
    add_message(&diag->text, span, "warning", format, arguments);
    va_end(arguments);
    diag->warnings++;
}

bool diag_fault(Diagnostics *diag, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_message(&diag->text, (Span){0}, "error", format, arguments);
    va_end(arguments);
    diag->errors++;
    diag->system_fault = true;
    return false;
}

void diag_free(Diagnostics *diag) {
    text_free(&diag->text);
    *diag = (Diagnostics){0};
}
