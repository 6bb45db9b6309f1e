#include "syntax/source.h"

#include "base/file.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>
#include <unistr.h>

enum { DOS_END_OF_FILE = 0x1A, SNIFFED_BYTES = 512 };

typedef struct Signature {
    const char *bytes;
    size_t length;
    const char *meaning;
} Signature;

static const char UTF8_MARK[] = "\xEF\xBB\xBF";

static const Signature MARKS[] = {
    {UTF8_MARK, 3, "UTF-8"},     {"\xFF\xFE\0\0", 4, "UTF-32LE"}, {"\0\0\xFE\xFF", 4, "UTF-32BE"},
    {"\xFF\xFE", 2, "UTF-16LE"}, {"\xFE\xFF", 2, "UTF-16BE"},     {0},
};

static const Signature NOT_TEXT[] = {
    {"PK\x03\x04", 4, "a zip archive, such as a workbook or a word processor's document"},
    {"\xD0\xCF\x11\xE0", 4, "an old (.xls, .doc) or password-protected Office file"},
    {"\x1F\x8B", 2, "compressed with gzip"},
    {"{\\rtf", 5, "rich text (RTF)"},
    {"%PDF-", 5, "a PDF document"},
    {0},
};

static const char *recognise(const Signature *known, const char *bytes, size_t length) {
    while (known->bytes &&
           (length < known->length || memcmp(bytes, known->bytes, known->length) != 0)) {
        known++;
    }
    return known->meaning;
}

// Without a mark, UTF-16 shows by the zero in every other byte of its ASCII characters.
static const char *guess_encoding(const char *bytes, size_t length) {
    const size_t sniffed = length < SNIFFED_BYTES ? length : SNIFFED_BYTES;
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < sniffed; i++) {
        zeros[i % 2] += bytes[i] == '\0';
    }
    if (zeros[1] > sniffed / 4 && zeros[0] <= sniffed / 16) return "UTF-16LE";
    if (zeros[0] > sniffed / 4 && zeros[1] <= sniffed / 16) return "UTF-16BE";
    return u8_check((const uint8_t *)bytes, length) ? "WINDOWS-1252" : NULL;
}

// Replaces the text by as much of it as is valid in `encoding`, and tells whether that was all.
static bool convert(Arena *arena, const char *encoding, char **text, size_t *length) {
    size_t unread = *length;
    if (strcmp(encoding, "UTF-8") == 0) {
        const char *fault = (const char *)u8_check((const uint8_t *)*text, unread);
        if (fault) *length = (size_t)(fault - *text);
        return !fault;
    }
    size_t room = 3 * unread;
    char *in = *text;
    char *out = *text = arena_alloc(arena, room + 1, 1);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter != -1) {
        iconv(converter, &in, &unread, &out, &room);
        iconv_close(converter);
    }
    *length = (size_t)(out - *text);
    return unread == 0;
}

// Also drops the byte-order marks that joining files leaves at the start of any line.
static size_t unify_line_ends(char *text, size_t length) {
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\r') {
            // CR CR LF is what a second conversion to Windows line ends leaves.
            const size_t feed = i + 1 + (i + 1 < length && text[i + 1] == '\r');
            if (feed < length && text[feed] == '\n') i = feed;
            text[kept++] = '\n';
        } else if (text[i] == UTF8_MARK[0] && (kept == 0 || text[kept - 1] == '\n') &&
                   length - i >= 3 && memcmp(text + i, UTF8_MARK, 3) == 0) {
            i += 2;
        } else {
            text[kept++] = text[i];
        }
    }
    if (kept > 0 && text[kept - 1] == DOS_END_OF_FILE) kept--;
    text[kept] = '\0';
    return kept;
}

const Source *source_adopt(Arena *arena, const char *path, char *bytes, size_t length,
                           Diagnostics *diag) {
    const char *kind = recognise(NOT_TEXT, bytes, length);
    if (kind) {
        diag_error(diag, (Span){0}, "'%s' is not plain text: it is %s", path, kind);
        return NULL;
    }
    const char *encoding = recognise(MARKS, bytes, length);
    if (!encoding) encoding = guess_encoding(bytes, length);
    const bool whole = !encoding || convert(arena, encoding, &bytes, &length);

    Source *source = ARENA_NEW(arena, Source, 1);
    *source = (Source){.path = arena_string(arena, path, strlen(path)),
                       .text = bytes,
                       .length = unify_line_ends(bytes, length)};
    const size_t first_zero = strlen(bytes);
    if (first_zero < source->length) {
        diag_error(diag, (Span){source, first_zero, 1},
                   "a zero byte: the file is damaged, or is not text");
        return NULL;
    }
    if (!whole) {
        diag_error(diag, (Span){source, source->length, 1},
                   "the next character is not valid %s; save the file as UTF-8", encoding);
        return NULL;
    }
    return source;
}

const Source *source_decode(Arena *arena, const char *path, const char *bytes, size_t length,
                            Diagnostics *diag) {
    return source_adopt(arena, path, arena_string(arena, bytes, length), length, diag);
}

const Source *source_read(Arena *arena, const char *path, Span named_at, Diagnostics *diag) {
    size_t length = 0;
    char *bytes = file_read(arena, path, SOURCE_MAX_BYTES, &length, named_at, diag);
    return bytes ? source_adopt(arena, path, bytes, length, diag) : NULL;
}
