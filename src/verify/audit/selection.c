#include "verify/audit/selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Candidates {
    uint64_t *runs;
    size_t count;
} Candidates;

static void propose(Candidates *candidates, uint64_t run, Arena *arena) {
    if (run > 0) *ARENA_PUSH(arena, candidates->runs, candidates->count) = run;
}

// Reorders so that every beginning of the list is spread over the whole, by golden-ratio strides.
static Candidates spread(Candidates all, size_t wanted, Arena *arena) {
    Candidates picked = {0};
    for (size_t i = 0; i < wanted && i < all.count; i++) {
        size_t at = (size_t)(fmod(0.5 + 0.6180339887498949 * (double)i, 1) * (double)all.count);
        while (all.runs[at] == 0)
            at = (at + 1) % all.count;
        propose(&picked, all.runs[at], arena);
        all.runs[at] = 0;
    }
    return picked;
}

static int by_margin(const void *left, const void *right) {
    const double a = fabs(((const CheckStatistics *)left)->worst.margin);
    const double b = fabs(((const CheckStatistics *)right)->worst.margin);
    if (isnan(a) || isnan(b)) return !!isnan(a) - !!isnan(b);
    return (a > b) - (a < b);
}

static Candidates nearest_to_failing(const Statistics *statistics, Arena *arena) {
    const size_t count = (size_t)statistics->design->study->check_count;
    CheckStatistics *checks = arena_copy(arena, statistics->checks, count, sizeof *checks);
    qsort(checks, count, sizeof *checks, by_margin);
    Candidates candidates = {0};
    for (size_t c = 0; c < count; c++)
        propose(&candidates, checks[c].worst_run, arena);
    return candidates;
}

static bool differs(const Row *row, const Row *other) {
    return other && other->solved &&
           (row->outcome != other->outcome || row->status != other->status);
}

static bool borders_a_change(const Statistics *statistics, const Row *row) {
    const Design *design = statistics->design;
    const KeptRows *kept = &statistics->drawn;
    // A thinned grid or a sample has no exact neighbours, so the next row stands in.
    if (kept->count < statistics->runs || design->sampled_count > 0) {
        return row + 1 < kept->rows + kept->count && differs(row, row + 1);
    }
    for (int e = 0; e < design->extent_count; e++) {
        const Extent *extent = &design->extents[e];
        const uint64_t place = design_place(design, row->run, e);
        if (place > 0 && differs(row, row - extent->stride)) return true;
        if (place + 1 < extent->count && differs(row, row + extent->stride)) return true;
    }
    return false;
}

static Candidates next_to_a_change(const Findings *findings, size_t wanted, Arena *arena) {
    Candidates all = {0};
    if (findings->outcome_count < 2 && findings->failed_runs == 0) return all;
    const KeptRows *kept = &findings->statistics->drawn;
    for (size_t i = 0; i < kept->count; i++) {
        const Row *row = &kept->rows[i];
        if (row->solved && borders_a_change(findings->statistics, row)) {
            propose(&all, row->run, arena);
        }
    }
    return spread(all, wanted, arena);
}

static Candidates extremes(const Statistics *statistics, Arena *arena) {
    const Study *study = statistics->design->study;
    Candidates candidates = {0};
    propose(&candidates, statistics->runs, arena);
    propose(&candidates, 1, arena);
    for (int i = 0; i < study->measure_count + study->axis_count; i++) {
        const ColumnStatistics *column = i < study->measure_count
                                             ? &statistics->measures[i]
                                             : &statistics->axes[i - study->measure_count];
        propose(&candidates, column->max_run, arena);
        propose(&candidates, column->min_run, arena);
    }
    return candidates;
}

static Candidates anywhere(const Statistics *statistics, size_t wanted, Arena *arena) {
    const KeptRows *kept = &statistics->sample;
    const bool beyond_sample = wanted > kept->count;
    const size_t count = beyond_sample ? statistics->runs : kept->count;
    Candidates all = {ARENA_NEW(arena, uint64_t, count), 0};
    for (size_t i = 0; i < count; i++) {
        if (beyond_sample) {
            all.runs[all.count++] = i + 1;
        } else if (kept->rows[i].solved) {
            all.runs[all.count++] = kept->rows[i].run;
        }
    }
    return spread(all, wanted, arena);
}

// `taken` holds the numbers of the selected runs, in order. False after a fault.
static bool take(Verifier *verifier, KeptRows *selected, uint64_t *taken, uint64_t run) {
    size_t at = selected->count;
    while (at > 0 && taken[at - 1] > run)
        at--;
    if (at > 0 && taken[at - 1] == run) return true;
    const Row *row = kept_row(&verifier->findings->statistics->sample, run);
    if (!row) row = rows_get(verifier->request->rows, run, verifier->arena, verifier->diag);
    if (!row) return false;
    if (!row->solved) return true;
    memmove(taken + at + 1, taken + at, (selected->count - at) * sizeof *taken);
    taken[at] = run;
    selected->rows[selected->count++] = *row;
    return true;
}

bool select_runs(Verifier *verifier, size_t wanted, KeptRows *selected) {
    const Statistics *statistics = verifier->findings->statistics;
    if (wanted > statistics->runs) wanted = statistics->runs;
    *selected = (KeptRows){ARENA_NEW(verifier->arena, Row, wanted), 0};
    Arena scratch = {0};
    enum { KINDS = 4 };
    Candidates kinds[KINDS] = {
        nearest_to_failing(statistics, &scratch),
        next_to_a_change(verifier->findings, wanted, &scratch),
        extremes(statistics, &scratch),
        anywhere(statistics, wanted, &scratch),
    };
    uint64_t *taken = ARENA_NEW(&scratch, uint64_t, wanted);
    bool ok = true;
    for (int turn = 0, idle = 0; ok && selected->count < wanted && idle < KINDS; turn++) {
        Candidates *kind = &kinds[turn % KINDS];
        const size_t before = selected->count;
        for (; ok && kind->count > 0 && selected->count == before; kind->count--) {
            ok = take(verifier, selected, taken, *kind->runs++);
        }
        idle = selected->count == before ? idle + 1 : 0;
    }
    arena_free(&scratch);
    return ok;
}
