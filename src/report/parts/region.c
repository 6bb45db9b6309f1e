#include "report/parts/region.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

enum {
    AXES_NAMED = 8,
    MOST_CUTS = 2,    // in depth
    CUT_SAMPLE = 256, // of the runs, to choose a cut by
};
// A box that takes more than this share of the design says little, and is cut in two if the parts
// take no more than the second share of it.
static const double VAGUE_BOX = 0.5, WORTH_A_CUT = 0.6;
// Drawn values seldom reach the very ends of their range.
static const double DRAWN_SLACK = 0.05;

typedef struct Members {
    const Row **rows;
    size_t count;
} Members;

typedef struct AxisSpace {
    const Survey *survey;
    int axis_count;
    Scale *ranges; // by axis
    Arena *arena;
} AxisSpace;

static const char *box_text(const AxisSpace *space, const Interval *box) {
    const Survey *survey = space->survey;
    const double slack = survey->is_grid ? 0 : DRAWN_SLACK;
    const char *text = NULL;
    for (int a = 0, named = 0; a < space->axis_count && named < AXES_NAMED; a++) {
        const Interval range = box[a];
        const Scale *whole = &space->ranges[a];
        const bool from_start = range.low == whole->low || scale_share(whole, range.low) < slack;
        const bool to_end =
            range.high == whole->high || scale_share(whole, range.high) > 1 + 1e-9 - slack;
        if ((from_start && to_end) || !(range.low <= range.high)) continue;
        const char *low = variable_figure(survey, a, range.low);
        const char *high = variable_figure(survey, a, range.high);
        const char *span = arena_printf(survey->arena, "from %s to %s", low, high);
        if (from_start) span = arena_printf(survey->arena, "≤ %s", high);
        if (to_end) span = arena_printf(survey->arena, "≥ %s", low);
        if (range.low == range.high) span = arena_printf(survey->arena, "= %s", low);
        const Axis *axis = &survey->study->axes[a];
        text = arena_printf(survey->arena, "%s%s%s %s%s%s", text ? text : "", text ? ", " : "",
                            axis->name, span, *axis->unit.text ? " " : "", axis->unit.text);
        named++;
    }
    return text ? text : "over the whole range of each axis, but not everywhere";
}

// The share of the design that a box takes. A single level has the width of a step.
static double box_share(const AxisSpace *space, const Interval *box) {
    const Survey *survey = space->survey;
    double share = 1;
    for (const Factor *f = survey->factors; f < survey->factors + survey->factor_count; f++) {
        if (f->variable < 0) continue;
        const Scale *whole = &space->ranges[f->variable];
        const double step = 1 / ((double)f->level_count - 1);
        share *= (scale_share(whole, box[f->variable].high) -
                  scale_share(whole, box[f->variable].low) + step) /
                 (1 + step);
    }
    return share;
}

static Interval *empty_box(const AxisSpace *space) {
    Interval *box = ARENA_NEW(space->arena, Interval, space->axis_count);
    for (int a = 0; a < space->axis_count; a++) {
        box[a] = (Interval){INFINITY, -INFINITY};
    }
    return box;
}

static void widen_box(const AxisSpace *space, Interval *box, const Row *row) {
    for (int a = 0; a < space->axis_count; a++) {
        box[a] =
            (Interval){fmin(box[a].low, row->parameters[a]), fmax(box[a].high, row->parameters[a])};
    }
}

// Runs below `value` on the axis go into one box, and the others into another.
typedef struct Cut {
    int axis;
    double value;
    double share; // of the design that the two boxes take
} Cut;

static void try_cuts(const AxisSpace *space, Members members, int axis, Cut *best) {
    const size_t count = members.count < CUT_SAMPLE ? members.count : CUT_SAMPLE;
    const Row *rows[CUT_SAMPLE];
    double values[CUT_SAMPLE] = {0}, below[CUT_SAMPLE];
    size_t order[CUT_SAMPLE];
    for (size_t i = 0; i < count; i++) {
        rows[i] = members.rows[i * members.count / count];
        values[i] = rows[i]->parameters[axis];
    }
    gsl_sort_index(order, values, 1, count);
    Interval *box = empty_box(space);
    for (size_t i = 0; i < count; i++) {
        widen_box(space, box, rows[order[i]]);
        below[i] = box_share(space, box);
    }
    box = empty_box(space);
    for (size_t i = count; i-- > 1;) {
        widen_box(space, box, rows[order[i]]);
        const double share = below[i - 1] + box_share(space, box);
        const double low = values[order[i - 1]], high = values[order[i]];
        if (low < high && share < best->share) *best = (Cut){axis, low / 2 + high / 2, share};
    }
}

static Interval *box_of(const AxisSpace *space, Members members) {
    Interval *box = empty_box(space);
    for (size_t i = 0; i < members.count; i++) {
        widen_box(space, box, members.rows[i]);
    }
    return box;
}

static const char *boxes_text(const AxisSpace *space, Members members, int cuts) {
    const Survey *survey = space->survey;
    const Interval *box = box_of(space, members);
    const double worthwhile = WORTH_A_CUT * box_share(space, box);
    Cut cut = {.axis = -1, .share = worthwhile};
    for (int f = 0; f < survey->factor_count && cuts > 0; f++) {
        if (survey->factors[f].variable >= 0)
            try_cuts(space, members, survey->factors[f].variable, &cut);
    }
    if (cut.axis < 0) return box_text(space, box);
    Members sides[2];
    for (int above = 0; above < 2; above++) {
        Members *side = &sides[above];
        *side = (Members){ARENA_NEW(space->arena, const Row *, members.count), 0};
        for (size_t i = 0; i < members.count; i++) {
            if ((members.rows[i]->parameters[cut.axis] >= cut.value) == above)
                side->rows[side->count++] = members.rows[i];
        }
    }
    // The sample may have missed runs that fill the gap.
    if (!(box_share(space, box_of(space, sides[0])) + box_share(space, box_of(space, sides[1])) <
          worthwhile)) {
        return box_text(space, box);
    }
    const char *first = boxes_text(space, sides[0], cuts - 1);
    return arena_printf(survey->arena, "%s; or %s", first, boxes_text(space, sides[1], cuts - 1));
}

// Those that the report has at hand.
static Members find_members(const Draft *draft, RunSet set, Arena *arena) {
    const Survey *survey = &draft->survey;
    const size_t count = survey->row_count + (size_t)draft->listed_failures;
    Members members = {ARENA_NEW(arena, const Row *, count), 0};
    for (size_t r = 0; r < count; r++) {
        const Row *row =
            r < survey->row_count ? &survey->rows[r] : draft->listed[r - survey->row_count];
        if (set.holds(row, set.index)) members.rows[members.count++] = row;
    }
    return members;
}

const char *region_text(const Draft *draft, RunSet set) {
    if (set.region->count == draft->statistics->runs) return "everywhere";
    Arena scratch = {0};
    const int axis_count = draft->study->axis_count;
    const AxisSpace space = {&draft->survey, axis_count, ARENA_NEW(&scratch, Scale, axis_count),
                             &scratch};
    for (int a = 0; a < axis_count; a++) {
        space.ranges[a] = variable_scale(&draft->survey, a);
        space.ranges[a].low = draft->statistics->axes[a].min;
        space.ranges[a].high = draft->statistics->axes[a].max;
    }
    Members members = {0};
    if (axis_count <= AXES_NAMED && box_share(&space, set.region->axes) > VAGUE_BOX)
        members = find_members(draft, set, &scratch);
    const char *text = members.count == set.region->count ? boxes_text(&space, members, MOST_CUTS)
                                                          : box_text(&space, set.region->axes);
    arena_free(&scratch);
    return text;
}
