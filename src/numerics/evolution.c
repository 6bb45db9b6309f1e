// The learning rates are those of Hansen's tutorial (2016). The covariance is held by its Cholesky
// factor, as in Krause, Arbones and Igel (2016).
#include "numerics/evolution.h"

#include "numerics/lapack.h"

#include <math.h>
#include <string.h>

void evolution_start(Evolution *evolution, int size, const double *mean, const double *deviations) {
    *evolution = (Evolution){.size = size, .step = 1};
    for (int k = 0; k < size; k++) {
        evolution->mean[k] = mean[k];
        evolution->units[k] = deviations[k];
        evolution->shape[k * size + k] = evolution->factor[k * size + k] = 1;
    }
}

static void shaped(const Evolution *evolution, const double *normals, double *direction) {
    for (int i = 0; i < evolution->size; i++) {
        direction[i] = 0;
        for (int k = 0; k <= i; k++)
            direction[i] += evolution->factor[k * evolution->size + i] * normals[k];
    }
}

void evolution_sample(const Evolution *evolution, const double *normals, double *point) {
    shaped(evolution, normals, point);
    for (int k = 0; k < evolution->size; k++)
        point[k] = evolution->mean[k] + evolution->step * evolution->units[k] * point[k];
}

static double raw_weight(int rank, int count) {
    return log((count + 0.5) / (rank + 1));
}

static void add_to_shape(Evolution *evolution, double weight, const double *direction) {
    for (int k = 0; k < evolution->size; k++) {
        for (int i = k; i < evolution->size; i++)
            evolution->shape[k * evolution->size + i] += weight * direction[k] * direction[i];
    }
}

// Gives the length of the path, which is that of a normal vector as long as steps are unrelated.
static double extend_path(double *path, const double *move, int size, double rate, double mass) {
    double squares = 0;
    for (int k = 0; k < size; k++) {
        path[k] = (1 - rate) * path[k] + sqrt(rate * (2 - rate) * mass) * move[k];
        squares += path[k] * path[k];
    }
    return sqrt(squares);
}

bool evolution_learn(Evolution *evolution, const double *normals, int count) {
    const int n = evolution->size;
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < count; i++) {
        sum += raw_weight(i, count);
        squares += raw_weight(i, count) * raw_weight(i, count);
    }
    const double mass = sum * sum / squares;
    const double of_path = 2 / ((n + 1.3) * (n + 1.3) + mass);
    const double of_samples =
        fmin(1 - of_path, 2 * (mass - 1.75 + 1 / mass) / ((n + 2) * (n + 2) + mass));
    for (int i = 0; i < n * n; i++)
        evolution->shape[i] *= 1 - of_path - of_samples;
    double centre[MOST_EVOLVED] = {0};
    double move[MOST_EVOLVED] = {0};
    for (int i = 0; i < count; i++, normals += n) {
        const double weight = raw_weight(i, count) / sum;
        shaped(evolution, normals, move);
        add_to_shape(evolution, of_samples * weight, move);
        for (int k = 0; k < n; k++)
            centre[k] += weight * normals[k];
    }
    shaped(evolution, centre, move);
    for (int k = 0; k < n; k++)
        evolution->mean[k] += evolution->step * evolution->units[k] * move[k];
    extend_path(evolution->shape_path, move, n, (4 + mass / n) / (n + 4 + 2 * mass / n), mass);
    add_to_shape(evolution, of_path, evolution->shape_path);

    const double rate = (mass + 2) / (n + mass + 5);
    const double damping = 1 + rate + 2 * fmax(sqrt((mass - 1) / (n + 1)) - 1, 0);
    const double usual = sqrt(n) * (1 - 1 / (4.0 * n) + 1 / (21.0 * n * n));
    const double length = extend_path(evolution->step_path, centre, n, rate, mass);
    evolution->step *= exp(rate / damping * (length / usual - 1));

    int info = 0;
    memcpy(evolution->factor, evolution->shape, sizeof evolution->factor);
    dpotf2_("L", &n, evolution->factor, &n, &info, 1);
    return info == 0;
}

double evolution_width(const Evolution *evolution) {
    double logarithms = 0;
    for (int k = 0; k < evolution->size; k++)
        logarithms += log(evolution->factor[k * evolution->size + k]);
    return evolution->step * exp(logarithms / evolution->size);
}

double evolution_deviation(const Evolution *evolution, int coordinate) {
    return evolution->step * evolution->units[coordinate] *
           sqrt(evolution->shape[coordinate * evolution->size + coordinate]);
}
