// The binary of the tests' FMU: a mass on a spring above a floor, which misbehaves on request.
//
// It keeps to the standard's order of calls more strictly than real FMUs do. Its functions are
// declared apart from the engine's own declarations, so that a slip in either shows.
#ifndef SWEEP_TESTS_SUPPORT_PLANT_PLANT_H
#define SWEEP_TESTS_SUPPORT_PLANT_PLANT_H

#include <stdbool.h>
#include <stddef.h>

// Its value references, as in sample_fmu.c.
enum {
    TIME,
    X,
    DER_X,
    V,
    DER_V,
    K,
    MASS,
    DAMPING,
    GRAVITY,
    FLOOR,
    FORCE,
    ENERGY,
    OMEGA,
    IGNORED,
    TILT,
    SLOPE,
    PERIOD,
    END_AT,
    RESOURCE,
    FAULT,
    BOUNCES,
    TICKS,
    GEAR,
    SHIFTS,
    DOUBLED,
    CLEARANCE,
    WEIGHTED,
    HUM,
    LEVEL,
    SQUARED,
    MAINS,
    CYCLES,
    HABIT,
    WEIGHTS,
    VALUES = WEIGHTS + 3
};

enum { STATUS_OK, STATUS_WARNING, STATUS_DISCARD, STATUS_ERROR };

typedef enum PlantMode { INSTANTIATED, INITIALIZING, IN_EVENT, CONTINUOUS, STEPPING } PlantMode;

typedef struct Plant {
    double values[VALUES];
    PlantMode mode;
    bool steps_itself, has_ended, has_misbehaved, is_live;
    double stop, completed_at, gear_before;
    void (*complain)(const struct Plant *plant, const char *message);
    const void *callbacks;
    void (*log)(void *environment, int status, const char *category, const char *message);
    void *environment;
} Plant;

// Gives a function the name that the standard has for it.
#define EXPORTED(type, own_name, name, arguments)                                                  \
    type own_name arguments __asm__(#name);                                                        \
    type own_name arguments

// NULL if the resources are not in the folder.
Plant *plant_new(const char *resources, bool steps_itself);
int plant_get(Plant *plant, unsigned reference, double *value);
int plant_set(Plant *plant, unsigned reference, double value);
int plant_change_mode(Plant *plant, PlantMode from, PlantMode to);
// `*next_time` is infinite if no event is planned.
int plant_update(Plant *plant, bool *again, double *next_time);
int plant_complete_step(Plant *plant);
// It may end sooner, at `values[TIME]`.
int plant_do_step(Plant *plant, double time, double step);

#endif
