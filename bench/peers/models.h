// The workloads as a peer's user would write them by hand. Each mirrors a study file; the driver
// compares both with one reference, so a difference between them cannot go unseen.
#ifndef SWEEP_BENCH_MODELS_H
#define SWEEP_BENCH_MODELS_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_STATES = 200, MAX_CONSTANTS = 24, CAR_STATES = 16 };

typedef struct Run {
    double k[MAX_CONSTANTS]; // all that depends on the parameters alone; first, so a Run is its k
    double y[MAX_STATES];
    double t, stop;
    double until; // the next tick, or else `stop`
    int ticks;    // so far
} Run;

// The callbacks have GSL's signatures, so that it calls them without an adapter.
typedef struct Model {
    const char *name;
    int states, parameters, outputs;
    double first_step;
    double max_step;      // 0 for none
    const double *scales; // of each state's absolute tolerance; NULL for 1
    // Fills in a zeroed run.
    void (*start)(const double *parameters, Run *run);
    int (*rates)(double t, const double *y, double *rate, void *k);
    // Row by row. NULL if the model has none.
    int (*jacobian)(double t, const double *y, double *by_state, double *by_time, void *k);
    // The run ends when this falls through zero. NULL if it always lasts until `stop`.
    double (*margin)(double t, const double *y, const double *k);
    // NULL if the outputs are the final states.
    void (*measure)(const Run *run, double *outputs);
    // In place of `jacobian`, if that is tridiagonal: the diagonals above, on and below the main
    // one, each by column.
    void (*band)(const double *y, double *diagonals, const double *k);
    // Changes the constants at a tick, and gives the time of the next. The first is at the start.
    double (*tick)(Run *run);
    // If not 0, the position y[0] bounces off zero, and its speed y[1] keeps this share.
    double restitution;
} Model;

// Takes one step of the length h, which may be negative, without error control.
typedef void (*Stride)(void *solver, Run *run, double h);

extern const Model CAR;

// NULL if there is none of that name.
const Model *model_find(const char *name);
void model_start(const Model *model, const double *parameters, Run *run);
double model_scale(const Model *model, int state);
// Call after each step, which went from (t0, y0) to the run's present state. If the run ended
// within it, moves the run back to that moment.
bool model_ended(const Model *model, double t0, const double *y0, Run *run);
// Call when the run has reached `until`. False if that is its end.
bool model_tick(const Model *model, Run *run);
// For a solver that finds no roots. Call after a step from (t0, y0) that ended with y[0] < 0. It
// takes the run to the wall, to within `tolerance`, and bounces it.
void model_bounce(const Model *model, double t0, const double *y0, Run *run, double tolerance,
                  Stride stride, void *solver);
// NaN unless `solved`.
void model_measure(const Model *model, const Run *run, bool solved, double *outputs);

#ifdef __cplusplus
}
#endif

#endif
