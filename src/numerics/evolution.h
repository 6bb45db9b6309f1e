// The covariance matrix adaptation evolution strategy (Hansen and Ostermeier, 2001): a normal
// distribution that learns, from the ranks of its samples alone, where a function is least.
#ifndef SWEEP_NUMERICS_EVOLUTION_H
#define SWEEP_NUMERICS_EVOLUTION_H

#include <stdbool.h>

enum { MOST_EVOLVED = 16 };

typedef struct Evolution {
    int size;
    double mean[MOST_EVOLVED];
    double step;
    // The covariance is step^2 L L'. Lower triangles, by columns.
    double shape[MOST_EVOLVED * MOST_EVOLVED], factor[MOST_EVOLVED * MOST_EVOLVED];
    double step_path[MOST_EVOLVED], shape_path[MOST_EVOLVED];
    double units[MOST_EVOLVED]; // of the coordinates: the first deviations
} Evolution;

void evolution_start(Evolution *evolution, int size, const double *mean, const double *deviations);
// The sample that stands for `size` standard normal numbers.
void evolution_sample(const Evolution *evolution, const double *normals, double *point);
// Learns from the normals of the better half of a generation, the best first. False if the
// distribution has become too thin to go on.
bool evolution_learn(Evolution *evolution, const double *normals, int count);

// The geometric mean of the distribution's widths, which starts at 1.
double evolution_width(const Evolution *evolution);
double evolution_deviation(const Evolution *evolution, int coordinate);

#endif
