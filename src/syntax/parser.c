// One function for each rule of the grammar. After an error the parser sees only the end of the
// text, so every rule finishes at once.
#include "syntax/parser.h"

#include "syntax/document.h"

#include <math.h>

static Tree *parse_or(Parser *parser);
static Tree *parse_unary(Parser *parser);
static Tree *parse_item(Parser *parser);

static Parser parser_start(Arena *arena, Span text, UnitStyle style, Diagnostics *diag) {
    const Token first = token_at(text, text.offset);
    return (Parser){arena, diag, text, style, first, {.span = first.span}, 0, false};
}

static Token advance(Parser *parser) {
    parser->previous = parser->token;
    if (!parser->failed) parser->token = token_after(parser->text, parser->token);
    return parser->previous;
}

static bool accept(Parser *parser, TokenKind kind) {
    if (parser->token.kind != kind) return false;
    advance(parser);
    return true;
}

static bool accept_word(Parser *parser, const char *word) {
    return token_is(parser->token, word) && accept(parser, TOKEN_NAME);
}

static Tree *new_tree(Parser *parser, TreeKind kind, Span span) {
    Tree *tree = ARENA_NEW(parser->arena, Tree, 1);
    tree->kind = kind;
    tree->span = span;
    return tree;
}

static void add_item(Parser *parser, Tree *tree, Tree *item) {
    *ARENA_PUSH(parser->arena, tree->items, tree->count) = item;
    if (!parser->failed) tree->span = span_join(tree->span, parser->previous.span);
}

static Tree *wrap(Parser *parser, TreeKind kind, Span start, Tree *item) {
    Tree *tree = new_tree(parser, kind, start);
    add_item(parser, tree, item);
    return tree;
}

static void descend(Parser *parser) {
    if (++parser->depth > MAX_BRACKET_DEPTH) {
        parser_refuse(
            parser, parser->token.span,
            "this formula is nested more than %d deep; name some of its parts in [define]",
            MAX_BRACKET_DEPTH);
    }
}

static const Unit *read_unit(Parser *parser, Span span) {
    Unit *unit = ARENA_NEW(parser->arena, Unit, 1);
    const char *problem = unit_parse(parser->arena, span_text(parser->arena, span), unit);
    if (problem) parser_refuse(parser, span, "%s", problem);
    return unit;
}

static const Unit *parse_bracketed_unit(Parser *parser) {
    if (parser->token.kind != TOKEN_UNIT) return NULL;
    const Span span = advance(parser).span;
    return read_unit(parser, (Span){span.source, span.offset + 1, span.length - 2});
}

static Tree *parse_number(Parser *parser) {
    Tree *tree = new_tree(parser, TREE_NUMBER, parser->token.span);
    tree->number = advance(parser).number;
    if (isinf(tree->number)) parser_refuse(parser, tree->span, "this number is too large");
    tree->unit = parse_bracketed_unit(parser);
    tree->span = span_join(tree->span, parser->previous.span);
    return tree;
}

static Tree *parse_name(Parser *parser) {
    Tree *tree = new_tree(parser, TREE_NAME, parser->token.span);
    tree->name = "";
    if (parser->token.kind == TOKEN_NAME) {
        tree->name = token_name(parser->arena, advance(parser));
    } else {
        parser_refuse_token(parser, "a name");
    }
    return tree;
}

static void close_bracket(Parser *parser, Span opening) {
    if (accept(parser, TOKEN_CLOSE)) return;
    if (parser->token.kind == TOKEN_END ||
        span_line(parser->token.span) > span_line(parser->previous.span)) {
        parser_refuse(parser, opening, "this '(' is not closed");
    }
    parser_refuse_token(parser, "')'");
}

// items = item {"," item}
static void parse_items(Parser *parser, Tree *tree) {
    do {
        Tree *item = parse_item(parser);
        if (item->keyword && tree_keyword(tree, item->keyword)) {
            parser_refuse(parser, item->span, "'%s' is given twice", item->keyword);
        }
        add_item(parser, tree, item);
    } while (accept(parser, TOKEN_COMMA));
}

static void parse_arguments(Parser *parser, Tree *call) {
    const Span opening = advance(parser).span;
    call->kind = TREE_CALL;
    if (parser->token.kind != TOKEN_CLOSE) parse_items(parser, call);
    close_bracket(parser, opening);
    call->span = span_join(call->span, parser->previous.span);
}

// member = name ["(" [items] ")"]    After the dot.
static Tree *parse_member(Parser *parser, Tree *owner) {
    Tree *tree = parse_name(parser);
    tree->span = span_join(owner->span, tree->span);
    if (parser->token.kind == TOKEN_OPEN) {
        tree->owner = owner;
        parse_arguments(parser, tree);
    } else {
        tree->kind = TREE_MEMBER;
        add_item(parser, tree, owner);
    }
    return tree;
}

// atom = number [unit] | name | name "(" [items] ")" | "(" items ")"
static Tree *parse_atom(Parser *parser) {
    if (parser->token.kind == TOKEN_NUMBER) return parse_number(parser);
    const bool named = parser->token.kind == TOKEN_NAME && !token_is_grammar_word(parser->token);
    Tree *tree = named ? parse_name(parser) : new_tree(parser, TREE_LIST, parser->token.span);
    if (named && parser->token.kind == TOKEN_OPEN) parse_arguments(parser, tree);
    if (named) return tree;
    const Span opening = parser->token.span;
    if (!accept(parser, TOKEN_OPEN)) {
        parser_refuse_token(parser, "a number, a name or '('");
        return tree;
    }
    parse_items(parser, tree);
    close_bracket(parser, opening);
    tree->span = span_join(tree->span, parser->previous.span);
    if (tree->count != 1 || tree->items[0]->keyword) return tree;
    tree->items[0]->span = tree->span;
    return tree->items[0];
}

// postfix = atom {"'" | "." member}
static Tree *parse_postfix(Parser *parser) {
    Tree *tree = parse_atom(parser);
    const int depth = parser->depth;
    for (;; descend(parser)) {
        if (tree->kind == TREE_NUMBER && parser->token.kind == TOKEN_PRIME) {
            parser_refuse(parser, parser->token.span,
                          "a prime is a time derivative, which a number has not; feet and inches "
                          "are ft and in");
        }
        if (accept(parser, TOKEN_PRIME)) {
            tree = wrap(parser, TREE_PRIME, tree->span, tree);
            if (parser->previous.number == 2) tree = wrap(parser, TREE_PRIME, tree->span, tree);
            int order = 0;
            tree_unprimed(tree, &order);
            if (order > MAX_ORDER)
                parser_refuse(parser, tree->span, "a derivative's order is at most %d", MAX_ORDER);
        } else if (tree->kind != TREE_NUMBER && accept(parser, TOKEN_DOT)) {
            tree = parse_member(parser, tree);
        } else {
            parser->depth = depth;
            return tree;
        }
    }
}

// power = postfix ["^" unary]    From right to left; -x^2 is -(x^2).
static Tree *parse_power(Parser *parser) {
    Tree *base = parse_postfix(parser);
    if (parser->token.kind != TOKEN_POWER && parser->token.kind != TOKEN_RAISED) return base;
    Tree *tree = wrap(parser, TREE_POWER, base->span, base);
    add_item(parser, tree,
             accept(parser, TOKEN_POWER) ? parse_unary(parser) : parse_number(parser));
    return tree;
}

// unary = ("-" | "+") unary | power    A sign joins its number, so that -10 [degC] is below
// freezing.
static Tree *parse_unary(Parser *parser) {
    descend(parser);
    const Token sign = parser->token;
    Tree *tree = NULL;
    if (sign.join != JOIN_PLUS && sign.join != JOIN_MINUS) {
        tree = parse_power(parser);
    } else {
        advance(parser);
        tree = parse_unary(parser);
        if (sign.join == JOIN_MINUS && tree->kind == TREE_NUMBER) {
            tree->number = 0 - tree->number;
            tree->span = span_join(sign.span, tree->span);
        } else if (sign.join == JOIN_MINUS) {
            tree = wrap(parser, TREE_NEGATE, sign.span, tree);
        }
    }
    parser->depth--;
    return tree;
}

// A chain is one node, however long, so that nothing has to recurse along it.
static Tree *parse_chain(Parser *parser, TreeKind kind, Join first, Join last,
                         Tree *(*parse_operand)(Parser *)) {
    Tree *operand = parse_operand(parser);
    if (parser->token.join < first || parser->token.join > last) return operand;
    Tree *tree = wrap(parser, kind, operand->span, operand);
    while (parser->token.join >= first && parser->token.join <= last) {
        const Join join = advance(parser).join;
        operand = parse_operand(parser);
        operand->join = join;
        add_item(parser, tree, operand);
    }
    return tree;
}

// product = unary {("*" | "/") unary}
static Tree *parse_product(Parser *parser) {
    Tree *tree = parse_chain(parser, TREE_PRODUCT, JOIN_TIMES, JOIN_DIVIDE, parse_unary);
    if (tree->kind == TREE_PRODUCT) parser_refuse_fraction_of_unit(parser, tree);
    return tree;
}

// sum = product {("+" | "-") product}
static Tree *parse_sum(Parser *parser) {
    return parse_chain(parser, TREE_SUM, JOIN_PLUS, JOIN_MINUS, parse_product);
}

// not = "not" not | sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
static Tree *parse_not(Parser *parser) {
    const Span start = parser->token.span;
    if (accept_word(parser, "not")) {
        descend(parser);
        Tree *operand = parse_not(parser);
        parser->depth--;
        return wrap(parser, TREE_NOT, start, operand);
    }
    Tree *tree = parse_chain(parser, TREE_COMPARE, JOIN_LESS, JOIN_UNEQUAL, parse_sum);
    if (tree->kind == TREE_COMPARE && tree->count > 2) {
        parser_refuse(parser, tree->span, "comparisons do not chain; write a < x and x < b");
    }
    return tree;
}

// and = not {"and" not}
static Tree *parse_and(Parser *parser) {
    return parse_chain(parser, TREE_AND, JOIN_AND, JOIN_AND, parse_not);
}

// or = and {"or" and}
static Tree *parse_or(Parser *parser) {
    return parse_chain(parser, TREE_OR, JOIN_OR, JOIN_OR, parse_and);
}

// The tokens from `first` to the end of the item, if a unit could consist of them; else nothing.
static Span loose_unit_span(const Parser *parser, Token first) {
    const bool per = token_is(first, "1") && token_after(parser->text, first).join == JOIN_DIVIDE;
    if (!token_starts_unit(first) && !per) return (Span){0};
    Span span = first.span;
    Token before = first;
    int depth = 0;
    for (Token token = token_after(parser->text, first);;
         token = token_after(parser->text, token)) {
        depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
        if (depth < 0 || token.kind == TOKEN_END || token.kind == TOKEN_COMMA ||
            token.kind == TOKEN_COLON || token_is(token, "then")) {
            return span;
        }
        const bool in_power = before.kind == TOKEN_POWER || before.kind == TOKEN_OPEN;
        const bool arithmetic =
            token.join == JOIN_PLUS || token.join > JOIN_DIVIDE ||
            (token.join == JOIN_MINUS && !in_power) ||
            (token.kind == TOKEN_NUMBER && before.join >= JOIN_TIMES && depth == 0);
        if (arithmetic) return (Span){0};
        span = span_join(span, token.span);
        before = token;
    }
}

// value = ["-" | "+"] number unit | or
static Tree *parse_value(Parser *parser) {
    const Token first = parser->token;
    const bool has_sign = first.join == JOIN_MINUS || first.join == JOIN_PLUS;
    const Token number = has_sign ? token_after(parser->text, first) : first;
    if (parser->style != UNITS_LOOSE || number.kind != TOKEN_NUMBER) return parse_or(parser);
    const Span unit_span = loose_unit_span(parser, token_after(parser->text, number));
    if (unit_span.length == 0) return parse_or(parser);

    Tree *tree = new_tree(parser, TREE_NUMBER, span_join(first.span, unit_span));
    tree->number = first.join == JOIN_MINUS ? 0 - number.number : number.number;
    if (isinf(tree->number)) parser_refuse(parser, number.span, "this number is too large");
    Unit *unit = ARENA_NEW(parser->arena, Unit, 1);
    const char *problem = unit_parse(parser->arena, span_text(parser->arena, unit_span), unit);
    if (problem) {
        parser_refuse_loose_unit(parser, number.span, unit_span, problem);
        return tree;
    }
    tree->unit = unit;
    tree->loose_unit = true;
    parser->token = (Token){.kind = TOKEN_UNIT, .span = unit_span};
    advance(parser);
    return tree;
}

static bool accept_next_loop(Parser *parser) {
    if (accept_word(parser, "for")) return true;
    const Token name = token_after(parser->text, parser->token);
    return name.kind == TOKEN_NAME && token_is(token_after(parser->text, name), "in") &&
           accept(parser, TOKEN_COMMA);
}

// loop = (name | "(" name {"," name} ")") "in" sum {":" sum} [("," | "for") loop]    After "for".
static Tree *parse_loop(Parser *parser, Tree *body) {
    Tree *names = new_tree(parser, TREE_LIST, parser->token.span);
    const Span opening = parser->token.span;
    const bool bracketed = accept(parser, TOKEN_OPEN);
    do {
        add_item(parser, names, parse_name(parser));
    } while (accept(parser, TOKEN_COMMA));
    if (bracketed) close_bracket(parser, opening);
    if (!accept_word(parser, "in"))
        parser_refuse(parser, parser->token.span, "expected 'in' after the loop's names");
    Tree *source = parse_sum(parser);
    if (parser->token.kind == TOKEN_COLON) source = wrap(parser, TREE_RANGE, source->span, source);
    while (accept(parser, TOKEN_COLON)) {
        add_item(parser, source, parse_sum(parser));
    }
    descend(parser);
    Tree *tree = wrap(parser, TREE_LOOP, body->span,
                      accept_next_loop(parser) ? parse_loop(parser, body) : body);
    parser->depth--;
    add_item(parser, tree, names);
    add_item(parser, tree, source);
    return tree;
}

// item = [name "="] (value {":" value} | loop)
static Tree *parse_item(Parser *parser) {
    const char *keyword = NULL;
    if (parser->token.kind == TOKEN_NAME &&
        token_after(parser->text, parser->token).kind == TOKEN_ASSIGN) {
        keyword = parse_name(parser)->name;
        advance(parser);
    }
    Tree *tree = parse_value(parser);
    if (accept_word(parser, "for")) {
        tree = parse_loop(parser, tree);
    } else if (parser->token.kind == TOKEN_COLON) {
        tree = wrap(parser, TREE_RANGE, tree->span, tree);
        while (accept(parser, TOKEN_COLON)) {
            add_item(parser, tree, parse_value(parser));
        }
    }
    tree->keyword = keyword;
    return tree;
}

static bool finish(Parser *parser) {
    if (parser->token.kind == TOKEN_CLOSE)
        parser_refuse(parser, parser->token.span, "this ')' closes nothing");
    if (parser->token.kind != TOKEN_END)
        parser_refuse_token(parser, "an operator or the end of the entry");
    return !parser->failed;
}

Tree *parse_formula(Arena *arena, Span text, UnitStyle style, Diagnostics *diag) {
    Parser parser = parser_start(arena, text, style, diag);
    Tree *tree = parse_value(&parser);
    return finish(&parser) ? tree : NULL;
}

Tree *parse_axis(Arena *arena, Span text, Tree **where, Diagnostics *diag) {
    Parser parser = parser_start(arena, text, UNITS_LOOSE, diag);
    Tree *tree = new_tree(&parser, TREE_LIST, parser.token.span);
    parse_items(&parser, tree);
    *where = accept_word(&parser, "where") ? parse_or(&parser) : NULL;
    return finish(&parser) ? tree : NULL;
}

Tree *parse_list(Arena *arena, Span text, UnitStyle style, Diagnostics *diag) {
    Parser parser = parser_start(arena, text, style, diag);
    Tree *tree = new_tree(&parser, TREE_LIST, parser.token.span);
    parse_items(&parser, tree);
    return finish(&parser) ? tree : NULL;
}

static int parse_primes(Parser *parser) {
    int primes = 0;
    while (accept(parser, TOKEN_PRIME)) {
        primes += (int)parser->previous.number;
    }
    return primes;
}

Tree *parse_repetition(Arena *arena, Span text, Diagnostics *diag) {
    Parser parser = parser_start(arena, text, UNITS_BRACKETED, diag);
    Tree *tree = parse_loop(&parser, new_tree(&parser, TREE_NUMBER, advance(&parser).span));
    return finish(&parser) ? tree : NULL;
}

static bool has_only_names(const Tree *call) {
    for (int i = 0; i < call->count; i++) {
        if (call->items[i]->kind != TREE_NAME) return false;
    }
    return true;
}

bool parse_key(Arena *arena, Span text, Key *key, Diagnostics *diag) {
    Parser parser = parser_start(arena, text, UNITS_BRACKETED, diag);
    if (parser.token.join >= JOIN_AND) parser.token.kind = TOKEN_NAME;
    Tree *path = parse_name(&parser);
    *key = (Key){.span = path->span, .primes = parse_primes(&parser)};
    if (parser.token.kind == TOKEN_OPEN) parse_arguments(&parser, path);
    for (; accept(&parser, TOKEN_DOT); descend(&parser)) {
        path = parse_member(&parser, path);
    }
    key->path = path;
    key->name = path->name;
    key->primes += parse_primes(&parser);
    if (path->kind == TREE_CALL && tree_positional_count(path) < path->count)
        parser_refuse(&parser, path->span, "an argument is only a name, without a value");
    if (path->kind == TREE_CALL && has_only_names(path)) key->arguments = path;
    if (!key->arguments || path->owner) key->span = path->span;
    key->unit = parse_bracketed_unit(&parser);
    if (parser.token.kind != TOKEN_END) {
        parser_refuse(&parser, text, "'%s' is no name: a name has only letters, digits and '_'",
                      span_text(arena, text));
    }
    return !parser.failed;
}

bool parse_check(Arena *arena, Span text, Tree **condition, Tree **where, Diagnostics *diag) {
    Parser parser = parser_start(arena, text, UNITS_BRACKETED, diag);
    *condition = parse_or(&parser);
    *where = accept_word(&parser, "where") ? parse_or(&parser) : NULL;
    return finish(&parser);
}

// action = "stop" | postfix "=" or ["for" loop]
static void parse_action(Parser *parser, EventTree *event) {
    if (accept_word(parser, "stop")) {
        event->stops = true;
        return;
    }
    Tree *target = parse_postfix(parser);
    Tree *pair = wrap(parser, TREE_LIST, target->span, target);
    if (!accept(parser, TOKEN_ASSIGN)) {
        parser_refuse(parser, parser->previous.span, "an action is 'stop' or 'state = formula'");
    }
    add_item(parser, pair, parse_or(parser));
    add_item(parser, event->actions, accept_word(parser, "for") ? parse_loop(parser, pair) : pair);
}

// clock = value ["," "from" "=" value]
static void parse_clock(Parser *parser, EventTree *event) {
    parser->style = UNITS_LOOSE;
    event->period = parse_value(parser);
    if (accept(parser, TOKEN_COMMA)) {
        if (!accept_word(parser, "from") || !accept(parser, TOKEN_ASSIGN)) {
            parser_refuse(parser, parser->token.span,
                          "a clock reads 'every PERIOD, from = TIME then ACTION, ...'");
        }
        event->from = parse_value(parser);
    }
    parser->style = UNITS_BRACKETED;
}

bool parse_event(Arena *arena, Span text, EventTree *event, Diagnostics *diag) {
    Parser parser = parser_start(arena, text, UNITS_BRACKETED, diag);
    *event = (EventTree){.actions = new_tree(&parser, TREE_LIST, text)};
    if (accept_word(&parser, "every")) {
        parse_clock(&parser, event);
    } else if (accept_word(&parser, "when")) {
        event->condition = parse_or(&parser);
    } else {
        parser_refuse(&parser, parser.token.span,
                      "an event reads 'name = when CONDITION' or 'name = every PERIOD', and may go "
                      "on with 'then ACTION, ...'");
    }
    if (accept_word(&parser, "then")) {
        do {
            parse_action(&parser, event);
        } while (accept(&parser, TOKEN_COMMA));
    }
    return finish(&parser);
}
