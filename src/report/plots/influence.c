// Which factors of the design move a result.
#include "report/plots/survey.h"

#include <math.h>
#include <stdlib.h>

// Sums of squares about the mean: of the values, and of their means at a factor's levels.
typedef struct Squares {
    double total, between;
} Squares;

static Squares sum_squares(const Survey *survey, const Factor *factor, const double *values) {
    double *sums = heap_resize(NULL, 2 * factor->level_count, sizeof *sums);
    double *counts = sums + factor->level_count;
    for (size_t l = 0; l < factor->level_count; l++) {
        sums[l] = counts[l] = 0;
    }
    Squares squares = {0};
    for (size_t r = 0; r < survey->row_count; r++) {
        if (isnan(values[r])) continue;
        sums[factor->levels[r]] += values[r];
        counts[factor->levels[r]]++;
        squares.total += values[r] * values[r];
    }
    double sum = 0, count = 0, levels = 0;
    for (size_t l = 0; l < factor->level_count; l++) {
        if (counts[l] == 0) continue;
        squares.between += sums[l] * sums[l] / counts[l];
        sum += sums[l];
        count += counts[l];
        levels++;
    }
    free(sums);
    if (count == 0) return squares;
    squares.total -= sum * sum / count;
    squares.between -= sum * sum / count;
    if (!survey->is_grid && count > levels) {
        // Bins of scattered points differ by chance too: Kelley's correction.
        squares.between -= (levels - 1) * (squares.total - squares.between) / (count - levels);
    }
    return squares;
}

// One kind of outcome or status as 0 or 1, or a number brought near 0 and 1.
static void standardise(const Survey *survey, Variable variable, int kind, double *values) {
    const ColumnStatistics *column = variable < 0 ? NULL : variable_statistics(survey, variable);
    for (size_t r = 0; r < survey->row_count; r++) {
        values[r] = column ? (survey_column(survey, variable)[r] - column->mean) /
                                 (column->max - column->min)
                           : variable_value(survey->study, &survey->rows[r], variable) == kind;
    }
}

static void add_squares(const Survey *survey, const double *values, Squares *by_factor) {
    for (int f = 0; f < survey->factor_count; f++) {
        const Squares more = sum_squares(survey, &survey->factors[f], values);
        by_factor[f].total += more.total;
        by_factor[f].between += more.between;
    }
}

static Influence *rank_squares(const Survey *survey, const Squares *by_factor) {
    Influence *influences = ARENA_NEW(survey->arena, Influence, survey->factor_count);
    for (int f = 0; f < survey->factor_count; f++) {
        const double share = fmin(fmax(by_factor[f].between / by_factor[f].total, 0), 1);
        int place = f;
        for (; place > 0 && influences[place - 1].share + 1e-12 < share; place--) {
            influences[place] = influences[place - 1];
        }
        influences[place] = (Influence){&survey->factors[f], share};
    }
    return influences;
}

Influence *survey_rank(const Survey *survey, const double *values) {
    Squares *squares = ARENA_NEW(survey->arena, Squares, survey->factor_count);
    add_squares(survey, values, squares);
    return rank_squares(survey, squares);
}

static void subtract_means(const Survey *survey, const Factor *factor, double *values) {
    double *sums = ARENA_NEW(survey->arena, double, factor->level_count);
    double *counts = ARENA_NEW(survey->arena, double, factor->level_count);
    for (size_t r = 0; r < survey->row_count; r++) {
        if (isnan(values[r])) continue;
        sums[factor->levels[r]] += values[r];
        counts[factor->levels[r]]++;
    }
    for (size_t r = 0; r < survey->row_count; r++) {
        values[r] -= sums[factor->levels[r]] / counts[factor->levels[r]];
    }
}

// Missing values, or a table of cases, tie the factors together, and each would be credited with
// what another does. So each is given only what the stronger ones leave.
static void credit_in_turn(const Survey *survey, double *values, Squares *by_factor) {
    const Influence *order = rank_squares(survey, by_factor);
    for (int f = 1; f < survey->factor_count; f++) {
        subtract_means(survey, order[f - 1].factor, values);
        by_factor[order[f].factor - survey->factors].between =
            sum_squares(survey, order[f].factor, values).between;
    }
}

Influence *survey_influences(const Survey *survey, Variable variable) {
    int kinds = 1;
    if (variable == VARIABLE_OUTCOME) kinds = survey->study->model->event_count + 1;
    if (variable == VARIABLE_STATUS) kinds = STATUS_ERROR + 1;
    Squares *squares = ARENA_NEW(survey->arena, Squares, survey->factor_count);
    double *values = heap_resize(NULL, survey->row_count, sizeof *values);
    for (int kind = 0; kind < kinds; kind++) {
        if (variable == VARIABLE_OUTCOME && survey->statistics->outcomes[kind].count == 0) continue;
        standardise(survey, variable, kind, values);
        add_squares(survey, values, squares);
    }
    if (variable >= 0 && (!survey->is_grid || variable_statistics(survey, variable)->count <
                                                  survey->statistics->runs)) {
        credit_in_turn(survey, values, squares);
    }
    free(values);
    return rank_squares(survey, squares);
}
