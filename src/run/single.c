#include "run/single.h"

typedef struct SingleSearch {
    const Study *study;
    Arena *arena;
    Searcher *searcher;
    Row *row;
} SingleSearch;

static bool next_trial(void *context, double *parameters, uint64_t *tag) {
    return searcher_next(((SingleSearch *)context)->searcher, parameters, tag);
}

static void take_solution(void *context, const Solution *solution) {
    SingleSearch *search = context;
    const SearchEnd *end = searcher_done(search->searcher, solution);
    if (!end) return;
    const Row *row = judge_search(judge_new(search->study, search->arena), end);
    search->row = row_copy(search->study, row, search->arena);
}

Row *solve_row(const Design *design, Solver *solver, uint64_t run, Arena *arena) {
    const Study *study = design->study;
    SingleSearch search = {.study = study, .arena = arena};
    if (design->searched_count > 0) {
        search.searcher = searcher_new(design);
        searcher_start(search.searcher, run, 0);
        solver_run(solver, &(Feed){.next = next_trial, .done = take_solution, .context = &search});
        searcher_free(search.searcher);
    } else {
        double *values = ARENA_NEW(arena, double, study->axis_count);
        double *parameters = ARENA_NEW(arena, double, study->axis_count);
        design_values(design, run, values);
        design_to_si(design, values, parameters);
        const Solution *solution = solver_solve(solver, parameters, 1, arena);
        search.row =
            row_copy(study, judge_solution(judge_new(study, arena), run, values, solution), arena);
    }
    search.row->case_name = design_case_name(design, run);
    return search.row;
}
