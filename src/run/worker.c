#include "run/worker.h"

#include "run/execution.h"
#include "run/single.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// How long finished rows may wait for a slow neighbour in their chunk.
static const double DELIVERY_SECONDS = 1;

typedef enum RowState { ROW_OPEN, ROW_FINISHED, ROW_DELIVERED } RowState;

typedef struct Chunk {
    RunRange runs; // empty if the chunk is free
    uint32_t issued, finished;
    size_t capacity;
    char *rows;
    unsigned char *states;
    Text notes;
} Chunk;

// A row's tag is its chunk's index and its place there.
typedef struct Worker {
    Arena arena;
    const Design *design;
    const WorkSource *source;
    RowLayout layout;
    Judge *judge;
    Searcher *searcher; // NULL without searched axes
    BlockWriter writer;
    Chunk *chunks;
    int chunk_count;
    int current; // the chunk that is being issued
    bool exhausted;
    uint64_t room; // for more rows in flight
    double delivered_at;
} Worker;

static bool claim_chunk(Worker *worker) {
    const RunRange runs =
        worker->exhausted ? (RunRange){0} : worker->source->claim(worker->source->context);
    worker->exhausted = runs.count == 0;
    if (worker->exhausted) return false;
    int index = 0;
    while (index < worker->chunk_count && worker->chunks[index].runs.count > 0)
        index++;
    if (index == worker->chunk_count) {
        (void)ARENA_PUSH(&worker->arena, worker->chunks, worker->chunk_count);
    }
    Chunk *chunk = &worker->chunks[index];
    if (chunk->capacity < runs.count) {
        chunk->capacity = runs.count;
        chunk->rows = heap_resize(chunk->rows, runs.count, worker->layout.size);
        chunk->states = heap_resize(chunk->states, runs.count, 1);
    }
    memset(chunk->states, ROW_OPEN, runs.count);
    text_clear(&chunk->notes);
    chunk->runs = runs;
    chunk->issued = chunk->finished = 0;
    worker->current = index;
    return true;
}

static bool open_row(Worker *worker, uint64_t *tag) {
    if (worker->room == 0) return false;
    const Chunk *last = &worker->chunks[worker->current];
    if (last->issued >= last->runs.count && !claim_chunk(worker)) return false;
    worker->room--;
    *tag = (uint64_t)worker->current << 32U | worker->chunks[worker->current].issued++;
    return true;
}

static uint64_t run_of(const Worker *worker, uint64_t tag) {
    return worker->chunks[tag >> 32U].runs.first + (uint32_t)tag;
}

static char *stored_row(const Worker *worker, uint64_t tag) {
    return worker->chunks[tag >> 32U].rows + (uint32_t)tag * worker->layout.size;
}

static void deliver_finished(Worker *worker, Chunk *chunk) {
    for (size_t first = 0; first < chunk->issued; first++) {
        size_t end = first;
        for (; end < chunk->issued && chunk->states[end] == ROW_FINISHED; end++) {
            chunk->states[end] = ROW_DELIVERED;
        }
        if (end == first) continue;
        block_write(&worker->writer, (RunRange){chunk->runs.first + first, end - first},
                    chunk->rows + first * worker->layout.size, chunk->notes.data);
        worker->source->deliver(worker->source->context, (BlockHeader *)worker->writer.block.data);
        first = end;
    }
}

static void deliver_all_finished(Worker *worker) {
    for (int i = 0; i < worker->chunk_count; i++)
        deliver_finished(worker, &worker->chunks[i]);
}

static void close_row(Worker *worker, uint64_t tag, const Row *row) {
    Chunk *chunk = &worker->chunks[tag >> 32U];
    row_store(&worker->layout, row, stored_row(worker, tag), &chunk->notes);
    chunk->states[(uint32_t)tag] = ROW_FINISHED;
    worker->room++;
    if (++chunk->finished < chunk->runs.count) return;
    deliver_finished(worker, chunk);
    chunk->runs.count = 0;
}

static bool next_run(void *context, double *parameters, uint64_t *tag) {
    Worker *worker = context;
    if (!open_row(worker, tag)) return false;
    double *values = (double *)stored_row(worker, *tag);
    design_values(worker->design, run_of(worker, *tag), values);
    design_to_si(worker->design, values, parameters);
    return true;
}

static void take_run(void *context, const Solution *solution) {
    Worker *worker = context;
    const uint64_t tag = solution->tag;
    const double *values = (const double *)stored_row(worker, tag);
    close_row(worker, tag, judge_solution(worker->judge, run_of(worker, tag), values, solution));
}

// Another search is begun only when those under way leave a lane empty.
static bool next_trial(void *context, double *parameters, uint64_t *tag) {
    Worker *worker = context;
    while (!searcher_next(worker->searcher, parameters, tag)) {
        uint64_t row = 0;
        if (!open_row(worker, &row)) return false;
        searcher_start(worker->searcher, run_of(worker, row), row);
    }
    return true;
}

static void take_trial(void *context, const Solution *solution) {
    Worker *worker = context;
    const SearchEnd *end = searcher_done(worker->searcher, solution);
    if (end) close_row(worker, end->tag, judge_search(worker->judge, end));
}

static bool keep_going(void *context) {
    Worker *worker = context;
    const double now = clock_seconds();
    if (now - worker->delivered_at > DELIVERY_SECONDS) {
        worker->delivered_at = now;
        deliver_all_finished(worker);
    }
    return worker->source->keep_going(worker->source->context);
}

// A fit fills the lanes by itself, and so must a search that has several threads.
static void search_rows_in_turn(Worker *worker, Solver *solver, int threads) {
    const WorkSource *source = worker->source;
    LoneSearch search = {
        worker->design, solver, {threads, source->keep_going, source->context}, NULL};
    uint64_t tag = 0;
    for (bool going = true; going && open_row(worker, &tag);) {
        Arena arena = {0};
        const Row *row = lone_search_row(&search, run_of(worker, tag), &arena);
        if (row) close_row(worker, tag, row);
        going = row && keep_going(worker);
        arena_free(&arena);
    }
    lone_search_free(&search);
}

static void work(const Design *design, Solver *solver, const WorkSource *source,
                 uint64_t rows_at_once, int threads) {
    const bool in_turn = design_is_fit(design) || threads > 1;
    Worker worker = {
        .design = design,
        .source = source,
        .layout = row_layout(design),
        .searcher = design->searched_count > 0 && !in_turn ? searcher_new(design) : NULL,
        .room = rows_at_once,
        .delivered_at = clock_seconds(),
    };
    (void)ARENA_PUSH(&worker.arena, worker.chunks, worker.chunk_count);
    worker.judge = judge_new(design->study, &worker.arena);
    worker.writer.layout = &worker.layout;
    worker.writer.recent = ARENA_NEW(&worker.arena, CsvNumber, design->study->axis_count);
    const Feed feed = {
        .next = worker.searcher ? next_trial : next_run,
        .done = worker.searcher ? take_trial : take_run,
        .keep_going = keep_going,
        .context = &worker,
    };
    if (in_turn) {
        search_rows_in_turn(&worker, solver, threads);
    } else {
        solver_run(solver, &feed);
    }
    deliver_all_finished(&worker);
    for (int i = 0; i < worker.chunk_count; i++) {
        free(worker.chunks[i].rows);
        free(worker.chunks[i].states);
        text_free(&worker.chunks[i].notes);
    }
    text_free(&worker.writer.block);
    searcher_free(worker.searcher);
    arena_free(&worker.arena);
}

void workers_run(const Design *design, Solver *solver, const WorkSource *source, int threads,
                 uint64_t rows, uint64_t rows_at_once) {
    const int workers = (uint64_t)threads > rows ? (int)rows : threads;
    const int each = design->searched_count > 0 ? threads / workers : 1;
    if (workers == 1) {
        // Outside a parallel region, the threads of a search last from one round to the next.
        work(design, solver, source, rows_at_once, each);
        return;
    }
    const int levels = omp_get_max_active_levels();
    if (each > 1) omp_set_max_active_levels(2);
#pragma omp parallel num_threads(workers) default(none)                                            \
    shared(design, solver, source, rows_at_once, each)
    work(design, solver, source, rows_at_once, each);
    omp_set_max_active_levels(levels);
}

// A container often sees all the processors of its host, but may use the time of only a few.
static int processor_quota(void) {
    char line[64] = "";
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file) return THREAD_LIMIT;
    const bool read = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    char *rest = line;
    const long quota = strtol(line, &rest, 10);
    const long period = strtol(rest, NULL, 10);
    if (!read || quota <= 0 || period <= 0 || quota / period >= THREAD_LIMIT) return THREAD_LIMIT;
    return (int)((quota + period - 1) / period);
}

int default_thread_count(void) {
    const int limit = getenv("OMP_NUM_THREADS") ? THREAD_LIMIT : processor_quota();
    return omp_get_max_threads() < limit ? omp_get_max_threads() : limit;
}
