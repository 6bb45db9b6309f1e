#include "run/single.h"

#include <math.h>

// A thread takes no fewer trials than fill a vector.
enum { VECTOR_RUNS = 8, MOST_TRIALS_AT_ONCE = 4096 };

static Row *row_of_end(const Design *design, const SearchEnd *end, Arena *arena) {
    return row_copy(design->study, judge_search(judge_new(design->study, arena), end), arena);
}

// One thread's trials of a round.
typedef struct Share {
    RunList list; // first, so that the context of its feed is the share too
    Arena arena;
    const Pace *pace;
    bool stopped;
} Share;

static bool share_goes_on(void *context) {
    Share *share = context;
    share->stopped = share->pace->keep_going && !share->pace->keep_going(share->pace->context);
    return !share->stopped;
}

// Solves the trials that are ready, and tells the searcher. Sets `stopped`, or may give the row.
static Row *take_round(const LoneSearch *search, Searcher *searcher, double *parameters,
                       uint64_t *tags, Arena *arena, bool *stopped) {
    const Study *study = search->design->study;
    int count = 0;
    while (count < MOST_TRIALS_AT_ONCE &&
           searcher_next(searcher, parameters + count * study->axis_count, &tags[count]))
        count++;
    const int size = VECTOR_RUNS * (int)ceil((double)count / search->pace.threads / VECTOR_RUNS);
    const int threads = (count + size - 1) / size;
    Arena scratch = {0};
    Share *shares = ARENA_NEW(&scratch, Share, threads);
#pragma omp parallel for num_threads(threads) if (threads > 1) default(none)                       \
    shared(search, study, parameters, shares, threads, size, count)
    for (int i = 0; i < threads; i++) {
        Share *share = &shares[i];
        share->pace = &search->pace;
        share->list = (RunList){parameters + i * size * study->axis_count,
                                i + 1 < threads ? size : count - i * size, study->axis_count,
                                study->result_count, .arena = &share->arena};
        Feed feed = feed_of_list(&share->list);
        feed.keep_going = share_goes_on;
        if (share_goes_on(share)) solver_run(search->solver, &feed);
    }
    for (int i = 0; i < threads; i++)
        *stopped |= shares[i].stopped;
    const SearchEnd *end = NULL;
    for (int i = 0; i < count && !*stopped; i++) {
        Solution *solution = &shares[i / size].list.solutions[i % size];
        solution->tag = tags[i];
        end = searcher_done(searcher, solution);
    }
    Row *row = end ? row_of_end(search->design, end, arena) : NULL;
    for (int i = 0; i < threads; i++)
        arena_free(&shares[i].arena);
    arena_free(&scratch);
    return row;
}

static Row *search_row(const LoneSearch *search, uint64_t run, Arena *arena) {
    Arena scratch = {0};
    const int axes = search->design->study->axis_count;
    double *parameters = ARENA_NEW(&scratch, double, MOST_TRIALS_AT_ONCE *axes);
    uint64_t *tags = ARENA_NEW(&scratch, uint64_t, MOST_TRIALS_AT_ONCE);
    Searcher *searcher = searcher_new(search->design);
    searcher_start(searcher, run, 0);
    Row *row = NULL;
    for (bool stopped = false; !row && !stopped;)
        row = take_round(search, searcher, parameters, tags, arena, &stopped);
    searcher_free(searcher);
    arena_free(&scratch);
    return row;
}

static SearchResult result_of_fit(const Estimate *estimate, int k) {
    const double left = fabs(estimate->remaining.at[k]);
    return (SearchResult){.verdict = estimate->verdicts[k],
                          .seen = estimate->seen,
                          .tied = estimate->tied,
                          .scanned = estimate->scanned,
                          .unsolved = estimate->unsolved,
                          .low = estimate->point.at[k] - left,
                          .high = estimate->point.at[k] + left,
                          .objective = estimate->rss,
                          .runs = estimate->runs};
}

static Row *fit_row(LoneSearch *search, uint64_t run, Arena *arena) {
    const Design *design = search->design;
    const Study *study = design->study;
    if (!search->fitter) search->fitter = fitter_new(design, NULL, 1);
    double *values = ARENA_NEW(arena, double, study->axis_count);
    design_values(design, run, values);
    Estimate *estimate = ARENA_NEW(arena, Estimate, 1);
    if (!fit_from_many_starts(search->fitter, values, search->pace, estimate)) return NULL;
    SearchResult *results = ARENA_NEW(arena, SearchResult, design->searched_count);
    for (int k = 0; k < design->searched_count; k++) {
        results[k] = result_of_fit(estimate, k);
        if (!isnan(estimate->rss)) values[design->searched[k]] = estimate->point.at[k];
    }
    SearchEnd end = {.run = run,
                     .values = values,
                     .results = results,
                     .failure = estimate->failure,
                     .pattern = estimate->pattern};
    if (!isnan(estimate->rss)) {
        double *parameters = ARENA_NEW(arena, double, study->axis_count);
        double *measures = ARENA_NEW(arena, double, study->measure_count);
        design_to_si(design, values, parameters);
        estimate_fill_measures(design, estimate, measures);
        Solution *solution = solver_solve(search->solver, parameters, 1, arena);
        solution->results = results_with_fit(design, solution->results, measures, arena);
        end.solution = solution;
    }
    return row_of_end(design, &end, arena);
}

Row *lone_search_row(LoneSearch *search, uint64_t run, Arena *arena) {
    return design_is_fit(search->design) ? fit_row(search, run, arena)
                                         : search_row(search, run, arena);
}

void lone_search_free(LoneSearch *search) {
    fitter_free(search->fitter);
}

Row *solve_row(const Design *design, Solver *solver, uint64_t run, Arena *arena) {
    const Study *study = design->study;
    Row *row = NULL;
    if (design->searched_count > 0) {
        LoneSearch search = {design, solver, .pace.threads = 1};
        row = lone_search_row(&search, run, arena);
        lone_search_free(&search);
    } else {
        double *values = ARENA_NEW(arena, double, study->axis_count);
        double *parameters = ARENA_NEW(arena, double, study->axis_count);
        design_values(design, run, values);
        design_to_si(design, values, parameters);
        const Solution *solution = solver_solve(solver, parameters, 1, arena);
        row =
            row_copy(study, judge_solution(judge_new(study, arena), run, values, solution), arena);
    }
    row->case_name = design_case_name(design, run);
    return row;
}
