// Finds the frictions of a model, and the switches that act on the rates of their own signals.
#include "compile/contacts/internal.h"
#include "compile/discontinuities/kinks.h"
#include "compile/discontinuities/signed_roots.h"

#include <math.h>

static bool is_fixed(const Graph *graph, ExprId id) {
    return !(expr_uses(graph, id) & USES_MOTION);
}

Multiple multiple_of(Graph *graph, ExprId signal) {
    for (Multiple own = {signal, EXPR_ONE};;) {
        const Node node = graph->nodes[own.speed];
        const ExprId a = node.operand[0];
        const ExprId b = node.operand[1];
        if (node.op == OP_NEG) {
            own = (Multiple){a, expr_neg(graph, own.factor)};
        } else if ((node.op == OP_MUL || node.op == OP_DIV) && is_fixed(graph, b)) {
            own = (Multiple){a, expr_binary(graph, node.op, own.factor, b)};
        } else if (node.op == OP_MUL && is_fixed(graph, a)) {
            own = (Multiple){b, expr_mul(graph, own.factor, a)};
        } else if (node.op == OP_SUB && (is_fixed(graph, a) || (!is_fixed(graph, b) && b < a))) {
            return (Multiple){expr_sub(graph, b, a), expr_neg(graph, own.factor)};
        } else {
            return own;
        }
    }
}

int only_state(const Graph *graph, ExprId speed) {
    const Node node = graph->nodes[speed];
    if (node.op == OP_STATE) return node.index;
    if (node.op == OP_NEG) return only_state(graph, node.operand[0]);
    for (int k = 0; k < 2 && (node.op == OP_ADD || node.op == OP_SUB); k++) {
        if (!(expr_uses(graph, node.operand[k]) & (USES_STATE | USES_TIME)) &&
            graph->nodes[node.operand[1 - k]].op == OP_STATE)
            return graph->nodes[node.operand[1 - k]].index;
    }
    return -1;
}

// States whose rates are solved for together are a block.
typedef struct Blocks {
    const SystemBuilder *builder;
    const ExprId *residuals;
    Arena *arena;
    int *parent;        // by state
    ExprList *rows;     // by a block's first state
    ExprList *nodes;    // likewise, once needed
    ExprList algebraic; // the nodes of algebraic equations
} Blocks;

static int block_of(const Blocks *blocks, int state) {
    while (blocks->parent[state] != state) {
        state = blocks->parent[state] = blocks->parent[blocks->parent[state]];
    }
    return state;
}

static Blocks find_blocks(const SystemBuilder *builder, Arena *arena, const ExprId *residuals) {
    const System *system = &builder->system;
    Blocks blocks = {builder,
                     residuals,
                     arena,
                     ARENA_NEW(arena, int, system->size),
                     ARENA_NEW(arena, ExprList, system->size),
                     .nodes = ARENA_NEW(arena, ExprList, system->size)};
    for (int i = 0; i < system->size; i++) {
        blocks.parent[i] = i;
    }
    for (int e = 0; e < builder->equations.mass.count; e++) {
        const Partial entry = builder->equations.mass.entries[e];
        blocks.parent[block_of(&blocks, entry.root)] = block_of(&blocks, entry.index);
    }
    for (int i = 0; i < system->size; i++) {
        ExprList *rows = &blocks.rows[block_of(&blocks, i)];
        *ARENA_PUSH(arena, rows->ids, rows->count) = residuals[i];
    }
    ExprId *algebraic = ARENA_NEW(arena, ExprId, system->algebraic.count);
    for (int k = 0; k < system->algebraic.count; k++) {
        algebraic[k] = residuals[system->algebraic.states[k]];
    }
    blocks.algebraic =
        expr_reachable(builder->graph, arena, algebraic, system->algebraic.count, USES_STATE);
    return blocks;
}

// Whether `node` is in the equations that give the rate of `signal`, and in no algebraic one.
static bool acts_on(const Blocks *blocks, ExprId node, ExprId signal) {
    const SystemBuilder *builder = blocks->builder;
    const Graph *graph = builder->graph;
    if ((expr_uses(graph, signal) & (USES_RATE | USES_ROW)) ||
        expr_position(blocks->algebraic, node) >= 0)
        return false;
    Arena arena = {0};
    const ExprList parts = expr_reachable(graph, &arena, &signal, 1, USES_STATE);
    bool acts = false;
    bool unknown = false;
    for (int i = 0; i < parts.count; i++) {
        const Node *part = &graph->nodes[parts.ids[i]];
        unknown = unknown || part->op == OP_STICTION || part->op >= OP_ARGUMENT;
        if (part->op != OP_STATE) continue;
        unknown = unknown ||
                  builder->model->states[builder->state_of[part->index]].kind == STATE_ALGEBRAIC;
        const int block = block_of(blocks, part->index);
        const ExprList *rows = &blocks->rows[block];
        if (!blocks->nodes[block].ids)
            blocks->nodes[block] =
                expr_reachable(graph, blocks->arena, rows->ids, rows->count, USES_STATE);
        acts = acts || expr_position(blocks->nodes[block], node) >= 0;
    }
    arena_free(&arena);
    return acts && !unknown;
}

// A table jumps where an argument stands twice.
static ExprId split_table(Graph *graph, Arena *arena, ExprId id) {
    const Node node = graph->nodes[id];
    const Column column = graph->columns[node.index];
    ExprList single = {0};
    ExprId jumps = EXPR_ZERO;
    for (int row = 0; row < column.count; row++) {
        if (row + 1 < column.count && column.cells[row] == column.cells[row + 1]) {
            const ExprId passed =
                expr_binary(graph, OP_LESS_EQUAL, column.cells[row++], node.operand[0]);
            jumps = expr_add(graph, jumps, expr_add(graph, passed, passed));
        } else {
            *ARENA_PUSH(arena, single.ids, single.count) = column.cells[row];
        }
    }
    if (jumps == EXPR_ZERO) return id;
    if (single.count == 0) return jumps;
    return expr_add(
        graph, expr_find(graph, graph_add_column(graph, single.ids, single.count), node.operand[0]),
        jumps);
}

typedef struct JumpSplitter {
    const Blocks *blocks;
    ContactSet *set;
} JumpSplitter;

// floor(u) is the nearest whole number, less one while u is below that.
static ExprId split_jump(Graph *graph, ExprId original, ExprId id, void *context) {
    const JumpSplitter *splitter = context;
    const Node node = graph->nodes[id];
    if ((node.op != OP_FLOOR && node.op != OP_FIND) ||
        !acts_on(splitter->blocks, original, graph->nodes[original].operand[0]))
        return id;
    ExprId split = node.op == OP_FIND ? split_table(graph, splitter->blocks->arena, id) : EXPR_NONE;
    if (node.op == OP_FLOOR) {
        const ExprId nearest =
            expr_unary(graph, OP_FLOOR, expr_add(graph, node.operand[0], expr_const(graph, 0.5)));
        split = expr_sub(graph, nearest, expr_binary(graph, OP_LESS, node.operand[0], nearest));
    }
    if (split != id)
        *index_table_entry(&splitter->set->split_jumps, splitter->blocks->builder->arena,
                           original) = split + 1;
    return split;
}

static ContactFormulas *contact_on(const SystemBuilder *builder, ContactSet *set, ExprId origin,
                                   ExprId signal) {
    const ExprId speed = multiple_of(builder->graph, signal).speed;
    int *known = index_table_entry(&set->by_speed, builder->arena, speed);
    if (*known == 0) {
        *ARENA_PUSH(builder->arena, set->items, set->count) =
            (ContactFormulas){speed, origin, .event = -1};
        *known = set->count;
    }
    return &set->items[*known - 1];
}

// A friction whose limit depends on the direction, as a ratchet's does, is a switch of its contact.
static bool has_switch_of(const Graph *graph, const ContactSet *set, ExprId limit, int number) {
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &limit, 1, USES_STATE);
    bool has = false;
    for (int i = 0; i < nodes.count && !has; i++) {
        has = index_table_get(&set->by_switch, nodes.ids[i]) == number;
    }
    arena_free(&arena);
    return has;
}

void find_two_sided(const SystemBuilder *builder, ContactSet *set, ExprId *residuals,
                    bool with_switches) {
    Graph *graph = builder->graph;
    const int size = builder->system.size;
    Arena arena = {0};
    Blocks blocks = find_blocks(builder, &arena, residuals);
    if (with_switches)
        expr_rewrite(graph, residuals, size, USES_STATE, split_jump, &(JumpSplitter){&blocks, set});
    blocks = find_blocks(builder, &arena, residuals);
    const ExprList nodes = expr_reachable(graph, &arena, residuals, size, USES_TIME | USES_STATE);
    const bool *signed_roots = find_signed_roots(graph, &arena, residuals, size, nodes);
    for (int i = 0; i < nodes.count; i++) {
        const ExprId id = nodes.ids[i];
        const Node node = graph->nodes[id];
        const bool compares =
            with_switches && (node.op == OP_LESS || node.op == OP_LESS_EQUAL) && !signed_roots[i];
        const ExprId signal = compares                 ? signal_of_side(graph, id)
                              : node.op == OP_STICTION ? node.operand[0]
                                                       : EXPR_NONE;
        if (signal == EXPR_NONE || !acts_on(&blocks, id, signal)) continue;
        ContactFormulas *contact = contact_on(builder, set, id, signal);
        // A single friction's unknown is its force; any other runs from -1 to 1.
        contact->limit =
            compares || contact->has_switch || contact->stictions > 0 ? EXPR_ONE : node.operand[1];
        contact->has_switch = contact->has_switch || compares;
        contact->stictions += !compares;
        const int number = (int)(contact - set->items) + 1;
        if (compares || (contact->has_switch && has_switch_of(graph, set, node.operand[1], number)))
            *index_table_entry(&set->by_switch, builder->arena, id) = number;
    }
    arena_free(&arena);
}
