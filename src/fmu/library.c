#include "fmu/library.h"

#include <dlfcn.h>
#include <fenv.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXCHANGE = 1U << FMU_EXCHANGE, STEPS = 1U << FMU_COSIMULATION, BOTH = EXCHANGE | STEPS };

typedef struct FmiFunction {
    const char *name;
    size_t field;
    unsigned needed_by; // a bit for each interface
} FmiFunction;

#define AT(field) offsetof(FmuLibrary, field)

static const FmiFunction COMMON[] = {
    {"FreeInstance", AT(common.free_instance), BOTH},
    {"ExitInitializationMode", AT(common.exit_initialization), BOTH},
    {"Terminate", AT(common.terminate), BOTH},
    {"EnterEventMode", AT(common.enter_event_mode), EXCHANGE},
    {"EnterContinuousTimeMode", AT(common.enter_continuous_mode), EXCHANGE},
    {"SetTime", AT(common.set_time), EXCHANGE},
    {"SetContinuousStates", AT(common.set_states), EXCHANGE},
    {"GetContinuousStates", AT(common.get_states), EXCHANGE},
    {"GetEventIndicators", AT(common.get_indicators), EXCHANGE},
    {0},
};

static const FmiFunction OF_FMI2[] = {
    {"Instantiate", AT(two.instantiate), BOTH},
    {"SetupExperiment", AT(two.setup_experiment), BOTH},
    {"EnterInitializationMode", AT(two.enter_initialization), BOTH},
    {"GetDerivatives", AT(common.get_derivatives), EXCHANGE},
    {"NewDiscreteStates", AT(two.new_discrete_states), EXCHANGE},
    {"CompletedIntegratorStep", AT(two.completed_step), EXCHANGE},
    {"DoStep", AT(two.do_step), STEPS},
    {"GetRealStatus", AT(two.get_real_status), 0},
    {"GetBooleanStatus", AT(two.get_boolean_status), 0},
    {"GetReal", AT(two.get[FMU_FLOAT64]), 0},
    {"SetReal", AT(two.set[FMU_FLOAT64]), 0},
    {"GetInteger", AT(two.get[FMU_INT32]), 0},
    {"SetInteger", AT(two.set[FMU_INT32]), 0},
    {"GetBoolean", AT(two.get[FMU_BOOLEAN]), 0},
    {"SetBoolean", AT(two.set[FMU_BOOLEAN]), 0},
    {0},
};

static const FmiFunction OF_FMI3[] = {
    {"InstantiateModelExchange", AT(three.instantiate_exchange), EXCHANGE},
    {"InstantiateCoSimulation", AT(three.instantiate_cosimulation), STEPS},
    {"EnterInitializationMode", AT(three.enter_initialization), BOTH},
    {"GetContinuousStateDerivatives", AT(common.get_derivatives), EXCHANGE},
    {"UpdateDiscreteStates", AT(three.update_discrete_states), EXCHANGE},
    {"CompletedIntegratorStep", AT(three.completed_step), EXCHANGE},
    {"DoStep", AT(three.do_step), STEPS},
    {0},
};

static bool find_function(const FmuLibrary *library, int version, const char *verb,
                          const char *noun, void *field) {
    char name[64];
    snprintf(name, sizeof name, "fmi%d%s%s", version, verb, noun);
    const void *address = dlsym(library->handle, name);
    memcpy(field, &address, sizeof address);
    return address != NULL;
}

static bool find_functions(FmuLibrary *library, int version, FmuInterface interface,
                           const FmiFunction *function, Text *note) {
    for (; function->name; function++) {
        if (find_function(library, version, function->name, "",
                          (char *)library + function->field) ||
            !(function->needed_by >> (unsigned)interface & 1U))
            continue;
        text_printf(note, "its binary lacks the function fmi%d%s", version, function->name);
        return false;
    }
    return true;
}

// Copies the writable segments of all binaries in the FMU's folder, or compares them with the copy.
typedef struct StaticsWalk {
    FmuLibrary *library;
    bool compares, differs;
    size_t done; // words
} StaticsWalk;

// The gaps that a sanitizer leaves between an FMU's variables are not its to report.
__attribute__((no_sanitize("address"))) static void
walk_segment(StaticsWalk *walk, const uint64_t *words, size_t count) {
    Text *statics = &walk->library->statics;
    if (!walk->compares) {
        text_reserve(statics, count * sizeof *words);
        statics->length += count * sizeof *words;
    }
    // A run may have loaded one more.
    walk->differs |= (walk->done + count) * sizeof *words > statics->length;
    if (walk->differs) return;
    uint64_t *copy = (uint64_t *)(void *)statics->data + walk->done;
    uint64_t changes = 0;
    for (size_t i = 0; i < count; i++) {
        if (!walk->compares) copy[i] = words[i];
        changes |= copy[i] ^ words[i];
    }
    walk->differs = changes != 0;
    walk->done += count;
}

// A thread's own variables start as the segment has them, and then zeros.
static bool thread_has_written(const unsigned char *own, const unsigned char *first,
                               const ElfW(Phdr) * segment) {
    for (size_t i = 0; own && i < segment->p_memsz; i++) {
        if (own[i] != (i < segment->p_filesz ? first[i] : 0)) return true;
    }
    return false;
}

static int is_of_fmu(struct dl_phdr_info *object, size_t size, void *library) {
    (void)size;
    const char *folder = ((const FmuLibrary *)library)->folder;
    return strncmp(object->dlpi_name, folder, strlen(folder)) == 0;
}

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers
static int walk_object(struct dl_phdr_info *object, size_t size, void *context) {
    StaticsWalk *walk = context;
    if (!is_of_fmu(object, size, walk->library)) return 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const uintptr_t begin = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_TLS && walk->compares)
            walk->differs |= thread_has_written(object->dlpi_tls_data, (void *)begin, segment);
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
        const uintptr_t first = begin / sizeof(uint64_t);
        walk_segment(walk, (const uint64_t *)(first * sizeof(uint64_t)),
                     (begin + segment->p_memsz + sizeof(uint64_t) - 1) / sizeof(uint64_t) - first);
    }
    return 0;
}
// NOLINTEND(performance-no-int-to-ptr)

static bool statics_differ(FmuLibrary *library, bool compares) {
    StaticsWalk walk = {library, .compares = compares};
    if (!compares) text_clear(&library->statics);
    dl_iterate_phdr(walk_object, &walk);
    return walk.differs;
}

// What an FMU shares with its process, as a new process has it.
static void reset_shared_state(void) {
    fesetenv(FE_DFL_ENV);
    srandom(1); // also that of rand
    seed48((unsigned short[3]){0});
}

bool fmu_library_load(FmuLibrary *library, const Fmu *fmu, FmuInterface interface, Text *note) {
    if (library->handle) return true;
    Text path = {0};
    text_printf(&path, "%s/%s", fmu->folder.path, fmu->binaries[interface]);
    library->handle = dlopen(path.data, RTLD_NOW | RTLD_LOCAL);
    text_free(&path);
    if (!library->handle) {
        text_printf(note, "its binary cannot be loaded: %s", dlerror());
        return false;
    }
    library->folder = fmu->folder.path;
    // Loading may change the arithmetic, or seed, and not every run begins with it.
    reset_shared_state();
    if (!library->is_untidy) statics_differ(library, false);
    const int version = fmu->description.version;
    for (int type = 0; version == 3 && type < FMU_NO_NUMBER; type++) {
        find_function(library, 3, "Get", FMU_TYPE_NAMES[type], (void *)&library->three.get[type]);
        find_function(library, 3, "Set", FMU_TYPE_NAMES[type], (void *)&library->three.set[type]);
    }
    return find_functions(library, version, interface, version == 2 ? OF_FMI2 : OF_FMI3, note) &&
           find_functions(library, version, interface, COMMON, note);
}

bool fmu_library_forget_run(FmuLibrary *library) {
    if (!library->handle) return true;
    library->is_untidy = library->is_untidy || statics_differ(library, true);
    if (library->is_untidy) {
        text_free(&library->statics);
        dlclose(library->handle);
        library->handle = NULL;
    }
    reset_shared_state();
    return library->handle || !dl_iterate_phdr(is_of_fmu, library);
}
