#include "models.h"

#include <math.h>
#include <string.h>

typedef double Real;

static inline double square(double x) {
    return x * x;
}

#include "equations.h"

#define DEFINE_RATES(NAME)                                                                         \
    static int NAME##_rates(double t, const double *y, double *rate, void *k) {                    \
        (void)t;                                                                                   \
        NAME##_equations(k, y, rate);                                                              \
        return 0;                                                                                  \
    }

DEFINE_RATES(cart)
DEFINE_RATES(lorenz)
DEFINE_RATES(links)
DEFINE_RATES(hires)
DEFINE_RATES(van_der_pol)

// theta0, m1, l; the bob weighs 1 kg.
static void cart_start(const double *parameters, Run *run) {
    run->k[0] = parameters[1];
    run->k[1] = parameters[2];
    run->k[2] = 1 / parameters[2];
    run->y[1] = parameters[0];
    run->stop = 10;
}

// rho
static void lorenz_start(const double *parameters, Run *run) {
    run->k[0] = parameters[0];
    run->y[0] = 1;
    run->stop = 10;
}

// theta0, l
static void links_start(const double *parameters, Run *run) {
    run->k[0] = 9.81 / parameters[1];
    for (int i = 0; i < LINKS; i++)
        run->y[i] = parameters[0];
    run->stop = 5;
}

// binding, source
static void hires_start(const double *parameters, Run *run) {
    run->k[0] = parameters[0];
    run->k[1] = parameters[1];
    run->y[0] = 1;
    run->y[7] = 0.0057;
    run->stop = 321.8122;
}

static int hires_jacobian(double t, const double *y, double *by_state, double *by_time, void *k) {
    (void)t;
    const double a = *(const double *)k * y[7];
    const double b = *(const double *)k * y[5];
    const double rows[HIRES_STATES][HIRES_STATES] = {
        {-1.71, 0.43, 8.32},
        {1.71, -8.75},
        {0, 0, -10.03, 0.43, 0.035},
        {0, 8.32, 1.71, -1.12},
        {0, 0, 0, 0, -1.745, 0.43, 0.43},
        {0, 0, 0, 0.69, 1.71, -0.43 - a, 0.69, -b},
        {0, 0, 0, 0, 0, a, -1.81, b},
        {0, 0, 0, 0, 0, -a, 1.81, -b},
    };
    memcpy(by_state, rows, sizeof rows);
    memset(by_time, 0, sizeof rows[0]);
    return 0;
}

// mu
static void van_der_pol_start(const double *parameters, Run *run) {
    run->k[0] = parameters[0];
    run->y[0] = 2;
    run->stop = 10 + 2 * parameters[0];
}

static int van_der_pol_jacobian(double t, const double *y, double *by_state, double *by_time,
                                void *k) {
    (void)t;
    const double mu = *(const double *)k;
    by_state[0] = 0;
    by_state[1] = 1;
    by_state[2] = -2 * mu * y[0] * y[1] - 1;
    by_state[3] = mu * (1 - square(y[0]));
    by_time[0] = by_time[1] = 0;
    return 0;
}

#define SMOOTH(NAME, STATES, PARAMETERS, FIRST_STEP)                                               \
    .name = #NAME, .states = (STATES), .parameters = (PARAMETERS), .outputs = (STATES),            \
    .first_step = (FIRST_STEP), .start = NAME##_start, .rates = NAME##_rates

static const Model SMOOTH_MODELS[] = {
    {SMOOTH(cart, CART_STATES, 3, 0.03)},
    {SMOOTH(lorenz, LORENZ_STATES, 1, 0.02)},
    {SMOOTH(links, LINKS_STATES, 2, 0.03)},
    {SMOOTH(hires, HIRES_STATES, 2, 1e-4), .jacobian = hires_jacobian},
    {SMOOTH(van_der_pol, VAN_DER_POL_STATES, 1, 1e-4), .jacobian = van_der_pol_jacobian},
};

const Model *model_find(const char *name) {
    for (size_t i = 0; i < sizeof SMOOTH_MODELS / sizeof *SMOOTH_MODELS; i++) {
        if (strcmp(name, SMOOTH_MODELS[i].name) == 0) return &SMOOTH_MODELS[i];
    }
    return strcmp(name, CAR.name) == 0 ? &CAR : NULL;
}

void model_start(const Model *model, const double *parameters, Run *run) {
    *run = (Run){0};
    model->start(parameters, run);
}

double model_scale(const Model *model, int state) {
    return model->scales ? model->scales[state] : 1;
}

// GSL has no dense output, so the end is found by bisection on the last step's Hermite cubic.
bool model_ended(const Model *model, double t0, const double *y0, Run *run) {
    if (!model->margin || model->margin(run->t, run->y, run->k) > 0) return false;
    const Run end = *run;
    const double h = end.t - t0;
    double rate0[MAX_STATES];
    double rate1[MAX_STATES];
    model->rates(t0, y0, rate0, run->k);
    model->rates(end.t, end.y, rate1, run->k);
    double s = 0.5;
    for (int halving = 2; halving < 40; halving++) {
        run->t = t0 + s * h;
        for (int i = 0; i < model->states; i++) {
            const double rise = end.y[i] - y0[i];
            const double bend = (1 - 2 * s) * rise + h * ((s - 1) * rate0[i] + s * rate1[i]);
            run->y[i] = y0[i] + s * (rise + (s - 1) * bend);
        }
        s += copysign(ldexp(1, -halving), model->margin(run->t, run->y, run->k));
    }
    return true;
}

void model_measure(const Model *model, const Run *run, bool solved, double *outputs) {
    if (solved && model->measure) {
        model->measure(run, outputs);
        return;
    }
    for (int i = 0; i < model->outputs; i++)
        outputs[i] = solved ? run->y[i] : (double)NAN;
}
