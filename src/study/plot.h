// The pictures that a study or a model asks for in [plot].
#ifndef SWEEP_STUDY_PLOT_H
#define SWEEP_STUDY_PLOT_H

#include "study/study.h"

// A column of the results: the axes are numbered first, then the measures.
typedef int Variable;
enum { VARIABLE_NONE = -1, VARIABLE_OUTCOME = -2, VARIABLE_STATUS = -3 };

typedef enum ChoiceKind {
    CHOICE_NONE,
    CHOICE_NUMBER,
    CHOICE_NEAREST,
    CHOICE_HIGHEST,
    CHOICE_LOWEST,
    CHOICE_TYPICAL,
} ChoiceKind;

// One run of the design, to be found once the results are known.
typedef struct RunChoice {
    ChoiceKind kind;
    uint64_t run;          // NUMBER
    const double *targets; // NEAREST: by axis, in its unit; NaN for the middle of the axis
    Variable variable;     // HIGHEST, LOWEST
    int outcome;           // TYPICAL
} RunChoice;

// Part of a pose: a line through points, or a circle. Its numbers are among the plot's signals.
typedef struct Shape {
    bool is_circle;
    int first, count;
} Shape;

// Two columns of a table, whose cells may be formulas of parameters.
typedef struct Backdrop {
    const char *name; // NULL if there is none
    const ExprId *x, *y;
    int count;
} Backdrop;

typedef enum PlotKind {
    PLOT_CURVES,
    PLOT_MAP,
    PLOT_PARETO,
    PLOT_MOTION,
    PLOT_PATH,
    PLOT_SPECTRUM,
    PLOT_POINTS,
    PLOT_BODE,
    PLOT_POLES,
    PLOT_KIND_COUNT
} PlotKind;

// Where a picture of the motion begins or ends.
typedef struct PlotLimit {
    int event;   // or -1
    ExprId time; // of parameters and results, or EXPR_NONE
} PlotLimit;

typedef struct Plot {
    const char *name;
    const char *title;
    PlotKind kind;

    // Plots of many runs. What is not given, or is no longer varied, is VARIABLE_NONE.
    Variable *shown;
    int shown_count;
    Variable against, by;
    RunChoice through;
    bool higher_is_better[2]; // for the two that a Pareto front shows

    // Plots of the motion: `curve_count` signals against `signals[curve_count]`, then the shapes'.
    // Points that have an axis in `against` are those of all runs along it.
    Signal *signals;
    int signal_count, curve_count;
    bool against_time;
    int event; // at which points are taken
    RunChoice *runs;
    int run_count;
    PlotLimit from, until;
    Backdrop backdrop;
    Shape *shapes;
    int shape_count, pose_count;

    // Plots of the linearised model, which also have `runs`, or `against` and `through`.
    int output, input;
    const char *channel_text, *gain_unit;
    bool has_margins;
    int pole_count; // 0 for all
} Plot;

#endif
