#include "compile/rosenbrock_kernel.h"

#include "kernel/splice.h"
#include "numerics/nodes.h"
#include "system/rosenbrock_layout.h"

// In instructions. A longer one takes too long to compile, and overflows the processor's cache.
enum { LONGEST_STEP = 6000, LONGEST_IN_PAIRS = 2000 };

typedef struct Writer {
    Splicer *splicer;
    Arena scratch;
    const System *system;
    const Rosenbrock *method;
    int block;
    Place *states;
    Place *scales; // by state: 1/h, or 0 for an algebraic one
    Place *matrix, *factors;
    Place *row, multiple; // while it is factorised
} Writer;

static Place *by_state(Writer *writer) {
    return ARENA_NEW(&writer->scratch, Place, writer->system->size);
}

static Place in_stage(const Writer *writer, int stage, int state) {
    return (Place){SPACE_OUT, stage * writer->block + state};
}

static Place after_stages(const Writer *writer, int which) {
    return in_stage(writer, writer->method->stages + 1 + which, 0);
}

static void store(const Writer *writer, Place first, const Place *values) {
    for (int i = 0; i < writer->system->size; i++) {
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
        for (int i = 0; i < writer->system->size; i++) {
            const Place k = j == count - 1 ? newest[i] : in_stage(writer, j + 1, i);
            sums[i] = terms == 0 ? splice_binary(s, TAPE_MUL, weight, k)
                                 : splice_ternary(s, TAPE_FMA, weight, k, sums[i]);
        }
        terms++;
    }
    for (int i = 0; i < writer->system->size; i++) {
        sums[i] = scales ? splice_ternary(s, TAPE_FMA, scales[i], sums[i], base[i])
                         : splice_binary(s, TAPE_ADD, base[i], sums[i]);
    }
    return sums;
}

static Place *rates_at(Writer *writer, double share, const Place *point) {
    const Kernel *kernel = writer->system->rates;
    Place time = share == 1 ? after_stages(writer, STIFF_END) : (Place){SPACE_TIME, 0};
    if (kernel->uses_time && share != 0 && share != 1) {
        time = splice_ternary(writer->splicer, TAPE_FMA, number(writer, share),
                              after_stages(writer, STIFF_SPAN), time);
    }
    Place *rates = by_state(writer);
    splice_call(writer->splicer, &kernel->tape, (SplicedCall){NULL, time, point, rates});
    return rates;
}

static void load(void *context, int entry, int column) {
    Writer *writer = context;
    writer->row[column] = writer->matrix[entry];
}

static void divide(void *context, int entry, int column, int pivot) {
    Writer *writer = context;
    writer->multiple = writer->factors[entry] =
        splice_binary(writer->splicer, TAPE_MUL, writer->row[column], writer->factors[pivot]);
}

static void subtract(void *context, int column, int upper) {
    Writer *writer = context;
    writer->row[column] = splice_ternary(writer->splicer, TAPE_FNMA, writer->multiple,
                                         writer->factors[upper], writer->row[column]);
}

static void keep(void *context, int entry, int column, bool is_pivot) {
    Writer *writer = context;
    const Place value = writer->row[column];
    writer->factors[entry] =
        is_pivot ? splice_binary(writer->splicer, TAPE_DIV, number(writer, 1), value) : value;
}

static void factorise(Writer *writer) {
    const SparsePattern *p = &writer->system->jacobian.pattern;
    writer->factors = ARENA_NEW(&writer->scratch, Place, p->start[p->size]);
    writer->row = by_state(writer);
    for (int k = 0; k < p->size && writer->splicer->tape.length < LONGEST_STEP; k++) {
        sparse_eliminate_row(p, k, (RowArithmetic){load, divide, subtract, keep}, writer);
    }
}

static void build_matrix(Writer *writer) {
    const System *system = writer->system;
    const Place inverse = splice_binary(writer->splicer, TAPE_DIV, number(writer, 1),
                                        after_stages(writer, STIFF_SPAN));
    writer->states = by_state(writer);
    writer->scales = by_state(writer);
    for (int i = 0; i < system->size; i++) {
        writer->states[i] = (Place){SPACE_STATE, i};
        writer->scales[i] = inverse;
    }
    for (int k = 0; k < system->algebraic.count; k++) {
        writer->scales[system->algebraic.states[k]] = number(writer, 0);
    }
    writer->matrix = ARENA_NEW(&writer->scratch, Place, system->jacobian.outputs);
    splice_call(writer->splicer, &system->jacobian.kernel->tape,
                (SplicedCall){NULL, {SPACE_TIME, 0}, writer->states, writer->matrix});
    factorise(writer);
}

// M*rates + share*h*df/dt
static Place *right_side(Writer *writer, const Place *rates, double share) {
    Splicer *s = writer->splicer;
    const JacobianPlan *jacobian = &writer->system->jacobian;
    const Nonzero *mass = jacobian->mass.entries;
    const Place zero = number(writer, 0);
    Place *out = arena_copy(&writer->scratch, rates, (size_t)writer->system->size, sizeof(Place));
    for (int e = 0; e < jacobian->mass.count; e++) {
        const Place before = e > 0 && mass[e - 1].row == mass[e].row ? out[mass[e].row] : zero;
        out[mass[e].row] = splice_ternary(s, TAPE_FMA, writer->matrix[jacobian->mass_output + e],
                                          rates[mass[e].column], before);
    }
    if (jacobian->time_output < 0 || share == 0) return out;
    const Place lead =
        splice_binary(s, TAPE_MUL, number(writer, share), after_stages(writer, STIFF_SPAN));
    for (int i = 0; i < writer->system->size; i++) {
        out[i] =
            splice_ternary(s, TAPE_FMA, lead, writer->matrix[jacobian->time_output + i], out[i]);
    }
    return out;
}

static Place *solve(Writer *writer, const Place *rhs) {
    Place *x = by_state(writer);
    splice_call(writer->splicer, &writer->system->jacobian.solve_kernel->tape,
                (SplicedCall){writer->factors, {SPACE_TIME, 0}, rhs, x});
    return x;
}

static void check_solution(Writer *writer, const Place *rhs, const Place *x) {
    Splicer *s = writer->splicer;
    const SparsePattern *p = &writer->system->jacobian.pattern;
    Place poor = number(writer, 0);
    for (int k = 0; k < p->size; k++) {
        const Place atol = {SPACE_FRAME, writer->system->record.atol + p->order[k]};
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

static void write_stages(Writer *writer, double checked_share) {
    const Rosenbrock *method = writer->method;
    Place *slopes = by_state(writer);
    for (int i = 0; i < writer->system->size; i++) {
        slopes[i] = in_stage(writer, 0, i);
    }
    const Place *rhs = right_side(writer, slopes, method->d[0]);
    const Place *k = solve(writer, rhs);
    store(writer, in_stage(writer, 1, 0), k);
    check_solution(writer, rhs, k);
    for (int i = 1; i <= method->stages; i++) {
        const RosenbrockStage row = rosenbrock_stage(method, i, checked_share);
        const Place *point = combination(writer, row.point, i, k, writer->states, NULL);
        if (i >= method->stages - 1)
            store(writer, after_stages(writer, i < method->stages ? STIFF_POINT : STIFF_NODE),
                  point);
        const Place *rates = rates_at(writer, row.c, point);
        rates = combination(writer, row.coupling, i, k, rates, writer->scales);
        k = solve(writer, right_side(writer, rates, row.d));
        store(writer, in_stage(writer, i + 1, 0), k);
    }
}

Kernel *rosenbrock_kernel(const System *system, Arena *arena, const Method *method,
                          KernelPolicy policy) {
    const Tape *rates = &system->rates->tape;
    const int stages = method->rosenbrock->stages;
    const int per_stage =
        rates->length + system->jacobian.solve_kernel->tape.length + stages * system->size;
    if (stages * per_stage > LONGEST_STEP || rates->routine_count > 0) return NULL;
    // With plain SSE2 it is slower than the loops.
    if (!system->target->fused) return NULL;
    Splicer splicer = {.arena = arena};
    Writer writer = {.splicer = &splicer,
                     .system = system,
                     .method = method->rosenbrock,
                     .block = system->jacobian.step_block};
    build_matrix(&writer);
    write_stages(&writer, nodes_make(method->nodes).at[CHECKED_NODE]);
    arena_free(&writer.scratch);
    if (splicer.tape.length > LONGEST_STEP) return NULL;
    splicer.tape.in_pairs = splicer.tape.length <= LONGEST_IN_PAIRS;
    Kernel *kernel = kernel_new(arena, splicer.tape, system->target, policy);
    kernel->is_optional = true;
    return kernel;
}
