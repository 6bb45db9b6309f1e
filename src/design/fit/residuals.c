#include "design/fit/residuals.h"

#include <math.h>
#include <string.h>

// Runs are traced in lots of whole vectors: large ones, as each has some cost of its own, but
// within a bound on the values held.
enum { VECTOR_RUNS = 8, MOST_RUNS_IN_LOT = 96, MOST_VALUES_IN_LOT = 1 << 19 };
enum { MOST_RESIDUALS_HELD = 1 << 22 };

static void add_column(FitProblem *problem, const DataColumn *column) {
    double mean = 0;
    double size = 0;
    for (size_t i = 0; i < column->count; i++)
        mean += column->observations[i].value / (double)column->count;
    for (size_t i = 0; i < column->count; i++) {
        const double value = column->observations[i].value;
        size = fmax(size, fabs(value));
        problem->data_norm = hypot(problem->data_norm, value / column->sigma);
        problem->data_variation += (value - mean) / column->sigma * (value - mean) / column->sigma;
    }
    if (size > 0) problem->least_size = fmin(problem->least_size, size);
    problem->residual_count += column->count;
}

FitProblem fit_problem_new(const Design *design) {
    const Study *study = design->study;
    FitProblem problem = {
        .design = design, .dimension = design->searched_count, .least_size = INFINITY};
    for (int k = 0; k < problem.dimension; k++) {
        const Axis *axis = &study->axes[design->searched[k]];
        problem.lower.at[k] = fmin(axis->a, axis->b);
        problem.upper.at[k] = fmax(axis->a, axis->b);
    }
    for (int e = 0; e < study->fit->experiment_count; e++) {
        const DataSet *data = study->fit->experiments[e]->data;
        for (int c = 0; c < data->column_count; c++)
            add_column(&problem, &data->columns[c]);
    }
    if (problem.data_norm == 0) problem.data_norm = 1;
    return problem;
}

int points_that_fit(const FitProblem *problem) {
    return (int)(MOST_RESIDUALS_HELD / problem->residual_count) + 1;
}

typedef struct Lot {
    int experiment;
    int first, count;  // points
    double *residuals; // of the first point, from this experiment's on
    Arena arena;
    const char *failure;
} Lot;

static void take_trace(Lot *lot, const DataSet *data, const Trace *trace, double *residuals) {
    if (trace->failure && !lot->failure)
        lot->failure = arena_printf(&lot->arena, "%s", trace->failure);
    for (int c = 0; c < data->column_count; c++) {
        const DataColumn *column = &data->columns[c];
        for (size_t i = 0; i < column->count; i++, residuals++) {
            const Observation *seen = &column->observations[i];
            *residuals =
                trace->failure ? NAN : (trace->values[c][seen->time] - seen->value) / column->sigma;
            if (isfinite(*residuals) || lot->failure) continue;
            lot->failure =
                arena_printf(&lot->arena, "'%s' has no value at t = %g in experiment '%s'",
                             data->signals[c].name, data->times[seen->time], data->name);
        }
    }
}

static void solve_lot(const FitProblem *problem, const FitPoint *points, Lot *lot) {
    const Design *design = problem->design;
    const DataSet *data = design->study->fit->experiments[lot->experiment]->data;
    const size_t axes = (size_t)design->study->axis_count;
    Arena arena = {0};
    double *parameters = ARENA_NEW(&arena, double, axes *(size_t)lot->count);
    for (int i = 0; i < lot->count; i++) {
        double *own = memcpy(parameters + axes * (size_t)i, problem->values, axes * sizeof(double));
        for (int k = 0; k < problem->dimension; k++)
            own[design->searched[k]] = points[lot->first + i].at[k];
        design_to_si(design, own, own);
    }
    const TraceRequest request = {.parameters = parameters,
                                  .signals = data->signals,
                                  .signal_count = data->column_count,
                                  .times = data->times,
                                  .count = data->time_count,
                                  .after_jumps = true};
    const Trace *traces =
        solver_trace_runs(problem->solvers[lot->experiment], &request, lot->count, &arena);
    for (int i = 0; i < lot->count; i++)
        take_trace(lot, data, &traces[i], lot->residuals + problem->residual_count * (size_t)i);
    arena_free(&arena);
}

static int lot_size(const FitProblem *problem, int points) {
    const int experiments = problem->design->study->fit->experiment_count;
    const int threads = problem->pace.threads;
    const double lots = threads > 1 && experiments % threads != 0 ? threads : 1;
    const double held = (double)MOST_VALUES_IN_LOT * experiments / (double)problem->residual_count;
    const double size = fmin(fmin(points / lots, held), MOST_RUNS_IN_LOT);
    return VECTOR_RUNS * (int)ceil(size / VECTOR_RUNS);
}

static void solve_lots(FitProblem *problem, const FitPoint *points, int count, double *residuals) {
    const FitPlan *plan = problem->design->study->fit;
    Arena arena = {0};
    Lot *lots = NULL;
    int lot_count = 0;
    const int size = lot_size(problem, count);
    for (int e = 0; e < plan->experiment_count; e++) {
        for (int first = 0; first < count; first += size) {
            Lot *lot = ARENA_PUSH(&arena, lots, lot_count);
            *lot = (Lot){.experiment = e,
                         .first = first,
                         .count = count - first < size ? count - first : size};
            lot->residuals = residuals + problem->residual_count * (size_t)first;
        }
        for (int c = 0; c < plan->experiments[e]->data->column_count; c++)
            residuals += plan->experiments[e]->data->columns[c].count;
    }
    const int threads = problem->pace.threads;
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (threads > 1) default(none)     \
    shared(problem, points, lots, lot_count)
    for (int i = 0; i < lot_count; i++)
        solve_lot(problem, points, &lots[i]);
    for (int i = 0; i < lot_count; i++) {
        if (lots[i].failure && problem->failure.length == 0)
            text_add(&problem->failure, lots[i].failure);
        arena_free(&lots[i].arena);
    }
    problem->runs += (uint64_t)count * (uint64_t)plan->experiment_count;
    arena_free(&arena);
}

void find_residuals(FitProblem *problem, const FitPoint *points, int count, double *residuals,
                    double *rss) {
    const Pace *pace = &problem->pace;
    problem->stopped |= pace->keep_going && !pace->keep_going(pace->context);
    if (count > 0 && !problem->stopped) solve_lots(problem, points, count, residuals);
    for (int i = 0; i < count; i++) {
        const double *own = residuals + problem->residual_count * (size_t)i;
        rss[i] = problem->stopped ? NAN : 0;
        for (size_t k = 0; k < problem->residual_count && !problem->stopped; k++)
            rss[i] += own[k] * own[k];
        if (isfinite(rss[i])) continue;
        rss[i] = INFINITY;
        problem->unsolved++;
    }
}
