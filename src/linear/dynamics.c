// Flows and ticks act on one vector: the states that are not constants, and then the inputs. Each
// is kept as its change, the map less the identity.
#include "linear/dynamics.h"

#include "linear/hessenberg.h"
#include "model/clocks.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TICKS = 10000 }; // in the common period
// Times that differ by less than this share of a period are the same on paper.
static const double COINCIDENT = 1e-9;
// The series of the exponential is exact to rounding with so many terms, up to that norm.
enum { SERIES_TERMS = 11 };
static const double SERIES_NORM = 0.125;

typedef struct ClockTick {
    double time; // from the start of the period
    int clock;
} ClockTick;

typedef struct SampledClock {
    double period, first;
    DenseMatrix change;
} SampledClock;

typedef struct SampledModel {
    const StateSpace *space;
    Arena *arena;
    int *columns; // of the space, for each entry of the vector
    int *entries; // the other way round; -1 for a column that has none
    int order, size;
    SampledClock *clocks;
    int clock_count;
    bool *is_read_between, *changes_between; // by entry
} SampledModel;

static void choose_columns(SampledModel *sampled) {
    const Model *model = sampled->space->point.model;
    const ClockRole *roles = sampled->space->point.plan->clock_roles;
    sampled->columns = ARENA_NEW(sampled->arena, int, sampled->space->column_count);
    sampled->entries = ARENA_NEW(sampled->arena, int, sampled->space->column_count);
    for (int i = 0, next = 0; i < sampled->space->column_count; i++) {
        const bool is_free = next < sampled->space->order && sampled->space->states[next] == i;
        next += is_free;
        const bool counts = i >= model->state_count || is_free ||
                            (model->states[i].kind == STATE_HELD && roles[i] >= CLOCKED_SWITCH);
        sampled->entries[i] = counts ? sampled->size : -1;
        if (counts) sampled->columns[sampled->size++] = i;
    }
    sampled->order = sampled->size - model->input_count;
}

static DenseMatrix rates_of(const SampledModel *sampled) {
    const StateSpace *space = sampled->space;
    const DenseMatrix rates = matrix_zero(sampled->arena, sampled->size, sampled->size);
    for (const int *state = space->states; state < space->states + space->order; state++) {
        double *row = matrix_row(rates, sampled->entries[*state]);
        for (int j = 0; j < sampled->size; j++)
            row[j] = state_space_rate_slope(space, *state, sampled->columns[j]);
    }
    return rates;
}

static void fill_with_output(const SampledModel *sampled, int output, double *row) {
    for (int j = 0; j < sampled->size; j++)
        row[j] = state_space_output_slope(sampled->space, output, sampled->columns[j]);
}

static void find_clocks(SampledModel *sampled) {
    const OperatingPoint *point = &sampled->space->point;
    const Model *model = point->model;
    const Leaves leaves = {.parameter = point->parameters};
    int output = point->plan->output_count;
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        if (!event_samples(event)) continue;
        const DenseMatrix change = matrix_zero(sampled->arena, sampled->size, sampled->size);
        bool acts = false;
        for (int i = 0; i < event->action_count; i++, output++) {
            const int entry = sampled->entries[event->actions[i].state];
            if (entry < 0) continue;
            fill_with_output(sampled, output, matrix_row(change, entry));
            matrix_row(change, entry)[entry] -= 1;
            acts = true;
        }
        if (!acts) continue;
        *ARENA_PUSH(sampled->arena, sampled->clocks, sampled->clock_count) =
            (SampledClock){expr_evaluate(model->graph, event->period, &leaves),
                           expr_evaluate(model->graph, event->first, &leaves), change};
    }
}

// Makes `change` that of its own map followed by that of `next`, which may be the same matrix.
static void follow_with(DenseMatrix change, DenseMatrix next) {
    Arena scratch = {0};
    const DenseMatrix product = matrix_product(&scratch, next, change);
    for (int i = 0; i < change.rows * change.columns; i++)
        change.entries[i] += next.entries[i] + product.entries[i];
    arena_free(&scratch);
}

// exp(rates*time) - 1, by scaling and squaring.
static DenseMatrix flow_over(Arena *arena, DenseMatrix rates, double time) {
    const int n = rates.rows;
    Arena scratch = {0};
    const DenseMatrix step = matrix_copy(&scratch, rates);
    const double *scales = matrix_balance(&scratch, step);
    double norm = 0;
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int j = 0; j < n; j++)
            sum += fabs(matrix_row(step, i)[j]);
        norm = fmax(norm, sum * time);
    }
    int squarings = 0;
    if (norm > SERIES_NORM) frexp(norm / SERIES_NORM, &squarings);
    const DenseMatrix change = matrix_zero(arena, n, n);
    for (int term = SERIES_TERMS; term > 0; term--) {
        const DenseMatrix product = matrix_product(&scratch, step, change);
        const double factor = ldexp(time, -squarings) / term;
        for (int i = 0; i < n * n; i++)
            change.entries[i] = factor * (step.entries[i] + product.entries[i]);
    }
    for (int i = 0; i < squarings; i++)
        follow_with(change, change);
    for (int i = 0; i < n * n; i++)
        change.entries[i] *= scales[i / n] / scales[i % n];
    arena_free(&scratch);
    return change;
}

// The least multiple of the longest period that is one of all the others too, or 0.
static double common_period(const SampledModel *sampled, double longest) {
    for (int multiple = 1;; multiple++) {
        double ticks = 0;
        bool whole = true;
        for (int i = 0; i < sampled->clock_count; i++) {
            const double count = multiple * longest / sampled->clocks[i].period;
            whole &= fabs(count - round(count)) <= COINCIDENT;
            ticks += round(count);
        }
        if (!(ticks > 0 && ticks <= MOST_TICKS)) return 0;
        if (whole) return multiple * longest;
    }
}

static int compare_ticks(const void *left, const void *right) {
    const ClockTick *a = left;
    const ClockTick *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : a->clock - b->clock;
}

// In the order in which they act, and then one of no clock at the period's end.
static ClockTick *list_ticks(const SampledModel *sampled, double start, double period) {
    ClockTick *ticks = NULL;
    int count = 0;
    for (int i = 0; i < sampled->clock_count; i++) {
        const SampledClock *clock = &sampled->clocks[i];
        const double phase = (clock->first - start) / clock->period;
        const double lag = phase - floor(phase + COINCIDENT);
        for (long k = 0; k < lround(period / clock->period); k++) {
            *ARENA_PUSH(sampled->arena, ticks, count) =
                (ClockTick){((lag > COINCIDENT ? lag : 0) + (double)k) * clock->period, i};
        }
    }
    *ARENA_PUSH(sampled->arena, ticks, count) = (ClockTick){period, -1};
    qsort(ticks, (size_t)count, sizeof *ticks, compare_ticks);
    for (int i = 1; i < count - 1; i++) {
        if (ticks[i].time - ticks[i - 1].time <=
            COINCIDENT * sampled->clocks[ticks[i].clock].period)
            ticks[i].time = ticks[i - 1].time;
    }
    qsort(ticks, (size_t)count, sizeof *ticks, compare_ticks);
    return ticks;
}

static void note_between(const SampledModel *sampled, DenseMatrix change) {
    for (int i = 0; i < change.rows; i++) {
        for (int j = 0; j < change.columns; j++) {
            if (matrix_row(change, i)[j] != 0)
                sampled->changes_between[i] = sampled->is_read_between[j] = true;
        }
    }
}

static const bool *outputs_that_change(const SampledModel *sampled, DenseMatrix outputs,
                                       Arena *arena) {
    bool *changes = ARENA_NEW(arena, bool, outputs.rows);
    for (int i = 0; i < outputs.rows; i++) {
        for (int j = 0; j < outputs.columns; j++) {
            changes[i] |= sampled->changes_between[j] &&
                          state_space_output_slope(sampled->space, i, sampled->columns[j]) != 0;
        }
    }
    return changes;
}

// Turns the rates and the outputs into those of the sampled system. The period begins at a tick of
// the slowest clock. Gives it, or 0 if there is none.
static double sample(const SampledModel *sampled, DenseMatrix rates, DenseMatrix outputs) {
    const SampledClock *slowest = sampled->clocks;
    for (int i = 1; i < sampled->clock_count; i++) {
        if (sampled->clocks[i].period > slowest->period) slowest = &sampled->clocks[i];
    }
    const double period = common_period(sampled, slowest->period);
    if (period == 0) return 0;
    const DenseMatrix change = matrix_zero(sampled->arena, sampled->size, sampled->size);
    note_between(sampled, rates);
    Arena flow_arena = {0};
    DenseMatrix flow = {0};
    double flow_time = 0; // most gaps between ticks are equal, and share their flow
    for (const ClockTick *tick = list_ticks(sampled, slowest->first, period); tick->clock >= 0;
         tick++) {
        follow_with(change, sampled->clocks[tick->clock].change);
        if (tick->time > 0) note_between(sampled, sampled->clocks[tick->clock].change);
        const double gap = tick[1].time - tick->time;
        if (gap == 0) continue;
        if (tick->time == 0) {
            const DenseMatrix jump = matrix_product(sampled->arena, outputs, change);
            for (int i = 0; i < outputs.rows * outputs.columns; i++)
                outputs.entries[i] += jump.entries[i];
        }
        if (!flow.entries || fabs(gap - flow_time) > COINCIDENT * gap) {
            arena_free(&flow_arena);
            flow = flow_over(&flow_arena, rates, flow_time = gap);
        }
        follow_with(change, flow);
    }
    arena_free(&flow_arena);
    for (int i = 0; i < sampled->size * sampled->size; i++)
        rates.entries[i] = change.entries[i] / period;
    return period;
}

const char *dynamics_find(const StateSpace *space, Arena *arena, Dynamics *dynamics) {
    Arena scratch = {0};
    SampledModel sampled = {.space = space, .arena = &scratch};
    choose_columns(&sampled);
    find_clocks(&sampled);
    sampled.is_read_between = ARENA_NEW(arena, bool, sampled.size);
    sampled.changes_between = ARENA_NEW(&scratch, bool, sampled.size);
    const DenseMatrix rates = rates_of(&sampled);
    const int output_count = space->point.plan->output_count;
    const DenseMatrix outputs = matrix_zero(&scratch, output_count, sampled.size);
    for (int i = 0; i < output_count; i++)
        fill_with_output(&sampled, i, matrix_row(outputs, i));
    const double period = sampled.clock_count > 0 ? sample(&sampled, rates, outputs) : 0;
    const int n = sampled.order;
    const int inputs = sampled.size - n;
    *dynamics = (Dynamics){matrix_block(arena, rates, 0, n, 0, n),
                           matrix_block(arena, rates, 0, n, n, inputs),
                           matrix_block(arena, outputs, 0, output_count, 0, n),
                           matrix_block(arena, outputs, 0, output_count, n, inputs),
                           period,
                           arena_copy(arena, sampled.columns, (size_t)n, sizeof(int)),
                           sampled.is_read_between + n,
                           outputs_that_change(&sampled, outputs, arena)};
    const bool finite = isfinite(matrix_largest(rates));
    arena_free(&scratch);
    if (sampled.clock_count > 0 && period == 0) {
        return "the clocks have no common period of up to 10,000 ticks, over which to linearise";
    }
    return finite ? NULL : "the linearised model is not finite over the clocks' period";
}
