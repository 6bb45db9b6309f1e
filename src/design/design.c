#include "design/design.h"

#include "design/ranges.h"
#include "expr/evaluate.h"

#include <gsl/gsl_cdf.h>
#include <inttypes.h>
#include <math.h>

bool axis_is_sampled(const Axis *axis) {
    return axis->kind == AXIS_UNIFORM || axis->kind == AXIS_LOGUNIFORM || axis->kind == AXIS_NORMAL;
}

bool axis_is_searched(const Axis *axis) {
    return axis->kind == AXIS_BOUNDARY || axis->kind == AXIS_MAXIMIZE ||
           axis->kind == AXIS_MINIMIZE;
}

static int add_extent(Design *design, ExtentKind kind, int axis, uint64_t count) {
    design->extents[design->extent_count] = (Extent){.kind = kind, .axis = axis, .count = count};
    return design->extent_count++;
}

static void lay_out_extents(Design *design) {
    const Study *study = design->study;
    int samples = -1;
    if (study->case_count > 0) {
        const bool has_column = study->axis_count > 0 && study->axes[0].kind == AXIS_CASES;
        add_extent(design, EXTENT_CASES, has_column ? 0 : -1, study->case_count);
    }
    for (int i = 0; i < study->axis_count; i++) {
        const Axis *axis = &study->axes[i];
        if (axis_is_searched(axis)) {
            design->searched[design->searched_count++] = i;
            design->extent_of[i] = -1;
        } else if (axis_is_sampled(axis)) {
            if (samples < 0) samples = add_extent(design, EXTENT_SAMPLES, i, study->samples);
            design->sampled[design->sampled_count++] = i;
            design->extent_of[i] = samples;
        } else if (axis->kind == AXIS_VALUES) {
            design->extent_of[i] = add_extent(design, EXTENT_VALUES, i, axis->count);
        }
    }
    design->runs_per_sample = samples >= 0 && study->sensitivity ? design->sampled_count + 2 : 1;
    if (samples >= 0) design->extents[samples].count *= (uint64_t)design->runs_per_sample;
}

static bool count_runs(Design *design, Diagnostics *diag) {
    const Study *study = design->study;
    if (design->sampled_count > 0 && study->samples > SAMPLER_POINT_LIMIT) {
        return diag_error(diag, study->axes[design->sampled[0]].span,
                          "%zu samples are more than the limit of %" PRIu64, study->samples,
                          SAMPLER_POINT_LIMIT);
    }
    double total = 1;
    Span largest = {0};
    uint64_t most = 0;
    for (int i = design->extent_count - 1; i >= 0; i--) {
        Extent *extent = &design->extents[i];
        extent->stride = (uint64_t)fmin(total, (double)DESIGN_RUN_LIMIT);
        total *= (double)extent->count;
        if (extent->axis >= 0 && extent->count >= most) {
            most = extent->count;
            largest = study->axes[extent->axis].span;
        }
    }
    if (total > (double)DESIGN_RUN_LIMIT) {
        return diag_error(diag, largest,
                          "the axes cross to %.3g runs, more than the limit of %" PRIu64
                          "; take fewer values, or sample with uniform(a, b)",
                          total, DESIGN_RUN_LIMIT);
    }
    design->run_count = (uint64_t)total;
    return design->run_count > 0 || diag_error(diag, largest, "the design has no runs");
}

Design *design_new(const Study *study, Arena *arena, Diagnostics *diag) {
    Design *design = ARENA_NEW(arena, Design, 1);
    design->study = study;
    design->extents = ARENA_NEW(arena, Extent, study->axis_count + 1);
    design->extent_of = ARENA_NEW(arena, int, study->axis_count);
    design->sampled = ARENA_NEW(arena, int, study->axis_count);
    design->searched = ARENA_NEW(arena, int, study->axis_count);
    lay_out_extents(design);
    if (!count_runs(design, diag) || !check_search_depth(design, diag)) return NULL;
    if (design->sampled_count > 0) {
        const int coordinates = design->sampled_count * (study->sensitivity ? 2 : 1);
        design->sampler =
            sampler_new(study->sampling, study->seed, (uint32_t)study->samples, coordinates, arena);
    }
    return check_valid_ranges(design, diag) ? design : NULL;
}

uint64_t design_place(const Design *design, uint64_t run, int extent) {
    // Run numbers fit in 32 bits, where division is several times faster.
    const Extent *along = &design->extents[extent];
    return (uint32_t)(run - 1) / (uint32_t)along->stride % (uint32_t)along->count;
}

uint64_t design_run_at(const Design *design, const uint64_t *places) {
    uint64_t run = 1;
    for (int i = 0; i < design->extent_count; i++)
        run += places[i] * design->extents[i].stride;
    return run;
}

int design_sample_role(const Design *design, uint64_t run) {
    if (design->runs_per_sample == 1) return SAMPLE_A;
    const uint64_t place = design_place(design, run, design->extent_of[design->sampled[0]]);
    return (int)(place % (uint64_t)design->runs_per_sample);
}

static double quantile(const Axis *axis, double share) {
    if (axis->kind == AXIS_NORMAL) return axis->a + axis->b * gsl_cdf_ugaussian_Pinv(share);
    if (axis->kind == AXIS_LOGUNIFORM) return axis->a * pow(axis->b / axis->a, share);
    return axis->a + (axis->b - axis->a) * share;
}

static void draw_samples(const Design *design, uint64_t run, double *values) {
    const uint64_t place = design_place(design, run, design->extent_of[design->sampled[0]]);
    const uint32_t sample = (uint32_t)place / (uint32_t)design->runs_per_sample;
    const int role = (int)((uint32_t)place % (uint32_t)design->runs_per_sample);
    for (int i = 0; i < design->sampled_count; i++) {
        const bool from_b = role == SAMPLE_B || role == SAMPLE_AB + i;
        const int coordinate = from_b ? design->sampled_count + i : i;
        const int axis = design->sampled[i];
        values[axis] = quantile(&design->study->axes[axis],
                                sampler_draw(&design->sampler, sample, coordinate));
    }
}

void design_values(const Design *design, uint64_t run, double *values) {
    const Study *study = design->study;
    for (int i = 0; i < study->axis_count; i++) {
        const Axis *axis = &study->axes[i];
        if (axis->kind == AXIS_VALUES || axis->kind == AXIS_CASES) {
            values[i] = axis_value(axis, design_place(design, run, design->extent_of[i]));
        } else {
            values[i] = missing_value();
        }
    }
    if (design->sampled_count > 0) draw_samples(design, run, values);
}

void design_to_si(const Design *design, const double *values, double *si) {
    const Study *study = design->study;
    for (int i = 0; i < study->axis_count; i++)
        si[i] = unit_to_si(&study->axes[i].unit, values[i]);
}

const char *design_case_name(const Design *design, uint64_t run) {
    const char **names = design->study->case_names;
    return names ? names[design_place(design, run, 0)] : NULL;
}
