#include "syntax/characters.h"

#include <string.h>
#include <unictype.h>
#include <unistr.h>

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

Character character_at(const char *text) {
    const uint8_t byte = (uint8_t)*text;
    if (byte < 0x80U)
        return (Character){byte == '\t' || byte == '\f' || byte == '\v' ? ' ' : byte, 1};
    ucs4_t code = 0;
    const size_t size = (size_t)u8_mbtouc(&code, (const uint8_t *)text, strnlen(text, 4));
    for (const CodeRange *range = TWINS; range < TWINS + sizeof TWINS / sizeof *TWINS; range++) {
        if (code >= range->first && code <= range->last) return (Character){range->twin, size};
    }
    return (Character){code, size};
}

// All that Unicode does not set aside for syntax, which unlike its identifiers includes subscript
// digits. Invisible marks, superscripts and full-width signs would hide a mistake in a name.
bool character_is_letter(uint32_t code) {
    if (code < 0xC0) return code == '_' || (code < 0x80 && uc_is_alpha(code));
    const bool misleads = (code >= 0x2000 && code < 0x2080) || (code >= 0xFF00 && code <= 0xFFFF);
    return !misleads && !uc_is_property_pattern_syntax(code);
}

bool character_is_digit(uint32_t code) {
    return code >= '0' && code <= '9';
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

size_t quoted_name_length(const char *text) {
    const size_t inner = text[0] == '`' ? strcspn(text + 1, "`\n") : 0;
    return inner > 0 && text[inner + 1] == '`' ? inner + 2 : 0;
}

bool comment_starts(const char *text, size_t offset) {
    if (text[offset] != '#' && text[offset] != ';') return false;
    if (offset == 0 || text[offset - 1] == '\n') return true;
    ucs4_t code = 0;
    const uint8_t *before = u8_prev(&code, (const uint8_t *)text + offset, (const uint8_t *)text);
    return before && character_at((const char *)before).code == ' ';
}

const char *plain_spelling(Arena *arena, const char *text, size_t length) {
    uint8_t *plain = ARENA_NEW(arena, uint8_t, 3 * length + 4);
    for (size_t at = 0, out = 0; at < length;) {
        const Character c = character_at(text + at);
        if (c.code == '"') plain[out++] = '\'';
        out += (size_t)u8_uctomb(plain + out, c.code == '"' ? '\'' : c.code, 4);
        at += c.size;
    }
    return (const char *)plain;
}
