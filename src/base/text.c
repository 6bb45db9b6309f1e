#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

char *text_reserve(Text *text, size_t more) {
    if (text->length + more >= text->capacity) {
        text->capacity = 2 * (text->length + more) + 64;
        text->data = heap_resize(text->data, text->capacity, 1);
    }
    return text->data + text->length;
}

void text_add_bytes(Text *text, const void *bytes, size_t count) {
    char *end = text_reserve(text, count);
    if (count > 0) memcpy(end, bytes, count);
    end[count] = '\0';
    text->length += count;
}

void text_add(Text *text, const char *string) {
    text_add_bytes(text, string, strlen(string));
}

void text_printf(Text *text, const char *format, ...) {
    for (size_t room = 128;;) {
        va_list arguments;
        va_start(arguments, format);
        const int length = vsnprintf(text_reserve(text, room), room + 1, format, arguments);
        va_end(arguments);
        if (length < 0) return;
        if ((size_t)length <= room) {
            text->length += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

const char *text_string(const Text *text) {
    return text->length > 0 ? text->data : "";
}

void text_clear(Text *text) {
    text->length = 0;
}

void text_free(Text *text) {
    free(text->data);
    *text = (Text){0};
}

const char *text_keep(Text *text, Arena *arena) {
    const char *kept = arena_string(arena, text->data, text->length);
    text_free(text);
    return kept;
}

int string_width(const char *string) {
    return (int)u8_mbsnlen((const uint8_t *)string, strlen(string));
}
