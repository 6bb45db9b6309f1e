#include "report/plots/bode.h"

#include "linear/response.h"
#include "report/plots/linear_run.h"
#include "report/plots/names.h"
#include "report/plots/panels.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

enum { EVEN_POINTS = 400, MARGIN_DIGITS = 3 };
// The picture reaches this factor beyond all poles, zeros and crossings.
static const double REACH = 10;
// The share of its frequency by which a curve keeps clear of a root at which it has no end.
static const double CLEARANCE = 1e-3;
static const double LABELS_SHARE = 0.15;

typedef struct BodeCurve {
    const char *label;
    const Response *response;
    Feature gain_margin, phase_margin; // at the frequency NaN where there is none
} BodeCurve;

static double decibels(double complex log) {
    return creal(log) * 20 / M_LN10;
}

static double degrees(double angle) {
    return angle * 180 / M_PI;
}

static const char *find_curve(const LinearRun *run, const char *name, BodeCurve *curve,
                              Arena *arena) {
    const Plot *plot = run->study->plots;
    const Plot *end = plot + run->study->plot_count;
    while (plot < end && strcmp(plot->name, name) != 0)
        plot++;
    if (plot == end) return "its frequency response could not be found";
    const Transfer *transfer = NULL;
    const char *failure =
        transfer_find(arena, &run->dynamics, plot->output, plot->input, &transfer);
    if (failure) return failure;
    if (transfer->is_zero) return "its output does not respond to its input";
    curve->response = response_new(arena, transfer);
    const Feature none = {NAN, NAN};
    curve->gain_margin = plot->has_margins ? response_gain_margin(curve->response) : none;
    curve->phase_margin = plot->has_margins ? response_phase_margin(curve->response) : none;
    return NULL;
}

static Scale frequency_scale(const BodeCurve *curves, int count, const char *label) {
    Scale scale = {.label = label, .logarithmic = true, .group = 1};
    double highest = 0;
    for (const BodeCurve *curve = curves; curve < curves + count; curve++) {
        const Transfer *transfer = curve->response->transfer;
        const double limit = transfer_reach(transfer);
        highest = fmax(highest, limit);
        scale_include(&scale, limit / REACH);
        for (int i = 0; i < transfer->root_count; i++)
            scale_include(&scale, fmin(cabs(transfer->roots[i].place), limit));
        scale_include(&scale, curve->phase_margin.w);
        // A loop with a direct path may be negative at no finite frequency.
        if (curve->gain_margin.w < curve->response->points[curve->response->count - 1].w)
            scale_include(&scale, curve->gain_margin.w);
    }
    if (!scale.has_range) scale_include(&scale, 1);
    scale.low /= REACH;
    scale.high = fmin(scale.high * REACH, highest);
    return scale;
}

static bool is_beside_undamped_root(const Transfer *transfer, double w) {
    const double period = transfer->period;
    for (int i = 0; i < transfer->root_count; i++) {
        const double complex place = transfer->roots[i].place;
        const double own = period > 0 ? carg(1 + period * place) / period : cimag(place);
        if (transfer->roots[i].is_undamped && fabs(w - fabs(own)) < CLEARANCE * w) return true;
    }
    return false;
}

// For the margins' labels.
static void leave_room_above(Panel *panel) {
    for (const Series *series = panel->series; series < panel->series + panel->series_count;
         series++) {
        for (size_t i = 0; series->mark != MARK_RULES && i < series->count; i++)
            scale_include(&panel->y, series->y[i]);
    }
    panel->y.high += LABELS_SHARE * (panel->y.high - panel->y.low);
}

// At even steps, and at the response's own, which crowd into each resonance.
static void add_curve(Chart *chart, const BodeCurve *curve, Colour colour) {
    const Response *response = curve->response;
    const Scale *scale = &chart->panels[0]->x;
    const double high = fmin(scale->high, transfer_reach(response->transfer));
    const size_t most = EVEN_POINTS + 1 + (size_t)response->count;
    double *w = ARENA_NEW(chart->arena, double, most);
    for (size_t i = 0; i < most; i++) {
        w[i] = i <= EVEN_POINTS ? fmin(scale_value(scale, (double)i / EVEN_POINTS), high)
                                : response->points[i - EVEN_POINTS - 1].w;
    }
    gsl_sort(w, 1, most);
    Points gains = points_new(most, chart->arena);
    Points phases = points_new(most, chart->arena);
    for (size_t i = 0; i < most; i++) {
        if (w[i] < scale->low || w[i] > high || is_beside_undamped_root(response->transfer, w[i]))
            continue;
        const double complex log = transfer_rough_log(response->transfer, w[i]);
        points_add(&gains, w[i], decibels(log), 0);
        points_add(&phases, w[i], degrees(cimag(log)), 0);
    }
    gains.runs = phases.runs = NULL;
    chart_add_series(chart, chart->panels[0],
                     points_series(&gains, MARK_LINE, colour, curve->label));
    chart_add_series(chart, chart->panels[1], points_series(&phases, MARK_LINE, colour, NULL));
}

// A bar in one panel from the curve to its limit, and a rule through both at that frequency.
static void add_margin(Chart *chart, int panel, double w, double value, double limit,
                       const char *label, Colour colour) {
    const Scale *scale = &chart->panels[0]->x;
    w = fmin(fmax(w, scale->low), scale->high);
    const double *x = arena_copy(chart->arena, (double[]){w, w}, 2, sizeof(double));
    const double *y = arena_copy(chart->arena, (double[]){limit, value}, 2, sizeof(double));
    Panel *own = chart->panels[panel];
    chart_add_series(chart, own, (Series){MARK_LEVELS, COLOUR_GREY, NULL, x, y, 1, NULL});
    chart_add_series(chart, own, (Series){MARK_RULES, colour, label, x, y, 1, NULL});
    chart_add_series(chart, chart->panels[1 - panel],
                     (Series){MARK_RULES, colour, NULL, x, y, 1, NULL});
    chart_add_series(chart, own, (Series){MARK_THIN_LINE, colour, NULL, x, y, 2, NULL});
    chart_add_series(chart, own, (Series){MARK_DOTS, colour, NULL, x, y, 2, NULL});
}

// Gives them in words.
static const char *add_margins(Chart *chart, const BodeCurve *curve, Colour colour,
                               const char *unit) {
    Arena *arena = chart->arena;
    const Response *response = curve->response;
    const Feature gain = curve->gain_margin;
    const Feature phase = curve->phase_margin;
    const char *of_gain = "no gain margin";
    const char *of_phase = "no phase margin";
    if (!isnan(gain.w)) {
        const char *value = figure(arena, gain.value, MARGIN_DIGITS);
        const double in_decibels = 20 * log10(gain.value);
        add_margin(chart, 0, gain.w, -in_decibels, 0, arena_printf(arena, "×%s", value), colour);
        const bool is_finite =
            response->transfer->period > 0 || gain.w < response->points[response->count - 1].w;
        of_gain = arena_printf(
            arena, "gain margin %s (%s dB) at %s", value, figure(arena, in_decibels, MARGIN_DIGITS),
            is_finite ? figure_with_unit(arena, gain.w, MARGIN_DIGITS, unit) : "high frequencies");
    }
    if (!isnan(phase.w)) {
        const char *value = figure_with_unit(arena, degrees(phase.value), MARGIN_DIGITS, "deg");
        const double there = cimag(transfer_log(response->transfer, phase.w));
        add_margin(chart, 1, phase.w, degrees(there), degrees(there - phase.value), value, colour);
        of_phase = arena_printf(arena, "phase margin %s at %s", value,
                                figure_with_unit(arena, phase.w, MARGIN_DIGITS, unit));
    }
    return arena_printf(arena, "%s, %s", of_gain, of_phase);
}

const char *chart_bode(const Survey *survey, const Plot *plot, const ChosenRun *runs, int count,
                       Chart *chart) {
    const Study *study = survey->study;
    Arena *arena = survey->arena;
    *chart = (Chart){.arena = arena, .title = plot->title, .columns = 1, .panel_height = 190};
    BodeCurve *curves = ARENA_NEW(arena, BodeCurve, count);
    int found = 0;
    const char *obstacle = "the design has none of its runs";
    const char *caveat = NULL;
    for (int i = 0; i < count; i++) {
        const LinearRun run = linear_run_of(survey, runs[i].row, true, arena);
        obstacle = run.failure ? run.failure : find_curve(&run, plot->name, &curves[found], arena);
        if (obstacle) continue;
        if (run.caveat) caveat = run.caveat;
        curves[found++].label =
            study->axis_count > 0 ? describe_run(study, runs[i].row, arena) : NULL;
    }
    if (found == 0) return obstacle;

    const char *unit = study->has_units ? "rad/s" : "";
    const Scale across =
        frequency_scale(curves, found, name_with_unit(arena, "frequency", "rad/s"));
    const char *gain =
        *plot->gain_unit ? arena_printf(arena, "gain [dB re 1 %s]", plot->gain_unit) : "gain [dB]";
    chart_add_panel(chart, across, (Scale){.label = gain});
    chart_add_panel(chart, across, (Scale){.label = "phase [deg]", .in_degrees = true});
    const double period = curves->response->transfer->period;
    chart->subtitle = arena_printf(arena, "%s%s.%s%s", plot->channel_text,
                                   period > 0 ? ", up to half the sampling rate" : "",
                                   caveat ? " " : "", caveat ? as_sentence(caveat, arena) : "");
    for (int i = 0; i < found; i++) {
        const Colour colour = colour_distinct(i);
        const char *margins =
            plot->has_margins ? add_margins(chart, &curves[i], colour, unit) : NULL;
        if (margins && curves[i].label)
            margins = arena_printf(arena, "%s; %s", curves[i].label, margins);
        if (margins) curves[i].label = margins;
        add_curve(chart, &curves[i], colour);
    }
    for (int i = 0; plot->has_margins && i < chart->panel_count; i++)
        leave_room_above(chart->panels[i]);
    return NULL;
}
