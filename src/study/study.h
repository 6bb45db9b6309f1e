// A study: a model, what to vary, what to measure and what must hold.
#ifndef SWEEP_STUDY_STUDY_H
#define SWEEP_STUDY_STUDY_H

#include "model/linearization.h"
#include "model/model.h"
#include "study/fit.h"
#include "study/reducer.h"
#include "study/variation.h"
#include "study/verification.h"

// How to integrate. The audit and convergence studies solve with changed copies.
typedef struct SolverSettings {
    const char *method; // checked by the solver
    Span method_span;
    // Formulas of parameters. max_step and step are EXPR_NONE if not given.
    ExprId start, stop, rtol, atol, max_step, step;
    double max_steps;       // 0 for the default
    double tolerance_scale; // multiplies every tolerance, single states' too; 1 as written
    double step_scale;      // multiplies `step`; 1 as written
} SolverSettings;

typedef enum AxisKind {
    AXIS_VALUES,
    AXIS_CASES, // a column of the cases table; these move together
    AXIS_UNIFORM,
    AXIS_LOGUNIFORM,
    AXIS_NORMAL,
    AXIS_LOGNORMAL,
    AXIS_TRIANGULAR,
    AXIS_BOUNDARY,
    AXIS_MAXIMIZE,
    AXIS_MINIMIZE,
    AXIS_FIT,
} AxisKind;

// Value i is v = (first + i*step)/divisor, or base*10^v if there is a base. The last is `last`.
typedef struct Progression {
    double first, step, divisor, base, last;
} Progression;

// Axis i gives the leaf PARAMETER i. Its numbers are in its own unit, as they are printed.
typedef struct Axis {
    const char *name;
    AxisKind kind;
    Unit unit;
    const double *values;    // of a list or a column; read them through axis_value()
    Progression progression; // of a range, whose `values` are NULL if it is long
    size_t count;
    bool logarithmic;
    double a, b;      // the ends, or the middle and the deviation
    double min, max;  // where a normal or lognormal axis is cut off; infinite if it is not
    double peak;      // of a triangular one
    ExprId objective; // a search's condition or formula, of parameters and results
    // Of an optimum: its `where`, or EXPR_ONE, and the margin of that, as in Check.
    ExprId where, margin;
    double declared;  // the parameter's own value; NaN if that varies
    const char *text; // as written
    Span span;
} Axis;

double axis_value(const Axis *axis, size_t index);
bool axis_is_sampled(const Axis *axis);
// By how many deviations a value lies above the middle of a normal or lognormal axis.
double axis_score(const Axis *axis, double value);

// Of the normal scores of two drawn axes.
typedef struct Correlation {
    int first, second; // in the order of the axes
    double value;
    Span span;
} Correlation;

typedef enum Sampling { SAMPLING_SOBOL, SAMPLING_LHS, SAMPLING_RANDOM } Sampling;

typedef struct Measure {
    const char *name;
    const char *text; // the formula as written
    Unit unit;
    ExprId value; // SI, of parameters and results
} Measure;

// All formulas are of parameters and results.
typedef struct Check {
    const char *name;
    const char *text;
    ExprId condition;
    ExprId where; // EXPR_ONE if it always applies
    // The share of its allowance that a run leaves unused: 1 is exact, 0 is on the limit, and
    // below 0 fails. EXPR_NONE if the condition has no such measure.
    ExprId margin;
    // The two sides of a check that is one comparison, close() or conserved(); else EXPR_NONE.
    ExprId value, reference;
    bool is_close;
    Unit unit; // of the two sides, where known
    // Of a check with `and` or `or`: its comparisons, of which only the sides and the unit are set.
    struct Check *parts;
    int part_count;
} Check;

// A condition on parameters that every run of the design must meet.
typedef struct ValidRange {
    ExprId condition;
    const char *text;
    Span span;
} ValidRange;

typedef struct InputFile {
    const char *path;
    uint64_t hash;
} InputFile;

typedef struct Study {
    Arena arena;
    const char *path;
    const char *name; // the file's, without folder and ending
    const char *title;
    Model *model;
    SolverSettings solver;
    ExprId origin; // from which reducers count the times in their results; see model/late_clock.h

    Axis *axes; // the cases' columns first, then [sweep] in file order
    int axis_count;
    size_t case_count;       // 0 without a cases table
    const char **case_names; // NULL without a `case` column
    Correlation *correlations;
    int correlation_count;
    size_t samples;
    Sampling sampling;
    uint64_t seed;
    bool sensitivity;
    long audit;          // runs to solve again; -1 to choose
    bool design_changed; // by --cases, or by --set of a parameter
    ValidRange *ranges;
    int range_count;

    Pass *passes;
    int pass_count;
    Reducer *reducers;
    int reducer_count;
    int result_count;
    Measure *measures;
    int measure_count;
    Check *checks;
    int check_count;
    struct Overall *overall; // see overall.h
    Linearization *linearization;
    Variations variations;
    Verification verification;
    FitPlan *fit;                     // NULL without [data]
    const struct ModelShapes *shapes; // NULL unless a count is swept; see shapes.h
    DataSet *data;                    // only in the study of one experiment

    struct Reader *reader; // to lower more formulas; see reader.h
    struct Plot *plots;    // see plot.h
    int plot_count;
    Signal *state_signals; // by state
    bool has_units;

    InputFile *files; // every file that was read
    int file_count;
    uint64_t fingerprint; // of the files and the overrides: all that results depend on
} Study;

// What the command line changes.
typedef struct Overrides {
    const char *const *sets; // "NAME=VALUE" or "study.KEY=VALUE"
    int set_count;
    const char *cases;
    const char *text; // stands for the content of the study's file
    size_t text_length;
    bool stop_optional; // to look at a model without running it
    bool as_declared;   // leave out the design, so that each parameter keeps its declared value
} Overrides;

// NULL after an error. `overrides` may be NULL.
Study *study_load(const char *path, const Overrides *overrides, Diagnostics *diag);
// The same from text, as if it stood in a file at `path`.
Study *study_parse(const char *path, const char *text, size_t length, const Overrides *overrides,
                   Diagnostics *diag);
void study_free(Study *study);

#endif
