// The tokens of a formula, one at a time.
#ifndef SWEEP_SYNTAX_LEXER_H
#define SWEEP_SYNTAX_LEXER_H

#include "syntax/tree.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_NAME,
    TOKEN_JOIN, // an operator that stands between two operands
    TOKEN_POWER,
    TOKEN_RAISED, // ² or ³
    TOKEN_PRIME,
    TOKEN_UNIT, // all from '[' to ']'
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_COMMA,
    TOKEN_COLON,
    TOKEN_DOT,
    TOKEN_ASSIGN,
    TOKEN_OTHER,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    Span span;
    Join join;
    double number; // also the number of primes, or the raised digit
} Token;

// The first token of `text` at or after `offset`, past blanks, line ends and comments.
Token token_at(Span text, size_t offset);
Token token_after(Span text, Token token);
bool token_is(Token token, const char *word);
// A name's spelling, with the micro and ohm signs as the Greek letters that they look like.
const char *token_name(Arena *arena, Token token);

#endif
