#include "expr/jumps.h"

#include "expr/evaluate.h"
#include "expr/walk.h"

#include <float.h>
#include <math.h>

enum { POINTS = 6, LINES = 30, GATED_TURNS = 100, HALVINGS = 200, SHAKES = 8 };
// A jump is still there at the first distance from its place, and exceeds the change up to the
// second.
static const double NEAR = 1e-12, FAR = 1e-9;
// It is at least a share of its own term, whose numbers were typed; a smaller one of the whole
// formula, in which terms may cancel; and so many times the rounding.
static const double LEAST_OF_A_TERM = 1e-6, LEAST_OF_THE_WHOLE = 1e-11, ROUNDINGS = 1e3;

typedef struct JumpSearch {
    Graph *graph;
    Arena arena;
    LeafIsHeld is_held;
    const void *context;
    ExprList nodes;
    bool *moves;              // by position in `nodes`, from -1: continuously
    bool *picks_cells;        // likewise
    double *values[OP_MODE];  // by kind of leaf, then index
    double operand;           // a MODE leaf stands for it
    ExprList leaves;          // of the formula at hand
    double *origin, *towards; // by those: the line along which they move
    double *numbers;          // its constants, if it has several switches
    int number_count;
    uint64_t random;
    double least_jump;
} JumpSearch;

static bool is_switch(Op op) {
    return op == OP_LESS || op == OP_LESS_EQUAL || op == OP_FLOOR || op == OP_FIND;
}

static bool moves(const JumpSearch *search, ExprId id) {
    return search->moves[expr_position(search->nodes, id)];
}

// A search that picks no cell bounds a loop, whose rows come into reach before they act.
static bool can_be_crossed(const JumpSearch *search, ExprId id) {
    const Node *node = &search->graph->nodes[id];
    return is_switch(node->op) && !(node->uses & USES_ROW) &&
           (moves(search, node->operand[0]) || moves(search, node->operand[1])) &&
           (node->op != OP_FIND || search->picks_cells[expr_position(search->nodes, id)]);
}

// Gives whether the formula has a switch that the motion can cross.
static bool mark_nodes(JumpSearch *search, ExprId root) {
    const ExprList nodes = search->nodes =
        expr_reachable(search->graph, &search->arena, &root, 1, 0);
    search->moves = ARENA_NEW(&search->arena, bool, nodes.count + 1) + 1;
    search->picks_cells = ARENA_NEW(&search->arena, bool, nodes.count + 1) + 1;
    for (int i = nodes.count - 1; i >= 0; i--) {
        const Node *node = &search->graph->nodes[nodes.ids[i]];
        const bool passes_on = search->picks_cells[i] && (node->op == OP_ADD || node->op == OP_MUL);
        for (int k = 0; k < 2 && (node->op == OP_CELL || passes_on); k++) {
            search->picks_cells[expr_position(nodes, node->operand[k])] = true;
        }
    }
    bool any = false;
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &search->graph->nodes[nodes.ids[i]];
        const bool is_smooth = !is_switch(node->op) && node->op != OP_EQUAL;
        if (node->op <= OP_MODE)
            search->moves[i] =
                (node->uses & USES_MOTION) && !search->is_held(node, search->context);
        for (int k = 0; k < 3 && is_smooth; k++) {
            search->moves[i] |= moves(search, node->operand[k]);
        }
        any |= can_be_crossed(search, nodes.ids[i]);
    }
    return any;
}

static void make_room_for_leaves(JumpSearch *search) {
    int counts[OP_MODE] = {[OP_TIME] = 1};
    for (int i = 0; i < search->nodes.count; i++) {
        const Node *node = &search->graph->nodes[search->nodes.ids[i]];
        if (node->op < OP_MODE && node->index >= counts[node->op])
            counts[node->op] = node->index + 1;
    }
    for (int op = OP_PARAMETER; op < OP_MODE; op++) {
        search->values[op] = ARENA_NEW(&search->arena, double, counts[op]);
    }
    search->leaves.ids = ARENA_NEW(&search->arena, ExprId, search->nodes.count);
    search->origin = ARENA_NEW(&search->arena, double, search->nodes.count);
    search->towards = ARENA_NEW(&search->arena, double, search->nodes.count);
    search->numbers = ARENA_NEW(&search->arena, double, search->nodes.count + 1);
}

static void list_leaves(JumpSearch *search, ExprList nodes) {
    search->leaves.count = 0;
    search->numbers[0] = 1;
    search->number_count = 1;
    int switches = 0;
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &search->graph->nodes[nodes.ids[i]];
        if (node->op > OP_CONST && node->op < OP_MODE)
            search->leaves.ids[search->leaves.count++] = nodes.ids[i];
        if (node->op == OP_CONST && isfinite(node->value))
            search->numbers[search->number_count++] = node->value;
        switches +=
            is_switch(node->op) || node->op == OP_EQUAL || node->op == OP_MIN || node->op == OP_MAX;
    }
    if (switches < 2) search->number_count = 0;
}

static double draw(JumpSearch *search) {
    search->random = search->random * 6364136223846793005U + 1442695040888963407U;
    return 0.1 + 0.8 * ldexp((double)(search->random >> 11U), -53);
}

// Lines differ in length and sign. Held states are often small whole numbers.
static void draw_line(JumpSearch *search, int turn) {
    static const double LENGTHS[] = {10, 1e-2, 1e3, 1e6, 1e10};
    for (int i = 0; i < search->leaves.count; i++) {
        const ExprId leaf = search->leaves.ids[i];
        const bool is_state = search->graph->nodes[leaf].op == OP_STATE;
        search->origin[i] = draw(search);
        search->towards[i] = 0;
        if (moves(search, leaf)) {
            if (turn >= POINTS && turn % 2) search->origin[i] *= 1e-6;
            search->towards[i] = LENGTHS[turn % 5] * (draw(search) - (turn % 3) * 0.5);
        } else if (is_state && turn % 2) {
            search->origin[i] = floor(3 * search->origin[i]);
        }
    }
}

// One switch may hide another's jump, as in `x > 2 and y > 3`. The formula's own constants tell
// where else to look: around them, and on them for a value that selects a case.
static void draw_beyond_gates(JumpSearch *search, int turn) {
    draw_line(search, turn);
    for (int i = 0; i < search->leaves.count; i++) {
        const double number = search->numbers[(int)(search->random >> 33U) % search->number_count];
        const double choice = draw(search);
        const bool is_exact = choice < 0.5 && !moves(search, search->leaves.ids[i]);
        const double spread = turn % 2 ? 4 * (draw(search) - 0.5) : 0.2 * (draw(search) - 0.5);
        search->origin[i] = is_exact ? number : number * exp(spread);
        if (number == 0 && !is_exact) search->origin[i] = spread;
        if (choice > 0.75) search->origin[i] *= -1;
    }
}

static int gated_turns(const JumpSearch *search) {
    return search->number_count > 0 ? GATED_TURNS : 0;
}

static Leaves leaves_along(JumpSearch *search, double share) {
    double *const *values = search->values;
    for (int i = 0; i < search->leaves.count; i++) {
        const Node *leaf = &search->graph->nodes[search->leaves.ids[i]];
        values[leaf->op][leaf->index] = search->origin[i] + share * search->towards[i];
    }
    return (Leaves){values[OP_PARAMETER], values[OP_RESULT], values[OP_TIME][0],  values[OP_STATE],
                    values[OP_RATE],      values[OP_INPUT],  values[OP_INTEGRAL], &search->operand};
}

// A formula of one number: the share of the line, or else a switch's operand.
typedef struct Transect {
    JumpSearch *search;
    Evaluator *formula;
    bool along_line;
} Transect;

static double value_at(Transect transect, double x, unsigned shake) {
    transect.search->operand = x;
    const Leaves leaves = leaves_along(transect.search, transect.along_line ? x : 0);
    double value = NAN;
    if (shake) evaluator_run_shaken(transect.formula, &leaves, shake, &value);
    if (!shake) evaluator_run(transect.formula, &leaves, &value);
    return value;
}

static bool jumps_at(Transect transect, double x, double scale) {
    const double near = fmax(NEAR * scale, 4 * DBL_EPSILON * fabs(x));
    const double before = value_at(transect, x - near, 0);
    const double after = value_at(transect, x + near, 0);
    const double jump = fabs(after - before);
    if (!(jump > transect.search->least_jump * (fabs(before) + fabs(after)))) return false;
    const double far = fmax(FAR * scale, 64 * near);
    const double ends[] = {value_at(transect, x - far, 0), value_at(transect, x + far, 0)};
    double rounding = 0;
    for (unsigned seed = 1; seed <= SHAKES; seed++) {
        rounding = fmax(rounding, fabs(value_at(transect, seed % 2 ? x + far : x - far, seed) -
                                       ends[seed % 2]));
    }
    return jump > fabs(ends[0] - before) + fabs(ends[1] - after) && jump > ROUNDINGS * rounding;
}

static ExprId free_operand(Graph *graph, ExprId original, ExprId rebuilt, void *operand) {
    return original == *(const ExprId *)operand ? expr_leaf(graph, OP_MODE, 0) : rebuilt;
}

static bool jumps_at_rows(Transect transect, const double *rows, int count, Jump *jump) {
    bool any = false;
    for (int k = 0; k < count && jump->only_ends; k++) {
        const double below = k > 0 && rows[k] > rows[k - 1] ? rows[k] - rows[k - 1] : INFINITY;
        const double above =
            k + 1 < count && rows[k + 1] > rows[k] ? rows[k + 1] - rows[k] : INFINITY;
        if (!jumps_at(transect, rows[k], fmin(fmin(below, above), 1 + fabs(rows[k])))) continue;
        any = true;
        jump->only_ends = count > 1 && (k == 0 || k == count - 1);
    }
    return any;
}

// With the switch's operand as a variable of its own, it can be put on each threshold. A formula
// that is continuous then is so anyway.
static bool may_jump(JumpSearch *search, ExprId root, Jump *jump, Arena *arena) {
    Graph *graph = search->graph;
    const Node node = graph->nodes[jump->node];
    const int side = moves(search, node.operand[0]) ? 0 : 1;
    ExprId operand = node.operand[side];
    expr_rewrite(graph, &root, 1, USES_MOTION, free_operand, &operand);
    const Transect transect = {search, evaluator_new(graph, arena, &root, 1), false};
    const ExprId bound = node.op == OP_FLOOR ? EXPR_ONE : node.operand[1 - side];
    const int count = node.op == OP_FIND ? graph->columns[node.index].count : 1;
    Evaluator *thresholds = evaluator_new(
        graph, arena, node.op == OP_FIND ? graph->columns[node.index].cells : &bound, count);
    double *rows = ARENA_NEW(arena, double, count);
    bool any = false;
    const int turns = POINTS + gated_turns(search) / (1 + count / LINES);
    for (int turn = 0; turn < turns && jump->only_ends; turn++) {
        (turn < POINTS ? draw_line : draw_beyond_gates)(search, turn);
        const Leaves leaves = leaves_along(search, 0);
        evaluator_run(thresholds, &leaves, rows);
        any |= jumps_at_rows(transect, rows, count, jump);
    }
    return any;
}

// The formula may know the operand in another spelling, so real crossings are sought by bisection.
static bool is_seen_continuous(JumpSearch *search, ExprId root, ExprId node, Arena *arena) {
    const Transect formula = {search, evaluator_new(search->graph, arena, &root, 1), true};
    const Transect side = {search, evaluator_new(search->graph, arena, &node, 1), true};
    const ExprList own = expr_reachable(search->graph, arena, &node, 1, USES_MOTION);
    bool crossed = false;
    for (int turn = 0; turn < LINES + gated_turns(search); turn++) {
        (turn < LINES ? draw_line : draw_beyond_gates)(search, turn);
        for (int i = 0; i < search->leaves.count; i++) {
            if (expr_position(own, search->leaves.ids[i]) >= 0) continue;
            search->towards[i] = 0;
            if (turn < LINES && moves(search, search->leaves.ids[i]))
                search->origin[i] = draw(search);
        }
        double low = 0;
        double high = 1;
        const double first = value_at(side, low, 0);
        if (!(fabs(value_at(side, high, 0) - first) > 0)) continue;
        for (int i = 0; i < HALVINGS && high - low > DBL_EPSILON * high; i++) {
            const double middle = (low + high) / 2;
            *(value_at(side, middle, 0) == first ? &low : &high) = middle;
        }
        if (jumps_at(formula, high, high)) return false;
        crossed = true;
    }
    return crossed;
}

static bool confirm(JumpSearch *search, ExprId root, Jump *jump) {
    Arena arena = {0};
    list_leaves(search, expr_reachable(search->graph, &arena, &root, 1, 0));
    jump->only_ends = true;
    const bool jumps = may_jump(search, root, jump, &arena) &&
                       (search->graph->nodes[jump->node].op == OP_FIND ||
                        !is_seen_continuous(search, root, jump->node, &arena));
    arena_free(&arena);
    return jumps;
}

// A long sum is tried term by term, since all of it for each switch would take the square.
static bool *find_suspects(JumpSearch *search) {
    const ExprList nodes = search->nodes;
    bool *is_term = ARENA_NEW(&search->arena, bool, nodes.count + 1) + 1;
    bool *suspects = ARENA_NEW(&search->arena, bool, nodes.count);
    is_term[nodes.count - 1] = true;
    for (int i = nodes.count - 1; i >= 0; i--) {
        const Node node = search->graph->nodes[nodes.ids[i]];
        if (!is_term[i] || !(node.uses & USES_MOTION)) continue;
        if (node.op >= OP_NEG && node.op <= OP_DIV) {
            is_term[expr_position(nodes, node.operand[0])] = true;
            is_term[expr_position(nodes, node.operand[1])] = true;
            continue;
        }
        Arena arena = {0};
        const ExprList parts = expr_reachable(search->graph, &arena, &nodes.ids[i], 1, USES_MOTION);
        for (int k = 0; k < parts.count; k++) {
            bool *suspect = &suspects[expr_position(nodes, parts.ids[k])];
            if (*suspect || !can_be_crossed(search, parts.ids[k])) continue;
            *suspect = search->graph->nodes[parts.ids[k]].op == OP_FIND ||
                       confirm(search, nodes.ids[i], &(Jump){.node = parts.ids[k]});
        }
        arena_free(&arena);
    }
    return suspects;
}

Jumps expr_jumps(Graph *graph, Arena *arena, ExprId root, LeafIsHeld is_held, const void *context) {
    JumpSearch search = {.graph = graph, .is_held = is_held, .context = context};
    Jumps jumps = {0};
    if (mark_nodes(&search, root)) {
        make_room_for_leaves(&search);
        search.least_jump = LEAST_OF_A_TERM;
        const bool *suspects = find_suspects(&search);
        search.least_jump = LEAST_OF_THE_WHOLE;
        for (int i = 0; i < search.nodes.count; i++) {
            Jump jump = {.node = search.nodes.ids[i]};
            if (suspects[i] && confirm(&search, root, &jump))
                *ARENA_PUSH(arena, jumps.items, jumps.count) = jump;
        }
    }
    arena_free(&search.arena);
    return jumps;
}
