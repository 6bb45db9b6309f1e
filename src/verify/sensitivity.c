// With d = f(AB_i) - f(A), the first-order index is cov(f(B), d)/V and the total one is
// mean(d^2)/(2 V), the estimators of Saltelli and of Jansen. Intervals come from a jackknife over
// blocks of consecutive samples, which needs only each block's sums, whatever the study's size.
#include "verify/sensitivity.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

enum { BLOCKS = 16, FEWEST_SAMPLES = 8, MOST_BYTES = 64 << 20 };
static const double WIDE_INTERVAL = 0.1;

// A block's sums: these, and then those of the second list for each axis.
enum { SUM_COUNT, SUM_A, SUM_B, SUM_SQUARES, SUM_FIRST_AXIS };
enum { SUM_CHANGE, SUM_B_TIMES_CHANGE, SUM_CHANGE_SQUARED, SUMS_FOR_AXIS };

// One measure at one point of the other axes.
typedef struct SobolSeries {
    double *sample; // by role
    double origin;  // values are taken from here, which keeps the digits of a small spread
    bool has_origin;
    double *blocks;
} SobolSeries;

struct SobolSums {
    Verifier *verifier;
    int extent;
    int width; // of a block
    uint64_t point_count;
    const char **points;
    SobolSeries *series; // by point, then measure
};

SobolSums *sobol_new(Verifier *verifier) {
    const Study *study = verifier->study;
    const Design *design = verifier->design;
    if (!study->sensitivity) return NULL;
    if (design->sampled_count == 0 || study->measure_count == 0) {
        verifier_warn(verifier, "no sensitivity was found: it needs %s",
                      study->measure_count == 0 ? "a measure"
                                                : "uniform, loguniform or normal axes");
        return NULL;
    }
    Arena *arena = verifier->arena;
    SobolSums *sums = ARENA_NEW(arena, SobolSums, 1);
    sums->verifier = verifier;
    sums->extent = design->extent_of[design->sampled[0]];
    sums->width = SUM_FIRST_AXIS + SUMS_FOR_AXIS * design->sampled_count;
    sums->point_count = design->run_count / design->extents[sums->extent].count;
    const uint64_t fit = 1 + MOST_BYTES / (sizeof(double) * BLOCKS *
                                           (size_t)(sums->width * study->measure_count + 1));
    if (sums->point_count > fit) {
        verifier_warn(verifier,
                      "sensitivity is given for the first %s of %s points of the other axes",
                      count_text(arena, fit), count_text(arena, sums->point_count));
        sums->point_count = fit;
    }
    const size_t count = sums->point_count * (size_t)study->measure_count;
    sums->points = ARENA_NEW(arena, const char *, sums->point_count);
    sums->series = ARENA_NEW(arena, SobolSeries, count);
    for (size_t i = 0; i < count; i++) {
        sums->series[i].sample = ARENA_NEW(arena, double, design->runs_per_sample);
        sums->series[i].blocks = ARENA_NEW(arena, double, (BLOCKS * sums->width));
    }
    return sums;
}

// A sample with a run that lacks the measure is left out whole.
static void add_sample(SobolSeries *series, double *block, int axis_count) {
    const double *sample = series->sample;
    for (int role = 0; role < SAMPLE_AB + axis_count; role++) {
        if (!isfinite(sample[role])) return;
    }
    if (!series->has_origin) series->origin = sample[SAMPLE_A];
    series->has_origin = true;
    const double a = sample[SAMPLE_A] - series->origin;
    const double b = sample[SAMPLE_B] - series->origin;
    block[SUM_COUNT] += 1;
    block[SUM_A] += a;
    block[SUM_B] += b;
    block[SUM_SQUARES] += a * a + b * b;
    for (int i = 0; i < axis_count; i++) {
        const double change = sample[SAMPLE_AB + i] - sample[SAMPLE_A];
        double *of_axis = &block[SUM_FIRST_AXIS + SUMS_FOR_AXIS * i];
        of_axis[SUM_CHANGE] += change;
        of_axis[SUM_B_TIMES_CHANGE] += b * change;
        of_axis[SUM_CHANGE_SQUARED] += change * change;
    }
}

static const char *describe_point(const Verifier *verifier, const Row *row) {
    Row *bare = row_copy(verifier->study, row, verifier->arena);
    for (int a = 0; a < verifier->study->axis_count; a++) {
        const Axis *axis = &verifier->study->axes[a];
        if (axis_is_sampled(axis) || axis_is_searched(axis)) bare->parameters[a] = NAN;
    }
    return describe_parameters(verifier->study, bare, verifier->arena);
}

void sobol_add(SobolSums *sums, const Row *row) {
    const Study *study = sums->verifier->study;
    const Design *design = sums->verifier->design;
    const Extent *extent = &design->extents[sums->extent];
    const uint64_t slower = (row->run - 1) / extent->stride;
    const uint64_t point =
        slower / extent->count * extent->stride + (row->run - 1) % extent->stride;
    if (point >= sums->point_count) return;
    const uint64_t place = slower % extent->count;
    if (place == 0) sums->points[point] = describe_point(sums->verifier, row);
    const uint64_t roles = (uint64_t)design->runs_per_sample;
    const uint64_t block = place / roles * BLOCKS / study->samples;
    for (int m = 0; m < study->measure_count; m++) {
        SobolSeries *series = &sums->series[point * (uint64_t)study->measure_count + (uint64_t)m];
        series->sample[place % roles] = row->solved ? row->measures[m] : NAN;
        if (place % roles == roles - 1) {
            add_sample(series, &series->blocks[block * (uint64_t)sums->width],
                       design->sampled_count);
        }
    }
}

// Adds up all blocks but one; -1 leaves none out.
static void add_blocks(const SobolSeries *series, int width, int left_out, double *total) {
    memset(total, 0, (size_t)width * sizeof *total);
    for (int block = 0; block < BLOCKS; block++) {
        for (int i = 0; i < width && block != left_out; i++) {
            total[i] += series->blocks[block * width + i];
        }
    }
}

static double variance_of(const double *total) {
    const double mean = (total[SUM_A] + total[SUM_B]) / (2 * total[SUM_COUNT]);
    return total[SUM_SQUARES] / (2 * total[SUM_COUNT]) - mean * mean;
}

static double estimate(const double *total, int axis, bool first_order) {
    const double *of_axis = &total[SUM_FIRST_AXIS + SUMS_FOR_AXIS * axis];
    const double count = total[SUM_COUNT];
    const double part =
        first_order ? of_axis[SUM_B_TIMES_CHANGE] - total[SUM_B] * of_axis[SUM_CHANGE] / count
                    : of_axis[SUM_CHANGE_SQUARED] / 2;
    return part / count / variance_of(total) + 0.0;
}

// `totals` holds the sums of all blocks, and then those with each used block left out.
static SobolIndex jackknife(const double *totals, int width, int used, int axis, bool first_order) {
    const double value = estimate(totals, axis, first_order);
    double sum = 0;
    double squares = 0;
    for (int i = 1; i <= used; i++) {
        const double change = estimate(&totals[i * width], axis, first_order) - value;
        sum += change;
        squares += change * change;
    }
    const double variance = (used - 1.0) / used * (squares - sum * sum / used);
    if (used < 2 || !isfinite(variance)) return (SobolIndex){value, 0, 1};
    const double half = gsl_cdf_tdist_Pinv(0.975, used - 1) * sqrt(fmax(variance, 0));
    return (SobolIndex){value, value - half, value + half};
}

static bool is_flat(const Verifier *verifier, const SobolSeries *series, const double *total,
                    int m) {
    const AuditedMeasure *audited = &verifier->findings->audit.measures[m];
    const double noise = audited->doubtful ? 0 : 3 * audited->difference;
    return audited->negligible ||
           !(sqrt(variance_of(total)) > fmax(noise, 1e-13 * fabs(series->origin)));
}

static const char *join_remarks(const char *first, const char *second, Arena *arena) {
    return *first ? arena_printf(arena, "%s; %s", first, second) : second;
}

static void find_indices(const SobolSums *sums, const SobolSeries *series, double *totals,
                         MeasureSensitivity *found) {
    const Verifier *verifier = sums->verifier;
    Arena *arena = verifier->arena;
    const int axis_count = verifier->design->sampled_count;
    add_blocks(series, sums->width, -1, totals);
    const size_t samples = verifier->study->samples;
    const size_t complete = (size_t)totals[SUM_COUNT];
    found->remark = "";
    if (complete < samples) {
        found->remark =
            arena_printf(arena,
                         "%s of %s samples are left out, as runs failed or lack the "
                         "measure, which biases the indices",
                         count_text(arena, samples - complete), count_text(arena, samples));
    }
    if (complete < FEWEST_SAMPLES) {
        found->remark = join_remarks(found->remark, "too few samples for any estimate", arena);
        return;
    }
    if (is_flat(verifier, series, totals, found->measure)) {
        found->remark =
            join_remarks(found->remark, "does not vary, beyond the solver's error", arena);
        return;
    }
    int used = 0;
    for (int block = 0; block < BLOCKS; block++) {
        if (series->blocks[block * sums->width + SUM_COUNT] == 0) continue;
        add_blocks(series, sums->width, block, &totals[++used * sums->width]);
    }
    found->first = ARENA_NEW(arena, SobolIndex, axis_count);
    found->total = ARENA_NEW(arena, SobolIndex, axis_count);
    double widest = 0;
    for (int i = 0; i < axis_count; i++) {
        const SobolIndex first = found->first[i] = jackknife(totals, sums->width, used, i, true);
        const SobolIndex total = found->total[i] = jackknife(totals, sums->width, used, i, false);
        widest = fmax(widest, fmax(first.high - first.low, total.high - total.low) / 2);
    }
    if (widest <= WIDE_INTERVAL) return;
    found->remark = join_remarks(
        found->remark, arena_printf(arena, "too few samples: intervals reach +/- %.2f", widest),
        arena);
}

Sensitivity *sobol_finish(SobolSums *sums) {
    Verifier *verifier = sums->verifier;
    const Study *study = verifier->study;
    Arena *arena = verifier->arena;
    Sensitivity *sensitivity = ARENA_NEW(arena, Sensitivity, 1);
    sensitivity->axes = verifier->design->sampled;
    sensitivity->axis_count = verifier->design->sampled_count;
    sensitivity->measures =
        ARENA_NEW(arena, MeasureSensitivity, sums->point_count * (size_t)study->measure_count);
    double *totals = ARENA_NEW(arena, double, (BLOCKS + 1) * sums->width);
    for (int m = 0; m < study->measure_count; m++) {
        bool warned = false;
        for (uint64_t point = 0; point < sums->point_count; point++) {
            MeasureSensitivity *found = &sensitivity->measures[sensitivity->measure_count++];
            found->measure = m;
            found->point = sums->points[point];
            find_indices(sums, &sums->series[point * (uint64_t)study->measure_count + (uint64_t)m],
                         totals, found);
            if (warned || !*found->remark) continue;
            warned = true;
            verifier_warn(verifier, "sensitivity of '%s'%s%s: %s", study->measures[m].name,
                          *found->point ? " at " : "", found->point, found->remark);
        }
    }
    return sensitivity;
}
