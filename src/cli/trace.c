// sweep trace: one run's trajectory.
#include "report/plots/trace.h"

#include "base/file.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/traces.h"
#include "read/fmu/study.h"
#include "read/study/reader.h"
#include "report/page/number_text.h"
#include "report/plots/names.h"
#include "run/single.h"
#include "run/stored/stored.h"
#include "study/inputs.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { DEFAULT_POINTS = 2000, LISTED_EVENTS = 12 };

typedef struct TraceJob {
    const Arguments *arguments;
    Arena arena;
    Diagnostics diag;
    Study *study;
    Solver *solver;
    const char *folder;
    Text written; // the files' paths, one a line
} TraceJob;

static bool write_file(void *context, const char *name, const Text *content) {
    TraceJob *tracing = context;
    const char *path = arena_printf(&tracing->arena, "%s/%s", tracing->folder, name);
    text_printf(&tracing->written, "wrote %s\n", path);
    return study_allows_output(tracing->study, path, &tracing->diag) &&
           file_make_folders(tracing->folder, &tracing->diag) &&
           file_write(path, content->data, content->length, &tracing->diag);
}

// --set without --run names one run: the parameters that it leaves varying go back to the values
// that the model declares.
static Overrides fix_other_axes(TraceJob *tracing) {
    const Study *study = tracing->study;
    Overrides overrides = tracing->arguments->overrides;
    const char **sets =
        ARENA_NEW(&tracing->arena, const char *, overrides.set_count + study->axis_count);
    memcpy(sets, overrides.sets, sizeof *sets * (size_t)overrides.set_count);
    overrides.sets = sets;
    for (const Axis *axis = study->axes; axis < study->axes + study->axis_count; axis++) {
        if (axis->kind == AXIS_CASES || axis_is_searched(axis)) continue;
        for (int p = 0; p < study->model->parameter_count; p++) {
            const Parameter *parameter = &study->model->parameters[p];
            if (strcmp(parameter->name, axis->name) != 0) continue;
            sets[overrides.set_count++] =
                arena_printf(&tracing->arena, "%s=%s", axis->name, parameter->text);
        }
    }
    return overrides;
}

static bool load(TraceJob *tracing) {
    const Arguments *arguments = tracing->arguments;
    tracing->study = study_load(arguments->operands[0], &arguments->overrides, &tracing->diag);
    if (!tracing->study) return false;
    if (arguments->run || !tracing->study->design_changed) return true;
    const Overrides overrides = fix_other_axes(tracing);
    if (overrides.set_count == arguments->overrides.set_count) return true;
    study_free(tracing->study);
    diag_free(&tracing->diag);
    tracing->diag = (Diagnostics){0};
    for (int i = arguments->overrides.set_count; i < overrides.set_count; i++) {
        print_plainly(stdout, overrides.sets[i]);
        puts(", as declared");
    }
    tracing->study = study_load(arguments->operands[0], &overrides, &tracing->diag);
    return tracing->study != NULL;
}

static bool choose_runs(TraceJob *tracing, TracesRequest *request) {
    const char *chosen = tracing->arguments->run;
    request->design = design_new(tracing->study, &tracing->arena, &tracing->diag);
    if (!request->design) return false;
    const uint64_t count = request->design->run_count;
    if (!chosen && count > 1) {
        diag_error(&tracing->diag, (Span){0},
                   "the study has %s: choose one with --run N, or with --set NAME=VALUE, or take "
                   "--run all",
                   counted(&tracing->arena, count, "run"));
        return false;
    }
    if (!selection_read(chosen ? chosen : "1", count, &request->runs, &tracing->arena,
                        &tracing->diag))
        return false;
    request->solver = tracing->solver = solver_new(tracing->study, NULL, &tracing->diag);
    return tracing->solver != NULL;
}

__attribute__((format(printf, 2, 3))) static void say(TraceJob *tracing, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_plainly(stdout, arena_vprintf(&tracing->arena, format, arguments));
    va_end(arguments);
    putchar('\n');
}

static void print_row(TraceJob *tracing, const Row *row, const Trace *trace) {
    const Study *study = tracing->study;
    Arena *arena = &tracing->arena;
    say(tracing, "%s", describe_run(study, row, arena));
    for (size_t e = 0; e < trace->event_count && e < LISTED_EVENTS; e++) {
        say(tracing, "  event %s at t = %s", study->model->events[trace->events[e].event].name,
            figure(arena, trace->events[e].time, 10));
    }
    for (size_t m = 0; m < trace->mark_count && m < LISTED_EVENTS; m++) {
        say(tracing, "  %s at t = %s", trace->marks[m].name,
            figure(arena, trace->marks[m].time, 10));
    }
    if (trace->mark_count > LISTED_EVENTS)
        say(tracing, "  and %s", counted(arena, trace->mark_count - LISTED_EVENTS, "more change"));
    if (trace->event_count > LISTED_EVENTS) {
        say(tracing, "  and %s", counted(arena, trace->event_count - LISTED_EVENTS, "more event"));
    }
    for (int m = 0; m < study->measure_count && row->solved; m++) {
        const Measure *measure = &study->measures[m];
        say(tracing, "  %s = %s", measure->name,
            isnan(row->measures[m])
                ? "missing"
                : figure_with_unit(arena, row->measures[m], ALL_DIGITS, measure->unit.text));
    }
    for (int c = 0; c < study->check_count; c++) {
        if (row->checks[c].verdict == VERDICT_NONE) continue;
        say(tracing, "  check %s: %s", study->checks[c].name,
            row->checks[c].verdict == VERDICT_PASS ? "pass" : "fail");
    }
    if (row->solved) say(tracing, "  outcome: %s", row_outcome_name(study, row));
    say(tracing, "  status: %s%s%s", status_name(row->status), *row->note ? ": " : "", row->note);
    fputs(text_string(&tracing->written), stdout);
}

// A run's number is taken from stored results, and means another run once the study has changed.
static void warn_of_other_study(TraceJob *tracing) {
    const char *difference =
        stored_study_difference(tracing->folder, tracing->study, &tracing->arena);
    if (!difference) return;
    diag_warning(&tracing->diag, (Span){0},
                 "the results in '%s' are not of the study as it is now, so --run %s may differ "
                 "from what they show: %s",
                 tracing->folder, tracing->arguments->run, difference);
}

static bool prepare(TraceJob *tracing, TracesRequest *request) {
    const Arguments *arguments = tracing->arguments;
    request->points = arguments->points ? arguments->points : DEFAULT_POINTS;
    if (request->points < 2 || request->points > TRACE_POINT_LIMIT) {
        diag_error(&tracing->diag, (Span){0}, "--points must be from 2 to %d", TRACE_POINT_LIMIT);
        return false;
    }
    if (!load(tracing)) return false;
    tracing->folder = output_folder(arguments, tracing->study->name, false, &tracing->arena);
    if (arguments->run) warn_of_other_study(tracing);
    if (arguments->signals) {
        request->signals = study_add_signals(tracing->study, "--signals", arguments->signals,
                                             &request->signal_count, &tracing->diag);
        if (!request->signals) return false;
    }
    request->signals = with_fmu_outputs(tracing->study, request->signals, &request->signal_count);
    return choose_runs(tracing, request);
}

static ExitStatus trace_run(TraceJob *tracing, const TracesRequest *request) {
    const Arguments *arguments = tracing->arguments;
    const uint64_t run = request->runs.ranges[0].first;
    const TraceOrder order = {
        .study = tracing->study,
        .solver = tracing->solver,
        .row = solve_row(request->design, tracing->solver, run, &tracing->arena),
        .signals = request->signals,
        .signal_count = request->signal_count,
        .points = request->points,
        .stem = arguments->run ? arena_printf(&tracing->arena, "trace-%" PRIu64, run) : "trace",
    };
    Trace trace = {0};
    if (!can_trace(order.study, order.row) ||
        trace_write(&order, &(FileSink){write_file, tracing}, &trace, &tracing->arena)) {
        print_row(tracing, order.row, &trace);
    }
    return order.row->status == STATUS_PASS ? EXIT_PASSED : EXIT_FAILED;
}

// The files do not depend on how many runs a list happens to hold.
static bool wants_one_table(const Arguments *arguments) {
    const char *run = arguments->run;
    return arguments->step || (run && run[strspn(run, "0123456789")] != '\0');
}

ExitStatus command_trace(const Arguments *arguments) {
    TraceJob tracing = {.arguments = arguments};
    TracesRequest request = {0};
    ExitStatus verdict = EXIT_PASSED;
    if (prepare(&tracing, &request)) {
        verdict = wants_one_table(arguments)
                      ? write_traces(arguments, request, &tracing.arena, &tracing.diag)
                      : trace_run(&tracing, &request);
    }
    ExitStatus status = print_diagnostics(&tracing.diag);
    if (status == EXIT_PASSED) status = verdict;
    if (tracing.solver) solver_free(tracing.solver);
    if (tracing.study) study_free(tracing.study);
    diag_free(&tracing.diag);
    text_free(&tracing.written);
    arena_free(&tracing.arena);
    return status;
}
