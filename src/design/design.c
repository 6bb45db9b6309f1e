#include "design/design.h"

#include "base/missing.h"

bool axis_is_searched(const Axis *axis) {
    return axis->kind == AXIS_BOUNDARY || axis->kind == AXIS_MAXIMIZE ||
           axis->kind == AXIS_MINIMIZE || axis->kind == AXIS_FIT;
}

bool design_is_fit(const Design *design) {
    return design->searched_count > 0 && design->study->axes[design->searched[0]].kind == AXIS_FIT;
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

static void draw_samples(const Design *design, uint64_t run, double *values) {
    const uint64_t place = design_place(design, run, design->extent_of[design->sampled[0]]);
    const uint32_t sample = (uint32_t)place / (uint32_t)design->runs_per_sample;
    const int role = (int)((uint32_t)place % (uint32_t)design->runs_per_sample);
    for (int i = 0; i < design->sampled_count; i++) {
        const bool from_b = role == SAMPLE_B || role == SAMPLE_AB + i;
        const int coordinate = from_b ? design->sampled_count + i : i;
        values[design->sampled[i]] = sampler_draw(&design->sampler, sample, coordinate);
    }
    copula_tie(&design->copula, values);
    for (int i = 0; i < design->sampled_count; i++) {
        const int axis = design->sampled[i];
        values[axis] = axis_quantile(&design->study->axes[axis], values[axis]);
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
