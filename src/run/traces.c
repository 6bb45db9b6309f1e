#include "run/traces.h"

#include "base/count.h"
#include "base/file.h"
#include "expr/evaluate.h"
#include "run/single.h"
#include "study/progression.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

// What a thread holds at once. A run with more values is solved once for each part of the grid.
enum { VALUES_AT_ONCE = 1 << 19, MOST_RUNS_AT_ONCE = 1024 };
// So that 0.3/0.1 counts as three steps.
static const double GRID_SLACK = 1e-9;

// A search is made to find its parameters, and gives its row. Else the row is NULL.
static const Row *find_parameters(const TracesRequest *request, uint64_t run, double *values,
                                  Arena *arena) {
    const Design *design = request->design;
    if (design->searched_count == 0) {
        design_values(design, run, values);
        return NULL;
    }
    const Row *row = solve_row(design, request->solver, run, arena);
    memcpy(values, row->parameters, (size_t)design->study->axis_count * sizeof(double));
    return row;
}

static void find_span(const TracesRequest *request, double *start, double *stop) {
    const Study *study = request->design->study;
    const Graph *graph = study->model->graph;
    const ExprId ends[] = {study->solver.start, study->solver.stop};
    const bool fixed = expr_is_const(graph, ends[0]) && expr_is_const(graph, ends[1]);
    Arena arena = {0};
    Evaluator *evaluator = evaluator_new(graph, &arena, ends, 2);
    double *values = ARENA_NEW(&arena, double, study->axis_count);
    *start = *stop = NAN;
    for (uint64_t place = 0; place < (fixed ? 1 : request->runs.run_count); place++) {
        Arena scratch = {0};
        if (!fixed) find_parameters(request, selection_at(&request->runs, place), values, &scratch);
        arena_free(&scratch);
        design_to_si(request->design, values, values);
        double times[2];
        evaluator_run(evaluator, &(Leaves){.parameter = values}, times);
        *start = fmin(*start, times[0]);
        *stop = fmax(*stop, times[1]);
    }
    arena_free(&arena);
}

bool traces_grid(const TracesRequest *request, TimeGrid *grid, Arena *arena, Diagnostics *diag) {
    double start = 0;
    double stop = 0;
    find_span(request, &start, &stop);
    if (!(start <= stop)) start = stop = 0; // no run can be solved
    const double step =
        request->step > 0 ? request->step : (stop - start) / (double)(request->points - 1);
    const double span = stop - start + DBL_EPSILON * fabs(stop); // a late stop is rounded
    const double count = start < stop ? floor(span / step + GRID_SLACK) + 1 : 1;
    if (!(count <= TRACE_POINT_LIMIT + 1)) {
        return diag_error(diag, (Span){0},
                          "a step of %g makes %.3g steps from %g to %g, and the limit is %s", step,
                          count - 1, start, stop, count_text(arena, TRACE_POINT_LIMIT));
    }
    *grid = (TimeGrid){ARENA_NEW(arena, double, count), (size_t)count};
    for (size_t k = 0; k < grid->count; k++) {
        const double time = start + (double)k * step;
        const double tidy = tidy_number(time);
        const bool near = fabs(tidy - time) < GRID_SLACK * step;
        grid->times[k] = k == 0 ? start : fmin(near ? tidy : time, stop);
    }
    return true;
}

// Some runs, over a part of the grid.
typedef struct TraceBatch {
    uint64_t first_place;
    int run_count;
    size_t first_time, time_count;
    Arena arena;
    Text text;
    TracesWritten written;
} TraceBatch;

static bool is_reached(const Trace *trace, int signal_count, size_t point) {
    for (int s = 0; s < signal_count; s++) {
        if (!isnan(trace->values[s][point])) return true;
    }
    return false;
}

static void add_lines(const TracesRequest *request, TraceBatch *batch, uint64_t run,
                      const Trace *trace) {
    const int count = request->signal_count;
    char number[NUMBER_TEXT_SIZE];
    const size_t length = (size_t)snprintf(number, sizeof number, "%" PRIu64 ",", run);
    for (size_t point = 0; point < trace->count; point++) {
        if (!is_reached(trace, count, point)) continue;
        char *at = text_reserve(&batch->text, ((size_t)count + 2) * (NUMBER_TEXT_SIZE + 1));
        at = mempcpy(at, number, length);
        at += number_format(trace->times[point], at);
        for (int s = 0; s < count; s++) {
            const double value = unit_from_si(&request->signals[s].unit, trace->values[s][point]);
            *at++ = ',';
            if (isfinite(value)) at += number_format(value, at);
        }
        *at++ = '\n';
        batch->text.length = (size_t)(at - batch->text.data);
        batch->written.lines++;
    }
}

static void tally(TraceBatch *batch, const Row *row) {
    TracesWritten *written = &batch->written;
    written->by_status[row->status]++;
    if (row->status == STATUS_PASS || written->first_troubled) return;
    written->first_troubled = row->run;
    written->its_note = arena_printf(&batch->arena, "%s", row->note);
}

static void solve_batch(const TracesRequest *request, const TimeGrid *grid, TraceBatch *batch) {
    const Study *study = request->design->study;
    const size_t width = (size_t)study->axis_count;
    const size_t count = (size_t)batch->run_count;
    Arena *arena = &batch->arena;
    double *values = ARENA_NEW(arena, double, (count * width));
    double *parameters = ARENA_NEW(arena, double, (count * width));
    const Row **found = ARENA_NEW(arena, const Row *, count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t run = selection_at(&request->runs, batch->first_place + i);
        found[i] = find_parameters(request, run, values + i * width, arena);
        design_to_si(request->design, values + i * width, parameters + i * width);
    }
    const TraceRequest tracing = {.parameters = parameters,
                                  .signals = request->signals,
                                  .signal_count = request->signal_count,
                                  .times = grid->times + batch->first_time,
                                  .count = batch->time_count,
                                  .after_jumps = true};
    const Trace *traces = solver_trace_runs(request->solver, &tracing, batch->run_count, arena);
    Judge *judge = judge_new(study, arena);
    for (size_t i = 0; i < count; i++) {
        const uint64_t run = selection_at(&request->runs, batch->first_place + i);
        if (!found[i] || found[i]->solved) add_lines(request, batch, run, &traces[i]);
        const Solution solution = {.parameters = parameters + i * width,
                                   .results = traces[i].results,
                                   .failure = traces[i].failure};
        if (batch->first_time > 0) continue;
        tally(batch,
              found[i] ? found[i] : judge_solution(judge, run, values + i * width, &solution));
    }
}

static void add_up(TracesWritten *all, const TracesWritten *part, Arena *arena) {
    all->lines += part->lines;
    for (int status = STATUS_PASS; status <= STATUS_ERROR; status++)
        all->by_status[status] += part->by_status[status];
    if (all->first_troubled || !part->first_troubled) return;
    all->first_troubled = part->first_troubled;
    all->its_note = arena_printf(arena, "%s", part->its_note);
}

static bool write_header(const TracesRequest *request, int file) {
    Text text = {0};
    text_add(&text, "run,");
    csv_add_heading(&text, "t", request->design->study->has_units ? &UNIT_SECOND : &UNIT_NONE);
    for (int s = 0; s < request->signal_count; s++) {
        text_add(&text, ",");
        csv_add_heading(&text, request->signals[s].name, &request->signals[s].unit);
    }
    text_add(&text, "\n");
    const bool written = file_write_fully(file, text.data, text.length);
    text_free(&text);
    return written;
}

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t divide_up(uint64_t a, uint64_t b) {
    return (a + b - 1) / b;
}

bool traces_write(const TracesRequest *request, const TimeGrid *grid, int file,
                  TracesWritten *written, Arena *arena) {
    const uint64_t total = request->runs.run_count;
    const uint64_t points_at_once = divide_up(VALUES_AT_ONCE, (uint64_t)request->signal_count + 1);
    const uint64_t parts = divide_up(grid->count, points_at_once);
    const uint64_t runs_at_once =
        parts > 1 ? 1
                  : least(least(points_at_once / grid->count, MOST_RUNS_AT_ONCE),
                          divide_up(total, (uint64_t)request->threads));
    const uint64_t batch_count = divide_up(total, runs_at_once) * parts;
    const Watcher *watcher = &request->watcher;
    _Atomic int failure = write_header(request, file) ? 0 : errno;
#pragma omp parallel for ordered schedule(dynamic) num_threads(request->threads)
    for (uint64_t index = 0; index < batch_count; index++) {
        if (failure) continue;
        TraceBatch batch = {.first_place = index / parts * runs_at_once,
                            .first_time = index % parts * points_at_once};
        batch.run_count = (int)least(runs_at_once, total - batch.first_place);
        batch.time_count = least(points_at_once, grid->count - batch.first_time);
        solve_batch(request, grid, &batch);
#pragma omp ordered
        {
            if (!failure && !file_write_fully(file, batch.text.data, batch.text.length))
                failure = errno;
            add_up(written, &batch.written, arena);
            if (watcher->progress) watcher->progress(watcher->context, batch.first_place, total);
        }
        text_free(&batch.text);
        arena_free(&batch.arena);
    }
    errno = failure;
    return failure == 0;
}
