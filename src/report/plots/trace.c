#include "report/plots/trace.h"

#include "report/plots/names.h"
#include "report/plots/traced_plot.h"
#include "results/csv.h"
#include "study/shapes.h"

#include <math.h>

enum { PANEL_LIMIT = 24 };

bool can_trace(const Study *study, const Row *row) {
    for (int a = 0; a < study->axis_count; a++) {
        if (isnan(row->parameters[a])) return false;
    }
    return true;
}

static void add_number(Text *out, double value) {
    char text[NUMBER_TEXT_SIZE];
    if (isfinite(value)) text_add_bytes(out, text, number_format(value, text));
    text_add(out, ",");
}

// The events up to a time, which are named on the first line that reaches them.
static void add_events(Text *out, const Study *study, const Trace *trace, double time, size_t *next,
                       size_t *next_mark) {
    Text names = {0};
    for (; *next < trace->event_count && trace->events[*next].time <= time; ++*next) {
        text_printf(&names, "%s%s", names.length ? " " : "",
                    study->model->events[trace->events[*next].event].name);
    }
    for (; *next_mark < trace->mark_count && trace->marks[*next_mark].time <= time; ++*next_mark) {
        text_printf(&names, "%s%s", names.length ? " " : "", trace->marks[*next_mark].name);
    }
    if (names.length > 0) csv_add_text(out, names.data);
    text_free(&names);
}

// The chosen signals come first in the motion, to be drawn first, and last in the table.
static void render_table(Text *out, const TraceOrder *order, const Motion *motion) {
    const Trace *trace = &motion->trace;
    csv_add_heading(out, "t", order->study->has_units ? &UNIT_SECOND : &UNIT_NONE);
    text_add(out, ",");
    for (int column = 0; column < motion->own_count; column++) {
        const Signal *signal = &motion->signals[(column + order->signal_count) % motion->own_count];
        csv_add_heading(out, signal->name, &signal->unit);
        text_add(out, ",");
    }
    text_add(out, "event\n");
    size_t next_event = 0;
    size_t next_mark = 0;
    for (size_t i = 0; i < trace->count; i++) {
        add_number(out, trace->times[i]);
        for (int column = 0; column < motion->own_count; column++) {
            const int s = (column + order->signal_count) % motion->own_count;
            add_number(out, unit_from_si(&motion->signals[s].unit, trace->values[s][i]));
        }
        add_events(out, order->study, trace, trace->times[i], &next_event, &next_mark);
        text_add(out, "\n");
    }
}

static bool write_chart(const FileSink *sink, const char *stem, Chart *chart) {
    if (chart->panel_count == 0) return true;
    Text svg = {0};
    chart_draw(chart, &svg, NULL);
    const bool written =
        sink->write(sink->context, arena_printf(chart->arena, "%s.svg", stem), &svg);
    text_free(&svg);
    return written;
}

static bool write_pictures(const TraceOrder *order, const FileSink *sink, const Motion *motion,
                           Arena *arena) {
    const Study *study = order->study;
    const int shown = motion->own_count < PANEL_LIMIT ? motion->own_count : PANEL_LIMIT;
    const char *run = describe_run(study, order->row, arena);
    bool *is_shown = ARENA_NEW(arena, bool, motion->own_count);
    for (int s = 0; s < shown; s++) {
        is_shown[s] = true;
    }
    Chart chart = chart_signals(study, motion, 1, is_shown, arena);
    chart.title = study->title && *study->title ? study->title : study->name;
    chart.subtitle =
        shown == motion->own_count
            ? run
            : arena_printf(arena, "%s. The first %d of %d signals.", run, shown, motion->own_count);
    bool written = write_chart(sink, order->stem, &chart);
    for (int p = 0; written && p < study->plot_count; p++) {
        const Plot *plot = &study->plots[p];
        if (plot->signal_count == 0) continue;
        chart = chart_traced_plot(study, plot, motion, 1, arena);
        chart.subtitle = chart.subtitle ? arena_printf(arena, "%s\n%s", run, chart.subtitle) : run;
        written = write_chart(sink, picture_stem(order->stem, plot->name, arena), &chart);
    }
    return written;
}

bool trace_write(const TraceOrder *order, const FileSink *sink, Trace *trace, Arena *arena) {
    const Study *study = order->study;
    double *parameters = ARENA_NEW(arena, double, study->axis_count);
    for (int a = 0; a < study->axis_count; a++) {
        parameters[a] = unit_to_si(&study->axes[a].unit, order->row->parameters[a]);
    }
    const Study *own = study_of_run(study, parameters);
    const int count = order->signal_count + model_shown_states(own->model);
    Signal *signals = ARENA_NEW(arena, Signal, count);
    for (int s = 0; s < count; s++) {
        signals[s] = s < order->signal_count ? order->signals[s]
                                             : own->state_signals[s - order->signal_count];
    }
    Motion motion = {.row = order->row};
    motions_trace(study, order->solver, &motion, 1,
                  (MotionRequest){signals, count, .points = order->points}, arena);
    *trace = motion.trace;
    Text table = {0};
    render_table(&table, order, &motion);
    const bool written =
        sink->write(sink->context, arena_printf(arena, "%s.csv", order->stem), &table);
    text_free(&table);
    return written && write_pictures(order, sink, &motion, arena);
}
