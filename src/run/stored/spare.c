// What judging again would take out of results.csv, and could not bring back.
#include "run/stored/stored.h"

#include "base/names.h"
#include "results/csv.h"
#include "run/stored/saved.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The cells of a header line as sweep writes it, without their quotes, up to a NULL.
static char **headings_of(const char *line, Arena *arena) {
    char **headings = NULL;
    int count = 0;
    do {
        size_t length = 0;
        for (bool quoted = false; line[length] && (quoted || !strchr(",\r\n", line[length]));)
            quoted ^= line[length++] == '"';
        const size_t quote = length > 1 && *line == '"';
        *ARENA_PUSH(arena, headings, count) = arena_string(arena, line + quote, length - 2 * quote);
        line += length;
    } while (*line++ == ',');
    (void)ARENA_PUSH(arena, headings, count);
    return headings;
}

static char **stored_headings(Job *job) {
    FILE *file = fopen(folder_path_of(job->folder, "results.csv"), "re");
    if (!file) return NULL;
    char *line = NULL;
    size_t capacity = 0;
    char **headings = getline(&line, &capacity, file) > 0 ? headings_of(line, &job->arena) : NULL;
    free(line);
    fclose(file);
    return headings;
}

static NameMap new_headings(Job *job) {
    NameMap headings = {0};
    Text header = {0};
    csv_add_header(&header, job->study);
    for (char **heading = headings_of(header.data, &job->arena); *heading; heading++)
        names_put(&job->arena, &headings, *heading, job);
    text_free(&header);
    return headings;
}

// The names of the measures' and checks' columns that sweep wrote last.
static NameMap judged_columns(const cJSON *summary, Arena *arena) {
    NameMap names = {0};
    cJSON *item = NULL;
    cJSON_ArrayForEach(item, member(summary, "measures")) {
        if (item->string) names_put(arena, &names, item->string, item);
    }
    cJSON_ArrayForEach(item, member(summary, "checks"))
        names_put(arena, &names, arena_printf(arena, "check:%s", member_text(item, "name")), item);
    return names;
}

// A condition without a call is made of other columns, and so can be judged anew.
static bool loses_verdicts(const Study *study, const char *condition) {
    for (int c = 0; c < study->check_count; c++) {
        if (strcmp(study->checks[c].text, condition) == 0) return false;
    }
    return strchr(condition, '(') != NULL;
}

void spare_lost_columns(Job *job, const cJSON *summary, bool has_archive) {
    // Without results.bin, the table is of use only with the summary that has its conditions.
    static const char *const TABLE[] = {"results.csv", NULL};
    static const char *const BOTH[] = {"results.csv", "summary.json", NULL};
    Arena *arena = &job->arena;
    const NameMap kept = new_headings(job);
    const NameMap judged = judged_columns(summary, arena);
    for (char **heading = stored_headings(job); heading && *heading; heading++) {
        const char *unit = strstr(*heading, " [");
        const cJSON *own = names_find(
            &judged, unit ? arena_string(arena, *heading, (size_t)(unit - *heading)) : *heading);
        if (own && has_archive) continue;
        if (names_find(&kept, *heading) &&
            !loses_verdicts(job->study, member_text(own, "condition")))
            continue;
        job->folder->spared = has_archive ? TABLE : BOTH;
        job->folder->why_spared =
            arena_printf(arena, "is needed to get back the column '%s'", *heading);
        return;
    }
}
