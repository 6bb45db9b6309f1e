// One study from those of its shapes. A formula of results becomes a choice among theirs, which
// falls away where they agree.
#include "base/index_table.h"
#include "base/missing.h"
#include "expr/walk.h"
#include "read/study/shapes.h"
#include "read/study/stages.h"
#include "study/overall.h"
#include "study/plot.h"

#include <math.h>
#include <string.h>

typedef struct Joining {
    Study *whole;
    Graph *graph;
    Arena scratch;
    const ModelShapes *shapes;
    int shape;       // that is being joined
    ExprId in_shape; // whether a run has it
    ExprId *results; // what stands for its results in the whole, where that is not the same leaf
    NameMap measures, checks, plots; // of int
    int first_of_fit, own_measure_count;
} Joining;

static ExprId imported(const Joining *joining, ExprId formula) {
    if (formula == EXPR_NONE) return formula;
    if (joining->shape > 0) {
        const Study *own = joining->shapes->items[joining->shape].study;
        formula = expr_import(joining->graph, own->model->graph, formula);
    }
    expr_substitute(joining->graph, &formula, 1, OP_RESULT, joining->results);
    return formula;
}

static void choose(const Joining *joining, ExprId *whole, ExprId own) {
    if (*whole == own) return;
    Graph *graph = joining->graph;
    const ExprId none = expr_const(graph, NAN);
    *whole = joining->shape == 0
                 ? own
                 : expr_select(graph, joining->in_shape, own == EXPR_NONE ? none : own,
                               *whole == EXPR_NONE ? none : *whole);
}

static void join(const Joining *joining, ExprId *whole, ExprId own) {
    choose(joining, whole, imported(joining, own));
}

static int place_of(const NameMap *places, const char *name) {
    const int *place = names_find(places, name);
    return place ? *place : -1;
}

static void put_place(Joining *joining, NameMap *places, const char *name, int place) {
    names_put(&joining->scratch, places, name,
              arena_copy(&joining->scratch, &place, 1, sizeof place));
}

// Room for one more in a list that may have been made to size.
#define APPEND(arena, list, count)                                                                 \
    ((list) = memcpy(arena_alloc((arena), (size_t)(count) + 1, sizeof *(list)),                    \
                     (list) ? (const void *)(list) : "", (size_t)(count) * sizeof *(list)),        \
     &(list)[(count)++])

static void join_measures(Joining *joining, const Study *own) {
    Study *whole = joining->whole;
    const ExprId missing = expr_const(joining->graph, missing_value());
    for (int m = 0; m < own->measure_count; m++) {
        if (place_of(&joining->measures, own->measures[m].name) >= 0) continue;
        put_place(joining, &joining->measures, own->measures[m].name,
                  own == whole ? m : whole->measure_count);
        if (own == whole) continue;
        if (whole->fit) {
            lower_error(&whole->reader->lowerer, whole->axes[joining->shapes->axes[0]].span,
                        "with [data], the largest model must have every measure, and it lacks '%s'",
                        own->measures[m].name);
        }
        BaselinePlan *baseline = whole->verification.baseline;
        int count = whole->measure_count;
        if (baseline)
            *APPEND(&whole->arena, baseline->measures, count) =
                own->verification.baseline->measures[m];
        Measure *added = APPEND(&whole->arena, whole->measures, whole->measure_count);
        *added = own->measures[m];
        added->value = missing;
    }
    bool *has = ARENA_NEW(&joining->scratch, bool, whole->measure_count);
    for (int m = 0; m < own->measure_count; m++) {
        const int place = place_of(&joining->measures, own->measures[m].name);
        join(joining, &whole->measures[place].value, own->measures[m].value);
        has[place] = true;
    }
    for (int m = 0; m < whole->measure_count; m++) {
        if (!has[m]) choose(joining, &whole->measures[m].value, missing);
    }
}

static void join_check(const Joining *joining, Check *whole, const Check *own) {
    join(joining, &whole->condition, own->condition);
    join(joining, &whole->where, own->where);
    join(joining, &whole->margin, own->margin);
    join(joining, &whole->value, own->value);
    join(joining, &whole->reference, own->reference);
    for (int p = 0; p < whole->part_count; p++) {
        const bool has = own->part_count == whole->part_count;
        join(joining, &whole->parts[p].value, has ? own->parts[p].value : EXPR_NONE);
        join(joining, &whole->parts[p].reference, has ? own->parts[p].reference : EXPR_NONE);
    }
}

static void join_checks(Joining *joining, const Study *own) {
    Study *whole = joining->whole;
    for (int c = 0; c < own->check_count; c++) {
        const Check *check = &own->checks[c];
        if (place_of(&joining->checks, check->name) >= 0) continue;
        put_place(joining, &joining->checks, check->name, own == whole ? c : whole->check_count);
        if (own == whole) continue;
        *APPEND(&whole->arena, whole->checks, whole->check_count) =
            (Check){check->name,        check->text, EXPR_ONE,  EXPR_ZERO,
                    EXPR_NONE,          EXPR_NONE,   EXPR_NONE, .is_close = check->is_close,
                    .unit = check->unit};
    }
    bool *has = ARENA_NEW(&joining->scratch, bool, whole->check_count);
    for (int c = 0; c < own->check_count; c++) {
        const int place = place_of(&joining->checks, own->checks[c].name);
        join_check(joining, &whole->checks[place], &own->checks[c]);
        has[place] = true;
    }
    for (int c = 0; c < whole->check_count; c++) {
        if (!has[c]) choose(joining, &whole->checks[c].where, EXPR_ZERO);
    }
}

static void join_axes_and_plots(Joining *joining, const Study *own) {
    Study *whole = joining->whole;
    for (int a = 0; a < whole->axis_count; a++) {
        join(joining, &whole->axes[a].objective, own->axes[a].objective);
        join(joining, &whole->axes[a].where, own->axes[a].where);
        join(joining, &whole->axes[a].margin, own->axes[a].margin);
    }
    for (int p = 0; p < own->plot_count; p++) {
        if (own == whole) put_place(joining, &joining->plots, own->plots[p].name, p);
        const int place = place_of(&joining->plots, own->plots[p].name);
        if (place < 0 || own->plots[p].signal_count == 0) continue;
        join(joining, &whole->plots[place].from.time, own->plots[p].from.time);
        join(joining, &whole->plots[place].until.time, own->plots[p].until.time);
    }
}

// A shape's formulas know the outcome by the numbers of its own events.
static void join_events(Joining *joining, ModelShape *shape) {
    Lowerer *lowerer = &joining->whole->reader->lowerer;
    const Model *model = shape->study->model;
    shape->events = ARENA_NEW(lowerer->arena, int, model->event_count);
    ExprId outcome = lowerer->outcome;
    for (int e = 0; e < model->event_count; e++) {
        const Event *own = &model->events[e];
        int place = joining->shape == 0 ? e : place_of(&lowerer->events, own->name);
        if (place < 0) {
            place = lower_add_event(lowerer, (Event){.name = own->name,
                                                     .period = EXPR_NONE,
                                                     .first = EXPR_NONE,
                                                     .stops = own->stops});
        }
        shape->events[e] = place;
        if (place == e || !own->stops) continue;
        const ExprId is_it = expr_binary(joining->graph, OP_EQUAL, lowerer->outcome,
                                         expr_const(joining->graph, place));
        outcome = expr_select(joining->graph, is_it, expr_const(joining->graph, e), outcome);
    }
    joining->results[RESULT_OUTCOME] = outcome;
}

static ExprId has_shape(const Joining *joining, const double *parameters) {
    Graph *graph = joining->graph;
    ExprId all = EXPR_NONE;
    for (int i = 0; i < joining->shapes->axis_count; i++) {
        const int axis = joining->shapes->axes[i];
        const ExprId same = expr_binary(graph, OP_EQUAL, expr_leaf(graph, OP_PARAMETER, axis),
                                        expr_const(graph, parameters[axis]));
        all = i == 0 ? same : expr_binary(graph, OP_AND, all, same);
    }
    return all;
}

// A range that not every shape has holds only for the runs of those that do.
static void join_ranges(Joining *joining, const double *const *parameters) {
    const ModelShapes *shapes = joining->shapes;
    Study *whole = joining->whole;
    ValidRange *ranges = NULL;
    int count = 0;
    IndexTable holders = {0};
    for (int s = 0; s < shapes->count; s++) {
        joining->shape = s;
        for (int i = 0; i < shapes->items[s].study->range_count; i++) {
            ValidRange *range = &shapes->items[s].study->ranges[i];
            const ExprId condition = imported(joining, range->condition);
            int *held = index_table_entry(&holders, &joining->scratch, condition);
            if (*held == s) ++*held;
        }
    }
    for (int s = 0; s < shapes->count; s++) {
        joining->shape = s;
        const ExprId other = expr_unary(joining->graph, OP_NOT, has_shape(joining, parameters[s]));
        for (int i = 0; i < shapes->items[s].study->range_count; i++) {
            ValidRange range = shapes->items[s].study->ranges[i];
            range.condition = imported(joining, range.condition);
            const bool is_common = index_table_get(&holders, range.condition) == shapes->count;
            if (!is_common)
                range.condition = expr_binary(joining->graph, OP_OR, other, range.condition);
            if (!is_common || s == 0) *ARENA_PUSH(&whole->arena, ranges, count) = range;
        }
    }
    whole->ranges = ranges;
    whole->range_count = count;
}

static void join_files(Study *whole, const Study *own) {
    for (const InputFile *file = own->files; file < own->files + own->file_count; file++) {
        int known = 0;
        while (known < whole->file_count && strcmp(whole->files[known].path, file->path) != 0)
            known++;
        if (known == whole->file_count) reader_add_file(whole->reader, file->path, file->hash);
    }
}

int level_results(const ModelShapes *shapes, int more) {
    int most = 0;
    for (int s = 0; s < shapes->count; s++) {
        if (shapes->items[s].study->result_count > most)
            most = shapes->items[s].study->result_count;
    }
    for (int s = 0; s < shapes->count; s++) {
        Study *own = shapes->items[s].study;
        reader_new_results(own->reader, most + more - own->result_count);
    }
    return most;
}

// The results that a fit fills in move to where no shape has any of its own.
static const Study *begin_shape(Joining *joining, int shape, const double *parameters) {
    const Study *own = joining->shapes->items[shape].study;
    const size_t count = (size_t)joining->whole->result_count;
    joining->shape = shape;
    joining->in_shape = has_shape(joining, parameters);
    joining->results =
        memset(ARENA_NEW(&joining->scratch, ExprId, count), EXPR_NONE, count * sizeof(ExprId));
    for (int i = 0; own->fit && i <= own->axis_count; i++) {
        joining->results[own->fit->rss + i] =
            expr_leaf(joining->graph, OP_RESULT, joining->first_of_fit + i);
    }
    join_events(joining, &joining->shapes->items[shape]);
    return own;
}

static void join_overall_checks(Joining *joining, const Overall *own) {
    Study *whole = joining->whole;
    for (int c = 0; c < whole->overall->check_count; c++) {
        OverallCheck *check = &whole->overall->checks[c];
        if (own->check_count != whole->overall->check_count ||
            own->checks[c].aggregate_count != check->aggregate_count) {
            lower_error(&whole->reader->lowerer, whole->axes[joining->shapes->axes[0]].span,
                        "the statistics in [overall] cannot change with a count that is swept");
            return;
        }
        join(joining, &check->check.where, own->checks[c].check.where);
        for (int a = 0; a < check->aggregate_count; a++) {
            join(joining, &check->aggregates[a].argument, own->checks[c].aggregates[a].argument);
        }
    }
}

static void join_overall(Joining *joining, const double *const *parameters) {
    Study *whole = joining->whole;
    Overall *overall = whole->overall;
    const int first_measure = level_results(joining->shapes, whole->measure_count);
    for (int s = 0; s < joining->shapes->count; s++) {
        const Study *own = begin_shape(joining, s, parameters[s]);
        const int count = s == 0 ? joining->own_measure_count : own->measure_count;
        for (int m = 0; m < count; m++) {
            joining->results[own->overall->first_measure + m] =
                expr_leaf(joining->graph, OP_RESULT,
                          first_measure + place_of(&joining->measures, own->measures[m].name));
        }
        join_overall_checks(joining, own->overall);
    }
    overall->first_measure = first_measure;
    overall_find_results(whole->reader, whole->axes[joining->shapes->axes[0]].span);
}

static void keep_own_entries(ModelShape *shape) {
    Study *own = shape->study;
    shape->measures =
        arena_copy(&own->arena, own->measures, (size_t)own->measure_count, sizeof(Measure));
    shape->checks = arena_copy(&own->arena, own->checks, (size_t)own->check_count, sizeof(Check));
    shape->measure_count = own->measure_count;
    shape->check_count = own->check_count;
}

bool join_shapes(const ModelShapes *shapes, const double *const *parameters) {
    Study *whole = shapes->items[0].study;
    Joining joining = {whole, whole->model->graph, .shapes = shapes,
                       .own_measure_count = whole->measure_count};
    joining.first_of_fit = level_results(shapes, whole->fit ? whole->axis_count + 1 : 0);
    for (int s = 0; s < shapes->count; s++) {
        const Study *own = begin_shape(&joining, s, parameters[s]);
        keep_own_entries(&shapes->items[s]);
        join_measures(&joining, own);
        join_checks(&joining, own);
        join_axes_and_plots(&joining, own);
        if (own != whole) join_files(whole, own);
        shape_list_signals(&shapes->items[s]);
    }
    join_ranges(&joining, parameters);
    if (whole->overall && whole->overall->check_count > 0) join_overall(&joining, parameters);
    if (whole->fit) {
        whole->fit->deviations += joining.first_of_fit - whole->fit->rss;
        whole->fit->rss = joining.first_of_fit;
    }
    arena_free(&joining.scratch);
    return !whole->reader->lowerer.failed;
}
