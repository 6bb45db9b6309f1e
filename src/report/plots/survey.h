// The rows that are drawn, arranged for pictures: the grid they form, and what moves what.
#ifndef SWEEP_REPORT_PLOTS_SURVEY_H
#define SWEEP_REPORT_PLOTS_SURVEY_H

#include "report/chart/scale.h"
#include "study/plot.h"
#include "verify/findings.h"
#include "verify/statistics.h"

// Something that the design varies: an axis, or the cases of a short table.
typedef struct Factor {
    const char *name;
    Variable variable; // VARIABLE_NONE for cases
    Scale scale;
    // On a grid, its levels in increasing order. Otherwise the levels are bins, and have no
    // values or offsets.
    size_t level_count;
    double *values;
    size_t *offsets; // a row's index is the sum of its levels' offsets
    size_t *levels;  // by row
} Factor;

typedef struct Survey {
    const Study *study;
    const Findings *findings;
    const Statistics *statistics;
    Arena *arena;
    const Row *rows;
    size_t row_count;
    double *columns; // see survey_column
    bool is_grid;    // and not samples or a long table of cases
    Factor *factors;
    int factor_count;
    Variable *responses; // the searched axes and the measures, if they vary
    int response_count;
} Survey;

Survey survey_new(const Findings *findings, Arena *arena);

typedef struct Influence {
    const Factor *factor;
    double share; // of the variance, explained by this factor alone, and by none before it
} Influence;

// One for each factor, the greatest first. The variable may be the outcome or the status.
Influence *survey_influences(const Survey *survey, Variable variable);
// The same for any values by row, which should be of the order of 1.
Influence *survey_rank(const Survey *survey, const double *values);
// The values of an axis or a measure, by row.
const double *survey_column(const Survey *survey, Variable variable);
// NULL if the variable is no factor.
const Factor *survey_factor(const Survey *survey, Variable variable);

// On a grid: the row at the middle of every factor, and the row that differs from another in one.
size_t survey_middle(const Survey *survey);
size_t survey_move(size_t row, const Factor *factor, size_t level);
// "m = 2 kg", or a case's name.
const char *survey_level_text(const Survey *survey, const Factor *factor, size_t level);
// The same for a row's level of each factor but those named, or NULL if there is no other.
const char *survey_held_text(const Survey *survey, size_t row, const Factor *const *but, int count);

const char *variable_name(const Study *study, Variable variable);
const Unit *variable_unit(const Study *study, Variable variable);
// With its unit.
const char *variable_label(const Survey *survey, Variable variable);
// An outcome counts from 0 for the end, and an unsolved run has none.
double variable_value(const Study *study, const Row *row, Variable variable);
const ColumnStatistics *variable_statistics(const Survey *survey, Variable variable);
// Logarithmic if the axis is, or if the values span many decades.
Scale variable_scale(const Survey *survey, Variable variable);
// A value of the variable, with enough digits to show how it varies.
const char *variable_figure(const Survey *survey, Variable variable, double value);

#endif
