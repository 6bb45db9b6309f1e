#include "report/plots/spectrum.h"

#include "report/page/number_text.h"

#include <gsl/gsl_fft_real.h>
#include <math.h>

enum {
    // The steps follow whatever moves, so samples that are finer alias nothing.
    SAMPLES_A_STEP = 16,
    SAFE_SAMPLES_A_STEP = 4,
    FEWEST_SAMPLES = 1 << 12,
    MOST_SAMPLES = 1 << 19,
    PADDING = 4, // with zeros, to find a peak between two bins
    NAMED_PEAKS = 3,
};
// Shares of the highest peak: the least that is named, which is above the window's side lobes; the
// least that the frequencies reach out to; and the least that is drawn.
static const double NAMED_SHARE = 0.05, REACHED_SHARE = 1e-3, DRAWN_SHARE = 1e-5;
static const double BEYOND_REACH = 1.3;
// A signal that varies by less than this share of its mean shows only rounding.
static const double ROUNDING = 1e-12;

// One point for each bin: its greatest amplitude, and where in the bin that is.
typedef struct Amplitudes {
    double *frequencies, *amplitudes;
    size_t count;
} Amplitudes;

static double hann(size_t i, size_t count) {
    return 0.5 - 0.5 * cos(2 * M_PI * (double)i / (double)count);
}

// `count` is a power of two.
// PADDING*count/2 amplitudes, scaled so that a sine gives its own. NULL if there is no variation.
static const double *padded_amplitudes(const double *samples, size_t count, Arena *arena) {
    const size_t padded = PADDING * count;
    const double weights = (double)count / 2;
    double *data = ARENA_NEW(arena, double, padded);
    double mean = 0, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        data[i] = hann(i, count);
        mean += data[i] * (samples[i] - samples[0]) / weights;
    }
    for (size_t i = 0; i < count; i++) {
        data[i] *= samples[i] - samples[0] - mean;
        greatest = fmax(greatest, fabs(data[i]));
    }
    if (!isfinite(mean) || !(greatest > ROUNDING * fabs(samples[0] + mean))) return NULL;
    gsl_fft_real_radix2_transform(data, 1, padded);
    data[0] = 0;
    for (size_t k = 1; k < padded / 2; k++) {
        data[k] = 2 * hypot(data[k], data[padded - k]) / weights;
    }
    return data;
}

// Of `count` samples, which cover `duration` without its end.
static Amplitudes gather_bins(const double *fine, size_t count, double duration, Arena *arena) {
    const size_t bins = count / 2 - 1;
    const Amplitudes spectrum = {ARENA_NEW(arena, double, bins), ARENA_NEW(arena, double, bins),
                                 bins};
    for (size_t bin = 0; bin < bins; bin++) {
        size_t top = PADDING * bin + 1;
        for (size_t k = top + 1; k <= PADDING * (bin + 1); k++) {
            if (fine[k] > fine[top]) top = k;
        }
        // The top of the parabola through a peak's three points.
        const double before = fine[top - 1], after = fine[top + 1];
        const bool is_peak = fine[top] > before && fine[top] >= after;
        const double shift =
            is_peak ? (before - after) / (2 * (before - 2 * fine[top] + after)) : 0;
        spectrum.frequencies[bin] = ((double)top + shift) / (PADDING * duration);
        spectrum.amplitudes[bin] = fine[top] - (before - after) * shift / 4;
    }
    return spectrum;
}

// Of those lower than `ceiling`; `count` if there is none.
static size_t highest_peak(const Amplitudes *spectrum, double ceiling) {
    const double *a = spectrum->amplitudes;
    size_t best = spectrum->count;
    for (size_t i = 0; i + 1 < spectrum->count; i++) {
        const bool is_peak = (i == 0 || a[i] > a[i - 1]) && a[i] >= a[i + 1];
        if (is_peak && a[i] < ceiling && (best == spectrum->count || a[i] > a[best])) best = i;
    }
    return best;
}

// The frequency up to which there is something to see.
static double find_reach(const Amplitudes *spectrum) {
    const size_t peak = highest_peak(spectrum, INFINITY);
    if (peak == spectrum->count) return 0;
    size_t last = spectrum->count - 1;
    while (spectrum->amplitudes[last] < REACHED_SHARE * spectrum->amplitudes[peak])
        last--;
    return BEYOND_REACH * spectrum->frequencies[last];
}

static void add_spectrum(Chart *chart, Panel *panel, Amplitudes spectrum, double reach,
                         const char *hertz, const Unit *unit) {
    Arena *arena = chart->arena;
    size_t peak = highest_peak(&spectrum, INFINITY), count = 0;
    if (peak == spectrum.count) return;
    const double highest = spectrum.amplitudes[peak];
    while (count < spectrum.count && spectrum.frequencies[count] <= reach)
        count++;
    double *x = arena_copy(arena, spectrum.frequencies, count, sizeof *x);
    double *y = ARENA_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        y[i] = fmax(spectrum.amplitudes[i], DRAWN_SHARE * highest);
    }
    const char *named = "";
    for (int i = 0; i < NAMED_PEAKS && peak < count && y[peak] >= NAMED_SHARE * highest; i++) {
        named = arena_printf(arena, "%s%s %s at %s", named,
                             i ? "," : "Peaks:", figure_with_unit(arena, y[peak], 3, unit->text),
                             figure_with_unit(arena, x[peak], 4, hertz));
        chart_add_series(chart, panel,
                         (Series){MARK_DOTS, COLOUR_ORANGE, NULL, &x[peak], &y[peak], 1, NULL});
        peak = highest_peak(&spectrum, spectrum.amplitudes[peak]);
    }
    chart_add_series(chart, panel, (Series){MARK_LINE, COLOUR_BLUE, NULL, x, y, count, NULL});
    scale_include(&panel->x, 0);
    panel->title = panel->title ? arena_printf(arena, "%s\n%s", panel->title, named) : named;
}

// One for each of the plot's signals, in `arena`. Gives whether the samples were fine enough.
static bool find_spectra(const Study *study, const Plot *plot, const Motion *motion,
                         Amplitudes *spectra, Arena *arena) {
    const TimeSpan span = plot_span(study, plot, motion);
    const double duration = span.until - span.from;
    if (!(duration > 0)) return true;
    const Trace *whole = &motion->trace;
    const double steps =
        (double)motion->row->steps * duration / (whole->times[whole->count - 1] - whole->times[0]);
    size_t count = FEWEST_SAMPLES;
    while (count < MOST_SAMPLES && (double)count < SAMPLES_A_STEP * steps)
        count *= 2;
    Arena scratch = {0};
    double *times = ARENA_NEW(&scratch, double, count);
    for (size_t i = 0; i < count; i++) {
        times[i] = span.from + duration * (double)i / (double)count;
    }
    const TraceRequest request = {.parameters = motion->parameters,
                                  .signals = plot->signals,
                                  .signal_count = plot->curve_count,
                                  .times = times,
                                  .count = count};
    const Trace trace = solver_trace(motion->solver, &request, &scratch);
    for (int s = 0; s < plot->curve_count; s++) {
        for (size_t i = 0; i < count; i++) {
            trace.values[s][i] = unit_from_si(&plot->signals[s].unit, trace.values[s][i]);
        }
        const double *fine = padded_amplitudes(trace.values[s], count, &scratch);
        if (fine) spectra[s] = gather_bins(fine, count, duration, arena);
    }
    arena_free(&scratch);
    return (double)count >= SAFE_SAMPLES_A_STEP * steps;
}

Chart chart_spectrum(const Study *study, const Plot *plot, const Motion *motions, int count,
                     Arena *arena) {
    Chart chart = {.arena = arena, .title = plot->title, .columns = 1};
    Arena scratch = {0};
    const int signals = plot->curve_count;
    Amplitudes *spectra = ARENA_NEW(&scratch, Amplitudes, (count * signals));
    bool is_safe = true;
    for (int m = 0; m < count; m++) {
        is_safe &= find_spectra(study, plot, &motions[m], spectra + m * signals, &scratch);
    }
    double reach = 0;
    for (int i = 0; i < count * signals; i++) {
        reach = fmax(reach, find_reach(&spectra[i]));
    }
    const Scale across = {.label = study->has_units ? "frequency [Hz]" : "cycles in a unit of t",
                          .group = 1};
    for (int i = 0; i < count * signals; i++) {
        const Signal *signal = &plot->signals[i % signals];
        Panel *panel = chart_add_panel(&chart, across, signal_scale(signal, arena));
        panel->y.logarithmic = true;
        if (i % signals == 0) panel->title = motions[i / signals].label;
        add_spectrum(&chart, panel, spectra[i], reach, study->has_units ? "Hz" : "", &signal->unit);
    }
    arena_free(&scratch);
    chart.subtitle = arena_printf(
        arena, "Amplitudes about the mean, with a Hann window, down to %s of the highest.%s",
        figure(arena, DRAWN_SHARE, 1),
        is_safe ? ""
                : " The run has more steps than can be sampled, so high frequencies may appear as "
                  "low ones: shorten it with from and until.");
    chart.panel_height = chart.panel_count > 1 ? 150 : 250;
    return chart;
}
