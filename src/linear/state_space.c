// The equations F(x, x', z, u) = 0 fix the unknowns w = (x', z), with z the algebraic states.
// By the implicit function theorem dw/dx = -(dF/dw)^-1 dF/dx, and likewise for the inputs.
#include "linear/state_space.h"

#include "linear/kink.h"
#include <float.h>
#include <math.h>
#include <string.h>

// A point typed to eight digits passes for an equilibrium.
static const double EQUILIBRIUM_TOLERANCE = 1e-7;
enum { NEWTON_ITERATIONS = 200, NEWTON_HALVINGS = 30 };

StateSpace *state_space_new(const Study *study) {
    const Model *model = study->model;
    const Linearization *plan = study->linearization;
    Arena first = {0};
    StateSpace *space = ARENA_NEW(&first, StateSpace, 1);
    space->arena = first;
    Arena *arena = &space->arena;
    const size_t n = (size_t)model->equation_count;

    space->point = point_new(model, plan, arena);
    if (plan->averaged) {
        space->averaged = ARENA_NEW(arena, OperatingPoint, 1);
        *space->averaged = point_new(plan->averaged_model, plan->averaged, arena);
    }
    space->states = ARENA_NEW(arena, int, n);
    space->freedoms = freedoms_new(&space->point, arena);
    const int columns = model->state_count + model->input_count;
    space->column_count = columns;
    space->slopes = ARENA_NEW(arena, double, (size_t)plan->row_count *(size_t)columns);
    space->unknowns = ARENA_NEW(arena, double, (n * n));
    space->work = ARENA_NEW(arena, double, 3 * n + (size_t)columns + 1);
    space->pivots = ARENA_NEW(arena, int, n);

    ExprId *given = ARENA_NEW(arena, ExprId, columns + 1);
    memcpy(given, plan->point, (size_t)columns * sizeof *given);
    given[columns] = study->solver.start;
    space->given = evaluator_new(model->graph, arena, given, columns + 1);
    return space;
}

void state_space_free(StateSpace *space) {
    if (!space) return;
    text_free(&space->failure);
    Arena arena = space->arena;
    arena_free(&arena);
}

static bool is_algebraic(const StateSpace *space, int state) {
    return space->point.model->states[state].kind == STATE_ALGEBRAIC;
}

static double *unknown(const StateSpace *space, int place) {
    const int state = space->point.moving[place];
    return is_algebraic(space, state) ? &space->point.states[state] : &space->point.rates[state];
}

static void add_multiple(double *to, double factor, const double *from, size_t count) {
    if (factor == 0) return;
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

static void swap_rows(double *a, double *b, size_t count) {
    for (size_t i = 0; i < count && a != b; i++) {
        const double kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

static void gather_unknowns(StateSpace *space) {
    const OperatingPoint *point = &space->point;
    const int n = point->model->equation_count;
    memset(space->unknowns, 0, (size_t)n * (size_t)n * sizeof(double));
    const Partial *entry = point->plan->by_rate.entries;
    for (int i = 0; i < point->plan->by_rate.count && entry[i].root < n; i++) {
        if (point->model->states[entry[i].index].kind != STATE_DIFFERENTIAL) continue;
        space->unknowns[entry[i].root * n + point->place[entry[i].index]] = point->by_rate[i];
    }
    entry = point->plan->by_state.entries;
    for (int i = 0; i < point->plan->by_state.count && entry[i].root < n; i++) {
        if (!is_algebraic(space, entry[i].index)) continue;
        space->unknowns[entry[i].root * n + point->place[entry[i].index]] = point->by_state[i];
    }
}

// Gaussian elimination that passes over zeros, which most entries are, and takes a difference that
// cancels to rounding for zero. Gives the place of an unknown that is not determined, or -1.
static int factorize(StateSpace *space) {
    const size_t n = (size_t)space->point.model->equation_count;
    double *matrix = space->unknowns;
    gather_unknowns(space);
    for (size_t k = 0; k < n; k++) {
        size_t best = k;
        for (size_t i = k + 1; i < n; i++) {
            if (fabs(matrix[i * n + k]) > fabs(matrix[best * n + k])) best = i;
        }
        if (matrix[best * n + k] == 0) return (int)k;
        space->pivots[k] = (int)best;
        swap_rows(&matrix[k * n], &matrix[best * n], n);
        for (size_t i = k + 1; i < n; i++) {
            if (matrix[i * n + k] == 0) continue;
            const double factor = matrix[i * n + k] /= matrix[k * n + k];
            for (size_t j = k + 1; j < n; j++) {
                const double before = matrix[i * n + j];
                const double after = before - factor * matrix[k * n + j];
                matrix[i * n + j] = fabs(after) <= 4 * DBL_EPSILON * fabs(before) ? 0 : after;
            }
        }
    }
    return -1;
}

// Replaces `right`, which has a row of `width` for each equation, by -(dF/dw)^-1 times itself.
static void solve_negated(const StateSpace *space, double *right, size_t width) {
    const size_t n = (size_t)space->point.model->equation_count;
    const double *matrix = space->unknowns;
    for (size_t i = 0; i < n; i++) {
        swap_rows(&right[i * width], &right[(size_t)space->pivots[i] * width], width);
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t k = 0; k < i; k++) {
            add_multiple(&right[i * width], -matrix[i * n + k], &right[k * width], width);
        }
    }
    for (size_t i = n; i-- > 0;) {
        for (size_t k = i + 1; k < n; k++) {
            add_multiple(&right[i * width], matrix[i * n + k], &right[k * width], width);
        }
        // Adding zero turns -0 into 0.
        for (size_t j = 0; j < width; j++) {
            right[i * width + j] = -right[i * width + j] / matrix[i * n + i] + 0.0;
        }
    }
}

static const char *fail_at_equation(StateSpace *space, const char *problem, int equation) {
    const Model *model = space->point.model;
    const Span span =
        equation < model->equation_count ? model->equations[equation].span : (Span){0};
    text_clear(&space->failure);
    text_add(&space->failure, problem);
    if (span.source) text_printf(&space->failure, " (the equation of line %zu)", span_line(span));
    text_add(&space->failure, "; give another point in [linearize]");
    return text_string(&space->failure);
}

static const char *fail_as_singular(StateSpace *space, int place) {
    const int state = space->point.moving[place];
    text_clear(&space->failure);
    text_printf(&space->failure,
                "the equations are singular at the operating point and do not determine %s%s; "
                "give another point in [linearize]",
                space->point.model->states[state].name, is_algebraic(space, state) ? "" : "'");
    return text_string(&space->failure);
}

// Newton's step for the unknowns, from the last factorisation. Gives its length.
static double newton_step(const StateSpace *space, double *step) {
    const int n = space->point.model->equation_count;
    memcpy(step, space->point.rows, (size_t)n * sizeof *step);
    solve_negated(space, step, 1);
    double length = 0;
    for (int i = 0; i < n; i++)
        length = fmax(length, fabs(step[i]));
    return length;
}

// Takes Newton's step, or as much of it as helps. Gives whether the unknowns have settled.
static bool improve_unknowns(StateSpace *space) {
    const int n = space->point.model->equation_count;
    double *step = space->work;
    double *origin = step + n;
    const double length = newton_step(space, step);
    if (length == 0) return true;
    bool settled = true; // the rates enter linearly, so only algebraic states need iterating
    for (int i = 0; i < n; i++) {
        origin[i] = *unknown(space, i);
        if (!is_algebraic(space, space->point.moving[i])) continue;
        settled &= fabs(step[i]) <= 1e-11 * fabs(origin[i]) + 1e-15;
    }
    for (int halvings = 0; halvings < NEWTON_HALVINGS; halvings++) {
        for (int i = 0; i < n; i++)
            *unknown(space, i) = origin[i] + ldexp(step[i], -halvings);
        if (point_evaluate(&space->point) >= 0) continue;
        if (settled || newton_step(space, origin + n) < length) break;
    }
    return settled;
}

static bool has_algebraic_states(const StateSpace *space) {
    for (int i = 0; i < space->point.model->state_count; i++) {
        if (is_algebraic(space, i)) return true;
    }
    return false;
}

static const char *find_unknowns(StateSpace *space) {
    bool settled = false;
    for (int i = 0; i < NEWTON_ITERATIONS; i++) {
        const int undetermined = factorize(space);
        if (undetermined >= 0) return fail_as_singular(space, undetermined);
        if (settled) return NULL;
        settled = improve_unknowns(space);
        if (settled && !has_algebraic_states(space)) return NULL;
    }
    return "the algebraic equations have no solution near the operating point; give the algebraic "
           "states a first guess in [linearize]";
}

static void find_slopes(StateSpace *space) {
    const OperatingPoint *point = &space->point;
    const Linearization *plan = point->plan;
    const int n = point->model->equation_count;
    const size_t width = (size_t)space->column_count;
    double *slopes = space->slopes;
    memset(slopes, 0, (size_t)plan->row_count * width * sizeof *slopes);
    for (int i = 0; i < plan->by_input.count; i++) {
        const Partial *entry = &plan->by_input.entries[i];
        const int column = point->model->state_count + entry->index;
        slopes[(size_t)entry->root * width + (size_t)column] = point->by_input[i];
    }
    for (int i = 0; i < plan->by_state.count; i++) {
        const Partial *entry = &plan->by_state.entries[i];
        if (is_algebraic(space, entry->index)) continue;
        slopes[(size_t)entry->root * width + (size_t)entry->index] = point->by_state[i];
    }
    solve_negated(space, slopes, width);

    // Outputs also change through the unknowns.
    for (int i = 0; i < plan->by_state.count + plan->by_rate.count; i++) {
        const bool of_rate = i >= plan->by_state.count;
        const Partial *entry =
            of_rate ? &plan->by_rate.entries[i - plan->by_state.count] : &plan->by_state.entries[i];
        const int place = point->place[entry->index];
        if (entry->root < n || place < 0 || of_rate == is_algebraic(space, entry->index)) continue;
        add_multiple(&slopes[(size_t)entry->root * width], point->by_state[i],
                     &slopes[(size_t)place * width], width);
    }
}

// The point, in the model whose equilibria count.
static OperatingPoint *point_to_balance(StateSpace *space) {
    OperatingPoint *averaged = space->averaged;
    if (!averaged) return &space->point;
    const size_t count = (size_t)space->column_count + (size_t)averaged->model->state_count;
    memcpy(averaged->states, space->point.states, count * sizeof(double));
    averaged->time = space->point.time;
    averaged->parameters = space->point.parameters;
    point_evaluate(averaged);
    return averaged;
}

static const char *trim(StateSpace *space) {
    OperatingPoint *point = point_to_balance(space);
    const Trimmed trimmed = space->trimmed = point_trim(point);
    if (point != &space->point) {
        memcpy(space->point.states, point->states, (size_t)space->column_count * sizeof(double));
        point_evaluate(&space->point);
    }
    if (trimmed.unbalanced >= 0) {
        return fail_at_equation(space, "trim found no equilibrium nearby", trimmed.unbalanced);
    }
    if (trimmed.undetermined < 0 || !trimmed.is_moving) return NULL;
    text_clear(&space->failure);
    text_printf(&space->failure,
                "trim found no equilibrium nearby, only a family of steady motions that leaves %s "
                "open; give one of them in [linearize]",
                space->point.model->states[trimmed.undetermined].name);
    return text_string(&space->failure);
}

static const char *keep_to_constraints(StateSpace *space) {
    const Model *model = space->point.model;
    const Constraint *broken = freedoms_find(&space->freedoms, &space->point);
    if (broken) {
        text_clear(&space->failure);
        text_printf(&space->failure,
                    "the operating point breaks the constraint '%s'; in [linearize], leave out "
                    "what may move, or write guess(...) for it",
                    broken->name);
        return text_string(&space->failure);
    }
    if (freedoms_are_singular(&space->freedoms, &space->point)) {
        return "the mechanism is in a singular position at the operating point, where the "
               "constraints do not tell how it moves; give a point beside it in [linearize]";
    }
    for (int i = 0; i < space->point.plan->row_count; i++) {
        freedoms_substitute(&space->freedoms,
                            &space->slopes[(size_t)i * (size_t)space->column_count],
                            i < model->equation_count ? 0 : missing_value());
    }
    space->order = freedoms_list(&space->freedoms, model, space->states);
    return NULL;
}

const char *state_space_find(StateSpace *space, const double *parameters) {
    OperatingPoint *point = &space->point;
    const size_t columns = (size_t)space->column_count;
    evaluator_run(space->given, &(Leaves){.parameter = parameters}, space->work);
    memcpy(point->states, space->work, columns * sizeof(double));
    memset(point->rates, 0, (size_t)point->model->state_count * sizeof(double));
    point->time = space->work[columns];
    point->parameters = parameters;

    const int bad = point_evaluate(point);
    if (bad >= 0) {
        return fail_at_equation(space, "the model is not finite at the operating point", bad);
    }
    const char *failure = point->plan->trim ? trim(space) : NULL;
    if (!failure) failure = find_unknowns(space);
    if (failure) return failure;
    point_drop_rounding(point);
    find_slopes(space);
    for (size_t i = 0; i < (size_t)point->model->equation_count * columns; i++) {
        if (!isfinite(space->slopes[i])) return "the linearised model is not finite";
    }
    return keep_to_constraints(space);
}

double state_space_rate_slope(const StateSpace *space, int state, int column) {
    return space->slopes[space->point.place[state] * space->column_count + column];
}

double state_space_output_slope(const StateSpace *space, int output, int column) {
    const int row = space->point.model->equation_count + output;
    return space->slopes[row * space->column_count + column];
}

double state_space_entry(const StateSpace *space, bool of_outputs, int row, int column) {
    const Linearization *plan = space->point.plan;
    if (of_outputs && plan->listed_output_count == 0) return space->states[row] == column;
    const int input = column - space->point.model->state_count;
    if (input >= 0 && plan->tangent.drives[input]) return missing_value();
    return of_outputs ? state_space_output_slope(space, row, column)
                      : state_space_rate_slope(space, space->states[row], column);
}

static const char *describe_drift(StateSpace *space, Arena *arena) {
    OperatingPoint *point = point_to_balance(space);
    const int unbalanced = point_unsteady_equation(point, EQUILIBRIUM_TOLERANCE);
    const Partials *by_rate = &point->plan->by_rate;
    int state = -1;
    double largest = -1;
    for (int i = 0; i < by_rate->count; i++) {
        const Partial *entry = &by_rate->entries[i];
        const double term = fabs(point->by_rate[i] * point->rates[entry->index]);
        if (entry->root != unbalanced || term <= largest ||
            point->model->states[entry->index].is_multiplier)
            continue;
        state = entry->index;
        largest = term;
    }
    if (state >= 0 && space->averaged && largest == 0) {
        return arena_printf(arena,
                            "the operating point is no equilibrium: a clock changes %s there; give "
                            "one in [linearize], or add trim = yes",
                            point->model->states[state].name);
    }
    if (largest <= 0) return NULL;
    return arena_printf(arena,
                        "the operating point is no equilibrium: %s' = %.4g there; give one in "
                        "[linearize], or add trim = yes",
                        point->model->states[state].name, point->rates[state]);
}

const char *state_space_caveat(StateSpace *space, Arena *arena) {
    if (space->point.plan->trim && space->trimmed.undetermined >= 0) {
        return arena_printf(arena,
                            "trim took the nearest of a family of equilibria that leaves %s open, "
                            "which need not be where the motion ends",
                            space->point.model->states[space->trimmed.undetermined].name);
    }
    const char *drift = describe_drift(space, arena);
    const int kinked = drift ? -1 : point_find_kink(&space->point);
    if (kinked < 0) return drift;
    return arena_printf(
        arena, "%s",
        fail_at_equation(space,
                         "the linearised model misses a jump or a corner at the operating point",
                         kinked));
}
