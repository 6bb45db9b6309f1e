// Solves for the unknowns of the contacts that stick, as formulas. The matrix says how each unknown
// changes the rate of each speed. A row is that of the identity while its contact does not stick.
#include "compile/contacts/internal.h"

// A pivot this small beside its entry belongs to a contact that others already hold.
static const double REDUNDANT = 1e-10;

// A body at rest is drawn back to a curved floor at this multiple of 1/(stop - start), as Baumgarte
// has it. That shortens no step, and keeps the drift from growing with the square of the time.
static const double RETURNS_PER_RUN = 8;

typedef struct FactorRow {
    Partial *upper; // right of the diagonal
    int count;
    ExprId diagonal; // of the matrix
    ExprId solved;   // whether the contact's unknown is
    ExprId inverse;  // of the pivot; 0 if it is not
    ExprId right;
} FactorRow;

// Without exchanges: the matrix of a mechanism is definite.
static void eliminate(Graph *graph, Arena *arena, ContactSet *set, FactorRow *rows, int i,
                      ExprId *work, int first, int last) {
    FactorRow *row = &rows[i];
    row->diagonal = work[i];
    for (int j = first; j < i; j++) {
        if (work[j] == EXPR_ZERO) continue;
        set->work_left -= rows[j].count;
        const ExprId factor = expr_select(graph, rows[j].solved,
                                          expr_mul(graph, work[j], rows[j].inverse), EXPR_ZERO);
        work[j] = EXPR_ZERO;
        row->right = expr_sub(graph, row->right, expr_mul(graph, factor, rows[j].right));
        for (const Partial *entry = rows[j].upper; entry < rows[j].upper + rows[j].count; entry++) {
            work[entry->index] =
                expr_sub(graph, work[entry->index], expr_mul(graph, factor, entry->value));
            if (entry->index > last) last = entry->index;
        }
    }
    const ExprId pivot = work[i];
    ExprId regular = expr_unary(graph, OP_NOT, expr_binary(graph, OP_EQUAL, pivot, EXPR_ZERO));
    if (pivot != row->diagonal) {
        const ExprId least = expr_mul(graph, row->diagonal, expr_const(graph, REDUNDANT));
        regular = expr_binary(graph, OP_BELOW, expr_mul(graph, least, least),
                              expr_mul(graph, pivot, pivot));
    }
    row->solved = expr_select(graph, set->items[i].sticks, regular, EXPR_ZERO);
    row->inverse =
        expr_div(graph, EXPR_ONE,
                 expr_select(graph, expr_uses(graph, pivot) & USES_MOTION ? row->solved : regular,
                             pivot, EXPR_ONE));
    for (int j = i; j <= last; j++) {
        if (j > i && work[j] != EXPR_ZERO)
            *ARENA_PUSH(arena, row->upper, row->count) = (Partial){i, j, work[j]};
        work[j] = EXPR_ZERO;
    }
}

static FactorRow *factorise(Graph *graph, Arena *arena, ContactSet *set, Partials matrix,
                            const ExprId *free_rates) {
    FactorRow *rows = ARENA_NEW(arena, FactorRow, set->count);
    ExprId *work = ARENA_NEW(arena, ExprId, set->count);
    for (int i = 0, e = 0; i < set->count && set->work_left >= 0; i++) {
        int first = i;
        int last = i;
        for (; e < matrix.count && matrix.entries[e].root == i; e++) {
            const Partial entry = matrix.entries[e];
            work[entry.index] = entry.value;
            first = entry.index < first ? entry.index : first;
            last = entry.index > last ? entry.index : last;
        }
        rows[i].right = expr_neg(graph, free_rates[i]);
        eliminate(graph, arena, set, rows, i, work, first, last);
    }
    return rows;
}

static void substitute_back(Graph *graph, ContactSet *set, const FactorRow *rows) {
    for (int i = set->count - 1; i >= 0; i--) {
        ExprId sum = rows[i].right;
        for (const Partial *entry = rows[i].upper; entry < rows[i].upper + rows[i].count; entry++) {
            sum = expr_sub(graph, sum, expr_mul(graph, entry->value, set->unknowns[entry->index]));
        }
        set->unknowns[i] =
            expr_select(graph, rows[i].solved, expr_mul(graph, sum, rows[i].inverse), EXPR_ZERO);
    }
}

static ExprId pull_to_floor(const SystemBuilder *builder, const ContactFormulas *contact) {
    Graph *graph = builder->graph;
    const SolverSettings *settings = &builder->study->solver;
    const ExprId rate = expr_div(graph, expr_const(graph, RETURNS_PER_RUN),
                                 expr_sub(graph, settings->stop, settings->start));
    const ExprId sum = expr_add(graph, expr_add(graph, contact->speed, contact->speed),
                                expr_mul(graph, rate, contact->gap));
    return expr_mul(graph, rate, sum);
}

bool solve_unknowns(const SystemBuilder *builder, ContactSet *set, const ExprId *residuals,
                    ExprId **rates) {
    Graph *graph = builder->graph;
    const int count = set->count;
    MassSystem system = mass_system(graph, builder->arena, residuals, builder->system.size);
    system.definite = builder->equations.definite;
    system.least_pivots = builder->equations.least_pivots;
    *rates = mass_solve(graph, builder->arena, &system);
    Arena arena = {0};
    ExprId *changes = ARENA_NEW(&arena, ExprId, count);
    for (int i = 0; i < count; i++) {
        changes[i] = set->items[i].speed;
    }
    differentiate_along(graph, changes, count, *rates);
    const Partials matrix = expr_partials(graph, &arena, changes, count, OP_INPUT);
    bool linear = true;
    for (int e = 0; e < matrix.count; e++) {
        linear = linear && !(expr_uses(graph, matrix.entries[e].value) & USES_INPUT);
    }
    if (linear) {
        set->unknowns = ARENA_NEW(builder->arena, ExprId, count);
        ExprId *free_rates = arena_copy(&arena, changes, (size_t)count, sizeof(ExprId));
        expr_substitute(graph, free_rates, count, OP_INPUT, set->unknowns);
        for (int i = 0; i < count; i++) {
            if (set->items[i].event >= 0 && only_state(graph, set->items[i].speed) < 0)
                free_rates[i] =
                    expr_add(graph, free_rates[i], pull_to_floor(builder, &set->items[i]));
        }
        const FactorRow *rows = factorise(graph, &arena, set, matrix, free_rates);
        if (set->work_left < 0) {
            arena_free(&arena);
            return false;
        }
        substitute_back(graph, set, rows);
        expr_substitute(graph, changes, count, OP_INPUT, set->unknowns);
        expr_substitute(graph, *rates, builder->system.size, OP_INPUT, set->unknowns);
        for (int i = 0; i < count; i++) {
            ContactFormulas *contact = &set->items[i];
            ExprId limit = contact->limit;
            expr_substitute(graph, &limit, 1, OP_RATE, *rates);
            const ExprId middle = expr_select(
                graph, rows[i].solved,
                expr_neg(graph, expr_mul(graph, rows[i].diagonal, set->unknowns[i])), changes[i]);
            contact->above = expr_add(graph, middle, expr_mul(graph, rows[i].diagonal, limit));
            contact->below = expr_sub(graph, middle, expr_mul(graph, rows[i].diagonal, limit));
        }
    }
    arena_free(&arena);
    return linear;
}
