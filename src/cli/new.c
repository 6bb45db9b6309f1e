// sweep new NAME [--from EXAMPLE]: a study to start from. No existing file is ever replaced.
#include "base/file.h"
#include "cli/command.h"
#include "cli/examples.h"
#include "report/fmu/listing.h"
#include "syntax/source.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char STARTER[] =
    "# A damped oscillator: replace it with your own system. 'man sweep' lists the sections.\n"
    "\n"
    "[study]\n"
    "title = Ringing of a mass on a spring\n"
    "stop = 10 s\n"
    "\n"
    "[parameters]\n"
    "m = 1 kg            # mass\n"
    "k = 40 N/m          # stiffness\n"
    "c = 0.2 N*s/m       # damping\n"
    "x0 = 50 mm          # displacement at release\n"
    "\n"
    "[equations]\n"
    "m*x'' + c*x' + k*x = 0\n"
    "\n"
    "[initial]\n"
    "x = x0\n"
    "\n"
    "# What to vary: one run for each combination.\n"
    "[sweep]\n"
    "k = linspace(20 N/m, 200 N/m, 19)\n"
    "m = 0.5 kg, 1 kg, 2 kg\n"
    "\n"
    "# What to record of each run.\n"
    "[measure]\n"
    "top_speed [m/s] = max(abs(x'))\n"
    "late_swing [mm] = max(abs(x), from = 8 [s])\n"
    "\n"
    "# What must hold in every run.\n"
    "[check]\n"
    "dies_down = late_swing < 0.7*x0\n"
    "energy_balance = conserved(m*x'^2/2 + k*x^2/2 + integral(c*x'^2))\n";

typedef struct NewFile {
    const char *path;
    const char *text;
} NewFile;

typedef struct Plan {
    Arena arena;
    Diagnostics diag;
    NewFile *files; // the study comes last
    int file_count;
} Plan;

static bool exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

// A model or table that an earlier study brought along is shared, unless it has been changed.
static void plan_file(Plan *plan, const char *path, const char *text) {
    if (!exists(path)) {
        *ARENA_PUSH(&plan->arena, plan->files, plan->file_count) = (NewFile){path, text};
        return;
    }
    const Source *there = source_read(&plan->arena, path, (Span){0}, &plan->diag);
    if (there && strcmp(there->text, text) != 0) {
        diag_error(&plan->diag, (Span){0},
                   "the example needs its own '%s', and yours differs; use another folder", path);
    }
}

// Copies each file that a word of the example names, such as models/pendulum.ini. A file from
// above the example's folder goes below the copy's, where the user expects new files.
static void plan_copy(Plan *plan, const char *from, const char *to) {
    const Source *source = source_read(&plan->arena, from, (Span){0}, &plan->diag);
    if (!source) return;
    const bool is_table = strcmp(from + strlen(from) - strlen(".ini"), ".ini") != 0;
    Text copy = {0};
    for (const char *at = source->text; *at && !is_table;) {
        const size_t gap = strspn(at, " =,\n");
        const char *word = arena_string(&plan->arena, at + gap, strcspn(at + gap, " =,\n"));
        text_add_bytes(&copy, at, gap);
        at += gap + strlen(word);
        const char *named = path_beside(&plan->arena, from, word);
        const char *line = at;
        while (line > source->text && line[-1] != '\n')
            line--;
        if (*line != '#' && (strstr(word, ".ini") || strstr(word, ".csv")) && exists(named)) {
            if (strncmp(word, "../", 3) == 0) word += 3;
            plan_copy(plan, named, path_beside(&plan->arena, to, word));
        }
        text_add(&copy, word);
    }
    plan_file(plan, to,
              is_table ? source->text : arena_string(&plan->arena, copy.data, copy.length));
    text_free(&copy);
}

// The way from the study's folder to a file that was named from the present one.
static const char *path_from(Plan *plan, const char *study, const char *path) {
    const char *folder = path_beside(&plan->arena, study, ".");
    char from[PATH_MAX];
    char to[PATH_MAX];
    if (path[0] == '/' || !strchr(study, '/') || !file_make_folders(folder, &plan->diag) ||
        !realpath(folder, from) || !realpath(path, to))
        return path;
    const char *inside = arena_printf(&plan->arena, "%s/", strcmp(from, "/") == 0 ? "" : from);
    size_t common = 0;
    for (size_t at = 0; inside[at] && inside[at] == to[at]; at++) {
        if (to[at] == '/') common = at + 1;
    }
    const char *way = arena_printf(&plan->arena, "%s", to + common);
    for (const char *at = strchr(inside + common, '/'); at; at = strchr(at + 1, '/')) {
        way = arena_printf(&plan->arena, "../%s", way);
    }
    return way;
}

static void plan_fmu_study(Plan *plan, const char *from, const char *to) {
    const Fmu *fmu = fmu_read(&plan->arena, from, (Span){0}, &plan->diag);
    if (!fmu) return;
    Text text = {0};
    fmu_write_study(fmu, path_from(plan, to, from), &text);
    plan_file(plan, to, text_keep(&text, &plan->arena));
}

static const char *study_path(Plan *plan, const char *name) {
    const size_t length = strlen(name);
    if (length == 0 || name[length - 1] == '/') {
        diag_error(&plan->diag, (Span){0}, "'%s' names no file; try: sweep new my_study", name);
        return NULL;
    }
    const bool complete = length > 4 && strcasecmp(name + length - 4, ".ini") == 0;
    const char *path = complete ? name : arena_printf(&plan->arena, "%s.ini", name);
    if (!exists(path)) return path;
    diag_error(&plan->diag, (Span){0}, "'%s' already exists; choose another name", path);
    return NULL;
}

static void carry_out(Plan *plan) {
    for (int i = 0; i < plan->file_count && plan->diag.errors == 0; i++) {
        const NewFile *file = &plan->files[i];
        if (file_make_folders(path_beside(&plan->arena, file->path, "."), &plan->diag) &&
            file_write(file->path, file->text, strlen(file->text), &plan->diag)) {
            printf("Wrote %s\n", file->path);
        }
    }
}

ExitStatus command_new(const Arguments *arguments) {
    Plan plan = {0};
    const char *path = study_path(&plan, arguments->operands[0]);
    const bool of_fmu = arguments->from && is_fmu_path(arguments->from);
    if (path && of_fmu) {
        plan_fmu_study(&plan, arguments->from, path);
    } else if (path && arguments->from) {
        const char *example = example_find(&plan.arena, arguments->from, &plan.diag);
        if (example) plan_copy(&plan, example, path);
    } else if (path) {
        plan_file(&plan, path, STARTER);
    }
    carry_out(&plan);
    if (plan.diag.errors == 0) {
        printf("Run it with: sweep %s%s\n",
               quote_study_arguments(path, &(Overrides){0}, &plan.arena),
               of_fmu ? " --allow-fmu" : "");
    }
    const ExitStatus status = print_diagnostics(&plan.diag);
    diag_free(&plan.diag);
    arena_free(&plan.arena);
    return status;
}
