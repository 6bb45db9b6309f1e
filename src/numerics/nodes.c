#include "numerics/nodes.h"

#include <math.h>

static void legendre(double x, int count, double *p) {
    p[0] = 1;
    p[1] = x;
    for (int k = 1; k < count; k++) {
        p[k + 1] = ((2 * k + 1) * x * p[k] - k * p[k - 1]) / (k + 1);
    }
}

// Lobatto's rule makes Legendre's polynomials orthogonal, so coefficients are plain sums.
static void add_weights(Nodes *nodes) {
    const int last = nodes->count - 1;
    double p[MOST_NODES][MOST_NODES + 1] = {{0}};
    for (int j = 0; j <= last; j++) {
        legendre(2 * nodes->at[j] - 1, nodes->count, p[j]);
    }
    for (int j = 0; j <= last; j++) {
        const double weight = 1 / (last * (last + 1) * p[j][last] * p[j][last]);
        for (int i = 1; i <= last; i++) {
            double sum = nodes->at[i];
            for (int k = 1; k <= last; k++) {
                const double norm = k == last ? last : 2 * k + 1;
                sum += norm * p[j][k] * (p[i][k + 1] - p[i][k - 1]) / (2 * (2 * k + 1));
            }
            nodes->integral[i][j] = weight * sum;
        }
        for (int gap = 0; gap < j; gap++) {
            nodes->tail[gap] += last * weight * p[j][last];
            nodes->subtail[gap] += (2 * last - 1) * weight * p[j][last - 1];
        }
    }
}

// Multiplies out each of Lagrange's polynomials.
static void add_powers(Nodes *nodes) {
    for (int j = 0; j < nodes->count; j++) {
        nodes->power[0][j] = nodes->lagrange[j];
        for (int k = 0; k < nodes->count; k++) {
            for (int m = nodes->count - 1; k != j && m >= 0; m--) {
                const double lower = m > 0 ? nodes->power[m - 1][j] : 0;
                nodes->power[m][j] = 0.5 * lower + (0.5 - nodes->at[k]) * nodes->power[m][j];
            }
        }
    }
}

// Each factor share - at[k] raises the degree by one.
static void add_bernstein(Nodes *nodes) {
    for (int j = 0; j < nodes->count; j++) {
        nodes->bernstein[0][j] = nodes->lagrange[j];
        for (int k = 0, degree = 0; k < nodes->count; k++) {
            if (k == j) continue;
            for (int m = ++degree; m >= 0; m--) {
                const double lower = m > 0 ? nodes->bernstein[m - 1][j] : 0;
                nodes->bernstein[m][j] = (m * (1 - nodes->at[k]) * lower -
                                          (degree - m) * nodes->at[k] * nodes->bernstein[m][j]) /
                                         degree;
            }
        }
    }
}

Nodes nodes_make(int count) {
    static const double FIVE[] = {0, SECOND_OF_FIVE_NODES, 0.5};
    static const double NINE[] = {0, 0.05012100229426992, 0.16140686024463113, 0.3184412680869109,
                                  0.5};
    Nodes nodes = {.count = count};
    for (int j = 0; j <= count / 2; j++) {
        nodes.at[j] = count == 5 ? FIVE[j] : NINE[j];
        nodes.at[count - 1 - j] = 1 - nodes.at[j];
    }
    for (int j = 0; j < count; j++) {
        double product = 1;
        for (int k = 0; k < count; k++) {
            if (k != j) product *= nodes.at[j] - nodes.at[k];
        }
        nodes.lagrange[j] = 1 / product;
        if (j + 1 < count) nodes.inverse_gap[j] = 1 / (nodes.at[j + 1] - nodes.at[j]);
    }
    add_weights(&nodes);
    add_powers(&nodes);
    add_bernstein(&nodes);
    return nodes;
}

double nodes_tails(const Nodes *nodes, const double *values) {
    double tail = 0;
    double subtail = 0;
    for (int gap = 0; gap + 1 < nodes->count; gap++) {
        tail += (values[gap + 1] - values[gap]) * nodes->tail[gap];
        subtail += (values[gap + 1] - values[gap]) * nodes->subtail[gap];
    }
    return fabs(tail) + fabs(subtail);
}
