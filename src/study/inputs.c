#include "study/inputs.h"

#include <stdlib.h>
#include <string.h>

// Without links and dots, as far as the path exists.
static const char *canonical(const char *path, Arena *arena) {
    char *real = realpath(path, NULL);
    const char *slash = strrchr(path, '/');
    if (real || slash == path || strcmp(path, ".") == 0) {
        path = arena_printf(arena, "%s", real ? real : path);
        free(real);
        return path;
    }
    const char *folder = slash ? arena_string(arena, path, (size_t)(slash - path)) : ".";
    return arena_printf(arena, "%s/%s", canonical(folder, arena), slash ? slash + 1 : path);
}

// What the study reads at `path`, or NULL.
static const char *input_at(const Study *study, const char *path, bool with_baseline) {
    const Verification *plans = &study->verification;
    Arena arena = {0};
    path = canonical(path, &arena);
    const char *role = NULL;
    if (with_baseline && plans->baseline &&
        strcmp(canonical(plans->baseline->path, &arena), path) == 0)
        role = "the study's baseline";
    for (int i = 0; i < plans->trajectory_count; i++) {
        if (strcmp(canonical(plans->trajectories[i].path, &arena), path) == 0)
            role = "a reference trajectory of the study";
    }
    for (int i = 0; i < study->file_count; i++) {
        if (strcmp(canonical(study->files[i].path, &arena), path) == 0)
            role = "an input of the study";
    }
    arena_free(&arena);
    return role;
}

bool study_allows_output(const Study *study, const char *path, Diagnostics *diag) {
    const char *role = input_at(study, path, true);
    return !role || diag_error(diag, (Span){0},
                               "'%s' is %s, and the output would replace it; keep it in another "
                               "place, or choose another folder with --out",
                               path, role);
}

bool study_allows_recording(const Study *study, Diagnostics *diag) {
    const BaselinePlan *baseline = study->verification.baseline;
    const char *role = baseline ? input_at(study, baseline->path, false) : NULL;
    return !role || diag_error(diag, (Span){0},
                               "'%s' is %s, and --record would replace it; give [baseline] a file "
                               "of its own",
                               baseline->path, role);
}
