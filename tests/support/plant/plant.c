#include "plant.h"

#include <dlfcn.h>
#include <fenv.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// What the parameter `fault` makes it do, halfway through the first second.
typedef enum Fault {
    BEHAVES,
    CRASHES,
    HANGS,
    EXITS,
    ABORTS,
    FAILS,
    PRINTS,
    LEAKS,
    SPOILS_LATER_RUNS,
    CRASHES_LATER_RUNS,
    NEVER_SETTLES,
    DIVERGES,
    STARTS_A_PROCESS,
    USES_OPENMP,
} Fault;

// What the parameter `habit` makes it do as its initialisation ends.
typedef enum Habit {
    HAS_NONE,
    STARTS_AT_REST,
    DRAWS_NUMBERS,
    ROUNDS_UP,
    COUNTS_IN_A_THREAD,
    COUNTS_IN_A_HELPER,
    // These last for the run.
    BOUNCES_ONLY_BELOW,
    TICKS_AS_IT_BOUNCES,
    COMPARES_ITS_INPUT,
    RECTIFIES,
} Habit;

enum { SUBSTEPS = 8, LEAK_BYTES = 4 << 20 };

// As some exporters' code has it: shared by all instances, and never reset.
static double spoiled; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static _Thread_local int of_thread; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static int refuse(const Plant *plant, const char *message) {
    plant->complain(plant, message);
    return STATUS_ERROR;
}

Plant *plant_new(const char *resources, bool steps_itself) {
    char text[1000];
    snprintf(text, sizeof text, "%snumber.txt", resources);
    FILE *file = fopen(text, "re");
    if (!file) return NULL;
    const bool read = fgets(text, sizeof text, file) != NULL;
    fclose(file);
    if (getenv("PLANT_IS_DOOMED")) raise(SIGSEGV);
    Plant *plant = malloc(sizeof(Plant));
    *plant = (Plant){{[X] = 1,
                      [K] = 4,
                      [MASS] = 1,
                      [FLOOR] = -10,
                      [TILT] = 30,
                      [END_AT] = 1e9,
                      [LEVEL] = 2,
                      [RESOURCE] = read ? strtod(text, NULL) : 0,
                      [WEIGHTS] = 1,
                      2,
                      3},
                     .steps_itself = steps_itself};
    return plant;
}

static double acceleration(const Plant *plant, double x, double v) {
    const double *p = plant->values;
    if (p[HABIT] == COMPARES_ITS_INPUT) return 0;
    if (p[HABIT] == RECTIFIES) return (fmax(p[FORCE] - v, 0) * 1e3 - p[DAMPING] * v) / p[MASS];
    const double force = p[FORCE] * (1 + p[DOUBLED]) - (p[K] + spoiled) * x - p[DAMPING] * v;
    return plant->has_misbehaved && p[FAULT] == DIVERGES ? NAN : force / p[MASS] - p[GRAVITY];
}

// Some exporters give an indicator only as its sign.
static double mains(const double *p) {
    const double excess =
        (p[HABIT] == COMPARES_ITS_INPUT ? p[FORCE] : sin(2 * M_PI * p[HUM] * p[TIME])) - p[LEVEL];
    return p[SQUARED] == 0 ? excess : excess > 0 ? 1 : -1;
}

int plant_get(Plant *plant, unsigned reference, double *value) {
    double *p = plant->values;
    if (plant->mode == INSTANTIATED) return refuse(plant, "read too early");
    if (reference >= VALUES) return refuse(plant, "no such variable");
    switch (reference) {
    case DER_X: *value = p[V]; break;
    case DER_V: *value = acceleration(plant, p[X], p[V]); break;
    case ENERGY: *value = (p[MASS] * p[V] * p[V] + p[K] * p[X] * p[X]) / 2; break;
    case OMEGA: *value = sqrt(p[K] / p[MASS]); break;
    case SLOPE: *value = p[TILT] * p[TIME]; break;
    case CLEARANCE: *value = p[X] - p[FLOOR]; break;
    case MAINS: *value = mains(p); break;
    case WEIGHTED: *value = p[WEIGHTS] + 10 * p[WEIGHTS + 1] + 100 * p[WEIGHTS + 2]; break;
    default: *value = p[reference];
    }
    return STATUS_OK;
}

static double next_event(const Plant *plant) {
    const double *p = plant->values;
    if (p[HABIT] == TICKS_AS_IT_BOUNCES && p[TICKS] < p[BOUNCES]) return p[TIME];
    return fmin(p[PERIOD] > 0 ? (p[TICKS] + 1) * p[PERIOD] : INFINITY, p[END_AT]);
}

int plant_set(Plant *plant, unsigned reference, double value) {
    const bool integrates = !plant->steps_itself && plant->mode > INITIALIZING;
    bool allowed = plant->mode <= INITIALIZING || reference == FORCE;
    if (reference == GEAR) allowed = plant->mode != CONTINUOUS;
    if (reference == X || reference == V) allowed = allowed || integrates;
    if (reference == TIME) {
        allowed = integrates && value >= plant->completed_at && value <= plant->stop &&
                  value <= next_event(plant);
    }
    if (!allowed || reference >= VALUES) return refuse(plant, "set out of turn");
    plant->values[reference] = value;
    return STATUS_OK;
}

int plant_change_mode(Plant *plant, PlantMode from, PlantMode to) {
    if (plant->mode != from) return refuse(plant, "called out of turn");
    plant->mode = to;
    plant->completed_at = plant->values[TIME];
    return STATUS_OK;
}

static void count_threads(Plant *plant) {
    int threads = 0;
#pragma omp parallel num_threads(2) default(none) reduction(+ : threads)
    threads++;
    plant->values[RESOURCE] = threads;
}

static int misbehave(Plant *plant) {
    if (plant->values[TIME] < 0.5 || plant->has_misbehaved) return STATUS_OK;
    plant->has_misbehaved = true;
    const Fault fault = (Fault)plant->values[FAULT];
    if (fault == CRASHES) raise(SIGSEGV);
    if (fault == EXITS) exit(7);
    if (fault == ABORTS) abort();
    if (fault == PRINTS && (write(1, "noise\n", 6) < 0 || write(2, "noise\n", 6) < 0)) abort();
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc)
    if (fault == LEAKS) explicit_bzero(malloc(LEAK_BYTES), LEAK_BYTES);
    if (fault == SPOILS_LATER_RUNS) plant->values[K] -= spoiled = 1;
    if (fault == CRASHES_LATER_RUNS) setenv("PLANT_IS_DOOMED", "1", 1);
    if (fault == USES_OPENMP) count_threads(plant);
    // Not by fork, whose handlers would be killed while they make a file (see workers/process.c).
    if (fault == HANGS ||
        (fault == STARTS_A_PROCESS && syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL) == 0)) {
        for (;;) {
            pause();
        }
    }
    if (fault == FAILS) plant->complain(plant, "An error was detected");
    return fault == FAILS ? refuse(plant, "the spring has broken") : STATUS_OK;
}

static void handle_events(Plant *plant) {
    double *p = plant->values;
    p[CYCLES] += mains(p) > 0 && !plant->is_live;
    if (p[HABIT] == COMPARES_ITS_INPUT) p[V] = mains(p) > 0;
    plant->is_live = mains(p) > 0;
    plant->has_ended = p[TIME] >= p[END_AT];
    p[TICKS] += !plant->has_ended && p[TIME] >= next_event(plant) - 1e-9 * plant->steps_itself;
    if ((p[HABIT] == BOUNCES_ONLY_BELOW ? p[X] < p[FLOOR] : p[X] <= p[FLOOR]) && p[V] < 0) {
        p[V] *= -0.5;
        p[BOUNCES]++;
    }
    p[SHIFTS] += p[GEAR] != plant->gear_before;
    plant->gear_before = p[GEAR];
}

int plant_update(Plant *plant, bool *again, double *next_time) {
    handle_events(plant);
    *again = plant->values[FAULT] == NEVER_SETTLES;
    *next_time = next_event(plant);
    return plant_change_mode(plant, IN_EVENT, IN_EVENT);
}

int plant_complete_step(Plant *plant) {
    return plant_change_mode(plant, CONTINUOUS, CONTINUOUS) + misbehave(plant);
}

// Runge-Kutta of order 4.
static void take_substep(Plant *plant, double h) {
    static const double SHARES[] = {0, 0.5, 0.5, 1};
    static const double WEIGHTS_OF_STAGES[] = {1, 2, 2, 1};
    const double x = plant->values[X];
    const double v = plant->values[V];
    double dx = 0;
    double dv = 0;
    for (int stage = 0; stage < 4; stage++) {
        const double speed = v + SHARES[stage] * h * dv;
        dv = acceleration(plant, x + SHARES[stage] * h * dx, speed);
        dx = speed;
        plant->values[X] += WEIGHTS_OF_STAGES[stage] * h / 6 * dx;
        plant->values[V] += WEIGHTS_OF_STAGES[stage] * h / 6 * dv;
    }
}

int plant_do_step(Plant *plant, double time, double step) {
    double *p = plant->values;
    if (plant->has_ended || fabs(time - p[TIME]) > 1e-12 || time + step > plant->stop + 1e-12 ||
        !(step > 0))
        return refuse(plant, "stepped out of turn");
    step = fmin(step, p[END_AT] - time);
    for (int i = 0; i < SUBSTEPS; i++) {
        take_substep(plant, step / SUBSTEPS);
    }
    p[TIME] = time + step;
    handle_events(plant);
    return plant_change_mode(plant, STEPPING, STEPPING) + misbehave(plant);
}

EXPORTED(int, count_call, plant_count_call, (void)) {
    static int calls;
    return ++calls;
}

// The helper is a copy of this binary, beside it.
static int count_in_helper(void) {
    Dl_info own;
    dladdr(&spoiled, &own);
    char path[1000];
    snprintf(path, sizeof path, "%s.1", own.dli_fname);
    int (*count)(void) = NULL;
    const void *address = dlsym(dlopen(path, RTLD_NOW), "plant_count_call");
    memcpy((void *)&count, (const void *)&address, sizeof count);
    return count();
}

static int finish_initializing(Plant *plant) {
    double *p = plant->values;
    const Habit habit = (Habit)p[HABIT];
    if (habit == STARTS_AT_REST) p[X] = 0;
    if (habit == DRAWS_NUMBERS) p[RESOURCE] = rand() + drand48(); // NOLINT(cert-*)
    if (habit == ROUNDS_UP) p[RESOURCE] = fegetround() == FE_TONEAREST && !fesetround(FE_UPWARD);
    if (habit == COUNTS_IN_A_THREAD) p[RESOURCE] = ++of_thread;
    if (habit == COUNTS_IN_A_HELPER) p[RESOURCE] = count_in_helper();
    return plant_change_mode(plant, INITIALIZING, plant->steps_itself ? STEPPING : IN_EVENT);
}

// These are the same in FMI 2 and 3, but for their names.
#define IN_BOTH(type, own_name, name, arguments, body)                                             \
    EXPORTED(type, own_name##_2, fmi2##name, arguments) {                                          \
        body;                                                                                      \
    }                                                                                              \
    EXPORTED(type, own_name##_3, fmi3##name, arguments) {                                          \
        body;                                                                                      \
    }

IN_BOTH(void, release, FreeInstance, (Plant * plant), free(plant))
IN_BOTH(int, terminate, Terminate, (const Plant *plant),
        return plant->mode < IN_EVENT ? STATUS_ERROR : 0)
IN_BOTH(int, initialized, ExitInitializationMode, (Plant * plant),
        return finish_initializing(plant))
IN_BOTH(int, enter_event, EnterEventMode, (Plant * plant),
        return plant_change_mode(plant, CONTINUOUS, IN_EVENT))
IN_BOTH(int, leave_event, EnterContinuousTimeMode, (Plant * plant),
        return plant_change_mode(plant, IN_EVENT, CONTINUOUS))
IN_BOTH(int, set_time, SetTime, (Plant * plant, double time), return plant_set(plant, TIME, time))
IN_BOTH(int, set_states, SetContinuousStates, (Plant * plant, const double *x, size_t count),
        return count == 2 ? plant_set(plant, X, x[0]) + plant_set(plant, V, x[1]) : STATUS_ERROR)
IN_BOTH(int, get_states, GetContinuousStates, (Plant * plant, double *x, size_t count),
        return count == 2 ? plant_get(plant, X, x) + plant_get(plant, V, x + 1) : STATUS_ERROR)
IN_BOTH(int, get_indicators, GetEventIndicators, (Plant * plant, double *z, size_t count),
        return count == 2 ? plant_get(plant, CLEARANCE, z) + plant_get(plant, MAINS, z + 1)
                          : STATUS_ERROR)
