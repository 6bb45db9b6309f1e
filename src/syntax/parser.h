// The parser's state. Its entry points are in tree.h.
#ifndef SWEEP_SYNTAX_PARSER_H
#define SWEEP_SYNTAX_PARSER_H

#include "syntax/lexer.h"

typedef struct Parser {
    Arena *arena;
    Diagnostics *diag;
    Span text;
    UnitStyle style;
    Token token, previous;
    int depth;
    bool failed;
} Parser;

// Reports the first error only.
__attribute__((format(printf, 3, 4))) void parser_refuse(Parser *parser, Span span,
                                                         const char *format, ...);
// Refuses the current token, with the likeliest cause.
// `problem` is why the words after a number are no unit.
void parser_refuse_loose_unit(Parser *parser, Span number, Span unit, const char *problem);
void parser_refuse_fraction_of_unit(Parser *parser, const Tree *product);
void parser_refuse_token(Parser *parser, const char *expected);

bool token_is_grammar_word(Token token);
bool token_starts_unit(Token token);

#endif
