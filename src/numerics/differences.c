// A slope is that of the quartic through the point and four others. The last two terms of Newton's
// form bound its error, whether from curvature, noise, a corner or a jump. Where they are too
// large, shorter and longer steps are tried, and then each side alone.
#include "numerics/differences.h"

#include "base/arena.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef enum Flank { FLANK_BOTH, FLANK_ABOVE, FLANK_BELOW, FLANK_COUNT } Flank;

enum { STENCIL = 4, MOST_SHRINKINGS = 6, MOST_GROWINGS = 24 };
// Uneven, so that an oscillation cannot look the same at all of them.
static const double OFFSETS[FLANK_COUNT][STENCIL] = {
    {1, -1, 1.618, -1.618}, {0.6, 1.313, 2.171, 3}, {-0.6, -1.313, -2.171, -3}};
static const double NOISE_GAINS[FLANK_COUNT] = {1, 8, 8};
static const double STEP_RATIO = 8;
// Steps grow up to this share of the scale, or of 1. Beyond it a jump would pass for a gentle
// slope, so the slope must then be that many times its error, noise apart.
static const double LONGEST_BLIND_STEP = 0.1, CLEAR_SLOPE = 30;
static const double THREE_DIGITS = 1e-3;
// Of an output's size over the scale: below this, a slope's error counts as it is.
static const double SMALL_SLOPE = 0.01;

typedef struct Quotient {
    double value, error, noise;
    double size;   // that the error is measured against
    double height; // of the values
    int level;
} Quotient;

typedef struct StepSearch {
    const Differencing *task;
    int outputs;
    Quotient *best[FLANK_COUNT]; // by output
    bool lacks[FLANK_COUNT];     // some output has no slope there
    bool *open;                  // by output: its slope is still sought
    Flank flank;                 // FLANK_COUNT when all is done
    int level;                   // the step is the first times STEP_RATIO to this power
    double offsets[STENCIL], noise_gain;
} StepSearch;

static double step_at(const Differencing *task, int level) {
    return task->scale * sqrt(sqrt(task->rtol)) / 2 * pow(STEP_RATIO, level);
}

static double doubt(const Quotient *estimate) {
    return estimate->error + estimate->noise;
}

// With errors this small, the quartic's slope is about as good as the values.
static bool is_good(const Differencing *task, const Quotient *estimate) {
    return doubt(estimate) <= 3 * sqrt(task->rtol) * estimate->size;
}

static bool is_tolerable(const Differencing *task, const Quotient *estimate) {
    const double size = estimate->size + SMALL_SLOPE * estimate->height / task->scale;
    return doubt(estimate) <= THREE_DIGITS * size ||
           estimate->error * step_at(task, estimate->level) <= 100 * task->atol;
}

static void place_points(StepSearch *search, int inputs, double *points) {
    const Differencing *task = search->task;
    const double step = step_at(task, search->level);
    Flank flank = search->flank;
    if (task->keeps_sign && task->origin != 0 && 4 * step > fabs(task->origin))
        flank = task->origin > 0 ? FLANK_ABOVE : FLANK_BELOW;
    search->noise_gain = NOISE_GAINS[flank] / step;
    for (int k = 0; k < STENCIL; k++, points += inputs) {
        search->offsets[k] = (task->origin + OFFSETS[flank][k] * step) - task->origin;
        memcpy(points, task->point, (size_t)inputs * sizeof(double));
        points[task->input] += search->offsets[k];
    }
}

static Quotient estimate_slope(const StepSearch *search, int output, const double *values) {
    const Differencing *task = search->task;
    const double *x = search->offsets;
    double height = fabs(task->values[output]);
    double terms[STENCIL];
    for (int k = 0; k < STENCIL; k++) {
        const double value = values[k * search->outputs + output];
        height = fmax(height, fabs(value));
        terms[k] = (value - task->values[output]) / x[k];
    }
    for (int order = 1; order < STENCIL; order++) {
        for (int k = STENCIL - 1; k >= order; k--)
            terms[k] = (terms[k] - terms[k - 1]) / (x[k] - x[k - order]) * -x[order - 1];
    }
    const double value = terms[0] + terms[1] + terms[2] + terms[3];
    const double least = task->sizes ? SMALL_SLOPE * task->sizes[output] / task->scale : 0;
    return (Quotient){value,
                      fabs(terms[2]) + fabs(terms[3]) + DBL_EPSILON * height * search->noise_gain,
                      task->rtol * height * search->noise_gain,
                      fabs(value) + fabs(terms[1]) + least,
                      height,
                      search->level};
}

static bool may_improve(const StepSearch *search, const Quotient *best, int level) {
    const Differencing *task = search->task;
    if (is_good(task, best)) return false;
    if (level < 0) {
        return level >= -MOST_SHRINKINGS &&
               best->noise * pow(STEP_RATIO, best->level - level) < doubt(best);
    }
    // Turning to one side costs what a level gains against noise.
    const int patience = best->noise > best->error ? 2 : 1;
    return level <= MOST_GROWINGS && best->level >= (level > patience ? level - patience : 0) &&
           isfinite(best->error) &&
           (fabs(best->value) > CLEAR_SLOPE * best->error ||
            step_at(task, level) <= LONGEST_BLIND_STEP * fmax(task->scale, 1));
}

// An output takes only the steps that it would have asked for alone.
static void take_values(StepSearch *search, const double *values) {
    for (int i = 0; i < search->outputs; i++) {
        Quotient *best = &search->best[search->flank][i];
        if (search->level == 0) *best = (Quotient){.value = NAN, .error = INFINITY};
        if (!search->open[i] || (search->level != 0 && !may_improve(search, best, search->level)))
            continue;
        const Quotient next = estimate_slope(search, i, values);
        // A longer step may reach past the feature that a shorter one has seen.
        const bool contradicts =
            search->level > 0 && fabs(next.value - best->value) > 4 * doubt(best);
        if (doubt(&next) < doubt(best) && !contradicts) *best = next;
    }
}

static bool go_to_level(StepSearch *search, int level) {
    for (int i = 0; i < search->outputs; i++) {
        const Quotient *best = &search->best[search->flank][i];
        if (!search->open[i] || !may_improve(search, best, level)) continue;
        search->level = level;
        return true;
    }
    return false;
}

static Slope slope_of(const Quotient *estimate, SlopeVerdict verdict) {
    return (Slope){verdict, estimate->value, NAN, NAN, estimate->error, estimate->noise};
}

// The outputs of a vector must all take the same side.
static bool flank_serves(const StepSearch *search, Flank flank, int output) {
    const Differencing *task = search->task;
    return is_tolerable(task, &search->best[flank][output]) &&
           !(task->sizes && search->lacks[flank]);
}

static Slope join_flanks(const StepSearch *search, int output) {
    const Quotient *above = &search->best[FLANK_ABOVE][output];
    const Quotient *below = &search->best[FLANK_BELOW][output];
    const bool has_above = flank_serves(search, FLANK_ABOVE, output);
    const bool has_below = flank_serves(search, FLANK_BELOW, output);
    const Quotient *central = &search->best[FLANK_BOTH][output];
    if (!has_above && !has_below)
        return slope_of(central, is_tolerable(search->task, central) ? SLOPE_FOUND : SLOPE_ROUGH);
    if (has_above != has_below) return slope_of(has_above ? above : below, SLOPE_FOUND);
    const bool agree = fabs(above->value - below->value) <= doubt(above) + doubt(below);
    return (Slope){agree ? SLOPE_FOUND : SLOPE_CORNER,
                   (above->value + below->value) / 2,
                   below->value,
                   above->value,
                   fmax(above->error, below->error),
                   fmax(above->noise, below->noise)};
}

static void move_on(StepSearch *search) {
    if (search->level <= 0 && go_to_level(search, search->level - 1)) return;
    if (go_to_level(search, search->level > 0 ? search->level + 1 : 1)) return;
    for (int i = 0; i < search->outputs; i++) {
        search->lacks[search->flank] |=
            search->open[i] && !is_tolerable(search->task, &search->best[search->flank][i]);
    }
    bool any_open = false;
    for (int i = 0; i < search->outputs; i++) {
        const Quotient *central = &search->best[FLANK_BOTH][i];
        if (!search->open[i]) continue;
        if (search->flank == FLANK_BELOW) search->task->slopes[i] = join_flanks(search, i);
        search->open[i] = !flank_serves(search, FLANK_BOTH, i);
        if (!search->open[i]) search->task->slopes[i] = slope_of(central, SLOPE_FOUND);
        any_open |= search->open[i];
    }
    search->flank = any_open ? search->flank + 1 : FLANK_COUNT;
    search->level = 0;
}

static StepSearch step_search_new(const Differencing *task, int outputs, Arena *arena) {
    StepSearch search = {.task = task,
                         .outputs = outputs,
                         .open = ARENA_NEW(arena, bool, outputs),
                         .flank = FLANK_COUNT};
    for (int flank = 0; flank < FLANK_COUNT; flank++)
        search.best[flank] = ARENA_NEW(arena, Quotient, outputs);
    for (int i = 0; i < outputs; i++) {
        search.open[i] = isfinite(task->values[i]);
        if (search.open[i]) search.flank = FLANK_BOTH;
    }
    return search;
}

void find_slopes(const BatchFunction *function, const Differencing *tasks, int count) {
    Arena arena = {0};
    const size_t point_block = STENCIL * (size_t)function->inputs;
    const size_t value_block = STENCIL * (size_t)function->outputs;
    double *points = ARENA_NEW(&arena, double, point_block *(size_t)count);
    double *values = ARENA_NEW(&arena, double, value_block *(size_t)count);
    StepSearch *searches = ARENA_NEW(&arena, StepSearch, count);
    for (int i = 0; i < count; i++)
        searches[i] = step_search_new(&tasks[i], function->outputs, &arena);
    for (size_t left = (size_t)count; left > 0;) {
        const StepSearch *end = searches + left;
        left = 0;
        for (const StepSearch *search = searches; search < end; search++) {
            if (search->flank != FLANK_COUNT) searches[left++] = *search;
        }
        for (size_t i = 0; i < left; i++)
            place_points(&searches[i], function->inputs, points + i * point_block);
        function->evaluate(function->context, points, STENCIL * (int)left, values, NULL);
        for (size_t i = 0; i < left; i++) {
            take_values(&searches[i], values + i * value_block);
            move_on(&searches[i]);
        }
    }
    arena_free(&arena);
}
