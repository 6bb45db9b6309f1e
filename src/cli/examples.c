#include "cli/examples.h"

#include "base/file.h"
#include "base/names.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char EXTENSION[] = ".ini";

// Relative to the program, so that an installation can be moved. The second is a build folder's.
static const char *find_folder(Arena *arena) {
    static const char *const PLACES[] = {"../share/sweep/studies", "share/sweep/studies"};
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) return NULL;
    for (size_t i = 0; i < sizeof PLACES / sizeof *PLACES; i++) {
        const char *folder = path_beside(arena, program, PLACES[i]);
        if (access(folder, R_OK) == 0) return folder;
    }
    return NULL;
}

static const char *without_extension(Arena *arena, const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, EXTENSION) == 0 ? arena_string(arena, name, (size_t)(dot - name))
                                              : name;
}

// Ends in NULL.
static const char **list_examples(Arena *arena, const char *folder) {
    struct dirent **entries = NULL;
    const int count = folder ? scandir(folder, &entries, NULL, alphasort) : 0;
    const char **names = ARENA_NEW(arena, const char *, count > 0 ? count + 1 : 1);
    for (int i = 0, found = 0; i < count; i++) {
        const char *name = without_extension(arena, entries[i]->d_name);
        if (name != entries[i]->d_name) names[found++] = name;
        free(entries[i]);
    }
    free(entries);
    return names;
}

const char *example_find(Arena *arena, const char *name, Diagnostics *diag) {
    const char *folder = find_folder(arena);
    const char **names = list_examples(arena, folder);
    if (!names[0]) {
        diag_fault(diag, "the examples are not installed: ../share/sweep/studies is missing "
                         "beside the program's folder");
        return NULL;
    }
    Spelling spelling = {.typed = without_extension(arena, name)};
    if (names_index(names, spelling.typed) >= 0) {
        return arena_printf(arena, "%s/%s%s", folder, spelling.typed, EXTENSION);
    }
    spelling_offer_list(&spelling, names);
    diag_error(diag, (Span){0}, "there is no example '%s'%s\nThe examples are: %s", name,
               spelling_hint(arena, &spelling), names_joined(arena, names));
    return NULL;
}
