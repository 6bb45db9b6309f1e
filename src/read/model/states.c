// Which names are states. Nothing declares them: they are read off the equations.
#include "base/hash.h"
#include "model/structure.h"
#include "read/formula/internal.h"
#include "read/model/build.h"

#include <string.h>

// A name that no section defines.
typedef struct Unknown {
    const char *name;
    Span span;
    int order;       // the most primes it has in any equation
    int side_primes; // the same within the side being looked at
    int side;        // the last side that had it
    bool in_algebraic_equation;
    bool has_initial, is_assigned, is_coordinate, is_algebraic;
} Unknown;

typedef struct UnknownSearch {
    Lowerer *lowerer;
    NameMap by_name;
    NameMap assigned;   // by events
    Unknown **unknowns; // as first met
    int count;
    Unknown **in_side;
    int in_side_count;
    int side;
    int depth;
} UnknownSearch;

static Unknown *unknown_named(UnknownSearch *search, const char *name, Span span) {
    Arena *arena = search->lowerer->arena;
    Unknown *unknown = names_find(&search->by_name, name);
    if (unknown) return unknown;
    unknown = ARENA_NEW(arena, Unknown, 1);
    *unknown = (Unknown){
        .name = name, .span = span, .is_assigned = names_find(&search->assigned, name) != NULL};
    names_put(arena, &search->by_name, name, unknown);
    *ARENA_PUSH(arena, search->unknowns, search->count) = unknown;
    return unknown;
}

// The names that a function or a loop gives a meaning of its own.
typedef struct Bound {
    const Tree *names;
    const Symbol *group;
    const struct Bound *outer;
} Bound;

static bool is_bound(const Bound *bound, const char *name) {
    for (; bound; bound = bound->outer) {
        for (int i = 0; i < bound->names->count; i++) {
            if (tree_is_name(bound->names->items[i], name)) return true;
        }
        for (int i = 0; bound->group && i < bound->group->member_count; i++) {
            if (strcmp(bound->group->members[i].name, name) == 0) return true;
        }
    }
    return false;
}

static void scan(UnknownSearch *search, const Tree *tree, int primes, const Bound *bound);

static void scan_symbol(UnknownSearch *search, Symbol *symbol, int primes) {
    const unsigned bit = 1U << (unsigned)primes;
    if (symbol->scanned_side != search->side) symbol->scanned = 0;
    symbol->scanned_side = search->side;
    if ((symbol->scanned & bit) || symbol->kind == SYMBOL_PARAMETER ||
        symbol->kind == SYMBOL_MEASURE || symbol->kind == SYMBOL_TABLE)
        return;
    symbol->scanned |= bit;
    const Bound own = {symbol->key.arguments, symbol, NULL};
    if (symbol->tree) scan(search, symbol->tree, primes, own.names ? &own : NULL);
    for (int i = 0; i < symbol->member_count; i++) {
        scan(search, symbol->members[i].tree, primes, &own);
    }
}

static void scan_name(UnknownSearch *search, const Tree *tree, int primes, bool primed_itself) {
    Symbol *symbol = names_find(&search->lowerer->values, tree->name);
    if (symbol && symbol->kind == SYMBOL_MEASURE && primed_itself) {
        lower_error(search->lowerer, symbol->key.span,
                    "duplicate name '%s': it is already a state; give the measure another name, "
                    "such as '%s_end'",
                    symbol->name, symbol->name);
    }
    if (symbol) {
        scan_symbol(search, symbol, primes);
        return;
    }
    if (name_is_reserved(tree->name) || strcmp(tree->name, "π") == 0) return;
    Unknown *unknown = unknown_named(search, tree->name, tree->span);
    // In (n*x)', a state n that events assign stays held.
    if (unknown->is_assigned && !primed_itself) primes = 0;
    if (unknown->side != search->side) {
        *ARENA_PUSH(search->lowerer->arena, search->in_side, search->in_side_count) = unknown;
        unknown->side_primes = 0;
    }
    unknown->side = search->side;
    if (primes > unknown->side_primes) unknown->side_primes = primes;
}

static void scan(UnknownSearch *search, const Tree *tree, int primes, const Bound *bound) {
    Lowerer *lowerer = search->lowerer;
    int own = 0;
    const Tree *inner = tree_unprimed(tree, &own);
    primes += own;
    // Lowering reports what is wrong with a formula that goes deeper than this.
    if (lowerer->failed || primes > MAX_ORDER || search->depth >= MAX_FORMULA_DEPTH) return;
    if (++lowerer->expansion > MAX_EXPANSION) {
        lower_error(lowerer, tree->span,
                    "with every definition written out, the equations exceed the limit of %d parts",
                    MAX_EXPANSION);
    }
    search->depth++;
    const Tree *member = vector_member_named(lowerer, inner);
    if (member && !is_bound(bound, inner->items[0]->name)) {
        scan(search, member, primes, NULL);
        search->depth--;
        return;
    }
    if (inner->kind == TREE_NAME && !is_bound(bound, inner->name))
        scan_name(search, inner, primes, own > 0);
    Symbol *function =
        inner->kind == TREE_CALL ? names_find(&lowerer->functions, inner->name) : NULL;
    if (function) scan_symbol(search, function, primes);
    if (inner->kind == TREE_LOOP) {
        scan(search, inner->items[0], primes, &(Bound){inner->items[1], NULL, bound});
        for (int i = 1; i < inner->items[2]->count; i++) {
            scan(search, inner->items[2]->items[i], 0, bound);
        }
    }
    for (int i = 0; inner->kind != TREE_LOOP && i < inner->count; i++) {
        scan(search, inner->items[i], primes, bound);
    }
    search->depth--;
}

static void start_side(UnknownSearch *search) {
    search->side++;
    search->in_side = NULL;
    search->in_side_count = 0;
}

// Raises the orders of the unknowns that were just scanned.
static void take_orders(UnknownSearch *search) {
    for (int i = 0; i < search->in_side_count; i++) {
        Unknown *unknown = search->in_side[i];
        if (unknown->side_primes > unknown->order) unknown->order = unknown->side_primes;
    }
}

static void find_orders(UnknownSearch *search, const ModelTrees *trees) {
    for (int i = 0; i < search->count; i++) {
        search->unknowns[i]->order = search->unknowns[i]->is_coordinate ? 2 : 0;
    }
    start_side(search);
    for (int i = 0; i < trees->equation_count; i++) {
        scan(search, trees->equations[i].left, 0, NULL);
    }
    for (int i = 0; i < trees->equation_count; i++) {
        scan(search, trees->equations[i].right, 0, NULL);
    }
    for (int i = 0; i < trees->entries.forces.count; i++) {
        scan(search, trees->forces[i], 0, NULL);
    }
    take_orders(search);
}

// Stands for the set of the highest derivatives just scanned; 0 if there is none.
static uint64_t signature_of(const UnknownSearch *search, bool algebraic) {
    uint64_t signature = 0;
    for (int i = 0; i < search->in_side_count; i++) {
        const Unknown *unknown = search->in_side[i];
        const bool wanted = algebraic
                                ? unknown->order == 0 && !unknown->is_assigned
                                : unknown->order > 0 && unknown->side_primes == unknown->order;
        if (wanted) signature += hash_bytes(unknown->name, strlen(unknown->name), 0);
    }
    return signature;
}

// The highest derivatives on the left; else those on the right; else the algebraic unknowns.
static uint64_t equation_signature(UnknownSearch *search, const EquationTree *equation) {
    start_side(search);
    scan(search, equation->left, 0, NULL);
    if (signature_of(search, false) != 0) return signature_of(search, false);
    const uint64_t solved_for = equation->left->kind == TREE_NAME ? signature_of(search, true) : 0;
    scan(search, equation->right, 0, NULL);
    if (signature_of(search, false) != 0) return signature_of(search, false);
    return solved_for != 0 ? solved_for : signature_of(search, true);
}

// A later file's equations replace the earlier ones that have the same highest derivatives.
static void replace_equations(UnknownSearch *search, ModelTrees *trees) {
    Arena *arena = search->lowerer->arena;
    EquationTree *equations = trees->equations;
    const int count = trees->equation_count;
    if (count == 0 ||
        same_file(equations[0].entry->key.source, equations[count - 1].entry->key.source))
        return;
    NameMap last_with = {0};
    NameMap replaced = {0};
    const char **signatures = ARENA_NEW(arena, const char *, count);
    for (int i = 0; i < count; i++) {
        const uint64_t signature = equation_signature(search, &equations[i]);
        signatures[i] = arena_printf(
            arena, "%llx", (unsigned long long)(signature != 0 ? signature : (uint64_t)i));
        names_put(arena, &last_with, signatures[i], &equations[i]);
    }
    trees->equations = NULL;
    trees->equation_count = 0;
    for (int i = 0; i < count; i++) {
        const EquationTree *last = names_find(&last_with, signatures[i]);
        if (!same_file(last->entry->key.source, equations[i].entry->key.source)) {
            names_put(arena, &replaced, signatures[i], search);
            continue;
        }
        if (equations[i].removes && names_find(&replaced, signatures[i])) continue;
        *ARENA_PUSH(arena, trees->equations, trees->equation_count) = equations[i];
    }
    find_orders(search, trees);
}

static void refuse_idle_removals(Lowerer *lowerer, const ModelTrees *trees) {
    for (int i = 0; i < trees->equation_count; i++) {
        if (!trees->equations[i].removes) continue;
        lower_error(lowerer, trees->equations[i].entry->key,
                    "there is nothing to remove: no earlier file has an equation for this");
    }
}

static void mark_algebraic_equations(UnknownSearch *search, const ModelTrees *trees) {
    for (int i = 0; i < trees->equation_count; i++) {
        start_side(search);
        scan(search, trees->equations[i].left, 0, NULL);
        if (signature_of(search, false) != 0) continue;
        scan(search, trees->equations[i].right, 0, NULL);
        if (signature_of(search, false) != 0) continue;
        for (int k = 0; k < search->in_side_count; k++) {
            search->in_side[k]->in_algebraic_equation = true;
        }
    }
}

enum { BEST_MERIT = 3 };

// How much a name looks like an algebraic unknown; below 0 if it cannot be one.
static int algebraic_merit(const UnknownSearch *search, const Unknown *unknown, bool crowded) {
    if (unknown->order > 0 || unknown->is_assigned) return -1;
    // Such as a constraint's force, which is solved for with the highest derivatives.
    if (!unknown->in_algebraic_equation) return unknown->has_initial ? -1 : 0;
    if (unknown->has_initial) return 1;
    Spelling spelling = {.typed = unknown->name};
    if (crowded && strlen(unknown->name) > 2)
        spelling_offer_map(&spelling, &search->lowerer->values);
    return spelling.best ? 2 : BEST_MERIT;
}

// A misspelt name looks just the same, and would turn the true unknown into a constant.
static void warn_of_namesakes(UnknownSearch *search, bool crowded) {
    const Unknown *passed_over = NULL;
    for (int i = 0; i < search->count && crowded; i++) {
        if (algebraic_merit(search, search->unknowns[i], false) == 1 &&
            !search->unknowns[i]->is_algebraic)
            passed_over = search->unknowns[i];
    }
    for (int i = 0; i < search->count && passed_over; i++) {
        const Unknown *unknown = search->unknowns[i];
        if (!unknown->is_algebraic || algebraic_merit(search, unknown, true) != 2) continue;
        Spelling spelling = {.typed = unknown->name};
        spelling_offer_map(&spelling, &search->lowerer->values);
        lower_warning(search->lowerer, unknown->span,
                      "'%s' is solved for, and '%s' stays as it starts%s", unknown->name,
                      passed_over->name, spelling_hint(search->lowerer->arena, &spelling));
    }
}

// Each equation beyond those for the derivatives determines one algebraic unknown. Where there are
// more names than equations, those least like an unknown are left over: held, or reported.
static void choose_algebraic(UnknownSearch *search, const ModelTrees *trees) {
    enum { MOST_SPELLINGS_COMPARED = 200 };
    int spare = trees->equation_count;
    for (int i = 0; i < search->count; i++) {
        spare -= search->unknowns[i]->order > 0 && !search->unknowns[i]->is_coordinate;
    }
    if (spare <= 0) return;
    mark_algebraic_equations(search, trees);
    int candidates = 0;
    for (int i = 0; i < search->count; i++) {
        candidates += algebraic_merit(search, search->unknowns[i], false) > 0;
    }
    const bool crowded = candidates > spare && candidates < MOST_SPELLINGS_COMPARED;
    for (int merit = BEST_MERIT; merit >= 0; merit--) {
        for (int i = 0; i < search->count && spare > 0; i++) {
            if (algebraic_merit(search, search->unknowns[i], crowded) != merit) continue;
            search->unknowns[i]->is_algebraic = true;
            spare--;
        }
    }
    warn_of_namesakes(search, crowded);
}

static void add_state(Lowerer *lowerer, const Unknown *unknown, StateKind kind) {
    Model *model = lowerer->model;
    Symbol *symbol = add_symbol(lowerer, SYMBOL_STATE, NULL,
                                (Key){.name = unknown->name, .span = unknown->span});
    if (unknown->is_coordinate && unknown->order > 2) {
        lower_error(lowerer, unknown->span,
                    "'%s' is a coordinate, so no equation can have its third derivative",
                    unknown->name);
    }
    if (model->state_count + unknown->order > MAX_STATES || model->state_count >= MAX_STATES) {
        lower_error(lowerer, unknown->span, "the model has more than the limit of %d states",
                    MAX_STATES);
    }
    if (!symbol || lowerer->failed) return;
    symbol->index = model->state_count;
    symbol->order = unknown->order;
    symbol->used = kind != STATE_HELD || unknown->is_assigned;
    for (int primes = 0; primes == 0 || primes < unknown->order; primes++) {
        *ARENA_PUSH(lowerer->arena, model->states, model->state_count) = (State){
            .name = arena_printf(lowerer->arena, "%s%.*s", unknown->name, primes, "''''''''"),
            .kind = kind,
            .unit = UNIT_NONE,
            .initial = EXPR_ZERO,
            .rtol = EXPR_NONE,
            .atol = EXPR_NONE};
    }
    if (kind == STATE_ALGEBRAIC && !unknown->in_algebraic_equation)
        model_make_multiplier(model, symbol->index);
}

static void note_coordinates(UnknownSearch *search, const Tree *coordinates) {
    for (int i = 0; coordinates && i < coordinates->count; i++) {
        const Tree *name = coordinates->items[i];
        if (name->kind != TREE_NAME || name->keyword || name_is_reserved(name->name)) {
            lower_error(search->lowerer, name->span,
                        "expected the name of a coordinate (and not a reserved word)");
            return;
        }
        Unknown *unknown = unknown_named(search, name->name, name->span);
        if (unknown->is_coordinate)
            lower_error(search->lowerer, name->span, "duplicate coordinate '%s'", name->name);
        unknown->is_coordinate = true;
    }
}

static void note_assigned(UnknownSearch *search, const ModelTrees *trees) {
    for (int i = 0; i < trees->entries.events.count; i++) {
        const Tree *actions = trees->events[i].actions;
        for (int k = 0; k < actions->count; k += 2) {
            const Tree *target = actions->items[k];
            if (target->kind == TREE_NAME)
                names_put(search->lowerer->arena, &search->assigned, target->name, search);
        }
    }
}

static void note_initial(UnknownSearch *search, Entries initial) {
    for (int i = 0; i < initial.count; i++) {
        const Key key = lower_key(search->lowerer, initial.items[i].key, KEY_PRIMES | KEY_UNIT);
        if (key.primes > 0 || names_find(&search->lowerer->values, key.name)) continue;
        Unknown *unknown = unknown_named(search, key.name, key.span);
        unknown->has_initial = true;
        if (unknown->order == 0) unknown->span = key.span;
    }
}

void find_states(Lowerer *lowerer, ModelTrees *trees) {
    UnknownSearch search = {.lowerer = lowerer};
    note_assigned(&search, trees);
    note_coordinates(&search, trees->coordinates);
    find_orders(&search, trees);
    replace_equations(&search, trees);
    refuse_idle_removals(lowerer, trees);
    note_initial(&search, trees->entries.initial);
    choose_algebraic(&search, trees);
    for (int i = 0; i < search.count; i++) {
        const Unknown *unknown = search.unknowns[i];
        if (unknown->order > 0) add_state(lowerer, unknown, STATE_DIFFERENTIAL);
    }
    for (int i = 0; i < search.count; i++) {
        const Unknown *unknown = search.unknowns[i];
        if (unknown->order > 0 || (!unknown->is_algebraic && !unknown->has_initial)) continue;
        add_state(lowerer, unknown, unknown->is_algebraic ? STATE_ALGEBRAIC : STATE_HELD);
    }
    lowerer->expansion = 0;
}
