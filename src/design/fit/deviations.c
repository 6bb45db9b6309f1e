#include "design/fit/deviations.h"

#include "base/missing.h"
#include "numerics/lapack.h"

#include <math.h>
#include <string.h>

enum { MOST = FIT_AXIS_LIMIT };
// A combination of the differences that moves the residuals by no more than so many of the solver's
// errors does not move them at all.
static const double LOST_IN_NOISE = 10;
// A parameter with this share in such a combination is not determined.
static const double SHARE_OF_NULL_SPACE = 1e-2;

typedef struct Directions {
    double sizes[MOST];          // singular values
    double vectors[MOST * MOST]; // parameter k's share in direction i is at k*dimension + i
    int rank;
} Directions;

// Of the differences as they were taken, since that is what the solver's error is to be held
// against.
static Directions find_directions(const FitProblem *problem, const LocalModel *model,
                                  const bool *left_out) {
    const int n = problem->dimension;
    double matrix[MOST * MOST];
    for (int i = 0; i < n * n; i++)
        matrix[i] = left_out[i / n] ? 0 : model->triangle[i] * model->steps[i / n];
    Directions found = {0};
    double work[5 * MOST];
    const int work_size = 5 * MOST;
    int info = 0;
    dgesvd_("N", "A", &n, &n, matrix, &n, found.sizes, NULL, &n, found.vectors, &n, work,
            &work_size, &info, 1, 1);
    const double noise = LOST_IN_NOISE * problem->tolerance * problem->data_norm;
    while (info == 0 && found.rank < n && found.sizes[found.rank] > noise)
        found.rank++;
    return found;
}

static bool is_determined(const Directions *directions, int dimension, int k) {
    double share = 0;
    for (int i = directions->rank; i < dimension; i++)
        share = hypot(share, directions->vectors[k * dimension + i]);
    return share < SHARE_OF_NULL_SPACE;
}

// An entry of inv(J'J), within the directions that the data determine.
static double covariance(const Directions *directions, const LocalModel *model, int dimension,
                         int a, int b) {
    double sum = 0;
    for (int i = 0; i < directions->rank; i++) {
        sum += directions->vectors[a * dimension + i] / directions->sizes[i] *
               directions->vectors[b * dimension + i] / directions->sizes[i];
    }
    return sum * model->steps[a] * model->steps[b];
}

void find_deviations(const FitProblem *problem, const LocalModel *model, Estimate *estimate) {
    const int n = problem->dimension;
    bool on_bound[MOST] = {0};
    // A parameter that only trades with another may have drifted to its bound, so all count here.
    const Directions all = find_directions(problem, model, on_bound);
    for (int k = 0; k < n; k++) {
        const double x = model->point.at[k];
        const bool at_end = x == problem->lower.at[k] || x == problem->upper.at[k];
        const bool determined = is_determined(&all, n, k);
        on_bound[k] = at_end && determined;
        estimate->verdicts[k] = at_end ? SEARCH_AT_END : SEARCH_FOUND;
        if (!determined) estimate->verdicts[k] = SEARCH_UNDETERMINED;
    }
    const Directions inner = find_directions(problem, model, on_bound);
    estimate->freedom = (int)problem->residual_count - inner.rank;
    double spreads[MOST];
    for (int k = 0; k < n; k++) {
        const bool has_one =
            estimate->verdicts[k] == SEARCH_FOUND && estimate->freedom > 0 && !model->has_gaps;
        spreads[k] = has_one ? sqrt(covariance(&inner, model, n, k, k)) : NAN;
        estimate->deviations.at[k] =
            has_one ? spreads[k] * sqrt(model->rss / estimate->freedom) : NAN;
    }
    for (int a = 0; a < n; a++) {
        for (int b = 0; b < n; b++)
            estimate->correlations[a][b] =
                covariance(&inner, model, n, a, b) / spreads[a] / spreads[b];
    }
}

double residual_pattern(const FitProblem *problem, const double *residuals) {
    const FitPlan *plan = problem->design->study->fit;
    double products = 0;
    double squares = 0;
    for (int e = 0; e < plan->experiment_count; e++) {
        const DataSet *data = plan->experiments[e]->data;
        for (int c = 0; c < data->column_count; c++) {
            for (size_t i = 0; i < data->columns[c].count; i++, residuals++) {
                squares += *residuals * *residuals;
                if (i > 0) products += *residuals * residuals[-1];
            }
        }
    }
    return squares > 0 ? products / squares : 0;
}

void estimate_fill_measures(const Design *design, const Estimate *estimate, double *measures) {
    double *own = measures + design->study->fit->first_measure;
    memcpy(own, estimate->deviations.at, (size_t)design->searched_count * sizeof *own);
    own[design->searched_count] = estimate->rss;
}

double *results_with_fit(const Design *design, const double *results, const double *measures,
                         Arena *arena) {
    const Study *study = design->study;
    double *filled = arena_copy(arena, results, (size_t)study->result_count, sizeof(double));
    const double *own = measures + study->fit->first_measure;
    for (int k = 0; k < design->searched_count; k++) {
        const int axis = design->searched[k];
        filled[study->fit->deviations + axis] =
            isnan(own[k]) ? missing_value() : own[k] * fabs(study->axes[axis].unit.factor);
    }
    filled[study->fit->rss] = own[design->searched_count];
    return filled;
}
