// Only sums of velocities, sines and cosines are multiplied out. Any other, such as x - x0, may be
// a small difference of large numbers, and stays in its brackets.
#include "expr/simplify.h"

#include "expr/derivative.h"
#include "expr/polynomial.h"
#include "expr/walk.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// In terms. The effort grows with the formulas and their mass matrix. Once it is spent, they stay
// as they are.
enum { LARGEST_PRODUCT = 4096, LEAST_EFFORT = 300000, EFFORT_PER_NODE = 20 };
enum { HIGHEST_DEGREE = 13, DEEPEST_ANGLE = 32, NODES_PER_SCRATCH = 16 };

typedef enum Role { ROLE_FIXED, ROLE_POSITION, ROLE_TURN, ROLE_VELOCITY } Role;

typedef struct Simplifier {
    Graph *graph;
    Arena arena;
    const bool *is_velocity;
    ExprList nodes;
    Polynomial *expansions; // by position in `nodes`; on the heap, until their last reader
    int *readers;           // likewise
    Arena scratch;          // for one node's work
    Algebra algebra;        // in the scratch, with nodes as its atoms
    long effort;            // that is left
} Simplifier;

static Role role_of(const Simplifier *simplifier, AtomId atom) {
    const Node *node = &simplifier->graph->nodes[atom];
    if (!(node->uses & USES_MOTION)) return ROLE_FIXED;
    if (node->op == OP_RATE || (node->op == OP_STATE && simplifier->is_velocity[node->index]))
        return ROLE_VELOCITY;
    return op_is_sinusoid(node->op) ? ROLE_TURN : ROLE_POSITION;
}

static Role highest_role(const Simplifier *simplifier, Polynomial sum) {
    Role highest = ROLE_FIXED;
    for (int i = 0; i < sum.count; i++) {
        for (int k = 0; k < sum.terms[i].count; k++) {
            const Role role = role_of(simplifier, sum.terms[i].factors[k].atom);
            if (role > highest) highest = role;
        }
    }
    return highest;
}

static Polynomial expansion_at(const Simplifier *simplifier, ExprId id) {
    return simplifier->expansions[expr_position(simplifier->nodes, id)];
}

static int degree(const Term *term) {
    int sum = 0;
    for (int k = 0; k < term->count; k++)
        sum += term->factors[k].power;
    return sum;
}

static bool multiply(Simplifier *simplifier, Polynomial a, Polynomial b, Polynomial *product) {
    const long size = (long)a.count * b.count;
    const bool both_sums = a.count > 1 && b.count > 1;
    if (size > LARGEST_PRODUCT || (both_sums && highest_role(simplifier, a) != ROLE_VELOCITY &&
                                   highest_role(simplifier, b) != ROLE_VELOCITY)) {
        return false;
    }
    simplifier->effort -= size;
    for (int i = 0; i < size; i++) {
        const Term *left = &a.terms[i / b.count];
        const Term *right = &b.terms[i % b.count];
        if (!isnormal(left->coefficient * right->coefficient) ||
            degree(left) + degree(right) > HIGHEST_DEGREE)
            return false;
    }
    *product = polynomial_multiply(&simplifier->algebra, a, b);
    return true;
}

static Polynomial as_it_is(Simplifier *simplifier, ExprId id) {
    const Node *node = &simplifier->graph->nodes[id];
    return node->op == OP_CONST && isfinite(node->value)
               ? polynomial_of_number(&simplifier->algebra, node->value)
               : polynomial_of_atom(&simplifier->algebra, id);
}

static bool open_node(Simplifier *simplifier, Node node, Polynomial *result) {
    if (node.op < OP_NEG || node.op > OP_POW || simplifier->effort < 0) return false;
    Graph *graph = simplifier->graph;
    const Polynomial a = expansion_at(simplifier, node.operand[0]);
    simplifier->effort -= a.count;
    if (node.op == OP_NEG) {
        *result = polynomial_add(&simplifier->algebra, (Polynomial){0}, -1, a);
        return true;
    }
    const Polynomial b = expansion_at(simplifier, node.operand[1]);
    switch (node.op) {
    case OP_MUL: return multiply(simplifier, a, b, result);
    case OP_DIV:
        return multiply(simplifier, a,
                        as_it_is(simplifier, expr_div(graph, EXPR_ONE, node.operand[1])), result);
    case OP_POW:
        return node.operand[1] == expr_const(graph, 2) && multiply(simplifier, a, a, result);
    default:
        simplifier->effort -= b.count;
        *result = polynomial_add(&simplifier->algebra, a, node.op == OP_ADD ? 1 : -1, b);
        return result->count <= 1 || highest_role(simplifier, *result) >= ROLE_TURN;
    }
}

static void count_reader(Simplifier *simplifier, ExprId id, int change) {
    const int position = id == EXPR_NONE ? -1 : expr_position(simplifier->nodes, id);
    if (position < 0) return;
    simplifier->readers[position] += change;
    if (simplifier->readers[position] == 0) free((Term *)simplifier->expansions[position].terms);
}

// In one block, with the factors behind the terms.
static Polynomial on_the_heap(Polynomial sum) {
    size_t bytes = (size_t)sum.count * sizeof(Term);
    for (int i = 0; i < sum.count; i++)
        bytes += (size_t)sum.terms[i].count * sizeof(AtomPower);
    Term *terms = heap_resize(NULL, bytes, 1);
    AtomPower *factors = (AtomPower *)(terms + sum.count);
    for (int i = 0; i < sum.count; i++) {
        terms[i] = sum.terms[i];
        terms[i].factors = factors;
        for (int k = 0; k < terms[i].count; k++)
            *factors++ = sum.terms[i].factors[k];
    }
    return (Polynomial){terms, sum.count};
}

// Keeping every node's terms would take memory that grows with the cube of a chain's length.
static void expand_nodes(Simplifier *simplifier) {
    const ExprList nodes = simplifier->nodes;
    for (int i = 0; i < 3 * nodes.count; i++) {
        count_reader(simplifier, simplifier->graph->nodes[nodes.ids[i / 3]].operand[i % 3], 1);
    }
    for (int i = 0; i < nodes.count; i++) {
        const Node node = simplifier->graph->nodes[nodes.ids[i]];
        Polynomial sum = {0};
        if (!open_node(simplifier, node, &sum)) sum = as_it_is(simplifier, nodes.ids[i]);
        // The cells of a table have no reader here.
        if (simplifier->readers[i] > 0) simplifier->expansions[i] = on_the_heap(sum);
        if (i % NODES_PER_SCRATCH == 0) arena_free(&simplifier->scratch);
        for (int k = 0; k < 3; k++) {
            count_reader(simplifier, node.operand[k], -1);
        }
    }
    arena_free(&simplifier->scratch);
}

static Op function_of(Algebra *algebra, AtomId atom) {
    const Node *node = &((Graph *)algebra->context)->nodes[atom];
    return node->uses & USES_MOTION ? node->op : OP_CONST;
}

static AtomId cofunction_of(Algebra *algebra, AtomId atom) {
    Graph *graph = algebra->context;
    const Node node = graph->nodes[atom];
    return expr_unary(graph, node.op == OP_SIN ? OP_COS : OP_SIN, node.operand[0]);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void list_angles(Algebra *algebra, ExprId id, double sign, Term **parts, int *count,
                        int depth) {
    const Node node = ((Graph *)algebra->context)->nodes[id];
    const bool opens = node.op == OP_ADD || node.op == OP_SUB || node.op == OP_NEG;
    if (!opens || depth == DEEPEST_ANGLE || *count > 4 * DEEPEST_ANGLE) {
        *ARENA_PUSH(algebra->arena, *parts, *count) =
            term_times_atom(algebra, (Term){.coefficient = sign}, id, 1);
        return;
    }
    list_angles(algebra, node.operand[0], node.op == OP_NEG ? -sign : sign, parts, count,
                depth + 1);
    if (node.op == OP_NEG) return;
    list_angles(algebra, node.operand[1], node.op == OP_SUB ? -sign : sign, parts, count,
                depth + 1);
}

// Always spelt the same way.
static Term function_of_sum(Algebra *algebra, Op op, AtomId a, double sign, AtomId b) {
    Graph *graph = algebra->context;
    Term *listed = NULL;
    int count = 0;
    list_angles(algebra, graph->nodes[a].operand[0], 1, &listed, &count, 0);
    list_angles(algebra, graph->nodes[b].operand[0], sign, &listed, &count, 0);
    const Polynomial parts = polynomial_collect(algebra, listed, count);
    const bool mirrored = parts.count > 0 && parts.terms[0].coefficient < 0;
    ExprId angle = EXPR_ZERO;
    for (const Term *part = parts.terms; part < parts.terms + parts.count; part++) {
        const ExprId size = expr_mul(graph, expr_const(graph, fabs(part->coefficient)),
                                     (ExprId)part->factors->atom);
        angle =
            expr_binary(graph, (part->coefficient < 0) != mirrored ? OP_SUB : OP_ADD, angle, size);
    }
    const ExprId value = expr_unary(graph, op, angle);
    Term term = {.coefficient = op == OP_SIN && mirrored ? -1 : 1};
    if (!expr_is_const(graph, value)) return term_times_atom(algebra, term, value, 1);
    term.coefficient *= graph->nodes[value].value;
    return term;
}

static const Trigonometry OF_NODES = {function_of, cofunction_of, function_of_sum};

// A term as sign*constant*shape*motion.
typedef struct Parts {
    ExprId motion, shape, constant;
    bool negative;
} Parts;

static Parts parts_of(Simplifier *simplifier, const Term *term) {
    Graph *graph = simplifier->graph;
    Parts parts = {EXPR_ONE, EXPR_ONE, expr_const(graph, fabs(term->coefficient)),
                   term->coefficient < 0};
    for (int k = 0; k < term->count; k++) {
        const Role role = role_of(simplifier, term->factors[k].atom);
        ExprId *part = role == ROLE_VELOCITY ? &parts.motion
                       : role == ROLE_FIXED  ? &parts.constant
                                             : &parts.shape;
        for (int n = 0; n < term->factors[k].power; n++)
            *part = expr_mul(graph, *part, (ExprId)term->factors[k].atom);
    }
    return parts;
}

static int parts_order(const void *a, const void *b) {
    const Parts *first = a;
    const Parts *second = b;
    if (first->motion != second->motion) return first->motion - second->motion;
    if (first->shape != second->shape) return first->shape - second->shape;
    return first->constant - second->constant;
}

// Takes the terms that differ only in their constants. The sign stays outside, so that the
// equations of two bodies share the term that couples them.
static ExprId take_like_terms(Graph *graph, const Parts **next, const Parts *end) {
    const Parts first = **next;
    ExprId constant = EXPR_ZERO;
    for (; *next < end && (*next)->motion == first.motion && (*next)->shape == first.shape;
         ++*next) {
        const Op op = (*next)->negative == first.negative ? OP_ADD : OP_SUB;
        constant = expr_binary(graph, op, constant, (*next)->constant);
    }
    const ExprId size = expr_mul(graph, constant, first.shape);
    return first.negative ? expr_neg(graph, size) : size;
}

// As a sum over the products of velocities, which is the form of Christoffel's symbols.
static ExprId write_out(Simplifier *simplifier, Polynomial sum) {
    Graph *graph = simplifier->graph;
    Parts *parts = ARENA_NEW(&simplifier->arena, Parts, sum.count);
    for (int i = 0; i < sum.count; i++) {
        parts[i] = parts_of(simplifier, &sum.terms[i]);
    }
    qsort(parts, (size_t)sum.count, sizeof(Parts), parts_order);
    ExprId total = EXPR_ZERO;
    for (const Parts *next = parts, *end = parts + sum.count; next < end;) {
        const ExprId motion = next->motion;
        ExprId factor = EXPR_ZERO;
        while (next < end && next->motion == motion) {
            factor = expr_add(graph, factor, take_like_terms(graph, &next, end));
        }
        total = expr_add(graph, total, expr_mul(graph, factor, motion));
    }
    return total;
}

static ExprId without_rates(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    (void)context;
    return graph->nodes[original].op == OP_RATE ? EXPR_ZERO : rebuilt;
}

// What an evaluation needs.
typedef struct Cost {
    int nodes;          // of the forces, and of half the mass matrix
    double factorising; // roughly, in nodes
} Cost;

static Cost cost_of(Graph *graph, const ExprId *roots, int count) {
    Arena arena = {0};
    Cost cost = {0};
    const Partials mass = expr_partials(graph, &arena, roots, count, OP_RATE);
    ExprId *needed = ARENA_NEW(&arena, ExprId, count + mass.count);
    memcpy(needed, roots, (size_t)count * sizeof(ExprId));
    expr_rewrite(graph, needed, count, USES_RATE, without_rates, NULL);
    for (int e = 0, first = 0; e < mass.count; e++) {
        if (mass.entries[e].root != mass.entries[first].root) first = e;
        if (e - first > mass.entries[e].root) continue;
        needed[count + e] = mass.entries[e].value;
        cost.factorising += e - first;
    }
    cost.nodes = expr_reachable(graph, &arena, needed, count + mass.count, USES_MOTION).count;
    arena_free(&arena);
    return cost;
}

// Written out, a system of equations also has the shorter Jacobian.
static bool is_better(Cost written_out, Cost as_it_is, int count) {
    const double handicap = count > 1 ? 1.25 : 1;
    return written_out.nodes + written_out.factorising <
           handicap * (as_it_is.nodes + as_it_is.factorising);
}

void expr_simplify(Graph *graph, ExprId *roots, int count, const bool *is_velocity) {
    Simplifier simplifier = {.graph = graph, .is_velocity = is_velocity};
    simplifier.algebra = (Algebra){&simplifier.scratch, LONG_MAX, .context = graph};
    Arena *arena = &simplifier.arena;
    simplifier.nodes = expr_reachable(graph, arena, roots, count, 0);
    simplifier.expansions = ARENA_NEW(arena, Polynomial, simplifier.nodes.count);
    simplifier.readers = ARENA_NEW(arena, int, simplifier.nodes.count);
    for (int i = 0; i < count; i++) {
        count_reader(&simplifier, roots[i], 1);
    }
    const Cost cost = cost_of(graph, roots, count);
    simplifier.effort =
        LEAST_EFFORT + (long)EFFORT_PER_NODE * (cost.nodes + simplifier.nodes.count);
    expand_nodes(&simplifier);
    ExprId *shorter = ARENA_NEW(arena, ExprId, count);
    for (int i = 0; i < count; i++) {
        if (simplifier.effort >= 0) {
            const Polynomial sum = polynomial_join_angles(&simplifier.algebra, &OF_NODES,
                                                          IDENTITY_PYTHAGORAS | IDENTITY_ADDITION,
                                                          expansion_at(&simplifier, roots[i]));
            shorter[i] = write_out(&simplifier, sum);
        }
        count_reader(&simplifier, roots[i], -1);
        arena_free(&simplifier.scratch);
    }
    const bool cheaper =
        simplifier.effort >= 0 && is_better(cost_of(graph, shorter, count), cost, count);
    for (int i = 0; cheaper && i < count; i++) {
        roots[i] = shorter[i];
    }
    arena_free(arena);
}
