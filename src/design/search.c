// Searches with different formulas stand inside one another, the first outermost. Each point that a
// task proposes is a run at the innermost level, and a whole inner task at any other. A task ends
// by trying its answer once more, which gives the solution that is handed up.
#include "design/search.h"

#include "design/strategy.h"
#include "expr/evaluate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The axes that are searched together.
typedef struct SearchLevel {
    const Strategy *strategy;
    AxisKind kind;
    Evaluator *formulas;            // the objective, and then each member's `where` and its margin
    int members[SEARCH_AXIS_LIMIT]; // positions in Design.searched
    int member_count;
} SearchLevel;

typedef struct Task {
    int id;
    int depth;
    struct Task *parent;
    int parent_point;
    struct Task *next; // among the ready tasks, or the spare ones
    uint64_t run, tag;
    Trial probe;
    int issued, pending; // points of this round
    bool confirming;     // its only point is its answer
    SearchResult result;
    double *values;
    char *failure;
} Task;

struct Searcher {
    Arena arena;
    const Design *design;
    SearchLevel levels[SEARCH_DEPTH_LIMIT];
    int level_count;
    Task **tasks; // by id
    int task_count;
    Task *spare[SEARCH_DEPTH_LIMIT];
    Task *ready; // with points to issue; the newest first, so that few tasks are open at once
    SearchEnd end;
    SearchResult *results;
    double *values;
    char *failure;
};

static const Axis *member_axis(const Searcher *searcher, const SearchLevel *level, int member) {
    return &searcher->design->study->axes[searcher->design->searched[level->members[member]]];
}

Searcher *searcher_new(const Design *design) {
    const Study *study = design->study;
    Searcher *searcher = heap_resize(NULL, 1, sizeof *searcher);
    *searcher = (Searcher){.design = design};
    Arena *arena = &searcher->arena;
    searcher->results = ARENA_NEW(arena, SearchResult, design->searched_count);
    searcher->values = ARENA_NEW(arena, double, study->axis_count);
    for (int i = 0; i < design->searched_count; i++) {
        const Axis *axis = &study->axes[design->searched[i]];
        SearchLevel *level = searcher->levels;
        while (level->member_count && !axes_share_search(member_axis(searcher, level, 0), axis)) {
            level++;
        }
        level->members[level->member_count++] = i;
        if (level->member_count > 1) {
            level->strategy = &OPTIMUM_STRATEGY;
            continue;
        }
        level->kind = axis->kind;
        level->strategy = axis->kind == AXIS_BOUNDARY ? &BOUNDARY_STRATEGY : &LINE_STRATEGY;
        searcher->level_count++;
    }
    for (SearchLevel *level = searcher->levels; level < searcher->levels + searcher->level_count;
         level++) {
        ExprId roots[1 + 2 * SEARCH_AXIS_LIMIT] = {member_axis(searcher, level, 0)->objective};
        for (int k = 0; k < level->member_count; k++) {
            roots[1 + 2 * k] = member_axis(searcher, level, k)->where;
            roots[2 + 2 * k] = member_axis(searcher, level, k)->margin;
        }
        level->formulas =
            evaluator_new(study->model->graph, arena, roots, 1 + 2 * level->member_count);
    }
    return searcher;
}

void searcher_free(Searcher *searcher) {
    if (!searcher) return;
    for (int i = 0; i < searcher->task_count; i++)
        free(searcher->tasks[i]->failure);
    free(searcher->failure);
    arena_free(&searcher->arena);
    free(searcher);
}

static Task *take_spare_task(Searcher *searcher, int depth) {
    Task *task = searcher->spare[depth];
    if (task) {
        searcher->spare[depth] = task->next;
        return task;
    }
    Arena *arena = &searcher->arena;
    const SearchLevel *level = &searcher->levels[depth];
    task = ARENA_NEW(arena, Task, 1);
    task->id = searcher->task_count;
    task->depth = depth;
    task->values = ARENA_NEW(arena, double, searcher->design->study->axis_count);
    task->probe.dimension = level->member_count;
    for (int k = 0; k < level->member_count; k++) {
        const Axis *axis = member_axis(searcher, level, k);
        task->probe.ranges[k] = (Spacing){axis->a, axis->b, INFINITY};
        task->probe.has_limit |= axis->where != EXPR_ONE;
    }
    const int size = level->strategy->room(&task->probe);
    task->probe.points = ARENA_NEW(arena, double, (size_t)size *(size_t)level->member_count);
    task->probe.scores = ARENA_NEW(arena, double, size);
    task->probe.state = arena_alloc(arena, 1, level->strategy->state_size);
    *ARENA_PUSH(arena, searcher->tasks, searcher->task_count) = task;
    return task;
}

static void begin_round(Searcher *searcher, Task *task) {
    task->issued = 0;
    task->pending = task->probe.count;
    task->next = searcher->ready;
    searcher->ready = task;
}

static Task *begin_task(Searcher *searcher, int depth, Task *parent) {
    Task *task = take_spare_task(searcher, depth);
    const Strategy *strategy = searcher->levels[depth].strategy;
    task->parent = parent;
    task->confirming = false;
    task->probe.seen = task->probe.tied = 0;
    memset(task->probe.state, 0, strategy->state_size);
    strategy->scan(&task->probe);
    task->result = (SearchResult){.scanned = task->probe.count, .objective = NAN};
    begin_round(searcher, task);
    return task;
}

void searcher_start(Searcher *searcher, uint64_t run, uint64_t tag) {
    Task *task = begin_task(searcher, 0, NULL);
    task->run = run;
    task->tag = tag;
    design_values(searcher->design, run, task->values);
}

static void point_values(const Searcher *searcher, const Task *task, int point, double *values) {
    const Design *design = searcher->design;
    const SearchLevel *level = &searcher->levels[task->depth];
    memcpy(values, task->values, (size_t)design->study->axis_count * sizeof *values);
    for (int k = 0; k < level->member_count; k++) {
        const double coordinate = task->probe.points[point * level->member_count + k];
        values[design->searched[level->members[k]]] =
            level->strategy->value(&task->probe, k, coordinate);
    }
}

bool searcher_next(Searcher *searcher, double *parameters, uint64_t *tag) {
    while (searcher->ready) {
        Task *task = searcher->ready;
        const int point = task->issued++;
        if (task->issued == task->probe.count) searcher->ready = task->next;
        if (task->depth + 1 == searcher->level_count) {
            point_values(searcher, task, point, parameters);
            design_to_si(searcher->design, parameters, parameters);
            *tag = (uint64_t)task->id << 32U | (uint64_t)point;
            return true;
        }
        Task *inner = begin_task(searcher, task->depth + 1, task);
        inner->parent_point = point;
        point_values(searcher, task, point, inner->values);
    }
    return false;
}

// A condition on a missing measure does not hold, as in a check.
static double score(const SearchLevel *level, const Solution *solution) {
    if (!solution || solution->failure) return NAN;
    double values[1 + 2 * SEARCH_AXIS_LIMIT];
    const Leaves leaves = {.parameter = solution->parameters, .result = solution->results};
    evaluator_run(level->formulas, &leaves, values);
    double shortfall = -1;
    for (int k = 0; k < level->member_count; k++) {
        const double holds = values[1 + 2 * k];
        const double margin = values[2 + 2 * k];
        if (holds != 0 && !isnan(holds)) continue;
        shortfall = fmax(shortfall, 0) + (margin <= 0 ? -margin : (double)INFINITY);
    }
    if (shortfall >= 0) return score_beyond_limit(shortfall);
    const double value = values[0];
    if (level->kind == AXIS_BOUNDARY && is_missing(value)) return 0;
    if (!isfinite(value)) return NAN;
    if (level->kind == AXIS_BOUNDARY) return value != 0;
    return level->kind == AXIS_MAXIMIZE ? -value : value;
}

// Keeps the first in the alphabet, so that the order of solutions does not matter.
static void note_failure(Task *task, const char *failure) {
    if (!failure || (task->failure && strcmp(task->failure, failure) <= 0)) return;
    const size_t size = strlen(failure) + 1;
    task->failure = memcpy(heap_resize(task->failure, size, 1), failure, size);
}

static void write_results(Searcher *searcher, const Task *task) {
    const SearchLevel *level = &searcher->levels[task->depth];
    const Trial *probe = &task->probe;
    for (int k = 0; k < level->member_count; k++) {
        SearchResult *result = &searcher->results[level->members[k]];
        *result = task->result;
        result->verdict = probe->verdict;
        result->seen = probe->seen;
        result->tied = probe->tied;
        result->low = result->high = NAN;
        if (!task->confirming) continue;
        const double low = level->strategy->value(probe, k, probe->low[k]);
        const double high = level->strategy->value(probe, k, probe->high[k]);
        result->low = fmin(low, high);
        result->high = fmax(low, high);
        if (level->kind == AXIS_BOUNDARY) continue;
        result->objective = level->kind == AXIS_MAXIMIZE ? -probe->scores[0] : probe->scores[0];
        if (probe->at_end[k]) result->verdict = SEARCH_AT_END;
    }
}

// Leaves the task's answer in the searcher, beside those of the inner tasks that confirmed it.
static void end_task(Searcher *searcher, Task *task) {
    const Design *design = searcher->design;
    const bool innermost = task->depth + 1 == searcher->level_count;
    if (!task->confirming) {
        memcpy(searcher->values, task->values, (size_t)design->study->axis_count * sizeof(double));
        for (int i = 0; i < design->searched_count; i++) {
            searcher->results[i] = (SearchResult){.low = NAN, .high = NAN, .objective = NAN};
        }
    } else if (innermost) {
        point_values(searcher, task, 0, searcher->values);
    }
    write_results(searcher, task);
    if (task->parent) {
        task->parent->result.runs += task->result.runs;
        task->parent->result.steps += task->result.steps;
        note_failure(task->parent, task->failure);
    }
    free(searcher->failure);
    searcher->failure = task->failure;
    task->failure = NULL;
    task->next = searcher->spare[task->depth];
    searcher->spare[task->depth] = task;
}

// Gives true if this score ends the task.
static bool take_score(Searcher *searcher, Task *task, int point, const Solution *solution) {
    const SearchLevel *level = &searcher->levels[task->depth];
    Trial *probe = &task->probe;
    probe->scores[point] = score(level, solution);
    task->result.unsolved += isnan(probe->scores[point]) != 0;
    if (--task->pending > 0) return false;
    if (task->confirming) return true;
    if (!level->strategy->advance(probe)) {
        if (probe->verdict != SEARCH_FOUND) return true;
        task->confirming = true;
        probe->count = 1;
        memcpy(probe->points, probe->found, (size_t)probe->dimension * sizeof(double));
    }
    begin_round(searcher, task);
    return false;
}

const SearchEnd *searcher_done(Searcher *searcher, const Solution *solution) {
    Task *task = searcher->tasks[solution->tag >> 32U];
    int point = (int)(uint32_t)solution->tag;
    task->result.runs++;
    task->result.steps += solution->steps;
    note_failure(task, solution->failure);
    while (take_score(searcher, task, point, solution)) {
        if (!task->confirming) solution = NULL;
        end_task(searcher, task);
        if (!task->parent) {
            searcher->end = (SearchEnd){
                .run = task->run,
                .tag = task->tag,
                .values = searcher->values,
                .results = searcher->results,
                .solution = solution,
                .failure = searcher->failure,
            };
            return &searcher->end;
        }
        point = task->parent_point;
        task = task->parent;
    }
    return NULL;
}
