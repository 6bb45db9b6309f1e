#include "plant.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

typedef void (*Logger)(void *environment, int status, const char *category, const char *message);

static void complain(const Plant *plant, const char *message) {
    plant->log(plant->environment, STATUS_ERROR, "error", message);
}

static Plant *instantiate(const char *token, const char *path, bool steps_itself, void *environment,
                          Logger log) {
    Plant *plant = strcmp(token, "{plant}") == 0 ? plant_new(path, steps_itself) : NULL;
    if (!plant) return NULL;
    plant->complain = complain;
    plant->log = log;
    plant->environment = environment;
    return plant;
}

EXPORTED(Plant *, for_exchange, fmi3InstantiateModelExchange,
         (const char *name, const char *token, const char *path, bool visible, bool logging,
          void *environment, Logger log)) {
    (void)logging;
    return name[0] && !visible ? instantiate(token, path, false, environment, log) : NULL;
}

EXPORTED(Plant *, for_steps, fmi3InstantiateCoSimulation,
         (const char *name, const char *token, const char *path, bool visible, bool logging,
          bool event_mode, bool early_return, const uint32_t *intermediate, size_t count,
          void *environment, Logger log)) {
    (void)logging, (void)intermediate;
    const bool is_plain = name[0] && !visible && !event_mode && !early_return && count == 0;
    return is_plain ? instantiate(token, path, true, environment, log) : NULL;
}

EXPORTED(int, initialize_at, fmi3EnterInitializationMode,
         (Plant * plant, bool has_tolerance, double tolerance, double start, bool has_stop,
          double stop)) {
    plant->values[TIME] = start;
    plant->stop = has_stop ? stop : INFINITY;
    if (has_tolerance && !(tolerance > 0)) return STATUS_ERROR;
    return plant_change_mode(plant, INSTANTIATED, INITIALIZING);
}

EXPORTED(int, get_derivatives, fmi3GetContinuousStateDerivatives,
         (Plant * plant, double *rates, size_t count)) {
    return count == 2 ? plant_get(plant, DER_X, rates) + plant_get(plant, DER_V, rates + 1)
                      : STATUS_ERROR;
}

EXPORTED(int, update_states, fmi3UpdateDiscreteStates,
         (Plant * plant, bool *again, bool *terminate, bool *nominals_changed, bool *states_changed,
          bool *has_next_time, double *next_time)) {
    const int status = plant_update(plant, again, next_time);
    *terminate = plant->has_ended;
    *nominals_changed = false;
    *states_changed = true;
    *has_next_time = isfinite(*next_time);
    return status;
}

EXPORTED(int, complete_step, fmi3CompletedIntegratorStep,
         (Plant * plant, bool is_final, bool *event, bool *terminate)) {
    *event = *terminate = false;
    return is_final ? plant_complete_step(plant) : STATUS_ERROR;
}

EXPORTED(int, take_step, fmi3DoStep,
         (Plant * plant, double time, double step, bool is_final, bool *event, bool *terminate,
          bool *early, double *reached)) {
    const int status = is_final ? plant_do_step(plant, time, step) : STATUS_ERROR;
    *event = *early = false;
    *terminate = plant->has_ended;
    *reached = plant->values[TIME];
    return status;
}

// An array has one reference for all its values.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TRANSFERS(type, own_name, name)                                                            \
    EXPORTED(int, get_##own_name, fmi3Get##name,                                                   \
             (Plant * plant, const uint32_t *references, size_t count, type *values,               \
              size_t value_count)) {                                                               \
        size_t done = 0;                                                                           \
        for (size_t i = 0; i < count; i++) {                                                       \
            for (unsigned k = 0; k < (references[i] == WEIGHTS ? 3 : 1); k++) {                    \
                double value = 0;                                                                  \
                if (plant_get(plant, references[i] + k, &value)) return STATUS_ERROR;              \
                values[done++] = (type)value;                                                      \
            }                                                                                      \
        }                                                                                          \
        return done == value_count ? STATUS_OK : STATUS_ERROR;                                     \
    }                                                                                              \
    EXPORTED(int, set_##own_name, fmi3Set##name,                                                   \
             (Plant * plant, const uint32_t *references, size_t count, const type *values,         \
              size_t value_count)) {                                                               \
        size_t done = 0;                                                                           \
        for (size_t i = 0; i < count; i++) {                                                       \
            for (unsigned k = 0; k < (references[i] == WEIGHTS ? 3 : 1); k++) {                    \
                if (plant_set(plant, references[i] + k, values[done++])) return STATUS_ERROR;      \
            }                                                                                      \
        }                                                                                          \
        return done == value_count ? STATUS_OK : STATUS_ERROR;                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

TRANSFERS(double, doubles, Float64)
TRANSFERS(float, singles, Float32)
TRANSFERS(int32_t, wholes, Int32)
TRANSFERS(bool, booleans, Boolean)
