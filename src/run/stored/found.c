#include "run/stored/found.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// These, and the remarks below, are the first release's, whatever later ones do.
static const double BOUNDARY_OF_RANGE = 0x1p-20;
static const double BOUNDARY_OF_VALUE = 1e-4;
static const double OPTIMUM_OF_RANGE = 3e-7;
static const double OPTIMUM_OF_VALUE = 1e-5;

double search_resolution(const Axis *axis, double value) {
    const double range = fabs(axis->b - axis->a);
    return axis->kind == AXIS_BOUNDARY
               ? fmin(BOUNDARY_OF_RANGE * range, BOUNDARY_OF_VALUE * fabs(value))
               : fmin(OPTIMUM_OF_RANGE * range, OPTIMUM_OF_VALUE * fabs(value));
}

static const char *remark_on(const char *note, const char *before, const Axis *axis,
                             const char *after) {
    Arena scratch = {0};
    const char *at = strstr(note, arena_printf(&scratch, "%s%s%s", before, axis->name, after));
    arena_free(&scratch);
    return at;
}

static SearchVerdict verdict_of(const Axis *axis, double value, const char *note) {
    if (!isnan(value))
        return remark_on(note, "the best ", axis, " is at an end") ? SEARCH_AT_END : SEARCH_FOUND;
    if (remark_on(note, "no best ", axis, ": the formula")) return SEARCH_FLAT;
    if (remark_on(note, "no best ", axis, ": no point")) return SEARCH_NEVER;
    if (remark_on(note, "the search for ", axis, " did not settle")) return SEARCH_UNSETTLED;
    const char *unchanged = remark_on(note, "no boundary in ", axis, ":");
    if (!unchanged) return SEARCH_BLOCKED;
    return strstr(unchanged, " is true throughout") ? SEARCH_ALWAYS : SEARCH_NEVER;
}

// The number that ends at `end`, or 1 without one.
static int count_before(const char *note, const char *end) {
    if (!end) return 1;
    while (end > note && end[-1] >= '0' && end[-1] <= '9')
        end--;
    return (int)strtol(end, NULL, 10);
}

SearchResult search_from_row(const Axis *axis, double value, const char *note) {
    const char *several = strstr(note, " local optima seen");
    if (!several) several = strstr(note, " optima seen");
    if (axis->kind == AXIS_BOUNDARY) several = remark_on(note, " changes seen in ", axis, ",");
    return (SearchResult){.verdict = verdict_of(axis, value, note),
                          .seen = isnan(value) ? 0 : count_before(note, several),
                          .low = value,
                          .high = value + search_resolution(axis, value),
                          .objective = NAN};
}
