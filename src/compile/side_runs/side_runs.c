#include "compile/side_runs/side_runs.h"

#include "expr/evaluate.h"
#include "linear/orbit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Differences lose some three digits, which the side runs' tolerances make up for.
static const double TIGHTENING = 1e-3, LOOSEST_RTOL = 1e-9, TIGHTEST_RTOL = 1e-13;
static const double MORE_STEPS = 20;
static const double SAME_SLOPE = 30; // times the error that a slope shows
static const double SMALLER_SCALES[] = {1e-6, 1e-12}, CLEAR_SHARE = 1e-3;
enum { SLOPES_AT_ONCE = 128 };

SolverSettings side_settings(const Study *study, const SolverSettings *own) {
    SolverSettings settings = *own;
    if (study->variations.widened == study) return settings; // which are those of side runs already
    const Node *rtol = &study->model->graph->nodes[own->rtol];
    settings.tolerance_scale *= TIGHTENING;
    if (rtol->op == OP_CONST && rtol->value > 0) {
        settings.tolerance_scale = fmax(fmin(settings.tolerance_scale, LOOSEST_RTOL / rtol->value),
                                        fmin(own->tolerance_scale, TIGHTEST_RTOL / rtol->value));
    }
    settings.max_steps *= MORE_STEPS;
    return settings;
}

typedef struct WaitingRun {
    uint64_t tag;
    double *parameters, *results;
    double rtol, atol; // of its side runs
    const char *failure;
} WaitingRun;

struct SideRuns {
    Arena arena;
    Caller caller;
    const SideSolvers *solvers;
    const bool *needed;
    bool *nests; // by derivative, and then by each that stands inside it
    BatchFunction map, widened;
    Evaluator *tolerances, *starts, *ranks, *origins;
    WaitingRun *runs;
    int room, count, given, finished;
};

static bool is_needed(const SideRuns *side, int result) {
    return !side->needed || side->needed[result];
}

static void open_map(SideRuns *side) {
    Arena *arena = &side->arena;
    const Study *study = side->solvers->study;
    const MapStudy *map = side->solvers->map_study;
    const int n = map->order;
    side->map = run_formulas_new(&side->caller, side->solvers->map, &map->study, map->outputs,
                                 2 * n + 1, n, arena);
    ExprId *starts = ARENA_NEW(arena, ExprId, 2 * n);
    for (int i = 0; i < n; i++) {
        const State *state = &study->model->states[map->states[i]];
        starts[i] = state->initial;
        starts[n + i] = state->atol != EXPR_NONE ? state->atol : study->solver.atol;
    }
    side->starts = evaluator_new(study->model->graph, arena, starts, 2 * n);
    const int count = study->variations.multiplier_count;
    ExprId *ranks = ARENA_NEW(arena, ExprId, count);
    for (int i = 0; i < count; i++)
        ranks[i] = study->variations.multipliers[i].nth;
    side->ranks = evaluator_new(study->model->graph, arena, ranks, count);
}

static void find_nesting(SideRuns *side, const Study *wide) {
    const DerivativeQuery *queries = wide->variations.derivatives;
    const int count = wide->variations.derivative_count;
    side->nests = ARENA_NEW(&side->arena, bool, count *count);
    bool *read = ARENA_NEW(&side->arena, bool, wide->result_count);
    for (int i = 0; i < count; i++) {
        memset(read, 0, (size_t)wide->result_count * sizeof *read);
        mark_needed_results(wide, &queries[i].formula, 1, read);
        for (int j = 0; j < i; j++) {
            for (int k = 0; k <= j && read[queries[j].result]; k++)
                side->nests[i * count + k] |= k == j || side->nests[j * count + k];
        }
    }
}

// Gives whether any derivative is needed.
static bool open_widened(SideRuns *side) {
    Arena *arena = &side->arena;
    const Variations *own = &side->solvers->study->variations;
    const Study *wide = own->widened;
    const int count = own->derivative_count;
    ExprId *formulas = ARENA_NEW(arena, ExprId, count);
    ExprId *origins = ARENA_NEW(arena, ExprId, count);
    find_nesting(side, wide);
    bool any = false;
    for (int i = 0; i < count; i++) {
        bool wanted = is_needed(side, own->derivatives[i].result);
        for (int k = i + 1; k < count; k++)
            wanted |= side->nests[k * count + i] && is_needed(side, own->derivatives[k].result);
        formulas[i] = wanted ? wide->variations.derivatives[i].formula : EXPR_NONE;
        origins[i] = own->derivatives[i].parameter;
        any |= wanted;
    }
    if (!any) return false;
    side->widened =
        run_formulas_new(&side->caller, side->solvers->widened, wide, formulas, count, 0, arena);
    side->origins = evaluator_new(side->solvers->study->model->graph, arena, origins, count);
    return true;
}

SideRuns *side_runs_new(const SideSolvers *solvers, const Feed *feed, const bool *needed) {
    const Study *study = solvers->study;
    if (!solvers->map && !solvers->widened) return NULL;
    SideRuns *side = heap_resize(NULL, 1, sizeof(SideRuns));
    *side = (SideRuns){
        .solvers = solvers, .caller = {.solve = solvers->solve, .feed = feed}, .needed = needed};
    int slopes = 1;
    if (solvers->widened && open_widened(side)) slopes = study->variations.derivative_count;
    if (solvers->map) open_map(side);
    if (solvers->map && solvers->map_study->order > slopes) slopes = solvers->map_study->order;
    side->room = 1 + SLOPES_AT_ONCE / slopes;
    const ExprId tolerances[] = {study->solver.rtol, study->solver.atol};
    side->tolerances = evaluator_new(study->model->graph, &side->arena, tolerances, 2);
    return side;
}

void side_runs_free(SideRuns *side) {
    arena_free(&side->caller.batch);
    arena_free(&side->arena);
    free(side);
}

static Orbit orbit_of(SideRuns *side, const WaitingRun *run) {
    const int n = side->solvers->map_study->order;
    const int axes = side->solvers->study->axis_count;
    double *point = ARENA_NEW(&side->caller.batch, double, axes + 2 * n);
    memcpy(point, run->parameters, (size_t)axes * sizeof(double));
    evaluator_run(side->starts, &(Leaves){.parameter = run->parameters}, point + axes);
    double *sizes = point + axes + n;
    for (int i = 0; i < n; i++)
        sizes[i] = fmin(fmax(sizes[i] * side->solvers->tolerance_scale / run->rtol, 1e-30), 1);
    return (Orbit){.point = point, .rtol = run->rtol, .least_sizes = sizes};
}

static void take_orbit(SideRuns *side, const Orbit *orbit, WaitingRun *run) {
    const Study *study = side->solvers->study;
    const MapStudy *map = side->solvers->map_study;
    run->failure = orbit->failure;
    for (int i = 0; i < map->order; i++) {
        const int result = study->model->states[map->states[i]].start_result;
        if (result > 0) run->results[result] = orbit->point[study->axis_count + i];
    }
    if (!orbit->multipliers) return;
    double *ranks = ARENA_NEW(&side->caller.batch, double, study->variations.multiplier_count);
    evaluator_run(side->ranks, &(Leaves){.parameter = run->parameters}, ranks);
    for (int i = 0; i < study->variations.multiplier_count; i++) {
        double *result = &run->results[study->variations.multipliers[i].result];
        if (!(ranks[i] >= 1 && ranks[i] == floor(ranks[i]))) {
            *result = NAN;
        } else if (ranks[i] <= map->order) {
            *result = orbit->multipliers[(int)ranks[i] - 1];
        }
    }
}

static void follow_orbits(SideRuns *side) {
    const MapStudy *study = side->solvers->map_study;
    const Variations *variations = &side->solvers->study->variations;
    const PeriodMap map = {side->map, study->order, study->names, study->periodic};
    Orbit *orbits = ARENA_NEW(&side->caller.batch, Orbit, side->count);
    for (int i = 0; i < side->count; i++)
        orbits[i] = orbit_of(side, &side->runs[i]);
    bool multiplies = false;
    for (int i = 0; i < variations->multiplier_count; i++)
        multiplies |= is_needed(side, variations->multipliers[i].result);
    if (variations->is_periodic) close_orbits(&map, orbits, side->count, &side->caller.batch);
    if (multiplies && map.order > 0)
        find_multipliers(&map, orbits, side->count, &side->caller.batch);
    for (int i = 0; i < side->count; i++)
        take_orbit(side, &orbits[i], &side->runs[i]);
}

// One task for each parameter, which all derivatives by it share.
static void plan_derivatives(SideRuns *side, const WaitingRun *run, const Differencing *all,
                             Differencing **tasks, int *task_count) {
    Arena *arena = &side->caller.batch;
    const Variations *variations = &side->solvers->study->variations;
    const int count = variations->derivative_count;
    double *origins = ARENA_NEW(arena, double, count);
    evaluator_run(side->origins, &(Leaves){.parameter = run->parameters}, origins);
    double **by_axis = ARENA_NEW(arena, double *, side->widened.inputs);
    for (int i = 0; i < count; i++) {
        const int axis = variations->derivatives[i].axis;
        if (!by_axis[axis]) {
            Differencing *task = ARENA_PUSH(arena, *tasks, *task_count);
            *task = *all;
            task->values = by_axis[axis] = ARENA_NEW(arena, double, count);
            task->input = axis;
            task->origin = origins[i];
            task->scale = origins[i] != 0 ? fabs(origins[i]) : 1;
            for (int k = 0; k < count; k++)
                by_axis[axis][k] = NAN;
        }
        if (is_needed(side, variations->derivatives[i].result)) by_axis[axis][i] = all->values[i];
    }
}

// An inner derivative is given as 0 while it is below the noise of its measure. The short steps of
// a tiny parameter then see only zeros, which look exact, or the edge of that zone.
static bool may_be_hidden(const SideRuns *side, const Differencing *task, const double *values,
                          int output) {
    const Slope *slope = &task->slopes[output];
    const bool is_blank = task->values[output] == 0 && slope->value == 0;
    const bool is_clear =
        slope->verdict == SLOPE_FOUND && slope->error <= sqrt(task->rtol) * fabs(slope->value);
    if (task->scale >= 1 || !isfinite(task->values[output]) || (is_clear && !is_blank))
        return false;
    for (int k = 0; k < output; k++) {
        if (side->nests[output * side->widened.outputs + k] && values[k] != 0) return true;
    }
    return false;
}

static bool supersedes(const Slope *longer, const Slope *first, double value) {
    if (longer->verdict != SLOPE_FOUND) return false;
    return (value == 0 && first->value == 0) ||
           (longer->error + longer->noise < first->error &&
            fabs(longer->value - first->value) <= SAME_SLOPE * first->error);
}

// The tasks at another scale, with slopes of their own, and none of them wanted yet.
static Differencing *rescaled(SideRuns *side, const Differencing *tasks, int task_count,
                              double scale, double **wanted) {
    Arena *arena = &side->caller.batch;
    const int count = side->widened.outputs;
    Differencing *again = arena_copy(arena, tasks, (size_t)task_count, sizeof *tasks);
    *wanted = ARENA_NEW(arena, double, task_count *count);
    for (int i = 0; i < task_count * count; i++)
        (*wanted)[i] = NAN;
    for (int t = 0; t < task_count; t++) {
        again[t].values = *wanted + t * count;
        again[t].scale = scale;
        again[t].slopes = ARENA_NEW(arena, Slope, count);
    }
    return again;
}

// Takes those slopes again, with the steps of a parameter that is 0.
static void uncover_slopes(SideRuns *side, const Differencing *tasks, int task_count,
                           const double *values, const Slope *slopes) {
    const int count = side->widened.outputs;
    double *wanted = NULL;
    const Differencing *longer = rescaled(side, tasks, task_count, 1, &wanted);
    for (int t = 0; t < task_count; t++) {
        for (int i = 0; i < count; i++) {
            if (may_be_hidden(side, &tasks[t], values + (tasks[t].slopes - slopes), i))
                wanted[t * count + i] = tasks[t].values[i];
        }
    }
    find_slopes(&side->widened, longer, task_count);
    for (int t = 0; t < task_count; t++) {
        for (int i = 0; i < count; i++) {
            const double value = longer[t].values[i];
            if (isfinite(value) && supersedes(&longer[t].slopes[i], &tasks[t].slopes[i], value))
                tasks[t].slopes[i] = longer[t].slopes[i];
        }
    }
}

// A parameter that is 0 tells nothing of its scale, and steps for farads would leap over
// picofarads. At a tiny scale any slope is lost in noise, so only a clear one counts.
static void try_smaller_scale(SideRuns *side, const Differencing *tasks, int task_count,
                              double scale) {
    const int count = side->widened.outputs;
    double *wanted = NULL;
    const Differencing *shorter = rescaled(side, tasks, task_count, scale, &wanted);
    for (int t = 0; t < task_count; t++) {
        for (int i = 0; i < count; i++) {
            if (tasks[t].origin == 0 && tasks[t].slopes[i].verdict == SLOPE_ROUGH)
                wanted[t * count + i] = tasks[t].values[i];
        }
    }
    find_slopes(&side->widened, shorter, task_count);
    for (int t = 0; t < task_count; t++) {
        for (int i = 0; i < count; i++) {
            const Slope *slope = &shorter[t].slopes[i];
            if (isfinite(shorter[t].values[i]) && slope->verdict == SLOPE_FOUND &&
                slope->error + slope->noise < CLEAR_SHARE * fabs(slope->value))
                tasks[t].slopes[i] = *slope;
        }
    }
}

static void take_derivative(SideRuns *side, const DerivativeQuery *query, double value,
                            const Slope *slope, WaitingRun *run) {
    if (!isfinite(value)) {
        run->results[query->result] = is_missing(value) ? value : (double)NAN;
    } else if (slope->verdict == SLOPE_FOUND) {
        run->results[query->result] = fabs(slope->value) > slope->noise ? slope->value : 0;
    } else {
        const char *cause = slope->verdict == SLOPE_CORNER
                                ? arena_printf(&side->caller.batch,
                                               "its slope is %.6g below and %.6g above (in SI)",
                                               slope->below, slope->above)
                                : "it jumps or is too sensitive, or the runs nearby fail";
        run->failure = arena_printf(&side->caller.batch, "'%s' has no derivative by '%s' here: %s",
                                    query->formula_text, query->parameter_name, cause);
    }
}

static void differentiate(SideRuns *side) {
    Arena *arena = &side->caller.batch;
    const Study *study = side->solvers->study;
    const BatchFunction *function = &side->widened;
    const int outputs = function->outputs;
    double *points = ARENA_NEW(arena, double, side->count * function->inputs);
    double *values = ARENA_NEW(arena, double, side->count *outputs);
    Slope *slopes = ARENA_NEW(arena, Slope, side->count * outputs);
    const char **failures = ARENA_NEW(arena, const char *, side->count);
    for (int i = 0; i < side->count; i++) {
        memcpy(points + i * function->inputs, side->runs[i].parameters,
               (size_t)study->axis_count * sizeof(double));
    }
    function->evaluate(function->context, points, side->count, values, failures);
    Differencing *tasks = NULL;
    int task_count = 0;
    for (int i = 0; i < side->count; i++) {
        WaitingRun *run = &side->runs[i];
        if (failures[i] && !run->failure)
            run->failure = arena_printf(arena, "%s, in a run for derivative()", failures[i]);
        const Differencing all = {.point = points + i * function->inputs,
                                  .values = values + i * outputs,
                                  .keeps_sign = true,
                                  .rtol = run->rtol,
                                  .atol = run->atol,
                                  .slopes = slopes + i * outputs};
        if (!run->failure) plan_derivatives(side, run, &all, &tasks, &task_count);
    }
    find_slopes(function, tasks, task_count);
    uncover_slopes(side, tasks, task_count, values, slopes);
    for (size_t i = 0; i < sizeof SMALLER_SCALES / sizeof *SMALLER_SCALES; i++)
        try_smaller_scale(side, tasks, task_count, SMALLER_SCALES[i]);
    for (int i = 0; i < side->count * outputs; i++) {
        WaitingRun *run = &side->runs[i / outputs];
        const DerivativeQuery *query = &study->variations.derivatives[i % outputs];
        if (!run->failure && is_needed(side, query->result))
            take_derivative(side, query, values[i], &slopes[i], run);
    }
}

static void take_batch(SideRuns *side) {
    Arena *arena = &side->caller.batch;
    const Study *study = side->solvers->study;
    const double scale = side->solvers->tolerance_scale;
    const Feed *feed = side->caller.feed;
    arena_free(arena);
    side->finished = 0;
    side->runs = ARENA_NEW(arena, WaitingRun, side->room);
    for (side->count = side->given = 0; side->count < side->room; side->count++) {
        WaitingRun *run = &side->runs[side->count];
        run->parameters = ARENA_NEW(arena, double, study->axis_count);
        if (!feed->next(feed->context, run->parameters, &run->tag)) break;
        run->results = ARENA_NEW(arena, double, study->result_count);
        for (int i = 0; i < study->result_count; i++)
            run->results[i] = missing_value();
        double tolerances[2];
        evaluator_run(side->tolerances, &(Leaves){.parameter = run->parameters}, tolerances);
        run->rtol = fmax(tolerances[0] * scale, TIGHTEST_RTOL);
        run->atol = tolerances[1] * scale;
    }
    if (side->count == 0) return;
    if (side->solvers->map) follow_orbits(side);
    if (side->widened.evaluate) differentiate(side);
}

static bool next_run(void *context, double *parameters, uint64_t *tag) {
    SideRuns *side = context;
    // A search proposes a trial for each that ends. Waiting for all of them keeps the batches full.
    if (side->finished == side->count && !side->caller.has_stopped) take_batch(side);
    if (side->given == side->count || side->caller.has_stopped) return false;
    const WaitingRun *run = &side->runs[side->given++];
    memcpy(parameters, run->parameters, (size_t)side->solvers->study->axis_count * sizeof(double));
    *tag = run->tag;
    return true;
}

static const char *prepare_run(void *context, double *results) {
    const SideRuns *side = context;
    const WaitingRun *run = &side->runs[side->given - 1];
    memcpy(results, run->results, (size_t)side->solvers->study->result_count * sizeof(double));
    return run->failure;
}

static void pass_on(void *context, const Solution *solution) {
    SideRuns *side = context;
    side->finished++;
    side->caller.feed->done(side->caller.feed->context, solution);
}

static bool keep_going(void *context) {
    return caller_keeps_going(&((SideRuns *)context)->caller);
}

Feed side_runs_feed(SideRuns *side) {
    return (Feed){next_run, pass_on, keep_going, side, prepare_run};
}
