// Steps along the Taylor series. The terms are found first, and the step's length from the last of
// them. The rates at its end then check the series' slope.
#include "solve/lanes/common.h"

// How large the last terms of a step may be, in tolerances, as a power of two.
static const double LAST_TERM = -4;
// The share of (the slope's defect times the step) that counts as the error.
static const double SHARE_OF_DEFECT = 0.25;

enum { WEIGHTS, SLOPES, TWINS }; // the work arrays
enum { END_RATES, TWIN_RATES };  // the stages

LANES_INLINE long series_size(const Pool *pool) {
    return (pool->method->order + 1L) * pool->problem->series.row_size;
}
LANES_INLINE Lanes *series_of(const Pool *pool, int vector) {
    return as_lanes(pool->series) + vector * series_size(pool);
}

static void find_terms(Pool *pool) {
    const Problem *problem = pool->problem;
    note_beginning(pool);
    call_kernel(pool, problem->series_kernel, pool->active, pool->begin, as_lanes(pool->y[0]),
                series_of(pool, 0), (int)series_size(pool));
    for (int v = 0; v < pool->vectors && pool->stale_slopes; v++) {
        estimate_first_step(pool, v, series_of(pool, v) + problem->series.row_size);
    }
    pool->stale_slopes = 0;
}

// The step, as a power of two, at which the terms of order k reach 2^allowed.
LANES_INLINE Lanes reach_of_order(const Pool *pool, int v, int k, double allowed) {
    const Lanes *terms = series_of(pool, v) + k * pool->problem->series.row_size;
    const Lanes *weights = as_lanes(pool->work[WEIGHTS]) + v * pool->size;
    Lanes size = lanes_of(0);
    for (int i = 0; i < pool->size; i++) {
        size = lanes_higher(lanes_abs(terms[i] * weights[i]), size);
    }
    return (allowed - rough_log2(size)) * (1.0 / k);
}

static void choose_steps(Pool *pool) {
    const int order = pool->method->order;
    for (int v = 0; v < pool->vectors; v++) {
        Lanes *record = record_of(pool, v);
        const Lanes *rises = series_of(pool, v) + pool->problem->series.row_size;
        const Lanes ahead = 0.25 * lanes_lower(record[RUN_STEP], record[RUN_MAX_STEP]);
        for (int state = 0, i = v * pool->size; state < pool->size; state++, i++) {
            as_lanes(pool->work[WEIGHTS])[i] =
                weight_of(pool, record, state, as_lanes(pool->y[0])[i], ahead * rises[state]);
        }
        // Two orders, as a symmetric motion lacks every other.
        const Lanes reach = lanes_lower(reach_of_order(pool, v, order, LAST_TERM),
                                        reach_of_order(pool, v, order - 1, LAST_TERM + 2));
        record[RUN_STEP] = lanes_lower(rough_exp2(reach),
                                       record[RUN_STEP] * lanes_power_of_two(record[RUN_GROWTH]));
    }
}

// The states at a share of the step and, unless `slopes` is NULL, their slopes times the step.
LANES_INLINE void sum_group(const Pool *pool, int first, const long group, double share,
                            Lanes *states, Lanes *slopes) {
    const long row = pool->problem->series.row_size;
    const long apart = series_size(pool);
    const long size = pool->size;
    Lanes at[VECTOR_GROUP];
    EACH_IN_GROUP {
        at[g] = as_lanes(pool->span)[first + g] * share;
    }
    for (long state = 0; state < size; state++) {
        const Lanes *term = series_of(pool, first) + apart - row + state;
        Lanes value[VECTOR_GROUP];
        Lanes slope[VECTOR_GROUP];
        EACH_IN_GROUP {
            slope[g] = value[g] = term[g * apart];
        }
        for (int k = pool->method->order - 1; k > 0; k--) {
            term -= row;
            EACH_IN_GROUP {
                value[g] = lanes_fma(value[g], at[g], term[g * apart]);
                if (slopes) slope[g] = lanes_fma(slope[g], at[g], value[g]);
            }
        }
        EACH_IN_GROUP {
            const long i = (first + g) * size + state;
            states[i] = lanes_fma(value[g], at[g], as_lanes(pool->y[0])[i]);
            if (slopes) slopes[i] = slope[g] * at[g];
        }
    }
}

static LaneSet strain_leashes(const Pool *pool) {
    const int row = pool->problem->series.row_size;
    LaneSet strained = 0;
    for (int slot = pool->size; slot < row; slot++) {
        for (int v = 0; v < pool->vectors; v++) {
            const Lanes span = as_lanes(pool->span)[v];
            const Lanes *terms = series_of(pool, v) + slot;
            Lanes travel = lanes_of(0);
            for (int k = pool->method->order - 1; k > 0; k--) {
                travel = lanes_fma(travel, span, lanes_abs(terms[k * row]));
            }
            strained |= set_of(~(Mask)(travel * span <= terms[0]), v);
        }
    }
    return strained;
}

static void estimate_error(Pool *pool, LaneSet strained) {
    const double scale = SHARE_OF_DEFECT * SHARE_OF_DEFECT * error_share(pool);
    const Lanes *rates = stage_of(pool, END_RATES);
    pool->unconverged = strained;
    for (int v = 0; v < pool->vectors; v++) {
        const Lanes span = as_lanes(pool->span)[v];
        Lanes error = lanes_of(0);
        for (int i = v * pool->size; i < (v + 1) * pool->size; i++) {
            const Lanes defect = lanes_fms(rates[i], span, as_lanes(pool->work[SLOPES])[i]);
            // The zero turns an infinite result into NaN.
            const Lanes share = lanes_fma(last_node(pool)[i], lanes_of(0), defect) *
                                as_lanes(pool->work[WEIGHTS])[i];
            error = lanes_fma(share, share, error);
        }
        pool->unconverged |= set_of(~(Mask)(error < __builtin_inf()), v);
        as_lanes(pool->error)[v] =
            lanes_choose(mask_of(strained, v), lanes_of(1e12), error * scale);
    }
}

// Where stability limits the step, the last terms lie along the fastest mode. How the rates
// respond to leaving them out then shows h*lambda.
static void estimate_stiffness(Pool *pool) {
    const TaylorSeries *series = &pool->problem->series;
    const int order = pool->method->order;
    Lanes *twins = as_lanes(pool->work[TWINS]);
    for (int v = 0; v < pool->vectors; v++) {
        const Lanes exponent = order * rough_log2(as_lanes(pool->span)[v]);
        const Lanes power =
            rough_exp2(lanes_lower(lanes_higher(exponent, lanes_of(-1000)), lanes_of(1000)));
        const Lanes *terms = series_of(pool, v) + order * series->row_size;
        for (int state = 0, i = v * pool->size; state < pool->size; state++, i++) {
            twins[i] = lanes_fnma(terms[state], power, last_node(pool)[i]);
        }
    }
    evaluate_rates(pool, 1, twins, stage_of(pool, TWIN_RATES));
    compare_twins(pool, (const Lanes *[]){last_node(pool), twins},
                  (const Lanes *[]){stage_of(pool, END_RATES), stage_of(pool, TWIN_RATES)},
                  as_lanes(pool->work[WEIGHTS]), 1e-4);
}

static void attempt(Pool *pool) {
    find_terms(pool);
    choose_steps(pool);
    plan_end(pool);
    const LaneSet strained = strain_leashes(pool);
    IN_GROUPS(pool, sum_group, 1, last_node(pool), as_lanes(pool->work[SLOPES]));
    evaluate_rates(pool, 1, last_node(pool), stage_of(pool, END_RATES));
    estimate_error(pool, strained);
    if (may_turn_stiff(pool)) estimate_stiffness(pool);
}

static void fill_nodes(Pool *pool) {
    for (int node = 1; node + 1 < pool->nodes.count; node++) {
        IN_GROUPS(pool, sum_group, pool->nodes.at[node], as_lanes(pool->y[node]), NULL);
    }
}

void sum_series(const Pool *pool, int v, Lanes elapsed, Lanes *states) {
    const long row = pool->problem->series.row_size;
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
                              as_lanes(pool->y[0])[v * pool->size + i]);
    }
}

// The series is more accurate than the polynomial through its nodes.
void interpolate_series(const Lane *lane) {
    const Pool *pool = lane->pool;
    const long group = PROBE_POINTS / LANE_WIDTH;
    const long row = pool->problem->series.row_size * LANE_WIDTH;
    const Lanes *times = as_lanes(pool->probe.times);
    const double *terms = (const double *)series_of(pool, lane->vector) + lane->place;
    for (int i = 0; i < pool->size; i++, terms += LANE_WIDTH) {
        Lanes value[PROBE_POINTS / LANE_WIDTH];
        EACH_IN_GROUP {
            value[g] = lanes_of(terms[pool->method->order * row]);
        }
        for (int k = pool->method->order - 1; k >= 0; k--) {
            const double term = k > 0 ? terms[k * row] : *lane_state(lane, 0, i);
            EACH_IN_GROUP {
                value[g] = lanes_horner(value[g], times[g] - pool->begin[lane->index], term);
            }
        }
        EACH_IN_GROUP {
            as_lanes(pool->probe.states)[g * pool->size + i] = value[g];
        }
    }
}

const Stepper TAYLOR_STEPPER = {NULL, attempt, fill_nodes, NULL};
