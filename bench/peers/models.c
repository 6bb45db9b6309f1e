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
DEFINE_RATES(four_bar)
DEFINE_RATES(hires)
DEFINE_RATES(van_der_pol)
DEFINE_RATES(sampled)
DEFINE_RATES(pwm)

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

// w0, b. The crank points at the rocker's pivot, 0.3 from its pin, which makes an isosceles
// triangle.
static void four_bar_start(const double *parameters, Run *run) {
    run->k[0] = parameters[1];
    run->k[1] = 1 / parameters[1];
    run->y[1] = acos(parameters[1] / 0.6);
    run->y[2] = 2 * run->y[1];
    run->y[3] = parameters[0];
    run->y[4] = run->y[5] = -parameters[0] / 3;
    run->stop = 2;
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

// kp, kd
static void sampled_start(const double *parameters, Run *run) {
    run->k[1] = parameters[0];
    run->k[2] = parameters[1];
    run->y[0] = 0.4;
    run->stop = 10;
}

static double sampled_tick(Run *run) {
    const double demand = run->k[1] * (0.2 * sin(2 * run->t) - run->y[0]) - run->k[2] * run->y[1];
    run->k[0] = demand > 6 ? 6 : demand < -6 ? -6 : demand;
    return 0.01 * (run->ticks + 1);
}

// D, R
static void pwm_start(const double *parameters, Run *run) {
    run->k[1] = 1 / parameters[1];
    run->k[2] = parameters[0];
    run->stop = 0.02;
}

static double pwm_tick(Run *run) {
    const int period = run->ticks / 2;
    const bool on = run->ticks % 2 == 0;
    run->k[0] = on ? 12 : 0;
    return (period + (on ? run->k[2] : 1)) / 50e3;
}

// w, damping
static void impact_start(const double *parameters, Run *run) {
    run->k[0] = parameters[0];
    run->k[1] = parameters[1];
    run->y[0] = 1;
    run->stop = 200;
}

static int impact_rates(double t, const double *y, double *rate, void *k) {
    impact_equations(&t, k, y, rate);
    return 0;
}

enum { CELLS = 200 };

// diffusivity, radiation
static void rod_start(const double *parameters, Run *run) {
    run->k[0] = parameters[0] * CELLS * CELLS;
    run->k[1] = parameters[1];
    for (int i = 0; i < CELLS; i++)
        run->y[i] = 0.3;
    run->stop = 1;
}

static int rod_rates(double t, const double *restrict y, double *restrict rate, void *k) {
    (void)t;
    const double a = ((const double *)k)[0];
    const double b = ((const double *)k)[1];
    rate[0] = a * ((1 - y[0]) - (y[0] - y[1])) - b * square(square(y[0]));
    for (int i = 1; i < CELLS - 1; i++)
        rate[i] = a * ((y[i - 1] - y[i]) - (y[i] - y[i + 1])) - b * square(square(y[i]));
    rate[CELLS - 1] = a * (y[CELLS - 2] - y[CELLS - 1]) - b * square(square(y[CELLS - 1]));
    return 0;
}

static void rod_band(const double *y, double *diagonals, const double *k) {
    for (int i = 0; i < CELLS; i++) {
        diagonals[i] = diagonals[2 * CELLS + i] = k[0];
        diagonals[CELLS + i] = -2 * k[0] - 4 * k[1] * y[i] * square(y[i]);
    }
    diagonals[2 * CELLS - 1] += k[0];
}

static void rod_measure(const Run *run, double *outputs) {
    outputs[0] = run->y[9];
    outputs[1] = run->y[99];
    outputs[2] = run->y[199];
}

#define MODEL(NAME, STATES, PARAMETERS, FIRST_STEP)                                                \
    .name = #NAME, .states = (STATES), .parameters = (PARAMETERS), .outputs = (STATES),            \
    .first_step = (FIRST_STEP), .start = NAME##_start, .rates = NAME##_rates

static const Model MODELS[] = {
    {MODEL(cart, CART_STATES, 3, 0.03)},
    {MODEL(lorenz, LORENZ_STATES, 1, 0.02)},
    {MODEL(links, LINKS_STATES, 2, 0.03)},
    {MODEL(four_bar, FOUR_BAR_STATES, 2, 0.005)},
    {MODEL(hires, HIRES_STATES, 2, 1e-4), .jacobian = hires_jacobian},
    {MODEL(van_der_pol, VAN_DER_POL_STATES, 1, 1e-4), .jacobian = van_der_pol_jacobian},
    {MODEL(sampled, SAMPLED_STATES, 2, 0.01), .tick = sampled_tick},
    {MODEL(pwm, PWM_STATES, 2, 2e-5), .tick = pwm_tick},
    {MODEL(impact, IMPACT_STATES, 2, 0.1), .restitution = 0.8},
    {.name = "rod",
     .states = CELLS,
     .parameters = 2,
     .outputs = 3,
     .first_step = 1e-6,
     .start = rod_start,
     .rates = rod_rates,
     .measure = rod_measure,
     .band = rod_band},
};

const Model *model_find(const char *name) {
    for (size_t i = 0; i < sizeof MODELS / sizeof *MODELS; i++) {
        if (strcmp(name, MODELS[i].name) == 0) return &MODELS[i];
    }
    return strcmp(name, CAR.name) == 0 ? &CAR : NULL;
}

void model_start(const Model *model, const double *parameters, Run *run) {
    *run = (Run){0};
    model->start(parameters, run);
    if (!model_tick(model, run)) run->until = run->stop;
}

bool model_tick(const Model *model, Run *run) {
    if (!model->tick || run->t >= run->stop) return false;
    const double next = model->tick(run);
    run->until = next < run->stop ? next : run->stop;
    run->ticks++;
    return true;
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

// The step's Hermite cubic gives a first guess, which Newton's method corrects by real steps. The
// last correction is so short that the rates alone make it.
void model_bounce(const Model *model, double t0, const double *y0, Run *run, double tolerance,
                  Stride stride, void *solver) {
    const double h = run->t - t0;
    const double rise = run->y[0] - y0[0];
    double s = 0.5;
    double move = 0.25;
    for (int halving = 0; halving < 20; halving++) {
        const double bend = (1 - 2 * s) * rise + h * ((s - 1) * y0[1] + s * run->y[1]);
        s += copysign(move, y0[0] + s * (rise + (s - 1) * bend));
        move /= 2;
    }
    run->t = t0;
    memcpy(run->y, y0, sizeof *y0 * (size_t)model->states);
    double left = s * h;
    for (int attempt = 0; attempt < 8 && (attempt == 0 || square(left) > tolerance); attempt++) {
        stride(solver, run, left);
        left = -run->y[0] / run->y[1];
    }
    double rate[MAX_STATES];
    model->rates(run->t, run->y, rate, run->k);
    run->t += left;
    for (int i = 0; i < model->states; i++)
        run->y[i] += left * rate[i];
    run->y[0] = 0;
    run->y[1] *= -model->restitution;
}

void model_measure(const Model *model, const Run *run, bool solved, double *outputs) {
    if (solved && model->measure) {
        model->measure(run, outputs);
        return;
    }
    for (int i = 0; i < model->outputs; i++)
        outputs[i] = solved ? run->y[i] : (double)NAN;
}
