#include "report/algebra/notation.h"

#include "base/names.h"
#include "syntax/document.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Plain LaTeX knows these by name only.
static const struct {
    const char *name, *letter;
} GREEK[] = {{"alpha", "α"},  {"beta", "β"},  {"gamma", "γ"}, {"delta", "δ"}, {"epsilon", "ε"},
             {"zeta", "ζ"},   {"eta", "η"},   {"theta", "θ"}, {"iota", "ι"},  {"kappa", "κ"},
             {"lambda", "λ"}, {"mu", "μ"},    {"nu", "ν"},    {"xi", "ξ"},    {"pi", "π"},
             {"rho", "ρ"},    {"sigma", "σ"}, {"tau", "τ"},   {"phi", "φ"},   {"chi", "χ"},
             {"psi", "ψ"},    {"omega", "ω"}, {"Gamma", "Γ"}, {"Delta", "Δ"}, {"Theta", "Θ"},
             {"Lambda", "Λ"}, {"Xi", "Ξ"},    {"Pi", "Π"},    {"Sigma", "Σ"}, {"Phi", "Φ"},
             {"Psi", "Ψ"},    {"Omega", "Ω"}};
static const char *const OPERATORS[] = {"sin",  "cos", "tan", "sinh", "cosh",
                                        "tanh", "exp", "min", "max",  NULL};

// Only letters, digits and harmless signs get through.
static void add_plain(Text *out, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        const unsigned char c = (unsigned char)text[i];
        if (c == '_' || c == '%') text_add(out, "\\");
        if (c >= 0x80 || isalnum(c) || strchr("_%./()-,:+=", c)) text_add_bytes(out, &text[i], 1);
        if (c == '*' || c == ' ') text_add(out, "\\,");
    }
}

static void add_word(Text *out, Arena *arena, const char *text, size_t length) {
    const char *word = arena_string(arena, text, length);
    for (size_t i = 0; i < sizeof GREEK / sizeof *GREEK; i++) {
        if (strcmp(word, GREEK[i].name) != 0 && strcmp(word, GREEK[i].letter) != 0) continue;
        text_printf(out, "\\%s", GREEK[i].name);
        return;
    }
    const bool is_letter = length == 1 || (length == 2 && (unsigned char)word[0] >= 0xC0);
    const bool upright = !is_letter && strspn(word, "0123456789") < length;
    text_add(out, upright ? "\\mathrm{" : "");
    add_plain(out, word, length);
    text_add(out, upright ? "}" : "");
}

// What follows the first underscore, or else the digits at the end, is a subscript.
Formula notation_name(Arena *arena, const char *name) {
    const size_t length = strcspn(name, "'");
    const size_t primes = strlen(name) - length;
    size_t stem = length > 0 ? 1 + strcspn(name + 1, "_'") : 0;
    size_t subscript = stem + 1;
    if (subscript >= length) {
        for (stem = length; stem > 1 && isdigit((unsigned char)name[stem - 1]);)
            stem--;
        subscript = stem;
    }
    Text out = {0};
    const bool dotted = primes == 1 || primes == 2;
    if (dotted) text_add(&out, primes == 1 ? "\\dot{" : "\\ddot{");
    add_word(&out, arena, name, stem);
    if (dotted) text_add(&out, "}");
    if (subscript < length) {
        text_add(&out, "_{");
        add_word(&out, arena, name + subscript, length - subscript);
        text_add(&out, "}");
    }
    if (primes > 2)
        return (Formula){name, arena_printf(arena, "{%s^{(%zu)}}", text_keep(&out, arena), primes)};
    return (Formula){name, text_keep(&out, arena)};
}

Formula notation_number(Arena *arena, double value) {
    const char *text = arena_printf(arena, "%.10g", value);
    const char *e = strchr(text, 'e');
    if (!e) return (Formula){text, text};
    const long exponent = strtol(e + 1, NULL, 10);
    if (strncmp(text, "1e", 2) == 0)
        return (Formula){text, arena_printf(arena, "{10^{%ld}}", exponent)};
    return (Formula){
        text, arena_printf(arena, "{%.*s \\cdot 10^{%ld}}", (int)(e - text), text, exponent)};
}

Formula notation_bracketed(Arena *arena, Formula inner) {
    return (Formula){arena_printf(arena, "(%s)", inner.text),
                     arena_printf(arena, "\\left(%s\\right)", inner.latex)};
}

Formula notation_call(Arena *arena, const char *function, const Formula *arguments, int count) {
    Text text = {0};
    Text latex = {0};
    for (int i = 0; i < count; i++) {
        text_printf(&text, "%s%s", i > 0 ? ", " : "", arguments[i].text);
        text_printf(&latex, "%s%s", i > 0 ? ", " : "", arguments[i].latex);
    }
    Formula call = {arena_printf(arena, "%s(%s)", function, text_keep(&text, arena)),
                    text_keep(&latex, arena)};
    if (strcmp(function, "sqrt") == 0) {
        call.latex = arena_printf(arena, "\\sqrt{%s}", call.latex);
    } else if (strcmp(function, "abs") == 0) {
        call.latex = arena_printf(arena, "\\left\\lvert %s\\right\\rvert", call.latex);
    } else {
        const char *name = names_index(OPERATORS, function) >= 0
                               ? arena_printf(arena, "\\%s", function)
                               : notation_name(arena, function).latex;
        call.latex = arena_printf(arena, "%s\\left(%s\\right)", name, call.latex);
    }
    return call;
}

Formula notation_remark(Arena *arena, Formula formula, const char *words) {
    Text latex = {0};
    text_printf(&latex, "%s \\quad \\mathrm{", formula.latex);
    for (const char *at = words; *at; at++) {
        if (*at == '*') text_add(&latex, " \\cdot ");
        if (*at == '^') text_add(&latex, "{}^");
        if (*at != '*') add_plain(&latex, at, 1);
    }
    text_add(&latex, "}");
    return (Formula){arena_printf(arena, "%s %s", formula.text, words), text_keep(&latex, arena)};
}

Formula notation_equation(Arena *arena, Formula left, Formula right) {
    return (Formula){arena_printf(arena, "%s = %s", left.text, right.text),
                     arena_printf(arena, "%s = %s", left.latex, right.latex)};
}

static const char *tree_latex(Arena *arena, const Tree *tree);

// Kinds of tree are listed from the most tightly bound; a sign is bracketed wherever it is inside.
static const char *operand_latex(Arena *arena, const Tree *tree, TreeKind loosest_bare) {
    const char *latex = tree_latex(arena, tree);
    const bool is_signed =
        tree->kind == TREE_NEGATE || (tree->kind == TREE_NUMBER && tree->number < 0);
    const bool has_unit = tree->unit && loosest_bare < TREE_POWER;
    if (tree->kind <= loosest_bare && !is_signed && !has_unit) return latex;
    return arena_printf(arena, "\\left(%s\\right)", latex);
}

static const char *product_latex(Arena *arena, const Tree *tree) {
    Text parts[2] = {{0}, {0}}; // above and below the line
    int counts[2] = {0, 0};
    for (int i = 0; i < tree->count; i++)
        counts[tree->items[i]->join == JOIN_DIVIDE]++;
    const char *sign = "";
    for (int i = 0; i < tree->count; i++) {
        const Tree *item = tree->items[i];
        const int side = item->join == JOIN_DIVIDE;
        if (i == 0 && item->kind == TREE_NEGATE) {
            sign = "-";
            item = item->items[0];
        }
        const bool bare =
            (counts[side] == 1 && counts[1] > 0) || (i == 0 && item->kind == TREE_NUMBER && !*sign);
        const char *latex =
            bare ? tree_latex(arena, item) : operand_latex(arena, item, TREE_PRODUCT);
        const char *gap = isdigit((unsigned char)latex[latex[0] == '{']) ? " \\cdot " : " \\, ";
        text_printf(&parts[side], "%s%s", parts[side].length > 0 ? gap : "", latex);
    }
    const char *above = text_keep(&parts[0], arena);
    const char *below = text_keep(&parts[1], arena);
    if (counts[1] == 0) return arena_printf(arena, "%s%s", sign, above);
    return arena_printf(arena, "%s\\frac{%s}{%s}", sign, above, below);
}

static const char *joined_latex(Arena *arena, const Tree *tree) {
    static const char *const JOINS[] = {[JOIN_NONE] = ", ",
                                        [JOIN_PLUS] = " + ",
                                        [JOIN_MINUS] = " - ",
                                        [JOIN_LESS] = " \\lt ",
                                        [JOIN_LESS_EQUAL] = " \\le ",
                                        [JOIN_GREATER] = " \\gt ",
                                        [JOIN_GREATER_EQUAL] = " \\ge ",
                                        [JOIN_EQUAL] = " = ",
                                        [JOIN_UNEQUAL] = " \\ne ",
                                        [JOIN_AND] = " \\land ",
                                        [JOIN_OR] = " \\lor "};
    Text out = {0};
    for (int i = 0; i < tree->count; i++) {
        const Tree *item = tree->items[i];
        const bool bare = item->kind < tree->kind && (i == 0 || tree->kind != TREE_SUM);
        text_printf(&out, "%s%s",
                    i == 0                     ? ""
                    : tree->kind == TREE_RANGE ? ":"
                                               : JOINS[item->join],
                    bare ? tree_latex(arena, item) : operand_latex(arena, item, TREE_PRODUCT));
    }
    return text_keep(&out, arena);
}

static const char *number_latex(Arena *arena, const Tree *tree) {
    const char *number = notation_number(arena, tree->number).latex;
    if (!tree->unit) return number;
    Text out = {0};
    text_printf(&out, "%s \\, \\mathrm{", number);
    for (const char *rest = tree->unit->text; *rest;) {
        const size_t plain = strcspn(rest, "^");
        add_plain(&out, rest, plain);
        rest += plain;
        if (!*rest) break;
        const size_t digits = strspn(++rest, "-.0123456789");
        text_printf(&out, "{}^{%.*s}", (int)digits, rest);
        rest += digits;
    }
    text_add(&out, "}");
    return text_keep(&out, arena);
}

static const char *call_latex(Arena *arena, const Tree *tree) {
    Formula *arguments = ARENA_NEW(arena, Formula, tree->count);
    for (int i = 0; i < tree->count; i++)
        arguments[i] = (Formula){"", tree_latex(arena, tree->items[i])};
    const char *latex = notation_call(arena, tree->name, arguments, tree->count).latex;
    return tree->owner ? arena_printf(arena, "%s.%s", tree_latex(arena, tree->owner), latex)
                       : latex;
}

static const char *primed_latex(Arena *arena, const Tree *tree) {
    int primes = 0;
    const Tree *bare = tree_unprimed(tree, &primes);
    if (bare->kind != TREE_NAME) {
        return arena_printf(arena, "{\\frac{d}{dt}\\left(%s\\right)}",
                            tree_latex(arena, tree->items[0]));
    }
    char *name = arena_printf(arena, "%s%*s", bare->name, primes, "");
    memset(name + strlen(bare->name), '\'', (size_t)primes);
    return notation_name(arena, name).latex;
}

static const char *tree_latex(Arena *arena, const Tree *tree) {
    Tree *const *items = tree->items;
    switch (tree->kind) {
    case TREE_NUMBER: return number_latex(arena, tree);
    case TREE_NAME: return notation_name(arena, tree->name).latex;
    case TREE_CALL: return call_latex(arena, tree);
    case TREE_PRIME: return primed_latex(arena, tree);
    case TREE_MEMBER:
        return arena_printf(arena, "%s.%s", operand_latex(arena, items[0], TREE_MEMBER),
                            notation_name(arena, tree->name).latex);
    case TREE_NEGATE:
        return arena_printf(arena, "-%s", operand_latex(arena, items[0], TREE_PRODUCT));
    case TREE_NOT:
        return arena_printf(arena, "\\lnot %s", operand_latex(arena, items[0], TREE_MEMBER));
    case TREE_POWER:
        return arena_printf(arena, "%s^{%s}", operand_latex(arena, items[0], TREE_MEMBER),
                            tree_latex(arena, items[1]));
    case TREE_PRODUCT: return product_latex(arena, tree);
    case TREE_LOOP:
        return arena_printf(arena, "%s : \\left(%s\\right) \\in %s", tree_latex(arena, items[0]),
                            tree_latex(arena, items[1]), tree_latex(arena, items[2]));
    default: return joined_latex(arena, tree);
    }
}

Formula notation_of_tree(Arena *arena, const Tree *tree) {
    return (Formula){span_text(arena, tree->span), tree_latex(arena, tree)};
}
