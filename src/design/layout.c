// Laying out the runs of a study.
#include "design/ranges.h"

#include <inttypes.h>
#include <math.h>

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
    if (!copula_make(&design->copula, study, arena, diag)) return NULL;
    if (design->sampled_count > 0) {
        const int coordinates = design->sampled_count * (study->sensitivity ? 2 : 1);
        design->sampler =
            sampler_new(study->sampling, study->seed, (uint32_t)study->samples, coordinates, arena);
    }
    bool valid = check_valid_ranges(design, diag);
    for (int e = 1; valid && study->fit && e < study->fit->experiment_count; e++)
        valid = design_new(study->fit->experiments[e], arena, diag) != NULL;
    return valid ? design : NULL;
}
