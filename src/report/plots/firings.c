#include "report/plots/firings.h"

#include "report/page/number_text.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

enum { SECTION_POINTS = 20000 }; // of a run

Firings firings_new(size_t most, Arena *arena) {
    return (Firings){ARENA_NEW(arena, double, most), ARENA_NEW(arena, double, most), .most = most};
}

// Leaves the times in `x`.
static void find_times(const Study *study, const Plot *plot, const Motion *motion,
                       Firings *firings) {
    const TimeSpan span = plot_span(study, plot, motion);
    for (size_t e = motion->trace.event_count; e-- > 0 && !firings->cut_short;) {
        const TracedEvent event = motion->trace.events[e];
        if (event.event != plot->event || !(event.time >= span.from && event.time <= span.until))
            continue;
        firings->cut_short = firings->count == firings->most;
        if (!firings->cut_short) firings->x[firings->count++] = event.time;
    }
    gsl_sort(firings->x, 1, firings->count);
}

// A trace's own points are thinned, so the runs are solved again, and sampled at the very times.
void sample_firings(const Study *study, const Plot *plot, const Motion *motions, int count,
                    Firings *firings, Arena *scratch) {
    double *times = ARENA_NEW(scratch, double, (size_t)count * firings->most);
    size_t total = 0, distinct = 0;
    for (int m = 0; m < count; m++) {
        find_times(study, plot, &motions[m], &firings[m]);
        for (size_t i = 0; i < firings[m].count; i++)
            times[total++] = firings[m].x[i];
    }
    if (total == 0) return;
    gsl_sort(times, 1, total);
    for (size_t i = 0; i < total; i++) {
        if (distinct == 0 || times[i] > times[distinct - 1]) times[distinct++] = times[i];
    }
    const TraceRequest request = {.parameters = motions->parameters,
                                  .signals = plot->signals,
                                  .signal_count = 2,
                                  .times = times,
                                  .count = distinct};
    const Trace *traces = solver_trace_runs(motions->solver, &request, count, scratch);
    for (int m = 0; m < count; m++) {
        for (size_t i = 0, place = 0; i < firings[m].count; i++) {
            while (times[place] < firings[m].x[i])
                place++;
            firings[m].y[i] = unit_from_si(&plot->signals[0].unit, traces[m].values[0][place]);
            firings[m].x[i] = unit_from_si(&plot->signals[1].unit, traces[m].values[1][place]);
        }
    }
}

const char *firings_text(const Study *study, const Plot *plot, size_t kept, Arena *arena) {
    const char *event = study->model->events[plot->event].name;
    if (kept == 0) return arena_printf(arena, "At each firing of %s.", event);
    return arena_printf(arena, "At the last %s firings of %s.", count_text(arena, kept), event);
}

Chart chart_section(const Study *study, const Plot *plot, const Motion *motions, int count,
                    Arena *arena) {
    Chart chart = {.arena = arena, .title = plot->title, .columns = count == 4 ? 2 : count};
    bool cut_short = false;
    for (int m = 0; m < count; m++) {
        Arena scratch = {0};
        Firings firings = firings_new(SECTION_POINTS, arena);
        sample_firings(study, plot, &motions[m], 1, &firings, &scratch);
        arena_free(&scratch);
        cut_short |= firings.cut_short;
        Panel *panel = chart_add_panel(&chart, signal_scale(&plot->signals[1], arena),
                                       signal_scale(&plot->signals[0], arena));
        panel->title = motions[m].label;
        // On scales of its own, a periodic run would spread its one point over the whole panel.
        panel->x.group = panel->y.group = 1;
        chart_add_series(&chart, panel,
                         (Series){firings.count > FEW_POINTS ? MARK_SPECKS : MARK_DOTS, COLOUR_BLUE,
                                  NULL, firings.x, firings.y, firings.count, NULL});
    }
    chart.subtitle = firings_text(study, plot, cut_short ? SECTION_POINTS : 0, arena);
    chart.panel_height = count == 1 ? 400 : 260;
    return chart;
}
