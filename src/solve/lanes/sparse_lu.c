// LU factors on a fixed pattern, without exchanging rows. One walk through the pattern serves
// several vectors. Factorising is a loop, since written out it could grow with the cube of the
// size.
#include "solve/lanes/common.h"
#include "solve/stiff_step.h"

// Removes entry `e` from the row that is spread out in `row`.
LANES_INLINE void eliminate(const SparsePattern *p, Lanes *factors, long stride, Lanes *row, long e,
                            const long group) {
    const int above = p->rank[p->column[e]];
    Lanes multiple[VECTOR_GROUP];
    EACH_IN_GROUP {
        multiple[g] = row[p->column[e] * group + g] * factors[g * stride + p->diagonal[above]];
        factors[g * stride + e] = multiple[g];
    }
    for (long u = p->diagonal[above] + 1, end = p->start[above + 1]; u < end; u++) {
        Lanes *target = &row[p->column[u] * group];
        EACH_IN_GROUP {
            target[g] = lanes_fnma(multiple[g], factors[g * stride + u], target[g]);
        }
    }
}

// Row by row. A pivot is stored as its inverse.
LANES_INLINE void factorise_group(const Pool *pool, int first, const long group, Lanes *row) {
    const SparsePattern p = pool->problem->jacobian.pattern;
    const long stride = pool->problem->jacobian.outputs;
    const Lanes *matrix = as_lanes(pool->matrix) + first * stride;
    Lanes *factors = as_lanes(pool->factors) + first * stride;
    for (int k = 0; k < p.size; k++) {
        const long diagonal = p.diagonal[k];
        const long end = p.start[k + 1];
        for (long e = p.start[k]; e < end; e++) {
            Lanes *target = &row[p.column[e] * group];
            EACH_IN_GROUP {
                target[g] = matrix[g * stride + e];
            }
        }
        for (long e = p.start[k]; e < diagonal; e++) {
            eliminate(&p, factors, stride, row, e, group);
        }
        EACH_IN_GROUP {
            factors[g * stride + diagonal] = 1.0 / row[p.order[k] * group + g];
        }
        for (long e = diagonal + 1; e < end; e++) {
            const Lanes *source = &row[p.column[e] * group];
            EACH_IN_GROUP {
                factors[g * stride + e] = source[g];
            }
        }
    }
}

void factorise(Pool *pool) {
    IN_GROUPS(pool, factorise_group, as_lanes(pool->work[0]));
}

void solve_factorised(const Pool *pool, const Lanes *rhs, Lanes *x) {
    const Jacobian *jacobian = &pool->problem->jacobian;
    kernel_call(jacobian->solve_kernel,
                &(KernelCall){pool->vectors, jacobian->outputs, pool->size, pool->size,
                              pool->factors, pool->begin, (const double *)rhs, (double *)x,
                              pool->scratch});
}

// Oettli and Prager's test, which no scaling of the states or the equations can mislead.
LANES_INLINE void check_group(const Pool *pool, int first, const long group, const Lanes *rhs,
                              const Lanes *x, LaneSet *poor) {
    const SparsePattern p = pool->problem->jacobian.pattern;
    const long stride = pool->problem->jacobian.outputs;
    const Lanes *matrix = as_lanes(pool->matrix) + first * stride;
    const Lanes *atol = record_of(pool, first) + pool->problem->atol;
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
            *poor |=
                set_of(~(Mask)(lanes_abs(rest[g]) - SOUND_SOLUTION * size[g] <= 0), first + (int)g);
        }
    }
}

LaneSet check_solution(const Pool *pool, const Lanes *rhs, const Lanes *x) {
    LaneSet poor = 0;
    IN_GROUPS(pool, check_group, rhs, x, &poor);
    return poor & pool->active;
}
