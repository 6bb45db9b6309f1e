// The integrator core alone: runs go from memory into solver_run(), on one thread, and nothing is
// formatted or written while the clock runs.
//
//     bench_core STUDY PARAMETERS [NAME=VALUE]...
//
// PARAMETERS holds a row of raw doubles for each run. They are solved twice: first to warm up,
// then against the clock. The totals are printed as JSON.
#include "base/file.h"
#include "compile/solver.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct Batch {
    const Study *study;
    const double *points; // in the axes' units
    uint64_t count, started;
    uint64_t steps, evaluations, failures;
} Batch;

static bool next_run(void *context, double *parameters, uint64_t *tag) {
    Batch *batch = context;
    if (batch->started == batch->count) return false;
    *tag = batch->started++;
    const double *point = batch->points + *tag * (size_t)batch->study->axis_count;
    for (int i = 0; i < batch->study->axis_count; i++) {
        parameters[i] = unit_to_si(&batch->study->axes[i].unit, point[i]);
    }
    return true;
}

static void run_done(void *context, const Solution *solution) {
    Batch *batch = context;
    batch->steps += solution->steps;
    batch->evaluations += solution->evaluations;
    batch->failures += solution->failure != NULL;
}

static Batch solve(Solver *solver, Batch batch) {
    solver_run(solver, &(Feed){.next = next_run, .done = run_done, .context = &batch});
    return batch;
}

// The thread's own time, which other programs disturb less than the wall clock.
static double processor_seconds(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void print_timed(Solver *solver, Batch batch) {
    const SolverCounters before = solver_counters(solver);
    const double began = processor_seconds();
    batch = solve(solver, batch);
    const double seconds = processor_seconds() - began;
    const SolverCounters after = solver_counters(solver);
    printf("{\"seconds\": %.9g, \"steps\": %.0f, \"evaluations\": %.0f, \"failures\": %.0f, "
           "\"taken\": %.0f, \"offered\": %.0f, \"operations\": %.0f}\n",
           seconds, (double)batch.steps, (double)batch.evaluations, (double)batch.failures,
           (double)(after.lane_steps - before.lane_steps),
           (double)(after.offered_steps - before.offered_steps),
           (double)(after.operations - before.operations));
}

static bool measure(Study *study, Solver *solver, const char *input, Diagnostics *diag) {
    size_t length = 0;
    const void *points = file_read(&study->arena, input, SIZE_MAX / 2, &length, (Span){0}, diag);
    if (!points) return false;
    if (study->axis_count == 0) return diag_fault(diag, "the study has no axis");
    const Batch batch = {.study = study,
                         .points = points,
                         .count = length / sizeof(double) / (size_t)study->axis_count};
    solve(solver, batch);
    print_timed(solver, batch);
    return true;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: bench_core STUDY PARAMETERS [NAME=VALUE]...\n", stderr);
        return EXIT_FAILURE;
    }
    const Overrides overrides = {.sets = (const char *const *)argv + 3, .set_count = argc - 3};
    Diagnostics diag = {0};
    Study *study = study_load(argv[1], &overrides, &diag);
    Solver *solver = study ? solver_new(study, NULL, &diag) : NULL;
    const bool measured = solver && measure(study, solver, argv[2], &diag);
    if (!measured) fputs(text_string(&diag.text), stderr);
    if (solver) solver_free(solver);
    if (study) study_free(study);
    diag_free(&diag);
    return measured ? EXIT_SUCCESS : EXIT_FAILURE;
}
