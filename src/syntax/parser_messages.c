// What the parser says when it meets a token that cannot stand there.
#include "syntax/characters.h"
#include "syntax/document.h"
#include "syntax/parser.h"

#include <string.h>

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

void parser_refuse_loose_unit(Parser *parser, Span number, Span unit, const char *problem) {
    const char *text = span_text(parser->arena, unit);
    if (strcmp(text, "to") == 0 || strncmp(text, "to ", 3) == 0) {
        parser_refuse(parser, unit, "a range is written start:step:end, or linspace(a, b, n)");
    } else if (name_length(text) > 0 && !strpbrk(text, " .0123456789")) {
        parser_refuse(parser, unit, "%s (for a product, write %s*%s)", problem,
                      span_text(parser->arena, number), text);
    } else {
        parser_refuse(parser, unit, "%s", problem);
    }
}

// 1/4 [in] reads as a quarter of an inch, and would compute the inverse of four inches.
void parser_refuse_fraction_of_unit(Parser *parser, const Tree *product) {
    for (int i = 1; i < product->count; i++) {
        const Tree *above = product->items[i - 1];
        const Tree *below = product->items[i];
        const bool plain_above =
            (above->kind == TREE_NUMBER && !above->unit) || tree_is_name(above, "pi");
        if (!plain_above || below->join != JOIN_DIVIDE || below->kind != TREE_NUMBER ||
            !below->unit || !unit_is_scaled(below->unit) ||
            below->span.source->text[below->span.offset] == '(')
            continue;
        const char *top = span_text(parser->arena, above->span);
        const char *unit = below->unit->text;
        parser_refuse(parser, span_join(above->span, below->span),
                      "this could mean two things: write %s/%.12g*1 [%s] or %s/(%.12g [%s])", top,
                      below->number, unit, top, below->number, unit);
    }
}

// What people write here from habits of other languages.
static const char *advice_for(Token before, Token token) {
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
        {"\"", "; numbers and formulas stand without quotes"},
        {"/", "; a comment starts with #"},
        {"\\", "; to continue a line, indent the next one"},
        {"[", "; its ']' is missing"},
        {"{", "; only round brackets group"},
    };
    for (size_t i = 0; i < sizeof ADVICE / sizeof *ADVICE; i++) {
        if (token_is(token, ADVICE[i][0])) return ADVICE[i][1];
    }
    if (token.kind == TOKEN_COMMA && before.kind == TOKEN_NUMBER) {
        return character_is_digit((uint32_t)token.span.source->text[token.span.offset + 1])
                   ? "; decimals are written with a point, as in 1.5, and lists belong in [sweep]"
                   : "; each entry has its own line, and lists belong in [sweep]";
    }
    if (token.kind != TOKEN_UNIT) return "";
    return memchr(token.span.source->text + token.span.offset, ',', token.span.length)
               ? "; a list has no brackets"
               : "; square brackets hold only the unit of a number";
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
    } else if (after_value && token_is(token, "for")) {
        parser_refuse(parser, token.span,
                      "'for i in A:B' repeats an entry whose name has the index, as in x(i); to "
                      "add terms up, write sum(FORMULA for i in A:B)");
    } else if (after_value && token_is(token, "stop")) {
        parser_refuse(parser, token.span, "expected 'then' or a comma before 'stop'");
    } else if (before.kind == TOKEN_NUMBER && token.kind == TOKEN_OTHER &&
               token_starts_unit(token)) {
        parser_refuse(parser, span_join(before.span, token.span),
                      "a unit needs brackets here: write %s [%s]", last, text);
    } else if (before.kind == TOKEN_PRIME && token.kind == TOKEN_OPEN) {
        parser_refuse(parser, token.span,
                      "an operator such as '*' is missing; a state is written without (t)");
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
                      advice_for(before, token));
    }
}
