// LU factors on a fixed pattern, without exchanging rows. One walk through the pattern serves
// several vectors. Factorising is a loop, since written out it could grow with the cube of the
// size.
#include "solve/steppers/lanes/step_matrix.h"

#include "system/rosenbrock_layout.h"

#include <math.h>

// Beyond this a dense factorisation costs more than the shorter step that also mends the pivots.
enum { LARGEST_DENSE = 300 };

// The row at hand, in several vectors. A pivot is stored as its inverse.
typedef struct RowInLanes {
    const Lanes *entries;
    Lanes *factors, *row;
    long stride, group;
    Lanes multiple[VECTOR_GROUP];
} RowInLanes;

#define EACH_VECTOR_OF(r) _Pragma("GCC unroll 4") for (long g = 0; g < (r)->group; g++)

LANES_INLINE void load(void *context, int entry, int column) {
    RowInLanes *r = context;
    EACH_VECTOR_OF(r) {
        r->row[column * r->group + g] = r->entries[g * r->stride + entry];
    }
}

LANES_INLINE void divide(void *context, int entry, int column, int pivot) {
    RowInLanes *r = context;
    EACH_VECTOR_OF(r) {
        r->multiple[g] = r->row[column * r->group + g] * r->factors[g * r->stride + pivot];
        r->factors[g * r->stride + entry] = r->multiple[g];
    }
}

LANES_INLINE void subtract(void *context, int column, int upper) {
    RowInLanes *r = context;
    Lanes *target = &r->row[column * r->group];
    EACH_VECTOR_OF(r) {
        target[g] = lanes_fnma(r->multiple[g], r->factors[g * r->stride + upper], target[g]);
    }
}

LANES_INLINE void store(void *context, int entry, int column, bool is_pivot) {
    RowInLanes *r = context;
    EACH_VECTOR_OF(r) {
        const Lanes value = r->row[column * r->group + g];
        r->factors[g * r->stride + entry] = is_pivot ? 1.0 / value : value;
    }
}

LANES_INLINE void factorise_group(const Pool *pool, int first, const long group, StepMatrix *own) {
    const SparsePattern p = pool->system->jacobian.pattern;
    const long stride = pool->system->jacobian.outputs;
    RowInLanes row = {own->entries + first * stride, own->factors + first * stride, own->row,
                      stride, .group = group};
    for (int k = 0; k < p.size; k++) {
        sparse_eliminate_row(&p, k, (RowArithmetic){load, divide, subtract, store}, &row);
    }
}

StepMatrix step_matrix_new(const Pool *pool) {
    const int outputs = pool->system->jacobian.outputs;
    return (StepMatrix){as_lanes(pool_array(pool, outputs)), as_lanes(pool_array(pool, outputs)),
                        .row = as_lanes(pool_blocks(pool, 1))};
}

void step_matrix_factorise(Pool *pool, StepMatrix *matrix) {
    const JacobianPlan *jacobian = &pool->system->jacobian;
    call_kernel(pool, jacobian->kernel, pool->batch.active, pool->step.begin,
                as_lanes(pool->step.y[0]), matrix->entries, jacobian->outputs);
    IN_GROUPS(pool, factorise_group, matrix);
}

// Oettli and Prager's test, which no scaling of the states or the equations can mislead.
LANES_INLINE void check_group(const Pool *pool, int first, const long group, const Lanes *rhs,
                              const Lanes *x, StepMatrix *own) {
    const SparsePattern p = pool->system->jacobian.pattern;
    const long stride = pool->system->jacobian.outputs;
    const Lanes *matrix = own->entries + first * stride;
    const Lanes *atol = record_of(pool, first) + pool->system->record.atol;
    rhs += first * p.size;
    x += first * p.size;
    for (int k = 0; k < p.size; k++) {
        Lanes rest[VECTOR_GROUP];
        Lanes size[VECTOR_GROUP];
        EACH_IN_GROUP {
            rest[g] = rhs[g * p.size + p.order[k]];
            size[g] = lanes_abs(matrix[g * stride + p.diagonal[k]]) *
                      atol[g * pool->record_size + p.order[k]] * TOLERANCES_LET_OFF;
        }
        for (long e = p.start[k]; e < p.start[k + 1]; e++) {
            EACH_IN_GROUP {
                const Lanes term = matrix[g * stride + e] * x[g * p.size + p.column[e]];
                rest[g] -= term;
                size[g] += lanes_abs(term);
            }
        }
        EACH_IN_GROUP {
            own->poor_pivots |=
                set_of(~(Mask)(lanes_abs(rest[g]) - SOUND_SOLUTION * size[g] <= 0), first + (int)g);
        }
    }
}

static void factorise_densely(const Lane *lane, StepMatrix *own) {
    const Pool *pool = lane->pool;
    DenseSystem **system = &own->dense[lane->index];
    if (!*system) *system = dense_system_new(pool->scratch->arena, pool->size);
    double *matrix = dense_system_clear(*system);
    const JacobianPlan *jacobian = &pool->system->jacobian;
    const SparsePattern *pattern = &jacobian->pattern;
    for (int k = 0; k < pool->size; k++) {
        for (int e = pattern->start[k]; e < pattern->start[k + 1]; e++) {
            // A derivative that has overflowed, as that of 1/(1 + exp(1000)) does, is left out.
            const double value = own->entries[lane->vector * jacobian->outputs + e][lane->place];
            const double without = e == pattern->diagonal[k] ? *lane_slot(lane, RUN_SHIFT) : 0;
            matrix[pattern->order[k] * pool->size + pattern->column[e]] =
                isfinite(value) ? value : without;
        }
    }
    dense_system_factorise(*system);
}

void step_matrix_solve(Pool *pool, StepMatrix *matrix, const Lanes *rhs, Lanes *x, bool is_first) {
    const JacobianPlan *jacobian = &pool->system->jacobian;
    const int size = pool->size;
    kernel_call(jacobian->solve_kernel,
                &(KernelCall){pool->batch.vectors, jacobian->outputs, size, size,
                              (double *)matrix->factors, pool->step.begin, (const double *)rhs,
                              (double *)x, pool->registers});
    if (is_first) {
        matrix->poor_pivots = 0;
        IN_GROUPS(pool, check_group, rhs, x, matrix);
    }
    double *vector = pool->scratch->states;
    for (LaneSet lanes = matrix->poor_pivots & pool->batch.active; lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        if (is_first && size <= LARGEST_DENSE) factorise_densely(&lane, matrix);
        for (int i = 0; i < size; i++) {
            vector[i] = size > LARGEST_DENSE ? NAN : rhs[lane.vector * size + i][lane.place];
        }
        if (size <= LARGEST_DENSE) dense_system_solve(matrix->dense[lane.index], vector);
        for (int i = 0; i < size; i++) {
            x[lane.vector * size + i][lane.place] = vector[i];
        }
    }
}
