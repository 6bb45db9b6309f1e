#include "cli/summary.h"

#include "cli/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LABEL_WIDTH = 11, ANSWERS_SHOWN = 12 };

static void print_line(const char *label, const char *text) {
    printf("  %-*s ", LABEL_WIDTH, label);
    print_plainly(stdout, text);
    putchar('\n');
}

static void print_graded(const char *name, Grade grade, const char *message, Arena *arena) {
    static const char *const WORDS[] = {"pass", "FAIL", "skipped"};
    static const TerminalColour COLOURS[] = {COLOUR_GREEN, COLOUR_RED, COLOUR_YELLOW};
    fputs("  ", stdout);
    print_coloured(stdout, COLOURS[grade], WORDS[grade]);
    printf("%*s ", LABEL_WIDTH - (int)strlen(WORDS[grade]), "");
    print_plainly(stdout, arena_printf(arena, "%s: %s\n", name, message));
}

static void print_headline(Job *job, bool passed, const char *part) {
    const Execution *execution = &job->execution;
    Arena *arena = &job->arena;
    print_coloured(stdout, passed ? COLOUR_GREEN : COLOUR_RED, passed ? "PASS " : "FAIL ");
    print_plainly(stdout, job->study->name);
    if (execution->judged_again) {
        printf(": %s judged again\n", counted(arena, job->rows.count, "stored run"));
        return;
    }
    printf("%s: %s in %s", part, counted(arena, job->rows.count, "run"),
           duration_text(arena, execution->solve_seconds));
    if (execution->merged_shards > 0) {
        printf(", merged from %s", counted(arena, (uint64_t)execution->merged_shards, "shard"));
    } else if (execution->ranks > 1) {
        printf(" on %d ranks", execution->ranks);
    }
    if (execution->resumed_runs > 0) {
        printf(", resumed after %s", count_text(arena, execution->resumed_runs));
    }
    putchar('\n');
}

static void print_runs(Job *job, const Findings *findings) {
    Arena *arena = &job->arena;
    if (findings->passed_runs < findings->runs) {
        print_line("runs", arena_printf(arena, "%s passed, %s failed, %s ended in error",
                                        count_text(arena, findings->passed_runs),
                                        count_text(arena, findings->failed_runs),
                                        count_text(arena, findings->error_runs)));
    }
    Text outcomes = {0};
    for (int i = 0; i < findings->outcome_count; i++) {
        text_printf(&outcomes, "%s%s %s", i > 0 ? ", " : "",
                    count_text(arena, findings->outcomes[i].count), findings->outcomes[i].name);
    }
    if (findings->outcome_count > 1 || (outcomes.length && findings->outcomes[0].outcome >= 0)) {
        print_line("outcomes", outcomes.data);
    }
    text_free(&outcomes);
    const Row *error = findings->first_error;
    if (!error) return;
    const char *place = describe_parameters(job->study, error, arena);
    print_line("first error",
               arena_printf(arena, "run %" PRIu64 "%s: %s", error->run,
                            *place ? arena_printf(arena, " (%s)", place) : "", error->note));
}

static const char *value_text(const char *name, double value, const Unit *unit, Arena *arena) {
    if (isnan(value)) return arena_printf(arena, "%s is missing", name);
    return arena_printf(arena, "%s = %.7g%s%s", name, value, *unit->text ? " " : "", unit->text);
}

static void print_answer(void *context, const Row *row) {
    Job *job = context;
    const Study *study = job->study;
    if (row->searches && row->solved) {
        const char *place = describe_parameters(study, row, &job->arena);
        const bool noted = row->status == STATUS_PASS && *row->note;
        print_line("found", noted ? arena_printf(&job->arena, "%s (%s)", place, row->note) : place);
    }
    if (job->rows.count > 1 || !row->solved ||
        study->measure_count - job->design->searched_count > ANSWERS_SHOWN)
        return;
    for (int i = 0; i < study->measure_count; i++) {
        const Measure *measure = &study->measures[i];
        print_line(i == 0 ? "measures" : "",
                   value_text(measure->name, row->measures[i], &measure->unit, &job->arena));
    }
}

// A single run, or a few searches, can be answered without opening a file.
static void print_answers(Job *job) {
    if (job->rows.count > (job->design->searched_count > 0 ? ANSWERS_SHOWN : 1)) return;
    Diagnostics diag = {0};
    rows_visit(&job->rows, print_answer, job, &diag);
    print_diagnostics(&diag);
}

static void print_findings(Job *job, const Findings *findings) {
    Arena *arena = &job->arena;
    print_headline(job, findings->passed, "");
    print_runs(job, findings);
    print_answers(job);
    for (int i = 0; i < job->study->check_count; i++) {
        const CheckTally *tally = &findings->checks[i];
        print_graded(job->study->checks[i].name, tally->grade, tally->message, arena);
    }
    for (int i = 0; i < findings->overall_count; i++) {
        const OverallTally *tally = &findings->overall[i];
        print_graded(tally->check->check.name, tally->grade, tally->message, arena);
        for (int a = 0; a < tally->check->aggregate_count; a++)
            print_line("", tally->aggregates[a].message);
    }
    for (int i = 0; i < findings->comparison_count; i++) {
        const Comparison *comparison = &findings->comparisons[i];
        print_graded(comparison->name, comparison->grade, comparison->message, arena);
        for (int k = 0; k < comparison->detail_count; k++)
            print_line("", comparison->details[k]);
    }
    if (findings->audit.run_count > 0 || job->study->model->fmu)
        print_line("audit", findings->audit.message);
    if (findings->convergence) print_line("convergence", findings->convergence->message);
    if (job->execution.no_report) {
        print_line("results", job->table.path);
    } else {
        print_line("report", folder_path_of(job->folder, "report.md"));
    }
}

StudyResult summarise_study(Job *job, const Findings *findings, bool quiet) {
    StudyResult result = {
        .status = findings->passed ? EXIT_PASSED : EXIT_FAILED,
        .runs = findings->runs,
        .troubled_runs = findings->runs - findings->passed_runs,
        .checks = job->study->check_count + findings->overall_count + findings->comparison_count,
        .warnings = findings->warning_count,
    };
    for (int i = 0; i < job->study->check_count; i++) {
        result.failed_checks += findings->checks[i].grade == GRADE_FAIL;
    }
    for (int i = 0; i < findings->comparison_count; i++) {
        result.failed_checks += findings->comparisons[i].grade == GRADE_FAIL;
    }
    for (int i = 0; i < findings->overall_count; i++)
        result.failed_checks += findings->overall[i].grade == GRADE_FAIL;
    if (!quiet || !findings->passed) print_findings(job, findings);
    Diagnostics diag = {0};
    for (int i = 0; i < findings->warning_count; i++) {
        diag_warning(&diag, (Span){0}, "%s: %s", job->study->name, findings->warnings[i]);
    }
    print_diagnostics(&diag);
    return result;
}

StudyResult summarise_shard(Job *job, const char *table_path, bool quiet) {
    const Shard shard = job->execution.shard;
    Arena *arena = &job->arena;
    const StudyResult result = {
        .status = job->rows.troubled == 0 ? EXIT_PASSED : EXIT_FAILED,
        .runs = job->rows.count,
        .troubled_runs = job->rows.troubled,
    };
    if (quiet && result.status == EXIT_PASSED) return result;
    print_headline(job, result.status == EXIT_PASSED,
                   arena_printf(arena, ", shard %" PRIu32 "/%" PRIu32, shard.index, shard.count));
    if (result.troubled_runs > 0) {
        print_line("runs", arena_printf(arena, "%s failed or ended in error",
                                        count_text(arena, result.troubled_runs)));
    }
    print_line("rows", table_path);
    print_line("next", "'sweep merge' joins the shards, and judges the whole study");
    return result;
}

static const char *extent_text(const Design *design, const Extent *extent, Arena *arena) {
    const Study *study = design->study;
    if (extent->kind == EXTENT_CASES) return counted(arena, extent->count, "case");
    if (extent->kind == EXTENT_VALUES) {
        return arena_printf(arena, "%s of %s", counted(arena, extent->count, "value"),
                            study->axes[extent->axis].name);
    }
    const char *text = arena_printf(arena, "%s of", counted(arena, study->samples, "sample"));
    for (int i = 0; i < design->sampled_count; i++) {
        const char *name = study->axes[design->sampled[i]].name;
        text = arena_printf(arena, "%s%s %s", text, i > 0 ? "," : "", name);
    }
    if (design->runs_per_sample == 1) return text;
    return arena_printf(arena, "%s, with %d runs each for the sensitivity", text,
                        design->runs_per_sample);
}

void summarise_dry_run(Job *job) {
    const Study *study = job->study;
    const Design *design = job->design;
    Arena *arena = &job->arena;
    print_plainly(stdout, study->name);
    printf(": valid, %s", counted(arena, design->run_count, "run"));
    if (job->execution.shard.count > 0) {
        printf(", %s in this shard", count_text(arena, job_run_count(job)));
    }
    putchar('\n');
    for (int i = 0; i < design->extent_count; i++) {
        print_line(i == 0 ? "design" : "", extent_text(design, &design->extents[i], arena));
    }
    for (int i = 0; i < design->searched_count; i++) {
        const Axis *axis = &study->axes[design->searched[i]];
        print_line("search", arena_printf(arena, "%s = %s", axis->name, axis->text));
    }
    print_line("model",
               arena_printf(arena, "%s, %s",
                            counted(arena, (uint64_t)model_shown_states(study->model), "state"),
                            counted(arena, (uint64_t)study->model->event_count, "event")));
    print_line(
        "results",
        arena_printf(
            arena, "%s, %s", counted(arena, (uint64_t)study->measure_count, "measure"),
            counted(arena, (uint64_t)(study->check_count + study->overall->check_count), "check")));
    print_line("method", job->execution.solver.method);
}

void print_study_table(const StudyResult *results, int count) {
    static const char *const VERDICTS[] = {"pass", "FAIL", "BAD INPUT", "FAULT"};
    Arena arena = {0};
    int width = string_width("Study");
    int passed = 0;
    for (int i = 0; i < count; i++) {
        if (string_width(results[i].name) > width) width = string_width(results[i].name);
    }
    printf("%-*s %11s %11s %14s %9s %12s  %s\n", width, "Study", "Runs", "Failed runs",
           "Failed checks", "Warnings", "Time", "Verdict");
    for (const StudyResult *result = results; result < results + count; result++) {
        const bool ran = result->status <= EXIT_FAILED;
        const char *checks =
            arena_printf(&arena, "%d of %d", result->failed_checks, result->checks);
        print_plainly(stdout, result->name);
        printf("%*s %11s %11s %14s %9d %12s  ", width - string_width(result->name), "",
               ran ? count_text(&arena, result->runs) : "-",
               ran ? count_text(&arena, result->troubled_runs) : "-",
               result->checks > 0 ? checks : "-", result->warnings,
               duration_text(&arena, result->seconds));
        print_coloured(stdout, result->status == EXIT_PASSED ? COLOUR_GREEN : COLOUR_RED,
                       VERDICTS[result->status]);
        putchar('\n');
        passed += result->status == EXIT_PASSED;
    }
    printf("%d of %d studies passed\n", passed, count);
    arena_free(&arena);
}
