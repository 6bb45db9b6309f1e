#include "design/population.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <math.h>
#include <string.h>

_Static_assert((int)SEARCH_AXIS_LIMIT <= (int)MOST_EVOLVED, "all axes evolve together");

enum { LARGEST_GENERATION = 32, SAMPLES_OF_A_START = 1 << 24, RESTART_LIMIT = 12 };
// Along each axis it looks both ways at the range, a tenth of it and so on, and at its own value
// with fewer decades.
enum { DISTANCES = 14, FRACTIONS = 4, LOOKS = 2 * DISTANCES + FRACTIONS };
// The first deviation as a share of the spacing, and that of a restart as a share of the value.
static const double FIRST_DEVIATION = 0.05;
static const double RESTART_DEVIATION = 0.01;
// Widths at which it has shrunk. Against a limit, it is far thinner across than along.
static const double ROUGH_WIDTH = 1e-2;
static const double FINE_WIDTH = 3e-8;
static const double FINE_WIDTH_AT_LIMIT = 1e-10;
// Shares of the score: a gain that is worth a restart, and a change that shows an axis to matter.
static const double REAL_GAIN = 1e-9;
static const double NOTICED = 1e-6;
// Shares of the range or the value: a move that is worth a restart, and what is as good as an end.
static const double REAL_MOVE = 1e-5;
static const double NEAR_END = 1e-6;

static int generation_size(const Population *population, int dimension) {
    const int rough = dimension <= 3 ? LARGEST_GENERATION / 4 : LARGEST_GENERATION / 2;
    return population->stage == POPULATION_ROUGH ? rough : 2 * rough;
}

int population_room(int dimension) {
    return LOOKS * dimension;
}

static void begin(Population *population, int dimension, const double *deviations) {
    double mean[SEARCH_AXIS_LIMIT] = {0};
    for (int k = 0; k < dimension; k++)
        mean[k] = spacing_share(population->spacings[k], population->best.at[k]);
    evolution_start(&population->evolution, dimension, mean, deviations);
    population->record = INFINITY;
    population->idle = 0;
}

void population_start(Population *population, const Trial *probe, const ScoredPoint *start,
                      const Spacing *spacings, int number) {
    *population = (Population){
        .best = *start, .drawn = (uint32_t)number * SAMPLES_OF_A_START, .last_start = INFINITY};
    double deviations[SEARCH_AXIS_LIMIT] = {0};
    for (int k = 0; k < probe->dimension; k++) {
        population->spacings[k] = spacings[k];
        deviations[k] = FIRST_DEVIATION;
    }
    begin(population, probe->dimension, deviations);
}

static void draw_normals(const Population *population, int sample, double *normals) {
    static const Sampler RANDOM = {.kind = SAMPLING_RANDOM};
    for (int k = 0; k < population->evolution.size; k++) {
        normals[k] =
            gsl_cdf_ugaussian_Pinv(sampler_draw(&RANDOM, population->drawn + (uint32_t)sample, k));
    }
}

static double looked_at(Spacing range, double value, int look) {
    if (look >= 2 * DISTANCES) {
        value *= pow(10, 2 * DISTANCES - 1 - look);
    } else {
        const int decade = look / 2;
        value += (look % 2 ? 1 : -1) * (range.b - range.a) * pow(10, -decade);
    }
    if (look < 2) return look ? range.b : range.a;
    return fmin(fmax(value, fmin(range.a, range.b)), fmax(range.a, range.b));
}

static int proposed_count(const Population *population, int dimension) {
    if (population->stage == POPULATION_LOOKING) return LOOKS * dimension;
    const bool evolves =
        population->stage == POPULATION_ROUGH || population->stage == POPULATION_FINE;
    return evolves ? generation_size(population, dimension) : 0;
}

void population_propose(const Population *population, Trial *probe) {
    const int n = probe->dimension;
    for (int i = 0; i < proposed_count(population, n); i++) {
        double *point = &probe->points[n * probe->count++];
        if (population->stage == POPULATION_LOOKING) {
            memcpy(point, population->best.at, (size_t)n * sizeof *point);
            point[i / LOOKS] = looked_at(probe->ranges[i / LOOKS], point[i / LOOKS], i % LOOKS);
            continue;
        }
        double normals[SEARCH_AXIS_LIMIT];
        draw_normals(population, i, normals);
        evolution_sample(&population->evolution, normals, point);
        // It moves freely, and is mirrored into the range: clamping would make plateaus.
        for (int k = 0; k < n; k++) {
            point[k] = spacing_value(population->spacings[k],
                                     fabs(point[k] - 2 * floor(point[k] / 2 + 0.5)));
        }
    }
}

static void evolve(Population *population, const Trial *probe, const double *scores, int count) {
    const int n = probe->dimension;
    double known[LARGEST_GENERATION];
    size_t order[LARGEST_GENERATION];
    for (int i = 0; i < count; i++)
        known[i] = isnan(scores[i]) ? (double)INFINITY : scores[i];
    gsl_sort_index(order, known, 1, (size_t)count);
    double normals[LARGEST_GENERATION / 2 * SEARCH_AXIS_LIMIT];
    double least = known[order[0]];
    double middle = least;
    for (int i = 0; i < count / 2; i++) {
        draw_normals(population, (int)order[i], normals + i * n);
        if (score_is_allowed(probe, known[order[i + 1]]) == score_is_allowed(probe, least))
            middle = known[order[i + 1]];
    }
    population->drawn += (uint32_t)count;
    population->spread = middle - least;
    population->idle = least < population->record ? 0 : population->idle + 1;
    population->record = fmin(population->record, least);
    const bool is_sound = evolution_learn(&population->evolution, normals, count / 2);
    const bool is_rough = population->stage == POPULATION_ROUGH;
    const bool is_flat = !(known[order[count - 1]] - least > SCORE_ROUNDING * fabs(least));
    const double fine = probe->has_limit ? FINE_WIDTH_AT_LIMIT : FINE_WIDTH;
    const bool has_shrunk =
        evolution_width(&population->evolution) < (is_rough ? ROUGH_WIDTH : fine);
    if (is_sound && !is_flat && !has_shrunk && population->idle < 20 + 5 * n) return;
    population->is_lost = is_rough && !has_shrunk;
    population->stage = is_rough && is_sound ? POPULATION_RESTING : POPULATION_LOOKING;
}

// About its best point, on the scale of each value, or of the plateau that it may lie on.
static void restart(Population *population, const Trial *probe, const double *plateaus) {
    double deviations[SEARCH_AXIS_LIMIT] = {0};
    for (int k = 0; k < probe->dimension; k++) {
        Spacing *spacing = &population->spacings[k];
        const double value = population->best.at[k];
        const double range = fabs(spacing->b - spacing->a);
        spacing->knee = fmax(fmax(fabs(value), plateaus[k] / RESTART_DEVIATION), range * 1e-30);
        const double length = RESTART_DEVIATION * fmin(spacing->knee, range);
        deviations[k] =
            fabs(spacing_share(*spacing, value + length) - spacing_share(*spacing, value));
    }
    begin(population, probe->dimension, deviations);
    population->last_start = population->best.score;
    population->restarts++;
    population->stage = POPULATION_FINE;
}

static bool is_at_end(const Trial *probe, const ScoredPoint *centre, int axis,
                      const double *scores) {
    const Spacing range = probe->ranges[axis];
    const double value = centre->at[axis];
    const int end = fabs(value - range.b) < fabs(value - range.a);
    const double distance = fabs(value - (end ? range.b : range.a));
    return distance <= NEAR_END * fabs(range.b - range.a) &&
           (distance <= NEAR_END * fabs(value) ||
            scores[end] <= centre->score + SCORE_ROUNDING * fabs(centre->score));
}

static void take_looks(Population *population, const Trial *probe, const ScoredPoint *centre,
                       const double *scores) {
    double plateaus[SEARCH_AXIS_LIMIT] = {0};
    bool has_moved = false;
    for (int k = 0; k < probe->dimension; k++, scores += LOOKS) {
        const double value = centre->at[k];
        for (int look = 0; look < LOOKS; look++) {
            if (!(fabs(scores[look] - centre->score) <= NOTICED * fabs(centre->score))) continue;
            plateaus[k] = fmax(plateaus[k], fabs(looked_at(probe->ranges[k], value, look) - value));
        }
        population->at_end[k] = is_at_end(probe, centre, k, scores);
        has_moved |= fabs(population->best.at[k] - value) > REAL_MOVE * fabs(value) &&
                     !population->at_end[k];
    }
    const double enough = REAL_GAIN * fabs(population->best.score);
    // A limit can block the way along every axis, so only a restart that gains nothing is proof.
    const bool stopped_short =
        (has_moved && centre->score - population->best.score > enough) ||
        (probe->has_limit && population->last_start - population->best.score > enough) ||
        (population->restarts == 0 && centre->score < population->record);
    if (stopped_short && population->restarts < RESTART_LIMIT) {
        restart(population, probe, plateaus);
    } else {
        population->best = *centre;
        population->stage = POPULATION_SETTLED;
        population->is_lost = stopped_short && has_moved;
    }
}

int population_learn(Population *population, const Trial *probe, int first) {
    const int n = probe->dimension;
    const int count = proposed_count(population, n);
    const ScoredPoint before = population->best;
    for (int i = first; i < first + count; i++) {
        if (!(probe->scores[i] < population->best.score)) continue;
        population->best.score = probe->scores[i];
        memcpy(population->best.at, &probe->points[i * n], (size_t)n * sizeof(double));
    }
    if (population->stage == POPULATION_LOOKING) {
        take_looks(population, probe, &before, probe->scores + first);
    } else if (count > 0) {
        evolve(population, probe, probe->scores + first, count);
    }
    return first + count;
}
