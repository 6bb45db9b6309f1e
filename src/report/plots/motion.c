#include "report/plots/motion.h"

#include "expr/evaluate.h"
#include "report/page/number_text.h"

#include <math.h>
#include <string.h>

enum { MARKED_FIRINGS = 8, CIRCLE_POINTS = 16, PLAYED_POSES = 300 };

void motions_trace(const Study *study, Solver *solver, Motion *motions, int count,
                   MotionRequest request, Arena *arena) {
    Signal *signals = NULL;
    int signal_count = 0;
    for (int s = 0; s < request.own_count; s++) {
        *ARENA_PUSH(arena, signals, signal_count) = request.own[s];
    }
    for (int p = 0; p < study->plot_count && !request.without_plots; p++) {
        for (int s = 0; s < study->plots[p].signal_count; s++) {
            *ARENA_PUSH(arena, signals, signal_count) = study->plots[p].signals[s];
        }
    }
    double *parameters = ARENA_NEW(arena, double, (count * study->axis_count));
    const TraceRequest tracing = {.parameters = parameters,
                                  .signals = signals,
                                  .signal_count = signal_count,
                                  .count = request.points};
    for (int m = 0; m < count; m++) {
        motions[m].parameters = parameters;
        for (int a = 0; a < study->axis_count; a++) {
            *parameters++ = unit_to_si(&study->axes[a].unit, motions[m].row->parameters[a]);
        }
    }
    const Trace *traces = solver_trace_runs(solver, &tracing, count, arena);
    for (int m = 0; m < count; m++) {
        motions[m].solver = solver;
        motions[m].signals = signals;
        motions[m].own_count = request.own_count;
        motions[m].trace = traces[m];
    }
}

// The stretch of a motion that a picture shows, and where its signals begin.
typedef struct Stretch {
    const Study *study;
    const Motion *motion;
    size_t first, count;
    int offset;
    Arena *arena;
} Stretch;

static const double *stretch_values(const Stretch *stretch, int signal) {
    const int index = stretch->offset + signal;
    double *values = ARENA_NEW(stretch->arena, double, stretch->count);
    for (size_t i = 0; i < stretch->count; i++) {
        values[i] = unit_from_si(&stretch->motion->signals[index].unit,
                                 stretch->motion->trace.values[index][stretch->first + i]);
    }
    return values;
}

static double value_at(const Stretch *stretch, const double *values, double time) {
    const double *times = stretch->motion->trace.times + stretch->first;
    size_t after = 0;
    for (size_t last = stretch->count - 1; after < last;) {
        const size_t middle = (after + last) / 2;
        if (times[middle] < time) {
            after = middle + 1;
        } else {
            last = middle;
        }
    }
    if (after == 0 || times[after] <= time) return values[after];
    const double share = (time - times[after - 1]) / (times[after] - times[after - 1]);
    return values[after - 1] + share * (values[after] - values[after - 1]);
}

static int firings(const Trace *trace, int event) {
    int count = 0;
    for (size_t e = 0; e < trace->event_count && count <= MARKED_FIRINGS; e++) {
        count += trace->events[e].event == event;
    }
    return count;
}

// Where contacts stick and let go, unless they do so too often.
static void add_marks(Chart *chart, Panel *panel, const Stretch *stretch, const double *x,
                      bool named) {
    const Trace *trace = &stretch->motion->trace;
    const double *times = trace->times + stretch->first;
    for (size_t i = 0; trace->mark_count <= 3 * MARKED_FIRINGS && i < trace->mark_count; i++) {
        const TracedMark mark = trace->marks[i];
        if (mark.time < times[0] || mark.time > times[stretch->count - 1]) continue;
        bool first = true;
        for (size_t k = 0; k < i; k++) {
            first = first && (trace->marks[k].name != mark.name || trace->marks[k].time < times[0]);
        }
        double *place = ARENA_NEW(stretch->arena, double, 1);
        *place = value_at(stretch, x, mark.time);
        chart_add_series(chart, panel,
                         (Series){MARK_RULES, COLOUR_GREY, named && first ? mark.name : NULL, place,
                                  NULL, 1, NULL});
    }
}

// An event that fires often is left out, or its rules would hide the curve.
static void add_events(Chart *chart, Panel *panel, const Stretch *stretch, const double *x,
                       bool named) {
    const Trace *trace = &stretch->motion->trace;
    const Model *model = stretch->study->model;
    const double *times = trace->times + stretch->first;
    bool *marked = ARENA_NEW(stretch->arena, bool, model->event_count);
    for (int e = 0; e < model->event_count; e++) {
        marked[e] = firings(trace, e) <= MARKED_FIRINGS;
    }
    add_marks(chart, panel, stretch, x, named);
    bool *seen = ARENA_NEW(stretch->arena, bool, model->event_count);
    for (size_t i = 0; i < trace->event_count; i++) {
        const TracedEvent event = trace->events[i];
        if (!marked[event.event] || event.time < times[0]) continue;
        if (event.time > times[stretch->count - 1]) break;
        double *place = ARENA_NEW(stretch->arena, double, 1);
        *place = value_at(stretch, x, event.time);
        const char *label = named && !seen[event.event] ? model->events[event.event].name : NULL;
        seen[event.event] = true;
        chart_add_series(chart, panel,
                         (Series){MARK_RULES, COLOUR_GREY, label, place, NULL, 1, NULL});
    }
}

Scale signal_scale(const Signal *signal, Arena *arena) {
    return (Scale){.label = name_with_unit(arena, signal->name, signal->unit.text)};
}

static Scale time_scale(const Study *study) {
    return (Scale){.label = study->has_units ? "t [s]" : "t"};
}

Chart chart_signals(const Study *study, const Motion *motions, int count, const bool *shown,
                    Arena *arena) {
    Chart chart = {.arena = arena};
    for (int s = 0; s < motions->own_count; s++) {
        if (!shown[s]) continue;
        Panel *panel =
            chart_add_panel(&chart, time_scale(study), signal_scale(&motions->signals[s], arena));
        for (int m = 0; m < count; m++) {
            const Trace *trace = &motions[m].trace;
            if (trace->count == 0) continue;
            const Stretch all = {study, &motions[m], 0, trace->count, 0, arena};
            if (count == 1) add_events(&chart, panel, &all, trace->times, chart.panel_count == 1);
            chart_add_series(&chart, panel,
                             (Series){MARK_LINE, colour_distinct(m), motions[m].label, trace->times,
                                      stretch_values(&all, s), trace->count, NULL});
        }
    }
    if (chart.panel_count <= 2) {
        chart.columns = 1;
        chart.panel_height = chart.panel_count == 1 ? 240 : 150;
    }
    return chart;
}

// NaN if there is no limit, or its event never fired.
static double limit_time(const Study *study, const Motion *motion, PlotLimit limit) {
    for (size_t e = 0; e < motion->trace.event_count; e++) {
        if (motion->trace.events[e].event == limit.event) return motion->trace.events[e].time;
    }
    if (limit.time == EXPR_NONE || !motion->trace.results) return NAN;
    const Leaves leaves = {.parameter = motion->parameters, .result = motion->trace.results};
    return expr_evaluate(study->model->graph, limit.time, &leaves);
}

TimeSpan plot_span(const Study *study, const Plot *plot, const Motion *motion) {
    const Trace *trace = &motion->trace;
    if (trace->count == 0) return (TimeSpan){NAN, NAN};
    return (TimeSpan){fmax(trace->times[0], limit_time(study, motion, plot->from)),
                      fmin(trace->times[trace->count - 1], limit_time(study, motion, plot->until))};
}

static Stretch plot_stretch(const Study *study, const Plot *plot, const Motion *motion,
                            Arena *arena) {
    const Trace *trace = &motion->trace;
    Stretch stretch = {study, motion, 0, trace->count, motion->own_count, arena};
    for (const Plot *earlier = study->plots; earlier < plot; earlier++) {
        stretch.offset += earlier->signal_count;
    }
    const double from = limit_time(study, motion, plot->from);
    const double until = limit_time(study, motion, plot->until);
    while (stretch.count > 1 && trace->times[stretch.first + 1] <= from) {
        stretch.first++;
        stretch.count--;
    }
    while (stretch.count > 1 && trace->times[stretch.first + stretch.count - 2] >= until) {
        stretch.count--;
    }
    return stretch;
}

static const double *cell_values(const Stretch *stretch, const ExprId *cells, int count,
                                 const Unit *unit) {
    double *values = ARENA_NEW(stretch->arena, double, count);
    evaluator_run(evaluator_new(stretch->study->model->graph, stretch->arena, cells, count),
                  &(Leaves){.parameter = stretch->motion->parameters}, values);
    for (int i = 0; i < count; i++) {
        values[i] = unit_from_si(unit, values[i]);
    }
    return values;
}

// Ground under a path, which the picture reaches down to; beside a motion, data to compare with.
static void add_backdrop(Chart *chart, Panel *panel, const Plot *plot, const Stretch *stretch) {
    const Backdrop *backdrop = &plot->backdrop;
    const Series table = {
        .mark = plot->kind == PLOT_PATH ? MARK_GROUND : MARK_DOTS,
        .colour = COLOUR_GREY,
        .label = backdrop->name,
        .x = cell_values(stretch, backdrop->x, backdrop->count,
                         &plot->signals[plot->curve_count].unit),
        .y = cell_values(stretch, backdrop->y, backdrop->count, &plot->signals[0].unit),
        .count = (size_t)backdrop->count,
    };
    chart_add_series(chart, panel, table);
    if (plot->kind != PLOT_PATH) return;
    Scale reach = {0};
    const double *x = stretch_values(stretch, plot->curve_count);
    for (size_t i = 0; i < stretch->count; i++) {
        scale_include(&reach, x[i]);
    }
    for (size_t i = 0; i < table.count; i++) {
        if (table.x[i] >= reach.low && table.x[i] <= reach.high)
            scale_include(&panel->y, table.y[i]);
    }
}

static size_t shape_points(const Shape *shape) {
    return (size_t)(shape->is_circle ? CIRCLE_POINTS + 1 : shape->count / 2);
}

// Adds the shape's outline and a gap after it. `own` are its numbers at one time.
static size_t outline(const Shape *shape, const double *own, double *x, double *y) {
    const size_t count = shape_points(shape);
    for (size_t i = 0; i < count; i++) {
        const double angle = 2 * M_PI * (double)i / CIRCLE_POINTS;
        x[i] = shape->is_circle ? own[0] + own[2] * cos(angle) : own[2 * i];
        y[i] = shape->is_circle ? own[1] + own[2] * sin(angle) : own[2 * i + 1];
    }
    x[count] = y[count] = NAN;
    return count + 1;
}

// The shapes' numbers at equal steps of time.
static const Poses *sample_poses(const Plot *plot, const Stretch *stretch, int count) {
    const Trace *trace = &stretch->motion->trace;
    const int first = plot->shapes[0].first, width = plot->signal_count - first;
    int *shapes = ARENA_NEW(stretch->arena, int, plot->shape_count);
    for (int s = 0; s < plot->shape_count; s++) {
        shapes[s] = plot->shapes[s].count;
    }
    double *numbers = ARENA_NEW(stretch->arena, double, (count * width));
    const double start = trace->times[stretch->first];
    const double end = trace->times[stretch->first + stretch->count - 1];
    for (int i = 0; i < count * width; i++) {
        const int pose = i / width;
        const double share = count > 1 ? (double)pose / (count - 1) : 1;
        const double *values = trace->values[stretch->offset + first + i % width] + stretch->first;
        numbers[i] = unit_from_si(&plot->signals[0].unit,
                                  value_at(stretch, values, start + share * (end - start)));
    }
    const Poses poses = {start,  end,    stretch->study->has_units ? "s" : "",
                         count,  shapes, plot->shape_count,
                         numbers};
    return arena_copy(stretch->arena, &poses, 1, sizeof poses);
}

static void add_poses(Chart *chart, Panel *panel, const Plot *plot, const Stretch *stretch) {
    size_t room = 0;
    for (int s = 0; s < plot->shape_count; s++) {
        room += (shape_points(&plot->shapes[s]) + 1) * (size_t)plot->pose_count;
    }
    double *x = ARENA_NEW(stretch->arena, double, room);
    double *y = ARENA_NEW(stretch->arena, double, room);
    const double *numbers = sample_poses(plot, stretch, plot->pose_count)->numbers;
    size_t count = 0;
    for (int i = 0; i < plot->pose_count * plot->shape_count; i++) {
        const Shape *shape = &plot->shapes[i % plot->shape_count];
        count += outline(shape, numbers, x + count, y + count);
        numbers += shape->count;
    }
    chart_add_series(chart, panel, (Series){MARK_THIN_LINE, COLOUR_INK, NULL, x, y, count, NULL});
    if (stretch->count < 2) return;
    const size_t played = stretch->count < PLAYED_POSES ? stretch->count : PLAYED_POSES;
    panel->poses = sample_poses(plot, stretch, (int)played);
}

// Signals that have the same unit share a panel. Gives the first of those that share this one's.
static int panel_leader(const Plot *plot, int signal) {
    int leader = 0;
    while (strcmp(plot->signals[leader].unit.text, plot->signals[signal].unit.text) != 0) {
        leader++;
    }
    return leader;
}

static Panel *add_plot_panel(Chart *chart, const Plot *plot, const Stretch *stretch, int leader) {
    Panel *panel = chart_add_panel(
        chart,
        plot->against_time ? time_scale(stretch->study)
                           : signal_scale(&plot->signals[plot->curve_count], chart->arena),
        (Scale){0});
    const char *names = plot->signals[leader].name;
    int members = 0;
    for (int s = leader; s < plot->curve_count; s++) {
        if (panel_leader(plot, s) != leader || members++ == 0) continue;
        names = arena_printf(chart->arena, "%s, %s", names, plot->signals[s].name);
    }
    panel->y.label = name_with_unit(chart->arena, names, plot->signals[leader].unit.text);
    if (stretch->count == 0) return panel;
    const double *x = stretch_values(stretch, plot->curve_count);
    if (plot->backdrop.name && leader == 0) add_backdrop(chart, panel, plot, stretch);
    if (plot->against_time || plot->backdrop.name)
        add_events(chart, panel, stretch, x, leader == 0);
    for (int s = leader, member = 0; s < plot->curve_count; s++) {
        if (panel_leader(plot, s) != leader) continue;
        const char *label = plot->curve_count > 1 ? plot->signals[s].name : NULL;
        chart_add_series(chart, panel,
                         (Series){member++ % 2 ? MARK_DASHES : MARK_LINE, colour_distinct(s), label,
                                  x, stretch_values(stretch, s), stretch->count, NULL});
    }
    if (plot->shape_count > 0) add_poses(chart, panel, plot, stretch);
    return panel;
}

// Whether the paths are so much wider than tall that they are better one above the other.
static bool paths_are_wide(const Chart *chart) {
    Scale x = {0}, y = {0};
    for (int p = 0; p < chart->panel_count; p++) {
        const Panel *panel = chart->panels[p];
        for (const Series *s = panel->series; s && s < panel->series + panel->series_count; s++) {
            if (s->mark == MARK_GROUND || s->mark == MARK_RULES) continue;
            for (size_t i = 0; i < s->count; i++) {
                scale_include(&x, s->x[i]);
                scale_include(&y, s->y[i]);
            }
        }
    }
    return x.high - x.low > 2.5 * (y.high - y.low);
}

Chart chart_motion_plot(const Study *study, const Plot *plot, const Motion *motions, int count,
                        Arena *arena) {
    Chart chart = {.arena = arena, .title = plot->title, .columns = count};
    for (int leader = 0; leader < plot->curve_count; leader++) {
        for (int m = 0; m < count && panel_leader(plot, leader) == leader; m++) {
            const Stretch stretch = plot_stretch(study, plot, &motions[m], arena);
            Panel *panel = add_plot_panel(&chart, plot, &stretch, leader);
            if (leader == 0) panel->title = motions[m].label;
            if (plot->kind != PLOT_PATH) continue;
            panel->true_shape = true;
            panel->x.group = panel->y.group = 1;
        }
    }
    chart.panel_height = chart.panel_count > count ? 150 : 250;
    if (plot->kind == PLOT_PATH && paths_are_wide(&chart)) chart.columns = 1;
    return chart;
}
