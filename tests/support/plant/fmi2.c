#include "plant.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Callbacks {
    void (*log)(void *environment, const char *name, int status, const char *category,
                const char *format, ...);
    void *unused[3];
    void *environment;
} Callbacks;

typedef struct EventInfo {
    int again, terminate, nominals_changed, states_changed, has_next_time;
    double next_time;
} EventInfo;

static void complain(const Plant *plant, const char *message) {
    const Callbacks *callbacks = plant->callbacks;
    callbacks->log(callbacks->environment, "plant", STATUS_ERROR, "error", "%s\n", message);
}

EXPORTED(Plant *, instantiate, fmi2Instantiate,
         (const char *name, int kind, const char *guid, const char *uri,
          const Callbacks *callbacks)) {
    if (!name[0] || strcmp(guid, "{plant}") != 0 || strncmp(uri, "file:///", 8) != 0) return NULL;
    char path[900] = "";
    size_t length = 0;
    for (const char *at = uri + strlen("file://"); *at && length + 2 < sizeof path; at++) {
        path[length++] = (char)(*at == '%' ? strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at);
        at += *at == '%' ? 2 : 0;
    }
    path[length] = '/';
    Plant *plant = plant_new(path, kind == 1);
    if (plant) plant->complain = complain;
    if (plant) plant->callbacks = callbacks;
    return plant;
}

EXPORTED(int, set_up, fmi2SetupExperiment,
         (Plant * plant, int has_tolerance, double tolerance, double start, int has_stop,
          double stop)) {
    plant->values[TIME] = start;
    plant->stop = has_stop ? stop : INFINITY;
    return has_tolerance && !(tolerance > 0) ? STATUS_ERROR : STATUS_OK;
}

EXPORTED(int, initialize, fmi2EnterInitializationMode, (Plant * plant)) {
    return plant_change_mode(plant, INSTANTIATED, INITIALIZING);
}

EXPORTED(int, get_rates, fmi2GetDerivatives, (Plant * plant, double *rates, size_t count)) {
    return count == 2 ? plant_get(plant, DER_X, rates) + plant_get(plant, DER_V, rates + 1)
                      : STATUS_ERROR;
}

EXPORTED(int, update, fmi2NewDiscreteStates, (Plant * plant, EventInfo *info)) {
    bool again = false;
    double next = 0;
    const int status = plant_update(plant, &again, &next);
    *info = (EventInfo){again, plant->has_ended, 0, 1, isfinite(next), next};
    return status;
}

EXPORTED(int, complete, fmi2CompletedIntegratorStep,
         (Plant * plant, int is_final, int *event, int *terminate)) {
    *event = *terminate = 0;
    return is_final ? plant_complete_step(plant) : STATUS_ERROR;
}

EXPORTED(int, do_step, fmi2DoStep, (Plant * plant, double time, double step)) {
    const int status = plant_do_step(plant, time, step);
    return status == STATUS_OK && plant->has_ended ? STATUS_DISCARD : status;
}

EXPORTED(int, real_status, fmi2GetRealStatus, (const Plant *plant, int kind, double *value)) {
    *value = plant->values[TIME];
    return kind == 2 ? STATUS_OK : STATUS_DISCARD;
}

EXPORTED(int, truth_status, fmi2GetBooleanStatus, (const Plant *plant, int kind, int *value)) {
    *value = plant->has_ended;
    return kind == 3 ? STATUS_OK : STATUS_DISCARD;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TRANSFERS(type, own_name, name)                                                            \
    EXPORTED(int, get_##own_name, fmi2Get##name,                                                   \
             (Plant * plant, const unsigned *references, size_t count, type *values)) {            \
        for (size_t i = 0; i < count; i++) {                                                       \
            double value = 0;                                                                      \
            if (plant_get(plant, references[i], &value)) return STATUS_ERROR;                      \
            values[i] = (type)value;                                                               \
        }                                                                                          \
        return STATUS_OK;                                                                          \
    }                                                                                              \
    EXPORTED(int, set_##own_name, fmi2Set##name,                                                   \
             (Plant * plant, const unsigned *references, size_t count, const type *values)) {      \
        for (size_t i = 0; i < count; i++) {                                                       \
            if (plant_set(plant, references[i], values[i])) return STATUS_ERROR;                   \
        }                                                                                          \
        return STATUS_OK;                                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

TRANSFERS(double, reals, Real)
TRANSFERS(int, integers, Integer)
TRANSFERS(int, truths, Boolean)
