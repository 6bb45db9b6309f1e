#include "run/selection.h"

#include "base/count.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// 0 if there is no number.
static uint64_t read_run(const char **text) {
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text)) return 0;
    char *end = NULL;
    const uint64_t run = strtoull(*text, &end, 10);
    *text = end + strspn(end, " ");
    return run;
}

static int by_first(const void *left, const void *right) {
    const RunRange *a = left;
    const RunRange *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static void join_ranges(RunSelection *list) {
    qsort(list->ranges, (size_t)list->range_count, sizeof(RunRange), by_first);
    uint64_t next = 1;
    int count = 0;
    for (int i = 0; i < list->range_count; i++) {
        const uint64_t first = list->ranges[i].first > next ? list->ranges[i].first : next;
        const uint64_t end = list->ranges[i].first + list->ranges[i].count;
        if (end <= first) continue;
        list->ranges[count++] = (RunRange){first, end - first};
        list->run_count += end - first;
        next = end;
    }
    list->range_count = count;
}

bool selection_read(const char *text, uint64_t last, RunSelection *list, Arena *arena,
                    Diagnostics *diag) {
    *list = (RunSelection){0};
    const char *at = strcmp(text, "all") == 0 ? arena_printf(arena, "1-%" PRIu64, last) : text;
    do {
        const uint64_t first = read_run(&at);
        uint64_t end = first;
        if (*at == '-' || *at == ':' || strncmp(at, "..", 2) == 0) {
            at += *at == '.' ? 2 : 1;
            end = read_run(&at);
        }
        if (first == 0 || end < first || (*at != ',' && *at != '\0')) {
            return diag_error(diag, (Span){0},
                              "--run needs a whole number from 1, a list such as 1,4,10-20, or "
                              "'all', not '%s'",
                              text);
        }
        if (end > last) {
            return diag_error(diag, (Span){0}, "there is no run %" PRIu64 ": the study has %s", end,
                              counted(arena, last, "run"));
        }
        *ARENA_PUSH(arena, list->ranges, list->range_count) = (RunRange){first, end - first + 1};
    } while (*at++ == ',');
    join_ranges(list);
    return true;
}

uint64_t selection_at(const RunSelection *list, uint64_t place) {
    const RunRange *range = list->ranges;
    for (; place >= range->count; range++)
        place -= range->count;
    return range->first + place;
}
