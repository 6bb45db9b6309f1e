#include "report/algebra/translate.h"

#include "expr/functions.h"
#include "report/algebra/tidy.h"

#include <math.h>

enum { DEEPEST = 1500, HIGHEST_EXPANDED = 4, HIGHEST_WHOLE = 100 };

typedef struct Naming {
    const char *name;
    bool negated;
} Naming;

struct Translator {
    Algebra *algebra;
    const Model *model;
    Naming *names;                 // by node
    Polynomial *done[STYLE_COUNT]; // by node; `terms` is NULL until then
    int depth;
};

Translator *translator_new(Algebra *algebra, const Model *model) {
    static const char *const ENERGIES[] = {"kinetic", "potential", "dissipation", "energy", NULL};
    const Graph *graph = model->graph;
    Translator *translator = ARENA_NEW(algebra->arena, Translator, 1);
    *translator =
        (Translator){algebra, model, .names = ARENA_NEW(algebra->arena, Naming, graph->count)};
    for (int i = model->definition_count - 1; i >= 0; i--) {
        const Named *definition = &model->definitions[i];
        const Node *node = &graph->nodes[definition->value];
        const ExprId id = node->op == OP_NEG ? node->operand[0] : definition->value;
        if (graph->nodes[id].op <= OP_MODE || names_index(ENERGIES, definition->name) >= 0)
            continue;
        translator->names[id] = (Naming){definition->name, node->op == OP_NEG};
    }
    return translator;
}

static AtomId name_atom(Translator *translator, const char *name, Rank rank, int order,
                        unsigned uses) {
    Algebra *algebra = translator->algebra;
    return atom_add(algebra, (Atom){notation_name(algebra->arena, name), .rank = rank,
                                    .order = order, .uses = uses});
}

AtomId translate_rate(Translator *translator, int state) {
    const char *name =
        arena_printf(translator->algebra->arena, "%s'", translator->model->states[state].name);
    return name_atom(translator, name, RANK_RATE, 1 + state, USES_RATE);
}

static AtomId leaf_atom(Translator *translator, const Node *node) {
    const Model *model = translator->model;
    const int i = node->index;
    switch (node->op) {
    case OP_PARAMETER:
        return name_atom(translator, model->parameters[i].name, RANK_PARAMETER, 1 + i, node->uses);
    case OP_STATE:
        return name_atom(translator, model->states[i].name, RANK_VARIABLE, 1 + i, node->uses);
    case OP_RATE: return translate_rate(translator, i);
    case OP_INPUT:
        return name_atom(translator, model->inputs[i].name, RANK_VARIABLE, 0, node->uses);
    default: return name_atom(translator, "t", RANK_VARIABLE, 0, node->uses);
    }
}

static Formula written(Translator *translator, ExprId id, unsigned style) {
    const unsigned plain = style & ~(unsigned)STYLE_EXPANDED;
    return polynomial_write(translator->algebra, translate(translator, id, plain));
}

static Polynomial as_one_term(Algebra *algebra, Polynomial polynomial, int power) {
    const Term term = tidy_factored(algebra, polynomial);
    return polynomial_of_term(algebra,
                              term_product(algebra, (Term){.coefficient = 1}, term, power));
}

// An operand of a product.
static Polynomial factor(Translator *translator, ExprId id, unsigned style) {
    const Polynomial polynomial = translate(translator, id, style);
    return style & STYLE_EXPANDED ? polynomial : as_one_term(translator->algebra, polynomial, 1);
}

static Polynomial translate_power(Translator *translator, const Node *node, unsigned style) {
    Algebra *algebra = translator->algebra;
    const Node *exponent = &translator->model->graph->nodes[node->operand[1]];
    const double power = exponent->value;
    if (exponent->op != OP_CONST || power != floor(power) || fabs(power) > HIGHEST_WHOLE) {
        const Formula base =
            notation_bracketed(algebra->arena, written(translator, node->operand[0], style));
        const Formula top = written(translator, node->operand[1], style);
        const Formula whole = {arena_printf(algebra->arena, "(%s^(%s))", base.text, top.text),
                               arena_printf(algebra->arena, "{%s^{%s}}", base.latex, top.latex)};
        return tidy_opaque(algebra, whole, node->uses);
    }
    const Polynomial base = translate(translator, node->operand[0], style);
    if (!(style & STYLE_EXPANDED) || power < 1 || power > HIGHEST_EXPANDED) {
        return as_one_term(algebra, base, (int)power);
    }
    Polynomial product = base;
    for (int i = 1; i < (int)power; i++)
        product = polynomial_multiply(algebra, product, base);
    return product;
}

static Polynomial translate_truth(Translator *translator, const Node *node, unsigned style) {
    static const Formula SIGNS[OP_COUNT] = {[OP_LESS] = {"<", "\\lt"},
                                            [OP_LESS_EQUAL] = {"<=", "\\le"},
                                            [OP_EQUAL] = {"==", "="},
                                            [OP_AND] = {"and", "\\land"},
                                            [OP_OR] = {"or", "\\lor"}};
    Arena *arena = translator->algebra->arena;
    const Formula a = written(translator, node->operand[0], style);
    const Formula b = written(translator, node->operand[1], style);
    const Formula sign = SIGNS[node->op];
    const Formula whole = {arena_printf(arena, "%s %s %s", a.text, sign.text, b.text),
                           arena_printf(arena, "%s %s %s", a.latex, sign.latex, b.latex)};
    return tidy_opaque(translator->algebra, notation_bracketed(arena, whole), node->uses);
}

static const char *function_name(Op op) {
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        if (FUNCTIONS[i].op == op) return FUNCTIONS[i].name;
    }
    if (op == OP_SELECT) return "if";
    if (op == OP_SLIP) return "sign";
    if (op == OP_STICTION) return "stiction";
    return op == OP_NOT ? "not" : NULL;
}

// What the graph makes of its arguments would mean nothing to a reader.
static Polynomial translate_as_written(Translator *translator, const Node *node) {
    const Model *model = translator->model;
    Arena *arena = translator->algebra->arena;
    Diagnostics unheard = {0};
    const Tree *tree = NULL;
    for (int i = 0; !tree && i < model->origin_count; i++) {
        if (&model->graph->nodes[model->origins[i].node] == node)
            tree = parse_formula(arena, model->origins[i].span, UNITS_BRACKETED, &unheard);
    }
    diag_free(&unheard);
    return tidy_opaque(translator->algebra,
                       tree ? notation_of_tree(arena, tree) : notation_name(arena, "noise"),
                       node->uses);
}

static Polynomial translate_call(Translator *translator, const Node *node, unsigned style) {
    Algebra *algebra = translator->algebra;
    const char *name = function_name(node->op);
    if (!name) {
        algebra->effort = -1;
        return (Polynomial){0};
    }
    Formula arguments[3];
    int count = 0;
    for (; count < 3 && node->operand[count] != EXPR_NONE; count++) {
        arguments[count] = written(translator, node->operand[count], style);
    }
    return tidy_opaque(algebra, notation_call(algebra->arena, name, arguments, count), node->uses);
}

// if(x == 0, 0, 1/x), which derivatives use to stay finite, and which nobody writes by hand.
static bool is_guarded_inverse(const Graph *graph, const Node *node) {
    if (node->op != OP_SELECT || node->operand[1] != EXPR_ZERO) return false;
    const Node *condition = &graph->nodes[node->operand[0]];
    const Node *inverse = &graph->nodes[node->operand[2]];
    return condition->op == OP_EQUAL && condition->operand[1] == EXPR_ZERO &&
           inverse->op == OP_DIV && inverse->operand[1] == condition->operand[0];
}

static Polynomial translate_node(Translator *translator, const Node *node, unsigned style) {
    Algebra *algebra = translator->algebra;
    const ExprId a = node->operand[0];
    const ExprId b = node->operand[1];
    if (node->op == OP_CONST) return polynomial_of_number(algebra, node->value);
    if (node->op <= OP_MODE) return polynomial_of_atom(algebra, leaf_atom(translator, node));
    if (is_guarded_inverse(translator->model->graph, node)) {
        return translate(translator, node->operand[2], style);
    }
    switch (node->op) {
    case OP_NEG:
        return polynomial_add(algebra, (Polynomial){0}, -1, translate(translator, a, style));
    case OP_ADD:
    case OP_SUB: {
        const Polynomial left = translate(translator, a, style);
        return polynomial_add(algebra, left, node->op == OP_ADD ? 1 : -1,
                              translate(translator, b, style));
    }
    case OP_MUL:
    case OP_DIV: {
        const Polynomial left = factor(translator, a, style);
        return polynomial_multiply(algebra, left,
                                   node->op == OP_MUL
                                       ? factor(translator, b, style)
                                       : as_one_term(algebra, translate(translator, b, style), -1));
    }
    case OP_POW: return translate_power(translator, node, style);
    case OP_NOISE: return translate_as_written(translator, node);
    case OP_SIN:
    case OP_COS:
        return polynomial_of_term(
            algebra, tidy_trigonometric(algebra, node->op, translate(translator, a, style)));
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL:
    case OP_AND:
    case OP_OR: return translate_truth(translator, node, style);
    default: return translate_call(translator, node, style);
    }
}

Polynomial translate(Translator *translator, ExprId id, unsigned style) {
    Algebra *algebra = translator->algebra;
    const Graph *graph = translator->model->graph;
    const Node *node = &graph->nodes[id];
    if (translator->depth > DEEPEST) algebra->effort = -1;
    if (--algebra->effort < 0) return (Polynomial){0};
    if (!translator->done[style]) {
        translator->done[style] = ARENA_NEW(algebra->arena, Polynomial, graph->count);
    }
    if (translator->done[style][id].terms) return translator->done[style][id];

    const Naming *naming = &translator->names[id];
    Polynomial result;
    translator->depth++;
    if (style & STYLE_NAMED && naming->name && !(node->uses & USES_RATE)) {
        const Rank rank = node->uses & USES_MOTION ? RANK_VARIABLE : RANK_PARAMETER;
        const AtomId atom = name_atom(translator, naming->name, rank, 0, node->uses);
        result = polynomial_add(algebra, (Polynomial){0}, naming->negated ? -1 : 1,
                                polynomial_of_atom(algebra, atom));
    } else {
        result = translate_node(translator, node, style);
    }
    translator->depth--;
    if (algebra->effort >= 0) translator->done[style][id] = result;
    return result;
}
