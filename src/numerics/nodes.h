// The dense output of every method but Taylor's is the polynomial through its states at the
// Gauss-Lobatto nodes of the step. Signals are sampled at the same nodes, which also make an
// accurate quadrature rule.
#ifndef SWEEP_NUMERICS_NODES_H
#define SWEEP_NUMERICS_NODES_H

enum { MOST_NODES = 9 };
#define SECOND_OF_FIVE_NODES 0.17267316464601143

typedef struct Nodes {
    int count;
    double at[MOST_NODES];                   // as shares of the step
    double inverse_gap[MOST_NODES];          // to the next node
    double lagrange[MOST_NODES];             // 1/prod(at[j] - at[k])
    double integral[MOST_NODES][MOST_NODES]; // weights for the integral up to each node
    double power[MOST_NODES][MOST_NODES];    // weights for each power of 2*share - 1
    double tail[MOST_NODES];    // the highest Legendre coefficient, from the rise over each gap
    double subtail[MOST_NODES]; // likewise the one below it
    double bernstein[MOST_NODES][MOST_NODES]; // weights for each coefficient in Bernstein's basis
} Nodes;

// `count` is 5 or 9.
Nodes nodes_make(int count);
// The sizes of the two highest Legendre coefficients, added up, of the values at the nodes.
double nodes_tails(const Nodes *nodes, const double *values);

#endif
