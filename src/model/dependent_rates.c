#include "model/dependent_rates.h"

#include "base/partition.h"
#include "expr/derivative.h"
#include "expr/evaluate.h"
#include "expr/walk.h"
#include "model/structure.h"

#include <math.h>

// The elimination is dense.
enum { LARGEST_BLOCK = 200 };
// An entry that has lost all but this share of its size is zero.
static const double CANCELLED = 1e-14;

// Which entries cancel is judged by their values at arbitrary parameters.
typedef struct MassEntry {
    ExprId formula;
    double value, size;
} MassEntry;

// Equations that share rates.
typedef struct RateBlock {
    int *equations, *states;
    int equation_count, state_count;
    bool fixed;         // its mass matrix does not move, and comes from no kinetic energy
    MassEntry *entries; // by equation, then state
    int *pivot_of;      // by equation; -1 where no rate is left
    ExprId *forces;
} RateBlock;

typedef struct Separation {
    Graph *graph;
    Arena scratch;
    Arena *arena;
    Partials mass;
    ExprId *residuals;
    int *block_of, *place; // by state
    RateBlock *blocks;     // by the state that leads each
    Model model;
} Separation;

static void find_blocks(Separation *s) {
    const Partials mass = s->mass;
    const int states = s->model.state_count;
    s->block_of = partition_new(&s->scratch, states);
    s->place = ARENA_NEW(&s->scratch, int, states);
    s->blocks = ARENA_NEW(&s->scratch, RateBlock, states);
    for (int i = 0; i < states; i++) {
        s->blocks[i].fixed = true;
    }
    for (int e = 1; e < mass.count; e++) {
        if (mass.entries[e].root != mass.entries[e - 1].root) continue;
        partition_join(s->block_of, mass.entries[e - 1].index, mass.entries[e].index);
    }
    for (int i = 0; i < states; i++) {
        s->block_of[i] = partition_leader(s->block_of, i);
        RateBlock *block = &s->blocks[s->block_of[i]];
        s->place[i] = block->state_count;
        *ARENA_PUSH(&s->scratch, block->states, block->state_count) = i;
    }
    for (int e = 0; e < mass.count; e++) {
        const Partial entry = mass.entries[e];
        RateBlock *block = &s->blocks[s->block_of[entry.index]];
        if (e == 0 || entry.root != mass.entries[e - 1].root)
            *ARENA_PUSH(&s->scratch, block->equations, block->equation_count) = entry.root;
        if ((expr_uses(s->graph, entry.value) & ~(unsigned)USES_PARAMETER) ||
            s->model.states[entry.index].kind != STATE_DIFFERENTIAL)
            block->fixed = false;
    }
}

static bool is_candidate(const RateBlock *block) {
    return block->fixed && block->state_count > 1 && block->state_count <= LARGEST_BLOCK &&
           block->equation_count <= block->state_count;
}

static void fill_blocks(Separation *s) {
    const double *parameters = arbitrary_values(&s->scratch, s->model.parameter_count);
    int *rows = ARENA_NEW(&s->scratch, int, s->model.state_count); // the present one, by block
    for (int e = 0; e < s->mass.count; e++) {
        const Partial entry = s->mass.entries[e];
        RateBlock *block = &s->blocks[s->block_of[entry.index]];
        if (!is_candidate(block)) continue;
        if (!block->entries) {
            block->entries =
                ARENA_NEW(&s->scratch, MassEntry, block->equation_count * block->state_count);
            block->pivot_of = ARENA_NEW(&s->scratch, int, block->equation_count);
        }
        int *row = &rows[s->block_of[entry.index]];
        *row += block->equations[*row] != entry.root;
        const double value =
            expr_evaluate(s->graph, entry.value, &(Leaves){.parameter = parameters});
        block->entries[*row * block->state_count + s->place[entry.index]] =
            (MassEntry){entry.value, value, fabs(value)};
    }
}

// With no graph, only the values are kept up.
static void subtract_row(RateBlock *block, Graph *graph, int pivot_row, int row) {
    const MassEntry *from = &block->entries[pivot_row * block->state_count];
    MassEntry *to = &block->entries[row * block->state_count];
    const int pivot = block->pivot_of[pivot_row];
    if (to[pivot].value == 0) return;
    const double ratio = to[pivot].value / from[pivot].value;
    const ExprId factor =
        graph ? expr_div(graph, to[pivot].formula, from[pivot].formula) : EXPR_ZERO;
    for (int k = 0; k < block->state_count; k++) {
        to[k].value -= ratio * from[k].value;
        to[k].size += fabs(ratio) * from[k].size;
        if (k == pivot || fabs(to[k].value) <= CANCELLED * to[k].size) {
            to[k] = (MassEntry){EXPR_ZERO, 0, 0};
        } else if (graph) {
            to[k].formula =
                expr_sub(graph, to[k].formula, expr_mul(graph, factor, from[k].formula));
        }
    }
    if (graph)
        block->forces[row] =
            expr_sub(graph, block->forces[row], expr_mul(graph, factor, block->forces[pivot_row]));
}

// Gives the rank.
static int eliminate(RateBlock *block, Graph *graph) {
    int rank = 0;
    for (int row = 0; row < block->equation_count; row++) {
        const MassEntry *entries = &block->entries[row * block->state_count];
        int pivot = 0;
        for (int k = 1; k < block->state_count; k++) {
            if (fabs(entries[k].value) > fabs(entries[pivot].value)) pivot = k;
        }
        block->pivot_of[row] = entries[pivot].value == 0 ? -1 : pivot;
        if (block->pivot_of[row] < 0) continue;
        rank++;
        for (int below = row + 1; below < block->equation_count; below++) {
            subtract_row(block, graph, row, below);
        }
    }
    return rank;
}

static bool is_singular(Separation *s, const RateBlock *block) {
    RateBlock trial = *block;
    trial.entries =
        arena_copy(&s->scratch, block->entries,
                   (size_t)block->equation_count * (size_t)block->state_count, sizeof(MassEntry));
    return eliminate(&trial, NULL) < block->state_count;
}

// A list that can be changed and added to.
#define OWN_COPY(arena, list, count)                                                               \
    do {                                                                                           \
        const __typeof__(*(list)) *original = (list);                                              \
        const int length = (count);                                                                \
        (list) = NULL, (count) = 0;                                                                \
        for (int item = 0; item < length; item++) {                                                \
            *ARENA_PUSH(arena, list, count) = original[item];                                      \
        }                                                                                          \
    } while (0)

static void own_lists(Separation *s) {
    Model *model = &s->model;
    OWN_COPY(s->arena, model->states, model->state_count);
    OWN_COPY(s->arena, model->equations, model->equation_count);
    OWN_COPY(s->arena, model->events, model->event_count);
    for (int i = 0; i < model->event_count; i++) {
        OWN_COPY(s->arena, model->events[i].actions, model->events[i].action_count);
    }
}

// `sum` with its states set by the actions, or to their initial values if there is no event.
static ExprId value_after(Separation *s, ExprId sum, const Event *event) {
    Arena arena = {0};
    ExprId *values = ARENA_NEW(&arena, ExprId, s->model.state_count);
    for (int i = 0; i < s->model.state_count; i++) {
        const ExprId initial = s->model.states[i].initial;
        values[i] = event ? EXPR_NONE : initial == EXPR_NONE ? EXPR_ZERO : initial;
    }
    for (int i = 0; event && i < event->action_count; i++) {
        values[event->actions[i].state] = event->actions[i].value;
    }
    expr_substitute(s->graph, &sum, 1, OP_STATE, values);
    arena_free(&arena);
    return sum;
}

// The row's combination of states becomes a state, in the unit and tolerances of its pivot.
static void add_combination(Separation *s, const RateBlock *block, int row) {
    Graph *graph = s->graph;
    Model *model = &s->model;
    const MassEntry *entries = &block->entries[row * block->state_count];
    const ExprId scale = entries[block->pivot_of[row]].formula;
    State state = model->states[block->states[block->pivot_of[row]]];
    ExprId sum = EXPR_ZERO;
    for (int k = 0; k < block->state_count; k++) {
        const ExprId weight =
            entries[k].formula == scale ? EXPR_ONE : expr_div(graph, entries[k].formula, scale);
        if (entries[k].value != 0)
            sum = expr_add(graph, sum,
                           expr_mul(graph, weight, expr_leaf(graph, OP_STATE, block->states[k])));
    }
    const int index = model->state_count;
    state.kind = STATE_DIFFERENTIAL;
    state.initial = value_after(s, sum, NULL);
    *ARENA_PUSH(s->arena, model->states, model->state_count) = state;
    for (int i = 0; i < model->event_count; i++) {
        Event *event = &model->events[i];
        const ExprId after = value_after(s, sum, event);
        if (after != sum)
            *ARENA_PUSH(s->arena, event->actions, event->action_count) = (Action){index, after};
    }
    Equation equation = model->equations[block->equations[row]];
    model->equations[block->equations[row]].residual =
        expr_sub(graph, expr_leaf(graph, OP_STATE, index), sum);
    equation.residual = expr_sub(graph, expr_mul(graph, scale, expr_leaf(graph, OP_RATE, index)),
                                 block->forces[row]);
    *ARENA_PUSH(s->arena, model->equations, model->equation_count) = equation;
}

static void separate(Separation *s, RateBlock *block) {
    block->forces = ARENA_NEW(&s->scratch, ExprId, block->equation_count);
    for (int row = 0; row < block->equation_count; row++) {
        block->forces[row] = expr_neg(s->graph, s->residuals[block->equations[row]]);
    }
    expr_substitute(s->graph, block->forces, block->equation_count, OP_RATE,
                    ARENA_NEW(&s->scratch, ExprId, s->model.state_count));
    eliminate(block, s->graph);
    for (int row = 0; row < block->equation_count; row++) {
        s->model.equations[block->equations[row]].residual = block->forces[row];
        if (block->pivot_of[row] >= 0) add_combination(s, block, row);
    }
    for (int k = 0; k < block->state_count; k++) {
        s->model.states[block->states[k]].kind = STATE_ALGEBRAIC;
    }
}

const Model *separate_dependent_rates(const Model *model, Graph *graph, Arena *arena) {
    Separation s = {.graph = graph, .arena = arena, .model = *model};
    ExprId *residuals = s.residuals = ARENA_NEW(&s.scratch, ExprId, model->equation_count);
    for (int i = 0; i < model->equation_count; i++) {
        const Equation *equation = &model->equations[i];
        // Lagrange's equations are long, so each stands in as its pivot with a moving mass.
        residuals[i] = equation->definite_in < 0
                           ? equation->residual
                           : expr_mul(graph, expr_leaf(graph, OP_TIME, 0),
                                      expr_leaf(graph, OP_RATE, equation->definite_in));
    }
    model_expand_inputs(model, graph, residuals, model->equation_count);
    s.mass = expr_partials(graph, &s.scratch, residuals, model->equation_count, OP_RATE);
    find_blocks(&s);
    fill_blocks(&s);
    bool changed = false;
    for (int i = 0; i < model->state_count; i++) {
        if (!s.blocks[i].entries || !is_singular(&s, &s.blocks[i])) continue;
        if (!changed) own_lists(&s);
        changed = true;
        separate(&s, &s.blocks[i]);
    }
    arena_free(&s.scratch);
    return changed ? arena_copy(arena, &s.model, 1, sizeof(Model)) : model;
}
