// The workloads' right-hand sides, written once for every peer. `k` holds the constants that
// models.c hoists out of them. The includer defines Real and square(): doubles for most peers,
// and symbolic expressions for heyoka.
#ifndef SWEEP_BENCH_EQUATIONS_H
#define SWEEP_BENCH_EQUATIONS_H

enum {
    CART_STATES = 4,
    LORENZ_STATES = 3,
    LINKS = 5,
    LINKS_STATES = 2 * LINKS,
    HIRES_STATES = 8,
    VAN_DER_POL_STATES = 2,
    SAMPLED_STATES = 2,
    PWM_STATES = 2,
    IMPACT_STATES = 2,
};

// y = z, theta, z', theta'. k = m1/m2, l, 1/l.
static inline void cart_equations(const Real *k, const Real *y, Real *rate) {
    const Real s = sin(y[1]);
    const Real c = cos(y[1]);
    const Real acceleration = s * (9.81 * c + k[1] * square(y[3])) / (k[0] + square(s));
    rate[0] = y[2];
    rate[1] = y[3];
    rate[2] = acceleration;
    rate[3] = (-9.81 * s - c * acceleration) * k[2];
}

// k = rho.
static inline void lorenz_equations(const Real *k, const Real *y, Real *rate) {
    rate[0] = 10.0 * (y[1] - y[0]);
    rate[1] = y[0] * (k[0] - y[2]) - y[1];
    rate[2] = y[0] * y[1] - (8.0 / 3.0) * y[2];
}

// Solves m x = b in place by LDL', from the lower triangle of m.
static inline void solve_symmetric(Real m[LINKS][LINKS], Real *b) {
    Real inverse[LINKS];
#pragma GCC unroll 5
    for (int j = 0; j < LINKS; j++) {
        inverse[j] = 1.0 / m[j][j];
#pragma GCC unroll 5
        for (int i = j + 1; i < LINKS; i++) {
            m[j][i] = m[i][j] * inverse[j];
            for (int c = j + 1; c <= i; c++)
                m[i][c] -= m[j][i] * m[c][j];
            b[i] -= m[j][i] * b[j];
        }
    }
#pragma GCC unroll 5
    for (int j = LINKS - 1; j >= 0; j--) {
        b[j] *= inverse[j];
        for (int i = j + 1; i < LINKS; i++)
            b[j] -= m[j][i] * b[i];
    }
}

// Equal point masses on equal rods. y = the angles from the vertical, then their rates. k = g/l.
static inline void links_equations(const Real *k, const Real *y, Real *rate) {
    Real s[LINKS];
    Real c[LINKS];
    Real spin[LINKS];
    Real mass[LINKS][LINKS];
    Real force[LINKS];
#pragma GCC unroll 5
    for (int i = 0; i < LINKS; i++) {
        const double below = LINKS - i;
        s[i] = sin(y[i]);
        c[i] = cos(y[i]);
        spin[i] = square(y[LINKS + i]);
        mass[i][i] = (Real)below;
        force[i] = -below * k[0] * s[i];
        for (int j = 0; j < i; j++) {
            const Real coupling = below * (s[i] * c[j] - c[i] * s[j]);
            mass[i][j] = below * (c[i] * c[j] + s[i] * s[j]);
            force[i] -= coupling * spin[j];
            force[j] += coupling * spin[i];
        }
    }
    solve_symmetric(mass, force);
    for (int i = 0; i < LINKS; i++) {
        rate[i] = y[LINKS + i];
        rate[LINKS + i] = force[i];
    }
}

// k = the binding rate, the source.
static inline void hires_equations(const Real *k, const Real *y, Real *rate) {
    const Real bound = k[0] * y[5] * y[7];
    rate[0] = k[1] - 1.71 * y[0] + 0.43 * y[1] + 8.32 * y[2];
    rate[1] = 1.71 * y[0] - 8.75 * y[1];
    rate[2] = 0.43 * y[3] + 0.035 * y[4] - 10.03 * y[2];
    rate[3] = 8.32 * y[1] + 1.71 * y[2] - 1.12 * y[3];
    rate[4] = 0.43 * (y[5] + y[6]) - 1.745 * y[4];
    rate[5] = 0.69 * (y[3] + y[6]) + 1.71 * y[4] - 0.43 * y[5] - bound;
    rate[6] = bound - 1.81 * y[6];
    rate[7] = -rate[6];
}

// k = mu.
static inline void van_der_pol_equations(const Real *k, const Real *y, Real *rate) {
    rate[0] = y[1];
    rate[1] = k[0] * (1.0 - square(y[0])) * y[1] - y[0];
}

// y = theta, theta'. k = the torque that is held.
static inline void sampled_equations(const Real *k, const Real *y, Real *rate) {
    rate[0] = y[1];
    rate[1] = 9.81 * sin(y[0]) - 0.1 * y[1] + k[0];
}

// y = i, v. k = the switch's voltage, 1/R.
static inline void pwm_equations(const Real *k, const Real *y, Real *rate) {
    rate[0] = (k[0] - 0.05 * y[0] - y[1]) * (1 / 220e-6);
    rate[1] = (y[0] - k[1] * y[1]) * (1 / 470e-6);
}

// y = x, x'. k = w, the damping.
static inline void impact_equations(const Real *t, const Real *k, const Real *y, Real *rate) {
    rate[0] = y[1];
    rate[1] = cos(k[0] * *t) - k[1] * y[1] - y[0];
}

#endif
