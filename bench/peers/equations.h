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
    FOUR_BAR_STATES = 6,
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

// y = the angles of crank, coupler and rocker, then their rates. k = the coupler's length b, and
// 1/b. The loop gives the other accelerations from the crank's, so no pin force is solved for.
static inline void four_bar_equations(const Real *k, const Real *y, Real *rate) {
    const double a = 0.1;
    const double c = 0.3;
    const Real b = k[0];
    const Real s1 = sin(y[0]);
    const Real c1 = cos(y[0]);
    const Real s2 = sin(y[1]);
    const Real c2 = cos(y[1]);
    const Real s3 = sin(y[2]);
    const Real c3 = cos(y[2]);
    const Real spin1 = square(y[3]);
    const Real spin2 = square(y[4]);
    const Real spin3 = square(y[5]);
    const Real inward_x = a * spin1 * c1 + b * spin2 * c2 - c * spin3 * c3;
    const Real inward_y = a * spin1 * s1 + b * spin2 * s2 - c * spin3 * s3;
    const Real inverse = 1.0 / (s3 * c2 - c3 * s2);
    const Real s12 = s1 * c2 - c1 * s2;
    const Real ratio2 = a * k[1] * (s1 * c3 - c1 * s3) * inverse;
    const Real ratio3 = (a / c) * s12 * inverse;
    const Real rest2 = k[1] * (inward_x * c3 + inward_y * s3) * inverse;
    const Real rest3 = (1 / c) * (inward_x * c2 + inward_y * s2) * inverse;
    const double m11 = (1.0 / 3 + 2) * a * a;
    const double m33 = 0.5 * c * c;
    const Real m22 = (2.0 / 3) * square(b);
    const Real m12 = a * b * (c1 * c2 + s1 * s2);
    const Real f1 = -a * b * s12 * spin2 - 2.5 * 9.81 * a * c1 - m12 * rest2;
    const Real f2 = a * b * s12 * spin1 - 9.81 * b * c2 - m22 * rest2;
    const Real f3 = -0.75 * 9.81 * c * c3 - m33 * rest3;
    rate[3] = (f1 + ratio2 * f2 + ratio3 * f3) /
              (m11 + ratio2 * (2.0 * m12 + m22 * ratio2) + m33 * square(ratio3));
    rate[4] = ratio2 * rate[3] + rest2;
    rate[5] = ratio3 * rate[3] + rest3;
    for (int i = 0; i < 3; i++)
        rate[i] = y[3 + i];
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
