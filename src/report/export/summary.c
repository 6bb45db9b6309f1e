// The keys are listed in docs/ci.md. Adding one keeps the version; any other change raises it.
#include "report/export/export.h"
#include "report/export/json.h"
#include "verify/statistics.h"

#include <gsl/gsl_version.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { SUMMARY_VERSION = 1 };
static const char *const GRADES[] = {
    [GRADE_PASS] = "pass", [GRADE_FAIL] = "fail", [GRADE_SKIPPED] = "skipped"};

static void add_hash(Json *json, const char *key, uint64_t hash) {
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    json_text(json, key, digits);
}

// Runs count from 1, so 0 is none.
static void add_run(Json *json, const char *key, uint64_t run) {
    if (run > 0) {
        json_count(json, key, run);
    } else {
        json_text(json, key, NULL);
    }
}

static void add_counts(Json *json, const Findings *findings) {
    json_open(json, "runs", '{');
    json_count(json, "total", findings->runs);
    json_count(json, "pass", findings->passed_runs);
    json_count(json, "fail", findings->failed_runs);
    json_count(json, "error", findings->error_runs);
    json_close(json, '}');
    json_open(json, "outcomes", '{');
    for (int i = 0; i < findings->outcome_count; i++) {
        json_count(json, findings->outcomes[i].name, findings->outcomes[i].count);
    }
    json_close(json, '}');
}

static void add_checks(Json *json, const Study *study, const Findings *findings) {
    json_open(json, "checks", '[');
    for (int c = 0; c < study->check_count; c++) {
        const CheckTally *tally = &findings->checks[c];
        json_open(json, NULL, '{');
        json_text(json, "name", study->checks[c].name);
        json_text(json, "condition", study->checks[c].text);
        json_text(json, "verdict", GRADES[tally->grade]);
        json_count(json, "pass", tally->passed);
        json_count(json, "fail", tally->failed);
        add_run(json, "worst_run", tally->worst ? tally->worst->run : 0);
        json_number(json, "margin", tally->worst ? tally->worst->checks[c].margin : NAN);
        json_text(json, "message", tally->message);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_aggregate(Json *json, const Aggregate *aggregate, const AggregateValue *found) {
    json_open(json, NULL, '{');
    json_text(json, "formula", aggregate->text);
    json_number(json, "value", unit_from_si(&aggregate->unit, found->value));
    json_text(json, "unit", aggregate->unit.text);
    json_count(json, "runs", found->runs);
    json_count(json, "missing", found->undecided);
    json_close(json, '}');
}

static void add_overall(Json *json, const Findings *findings) {
    json_open(json, "overall", '[');
    for (int c = 0; c < findings->overall_count; c++) {
        const OverallTally *tally = &findings->overall[c];
        json_open(json, NULL, '{');
        json_text(json, "name", tally->check->check.name);
        json_text(json, "condition", tally->check->check.text);
        json_text(json, "verdict", GRADES[tally->grade]);
        json_number(json, "margin", tally->margin);
        json_text(json, "message", tally->message);
        json_open(json, "statistics", '[');
        for (int a = 0; a < tally->check->aggregate_count; a++)
            add_aggregate(json, &tally->check->aggregates[a], &tally->aggregates[a]);
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_comparisons(Json *json, const Findings *findings) {
    json_open(json, "comparisons", '[');
    for (int i = 0; i < findings->comparison_count; i++) {
        const Comparison *comparison = &findings->comparisons[i];
        json_open(json, NULL, '{');
        json_text(json, "name", comparison->name);
        json_text(json, "file", comparison->path);
        json_text(json, "verdict", GRADES[comparison->grade]);
        json_text(json, "message", comparison->message);
        json_texts(json, "details", comparison->details, comparison->detail_count);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_measures(Json *json, const Study *study, const Findings *findings) {
    json_open(json, "measures", '{');
    for (int m = 0; m < study->measure_count; m++) {
        const ColumnStatistics *column = &findings->statistics->measures[m];
        json_open(json, study->measures[m].name, '{');
        json_text(json, "unit", study->measures[m].unit.text);
        json_count(json, "count", column->count);
        json_number(json, "min", column->min);
        json_number(json, "max", column->max);
        json_number(json, "mean", column->mean);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void add_audited_columns(Json *json, const Study *study, const Audit *audit) {
    json_open(json, "measures", '{');
    for (int m = 0; m < study->measure_count; m++) {
        const AuditedMeasure *seen = &audit->measures[m];
        json_open(json, study->measures[m].name, '{');
        json_count(json, "compared", seen->compared);
        json_number(json, "difference", seen->compared > 0 ? seen->difference : NAN);
        json_number(json, "relative",
                    seen->compared > 0 && !seen->negligible ? seen->relative : NAN);
        add_run(json, "run", seen->run);
        json_truth(json, "doubtful", seen->doubtful);
        json_close(json, '}');
    }
    json_close(json, '}');
    json_open(json, "searches", '{');
    for (int b = 0; b < audit->search_count; b++) {
        const AuditedSearch *seen = &audit->searches[b];
        json_open(json, study->axes[seen->axis].name, '{');
        json_count(json, "compared", seen->compared);
        json_number(json, "shift", seen->compared > 0 ? seen->shift : NAN);
        json_truth(json, "at_least", seen->at_least);
        add_run(json, "run", seen->run);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void add_audit(Json *json, const Study *study, const Audit *audit) {
    json_open(json, "audit", '{');
    json_text(json, "message", audit->message);
    json_open(json, "runs", '[');
    for (size_t i = 0; i < audit->run_count; i++)
        json_count(json, NULL, audit->runs[i]);
    json_close(json, ']');
    json_count(json, "unsolved", audit->unsolved);
    json_text(json, "method", audit->run_count > 0 ? audit->method : NULL);
    json_number(json, "tolerance_scale", audit->run_count > 0 ? audit->tolerance_scale : NAN);
    json_count(json, "outcome_changes", audit->outcome_changes);
    json_count(json, "verdict_changes", audit->verdict_changes);
    add_audited_columns(json, study, audit);
    json_close(json, '}');
}

static void add_convergence(Json *json, const Study *study, const Convergence *convergence) {
    if (!convergence) {
        json_text(json, "convergence", NULL);
        return;
    }
    json_open(json, "convergence", '{');
    json_text(json, "setting", convergence->setting);
    json_number(json, "accuracy", convergence->accuracy);
    json_number(json, "loosest",
                convergence->loosest < 0 ? NAN : convergence->levels[convergence->loosest].setting);
    json_number(json, "order", convergence->order);
    json_open(json, "levels", '[');
    for (int i = 0; i < convergence->level_count; i++) {
        const ConvergenceLevel *level = &convergence->levels[i];
        json_open(json, NULL, '{');
        json_number(json, "value", level->setting);
        json_number(json, "error", level->error);
        json_text(json, "measure",
                  level->worst_measure < 0 ? NULL : study->measures[level->worst_measure].name);
        json_number(json, "steps", level->steps);
        json_number(json, "evaluations", level->evaluations);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void add_inputs(Json *json, const Study *study) {
    add_hash(json, "fingerprint", study->fingerprint);
    json_open(json, "inputs", '[');
    for (int i = 0; i < study->file_count; i++) {
        json_open(json, NULL, '{');
        json_text(json, "file", study->files[i].path);
        add_hash(json, "hash", study->files[i].hash);
        json_close(json, '}');
    }
    json_close(json, ']');
}

// NaN for a setting that differs between runs.
static double fixed_setting(const Study *study, ExprId setting) {
    const Graph *graph = study->model->graph;
    return expr_is_const(graph, setting) ? graph->nodes[setting].value : NAN;
}

static void add_execution(Json *json, const Study *study, const Findings *findings,
                          const RunFacts *facts) {
    json_open(json, "solver", '{');
    json_text(json, "method", facts->solver.method);
    json_number(json, "rtol", fixed_setting(study, study->solver.rtol));
    json_number(json, "atol", fixed_setting(study, study->solver.atol));
    json_count(json, "steps", findings->steps);
    json_count(json, "stiff_steps", findings->stiff_steps);
    json_close(json, '}');
    json_open(json, "build", '{');
    json_text(json, "version", SWEEP_VERSION);
    json_texts(json, "rows_from", findings->releases, findings->release_count);
    json_text(json, "compiler", __VERSION__);
    json_text(json, "gsl", gsl_version);
    json_text(json, "instruction_set", facts->solver.instruction_set);
    json_text(json, "arithmetic", facts->solver.arithmetic);
    json_text(json, "kernel", facts->solver.kernel);
    json_close(json, '}');
    json_open(json, "timing", '{');
    json_count(json, "threads", (uint64_t)facts->threads);
    json_number(json, "solve_seconds", round(facts->solve_seconds * 1e6) / 1e6);
    json_number(json, "audit_seconds", round(findings->audit.seconds * 1e6) / 1e6);
    json_number(json, "total_seconds", round(facts->total_seconds * 1e6) / 1e6);
    json_close(json, '}');
}

void summary_render(const Study *study, const Findings *findings, const RunFacts *facts,
                    Text *out) {
    Json json = {.out = out};
    json_open(&json, NULL, '{');
    json_count(&json, "version", SUMMARY_VERSION);
    json_text(&json, "study", study->name);
    json_text(&json, "title", study->title);
    json_text(&json, "verdict", GRADES[findings->passed ? GRADE_PASS : GRADE_FAIL]);
    add_counts(&json, findings);
    add_checks(&json, study, findings);
    add_overall(&json, findings);
    add_comparisons(&json, findings);
    json_texts(&json, "warnings", findings->warnings, findings->warning_count);
    add_measures(&json, study, findings);
    add_audit(&json, study, &findings->audit);
    add_convergence(&json, study, findings->convergence);
    add_inputs(&json, study);
    add_execution(&json, study, findings, facts);
    json_close(&json, '}');
}
