// Steps along the Taylor series. The terms are found first, and the step's length from the last of
// them. The rates at its end then check the series' slope.
#include "solve/steppers/lanes/control.h"

// How large the last terms of a step may be, in tolerances, as a power of two.
static const double LAST_TERM = -4;

// The error of a step that exceeds one of its bounds, and the least distance of the twin points.
static const double OUT_OF_BOUNDS = 1e12;
static const double LEAST_TWIN_DISTANCE = 1e-4;

// The arrays after the first are blocks of states.
typedef struct TaylorWorkspace {
    Lanes *series, *weights, *slopes, *twins, *end_rates, *twin_rates;
    const SeriesPlan *plan;
    long stride; // from one vector's series to the next
} TaylorWorkspace;

LANES_INLINE TaylorWorkspace *own(const Pool *pool) {
    return pool->workspace;
}
LANES_INLINE long row_size(const Pool *pool) {
    return own(pool)->plan->row_size;
}
LANES_INLINE Lanes *series_of(const Pool *pool, int vector) {
    return own(pool)->series + vector * own(pool)->stride;
}

static void find_terms(Pool *pool) {
    const System *system = pool->system;
    note_beginning(pool);
    call_kernel(pool, system->series.kernel, pool->batch.active, pool->step.begin,
                as_lanes(pool->step.y[0]), series_of(pool, 0), (int)own(pool)->stride);
    for (int v = 0; v < pool->batch.vectors && pool->batch.stale_slopes; v++) {
        estimate_first_step(pool, v, series_of(pool, v) + row_size(pool));
    }
    pool->batch.stale_slopes = 0;
}

// The step, as a power of two, at which the terms of order k reach 2^allowed.
LANES_INLINE Lanes reach_of_order(const Pool *pool, int v, int k, double allowed) {
    const Lanes *terms = series_of(pool, v) + k * row_size(pool);
    const Lanes *weights = own(pool)->weights + v * pool->size;
    Lanes size = lanes_of(0);
    for (int i = 0; i < pool->size; i++) {
        size = lanes_higher(lanes_abs(terms[i] * weights[i]), size);
    }
    return (allowed - rough_log2(size)) * (1.0 / k);
}

static void choose_steps(Pool *pool) {
    const int order = pool->method->order;
    for (int v = 0; v < pool->batch.vectors; v++) {
        Lanes *record = record_of(pool, v);
        const Lanes *rises = series_of(pool, v) + row_size(pool);
        const Lanes ahead = 0.25 * lanes_lower(record[RUN_STEP], record[RUN_MAX_STEP]);
        for (int state = 0, i = v * pool->size; state < pool->size; state++, i++) {
            own(pool)->weights[i] =
                weight_of(pool, record, state, as_lanes(pool->step.y[0])[i], ahead * rises[state]);
        }
        // Two orders, as a symmetric motion lacks every other.
        const Lanes reach = lanes_lower(reach_of_order(pool, v, order, LAST_TERM),
                                        reach_of_order(pool, v, order - 1, LAST_TERM + 2));
        record[RUN_STEP] = lanes_lower(rough_exp2(reach),
                                       record[RUN_STEP] * lanes_power_of_two(record[RUN_GROWTH]));
    }
}

// The states at the step's end, and their slopes times the step.
LANES_INLINE void sum_group(const Pool *pool, int first, const long group, Lanes *states,
                            Lanes *slopes) {
    const long row = row_size(pool);
    const long apart = own(pool)->stride;
    const long size = pool->size;
    Lanes at[VECTOR_GROUP];
    EACH_IN_GROUP {
        at[g] = as_lanes(pool->step.span)[first + g];
    }
    for (long state = 0; state < size; state++) {
        const Lanes *term = series_of(pool, first) + pool->method->order * row + state;
        Lanes value[VECTOR_GROUP];
        Lanes slope[VECTOR_GROUP];
        EACH_IN_GROUP {
            slope[g] = value[g] = term[g * apart];
        }
        for (int k = pool->method->order - 1; k > 0; k--) {
            term -= row;
            EACH_IN_GROUP {
                value[g] = lanes_fma(value[g], at[g], term[g * apart]);
                slope[g] = lanes_fma(slope[g], at[g], value[g]);
            }
        }
        EACH_IN_GROUP {
            const long i = (first + g) * size + state;
            states[i] = lanes_fma(value[g], at[g], as_lanes(pool->step.y[0])[i]);
            slopes[i] = slope[g] * at[g];
        }
    }
}

static LaneSet exceed_step_bounds(const Pool *pool) {
    const long row = row_size(pool);
    LaneSet exceeded = 0;
    for (int slot = pool->size; slot < row; slot++) {
        for (int v = 0; v < pool->batch.vectors; v++) {
            const Lanes span = as_lanes(pool->step.span)[v];
            const Lanes *terms = series_of(pool, v) + slot;
            Lanes travel = lanes_of(0);
            for (int k = pool->method->order - 1; k > 0; k--) {
                travel = lanes_fma(travel, span, lanes_abs(terms[k * row]));
            }
            exceeded |= set_of(~(Mask)(travel * span <= terms[0]), v);
        }
    }
    return exceeded;
}

// The series leaves out the floors, whose forces would stand in each of its terms.
static LaneSet at_rest(const Pool *pool) {
    const System *system = pool->system;
    LaneSet resting = 0;
    for (int i = 0; i < system->contact_count; i++) {
        for (int v = 0; v < pool->batch.vectors && system->contacts[i].event >= 0; v++) {
            const Lanes side = record_of(pool, v)[system->contacts[i].slots + CONTACT_SIDE];
            resting |= set_of_truth(lanes_same(side, lanes_of(0)), v);
        }
    }
    return resting;
}

static void estimate_error(Pool *pool, LaneSet exceeded) {
    const double scale = SHARE_OF_DEFECT * SHARE_OF_DEFECT * error_share(pool);
    const Lanes *rates = own(pool)->end_rates;
    pool->step.abandoned = exceeded;
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes span = as_lanes(pool->step.span)[v];
        Lanes error = lanes_of(0);
        for (int i = v * pool->size; i < (v + 1) * pool->size; i++) {
            const Lanes defect = lanes_fms(rates[i], span, own(pool)->slopes[i]);
            // The zero turns an infinite result into NaN.
            const Lanes share =
                lanes_fma(last_node(pool)[i], lanes_of(0), defect) * own(pool)->weights[i];
            error = lanes_fma(share, share, error);
        }
        pool->step.abandoned |= set_of(~(Mask)(error < __builtin_inf()), v);
        as_lanes(pool->step.error)[v] =
            lanes_choose(mask_of(exceeded, v), lanes_of(OUT_OF_BOUNDS), error * scale);
    }
}

// Where stability limits the step, the last terms lie along the fastest mode. How the rates
// respond to leaving them out then shows h*lambda.
static void estimate_stiffness(Pool *pool) {
    const SeriesPlan *series = &pool->system->series;
    const int order = pool->method->order;
    Lanes *twins = own(pool)->twins;
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes exponent = order * rough_log2(as_lanes(pool->step.span)[v]);
        const Lanes power =
            rough_exp2(lanes_lower(lanes_higher(exponent, lanes_of(-1000)), lanes_of(1000)));
        const Lanes *terms = series_of(pool, v) + order * series->row_size;
        for (int state = 0, i = v * pool->size; state < pool->size; state++, i++) {
            twins[i] = lanes_fnma(terms[state], power, last_node(pool)[i]);
        }
    }
    evaluate_rates(pool, 1, twins, own(pool)->twin_rates);
    compare_twins(pool, (const Lanes *[]){last_node(pool), twins},
                  (const Lanes *[]){own(pool)->end_rates, own(pool)->twin_rates},
                  own(pool)->weights, LEAST_TWIN_DISTANCE);
}

static void attempt(Pool *pool) {
    find_terms(pool);
    choose_steps(pool);
    plan_end(pool);
    const LaneSet exceeded = exceed_step_bounds(pool) | at_rest(pool);
    IN_GROUPS(pool, sum_group, last_node(pool), own(pool)->slopes);
    evaluate_rates(pool, 1, last_node(pool), own(pool)->end_rates);
    estimate_error(pool, exceeded);
}

#define EACH_INNER_NODE _Pragma("GCC unroll 7") for (int g = 0; g < count - 2; g++)

// All of them side by side, so that each term is loaded once.
LANES_INLINE void sum_at_nodes(Pool *pool, long row, const int count) {
    for (int v = 0; v < pool->batch.vectors; v++) {
        Lanes at[MOST_NODES];
        EACH_INNER_NODE {
            at[g] = as_lanes(pool->step.span)[v] * pool->step.nodes.at[g + 1];
        }
        for (int state = 0, i = v * pool->size; state < pool->size; state++, i++) {
            const Lanes *term = series_of(pool, v) + pool->method->order * row + state;
            Lanes value[MOST_NODES];
            EACH_INNER_NODE {
                value[g] = *term;
            }
            for (int k = pool->method->order - 1; k > 0; k--) {
                term -= row;
                EACH_INNER_NODE {
                    value[g] = lanes_fma(value[g], at[g], *term);
                }
            }
            const Lanes from = as_lanes(pool->step.y[0])[i];
            EACH_INNER_NODE {
                as_lanes(pool->step.y[g + 1])[i] = lanes_fma(value[g], at[g], from);
            }
        }
    }
}

static void fill_nodes(Pool *pool) {
    BY_NODES(pool, sum_at_nodes, row_size(pool));
}

static void sum_series(const Pool *pool, int v, const double *share, double *out) {
    const Lanes elapsed = *(const Lanes *)share * as_lanes(pool->step.span)[v];
    Lanes *states = as_lanes(out);
    const long row = row_size(pool);
    const Lanes *terms = series_of(pool, v);
    const Lanes square = elapsed * elapsed;
    // The even and the odd terms side by side, which halves the chain.
    for (int i = 0; i < pool->size; i++, terms++) {
        int k = pool->method->order;
        Lanes even = k % 2 == 0 ? terms[k-- * row] : lanes_of(0);
        Lanes odd = terms[k * row];
        for (k -= 2; k > 0; k -= 2) {
            even = lanes_fma(even, square, terms[(k + 1) * row]);
            odd = lanes_fma(odd, square, terms[k * row]);
        }
        states[i] = lanes_fma(lanes_fma(even, elapsed, odd), elapsed,
                              as_lanes(pool->step.y[0])[v * pool->size + i]);
    }
}

// The series is more accurate than the polynomial through its nodes.
static void interpolate_series(const Lane *lane) {
    const Pool *pool = lane->pool;
    const long group = PIECE_POINTS / LANE_WIDTH;
    const long row = row_size(pool) * LANE_WIDTH;
    const Lanes *times = as_lanes(pool->probe.times);
    const double *terms = (const double *)series_of(pool, lane->vector) + lane->place;
    for (int i = 0; i < pool->size; i++, terms += LANE_WIDTH) {
        Lanes value[PIECE_POINTS / LANE_WIDTH];
        EACH_IN_GROUP {
            value[g] = lanes_of(terms[pool->method->order * row]);
        }
        for (int k = pool->method->order - 1; k >= 0; k--) {
            const double term = k > 0 ? terms[k * row] : *lane_state(lane, 0, i);
            EACH_IN_GROUP {
                value[g] = lanes_horner(value[g], times[g] - pool->step.begin[lane->index], term);
            }
        }
        EACH_IN_GROUP {
            as_lanes(pool->probe.states)[g * pool->size + i] = value[g];
        }
    }
}

static void create_for(Pool *pool, const SeriesPlan *plan, int further) {
    pool->workspace = ARENA_NEW(pool->scratch->arena, TaylorWorkspace, 1);
    Lanes *blocks = as_lanes(pool_blocks(pool, 5));
    const long n = pool->block;
    const int stride = (pool->method->order + 1) * plan->row_size + further;
    *own(pool) = (TaylorWorkspace){as_lanes(pool_array(pool, stride)),
                                   blocks,
                                   blocks + n,
                                   blocks + 2 * n,
                                   blocks + 3 * n,
                                   blocks + 4 * n,
                                   plan,
                                   stride};
}

static void create(Pool *pool) {
    create_for(pool, &pool->system->series, 0);
}

static StepCost cost(const System *system, const Method *method) {
    return (StepCost){6 * system->size, 1,
                      tape_arithmetic(&system->series.kernel->tape) +
                          4 * system->size * method->order};
}

// To judge its stiffness costs an evaluation, and its steps are long, so it waits for longer runs.
const Stepper TAYLOR_STEPPER = {create,
                                NULL,
                                cost,
                                attempt,
                                estimate_stiffness,
                                fill_nodes,
                                NULL,
                                interpolate_series,
                                sum_series,
                                .sizes_own_steps = true,
                                .crawling_share = 0.0025,
                                .fair_stiffness = 1};

// A series of low order, whose one kernel takes the whole way to the next instant. It sizes no
// step: where one fails, the run goes back to another method.
static void attempt_short(Pool *pool) {
    note_beginning(pool);
    plan_end(pool);
    for (int v = 0; v < pool->batch.vectors; v++) {
        record_of(pool, v)[RUN_SPAN] = as_lanes(pool->step.span)[v];
    }
    call_kernel(pool, own(pool)->plan->kernel, pool->batch.active, pool->step.begin,
                as_lanes(pool->step.y[0]), series_of(pool, 0), (int)own(pool)->stride);
    pool->batch.stale_slopes = 0;
    pool->step.abandoned = exceed_step_bounds(pool);
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes *series = series_of(pool, v);
        for (int i = 0; i < pool->size; i++) {
            last_node(pool)[v * pool->size + i] = series[i];
        }
        pool->step.abandoned |= set_of(~(Mask)(series[own(pool)->stride - 1] <= 0), v);
    }
}

static void create_short(Pool *pool) {
    create_for(pool, &pool->system->short_series, 1);
}

static StepCost cost_short(const System *system, const Method *method) {
    return (StepCost){(method->order + 1) * system->size, 0,
                      tape_arithmetic(&system->short_series.kernel->tape)};
}

const Stepper SHORT_SERIES_STEPPER = {.create = create_short,
                                      .cost = cost_short,
                                      .attempt = attempt_short,
                                      .fill_nodes = fill_nodes,
                                      .interpolate_lane = interpolate_series,
                                      .interpolate_vector = sum_series,
                                      .all_or_nothing = true};
