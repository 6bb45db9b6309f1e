#include "linear/point.h"

#include <math.h>
#include <string.h>

// So small a rate is what rounding leaves of forces that cancel.
static const double SMALL_RATE = 1e-13;
// Shares of the states: what they may be off by, and what shows how a slope depends on them.
static const double POINT_ROUNDING = 1e-14, NUDGE = 1e-9;

OperatingPoint point_new(const Model *model, const Linearization *plan, Arena *arena) {
    OperatingPoint point = {.model = model, .plan = plan};
    point.states = ARENA_NEW(arena, double, 2 * model->state_count + model->input_count);
    point.inputs = point.states + model->state_count;
    point.rates = point.inputs + model->input_count;
    point.moving = ARENA_NEW(arena, int, model->equation_count);
    point.place = ARENA_NEW(arena, int, model->state_count);
    for (int i = 0, next = 0; i < model->state_count; i++) {
        point.place[i] = model->states[i].kind == STATE_HELD ? -1 : next++;
        if (point.place[i] >= 0) point.moving[point.place[i]] = i;
    }

    const int row_count = plan->row_count;
    const Partials *sets[] = {&plan->by_state, &plan->by_rate, &plan->by_input};
    const int count = row_count + sets[0]->count + sets[1]->count + sets[2]->count;
    ExprId *roots = ARENA_NEW(arena, ExprId, count);
    memcpy(roots, plan->rows, (size_t)row_count * sizeof *roots);
    for (int set = 0, next = row_count; set < 3; set++) {
        for (int i = 0; i < sets[set]->count; i++)
            roots[next++] = sets[set]->entries[i].value;
    }
    point.evaluator = evaluator_new(model->graph, arena, roots, count);
    point.rows = ARENA_NEW(arena, double, count);
    point.by_state = point.rows + row_count;
    point.by_rate = point.by_state + plan->by_state.count;
    point.by_input = point.by_rate + plan->by_rate.count;
    return point;
}

static int first_not_finite(const Partials *partials, const double *values, int equations) {
    for (int i = 0; i < partials->count && partials->entries[i].root < equations; i++) {
        if (!isfinite(values[i])) return partials->entries[i].root;
    }
    return -1;
}

int point_evaluate(OperatingPoint *point) {
    const Leaves leaves = {.parameter = point->parameters,
                           .time = point->time,
                           .state = point->states,
                           .rate = point->rates,
                           .input = point->inputs};
    evaluator_run(point->evaluator, &leaves, point->rows);
    const int equations = point->model->equation_count;
    for (int i = 0; i < equations; i++) {
        if (!isfinite(point->rows[i])) return i;
    }
    int bad = first_not_finite(&point->plan->by_state, point->by_state, equations);
    if (bad < 0) bad = first_not_finite(&point->plan->by_rate, point->by_rate, equations);
    if (bad < 0) bad = first_not_finite(&point->plan->by_input, point->by_input, equations);
    return bad;
}

static const double *nudged_slopes(OperatingPoint *point, const double *origin, double share,
                                   int count, Arena *arena) {
    for (int i = 0; i < point->model->state_count + point->model->input_count; i++)
        point->states[i] = origin[i] * (1 + share * (1 + fmod(i * M_SQRT2, 1)));
    point_evaluate(point);
    return arena_copy(arena, point->by_state, (size_t)count, sizeof(double));
}

// Such a slope grows steadily as the point is nudged, which one at a jump does not.
void point_drop_rounding(OperatingPoint *point) {
    const Linearization *plan = point->plan;
    const int count = plan->by_state.count + plan->by_rate.count + plan->by_input.count;
    const int size = point->model->state_count + point->model->input_count;
    if (matrix_largest((DenseMatrix){1, size, point->states}) == 0) return; // zero is exact
    Arena arena = {0};
    const double *origin = arena_copy(&arena, point->states, (size_t)size, sizeof(double));
    const double *near = nudged_slopes(point, origin, NUDGE, count, &arena);
    const double *far = nudged_slopes(point, origin, 2 * NUDGE, count, &arena);
    nudged_slopes(point, origin, 0, count, &arena);
    for (int i = 0; i < count; i++) {
        if (fabs(point->by_state[i]) * NUDGE < POINT_ROUNDING * fabs(near[i]) &&
            fabs(far[i]) > 1.5 * fabs(near[i]))
            point->by_state[i] = 0;
    }
    arena_free(&arena);
}

int point_worst_imbalance(const OperatingPoint *point, double tolerance, double *scratch) {
    const int equations = point->model->equation_count;
    const Partials *by_state = &point->plan->by_state;
    const Partials *by_rate = &point->plan->by_rate;
    double *allowance = memset(scratch, 0, (size_t)equations * sizeof *scratch);
    for (int i = 0; i < by_state->count && by_state->entries[i].root < equations; i++) {
        const double size = fabs(point->states[by_state->entries[i].index]) + LEAST_STATE;
        allowance[by_state->entries[i].root] += tolerance * fabs(point->by_state[i]) * size;
    }
    for (int i = 0; i < by_rate->count && by_rate->entries[i].root < equations; i++) {
        const double rate = fabs(point->rates[by_rate->entries[i].index]);
        allowance[by_rate->entries[i].root] +=
            (SMALL_RATE + tolerance * rate) * fabs(point->by_rate[i]);
    }
    int worst = -1;
    double worst_excess = 1;
    for (int i = 0; i < equations; i++) {
        const double excess = point->rows[i] == 0 ? 0 : fabs(point->rows[i]) / allowance[i];
        if (excess <= worst_excess) continue;
        worst = i;
        worst_excess = excess;
    }
    return worst;
}

DenseMatrix point_slopes(const OperatingPoint *point, Op by, Arena *arena) {
    const int n = point->model->equation_count;
    const Partials *partials = by == OP_STATE ? &point->plan->by_state : &point->plan->by_rate;
    const double *values = by == OP_STATE ? point->by_state : point->by_rate;
    const DenseMatrix slopes = matrix_zero(arena, n, n);
    for (int i = 0; i < partials->count && partials->entries[i].root < n; i++) {
        const int column = point->place[partials->entries[i].index];
        if (column >= 0) matrix_row(slopes, partials->entries[i].root)[column] = values[i];
    }
    return slopes;
}
