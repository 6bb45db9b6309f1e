#include "verify/audit/search_accuracy.h"

#include "design/fit/fit.h"
#include "design/ranges.h"
#include "expr/evaluate.h"
#include "verify/audit/magnitude.h"

#include <float.h>
#include <math.h>

// The distances at which an optimum is tried, as shares of its range.
static const double NEAREST_TRIAL = 4e-6;
static const double FARTHEST_TRIAL = 0.02;
static const double WIDE = 32; // a range, in its values

typedef struct Trials {
    ReferenceSolver *opinion;
    const Row *row;
    const Axis *axis;
    double *values, *varied;
    double least, most;
    Arena *arena;
    Rerun last, kept;
    double effort;
    bool is_allowed, kept_is_allowed; // by the `where` of every axis
} Trials;

static int first_of_search(const Design *design, int search) {
    const Axis *axes = design->study->axes;
    int first = 0;
    while (!axes_share_search(&axes[design->searched[first]], &axes[design->searched[search]]))
        first++;
    return first;
}

bool can_refind(const Design *design, int search) {
    for (int other = 0; other < design->searched_count; other++) {
        if (first_of_search(design, other) > first_of_search(design, search)) return false;
    }
    return true;
}

static double within_range(const Trials *trials, double value) {
    return fmin(fmax(value, trials->least), trials->most);
}

// The search's formula at `value`; NaN if the run cannot be solved. The first run is kept or,
// if that has slipped over the limit of a `where`, a neighbour that has not.
static double formula_at(Trials *trials, double value) {
    *trials->varied = value;
    const Rerun again =
        reference_solver_solve(trials->opinion, trials->row, trials->values, trials->arena);
    trials->effort += again.effort;
    trials->last = again;
    const Study *study = trials->opinion->design->study;
    const Leaves leaves = {.parameter = again.parameters, .result = again.results};
    const bool is_near = fabs(value - trials->row->parameters[trials->axis - study->axes]) <=
                         4 * NEAREST_TRIAL * (trials->most - trials->least);
    trials->is_allowed = again.row->solved;
    for (int a = 0; a < study->axis_count && trials->is_allowed; a++)
        trials->is_allowed = expr_evaluate(study->model->graph, study->axes[a].where, &leaves) > 0;
    if (!trials->kept.row || (trials->is_allowed && !trials->kept_is_allowed && is_near)) {
        trials->kept = again;
        trials->kept_is_allowed = trials->is_allowed;
    }
    return again.row->solved ? expr_evaluate(study->model->graph, trials->axis->objective, &leaves)
                             : NAN;
}

// Whether a boundary's condition holds at `value`: 1, 0, or -1 if that could not be found.
// The run that is compared is the last one where it held, as a search's own row is.
static int condition_at(Trials *trials, double value) {
    const double truth = formula_at(trials, value);
    if (!trials->last.row->solved) return -1;
    const bool holds = truth != 0 && !isnan(truth);
    if (holds) trials->kept = trials->last;
    return holds;
}

// A table of results does not say on which side of its value a bracket lay. The nearest change
// does.
static double find_outward(Trials *trials, double width) {
    const double value = *trials->varied;
    const int here = condition_at(trials, value);
    const double range = trials->most - trials->least;
    for (int k = 0; here >= 0 && width > 0 && ldexp(width, 3 * (k / 2 - 1)) < range; k++) {
        const double step = k % 2 ? -width : width;
        if (condition_at(trials, within_range(trials, value + ldexp(step, 3 * (k / 2)))) == !here)
            return here ? step : -step;
    }
    return width;
}

// Steps away from the study's boundary, ever further, until the condition changes; then halves.
static void refind_boundary(Trials *trials, const SearchResult *search, AuditedSearch *found) {
    const double value = *trials->varied;
    const double across = (value == search->low ? search->high : search->low) - value;
    const double outward = search->runs > 0 ? across : find_outward(trials, across);
    const int here = condition_at(trials, value);
    if (here < 0 || !(fabs(outward) > 0)) return;
    double same = value;
    double changed = NAN;
    for (int k = 0; isnan(changed) && (k == 0 || (same > trials->least && same < trials->most));
         k++) {
        const double trial = within_range(trials, value + ldexp(here ? outward : -outward, 3 * k));
        const int there = condition_at(trials, trial);
        if (there < 0) break;
        *(there == here ? &same : &changed) = trial;
    }
    while (fabs(changed - same) > 1.5 * fabs(outward)) {
        const double middle = (same + changed) / 2;
        const int there = condition_at(trials, middle);
        if (there < 0) break;
        *(there == here ? &same : &changed) = middle;
    }
    found->shift = fabs((isnan(changed) ? same : changed) - value);
    found->compared = found->shift > 0;
    found->at_least = found->compared && isnan(changed);
}

// Where the motion is chaotic, neighbours are worse by mere chance and would vouch for any value.
static bool lacks_digits(const Trials *trials, double best, double error) {
    if (error <= TWO_DIGITS * fabs(best)) return false;
    const ReferenceSolver *opinion = trials->opinion;
    Arena scratch = {0};
    Gauge *gauge = gauge_new(opinion->design->study, &trials->kept, &scratch);
    const double magnitude = terms_magnitude(gauge, trials->axis->objective);
    arena_free(&scratch);
    return error > SMALL_RESIDUE * magnitude;
}

// The formula at the row's values, at the study's tolerances.
static double own_objective(const Trials *trials, const SearchResult *search) {
    if (search->runs > 0) return search->objective;
    const Graph *graph = trials->opinion->design->study->model->graph;
    const double *parameters = trials->kept.parameters;
    const Solution *own = solver_solve(trials->opinion->own, parameters, 1, trials->arena);
    const Leaves leaves = {.parameter = parameters, .result = own->results};
    return own->failure ? NAN : expr_evaluate(graph, trials->axis->objective, &leaves);
}

// The least distance at which the formula is worse on both sides by more than the study's error in
// it. Nearer than that, the search could not tell one value from another.
static void refind_optimum(Trials *trials, const SearchResult *search, AuditedSearch *found) {
    const double value = *trials->varied;
    const double best = formula_at(trials, value);
    if (!isfinite(best)) return;
    const double error = fabs(best - own_objective(trials, search)) + 4 * DBL_EPSILON * fabs(best);
    if (isnan(error)) return;
    found->no_digits = lacks_digits(trials, best, error);
    if (found->no_digits) return;
    const double sign = trials->axis->kind == AXIS_MAXIMIZE ? -1 : 1;
    double side = 1;
    found->compared = 1;
    found->at_least = true;
    const double range = trials->most - trials->least;
    // In a wide range, a small value was found far more finely than to a share of the range.
    const double nearest =
        NEAREST_TRIAL * fmin(range, fmax(WIDE * fabs(value), NEAREST_TRIAL * range));
    for (int k = 0; found->at_least && found->shift < FARTHEST_TRIAL * range; k++) {
        found->shift = ldexp(nearest, 2 * k);
        found->at_least = false;
        for (int sides = 0; sides < 2 && !found->at_least; sides++) {
            const double trial = value + side * found->shift;
            found->at_least = trial == within_range(trials, trial) &&
                              sign * (formula_at(trials, trial) - best) <= error &&
                              trials->is_allowed;
            if (!found->at_least) side = -side;
        }
    }
}

Rerun refind(ReferenceSolver *opinion, const Row *row, int search, AuditedSearch *found,
             Arena *arena) {
    const Study *study = opinion->design->study;
    const int index = opinion->design->searched[search];
    const Axis *axis = &study->axes[index];
    double *values = arena_copy(arena, row->parameters, (size_t)study->axis_count, sizeof(double));
    Trials trials = {.opinion = opinion,
                     .row = row,
                     .axis = axis,
                     .values = values,
                     .varied = &values[index],
                     .least = fmin(axis->a, axis->b),
                     .most = fmax(axis->a, axis->b),
                     .arena = arena};
    if (axis->kind == AXIS_BOUNDARY) {
        refind_boundary(&trials, &row->searches[search], found);
    } else {
        refind_optimum(&trials, &row->searches[search], found);
    }
    trials.kept.effort = trials.effort;
    trials.kept.breaks_limit = trials.kept.row->solved && !trials.kept_is_allowed;
    return trials.kept;
}

Rerun refit(ReferenceSolver *opinion, const Row *row, AuditedSearch *found, bool *is_exact,
            Arena *arena) {
    static const double RUNS_FOR_THE_COST_OF_ONE = 8; // as they share a vector
    static const double FOR_MANY_RUNS = 1e-2;         // of the study's tolerances
    const Design *design = opinion->design;
    Fitter *fitter = fitter_new(design, solver_facts(opinion->own).fixed_step ? "auto" : NULL,
                                fmax(opinion->settings.tolerance_scale, FOR_MANY_RUNS));
    Estimate *estimate = ARENA_NEW(arena, Estimate, 1);
    fit_locally(fitter, row->parameters, estimate);
    Row *moved = row_copy(design->study, row, arena);
    if (isnan(estimate->rss)) {
        moved->solved = false;
        moved->note = arena_printf(
            arena, "%s", estimate->failure ? estimate->failure : "the fit did not settle");
    }
    fitter_free(fitter);
    if (!moved->solved) return (Rerun){.row = moved};
    *is_exact = estimate->is_exact;
    estimate_fill_measures(design, estimate, moved->measures);
    for (int k = 0; k < design->searched_count; k++) {
        double *value = &moved->parameters[design->searched[k]];
        found[k].compared = row->searches[k].verdict != SEARCH_UNDETERMINED;
        found[k].shift = found[k].compared ? fabs(estimate->point.at[k] - *value) : 0;
        found[k].no_digits = found[k].shift > TWO_DIGITS * fabs(*value) && !estimate->is_exact &&
                             !(found[k].shift < estimate->deviations.at[k] / 10);
        *value = estimate->point.at[k];
    }
    Rerun again = reference_solver_solve(opinion, moved, moved->parameters, arena);
    again.effort *= 1 + (double)estimate->runs / RUNS_FOR_THE_COST_OF_ONE;
    return again;
}
