#include "design/distributions.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

// The shares nearest to 0 and 1 that are drawn, about 8.3 deviations from a normal mean.
static const double LEAST_SHARE = DBL_EPSILON / 4;
static const double MOST_SHARE = 1 - DBL_EPSILON / 2;
// A pivot this near to zero is that of an axis which the others determine.
static const double NO_FREEDOM = 1e-12;
enum { MOST_CORRELATED = 1000 };

// In the upper tail shares round to 1, so a window there is mirrored into the lower one.
static double truncated_score(double low, double high, double share) {
    if (low > 0) return -truncated_score(-high, -low, fmin(1 - share, MOST_SHARE));
    const double below = gsl_cdf_ugaussian_P(low);
    const double within = gsl_cdf_ugaussian_P(high) - below;
    return gsl_cdf_ugaussian_Pinv(fmin(below + share * within, MOST_SHARE));
}

static double bell_quantile(const Axis *axis, double share) {
    if (axis->b == 0) return axis->a;
    const double offset =
        axis->b * truncated_score(axis_score(axis, axis->min), axis_score(axis, axis->max), share);
    const double value = axis->kind == AXIS_NORMAL ? axis->a + offset : axis->a * exp(offset);
    return fmin(fmax(value, axis->min), axis->max);
}

static double triangular_quantile(const Axis *axis, double share) {
    const double width = axis->b - axis->a;
    if (share * width <= axis->peak - axis->a)
        return axis->a + sqrt(share * width * (axis->peak - axis->a));
    return axis->b - sqrt((1 - share) * width * (axis->b - axis->peak));
}

double axis_quantile(const Axis *axis, double share) {
    switch (axis->kind) {
    case AXIS_NORMAL:
    case AXIS_LOGNORMAL: return bell_quantile(axis, share);
    case AXIS_TRIANGULAR: return triangular_quantile(axis, share);
    case AXIS_LOGUNIFORM: return axis->a * pow(axis->b / axis->a, share);
    default: return axis->a + (axis->b - axis->a) * share;
    }
}

void axis_reach(const Axis *axis, double *least, double *most) {
    const bool is_bell = axis->kind == AXIS_NORMAL || axis->kind == AXIS_LOGNORMAL;
    *least = is_bell ? bell_quantile(axis, LEAST_SHARE) : axis->a;
    *most = is_bell ? bell_quantile(axis, MOST_SHARE) : axis->b;
}

// In place. Unlike GSL's and LAPACK's it takes a correlation of 1. Gives the row that fails, or -1.
static int factorise(double *matrix, int count) {
    for (int i = 0; i < count; i++) {
        double *row = matrix + i * count;
        for (int j = 0; j <= i; j++) {
            const double *earlier = matrix + j * count;
            double rest = row[j];
            for (int k = 0; k < j; k++)
                rest -= row[k] * earlier[k];
            if (j == i ? rest < -NO_FREEDOM : earlier[j] == 0 && rest * rest > NO_FREEDOM) return i;
            if (j == i) {
                row[j] = rest > NO_FREEDOM ? sqrt(rest) : 0;
            } else {
                row[j] = earlier[j] == 0 ? 0 : rest / earlier[j];
            }
        }
    }
    return -1;
}

// In the order of the axes, so that the order of the correlations changes no draw.
static const int *place_axes(Copula *copula, const Study *study, Arena *arena) {
    int *places = ARENA_NEW(arena, int, study->axis_count);
    for (int i = 0; i < study->correlation_count; i++)
        places[study->correlations[i].first] = places[study->correlations[i].second] = 1;
    for (int axis = 0; axis < study->axis_count; axis++) {
        if (!places[axis]) continue;
        places[axis] = copula->count;
        *ARENA_PUSH(arena, copula->axes, copula->count) = axis;
    }
    return places;
}

bool copula_make(Copula *copula, const Study *study, Arena *arena, Diagnostics *diag) {
    *copula = (Copula){0};
    if (study->correlation_count == 0) return true;
    const Correlation *ties = study->correlations;
    if (study->sensitivity) {
        return diag_error(diag, ties->span,
                          "sensitivity needs independent axes: Sobol's indices divide the variance "
                          "among them, and correlated ones share theirs. Remove the correlation, "
                          "or write the parameters as formulas of independent axes");
    }
    const int *places = place_axes(copula, study, arena);
    const int count = copula->count;
    if (count > MOST_CORRELATED)
        return diag_error(diag, ties->span, "at most %d axes can be correlated", MOST_CORRELATED);
    copula->factor = ARENA_NEW(arena, double, count *count);
    for (int i = 0; i < count; i++)
        copula->factor[i * count + i] = 1;
    for (const Correlation *tie = ties; tie < ties + study->correlation_count; tie++)
        copula->factor[places[tie->second] * count + places[tie->first]] = tie->value;
    const int row = factorise(copula->factor, count);
    if (row < 0) return true;
    const int axis = copula->axes[row];
    const Correlation *blamed = ties + study->correlation_count - 1;
    while (blamed->first != axis && blamed->second != axis)
        blamed--;
    return diag_error(diag, blamed->span,
                      "the correlations of '%s' contradict those of the other axes: their matrix "
                      "is not positive semidefinite. A pair that is not given counts as 0",
                      study->axes[axis].name);
}

void copula_tie(const Copula *copula, double *shares) {
    const int *axes = copula->axes;
    for (int i = 0; i < copula->count; i++)
        shares[axes[i]] = gsl_cdf_ugaussian_Pinv(shares[axes[i]]);
    for (int i = copula->count - 1; i >= 0; i--) {
        double score = 0;
        for (int j = 0; j <= i; j++)
            score += copula->factor[i * copula->count + j] * shares[axes[j]];
        shares[axes[i]] = fmin(fmax(gsl_cdf_ugaussian_P(score), LEAST_SHARE), MOST_SHARE);
    }
}
