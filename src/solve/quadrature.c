#include "solve/quadrature.h"

#include "solve/notes.h"
#include "solve/rounding.h"
#include "solve/stretch.h"

#include <math.h>

enum { DEEPEST_HALVING = 60, MOST_PIECES = 1 << 19, NOISE_DEPTH = 2 };

typedef struct Sweep {
    const Lane *lane;
    const Watch *watch;
    const double *times;
    double *values;
    int done; // of the times
    double sum, size;
    double noise; // NaN until it is needed
    double expected_size;
    Rounding rounding;
} Sweep;

static void fill_until(Sweep *sweep, double time, const Series *rise) {
    for (; sweep->done < PROBE_POINTS && sweep->times[sweep->done] <= time; sweep->done++) {
        sweep->values[sweep->done] =
            sweep->sum + (rise ? series_value(rise, sweep->times[sweep->done]) : 0);
    }
}

static bool is_resolved(Sweep *sweep, const Piece *piece, int depth) {
    const double width = piece->series.until - piece->series.from;
    const double size = fmax(fabs(piece->low), fabs(piece->high)) * width;
    // From two points, of which one at most can lie on a spike.
    if (depth == 0)
        sweep->expected_size = 0.01 * width * fmin(fabs(piece->value[5]), fabs(piece->value[10]));
    const double rtol = fmax(0.05 * *lane_slot(sweep->lane, RUN_RTOL), 2e-15);
    if (!(piece->tail * width >
          rtol * (sweep->size + fmin(sweep->expected_size, 1e3 * size) + size)))
        return true;
    if (piece->tail <= sweep->rounding.size) return true;
    if (depth < NOISE_DEPTH) return false;
    if (isnan(sweep->noise))
        sweep->noise =
            probe_noise(sweep->lane, watch_channel(sweep->watch), piece->time[PROBE_POINTS / 2]);
    // At the clock's resolution a jump or a weak singularity has little left to add. A pole has.
    if (piece->time[1] <= piece->time[0])
        return size <= 1e-5 * (sweep->size + sweep->expected_size);
    return piece->tail <= 0.01 * sweep->noise ||
           (depth > 8 && piece->tail <= 1e-15 && piece->tail > 1e-3 * (piece->high - piece->low));
}

static void sweep_over(Sweep *sweep, double from, double until, int depth) {
    if (!(from < until) || isnan(sweep->sum)) return;
    Piece piece;
    probe_piece(sweep->lane, watch_channel(sweep->watch), from, until, &piece);
    if (fmax(-piece.low, piece.high) >= PROBE_LIMIT) {
        sweep->sum = NAN;
    } else if (is_resolved(sweep, &piece, depth)) {
        const Series rise = series_integral(&piece.series);
        const double whole = series_value(&rise, until);
        fill_until(sweep, until, &rise);
        sweep->sum += whole;
        sweep->size += fabs(whole);
    } else if (depth < DEEPEST_HALVING && piece.time[1] > from &&
               sweep->rounding.pieces < MOST_PIECES) {
        rounding_count_piece(&sweep->rounding, sweep->lane, watch_channel(sweep->watch));
        const double middle = from + (until - from) / 2;
        sweep_over(sweep, from, middle, depth + 1);
        sweep_over(sweep, middle, until, depth + 1);
    } else {
        fail_run(sweep->lane,
                 "the integral in %s does not settle near t = %.9g. Look for a division by zero "
                 "there; if its formula only changes "
                 "quickly, set max_step",
                 sweep->watch->reducer->owner, from);
        sweep->sum = NAN;
    }
}

static void sweep_step(Sweep *sweep) {
    sweep->size = *watch_slot(sweep->lane, sweep->watch, TALLY_OTHER);
    sweep->noise = NAN;
    sweep->rounding = (Rounding){0};
    Stretches stretches = stretches_of(sweep->lane, sweep->watch, sweep->times[PROBE_POINTS - 1]);
    while (stretches_next(&stretches)) {
        fill_until(sweep, stretches.from, NULL);
        sweep_over(sweep, stretches.from, stretches.until, 0);
    }
    fill_until(sweep, INFINITY, NULL);
}

void integrate_step(const Lane *lane, const Watch *watch) {
    const Pool *pool = lane->pool;
    double times[PROBE_POINTS];
    double values[PROBE_POINTS];
    for (int k = 0; k < PROBE_POINTS; k++) {
        const bool inner = k + 1 < pool->nodes.count;
        times[k] = inner ? pool->begin[lane->index] + pool->nodes.at[k] * pool->span[lane->index]
                         : pool->end[lane->index];
    }
    Sweep sweep = {lane,
                   watch,
                   times,
                   values,
                   watch->running < 0 ? PROBE_POINTS : 0,
                   .sum = *watch_slot(lane, watch, TALLY_VALUE)};
    sweep_step(&sweep);
    *watch_slot(lane, watch, TALLY_VALUE) = sweep.sum;
    *watch_slot(lane, watch, TALLY_OTHER) = sweep.size;
    if (!isnan(sweep.noise)) *watch_slot(lane, watch, TALLY_NOISE) = sweep.noise;
    for (int node = 1; watch->running >= 0 && node < pool->nodes.count; node++) {
        *lane_sample(lane, node, watch->running) = values[node];
    }
}

void running_integral(const Lane *lane, const Watch *watch, const double times[PROBE_POINTS],
                      double values[PROBE_POINTS]) {
    Sweep sweep = {lane, watch, times, .sum = *lane_sample(lane, 0, watch->running)};
    sweep.values = values;
    sweep_step(&sweep);
}
