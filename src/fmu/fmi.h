// The functions of FMI 2.0 and 3.0 that an importer needs, declared from the standards.
#ifndef SWEEP_FMU_FMI_H
#define SWEEP_FMU_FMI_H

#include "fmu/description.h"

#include <stddef.h>

// Their status. Any greater one ends the run too.
enum { FMI_OK, FMI_WARNING, FMI_DISCARD, FMI_ERROR };
// What fmi2GetRealStatus and fmi2GetBooleanStatus are asked.
enum { FMI2_LAST_SUCCESSFUL_TIME = 2, FMI2_TERMINATED };

typedef struct Fmi2Callbacks {
    void (*log)(void *environment, const char *instance, int status, const char *category,
                const char *format, ...);
    void *(*allocate)(size_t count, size_t size);
    void (*release)(void *memory);
    void (*step_finished)(void *environment, int status);
    void *environment;
} Fmi2Callbacks;

typedef struct Fmi2EventInfo {
    int again, terminate, nominals_changed, states_changed, has_next_time;
    double next_time;
} Fmi2EventInfo;

typedef void (*Fmi3Log)(void *environment, int status, const char *category, const char *message);

// Those that differ only in their names.
typedef struct FmiCommon {
    void (*free_instance)(void *instance);
    int (*exit_initialization)(void *instance);
    int (*terminate)(void *instance);
    int (*enter_event_mode)(void *instance);
    int (*enter_continuous_mode)(void *instance);
    int (*set_time)(void *instance, double time);
    int (*set_states)(void *instance, const double *states, size_t count);
    int (*get_states)(void *instance, double *states, size_t count);
    int (*get_derivatives)(void *instance, double *rates, size_t count);
    int (*get_indicators)(void *instance, double *indicators, size_t count);
} FmiCommon;

typedef int (*Fmi2Transfer)(void *instance, const uint32_t *references, size_t count, void *values);
typedef int (*Fmi3Transfer)(void *instance, const uint32_t *references, size_t count, void *values,
                            size_t value_count);

typedef struct Fmi2 {
    void *(*instantiate)(const char *name, int interface, const char *guid, const char *resources,
                         const Fmi2Callbacks *callbacks, int visible, int logging);
    int (*setup_experiment)(void *instance, int has_tolerance, double tolerance, double start,
                            int has_stop, double stop);
    int (*enter_initialization)(void *instance);
    int (*new_discrete_states)(void *instance, Fmi2EventInfo *info);
    int (*completed_step)(void *instance, int never_set_back, int *event, int *terminate);
    int (*do_step)(void *instance, double time, double step, int never_set_back);
    int (*get_real_status)(void *instance, int kind, double *value);
    int (*get_boolean_status)(void *instance, int kind, int *value);
    Fmi2Transfer get[FMU_NO_NUMBER], set[FMU_NO_NUMBER];
} Fmi2;

typedef struct Fmi3 {
    void *(*instantiate_exchange)(const char *name, const char *token, const char *resources,
                                  bool visible, bool logging, void *environment, Fmi3Log log);
    void *(*instantiate_cosimulation)(const char *name, const char *token, const char *resources,
                                      bool visible, bool logging, bool uses_event_mode,
                                      bool allows_early_return, const uint32_t *intermediate,
                                      size_t intermediate_count, void *environment, Fmi3Log log,
                                      void (*intermediate_update)(void));
    int (*enter_initialization)(void *instance, bool has_tolerance, double tolerance, double start,
                                bool has_stop, double stop);
    int (*update_discrete_states)(void *instance, bool *again, bool *terminate,
                                  bool *nominals_changed, bool *states_changed, bool *has_next_time,
                                  double *next_time);
    int (*completed_step)(void *instance, bool never_set_back, bool *event, bool *terminate);
    int (*do_step)(void *instance, double time, double step, bool never_set_back, bool *event,
                   bool *terminate, bool *returned_early, double *reached);
    Fmi3Transfer get[FMU_NO_NUMBER], set[FMU_NO_NUMBER];
} Fmi3;

#endif
