// The car of studies/jump_ramp.ini, tuned by hand: the 16 bare states, accelerations in solved
// form, every constant hoisted or folded, and contacts out of a wheel's reach skipped. It takes
// none of the study's measures or balances, but ends where the study's run ends.
#include "models.h"

#include <math.h>

enum { Q_B, U_B2, T_B, V1, V2, V3, V4, PITCH_RATE, SPIN, U1, U2, U3, U4, PHI, E, I_M, STATES };

// The constants of a run. PER_X is 1/X.
enum {
    HEIGHT,
    RAMP_X,
    RAMP_Y,
    RAMP_LENGTH,
    DROP_X,
    DROP_Y,
    DROP_LENGTH,
    Q_0,
    PER_Q_0,
    R_1,
    PER_R_2,
    PER_C_B,
    G_B,
    PER_HEAT_CAPACITY,
    ALPHA_SLOPE,
    PER_M,
    PER_M1,
    J_FIXED,
};

static const double G = 9.81, M2 = 0.13, A1 = 0.13, A2 = 0.15, A3 = 0.04, RADIUS = 0.043;
static const double K1 = 700, K2 = 600, K_T = 1e6, GEAR = 10, J2 = 0.00018, J3 = 4e-6;
static const double X_FOOT = 10, X_LIP = 12, X_LANDING = 12.3, T_AMBIENT = 25;
#define J_PW (GEAR * (GEAR + 1) * J3)
#define J_WW (J2 + GEAR * GEAR * J3)

// Unlike fmin and fmax, these compile to one instruction.
static inline double lesser(double a, double b) {
    return a < b ? a : b;
}

static inline double greater(double a, double b) {
    return a > b ? a : b;
}

static inline double clamp(double x, double low, double high) {
    return lesser(greater(x, low), high);
}

static inline double ease(double x) {
    const double q = clamp(x, 0, 1);
    return q * q * (3 - 2 * q);
}

// ramp_height in m, capacity in Ah, m_chassis in kg
static void car_start(const double *parameters, Run *run) {
    const double height = parameters[0];
    const double capacity = parameters[1];
    const double pack = 0.02 + 0.05 * capacity;
    const double m1 = parameters[2] + pack;
    double *k = run->k;
    k[HEIGHT] = height;
    k[RAMP_LENGTH] = hypot(X_LIP - X_FOOT, height);
    k[RAMP_X] = (X_LIP - X_FOOT) / k[RAMP_LENGTH];
    k[RAMP_Y] = height / k[RAMP_LENGTH];
    k[DROP_LENGTH] = hypot(X_LANDING - X_LIP, height);
    k[DROP_X] = (X_LANDING - X_LIP) / k[DROP_LENGTH];
    k[DROP_Y] = -height / k[DROP_LENGTH];
    k[Q_0] = 3600 * capacity;
    k[PER_Q_0] = 1 / k[Q_0];
    k[R_1] = 0.06 / capacity;
    k[PER_R_2] = capacity / 0.03;
    k[PER_C_B] = 0.03 / capacity / 10;
    k[G_B] = 0.07 * sqrt(capacity);
    k[PER_HEAT_CAPACITY] = 1 / (1000 * pack);
    k[ALPHA_SLOPE] = 0.003 / capacity;
    k[PER_M] = 1 / (m1 + 2 * M2);
    k[PER_M1] = 1 / m1;
    k[J_FIXED] = m1 * 0.11 * 0.11 + (GEAR + 1) * (GEAR + 1) * J3 - J_PW * J_PW / J_WW;

    double *y = run->y;
    y[Q_B] = k[Q_0];
    y[T_B] = T_AMBIENT;
    y[U3] = m1 * G * A2 / (A1 + A2) / K1;
    y[U4] = m1 * G * A1 / (A1 + A2) / K2;
    const double front = RADIUS - sqrt((K1 * y[U3] + M2 * G) / K_T) + A3 - y[U3];
    const double rear = RADIUS - sqrt((K2 * y[U4] + M2 * G) / K_T) + A3 - y[U4];
    y[U2] = (A2 * front + A1 * rear) / (A1 + A2);
    y[PHI] = (front - rear) / (A1 + A2);
    run->stop = 10;
}

typedef struct Wheel {
    double x, y, vx, vy;
    double rim_speed, friction;
    double fx, fy, torque;
} Wheel;

// `arm` is how far the axle is ahead of the centre of mass; the spring is 0 (front) or 1 (rear).
static inline Wheel wheel_at(const double *y, double s, double c, double arm, int spring) {
    const double z = y[U3 + spring] - A3;
    const double dx = arm * c - z * s;
    const double dy = arm * s + z * c;
    return (Wheel){.x = y[U1] + dx,
                   .y = y[U2] + dy,
                   .vx = y[V1] - y[PITCH_RATE] * dy - y[V3 + spring] * s,
                   .vy = y[V2] + y[PITCH_RATE] * dx + y[V3 + spring] * c};
}

static inline void press(Wheel *wheel, double distance, double nx, double ny, double sign) {
    const double depth = RADIUS - distance;
    if (depth <= 0) return;
    const double closing = -(wheel->vx * nx + wheel->vy * ny);
    const double normal = sign * K_T * depth * depth * greater(1 + 0.5 * closing, 0);
    wheel->fx += normal * nx;
    wheel->fy += normal * ny;
    if (wheel->friction == 0) return;
    const double slip = wheel->vx * ny - wheel->vy * nx + wheel->rim_speed;
    const double tangential = -wheel->friction * normal * tanh(4 * slip);
    wheel->fx += tangential * ny;
    wheel->fy -= tangential * nx;
    wheel->torque += RADIUS * tangential;
}

static inline void touch_point(Wheel *wheel, double x, double y, double sign) {
    const double dx = wheel->x - x;
    const double dy = wheel->y - y;
    const double squared = dx * dx + dy * dy;
    if (squared >= RADIUS * RADIUS) return;
    const double distance = greater(sqrt(squared), 1e-12);
    press(wheel, distance, dx / distance, dy / distance, sign);
}

static inline void touch_segment(Wheel *wheel, double x, double y, double tx, double ty,
                                 double length) {
    const double along = (wheel->x - x) * tx + (wheel->y - y) * ty;
    const double above = (wheel->y - y) * tx - (wheel->x - x) * ty;
    if (along < 0 || along > length) {
        const double end = clamp(along, 0, length);
        touch_point(wheel, x + end * tx, y + end * ty, 1);
    } else {
        const double side = copysign(1, above);
        press(wheel, fabs(above), -side * ty, side * tx, 1);
    }
}

// The segments, less the vertices that they share.
static inline void touch_track(Wheel *wheel, const double *k) {
    if (wheel->x < X_FOOT - RADIUS || wheel->x > X_LANDING + RADIUS) {
        press(wheel, fabs(wheel->y), 0, copysign(1, wheel->y), 1);
        return;
    }
    if (wheel->x < X_FOOT + RADIUS) {
        touch_segment(wheel, -10, 0, 1, 0, X_FOOT + 10);
        touch_point(wheel, X_FOOT, 0, -1);
    }
    if (wheel->x < X_LIP + RADIUS) {
        touch_segment(wheel, X_FOOT, 0, k[RAMP_X], k[RAMP_Y], k[RAMP_LENGTH]);
    }
    if (wheel->x > X_LIP - RADIUS) {
        touch_segment(wheel, X_LIP, k[HEIGHT], k[DROP_X], k[DROP_Y], k[DROP_LENGTH]);
        touch_point(wheel, X_LIP, k[HEIGHT], -1);
    }
    if (wheel->x > X_LANDING - RADIUS) {
        touch_segment(wheel, X_LANDING, 0, 1, 0, 1e6);
        touch_point(wheel, X_LANDING, 0, -1);
    }
}

static inline double suspension(double u, double v, double spring, double damper) {
    const double excess = u - clamp(u, -0.005, 0.035);
    return spring * u + damper * v + 2e6 * excess * greater(fabs(excess) + 0.5 * excess * v, 0);
}

// Driver, battery and motor. Returns the torque on the driven wheel.
static inline double drive(const double *k, const double *y, double *rate) {
    const double error = 10 - 6 * ease((y[U1] - (X_LIP + 6)) * 0.5) - y[V1];
    const double demand = 0.15 * error + 0.3 * y[E];
    const double limited = clamp(demand, 0, 1);
    const double pedal = limited * (1 - ease((y[T_B] - 45) * (1.0 / 15)));
    const double current = pedal * y[I_M];
    const double soc = y[Q_B] * k[PER_Q_0];
    const double open_circuit = 2 * (3.68 + (0.08 + 0.44 * soc) * soc - 0.5 * exp(-20 * soc));
    const double voltage = open_circuit - y[U_B2] - k[R_1] * current;
    const double beta = 1 + 0.02 * exp((25 - y[T_B]) * (1.0 / 15));
    const double branch = y[U_B2] * k[PER_R_2];
    const double heat = k[R_1] * current * current + y[U_B2] * branch;
    const double relative = y[PITCH_RATE] - y[SPIN];
    rate[E] = error + (limited - demand) * (1 / (0.3 * 0.2));
    rate[Q_B] = -(1 + k[ALPHA_SLOPE] * current) * beta * current;
    rate[U_B2] = (current - branch) * k[PER_C_B];
    rate[T_B] = (heat - k[G_B] * (y[T_B] - T_AMBIENT)) * k[PER_HEAT_CAPACITY];
    rate[I_M] = (pedal * voltage - 0.18 * y[I_M] - 0.0042 * GEAR * relative) * (1 / 0.00015);
    return 0.0042 * GEAR * y[I_M] - 0.0005 * relative;
}

static int car_rates(double t, const double *restrict y, double *restrict rate, void *constants) {
    (void)t;
    const double *k = constants;
    const double torque = drive(k, y, rate);
    const double s = sin(y[PHI]);
    const double c = cos(y[PHI]);
    Wheel front = wheel_at(y, s, c, A1, 0);
    Wheel rear = wheel_at(y, s, c, -A2, 1);
    front.friction = 0.9;
    front.rim_speed = RADIUS * y[SPIN];
    touch_track(&front, k);
    touch_track(&rear, k);

    const double w = y[PITCH_RATE];
    const double z1 = y[U3] - A3;
    const double z2 = y[U4] - A3;
    const double s1 = suspension(y[U3], y[V3], K1, 32);
    const double s2 = suspension(y[U4], y[V4], K2, 30);
    const double drag = 0.012 * sqrt(y[V1] * y[V1] + y[V2] * y[V2]);
    const double g1 = front.fx * c + front.fy * s + M2 * w * (2 * y[V3] + w * A1);
    const double g2 = rear.fx * c + rear.fy * s + M2 * w * (2 * y[V4] - w * A2);
    const double forward = g1 + g2 - drag * (y[V1] * c + y[V2] * s);
    const double pitching = A1 * s1 - A2 * s2 - z1 * g1 - z2 * g2 + torque;
    const double spinning = front.torque - torque;
    const double mz = M2 * (z1 + z2);
    const double inertia = k[J_FIXED] + M2 * (z1 * z1 + z2 * z2) - mz * mz * k[PER_M];
    const double pitch = (pitching + mz * forward * k[PER_M] + J_PW / J_WW * spinning) / inertia;
    const double ax = (forward + mz * pitch) * k[PER_M];
    const double ay = (s1 + s2 - drag * (y[V2] * c - y[V1] * s)) * k[PER_M1];
    rate[V1] = ax * c - ay * s;
    rate[V2] = ax * s + ay * c - G;
    rate[V3] = (front.fy * c - front.fx * s - s1) * (1 / M2) - ay - A1 * pitch + z1 * w * w;
    rate[V4] = (rear.fy * c - rear.fx * s - s2) * (1 / M2) - ay + A2 * pitch + z2 * w * w;
    rate[PITCH_RATE] = pitch;
    rate[SPIN] = (spinning + J_PW * pitch) * (1 / J_WW);
    for (int i = 0; i < 4; i++)
        rate[U1 + i] = y[V1 + i];
    rate[PHI] = w;
    return 0;
}

static inline double ground(double x, const double *k) {
    const double up = (x - X_FOOT) * (1 / (X_LIP - X_FOOT));
    const double down = (X_LANDING - x) * (1 / (X_LANDING - X_LIP));
    return k[HEIGHT] * greater(lesser(up, down), 0);
}

// The least of: finished, nosed, flipped, crushed, stalled, empty.
static double car_margin(double t, const double *y, const double *k) {
    const double s = sin(y[PHI]);
    const double c = cos(y[PHI]);
    const Wheel front = wheel_at(y, s, c, A1, 0);
    const Wheel rear = wheel_at(y, s, c, -A2, 1);
    const double nose = y[U2] + 0.18 * s + 0.04 * c - ground(y[U1] + 0.18 * c - 0.04 * s, k);
    const double axle = lesser(front.y - ground(front.x, k), rear.y - ground(rear.x, k));
    const double crash = lesser(lesser(nose, c), axle - 0.2 * RADIUS);
    const double spent = lesser(greater(y[V1] - 0.05, 1 - t), y[Q_B] * k[PER_Q_0] - 0.05);
    return lesser(X_LIP + 12 - y[U1], lesser(crash, spent));
}

// t_stop in s, distance in m, charge_used in mAh
static void car_measure(const Run *run, double *outputs) {
    outputs[0] = run->t;
    outputs[1] = run->y[U1];
    outputs[2] = (run->k[Q_0] - run->y[Q_B]) / 3.6;
}

static const double SCALES[STATES] = {1,  0.01, 1,    1,    1,    1,   1, 1,
                                      10, 1,    0.01, 0.01, 0.01, 0.1, 1, 1};

const Model CAR = {.name = "jump_ramp",
                   .states = STATES,
                   .parameters = 3,
                   .outputs = 3,
                   .first_step = 1e-4,
                   .max_step = 0.005,
                   .scales = SCALES,
                   .start = car_start,
                   .rates = car_rates,
                   .margin = car_margin,
                   .measure = car_measure};
