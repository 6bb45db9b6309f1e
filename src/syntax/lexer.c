#include "syntax/lexer.h"

#include "base/number.h"
#include "syntax/characters.h"

#include <string.h>

typedef struct Sign {
    uint32_t first, second;
    TokenKind kind;
    Join join;
    int number;
} Sign;

// Pairs come before the single characters that they start with.
static const Sign SIGNS[] = {
    {'*', '*', TOKEN_POWER, JOIN_NONE, 0},
    {'<', '=', TOKEN_JOIN, JOIN_LESS_EQUAL, 0},
    {'>', '=', TOKEN_JOIN, JOIN_GREATER_EQUAL, 0},
    {'=', '=', TOKEN_JOIN, JOIN_EQUAL, 0},
    {'!', '=', TOKEN_JOIN, JOIN_UNEQUAL, 0},
    {'+', 0, TOKEN_JOIN, JOIN_PLUS, 0},
    {'-', 0, TOKEN_JOIN, JOIN_MINUS, 0},
    {'*', 0, TOKEN_JOIN, JOIN_TIMES, 0},
    {'/', 0, TOKEN_JOIN, JOIN_DIVIDE, 0},
    {'<', 0, TOKEN_JOIN, JOIN_LESS, 0},
    {'>', 0, TOKEN_JOIN, JOIN_GREATER, 0},
    {CODE_LESS_EQUAL, 0, TOKEN_JOIN, JOIN_LESS_EQUAL, 0},
    {CODE_GREATER_EQUAL, 0, TOKEN_JOIN, JOIN_GREATER_EQUAL, 0},
    {CODE_UNEQUAL, 0, TOKEN_JOIN, JOIN_UNEQUAL, 0},
    {'^', 0, TOKEN_POWER, JOIN_NONE, 0},
    {CODE_SQUARED, 0, TOKEN_RAISED, JOIN_NONE, 2},
    {CODE_CUBED, 0, TOKEN_RAISED, JOIN_NONE, 3},
    {'\'', 0, TOKEN_PRIME, JOIN_NONE, 1},
    {'"', 0, TOKEN_PRIME, JOIN_NONE, 2},
    {'(', 0, TOKEN_OPEN, JOIN_NONE, 0},
    {')', 0, TOKEN_CLOSE, JOIN_NONE, 0},
    {',', 0, TOKEN_COMMA, JOIN_NONE, 0},
    {':', 0, TOKEN_COLON, JOIN_NONE, 0},
    {'.', 0, TOKEN_DOT, JOIN_NONE, 0},
    {'=', 0, TOKEN_ASSIGN, JOIN_NONE, 0},
};

static size_t skip_space(const char *text, size_t at, size_t end) {
    while (at < end) {
        const size_t blanks = blank_length(text + at);
        if (blanks > 0 || text[at] == '\n') {
            at += blanks > 0 ? blanks : 1;
        } else if (comment_starts(text, at)) {
            at += strcspn(text + at, "\n");
        } else {
            return at;
        }
    }
    return end;
}

// A word processor's minus may stand in the exponent too.
static size_t read_number(const char *text, size_t room, double *value) {
    enum { LONGEST_MENDED = 64 };
    const size_t used = number_parse(text, room, value);
    if (used == 0 || used >= room || (text[used] != 'e' && text[used] != 'E')) return used;
    const Character sign = character_at(text + used + 1);
    const size_t digits_at = used + 1 + sign.size;
    if (sign.code != '-' || digits_at >= room) return used;
    const size_t digits = strspn(text + digits_at, "0123456789");
    if (digits == 0 || used + 2 + digits > LONGEST_MENDED) return used;
    char mended[LONGEST_MENDED + 1] = {0};
    memcpy(mended, text, used + 1);
    mended[used + 1] = '-';
    memcpy(mended + used + 2, text + digits_at, digits);
    return number_parse(mended, used + 2 + digits, value) == used + 2 + digits ? digits_at + digits
                                                                               : used;
}

static void read_sign(const char *text, size_t room, Token *token) {
    const Character first = character_at(text);
    const Character second = first.size < room ? character_at(text + first.size) : (Character){0};
    token->kind = TOKEN_OTHER;
    token->span.length = first.size;
    for (const Sign *sign = SIGNS; sign < SIGNS + sizeof SIGNS / sizeof *SIGNS; sign++) {
        if (sign->first != first.code || (sign->second && sign->second != second.code)) continue;
        token->span.length += sign->second ? second.size : 0;
        token->kind = sign->kind;
        token->join = sign->join;
        token->number = sign->number;
        return;
    }
}

Token token_at(Span text, size_t offset) {
    const size_t end = text.offset + text.length;
    offset = skip_space(text.source->text, offset, end);
    Token token = {.kind = TOKEN_END, .span = {text.source, offset, 0}};
    if (offset >= end) return token;
    const char *at = text.source->text + offset;
    const size_t room = end - offset;
    const char *closing = at[0] == '[' ? memchr(at, ']', room) : NULL;
    const size_t quoted = quoted_name_length(at);
    const size_t name = quoted > 0 && quoted <= room ? quoted : name_length(at);
    if (character_is_digit((uint32_t)at[0]) ||
        (at[0] == '.' && character_is_digit((uint32_t)at[1]))) {
        token.span.length = read_number(at, room, &token.number);
        token.kind = TOKEN_NUMBER;
    } else if (name > 0) {
        token.span.length = name;
        token.kind = TOKEN_NAME;
        if (token_is(token, "and")) token.join = JOIN_AND;
        if (token_is(token, "or")) token.join = JOIN_OR;
        if (token.join != JOIN_NONE) token.kind = TOKEN_JOIN;
    } else if (closing) {
        token.span.length = (size_t)(closing - at) + 1;
        token.kind = TOKEN_UNIT;
    }
    if (token.span.length == 0) read_sign(at, room, &token);
    return token;
}

Token token_after(Span text, Token token) {
    return token_at(text, token.span.offset + token.span.length);
}

bool token_is(Token token, const char *word) {
    return token.span.length == strlen(word) &&
           memcmp(token.span.source->text + token.span.offset, word, token.span.length) == 0;
}

const char *token_name(Arena *arena, Token token) {
    const char *text = token.span.source->text + token.span.offset;
    const size_t quotes = token.kind == TOKEN_NAME && text[0] == '`';
    return plain_spelling(arena, text + quotes, token.span.length - 2 * quotes);
}
