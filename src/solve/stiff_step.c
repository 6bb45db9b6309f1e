#include "solve/stiff_step.h"

#include "kernel/splice.h"
#include "solve/nodes.h"

// In instructions. A longer one takes too long to compile, and overflows the processor's cache.
enum { LONGEST_STEP = 6000, LONGEST_IN_PAIRS = 2000 };

typedef struct Writer {
    Splicer *splicer;
    Arena scratch;
    const Problem *problem;
    const Rosenbrock *method;
    int block;
    Place *states;
    Place *scales; // by state: 1/h, or 0 for an algebraic one
    Place *matrix, *factors;
} Writer;

void rosenbrock_interpolant(const Rosenbrock *method, double s, bool slope, StageWeights weights) {
    const int last = method->stages - 1;
    for (int j = 0; j <= last; j++) {
        const double result = j == last ? 1 : method->a[last][j];
        const double bend =
            method->dense[0][j] + s * (method->dense[1][j] + s * method->dense[2][j]);
        const double bend_slope = method->dense[1][j] + 2 * s * method->dense[2][j];
        weights[j] = slope ? -(result + (1 - 2 * s) * bend + s * (1 - s) * bend_slope)
                           : s * (result + (1 - s) * bend);
    }
}

static Place *by_state(Writer *writer) {
    return ARENA_NEW(&writer->scratch, Place, writer->problem->size);
}

static Place in_stage(const Writer *writer, int stage, int state) {
    return (Place){SPACE_OUT, stage * writer->block + state};
}

static Place after_stages(const Writer *writer, int which) {
    return in_stage(writer, writer->method->stages + 1 + which, 0);
}

static void store(const Writer *writer, Place first, const Place *values) {
    for (int i = 0; i < writer->problem->size; i++) {
        splice_store(writer->splicer, (Place){SPACE_OUT, first.index + i}, values[i]);
    }
}

static Place number(const Writer *writer, double value) {
    return splice_literal(writer->splicer, value);
}

// base + scales*(the sum of weights times k_j), where `scales` may be NULL. `newest` is the last k.
static Place *combination(Writer *writer, const double *weights, int count, const Place *newest,
                          const Place *base, const Place *scales) {
    Splicer *s = writer->splicer;
    Place *sums = by_state(writer);
    for (int j = 0, terms = 0; j < count; j++) {
        if (weights[j] == 0) continue;
        const Place weight = number(writer, weights[j]);
        for (int i = 0; i < writer->problem->size; i++) {
            const Place k = j == count - 1 ? newest[i] : in_stage(writer, j + 1, i);
            sums[i] = terms == 0 ? splice_binary(s, TAPE_MUL, weight, k)
                                 : splice_ternary(s, TAPE_FMA, weight, k, sums[i]);
        }
        terms++;
    }
    for (int i = 0; i < writer->problem->size; i++) {
        sums[i] = scales ? splice_ternary(s, TAPE_FMA, scales[i], sums[i], base[i])
                         : splice_binary(s, TAPE_ADD, base[i], sums[i]);
    }
    return sums;
}

static Place *rates_at(Writer *writer, double share, const Place *point) {
    const Kernel *kernel = writer->problem->rate_kernel;
    Place time = share == 1 ? after_stages(writer, STIFF_END) : (Place){SPACE_TIME, 0};
    if (kernel->uses_time && share != 0 && share != 1) {
        time = splice_ternary(writer->splicer, TAPE_FMA, number(writer, share),
                              after_stages(writer, STIFF_SPAN), time);
    }
    Place *rates = by_state(writer);
    splice_call(writer->splicer, &kernel->tape, (SplicedCall){NULL, time, point, rates});
    return rates;
}

static void factorise(Writer *writer) {
    Splicer *s = writer->splicer;
    const SparsePattern *p = &writer->problem->jacobian.pattern;
    Place *factors = writer->factors =
        arena_copy(&writer->scratch, writer->matrix, (size_t)p->start[p->size], sizeof(Place));
    for (int k = 0; k < p->size && s->tape.length < LONGEST_STEP; k++) {
        for (int e = p->start[k]; e < p->diagonal[k]; e++) {
            const int above = p->rank[p->column[e]];
            factors[e] = splice_binary(s, TAPE_MUL, factors[e], factors[p->diagonal[above]]);
            for (int u = p->diagonal[above] + 1; u < p->start[above + 1]; u++) {
                Place *target = &factors[sparse_entry(p, p->order[k], p->column[u])];
                *target = splice_ternary(s, TAPE_FNMA, factors[e], factors[u], *target);
            }
        }
        Place *pivot = &factors[p->diagonal[k]];
        *pivot = splice_binary(s, TAPE_DIV, number(writer, 1), *pivot);
    }
}

static void build_matrix(Writer *writer) {
    const Problem *problem = writer->problem;
    const Place inverse = splice_binary(writer->splicer, TAPE_DIV, number(writer, 1),
                                        after_stages(writer, STIFF_SPAN));
    writer->states = by_state(writer);
    writer->scales = by_state(writer);
    for (int i = 0; i < problem->size; i++) {
        writer->states[i] = (Place){SPACE_STATE, i};
        writer->scales[i] = inverse;
    }
    for (int k = 0; k < problem->algebraic_count; k++) {
        writer->scales[problem->algebraic[k]] = number(writer, 0);
    }
    writer->matrix = ARENA_NEW(&writer->scratch, Place, problem->jacobian.outputs);
    splice_call(writer->splicer, &problem->jacobian.kernel->tape,
                (SplicedCall){NULL, {SPACE_TIME, 0}, writer->states, writer->matrix});
    factorise(writer);
}

// M*rates + share*h*df/dt
static Place *right_side(Writer *writer, const Place *rates, double share) {
    Splicer *s = writer->splicer;
    const Jacobian *jacobian = &writer->problem->jacobian;
    const Partial *mass = jacobian->mass.entries;
    const Place zero = number(writer, 0);
    Place *out = arena_copy(&writer->scratch, rates, (size_t)writer->problem->size, sizeof(Place));
    for (int e = 0; e < jacobian->mass.count; e++) {
        const Place before = e > 0 && mass[e - 1].root == mass[e].root ? out[mass[e].root] : zero;
        out[mass[e].root] = splice_ternary(s, TAPE_FMA, writer->matrix[jacobian->mass_output + e],
                                           rates[mass[e].index], before);
    }
    if (jacobian->time_output < 0 || share == 0) return out;
    const Place lead =
        splice_binary(s, TAPE_MUL, number(writer, share), after_stages(writer, STIFF_SPAN));
    for (int i = 0; i < writer->problem->size; i++) {
        out[i] =
            splice_ternary(s, TAPE_FMA, lead, writer->matrix[jacobian->time_output + i], out[i]);
    }
    return out;
}

static Place *solve(Writer *writer, const Place *rhs) {
    Place *x = by_state(writer);
    splice_call(writer->splicer, &writer->problem->jacobian.solve_kernel->tape,
                (SplicedCall){writer->factors, {SPACE_TIME, 0}, rhs, x});
    return x;
}

static void check_solution(Writer *writer, const Place *rhs, const Place *x) {
    Splicer *s = writer->splicer;
    const SparsePattern *p = &writer->problem->jacobian.pattern;
    Place poor = number(writer, 0);
    for (int k = 0; k < p->size; k++) {
        const Place atol = {SPACE_FRAME, writer->problem->atol + p->order[k]};
        Place rest = rhs[p->order[k]];
        Place size = splice_unary(s, TAPE_ABS, writer->matrix[p->diagonal[k]]);
        size = splice_binary(s, TAPE_MUL, splice_binary(s, TAPE_MUL, size, atol),
                             number(writer, TOLERANCES_LET_OFF));
        for (int e = p->start[k]; e < p->start[k + 1]; e++) {
            const Place term = splice_binary(s, TAPE_MUL, writer->matrix[e], x[p->column[e]]);
            rest = splice_binary(s, TAPE_SUB, rest, term);
            size = splice_binary(s, TAPE_ADD, size, splice_unary(s, TAPE_ABS, term));
        }
        const Place allowed = splice_binary(s, TAPE_MUL, number(writer, SOUND_SOLUTION), size);
        const Place excess = splice_binary(s, TAPE_SUB, splice_unary(s, TAPE_ABS, rest), allowed);
        const Place sound = splice_binary(s, TAPE_AT_MOST, excess, number(writer, 0));
        poor = splice_ternary(s, TAPE_BLEND, sound, poor, number(writer, 1));
    }
    splice_store(s, after_stages(writer, STIFF_POOR), poor);
}

// Gives the last k.
static const Place *write_stages(Writer *writer) {
    const Rosenbrock *method = writer->method;
    Place *slopes = by_state(writer);
    for (int i = 0; i < writer->problem->size; i++) {
        slopes[i] = in_stage(writer, 0, i);
    }
    const Place *rhs = right_side(writer, slopes, method->d[0]);
    const Place *k = solve(writer, rhs);
    store(writer, in_stage(writer, 1, 0), k);
    check_solution(writer, rhs, k);
    for (int i = 1; i < method->stages; i++) {
        const Place *point = combination(writer, method->a[i], i, k, writer->states, NULL);
        if (i == method->stages - 1) store(writer, after_stages(writer, STIFF_POINT), point);
        const Place *rates = rates_at(writer, method->c[i], point);
        rates = combination(writer, method->coupling[i], i, k, rates, writer->scales);
        k = solve(writer, right_side(writer, rates, method->d[i]));
        store(writer, in_stage(writer, i + 1, 0), k);
    }
    return k;
}

static void write_defect(Writer *writer, double share, const Place *k) {
    const int count = writer->method->stages;
    StageWeights weights;
    rosenbrock_interpolant(writer->method, share, false, weights);
    const Place *node = combination(writer, weights, count, k, writer->states, NULL);
    store(writer, after_stages(writer, STIFF_NODE), node);
    const Place *rates = rates_at(writer, share, node);
    rosenbrock_interpolant(writer->method, share, true, weights);
    const Place *defect = combination(writer, weights, count, k, rates, writer->scales);
    store(writer, after_stages(writer, STIFF_DEFECT), solve(writer, right_side(writer, defect, 0)));
}

Kernel *stiff_step_kernel(const Problem *problem, Arena *arena, const Method *method, int block) {
    const Tape *rates = &problem->rate_kernel->tape;
    const int stages = method->rosenbrock->stages;
    const int per_stage =
        rates->length + problem->jacobian.solve_kernel->tape.length + stages * problem->size;
    if (stages * per_stage > LONGEST_STEP || rates->routine_count > 0) return NULL;
    // With plain SSE2 it is slower than the loops.
    if (!problem->target->fused) return NULL;
    Splicer splicer = {.arena = arena};
    Writer writer = {
        .splicer = &splicer, .problem = problem, .method = method->rosenbrock, .block = block};
    build_matrix(&writer);
    write_defect(&writer, nodes_make(method->nodes).at[CHECKED_NODE], write_stages(&writer));
    arena_free(&writer.scratch);
    if (splicer.tape.length > LONGEST_STEP) return NULL;
    splicer.tape.in_pairs = splicer.tape.length <= LONGEST_IN_PAIRS;
    Kernel *kernel = kernel_new(arena, splicer.tape, problem->target, problem->policy);
    kernel->is_optional = true;
    return kernel;
}
