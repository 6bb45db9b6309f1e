#include "report/plots/poles.h"

#include "report/page/number_text.h"
#include "report/plots/linear_run.h"
#include "report/plots/panels.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_RUNS = 400, FEWEST_RUNS = 8, SHADES = 6 };
// Runs times the cube of their states: about a second of finding eigenvalues.
static const double MOST_WORK = 1e8;

typedef struct RunPoles {
    const Row *row;
    double place;  // on the axis
    double period; // of the clocks, or 0
    double complex *values;
    int count;
} RunPoles;

static int by_growth(const void *left, const void *right) {
    const double a = creal(*(const double complex *)left);
    const double b = creal(*(const double complex *)right);
    return (a < b) - (a > b);
}

static int by_place(const void *left, const void *right) {
    const RunPoles *a = left;
    const RunPoles *b = right;
    return a->place != b->place ? (a->place > b->place) - (a->place < b->place)
                                : (a->row->run > b->row->run) - (a->row->run < b->row->run);
}

static void list_values(const Spectrum *spectrum, int most, RunPoles *run, Arena *arena) {
    run->values = ARENA_NEW(arena, double complex, spectrum->growth_count);
    run->count = spectrum->zero_count;
    for (int i = 0; i < spectrum->pole_count; i++)
        run->values[run->count++] = spectrum->poles[i];
    for (const Mode *mode = spectrum->modes; mode < spectrum->modes + spectrum->mode_count;
         mode++) {
        run->values[run->count++] = mode->real + I * mode->imaginary;
        if (!mode->alternates) run->values[run->count++] = mode->real - I * mode->imaginary;
    }
    qsort(run->values, (size_t)run->count, sizeof *run->values, by_growth);
    if (most == 0 || most >= run->count) return;
    run->count = most + (run->values[most] == conj(run->values[most - 1])); // a pair stays whole
}

// Gives how many there are, from the lowest place on the axis.
static size_t choose_runs(const Survey *survey, const Plot *plot, const Factor *along,
                          size_t through, RunPoles *runs) {
    const size_t offered = along ? along->level_count : survey->row_count;
    size_t count = 0;
    for (size_t i = 0; i < offered; i++) {
        const Row *row = &survey->rows[along ? survey_move(through, along, i) : i];
        const double place = variable_value(survey->study, row, plot->against);
        if (row->solved && isfinite(place)) runs[count++] = (RunPoles){.row = row, .place = place};
    }
    qsort(runs, count, sizeof *runs, by_place);
    const double affordable = MOST_WORK / pow(survey->study->model->state_count, 3);
    const size_t kept = (size_t)fmax(FEWEST_RUNS, fmin(affordable, MOST_RUNS));
    for (size_t i = 1; i < kept && kept < count; i++)
        runs[i] = runs[i * (count - 1) / (kept - 1)];
    return kept < count ? kept : count;
}

static void add_shade(const RunPoles *runs, size_t count, Colour colour, Chart *chart) {
    size_t total = 0;
    for (size_t r = 0; r < count; r++)
        total += (size_t)runs[r].count;
    Points plane = points_new(total, chart->arena);
    Points growth = points_new(total, chart->arena);
    for (const RunPoles *run = runs; run < runs + count; run++) {
        for (int i = 0; i < run->count; i++) {
            points_add(&plane, creal(run->values[i]), cimag(run->values[i]), run->row->run);
            points_add(&growth, run->place, creal(run->values[i]), run->row->run);
        }
    }
    const double last = runs[count - 1].place;
    const int digits =
        last == runs->place ? FIGURE_DIGITS : digits_to_tell_apart(runs->place, last) - 2;
    const char *label = figure(chart->arena, runs->place, digits);
    if (last != runs->place)
        label = arena_printf(chart->arena, "%s to %s", label, figure(chart->arena, last, digits));
    chart_add_series(chart, chart->panels[0], points_series(&plane, MARK_DOTS, colour, label));
    chart_add_series(chart, chart->panels[1], points_series(&growth, MARK_DOTS, colour, NULL));
}

static void add_panels(const Survey *survey, Variable against, Chart *chart) {
    static const double ZERO = 0;
    const bool has_units = survey->study->has_units;
    const Scale real = {.label = has_units ? "real part [1/s]" : "real part"};
    Panel *plane = chart_add_panel(
        chart, real, (Scale){.label = has_units ? "imaginary part [rad/s]" : "imaginary part"});
    Panel *growth = chart_add_panel(chart, variable_scale(survey, against), real);
    chart_add_series(chart, plane, (Series){MARK_RULES, COLOUR_INK, NULL, &ZERO, &ZERO, 1, NULL});
    chart_add_series(chart, growth, (Series){MARK_LEVELS, COLOUR_INK, NULL, &ZERO, &ZERO, 1, NULL});
    chart->legend_title = variable_label(survey, against);
}

// Where the motions lie that change their sign at each tick, if the runs share their period.
static void mark_half_rate(const RunPoles *runs, size_t count, Chart *chart) {
    bool is_reached = false;
    for (const RunPoles *run = runs; run < runs + count; run++) {
        if (run->period == 0 || run->period != runs->period) return;
        for (int i = 0; i < run->count; i++)
            is_reached |= cimag(run->values[i]) * run->period > 0.999 * M_PI;
    }
    if (!is_reached) return;
    const double *level =
        arena_copy(chart->arena, &(double){M_PI / runs->period}, 1, sizeof *level);
    chart_add_series(
        chart, chart->panels[0],
        (Series){MARK_LEVELS, COLOUR_GREY, "half the sampling rate", level, level, 1, NULL});
}

const char *chart_poles(const Survey *survey, const Plot *plot, size_t through, Chart *chart) {
    Arena *arena = survey->arena;
    *chart = (Chart){.arena = arena, .title = plot->title, .panel_height = 300};
    const Factor *along = survey->is_grid ? survey_factor(survey, plot->against) : NULL;
    RunPoles *runs = ARENA_NEW(arena, RunPoles, survey->row_count);
    const size_t count = choose_runs(survey, plot, along, through, runs);
    const char *obstacle = "none of its runs was solved";
    const char *caveat = NULL;
    bool is_sampled = false;
    size_t found = 0;
    for (size_t r = 0; r < count; r++) {
        Arena scratch = {0};
        const LinearRun run = linear_run_of(survey, runs[r].row, r == count / 2, &scratch);
        const Spectrum *spectrum =
            run.failure ? NULL : spectrum_of(&scratch, run.dynamics.a, run.dynamics.period);
        if (run.failure) obstacle = arena_printf(arena, "%s", run.failure);
        if (run.caveat) caveat = as_sentence(run.caveat, arena);
        is_sampled |= run.dynamics.period > 0;
        runs[found] = runs[r];
        runs[found].period = run.dynamics.period;
        if (spectrum) list_values(spectrum, plot->pole_count, &runs[found++], arena);
        arena_free(&scratch);
    }
    if (found == 0) return obstacle;

    add_panels(survey, plot->against, chart);
    mark_half_rate(runs, found, chart);
    const size_t shades = found < SHADES ? found : SHADES;
    for (size_t shade = 0; shade < shades; shade++) {
        const size_t first = shade * found / shades;
        add_shade(runs + first, (shade + 1) * found / shades - first,
                  colour_ordered((int)shade, (int)shades), chart);
    }
    Text words = {0};
    text_add(&words, "A positive real part is unstable.");
    if (is_sampled) text_add(&words, " A factor z in each sampling period T is shown as log(z)/T.");
    const char *held = along ? survey_held_text(survey, through, &along, 1) : NULL;
    if (held) text_printf(&words, " Held at %s.", held);
    if (found < (along ? along->level_count : survey->statistics->runs))
        text_printf(&words, " Drawn from %s.", figure_runs(arena, found));
    if (caveat) text_printf(&words, " %s", caveat);
    chart->subtitle = arena_printf(arena, "%s", text_string(&words));
    text_free(&words);
    return NULL;
}
