#include "design/boxes.h"

#include "expr/interval.h"

#include <math.h>

// A box of so few runs is cheaper to try run by run than to split.
enum { SMALLEST_BOX = 64 };

typedef struct BoxSearch {
    const Design *design;
    const RunCondition *condition;
    ExprList nodes;
    Enclosure *parameters, *enclosures;
    uint64_t *first, *last, *places; // by extent
    uint64_t found;
} BoxSearch;

static Enclosure between(double a, double b) {
    return (Enclosure){fmin(a, b), fmax(a, b)};
}

// In the axis's unit.
static Enclosure axis_within_box(const BoxSearch *search, int index) {
    const Axis *axis = &search->design->study->axes[index];
    if (axis_is_sampled(axis)) {
        Enclosure reach;
        axis_reach(axis, &reach.low, &reach.high);
        return reach;
    }
    if (axis_is_searched(axis)) return between(axis->a, axis->b);
    const uint64_t first = search->first[search->design->extent_of[index]];
    const uint64_t last = search->last[search->design->extent_of[index]];
    Enclosure all = between(axis_value(axis, first), axis_value(axis, last));
    for (uint64_t i = first; axis->values && i < last; i++)
        all = (Enclosure){fmin(all.low, axis->values[i]), fmax(all.high, axis->values[i])};
    return all;
}

static bool box_is_clear(const BoxSearch *search) {
    const Study *study = search->design->study;
    const Graph *graph = study->model->graph;
    for (int i = 0; i < search->nodes.count; i++) {
        const Node *node = &graph->nodes[search->nodes.ids[i]];
        if (node->op != OP_PARAMETER) continue;
        const Unit *unit = &study->axes[node->index].unit;
        const Enclosure own = axis_within_box(search, node->index);
        search->parameters[node->index] =
            between(unit_to_si(unit, own.low), unit_to_si(unit, own.high));
    }
    return enclosure_is_true(
        expr_enclose(graph, search->nodes, search->parameters, search->enclosures));
}

static void try_each_run(BoxSearch *search) {
    const int count = search->design->extent_count;
    for (int e = 0; e < count; e++)
        search->places[e] = search->first[e];
    for (int e = 0; e >= 0;) {
        const uint64_t run = design_run_at(search->design, search->places);
        if (run >= search->found) return;
        if (!search->condition->holds(search->condition->context, run)) search->found = run;
        for (e = count - 1; e >= 0 && search->places[e]++ == search->last[e]; e--)
            search->places[e] = search->first[e];
    }
}

static void search_box(BoxSearch *search) {
    const Design *design = search->design;
    if (design_run_at(design, search->first) >= search->found || box_is_clear(search)) return;
    uint64_t runs = 1;
    uint64_t most = 1;
    int longest = -1;
    for (int e = 0; e < design->extent_count; e++) {
        const uint64_t count = search->last[e] - search->first[e] + 1;
        runs *= count;
        // Half of the samples spread as widely as all.
        if (count <= most || design->extents[e].kind == EXTENT_SAMPLES) continue;
        most = count;
        longest = e;
    }
    if (longest < 0 || runs <= SMALLEST_BOX) {
        try_each_run(search);
        return;
    }
    const uint64_t first = search->first[longest];
    search->last[longest] = first + most / 2 - 1;
    search_box(search);
    search->first[longest] = first + most / 2;
    search->last[longest] = first + most - 1;
    search_box(search);
    search->first[longest] = first;
}

uint64_t first_run_outside(const Design *design, const RunCondition *condition) {
    Arena arena = {0};
    const ExprList nodes =
        expr_reachable(design->study->model->graph, &arena, &condition->formula, 1, 0);
    BoxSearch search = {.design = design,
                        .condition = condition,
                        .nodes = nodes,
                        .parameters = ARENA_NEW(&arena, Enclosure, design->study->axis_count),
                        .enclosures = ARENA_NEW(&arena, Enclosure, nodes.count),
                        .first = ARENA_NEW(&arena, uint64_t, design->extent_count),
                        .last = ARENA_NEW(&arena, uint64_t, design->extent_count),
                        .places = ARENA_NEW(&arena, uint64_t, design->extent_count),
                        .found = UINT64_MAX};
    for (int e = 0; e < design->extent_count; e++)
        search.last[e] = condition->uses_extent[e] ? design->extents[e].count - 1 : 0;
    search_box(&search);
    arena_free(&arena);
    return search.found == UINT64_MAX ? 0 : search.found;
}
