// The values of indices, counts and the conditions on them. They are needed before any name is
// declared to the lowerer, so they are found here from the entries' text.
#include "expr/functions.h"
#include "read/expand/expander.h"

#include <math.h>
#include <string.h>

// So that 0.3/0.1 is a count.
static const double WHOLE_TOLERANCE = 1e-12;
static const double LARGEST_INDEX = 1e15;

static bool evaluate(NameExpander *expander, NameContext context, const Tree *tree, bool needed,
                     double *value);

static bool not_known(NameExpander *expander, const Tree *tree) {
    expander->obstacle = tree;
    return false;
}

static const Tree *tree_of(NameExpander *expander, Declaration *declaration) {
    if (!declaration->tree && declaration->entry) {
        const bool loose = declaration->kind == SYMBOL_PARAMETER;
        declaration->tree = parse_quietly(expander->arena, declaration->entry->value,
                                          loose ? UNITS_LOOSE : UNITS_BRACKETED);
    }
    return declaration->tree;
}

// In "L [mm] = 250", the plain number is in that unit.
static double labelled_number(NameExpander *expander, const Declaration *declaration,
                              double number) {
    Key key = {0};
    Diagnostics unheard = {0};
    parse_key(expander->arena, declaration->entry->key, &key, &unheard);
    diag_free(&unheard);
    return key.unit ? unit_to_si(key.unit, number) : number;
}

static bool evaluate_declaration(NameExpander *expander, Declaration *declaration, bool needed,
                                 double *value) {
    if (declaration->progress == PROGRESS_BUSY) return false;
    if (declaration->progress == PROGRESS_WAITING) {
        const Tree *tree = tree_of(expander, declaration);
        if (!tree && needed) lower_parse(expander->lowerer, declaration->entry->value, UNITS_LOOSE);
        declaration->progress = PROGRESS_BUSY;
        const bool known = tree && evaluate(expander, context_of(declaration->entry->value), tree,
                                            needed, &declaration->value);
        declaration->progress = known ? PROGRESS_DONE : PROGRESS_WAITING;
        if (!known) return false;
        if (tree->kind == TREE_NUMBER && !tree->unit)
            declaration->value = labelled_number(expander, declaration, declaration->value);
    }
    *value = declaration->value;
    return true;
}

static bool evaluate_name(NameExpander *expander, const char *name, const Tree *tree, bool needed,
                          double *value) {
    Counts *counts = expander->counts;
    Declaration *declaration = name ? names_find(&expander->values, name) : NULL;
    if (!declaration || declaration->kind == SYMBOL_INPUT) return not_known(expander, tree);
    const Varied *varied = names_find(&counts->varied, name);
    if (varied && !varied->is_pinned) {
        if (!counts->wanted && expander->is_choosing) counts->wanted = name;
        if (needed && !expander->lowerer->failed) {
            counts->needed = name;
            expander->lowerer->failed = true;
        }
        return false;
    }
    if (varied) *value = varied->value;
    if (!varied && !evaluate_declaration(expander, declaration, needed, value))
        return not_known(expander, tree);
    names_put(expander->arena, &counts->read, name, declaration);
    return true;
}

static bool evaluate_function(NameExpander *expander, NameContext context, const Tree *call,
                              Declaration *function, bool needed, double *value) {
    const Tree *body = function->kind == SYMBOL_FUNCTION ? tree_of(expander, function) : NULL;
    if (!body || function->arguments->count != call->count) return not_known(expander, call);
    NameContext inner = context_of(function->entry->value);
    for (int i = 0; i < call->count; i++) {
        if (!evaluate(expander, context, call->items[i], needed, value)) return false;
        inner =
            context_with(expander->arena, inner, function->arguments->items[i]->name, true, *value);
    }
    return evaluate(expander, inner, body, needed, value);
}

static double folded(Graph *graph, const Function *function, const double *arguments) {
    ExprId ids[3] = {0};
    for (int i = 0; i < function->arity; i++) {
        ids[i] = expr_const(graph, arguments[i]);
    }
    const ExprId id = expr_call(graph, function, ids);
    return graph->nodes[id].value;
}

static bool evaluate_builtin(NameExpander *expander, NameContext context, const Tree *call,
                             bool needed, double *value) {
    if (strcmp(call->name, "if") == 0 && call->count == 3) {
        return evaluate(expander, context, call->items[0], needed, value) && !isnan(*value) &&
               evaluate(expander, context, call->items[*value != 0 ? 1 : 2], needed, value);
    }
    const Function *function = function_named(call->name);
    const bool folds = function && (function->op == OP_MIN || function->op == OP_MAX);
    if (!function || call->count < function->arity || (call->count > function->arity && !folds))
        return not_known(expander, call);
    double arguments[3] = {0};
    for (int i = 0; i < call->count; i++) {
        const int place = i < function->arity ? i : 1;
        if (!evaluate(expander, context, call->items[i], needed, &arguments[place])) return false;
        if (i + 1 >= function->arity)
            arguments[0] = folded(expander->lowerer->graph, function, arguments);
    }
    *value = arguments[0];
    return true;
}

static bool evaluate_call(NameExpander *expander, NameContext context, const Tree *call,
                          bool needed, double *value) {
    const char *callee = callee_name(expander, context, call, needed);
    if (!callee) return not_known(expander, call);
    Declaration *function = names_find(&expander->functions, callee);
    const NameFamily *family = family_of(expander, context, call);
    if (family && family->by_key) {
        const char *name = index_name(expander, context, callee, call, family->indices, needed);
        if (!name) return false;
        if (!function || names_find(&expander->values, name))
            return evaluate_name(expander, name, call, needed, value);
    }
    if (function) return evaluate_function(expander, context, call, function, needed, value);
    return call->owner ? not_known(expander, call)
                       : evaluate_builtin(expander, context, call, needed, value);
}

static double join_values(Join join, double a, double b) {
    switch (join) {
    case JOIN_PLUS: return a + b;
    case JOIN_MINUS: return a - b;
    case JOIN_TIMES: return a * b;
    case JOIN_DIVIDE: return a / b;
    default: break;
    }
    if (isnan(a) || isnan(b)) return NAN;
    switch (join) {
    case JOIN_LESS: return a < b;
    case JOIN_LESS_EQUAL: return a <= b;
    case JOIN_GREATER: return a > b;
    case JOIN_GREATER_EQUAL: return a >= b;
    case JOIN_EQUAL: return a == b;
    default: return a != b;
    }
}

static bool evaluate_chain(NameExpander *expander, NameContext context, const Tree *tree,
                           bool needed, double *value) {
    for (int i = 0; i < tree->count; i++) {
        double next = 0;
        if (!evaluate(expander, context, tree->items[i], needed, &next)) return false;
        if (tree->kind == TREE_POWER && i > 0) {
            const Function power = {.arity = 2, .op = OP_POW};
            *value = folded(expander->lowerer->graph, &power, (double[]){*value, next});
        } else {
            *value = i == 0 ? next : join_values(tree->items[i]->join, *value, next);
        }
    }
    return true;
}

// One false item settles `and`, and one true item `or`, whatever the others are.
static bool evaluate_logic(NameExpander *expander, NameContext context, const Tree *tree,
                           bool needed, double *value) {
    const bool settling = tree->kind == TREE_OR;
    bool all_known = true;
    for (int i = 0; i < tree->count; i++) {
        const bool known =
            evaluate(expander, context, tree->items[i], needed, value) && !isnan(*value);
        if (known && (*value != 0) == settling) {
            *value = settling;
            return true;
        }
        all_known = all_known && known;
    }
    *value = !settling;
    return all_known;
}

static bool evaluate_by_kind(NameExpander *expander, NameContext context, const Tree *tree,
                             bool needed, double *value) {
    const BoundName *binding = tree->kind == TREE_NAME ? context_find(context, tree->name) : NULL;
    if (binding || tree_is_name(tree, "pi")) {
        *value = binding ? binding->value : M_PI;
        return !binding || binding->is_index || not_known(expander, tree);
    }
    switch (tree->kind) {
    case TREE_NUMBER:
        *value = tree->unit ? unit_to_si(tree->unit, tree->number) : tree->number;
        return true;
    case TREE_NAME:
    case TREE_MEMBER:
        return evaluate_name(expander, full_name(expander, context, tree, needed), tree, needed,
                             value);
    case TREE_CALL: return evaluate_call(expander, context, tree, needed, value);
    case TREE_NEGATE:
    case TREE_NOT:
        if (!evaluate(expander, context, tree->items[0], needed, value)) return false;
        *value = tree->kind == TREE_NOT ? join_values(JOIN_EQUAL, *value, 0) : -*value;
        return true;
    case TREE_POWER:
    case TREE_PRODUCT:
    case TREE_SUM:
    case TREE_COMPARE: return evaluate_chain(expander, context, tree, needed, value);
    case TREE_AND:
    case TREE_OR: return evaluate_logic(expander, context, tree, needed, value);
    default: return not_known(expander, tree);
    }
}

static bool evaluate(NameExpander *expander, NameContext context, const Tree *tree, bool needed,
                     double *value) {
    if (++expander->evaluation_count > MAX_EVALUATIONS) {
        lower_error(expander->lowerer, tree->span,
                    "working out the indices takes more than the limit of %d steps",
                    MAX_EVALUATIONS);
    }
    if (expander->lowerer->failed || expander->depth >= MAX_FORMULA_DEPTH) return false;
    expander->depth++;
    const bool known = evaluate_by_kind(expander, context, tree, needed, value);
    expander->depth--;
    return known;
}

bool condition_value(NameExpander *expander, NameContext context, const Tree *tree, bool *holds) {
    double value = 0;
    expander->is_choosing = context_has_index(context);
    const bool known = evaluate(expander, context, tree, false, &value) && !isnan(value);
    expander->is_choosing = false;
    *holds = value != 0;
    return known;
}

static void refuse_unknown(NameExpander *expander, NameContext context, const Tree *tree) {
    const Tree *obstacle = expander->obstacle ? expander->obstacle : tree;
    Spelling spelling = {.typed = outline_of(expander->arena, context, obstacle)};
    if (spelling.typed && !names_find(&expander->values, spelling.typed))
        spelling_offer_map(&spelling, &expander->values);
    lower_error(expander->lowerer, tree->span,
                "an index or a count must be known from the parameters, and '%s' is not%s",
                span_text(expander->arena, obstacle->span),
                spelling_hint(expander->arena, &spelling));
}

bool index_value(NameExpander *expander, NameContext context, const Tree *tree, bool needed,
                 double *value) {
    expander->obstacle = NULL;
    if (!evaluate(expander, context, tree, needed, value)) {
        if (needed) refuse_unknown(expander, context, tree);
        return false;
    }
    const double whole = round(*value) + 0.0;
    if (fabs(whole) < LARGEST_INDEX && fabs(*value - whole) <= WHOLE_TOLERANCE * fabs(whole)) {
        *value = whole;
        return true;
    }
    if (needed) {
        lower_error(expander->lowerer, tree->span,
                    "an index or a count is a whole number below %g, and this is %.12g",
                    LARGEST_INDEX, *value);
    }
    return false;
}

const char *index_name(NameExpander *expander, NameContext context, const char *name,
                       const Tree *call, uint32_t indices, bool needed) {
    const char *list = NULL;
    for (int i = 0; i < call->count && i < MAX_INDICES; i++) {
        double value = 0;
        if (!(indices >> (unsigned)i & 1U)) continue;
        if (!index_value(expander, context, call->items[i], needed, &value)) return NULL;
        list = arena_printf(expander->arena, "%s%c%lld", list ? list : name, list ? ',' : '(',
                            (long long)value);
    }
    return list ? arena_printf(expander->arena, "%s)", list) : name;
}

static const char *owned_name(NameExpander *expander, NameContext context, const Tree *owner,
                              const char *name, bool needed) {
    if (!owner) return context_name(expander->arena, context, name);
    const char *prefix = full_name(expander, context, owner, needed);
    return prefix ? arena_printf(expander->arena, "%s.%s", prefix, name) : NULL;
}

const char *callee_name(NameExpander *expander, NameContext context, const Tree *call,
                        bool needed) {
    return owned_name(expander, context, call->owner, call->name, needed);
}

const char *full_name(NameExpander *expander, NameContext context, const Tree *tree, bool needed) {
    if (tree->kind == TREE_NAME)
        return context_find(context, tree->name)
                   ? NULL
                   : context_name(expander->arena, context, tree->name);
    if (tree->kind == TREE_MEMBER)
        return owned_name(expander, context, tree->items[0], tree->name, needed);
    const NameFamily *family = tree->kind == TREE_CALL ? family_of(expander, context, tree) : NULL;
    const char *callee = family ? callee_name(expander, context, tree, needed) : NULL;
    return callee ? index_name(expander, context, callee, tree, family->indices, needed) : NULL;
}
