#include "base/file.h"
#include "base/number.h"
#include "results/csv.h"
#include "study/inputs.h"
#include "verify/compare/baseline.h"
#include "verify/compare/reference.h"

#include <math.h>
#include <string.h>

static void add_heading(Text *out, const char *name, const Unit *unit) {
    csv_add_heading(out, name, unit);
    text_add(out, ",");
}

static void add_cells(Text *out, const double *values, int count) {
    for (int i = 0; i < count; i++) {
        char cell[NUMBER_TEXT_SIZE];
        if (isfinite(values[i])) text_add_bytes(out, cell, number_format(values[i], cell));
        text_add(out, ",");
    }
}

void baseline_record_row(const Study *study, const Row *row, Text *out) {
    if (out->length == 0) {
        for (int a = 0; a < study->axis_count; a++) {
            add_heading(out, study->axes[a].name, &study->axes[a].unit);
        }
        for (int m = 0; m < study->measure_count; m++) {
            add_heading(out, study->measures[m].name, &study->measures[m].unit);
        }
        text_add(out, "outcome\n");
    }
    add_cells(out, row->parameters, study->axis_count);
    add_cells(out, row->measures, study->measure_count);
    text_printf(out, "%s\n", row_outcome_name(study, row));
}

bool baseline_record(Verifier *verifier, const Text *rows, Comparison *comparison) {
    const Findings *findings = verifier->findings;
    Arena *arena = verifier->arena;
    const char *path = comparison->path;
    if (findings->error_runs > 0) {
        comparison_fail(comparison, arena,
                        "not recorded, and %s is as it was: %s ended in error, first %s", path,
                        counted(arena, findings->error_runs, "run"),
                        cite_run(verifier->study, findings->first_error, arena));
        verifier_warn(verifier, "baseline %s", comparison->message);
        return true;
    }
    if (!study_allows_recording(verifier->study, verifier->diag)) return false;
    const char *slash = strrchr(path, '/');
    if (slash && slash > path &&
        !file_make_folders(arena_string(arena, path, (size_t)(slash - path)), verifier->diag)) {
        return false;
    }
    if (!file_write(path, rows->data, rows->length, verifier->diag)) return false;
    comparison->grade = GRADE_SKIPPED;
    comparison->message =
        arena_printf(arena, "recorded %s in %s", counted(arena, findings->runs, "run"), path);
    if (findings->failed_runs > 0) {
        verifier_warn(verifier, "the baseline was recorded although %s failed a check",
                      counted(arena, findings->failed_runs, "run"));
    }
    return true;
}
