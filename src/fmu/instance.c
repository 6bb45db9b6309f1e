#include "fmu/instance.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_EVENT_ROUNDS = 100, LONGEST_MESSAGE = 300 };

static const char INSTANCE_NAME[] = "sweep";

// A note must be the same in every study, so it never names the folder.
static void add_without_folder(Text *note, const char *text, const char *folder) {
    for (const char *at = strstr(text, folder); at; at = strstr(text, folder)) {
        text_add_bytes(note, text, (size_t)(at - text));
        text = at + strlen(folder);
        text += *text == '/';
    }
    text_add(note, text);
}

void fmu_fail(FmuInstance *instance, const char *format, ...) {
    if (fmu_failed(instance)) return;
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    add_without_folder(&instance->failure, arena_vprintf(&arena, format, arguments),
                       instance->fmu->folder.path);
    va_end(arguments);
    arena_free(&arena);
}

static void fail_in(FmuInstance *instance, const char *verb, const char *function) {
    fmu_fail(instance, "the FMU %s in fmi%d%s at t = %.9g%s%s", verb,
             instance->fmu->description.version, function, instance->time,
             instance->logged.length > 0 ? ": " : "", text_string(&instance->logged));
}

bool fmu_check(FmuInstance *instance, int status, const char *function) {
    if (status == FMI_OK || status == FMI_WARNING) {
        instance->logged.length = 0;
        return true;
    }
    fail_in(instance, status == FMI_DISCARD ? "gave up" : "reported an error", function);
    return false;
}

// All complaints of a call are kept while there is room: the first may be only a heading.
static void hear(void *environment, int status, const char *category, const char *message) {
    (void)category;
    FmuInstance *instance = environment;
    if (!instance || !message) return;
    if (instance->is_verbose) fprintf(stderr, "%s: %s\n", instance->fmu->path, message);
    if (status < FMI_DISCARD) return;
    if (instance->logged.length == 0) text_clear(&instance->logged);
    if (instance->logged.length > 0) text_add(&instance->logged, "; ");
    add_without_folder(&instance->logged, message, instance->fmu->folder.path);
    char *words = instance->logged.data;
    size_t length = strnlen(words, LONGEST_MESSAGE);
    while (length > 0 && (((unsigned char)words[length] & 0xC0U) == 0x80U ||
                          isspace((unsigned char)words[length - 1]))) {
        length--;
    }
    words[instance->logged.length = length] = '\0';
    for (; *words; words++) {
        if (iscntrl((unsigned char)*words)) *words = ' ';
    }
}

__attribute__((format(printf, 5, 6))) static void hear_format(void *environment, const char *name,
                                                              int status, const char *category,
                                                              const char *format, ...) {
    (void)name;
    char message[4 * LONGEST_MESSAGE] = "";
    va_list arguments;
    va_start(arguments, format);
    if (format) vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    hear(environment, status, category, message);
}

// FMI 2 takes a URI, and FMI 3 a path with a closing slash.
static void name_resources(FmuInstance *instance) {
    const bool as_uri = instance->fmu->description.version == 2;
    text_clear(&instance->resources);
    text_add(&instance->resources, as_uri ? "file://" : "");
    for (const char *at = instance->fmu->folder.path; *at; at++) {
        if (!as_uri || isalnum((unsigned char)*at) || strchr("/-_.~", *at)) {
            text_add_bytes(&instance->resources, at, 1);
        } else {
            text_printf(&instance->resources, "%%%02X", (unsigned char)*at);
        }
    }
    text_add(&instance->resources, as_uri ? "/resources" : "/resources/");
}

void fmu_load(FmuInstance *instance) {
    if (instance->library.handle || fmu_failed(instance)) return;
    Text note = {0};
    if (!fmu_library_load(&instance->library, instance->fmu, instance->interface, &note))
        fmu_fail(instance, "%s", note.data);
    text_free(&note);
    name_resources(instance);
}

void fmu_instantiate(FmuInstance *instance, double start) {
    fmu_load(instance);
    if (fmu_failed(instance)) return;
    const FmuLibrary *library = &instance->library;
    const char *token = instance->fmu->description.token;
    const char *resources = instance->resources.data;
    const bool logs = instance->is_verbose;
    instance->time = start;
    instance->callbacks = (Fmi2Callbacks){hear_format, calloc, free, NULL, instance};
    if (instance->fmu->description.version == 2) {
        instance->component =
            library->two.instantiate(INSTANCE_NAME, (int)instance->interface, token, resources,
                                     &instance->callbacks, 0, logs);
    } else if (instance->interface == FMU_EXCHANGE) {
        instance->component = library->three.instantiate_exchange(INSTANCE_NAME, token, resources,
                                                                  false, logs, instance, hear);
    } else {
        instance->component =
            library->three.instantiate_cosimulation(INSTANCE_NAME, token, resources, false, logs,
                                                    false, false, NULL, 0, instance, hear, NULL);
    }
    if (!instance->component) fail_in(instance, "made no instance", "Instantiate");
}

void fmu_enter_initialization(FmuInstance *instance, FmuExperiment experiment) {
    if (fmu_failed(instance)) return;
    const FmuLibrary *library = &instance->library;
    const bool has_tolerance = experiment.tolerance > 0;
    const double tolerance = has_tolerance ? experiment.tolerance : 0;
    int status = FMI_OK;
    if (instance->fmu->description.version == 3) {
        status = library->three.enter_initialization(instance->component, has_tolerance, tolerance,
                                                     experiment.start, true, experiment.stop);
    } else if (fmu_check(instance,
                         library->two.setup_experiment(instance->component, has_tolerance,
                                                       tolerance, experiment.start, 1,
                                                       experiment.stop),
                         "SetupExperiment")) {
        status = library->two.enter_initialization(instance->component);
    }
    fmu_check(instance, status, "EnterInitializationMode");
}

static void call(FmuInstance *instance, int (*function)(void *), const char *name) {
    if (!fmu_failed(instance)) fmu_check(instance, function(instance->component), name);
}

void fmu_exit_initialization(FmuInstance *instance) {
    call(instance, instance->library.common.exit_initialization, "ExitInitializationMode");
}

// An FMU that has failed is not even freed: after a fatal error that is forbidden.
bool fmu_free(FmuInstance *instance) {
    if (instance->component) call(instance, instance->library.common.terminate, "Terminate");
    if (instance->component && !fmu_failed(instance))
        instance->library.common.free_instance(instance->component);
    instance->component = NULL;
    return !fmu_failed(instance) && fmu_library_forget_run(&instance->library);
}

void fmu_set_point(FmuInstance *instance, double time, const double *states) {
    const FmiCommon *common = &instance->library.common;
    const size_t count = (size_t)instance->fmu->description.state_count;
    if (fmu_failed(instance)) return;
    instance->time = time;
    if (fmu_check(instance, common->set_time(instance->component, time), "SetTime") && count > 0)
        fmu_check(instance, common->set_states(instance->component, states, count),
                  "SetContinuousStates");
}

static void get_vector(FmuInstance *instance, int (*function)(void *, double *, size_t),
                       const char *name, double *values, int count) {
    if (count == 0) return;
    const int status =
        fmu_failed(instance) ? FMI_ERROR : function(instance->component, values, (size_t)count);
    if (status != FMI_DISCARD && fmu_check(instance, status, name)) return;
    for (int i = 0; i < count; i++) {
        values[i] = NAN;
    }
}

void fmu_get_states(FmuInstance *instance, double *states) {
    get_vector(instance, instance->library.common.get_states, "GetContinuousStates", states,
               instance->fmu->description.state_count);
}

void fmu_get_rates(FmuInstance *instance, double *rates) {
    const FmuDescription *description = &instance->fmu->description;
    get_vector(instance, instance->library.common.get_derivatives,
               description->version == 2 ? "GetDerivatives" : "GetContinuousStateDerivatives",
               rates, description->state_count);
}

void fmu_get_indicators(FmuInstance *instance, double *indicators) {
    get_vector(instance, instance->library.common.get_indicators, "GetEventIndicators", indicators,
               instance->fmu->description.indicator_count);
}

FmuWishes fmu_complete_step(FmuInstance *instance) {
    FmuWishes wishes = {0};
    if (fmu_failed(instance) || !instance->fmu->description.needs_completed_steps) return wishes;
    int status = FMI_OK;
    if (instance->fmu->description.version == 2) {
        int event = 0;
        int terminate = 0;
        status = instance->library.two.completed_step(instance->component, 1, &event, &terminate);
        wishes = (FmuWishes){.event = event, .terminate = terminate};
    } else {
        status = instance->library.three.completed_step(instance->component, true, &wishes.event,
                                                        &wishes.terminate);
    }
    fmu_check(instance, status, "CompletedIntegratorStep");
    return wishes;
}

void fmu_enter_event_mode(FmuInstance *instance) {
    call(instance, instance->library.common.enter_event_mode, "EnterEventMode");
}

static Fmi2EventInfo update_discrete_states(FmuInstance *instance) {
    Fmi2EventInfo info = {0};
    if (instance->fmu->description.version == 2) {
        fmu_check(instance, instance->library.two.new_discrete_states(instance->component, &info),
                  "NewDiscreteStates");
        return info;
    }
    bool flags[5] = {0};
    fmu_check(instance,
              instance->library.three.update_discrete_states(instance->component, &flags[0],
                                                             &flags[1], &flags[2], &flags[3],
                                                             &flags[4], &info.next_time),
              "UpdateDiscreteStates");
    return (Fmi2EventInfo){flags[0], flags[1], flags[2], flags[3], flags[4], info.next_time};
}

FmuWishes fmu_settle_event(FmuInstance *instance) {
    Fmi2EventInfo info = {.again = 1};
    for (int round = 0; info.again && !info.terminate && !fmu_failed(instance); round++) {
        info = update_discrete_states(instance);
        if (round == MOST_EVENT_ROUNDS)
            fmu_fail(instance, "the FMU's event at t = %.9g has not settled after %d rounds",
                     instance->time, round);
    }
    if (!info.terminate)
        call(instance, instance->library.common.enter_continuous_mode, "EnterContinuousTimeMode");
    return (FmuWishes){false, info.terminate, info.has_next_time ? info.next_time : INFINITY};
}

// FMI 2 terminates by discarding the step, and must then be asked why.
static int do_step_of_fmi2(FmuInstance *instance, FmuWishes *wishes) {
    const Fmi2 *two = &instance->library.two;
    const int status =
        two->do_step(instance->component, instance->time, wishes->time - instance->time, 1);
    int terminated = 0;
    if (status != FMI_DISCARD || !two->get_boolean_status || !two->get_real_status ||
        two->get_boolean_status(instance->component, FMI2_TERMINATED, &terminated) > FMI_WARNING ||
        !terminated)
        return status;
    wishes->terminate = true;
    return two->get_real_status(instance->component, FMI2_LAST_SUCCESSFUL_TIME, &wishes->time);
}

FmuWishes fmu_do_step(FmuInstance *instance, double until) {
    FmuWishes wishes = {.time = until};
    if (fmu_failed(instance)) return wishes;
    bool early = false;
    const int status = instance->fmu->description.version == 2
                           ? do_step_of_fmi2(instance, &wishes)
                           : instance->library.three.do_step(
                                 instance->component, instance->time, until - instance->time, true,
                                 &wishes.event, &wishes.terminate, &early, &wishes.time);
    if (!wishes.terminate || status != FMI_DISCARD) fmu_check(instance, status, "DoStep");
    if (early && !wishes.terminate) fail_in(instance, "returned early, unasked,", "DoStep");
    instance->time = wishes.time = wishes.terminate ? fmin(wishes.time, until) : until;
    return wishes;
}
