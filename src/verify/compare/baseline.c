#include "verify/compare/baseline.h"

#include "verify/compare/matcher.h"
#include "verify/compare/reference.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

// Runs that differ from the baseline in one way, and the one to show.
typedef struct Difference {
    uint64_t count;
    uint64_t run;
    size_t stored_row;
    double excess; // in allowances; infinite where one side has no number
} Difference;

// An axis or a measure, and its column of the file.
typedef struct Compared {
    const char *name;
    const Unit *unit;
    Allowance allowance;
    const SheetColumn *column; // NULL if it is not compared
    const double *stored;      // in `unit`
    int search;                // its place in Row.searches, or -1
    Difference moved;
} Compared;

struct Baseline {
    Verifier *verifier;
    Comparison result;
    Text recording;
    const Sheet *sheet;
    Compared *columns; // the axes, then the measures
    int column_count;
    const SheetColumn *outcomes;
    Matcher *matcher; // NULL if the runs cannot be matched
    double *key;
    Difference absent, unsolved, outcome_changed;
    uint64_t compared;
    double largest_share; // of an allowance
};

static bool is_key(const Baseline *baseline, int column) {
    return column < baseline->verifier->study->axis_count && baseline->columns[column].search < 0;
}

static void list_columns(Baseline *baseline) {
    const Study *study = baseline->verifier->study;
    const Design *design = baseline->verifier->design;
    const BaselinePlan *plan = study->verification.baseline;
    baseline->column_count = study->axis_count + study->measure_count;
    Compared *next = ARENA_NEW(baseline->verifier->arena, Compared, baseline->column_count);
    baseline->columns = next;
    for (int a = 0; a < study->axis_count; a++) {
        *next++ =
            (Compared){study->axes[a].name, &study->axes[a].unit, plan->axes[a], .search = -1};
    }
    for (int m = 0; m < study->measure_count; m++) {
        const Measure *measure = &study->measures[m];
        *next++ = (Compared){measure->name, &measure->unit, plan->measures[m], .search = -1};
    }
    for (int s = 0; s < design->searched_count; s++)
        baseline->columns[design->searched[s]].search = s;
}

// A column without a unit is SI, as it was if it was recorded before the study gave it one.
static void attach(Baseline *baseline, Compared *compared, const SheetColumn *column) {
    Arena *arena = baseline->verifier->arena;
    Unit unit;
    if (!reference_unit(&baseline->result, column, compared->unit, &UNIT_NONE, &unit, arena))
        return;
    compared->column = column;
    compared->stored = column->numbers;
    if (unit.factor == compared->unit->factor && unit.offset == compared->unit->offset) return;
    double *converted = ARENA_NEW(arena, double, baseline->sheet->row_count);
    for (size_t r = 0; r < baseline->sheet->row_count; r++) {
        converted[r] = unit_from_si(compared->unit, unit_to_si(&unit, column->numbers[r]));
    }
    compared->stored = converted;
}

// A whole results.csv serves as a baseline too.
static bool is_bookkeeping(const char *name) {
    return strcmp(name, "run") == 0 || strcmp(name, "case") == 0 || strcmp(name, "status") == 0 ||
           strcmp(name, "note") == 0 || strncmp(name, "check:", strlen("check:")) == 0;
}

static void attach_columns(Baseline *baseline) {
    const Sheet *sheet = baseline->sheet;
    for (int i = 0; i < sheet->column_count; i++) {
        const SheetColumn *column = &sheet->columns[i];
        int c = 0;
        while (c < baseline->column_count && strcmp(baseline->columns[c].name, column->name) != 0)
            c++;
        if (c < baseline->column_count) {
            attach(baseline, &baseline->columns[c], column);
        } else if (strcmp(column->name, "outcome") == 0) {
            baseline->outcomes = column;
        } else if (!is_bookkeeping(column->name)) {
            comparison_fail(&baseline->result, baseline->verifier->arena,
                            "'%s' is in %s, but the study neither measures nor sweeps it",
                            column->name, sheet->path);
        }
    }
}

static void read_baseline_file(Baseline *baseline) {
    Arena *arena = baseline->verifier->arena;
    Comparison *result = &baseline->result;
    if (access(result->path, F_OK) != 0) {
        comparison_fail(result, arena, "%s is missing; --record writes it", result->path);
        return;
    }
    baseline->sheet =
        reference_read(result, (const char *const[]){"outcome", "case", "note", NULL}, arena);
    if (!baseline->sheet) return;
    list_columns(baseline);
    attach_columns(baseline);
    const double **keys = ARENA_NEW(arena, const double *, baseline->column_count);
    int key_count = 0;
    bool matchable = true;
    for (int c = 0; c < baseline->column_count; c++) {
        Compared *compared = &baseline->columns[c];
        const bool needed = is_key(baseline, c) || !compared->allowance.ignored;
        if (is_key(baseline, c)) keys[key_count++] = compared->stored;
        if (needed && !compared->column) {
            comparison_fail(result, arena, "'%s' is missing from %s; --record writes it anew",
                            compared->name, result->path);
            matchable &= !is_key(baseline, c);
        }
        if (!needed || is_key(baseline, c)) compared->column = NULL;
    }
    baseline->key = ARENA_NEW(arena, double, key_count);
    if (matchable)
        baseline->matcher = matcher_new(keys, key_count, baseline->sheet->row_count, arena);
}

Baseline *baseline_new(Verifier *verifier) {
    const BaselinePlan *plan = verifier->study->verification.baseline;
    if (!plan) return NULL;
    Baseline *baseline = ARENA_NEW(verifier->arena, Baseline, 1);
    baseline->verifier = verifier;
    baseline->result = (Comparison){.name = "baseline", .path = plan->path};
    if (verifier->study->design_changed) {
        baseline->result.grade = GRADE_SKIPPED;
        baseline->result.message = "not compared, as --set or --cases changed the design";
    } else if (!verifier->request->record) {
        read_baseline_file(baseline);
    }
    return baseline;
}

static void note(Difference *difference, const Row *row, size_t stored_row, double excess) {
    if (difference->count++ > 0 && excess <= difference->excess) return;
    *difference = (Difference){difference->count, row->run, stored_row, excess};
}

static const char *cell_text(const SheetColumn *column, size_t row) {
    return column->text ? column->text[row] : "";
}

static double value_in(const Study *study, const Row *row, int column) {
    return column < study->axis_count ? row->parameters[column]
                                      : row->measures[column - study->axis_count];
}

static void compare_cell(Baseline *baseline, int column, const Row *row, size_t stored_row) {
    Compared *compared = &baseline->columns[column];
    const double value = value_in(baseline->verifier->study, row, column);
    const double stored = compared->stored[stored_row];
    if (!isfinite(value) || !isfinite(stored)) {
        const bool both_missing =
            isnan(value) && isnan(stored) && !*cell_text(compared->column, stored_row);
        if (!both_missing) note(&compared->moved, row, stored_row, INFINITY);
        return;
    }
    const Unit *unit = compared->unit;
    double allowed =
        (compared->allowance.atol + compared->allowance.rtol * fabs(unit_to_si(unit, stored))) /
        fabs(unit->factor);
    if (compared->search >= 0) {
        const SearchResult *search = &row->searches[compared->search];
        allowed += fmax(2 * fabs(search->high - search->low), 0);
    }
    const double share = value == stored ? 0 : fabs(value - stored) / allowed;
    baseline->compared++;
    baseline->largest_share = fmax(baseline->largest_share, share);
    if (share > 1) note(&compared->moved, row, stored_row, share);
}

void baseline_add(Baseline *baseline, const Row *row) {
    const Study *study = baseline->verifier->study;
    if (baseline->verifier->request->record) baseline_record_row(study, row, &baseline->recording);
    if (!baseline->matcher) return;
    for (int a = 0, k = 0; a < study->axis_count; a++) {
        if (is_key(baseline, a)) baseline->key[k++] = row->parameters[a];
    }
    size_t stored_row = 0;
    if (!matcher_take(baseline->matcher, baseline->key, &stored_row)) {
        note(&baseline->absent, row, 0, 0);
        return;
    }
    if (row->status == STATUS_ERROR) {
        note(&baseline->unsolved, row, stored_row, 0);
        return;
    }
    if (baseline->outcomes) {
        baseline->compared++;
        if (strcmp(cell_text(baseline->outcomes, stored_row), row_outcome_name(study, row)) != 0) {
            note(&baseline->outcome_changed, row, stored_row, 0);
        }
    }
    for (int c = 0; c < baseline->column_count; c++) {
        if (baseline->columns[c].column) compare_cell(baseline, c, row, stored_row);
    }
}

static const Row *row_shown(const Baseline *baseline, const Difference *difference) {
    const Verifier *verifier = baseline->verifier;
    if (difference->count == 0) return NULL;
    return rows_get(verifier->request->rows, difference->run, verifier->arena, verifier->diag);
}

// "in 3 of 300 runs; first run 17 (...)"
static const char *describe_extent(const Baseline *baseline, const Difference *difference,
                                   const char *which, const Row *row) {
    const Verifier *verifier = baseline->verifier;
    const char *run = cite_run(verifier->study, row, verifier->arena);
    if (difference->count == 1) return arena_printf(verifier->arena, "in %s", run);
    return arena_printf(verifier->arena, "in %s of %s, %s in %s",
                        count_text(verifier->arena, difference->count),
                        counted(verifier->arena, verifier->findings->runs, "run"), which, run);
}

static void report_moved(Baseline *baseline, int column) {
    const Compared *compared = &baseline->columns[column];
    const Row *row = row_shown(baseline, &compared->moved);
    if (!row) return;
    Arena *arena = baseline->verifier->arena;
    const double value = value_in(baseline->verifier->study, row, column);
    const double stored = compared->stored[compared->moved.stored_row];
    const char *text = cell_text(compared->column, compared->moved.stored_row);
    const char *before = isnan(stored) && *text
                             ? arena_printf(arena, "'%.40s', which is no number,", text)
                             : describe_value(stored, 12, compared->unit, arena);
    const char *amount = "";
    if (isfinite(value - stored)) {
        const double relative =
            (value - stored) * compared->unit->factor / unit_to_si(compared->unit, stored);
        amount = arena_printf(arena, ", by %s (relative %.2g; rtol = %g, atol = %g)",
                              describe_value(value - stored, 3, compared->unit, arena),
                              fabs(relative), compared->allowance.rtol, compared->allowance.atol);
    }
    comparison_fail(&baseline->result, arena, "'%s' moved %s: from %s to %s%s", compared->name,
                    describe_extent(baseline, &compared->moved, "most", row), before,
                    describe_value(value, 12, compared->unit, arena), amount);
}

static void report_left_over(Baseline *baseline) {
    const Verifier *verifier = baseline->verifier;
    size_t count = 0;
    size_t first = 0;
    for (size_t r = 0; r < baseline->sheet->row_count; r++) {
        if (!matcher_is_taken(baseline->matcher, r) && count++ == 0) first = r;
    }
    if (count == 0) return;
    Row row = {.parameters = ARENA_NEW(verifier->arena, double, verifier->study->axis_count)};
    for (int a = 0; a < verifier->study->axis_count; a++) {
        row.parameters[a] = is_key(baseline, a) ? baseline->columns[a].stored[first] : NAN;
    }
    const char *parameters = describe_parameters(verifier->study, &row, verifier->arena);
    comparison_fail(&baseline->result, verifier->arena,
                    "%s of the baseline %s missing from the study, first that of %s:%u%s%s",
                    counted(verifier->arena, count, "run"), count == 1 ? "is" : "are",
                    baseline->sheet->path, baseline->sheet->lines[first],
                    *parameters ? ", with " : "", parameters);
}

static void report_runs(Baseline *baseline) {
    Arena *arena = baseline->verifier->arena;
    const Row *row = row_shown(baseline, &baseline->outcome_changed);
    if (row) {
        comparison_fail(&baseline->result, arena, "the outcome changed %s: from '%.60s' to '%s'",
                        describe_extent(baseline, &baseline->outcome_changed, "first", row),
                        cell_text(baseline->outcomes, baseline->outcome_changed.stored_row),
                        row_outcome_name(baseline->verifier->study, row));
    }
    row = row_shown(baseline, &baseline->unsolved);
    if (row) {
        comparison_fail(&baseline->result, arena, "an error left nothing to compare %s",
                        describe_extent(baseline, &baseline->unsolved, "first", row));
    }
    row = row_shown(baseline, &baseline->absent);
    if (row) {
        comparison_fail(&baseline->result, arena, "the baseline's row is missing %s",
                        describe_extent(baseline, &baseline->absent, "first", row));
    }
    report_left_over(baseline);
}

static void report_differences(Baseline *baseline) {
    report_runs(baseline);
    for (;;) {
        int worst = -1;
        for (int c = 0; c < baseline->column_count; c++) {
            const Difference *moved = &baseline->columns[c].moved;
            if (moved->count == 0) continue;
            if (worst < 0 || moved->excess > baseline->columns[worst].moved.excess) worst = c;
        }
        if (worst < 0) return;
        report_moved(baseline, worst);
        baseline->columns[worst].moved.count = 0;
    }
}

bool baseline_finish(Baseline *baseline, Comparison *comparison) {
    Verifier *verifier = baseline->verifier;
    Comparison *result = &baseline->result;
    const int errors = verifier->diag->errors;
    if (verifier->request->record && result->grade != GRADE_SKIPPED) {
        baseline_record(verifier, &baseline->recording, result);
    } else if (baseline->matcher) {
        report_differences(baseline);
    }
    text_free(&baseline->recording);
    if (result->grade == GRADE_PASS && baseline->compared == 0) {
        comparison_fail(result, verifier->arena, "%s holds nothing to compare", result->path);
    }
    if (result->grade == GRADE_PASS) {
        const char *runs = counted(verifier->arena, verifier->findings->runs, "run");
        result->message =
            arena_printf(verifier->arena, "matches in %s, using at most %.2g %% of the tolerance%s",
                         runs, 100 * baseline->largest_share,
                         baseline->outcomes ? "" : "; the file has no outcomes to compare");
    }
    *comparison = *result;
    return verifier->diag->errors == errors;
}
