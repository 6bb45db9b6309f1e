// The coefficients of Runge-Kutta and Rosenbrock methods. Stages count from 0.
#ifndef SWEEP_NUMERICS_METHODS_TABLEAU_H
#define SWEEP_NUMERICS_METHODS_TABLEAU_H

enum { MOST_STAGES = 26 };

typedef double StageWeights[MOST_STAGES];

typedef struct Tableau {
    int step_stages; // those that every step needs; the rest serve the dense output
    int stages;
    int end_stage;      // the slope at the step's result, which the next step starts with
    int twin_stages[2]; // two at the step's end, whose difference shows stiffness
    double stability;   // the method is stable for h*lambda from -stability to 0
    const double *c;
    const StageWeights *a;
    const double *b;
    const double *error;       // NULL for a fixed step
    const StageWeights *dense; // the interpolant's weights at each inner node of the step
} Tableau;

extern const Tableau TSIT5, DOPRI5S, VERN7, VERN8, VERN9, RK4;
// Implicit: `a` is full, and no field but step_stages, c, a and b is used.
extern const Tableau GAUSS4, MIDPOINT;

// In Hairer and Wanner's transformed form: with W = M/(gamma h) - J,
//   W k_i = f(t + c_i h, y + sum a_ij k_j) + M sum (coupling_ij/h) k_j + d_i h df/dt.
// The method is stiffly accurate: its result is the last stage's point plus the last k, which is
// also its error estimate.
typedef struct Rosenbrock {
    int stages;
    double gamma;
    const double *c, *d;
    const StageWeights *a, *coupling;
    // y(s) = (1 - s) y0 + s (y1 + (1 - s)(K0 + s (K1 + s K2))), where K_m = sum dense[m][j] k_j.
    const StageWeights *dense;
} Rosenbrock;

extern const Rosenbrock RODAS5P;

// A row of that equation, with weights on the earlier k_j.
typedef struct RosenbrockStage {
    StageWeights point, coupling;
    double c, d;
} RosenbrockStage;

// Stage `method->stages`, after the last, has the interpolant at the share s of the step as its
// point. Its k is then the interpolant's defect, solved with W.
RosenbrockStage rosenbrock_stage(const Rosenbrock *method, int stage, double s);

#endif
