#include "design/ranges.h"

#include "design/boxes.h"
#include "expr/evaluate.h"
#include "expr/walk.h"

#include <inttypes.h>
#include <math.h>

// One condition, tried only along the extents that it depends on.
typedef struct RangeProbe {
    const Design *design;
    const ValidRange *range;
    Evaluator *evaluator;
    bool *uses_axis;
    bool *uses_extent;
    unsigned corners; // of the searched ranges that it depends on
    double *values;
    double *si;
} RangeProbe;

static RangeProbe probe_new(const Design *design, const ValidRange *range, Arena *arena) {
    const Study *study = design->study;
    const Graph *graph = study->model->graph;
    RangeProbe probe = {
        .design = design,
        .range = range,
        .evaluator = evaluator_new(graph, arena, &range->condition, 1),
        .uses_axis = ARENA_NEW(arena, bool, study->axis_count),
        .uses_extent = ARENA_NEW(arena, bool, design->extent_count),
        .corners = 1,
        .values = ARENA_NEW(arena, double, study->axis_count),
        .si = ARENA_NEW(arena, double, study->axis_count),
    };
    const ExprList nodes = expr_reachable(graph, arena, &range->condition, 1, USES_PARAMETER);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (node->op == OP_PARAMETER) probe.uses_axis[node->index] = true;
        if (node->op != OP_CELL && node->op != OP_FIND) continue;
        // A table's cells may be formulas of any parameter.
        for (int axis = 0; axis < study->axis_count; axis++)
            probe.uses_axis[axis] = true;
    }
    for (int axis = 0; axis < study->axis_count; axis++) {
        if (!probe.uses_axis[axis]) continue;
        if (design->extent_of[axis] < 0) {
            probe.corners *= 2;
        } else {
            probe.uses_extent[design->extent_of[axis]] = true;
        }
    }
    return probe;
}

// Leaves the values that it tried last in the probe.
static bool holds_in_run(void *context, uint64_t run) {
    RangeProbe *probe = context;
    const Design *design = probe->design;
    design_values(design, run, probe->values);
    for (unsigned corner = 0; corner < probe->corners; corner++) {
        unsigned sides = corner;
        for (int i = 0; i < design->searched_count; i++) {
            const int index = design->searched[i];
            if (!probe->uses_axis[index]) continue;
            const Axis *axis = &design->study->axes[index];
            probe->values[index] = sides % 2 ? axis->b : axis->a;
            sides /= 2;
        }
        design_to_si(design, probe->values, probe->si);
        double truth = 0;
        evaluator_run(probe->evaluator, &(Leaves){.parameter = probe->si}, &truth);
        if (truth == 0 || isnan(truth)) return false;
    }
    return true;
}

static bool refuse(const RangeProbe *probe, uint64_t run, Diagnostics *diag) {
    const Study *study = probe->design->study;
    Text values = {0};
    for (int i = 0; i < study->axis_count; i++) {
        if (!probe->uses_axis[i]) continue;
        const Axis *axis = &study->axes[i];
        text_printf(&values, "%s%s = %.10g%s%s", values.length ? ", " : "", axis->name,
                    probe->values[i], *axis->unit.text ? " " : "", axis->unit.text);
    }
    if (values.length == 0) {
        diag_error(diag, probe->range->span, "the parameters are outside the valid range '%s'",
                   probe->range->text);
    } else {
        diag_error(diag, probe->range->span, "run %" PRIu64 " (%s) is outside the valid range '%s'",
                   run, text_string(&values), probe->range->text);
    }
    text_free(&values);
    return false;
}

static bool check_range(const Design *design, const ValidRange *range, Arena *arena,
                        Diagnostics *diag) {
    RangeProbe probe = probe_new(design, range, arena);
    const uint64_t run = first_run_outside(
        design, &(RunCondition){range->condition, probe.uses_extent, holds_in_run, &probe});
    return run == 0 || holds_in_run(&probe, run) || refuse(&probe, run, diag);
}

bool check_valid_ranges(const Design *design, Diagnostics *diag) {
    Arena arena = {0};
    bool valid = true;
    for (int i = 0; i < design->study->range_count; i++) {
        valid = check_range(design, &design->study->ranges[i], &arena, diag) && valid;
    }
    arena_free(&arena);
    return valid;
}

bool axes_share_search(const Axis *a, const Axis *b) {
    return a == b ||
           (a->kind != AXIS_BOUNDARY && a->kind == b->kind && a->objective == b->objective);
}

bool check_search_depth(const Design *design, Diagnostics *diag) {
    const Axis *axes = design->study->axes;
    int depth = 0;
    for (int i = 0; i < design->searched_count; i++) {
        const Axis *axis = &axes[design->searched[i]];
        if (i == (axis->kind == AXIS_FIT ? FIT_AXIS_LIMIT : SEARCH_AXIS_LIMIT)) {
            return diag_error(diag, axis->span, "at most %d parameters can be %s at once", i,
                              axis->kind == AXIS_FIT ? "fitted" : "searched");
        }
        int first = 0;
        while (!axes_share_search(&axes[design->searched[first]], axis))
            first++;
        if (first == i && ++depth > SEARCH_DEPTH_LIMIT) {
            return diag_error(diag, axis->span,
                              "at most %d searches can stand inside one another; axes are "
                              "optimised together only if they have the same formula",
                              SEARCH_DEPTH_LIMIT);
        }
    }
    return true;
}
