// The rates of studies/models/rc_car_bench.ini and their Jacobian, for SciPy to call.
#include <math.h>

// The fitted values, in the units of studies/car_fit.ini, and then the experiment's.
typedef struct Rig {
    double k_m, r_m, b, r_1, r_2, tau, pedal, brake;
} Rig;

enum { CHARGE, BRANCH, CURRENT, SPEED, HEAT, STATES };
static const double CAPACITY = 3; // Ah
static const double FULL = 3 * 3600;
static const double INDUCTANCE = 0.00015;
static const double GEAR = 10;
static const double FLYWHEEL = 0.01;
static const double AMBIENT = 298.15;
static const double HEAT_CAPACITY = 170;
static const double COOLING = 0.12124355652982141;
static const double PER_AMPERE = 0.003 / 3; // extra charge drawn

static double when_cold(const double *y) {
    return 0.02 * exp((AMBIENT - y[HEAT]) / 15);
}

void rates(const Rig *rig, const double *y, double *rate);
void jacobian(const Rig *rig, const double *y, double matrix[STATES][STATES]);

void rates(const Rig *rig, const double *y, double *rate) {
    const double drawn = rig->pedal * y[CURRENT];
    const double soc = y[CHARGE] / FULL;
    const double open = 2 * (3.68 + 0.08 * soc + 0.44 * soc * soc - 0.5 * exp(-20 * soc));
    const double pack = open - y[BRANCH] - rig->r_1 / CAPACITY * drawn;
    const double k = rig->k_m * GEAR;
    const double heat =
        rig->r_1 / CAPACITY * drawn * drawn + y[BRANCH] * y[BRANCH] * CAPACITY / rig->r_2;
    rate[CHARGE] = -(1 + PER_AMPERE * drawn) * (1 + when_cold(y)) * drawn;
    rate[HEAT] = (heat - COOLING * (y[HEAT] - AMBIENT)) / HEAT_CAPACITY;
    rate[BRANCH] = (rig->r_2 / CAPACITY * drawn - y[BRANCH]) / rig->tau;
    rate[CURRENT] = (rig->pedal * pack - rig->r_m * y[CURRENT] - k * y[SPEED]) / INDUCTANCE;
    rate[SPEED] = (k * y[CURRENT] - (rig->b + rig->brake) * y[SPEED]) / FLYWHEEL;
}

// Leaves the entries that are always zero as they are.
void jacobian(const Rig *rig, const double *y, double matrix[STATES][STATES]) {
    const double p = rig->pedal;
    const double soc = y[CHARGE] / FULL;
    const double drawn = p * y[CURRENT];
    matrix[CHARGE][CURRENT] = -(1 + 2 * PER_AMPERE * drawn) * (1 + when_cold(y)) * p;
    matrix[CHARGE][HEAT] = (1 + PER_AMPERE * drawn) * when_cold(y) / 15 * drawn;
    matrix[HEAT][CURRENT] = 2 * rig->r_1 / CAPACITY * drawn * p / HEAT_CAPACITY;
    matrix[HEAT][BRANCH] = 2 * y[BRANCH] * CAPACITY / rig->r_2 / HEAT_CAPACITY;
    matrix[HEAT][HEAT] = -COOLING / HEAT_CAPACITY;
    matrix[BRANCH][BRANCH] = -1 / rig->tau;
    matrix[BRANCH][CURRENT] = rig->r_2 / CAPACITY * p / rig->tau;
    matrix[CURRENT][CHARGE] = p * 2 * (0.08 + 0.88 * soc + 10 * exp(-20 * soc)) / FULL / INDUCTANCE;
    matrix[CURRENT][BRANCH] = -p / INDUCTANCE;
    matrix[CURRENT][CURRENT] = -(p * p * rig->r_1 / CAPACITY + rig->r_m) / INDUCTANCE;
    matrix[CURRENT][SPEED] = -rig->k_m * GEAR / INDUCTANCE;
    matrix[SPEED][CURRENT] = rig->k_m * GEAR / FLYWHEEL;
    matrix[SPEED][SPEED] = -(rig->b + rig->brake) / FLYWHEEL;
}
