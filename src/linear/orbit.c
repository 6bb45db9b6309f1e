// Shooting: Newton's method on the map, damped until the next correction is the smaller. That test,
// unlike one of the residual, also sees a state that hardly changes in one period.
#include "linear/orbit.h"

#include "linear/multipliers.h"
#include "numerics/dense_lu.h"

#include <math.h>
#include <string.h>

enum { MOST_TRIALS = 120, MOST_DAMPINGS = 4 };
// Where Newton's method is lost, it starts again after so many more periods of the motion itself.
static const int SETTLING_PERIODS[] = {16, 128};
// In tolerances of the runs: a correction that is not needed, and a gap that counts as closed.
static const double NEGLIGIBLE = 30, CLOSED = 1000;
// Of the states' sizes: the longest step, and what noise may leave open.
static const double LONGEST_STEP = 100, LEFT_OPEN = 1e-4;
// Slopes are kept while each step shrinks the next by this much.
static const double FAST_CONVERGENCE = 0.01;
// A matrix says nothing if its errors could move the solution by this share.
static const double UNCERTAIN = 0.1;

typedef struct Shot {
    Orbit *orbit;
    double *start;  // the states in its point
    double *values; // of the map there
    double *sizes;  // by output, as when the slopes were found
    Slope *slopes;  // of all outputs, by each state in turn
    bool needs_slopes, is_done, is_lost;

    DenseSystem *matrix; // 1 less the slopes, in the states' sizes; NULL if it says nothing
    double stretch;      // its largest entry, or 1
    double first_stretch;
    double *step; // likewise in sizes
    double length, share;
    int dampings;
} Shot;

static double size_of(const PeriodMap *map, const Shot *shot, int state) {
    return fmax(fmax(fabs(shot->start[state]), shot->values[map->order + state]),
                shot->orbit->least_sizes[state]);
}

static const Slope *slope_at(const PeriodMap *map, const Shot *shot, int of, int by) {
    return &shot->slopes[by * map->function.outputs + of];
}

static Shot *shoot_first(const PeriodMap *map, Orbit *orbits, int count, const char *purpose,
                         Arena *arena) {
    const BatchFunction *function = &map->function;
    double *points = ARENA_NEW(arena, double, count * function->inputs);
    double *values = ARENA_NEW(arena, double, count * function->outputs);
    const char **failures = ARENA_NEW(arena, const char *, count);
    for (int i = 0; i < count; i++)
        memcpy(points + i * function->inputs, orbits[i].point,
               (size_t)function->inputs * sizeof(double));
    function->evaluate(function->context, points, count, values, failures);
    Shot *shots = ARENA_NEW(arena, Shot, count);
    for (int i = 0; i < count; i++) {
        Orbit *orbit = &orbits[i];
        if (failures[i] && !orbit->failure)
            orbit->failure = arena_printf(arena, "%s, in a run for %s", failures[i], purpose);
        shots[i] = (Shot){.orbit = orbit,
                          .start = orbit->point + function->inputs - map->order,
                          .values = values + i * function->outputs,
                          .sizes = ARENA_NEW(arena, double, function->outputs),
                          .slopes = ARENA_NEW(arena, Slope, map->order * function->outputs),
                          .needs_slopes = true,
                          .is_done = orbit->failure != NULL,
                          .step = ARENA_NEW(arena, double, map->order)};
    }
    return shots;
}

// Among the chosen states, or all if `chosen` is NULL.
static void find_needed_slopes(const PeriodMap *map, Shot *shots, int count, const bool *chosen) {
    Arena arena = {0};
    Differencing *tasks = NULL;
    int task_count = 0;
    for (Shot *shot = shots; shot < shots + count; shot++) {
        if (shot->is_done || !shot->needs_slopes) continue;
        double *wanted = ARENA_NEW(&arena, double, map->function.outputs);
        for (int i = 0; i < map->function.outputs; i++)
            wanted[i] = i < map->order && (!chosen || chosen[i]) ? shot->values[i] : (double)NAN;
        // A start on a section may end at once if it is moved one way. The run's length shows that.
        wanted[2 * map->order] = shot->sizes[2 * map->order] = shot->values[2 * map->order];
        for (int i = 0; i < map->order; i++) {
            shot->sizes[i] = size_of(map, shot, i);
            if (chosen && !chosen[i]) continue;
            *ARENA_PUSH(&arena, tasks, task_count) =
                (Differencing){.point = shot->orbit->point,
                               .values = wanted,
                               .input = map->function.inputs - map->order + i,
                               .origin = shot->start[i],
                               .scale = shot->sizes[i],
                               .rtol = shot->orbit->rtol,
                               .sizes = shot->sizes,
                               .slopes = shot->slopes + i * map->function.outputs};
        }
    }
    find_slopes(&map->function, tasks, task_count);
    arena_free(&arena);
}

static double longest_of(const double *vector, int count) {
    return matrix_largest((DenseMatrix){1, count, (double *)vector});
}

static void factorise(const PeriodMap *map, Shot *shot, Arena *arena) {
    const int n = map->order;
    if (!shot->matrix) shot->matrix = dense_system_new(arena, n);
    double *entries = dense_system_clear(shot->matrix);
    double *errors = memset(shot->step, 0, (size_t)n * sizeof(double));
    for (int i = 0; i < n; i++) {
        entries[i * n + i] = 1;
        for (int j = 0; j < n && map->periodic[i]; j++) {
            if (!map->periodic[j]) continue;
            const double weight = shot->sizes[j] / shot->sizes[i];
            entries[i * n + j] -= weight * slope_at(map, shot, i, j)->value;
            errors[i] += weight * slope_at(map, shot, i, j)->error;
        }
    }
    shot->stretch = fmax(longest_of(entries, n * n), 1);
    if (shot->first_stretch == 0) shot->first_stretch = shot->stretch;
    dense_system_factorise(shot->matrix);
    dense_system_solve(shot->matrix, errors);
    if (!(longest_of(errors, n) <= UNCERTAIN)) shot->matrix = NULL;
}

// How far each periodic state ends from its start, in its size. Gives the greatest.
static double find_gaps(const PeriodMap *map, const Shot *shot, const double *start,
                        const double *values, double *gaps) {
    for (int i = 0; i < map->order; i++)
        gaps[i] = map->periodic[i] ? (values[i] - start[i]) / shot->sizes[i] : 0;
    return longest_of(gaps, map->order);
}

static void refuse_unstable(Shot *shot, double stretch, Arena *arena) {
    shot->is_done = shot->is_lost = true;
    shot->orbit->failure = arena_printf(arena,
                                        "no periodic state was found: the motion is too unstable, "
                                        "as errors grow %.2g times in one run",
                                        stretch);
}

static void give_up(const PeriodMap *map, Shot *shot, Arena *arena) {
    if (shot->first_stretch * shot->orbit->rtol > 1) {
        refuse_unstable(shot, shot->first_stretch, arena);
        return;
    }
    const double gap = find_gaps(map, shot, shot->start, shot->values, shot->step);
    int worst = 0;
    while (worst < map->order - 1 && !(map->periodic[worst] && fabs(shot->step[worst]) == gap))
        worst++;
    shot->is_done = true;
    shot->is_lost = !(gap <= CLOSED * shot->orbit->rtol);
    shot->orbit->failure =
        !shot->is_lost
            ? arena_printf(arena,
                           "no single periodic state was found: around '%s' = %.6g (in SI) all "
                           "motions are as periodic. If a position is free or a quantity is "
                           "conserved, give one such state a plain value",
                           map->names[worst], shot->start[worst])
            : arena_printf(arena,
                           "no periodic state was found from the guess: '%s' still goes from %.6g "
                           "to %.6g (in SI) in one run",
                           map->names[worst], shot->start[worst], shot->values[worst]);
}

// Newton's step, or where that is of no use, one to where the run has ended.
static void plan_step(const PeriodMap *map, Shot *shot, Arena *arena) {
    const double rtol = shot->orbit->rtol;
    const bool is_stuck = shot->dampings > MOST_DAMPINGS;
    // A run that flies off has great sizes, beside which any correction looks negligible. So no
    // stretch excuses a wide gap.
    const bool is_closed = find_gaps(map, shot, shot->start, shot->values, shot->step) <=
                           fmin(CLOSED * rtol * (shot->matrix ? shot->stretch : 1), LEFT_OPEN);
    if (shot->values[2 * map->order] == 0) {
        shot->orbit->failure = "the run ends where it begins, so it has no period for periodic()";
        shot->is_done = true;
    } else if (shot->matrix && !is_stuck) {
        dense_system_solve(shot->matrix, shot->step);
        shot->length = longest_of(shot->step, map->order);
        shot->share = fmin(1, LONGEST_STEP / shot->length) / pow(4, shot->dampings);
        shot->is_done =
            is_closed && shot->length <= (shot->dampings > 0 ? LEFT_OPEN : NEGLIGIBLE * rtol);
    } else if (is_closed) {
        give_up(map, shot, arena);
    } else if (shot->matrix && shot->length <= NEGLIGIBLE * rtol) {
        refuse_unstable(shot, shot->stretch, arena);
    } else {
        shot->matrix = NULL;
        shot->share = 1;
    }
}

// False if the search has ended instead.
static bool propose_trial(const PeriodMap *map, Shot *shot, bool is_too_late, double *point,
                          Arena *arena) {
    if (shot->is_done) return false;
    if (shot->needs_slopes) factorise(map, shot, arena);
    shot->needs_slopes = false;
    const bool is_lost = is_too_late || (!shot->matrix && shot->dampings > 0);
    (is_lost ? give_up : plan_step)(map, shot, arena);
    if (shot->is_done) return false;
    const int inputs = map->function.inputs;
    memcpy(point, shot->orbit->point, (size_t)inputs * sizeof(double));
    for (int i = 0; i < map->order; i++)
        point[inputs - map->order + i] += shot->share * shot->step[i] * shot->sizes[i];
    return true;
}

static void judge_trial(const PeriodMap *map, Shot *shot, const double *point,
                        const double *values) {
    const double *start = point + map->function.inputs - map->order;
    double next = find_gaps(map, shot, start, values, shot->step);
    if (shot->matrix) {
        dense_system_solve(shot->matrix, shot->step);
        next = longest_of(shot->step, map->order);
    }
    const bool is_better = values[2 * map->order] > 0 &&
                           (!shot->matrix || next <= (1 - shot->share / 4) * shot->length);
    shot->dampings = is_better ? 0 : shot->dampings + 1;
    if (!is_better) return;
    memcpy(shot->start, start, (size_t)map->order * sizeof(double));
    memcpy(shot->values, values, (size_t)map->function.outputs * sizeof(double));
    shot->needs_slopes = !shot->matrix || next > FAST_CONVERGENCE * shot->length;
    // Tolerances follow the sizes, which a first guess may have far too large.
    for (int i = 0; i < map->order; i++)
        shot->needs_slopes |= map->periodic[i] && size_of(map, shot, i) < shot->sizes[i] / 10;
}

static const Shot *shoot(const PeriodMap *map, Orbit *orbits, int count, Arena *arena) {
    const BatchFunction *function = &map->function;
    Shot *shots = shoot_first(map, orbits, count, "periodic()", arena);
    double *points = ARENA_NEW(arena, double, count * function->inputs);
    double *values = ARENA_NEW(arena, double, count * function->outputs);
    for (int trial = 0, left = count; left > 0; trial++) {
        find_needed_slopes(map, shots, count, map->periodic);
        left = 0;
        for (Shot *shot = shots; shot < shots + count; shot++) {
            left += propose_trial(map, shot, trial == MOST_TRIALS, points + left * function->inputs,
                                  arena);
        }
        function->evaluate(function->context, points, left, values, NULL);
        for (int i = 0, k = 0; i < count; i++) {
            if (shots[i].is_done) continue;
            judge_trial(map, &shots[i], points + k * function->inputs,
                        values + k * function->outputs);
            k++;
        }
    }
    return shots;
}

// Starts each periodic state where its run has ended, for as long as the runs can be solved.
static void settle(const PeriodMap *map, double *points, int count, int periods, Arena *arena) {
    const BatchFunction *function = &map->function;
    double *values = ARENA_NEW(arena, double, count * function->outputs);
    for (bool has_moved = true; has_moved && periods > 0; periods--) {
        function->evaluate(function->context, points, count, values, NULL);
        has_moved = false;
        for (int i = 0; i < count; i++) {
            const double *end = values + i * function->outputs;
            double *start = points + (i + 1) * function->inputs - map->order;
            if (!isfinite(longest_of(end, map->order))) continue;
            has_moved = true;
            for (int k = 0; k < map->order; k++)
                start[k] = map->periodic[k] ? end[k] : start[k];
        }
    }
}

void close_orbits(const PeriodMap *map, Orbit *orbits, int count, Arena *arena) {
    const int inputs = map->function.inputs;
    const size_t bytes = (size_t)inputs * sizeof(double);
    double *guesses = ARENA_NEW(arena, double, count *inputs);
    Orbit **owners = ARENA_NEW(arena, Orbit *, count);
    for (int i = 0; i < count; i++) {
        owners[i] = &orbits[i];
        memcpy(guesses + i * inputs, orbits[i].point, bytes);
    }
    const Shot *shots = shoot(map, orbits, count, arena);
    for (size_t round = 0; round < sizeof SETTLING_PERIODS / sizeof *SETTLING_PERIODS; round++) {
        int lost = 0;
        for (int i = 0; i < count; i++) {
            if (!shots[i].is_lost) continue;
            memmove(guesses + lost * inputs, guesses + i * inputs, bytes);
            owners[lost++] = owners[i];
        }
        count = lost;
        if (count == 0) return;
        settle(map, guesses, count, SETTLING_PERIODS[round], arena);
        Orbit *retries = ARENA_NEW(arena, Orbit, count);
        for (int i = 0; i < count; i++) {
            retries[i] = *owners[i];
            retries[i].point = arena_copy(arena, guesses + i * inputs, 1, bytes);
            retries[i].failure = NULL;
        }
        shots = shoot(map, retries, count, arena);
        for (int i = 0; i < count; i++) {
            if (retries[i].failure) continue;
            memcpy(owners[i]->point, retries[i].point, bytes);
            owners[i]->failure = NULL;
        }
    }
}

static const char *list_multipliers(const PeriodMap *map, const Shot *shot, Arena *arena) {
    const int n = map->order;
    const DenseMatrix matrix = matrix_zero(arena, n, n);
    const DenseMatrix noise = matrix_zero(arena, n, n);
    for (int i = 0; i < n * n; i++) {
        const Slope *slope = slope_at(map, shot, i / n, i % n);
        if (slope->verdict != SLOPE_FOUND) {
            return arena_printf(arena, "there are no Floquet multipliers: the final '%s' %s '%s'",
                                map->names[i / n],
                                slope->verdict == SLOPE_CORNER
                                    ? "has a corner as a function of the initial"
                                    : "jumps, or is too sensitive, as a function of the initial",
                                map->names[i % n]);
        }
        const double weight = shot->sizes[i % n] / shot->sizes[i / n];
        matrix.entries[i] = weight * slope->value;
        noise.entries[i] = weight * slope->noise;
    }
    shot->orbit->multipliers = resolved_multipliers(arena, matrix, noise);
    return shot->orbit->multipliers ? NULL : "the Floquet multipliers could not be found";
}

void find_multipliers(const PeriodMap *map, Orbit *orbits, int count, Arena *arena) {
    Shot *shots = shoot_first(map, orbits, count, "floquet()", arena);
    find_needed_slopes(map, shots, count, NULL);
    for (int i = 0; i < count; i++) {
        if (!shots[i].is_done) orbits[i].failure = list_multipliers(map, &shots[i], arena);
    }
}
