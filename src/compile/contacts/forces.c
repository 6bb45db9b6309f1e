// Puts the contacts' unknowns into formulas.
#include "compile/contacts/internal.h"
#include "compile/discontinuities/kinks.h"

typedef struct Forcing {
    Arena *arena;
    ContactSet *set;
    bool in_equations;
    IndexTable switched; // by node: whether a contact's comparison is within it
    int raised;          // a contact that counts as on its positive side, or -1
} Forcing;

static ExprId sign_of(Graph *graph, ExprId id) {
    return expr_sub(graph, expr_binary(graph, OP_LESS, EXPR_ZERO, id),
                    expr_binary(graph, OP_LESS, id, EXPR_ZERO));
}

static ExprId friction_part(const Forcing *forcing, Graph *graph, ExprId original, ExprId id) {
    const Node node = graph->nodes[id];
    const Multiple multiple = multiple_of(graph, graph->nodes[original].operand[0]);
    const int index = index_table_get(&forcing->set->by_speed, multiple.speed) - 1;
    if (index < 0) return node.op == OP_SLIP ? sign_of(graph, node.operand[0]) : EXPR_ZERO;
    const ContactFormulas *contact = &forcing->set->items[index];
    const ExprId sign = sign_of(graph, multiple.factor);
    if (node.op == OP_SLIP) return expr_mul(graph, sign, contact->side);
    const ExprId force = expr_mul(graph, sign, expr_leaf(graph, OP_INPUT, index));
    if (graph->nodes[original].operand[1] == contact->limit) return force;
    return expr_mul(graph, force,
                    expr_select(graph, contact->limit,
                                expr_div(graph, node.operand[1], contact->limit), EXPR_ZERO));
}

static bool is_friction(Op op) {
    return op == OP_SLIP || op == OP_STICTION;
}

static ExprId limit_on_side(const Forcing *forcing, Graph *graph, ExprId original, ExprId id,
                            int index) {
    const ExprId factor = multiple_of(graph, graph->nodes[original].operand[0]).factor;
    const ExprId force = expr_mul(graph, sign_of(graph, factor), graph->nodes[id].operand[1]);
    return expr_select(graph, forcing->set->items[index].sticks,
                       index == forcing->raised ? force : expr_neg(graph, force), EXPR_ZERO);
}

// With every contact on a side: the negative one while it sticks.
static ExprId take_sides(Graph *graph, ExprId original, ExprId id, void *context) {
    const Forcing *forcing = context;
    const Op op = graph->nodes[original].op;
    forcing->set->work_left--;
    const int index = index_table_get(&forcing->set->by_switch, original) - 1;
    if (index < 0) return is_friction(op) ? friction_part(forcing, graph, original, id) : id;
    if (op == OP_STICTION) return limit_on_side(forcing, graph, original, id, index);
    const ExprId factor = multiple_of(graph, signal_of_side(graph, original)).factor;
    ExprId truths[2];
    for (int k = 0; k < 2; k++) {
        const ExprId signal = k == 1 ? factor : expr_neg(graph, factor);
        truths[k] = op == OP_LESS ? expr_binary(graph, op, signal, EXPR_ZERO)
                                  : expr_binary(graph, op, EXPR_ZERO, signal);
    }
    if (index == forcing->raised) return truths[1];
    return expr_select(graph,
                       expr_binary(graph, OP_BELOW, EXPR_ZERO, forcing->set->items[index].side),
                       truths[1], truths[0]);
}

static ExprId on_sides(Forcing *forcing, Graph *graph, ExprId id, int raised) {
    forcing->raised = raised;
    expr_rewrite(graph, &id, 1, USES_STATE, take_sides, forcing);
    return id;
}

// The mean of a formula while its switches chatter infinitely fast.
static ExprId mean_of_sides(Forcing *forcing, Graph *graph, ExprId original) {
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &original, 1, USES_STATE);
    const ExprId base = on_sides(forcing, graph, original, -1);
    const ExprId half = expr_const(graph, 0.5);
    IndexTable seen = {0};
    ExprId mean = base;
    for (int i = 0; i < nodes.count && forcing->set->work_left >= 0; i++) {
        const int index = index_table_get(&forcing->set->by_switch, nodes.ids[i]) - 1;
        if (index < 0 || (*index_table_entry(&seen, &arena, index))++ > 0) continue;
        const ExprId share =
            expr_add(graph, half, expr_mul(graph, half, expr_leaf(graph, OP_INPUT, index)));
        const ExprId jump = expr_sub(graph, on_sides(forcing, graph, original, index), base);
        mean = expr_add(graph, mean,
                        expr_select(graph, forcing->set->items[index].sticks,
                                    expr_mul(graph, share, jump), EXPR_ZERO));
    }
    arena_free(&arena);
    return mean;
}

static bool is_truth(Op op) {
    return op >= OP_LESS && op <= OP_OR;
}

static ExprId put_unknown(Graph *graph, ExprId original, ExprId id, void *context) {
    Forcing *forcing = context;
    const Node node = graph->nodes[original];
    const int image = forcing->in_equations ? 0 : index_table_get(&forcing->set->images, original);
    if (image > 0) return image - 1;
    const bool is_switch = index_table_get(&forcing->set->by_switch, original) > 0;
    if (is_friction(node.op) && !is_switch) return friction_part(forcing, graph, original, id);
    if (!forcing->in_equations || forcing->set->work_left < 0) return id;
    bool switched[3];
    for (int k = 0; k < 3; k++) {
        switched[k] =
            node.operand[k] != EXPR_NONE && index_table_get(&forcing->switched, node.operand[k]);
    }
    if (!is_switch && !switched[0] && !switched[1] && !switched[2]) return id;
    *index_table_entry(&forcing->switched, forcing->arena, original) = 1;
    // The mean of a sum is the sum of the means, and nothing is rounded away in a difference.
    const bool linear = node.op <= OP_SUB || (node.op == OP_MUL && switched[0] != switched[1]) ||
                        (node.op == OP_DIV && !switched[1]) ||
                        (node.op == OP_SELECT && !switched[0]);
    if (node.uses & USES_ROW) return on_sides(forcing, graph, original, -1);
    const ExprId mean = linear ? id : mean_of_sides(forcing, graph, original);
    // A bare comparison elsewhere keeps its own meaning: v > 0 does not hold while v sticks.
    if (!is_truth(node.op))
        *index_table_entry(&forcing->set->images, forcing->arena, original) = mean + 1;
    return mean;
}

void put_unknowns(Graph *graph, Arena *arena, ContactSet *set, ExprId *roots, int count,
                  bool in_equations) {
    Forcing forcing = {arena, set, in_equations, .raised = -1};
    expr_rewrite(graph, roots, count, USES_MOTION | USES_PARAMETER, put_unknown, &forcing);
}
