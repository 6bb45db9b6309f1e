#include "expr/interval.h"

#include "expr/ops.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <math.h>

static const double ENDS[] = {-3, -2, -1, -0.4, 0, 0.3, 1, 2, 3};
enum { END_COUNT = sizeof ENDS / sizeof *ENDS, BOXES = END_COUNT * END_COUNT, PARTS = 4 };

static Enclosure box(int index) {
    const double a = ENDS[index % END_COUNT];
    const double b = ENDS[index / END_COUNT];
    return (Enclosure){fmin(a, b), fmax(a, b)};
}

static double inside(Enclosure x, int part) {
    return part == PARTS ? x.high : x.low + (x.high - x.low) * part / PARTS;
}

static bool encloses(Op op, const Enclosure of[2], Enclosure bounds) {
    for (int i = 0; i <= PARTS; i++) {
        for (int k = 0; k <= PARTS; k++) {
            const double value = op_value(op, inside(of[0], i), inside(of[1], k), 0);
            if (!(value >= bounds.low && value <= bounds.high)) return false;
        }
    }
    return true;
}

Test(interval, every_operation_stays_within_its_bounds) {
    Graph *graph = graph_new();
    const ExprId a = expr_leaf(graph, OP_PARAMETER, 0);
    const ExprId b = expr_leaf(graph, OP_PARAMETER, 1);
    int bounded = 0;
    for (Op op = OP_NEG; op <= OP_OR; op++) {
        const bool is_unary = OP_FUNCTIONS[op].unary;
        const ExprId id = is_unary ? expr_unary(graph, op, a) : expr_binary(graph, op, a, b);
        const ExprList nodes = expr_reachable(graph, test_arena(), &id, 1, 0);
        Enclosure *room = ARENA_NEW(test_arena(), Enclosure, nodes.count);
        for (int i = 0; i < (is_unary ? BOXES : BOXES * BOXES); i++) {
            const Enclosure of[2] = {box(i % BOXES), box(i / BOXES)};
            const Enclosure bounds = expr_enclose(graph, nodes, of, room);
            bounded += !isnan(bounds.low);
            if (!isnan(bounds.low) && !encloses(op, of, bounds))
                cr_assert_fail("operation %d, box %d", op, i);
        }
    }
    cr_expect_gt(bounded, 10 * BOXES * BOXES);
    graph_free(graph);
}
