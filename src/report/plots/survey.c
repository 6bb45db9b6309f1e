#include "report/plots/survey.h"

#include "report/page/number_text.h"

#include <math.h>
#include <stdlib.h>

enum { NAMED_CASES = 40, BINS = 12, FACTOR_LIMIT = 64 };

const char *variable_name(const Study *study, Variable variable) {
    if (variable < 0) return variable == VARIABLE_OUTCOME ? "outcome" : "status";
    if (variable < study->axis_count) return study->axes[variable].name;
    return study->measures[variable - study->axis_count].name;
}

const Unit *variable_unit(const Study *study, Variable variable) {
    if (variable < 0) return &UNIT_NONE;
    if (variable < study->axis_count) return &study->axes[variable].unit;
    return &study->measures[variable - study->axis_count].unit;
}

const char *variable_label(const Survey *survey, Variable variable) {
    return name_with_unit(survey->arena, variable_name(survey->study, variable),
                          variable_unit(survey->study, variable)->text);
}

double variable_value(const Study *study, const Row *row, Variable variable) {
    if (variable == VARIABLE_STATUS) return row->status;
    if (variable == VARIABLE_OUTCOME) return row->solved ? row->outcome + 1.0 : (double)NAN;
    if (variable < study->axis_count) return row->parameters[variable];
    return row->measures[variable - study->axis_count];
}

const ColumnStatistics *variable_statistics(const Survey *survey, Variable variable) {
    const int axes = survey->study->axis_count;
    return variable < axes ? &survey->statistics->axes[variable]
                           : &survey->statistics->measures[variable - axes];
}

Scale variable_scale(const Survey *survey, Variable variable) {
    const ColumnStatistics *column = variable_statistics(survey, variable);
    Scale scale = {.label = variable_label(survey, variable)};
    if (!(column->min > 0)) return scale;
    // Values that crowd at the low end of a wide range, not just an even range from near zero.
    const double median = column->quantiles[QUANTILE_COUNT / 2];
    scale.logarithmic = column->max >= 100 * column->min && median < 0.15 * column->max;
    if (variable < survey->study->axis_count) {
        const Axis *axis = &survey->study->axes[variable];
        scale.logarithmic |= axis->logarithmic || axis->kind == AXIS_LOGUNIFORM;
    }
    return scale;
}

const char *variable_figure(const Survey *survey, Variable variable, double value) {
    const ColumnStatistics *column = variable_statistics(survey, variable);
    return figure(survey->arena, value, digits_to_tell_apart(column->min, column->max));
}

static bool varies(const Survey *survey, Variable variable) {
    const ColumnStatistics *column = variable_statistics(survey, variable);
    return column->max - column->min > 1e-11 * fmax(fabs(column->min), fabs(column->max));
}

// A measure that differs between runs by no more than the solver's error has nothing to show, and
// nor has one that a search holds at its limit.
static bool is_noise(const Survey *survey, Variable variable) {
    const Audit *audit = &survey->findings->audit;
    const int measure = variable - survey->study->axis_count;
    if (measure < 0) return false;
    const ColumnStatistics *column = variable_statistics(survey, variable);
    const double size = fmax(fabs(column->min), fabs(column->max));
    if (column->max - column->min > 1e-4 * size) return false;
    if (survey->statistics->design->searched_count > 0) return true;
    return audit->run_count > 0 && !audit->measures[measure].doubtful &&
           column->max - column->min <= 10 * audit->measures[measure].difference;
}

typedef struct FactorLevel {
    double value;
    size_t place;
} FactorLevel;

static int compare_levels(const void *a, const void *b) {
    const FactorLevel *first = a, *second = b;
    if (first->value != second->value) return first->value < second->value ? -1 : 1;
    return first->place < second->place ? -1 : 1;
}

// The one column of the cases that varies; VARIABLE_NONE if the cases are told apart otherwise.
static Variable only_case_column(const Survey *survey) {
    Variable only = VARIABLE_NONE;
    for (int a = 0; a < survey->study->axis_count; a++) {
        if (survey->study->axes[a].kind != AXIS_CASES || !varies(survey, a)) continue;
        if (only != VARIABLE_NONE) return VARIABLE_NONE;
        only = a;
    }
    return survey->study->case_names && survey->study->case_count <= NAMED_CASES ? VARIABLE_NONE
                                                                                 : only;
}

static void name_cases(const Survey *survey, Factor *factor) {
    const char **names = ARENA_NEW(survey->arena, const char *, factor->level_count);
    for (size_t i = 0; i < factor->level_count; i++) {
        const Row *row = &survey->rows[factor->offsets[i]];
        const uint64_t place = design_place(survey->statistics->design, row->run, 0);
        names[i] = row->case_name && *row->case_name ? row->case_name
                                                     : count_text(survey->arena, place + 1);
    }
    factor->name = "case";
    factor->scale = (Scale){.label = "case", .names = names, .name_count = factor->level_count};
}

// The rows run through `count` places of the extent, `stride` rows apart.
static Factor grid_factor(const Survey *survey, Variable variable, size_t count, size_t stride) {
    Arena *arena = survey->arena;
    FactorLevel *sorted = ARENA_NEW(arena, FactorLevel, count);
    bool in_order = true;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = (FactorLevel){
            variable == VARIABLE_NONE ? (double)i : survey_column(survey, variable)[i * stride], i};
        in_order &= i == 0 || sorted[i - 1].value <= sorted[i].value;
    }
    if (!in_order) qsort(sorted, count, sizeof *sorted, compare_levels);
    Factor factor = {.variable = variable,
                     .values = ARENA_NEW(arena, double, count),
                     .offsets = ARENA_NEW(arena, size_t, count),
                     .levels = ARENA_NEW(arena, size_t, survey->row_count)};
    size_t *level_of_place = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || sorted[i].value != sorted[i - 1].value) {
            factor.values[factor.level_count] = sorted[i].value;
            factor.offsets[factor.level_count++] = sorted[i].place * stride;
        }
        level_of_place[sorted[i].place] = factor.level_count - 1;
    }
    for (size_t r = 0; r < survey->row_count; r++) {
        factor.levels[r] = level_of_place[r / stride % count];
    }
    if (variable == VARIABLE_NONE) {
        name_cases(survey, &factor);
    } else {
        factor.name = variable_name(survey->study, variable);
        factor.scale = variable_scale(survey, variable);
    }
    return factor;
}

static void find_grid_factors(Survey *survey) {
    const Design *design = survey->statistics->design;
    size_t block = survey->row_count;
    for (int e = 0; e < design->extent_count; e++) {
        size_t stride = 1;
        while (stride < block && design_place(design, survey->rows[stride].run, e) == 0) {
            stride++;
        }
        const Variable variable = design->extents[e].kind == EXTENT_CASES ? only_case_column(survey)
                                                                          : design->extents[e].axis;
        const Factor factor = grid_factor(survey, variable, block / stride, stride);
        if (factor.level_count > 1) {
            *ARENA_PUSH(survey->arena, survey->factors, survey->factor_count) = factor;
        }
        block = stride;
    }
}

static void find_binned_factors(Survey *survey) {
    for (int a = 0; a < survey->study->axis_count && survey->factor_count < FACTOR_LIMIT; a++) {
        if (axis_is_searched(&survey->study->axes[a]) || !varies(survey, a)) continue;
        Factor *factor = ARENA_PUSH(survey->arena, survey->factors, survey->factor_count);
        *factor = (Factor){.name = variable_name(survey->study, a),
                           .variable = a,
                           .scale = variable_scale(survey, a),
                           .level_count = survey->row_count < 10 * BINS ? BINS / 3 : BINS,
                           .levels = ARENA_NEW(survey->arena, size_t, survey->row_count)};
        Scale range = factor->scale;
        range.low = survey->statistics->axes[a].min;
        range.high = survey->statistics->axes[a].max;
        const double bins = (double)factor->level_count;
        for (size_t r = 0; r < survey->row_count; r++) {
            const double share = scale_share(&range, survey_column(survey, a)[r]);
            factor->levels[r] = (size_t)fmin(fmax(share * bins, 0), bins - 1);
        }
    }
}

// The rows lie scattered in memory, so they are read once.
static void gather_columns(Survey *survey) {
    const int count = survey->study->axis_count + survey->study->measure_count;
    survey->columns = ARENA_NEW(survey->arena, double, survey->row_count *(size_t)count);
    for (size_t r = 0; r < survey->row_count; r++) {
        for (Variable v = 0; v < count; v++) {
            survey->columns[(size_t)v * survey->row_count + r] =
                variable_value(survey->study, &survey->rows[r], v);
        }
    }
}

const double *survey_column(const Survey *survey, Variable variable) {
    return survey->columns + (size_t)variable * survey->row_count;
}

Survey survey_new(const Findings *findings, Arena *arena) {
    const Statistics *statistics = findings->statistics;
    const Study *study = statistics->design->study;
    Survey survey = {.study = study,
                     .findings = findings,
                     .statistics = statistics,
                     .arena = arena,
                     .rows = statistics->drawn.rows,
                     .row_count = statistics->drawn.count};
    gather_columns(&survey);
    survey.is_grid = statistics->design->sampled_count == 0 &&
                     (study->case_count <= NAMED_CASES || only_case_column(&survey) >= 0);
    if (survey.is_grid) {
        find_grid_factors(&survey);
    } else {
        find_binned_factors(&survey);
    }
    for (Variable v = 0; v < study->axis_count + study->measure_count; v++) {
        if (v < study->axis_count && !axis_is_searched(&study->axes[v])) continue;
        if (!varies(&survey, v) || is_noise(&survey, v)) continue;
        *ARENA_PUSH(arena, survey.responses, survey.response_count) = v;
    }
    return survey;
}

const Factor *survey_factor(const Survey *survey, Variable variable) {
    for (int f = 0; f < survey->factor_count && variable >= 0; f++) {
        if (survey->factors[f].variable == variable) return &survey->factors[f];
    }
    return NULL;
}

size_t survey_middle(const Survey *survey) {
    size_t row = 0;
    for (int f = 0; f < survey->factor_count; f++) {
        row += survey->factors[f].offsets[survey->factors[f].level_count / 2];
    }
    return row;
}

size_t survey_move(size_t row, const Factor *factor, size_t level) {
    return row - factor->offsets[factor->levels[row]] + factor->offsets[level];
}

const char *survey_level_text(const Survey *survey, const Factor *factor, size_t level) {
    if (factor->scale.names) {
        return arena_printf(survey->arena, "case %s", factor->scale.names[level]);
    }
    const char *unit = variable_unit(survey->study, factor->variable)->text;
    return arena_printf(survey->arena, "%s = %s%s%s", factor->name,
                        variable_figure(survey, factor->variable, factor->values[level]),
                        *unit ? " " : "", unit);
}

const char *survey_held_text(const Survey *survey, size_t row, const Factor *const *but,
                             int count) {
    const char *text = NULL;
    for (const Factor *factor = survey->factors; factor < survey->factors + survey->factor_count;
         factor++) {
        bool is_held = true;
        for (int i = 0; i < count; i++) {
            is_held &= but[i] != factor;
        }
        if (!is_held) continue;
        const char *level = survey_level_text(survey, factor, factor->levels[row]);
        text = text ? arena_printf(survey->arena, "%s, %s", text, level) : level;
    }
    return text;
}
