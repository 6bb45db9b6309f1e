// What the parser says when it meets a token that cannot stand there.
#include "syntax/characters.h"
#include "syntax/document.h"
#include "syntax/parser.h"

void parser_refuse(Parser *parser, Span span, const char *format, ...) {
    if (parser->failed) return;
    va_list arguments;
    va_start(arguments, format);
    diag_error(parser->diag, span, "%s", arena_vprintf(parser->arena, format, arguments));
    va_end(arguments);
    parser->failed = true;
    parser->token = (Token){.kind = TOKEN_END, .span = {span.source, span.offset, 0}};
}

bool token_is_grammar_word(Token token) {
    return token_is(token, "when") || token_is(token, "then") || token_is(token, "where") ||
           token_is(token, "not");
}

bool token_starts_unit(Token token) {
    if (token.kind == TOKEN_NAME) return !token_is_grammar_word(token) && !token_is(token, "for");
    if (token.kind != TOKEN_OTHER) return false;
    const uint32_t code = character_at(token.span.source->text + token.span.offset).code;
    return code == '%' || code == CODE_DEGREE;
}

// What people write here from habits of other languages.
static const char *advice_for(Token token) {
    static const char *const ADVICE[][2] = {
        {"&", "; write 'and'"},
        {"|", "; write 'or', or abs(x) for an absolute value"},
        {"!", "; write 'not'"},
        {"~", "; write 'not' or '!='"},
        {"%", "; write mod(a, b) for a remainder"},
        {"=", "; write '==' to compare"},
        {";", "; separate with commas, and put a blank before a comment"},
        {"#", "; put a blank before a comment"},
        {"?", "; write if(condition, a, b)"},
        {",", "; decimals are written with a point, as in 1.5"},
        {"[", "; its ']' is missing"},
        {"{", "; only round brackets group"},
    };
    for (size_t i = 0; i < sizeof ADVICE / sizeof *ADVICE; i++) {
        if (token_is(token, ADVICE[i][0])) return ADVICE[i][1];
    }
    return token.kind == TOKEN_UNIT ? "; square brackets hold only the unit of a number" : "";
}

void parser_refuse_token(Parser *parser, const char *expected) {
    const Token token = parser->token;
    const Token before = parser->previous;
    const char *text = span_text(parser->arena, token.span);
    const char *last = span_text(parser->arena, before.span);
    const bool after_value = before.kind == TOKEN_NUMBER || before.kind == TOKEN_CLOSE ||
                             before.kind == TOKEN_PRIME || before.kind == TOKEN_UNIT ||
                             (before.kind == TOKEN_NAME && !token_is_grammar_word(before));
    const bool is_value = token.kind == TOKEN_NUMBER || token.kind == TOKEN_OPEN ||
                          (token.kind == TOKEN_NAME && !token_is_grammar_word(token));
    if (token.kind == TOKEN_END) {
        parser_refuse(parser, token.span, "expected %s, but the entry ends here", expected);
    } else if (before.kind == TOKEN_NUMBER && token_starts_unit(token)) {
        parser_refuse(
            parser, span_join(before.span, token.span),
            "there is no implied multiplication: write %s*%s for a product, or %s [%s] for a unit",
            last, text, last, text);
    } else if (after_value && is_value) {
        parser_refuse(parser, token.span,
                      "an operator such as '*' or a comma is missing between '%s' and '%s'", last,
                      text);
    } else if (token.kind == TOKEN_ASSIGN && span_line(token.span) > span_line(parser->text)) {
        parser_refuse(parser, token.span,
                      "unexpected '='; this line continues the one above, which is not finished");
    } else {
        parser_refuse(parser, token.span, "expected %s, not '%s'%s", expected, text,
                      advice_for(token));
    }
}
