#include "syntax/characters.h"

#include <string.h>

typedef struct CodeRange {
    uint32_t first, last;
    uint32_t twin;
} CodeRange;

static const CodeRange TWINS[] = {
    {0xA0, 0xA0, ' '},
    {0xB4, 0xB4, '\''},
    {CODE_MICRO, CODE_MICRO, CODE_MU},
    {0xB7, 0xB7, '*'},
    {0xD7, 0xD7, '*'},
    {0xBA, 0xBA, CODE_DEGREE},
    {0xF7, 0xF7, '/'},
    {0x2BC, 0x2BC, '\''},
    {0x2000, 0x200B, ' '},
    {0x2010, 0x2015, '-'},
    {0x2018, 0x201B, '\''},
    {0x201C, 0x201F, '"'},
    {0x202F, 0x202F, ' '},
    {0x2032, 0x2032, '\''},
    {0x2033, 0x2033, '"'},
    {0x205F, 0x2060, ' '},
    {0x2126, 0x2126, CODE_OMEGA},
    {0x2212, 0x2212, '-'},
    {0x2215, 0x2215, '/'},
    {0x2217, 0x2217, '*'},
    {0x22C5, 0x22C5, '*'},
    {0x3000, 0x3000, ' '},
    {0xFEFF, 0xFEFF, ' '},
};

// Scripts, combining marks and subscripts: all but controls, punctuation, symbols and pictures.
static const CodeRange LETTERS[] = {
    {'A', 'Z', 0},       {'_', '_', 0},       {'a', 'z', 0},         {0xC0, 0x1FFF, 0},
    {0x2080, 0x209C, 0}, {0x2100, 0x214F, 0}, {0x2C00, 0x2DFF, 0},   {0x3040, 0xD7FF, 0},
    {0xF900, 0xFDFF, 0}, {0xFE70, 0xFEFC, 0}, {0x10000, 0x1EFFF, 0}, {0x20000, 0x3FFFF, 0},
};

static const CodeRange *range_of(const CodeRange *ranges, size_t count, uint32_t code) {
    for (size_t i = 0; i < count; i++) {
        if (code >= ranges[i].first && code <= ranges[i].last) return &ranges[i];
    }
    return NULL;
}

Character character_at(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80U) {
        const bool blank = bytes[0] == '\t' || bytes[0] == '\f' || bytes[0] == '\v';
        return (Character){blank ? ' ' : bytes[0], 1};
    }
    const size_t size = 2U + (bytes[0] >= 0xE0U) + (bytes[0] >= 0xF0U);
    uint32_t code = bytes[0] & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0U) != 0x80U) return (Character){0xFFFD, i};
        code = code << 6U | (bytes[i] & 0x3FU);
    }
    const CodeRange *range = range_of(TWINS, sizeof TWINS / sizeof *TWINS, code);
    return (Character){range ? range->twin : code, size};
}

bool character_is_digit(uint32_t code) {
    return code >= '0' && code <= '9';
}

bool character_is_letter(uint32_t code) {
    return range_of(LETTERS, sizeof LETTERS / sizeof *LETTERS, code) != NULL;
}

size_t blank_length(const char *text) {
    size_t length = 0;
    for (Character c = character_at(text); c.code == ' '; c = character_at(text + length)) {
        length += c.size;
    }
    return length;
}

size_t name_length(const char *text) {
    size_t length = 0;
    for (;;) {
        const Character c = character_at(text + length);
        if (!character_is_letter(c.code) && (length == 0 || !character_is_digit(c.code))) {
            return length;
        }
        length += c.size;
    }
}

bool comment_starts(const char *text, size_t offset) {
    if (text[offset] != '#' && text[offset] != ';') return false;
    if (offset == 0 || text[offset - 1] == '\n') return true;
    size_t before = offset - 1;
    while (before > 0 && ((unsigned char)text[before] & 0xC0U) == 0x80U) {
        before--;
    }
    return character_at(text + before).code == ' ';
}

const char *plain_spelling(Arena *arena, const char *text, size_t length) {
    char *plain = ARENA_NEW(arena, char, 2 * length + 4);
    char *out = plain;
    for (size_t at = 0; at < length;) {
        const Character c = character_at(text + at);
        if (c.code == '"') *out++ = '\'';
        if (c.code < 0x80U) {
            *out++ = (char)(c.code == '"' ? '\'' : c.code);
        } else if (c.code < 0x800U) {
            *out++ = (char)(0xC0U | c.code >> 6U);
            *out++ = (char)(0x80U | (c.code & 0x3FU));
        } else {
            out = mempcpy(out, text + at, c.size);
        }
        at += c.size;
    }
    return plain;
}
