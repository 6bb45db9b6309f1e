#include "fmu/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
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

// Copies the binary's writable segments, or compares them with the copy.
typedef struct StaticsWalk {
    const struct link_map *map;
    Text *copy;
    bool compares, differs;
} StaticsWalk;

// The gaps that a sanitizer leaves between an FMU's variables are not its to report.
__attribute__((no_sanitize("address"))) static void
walk_segment(StaticsWalk *walk, const uint64_t *words, size_t count, size_t *done) {
    if (!walk->compares) {
        text_reserve(walk->copy, count * sizeof *words);
        walk->copy->length += count * sizeof *words;
    }
    uint64_t *copy = (uint64_t *)(void *)walk->copy->data + *done;
    uint64_t changes = 0;
    for (size_t i = 0; i < count; i++) {
        if (!walk->compares) copy[i] = words[i];
        changes |= copy[i] ^ words[i];
    }
    walk->differs = walk->differs || changes != 0;
    *done += count;
}

static int walk_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    StaticsWalk *walk = context;
    if (object->dlpi_addr != walk->map->l_addr) return 0;
    size_t done = 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
        const uintptr_t first = (object->dlpi_addr + segment->p_vaddr) / sizeof(uint64_t);
        const uintptr_t end = object->dlpi_addr + segment->p_vaddr + segment->p_memsz;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
        walk_segment(walk, (const uint64_t *)(first * sizeof(uint64_t)),
                     (end + sizeof(uint64_t) - 1) / sizeof(uint64_t) - first, &done);
    }
    return 1;
}

static const struct link_map *map_of(const FmuLibrary *library) {
    const struct link_map *map = NULL;
    dlinfo(library->handle, RTLD_DI_LINKMAP, (void *)&map);
    return map;
}

static bool statics_differ(FmuLibrary *library, bool compares) {
    StaticsWalk walk = {map_of(library), .copy = &library->statics, .compares = compares};
    if (!compares) text_clear(walk.copy);
    dl_iterate_phdr(walk_object, &walk);
    return walk.differs;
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
    if (!library->is_untidy) return true;
    text_free(&library->statics);
    Text path = {0};
    text_add(&path, map_of(library)->l_name);
    dlclose(library->handle);
    library->handle = NULL;
    const bool gone = !dlopen(path.data, RTLD_NOW | RTLD_NOLOAD);
    text_free(&path);
    return gone;
}
