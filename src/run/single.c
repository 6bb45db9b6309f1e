#include "run/single.h"

typedef struct Single {
    const Design *design;
    uint64_t run;
    Arena *arena;
    Judge *judge;
    Searcher *searcher; // NULL for a plain run
    double *values;
    bool issued;
    Row *row;
} Single;

static bool next_run(void *context, double *parameters, uint64_t *tag) {
    Single *single = context;
    if (single->searcher) return searcher_next(single->searcher, parameters, tag);
    if (single->issued) return false;
    single->issued = true;
    *tag = single->run;
    design_to_si(single->design, single->values, parameters);
    return true;
}

static void take_solution(void *context, const Solution *solution) {
    Single *single = context;
    const Row *row = NULL;
    if (single->searcher) {
        const SearchEnd *end = searcher_done(single->searcher, solution);
        if (!end) return;
        row = judge_search(single->judge, end);
    } else {
        row = judge_solution(single->judge, single->run, single->values, solution);
    }
    single->row = row_copy(single->design->study, row, single->arena);
    single->row->case_name = design_case_name(single->design, single->run);
}

Row *solve_row(const Design *design, Solver *solver, uint64_t run, Arena *arena) {
    Single single = {
        .design = design,
        .run = run,
        .arena = arena,
        .judge = judge_new(design->study, arena),
        .values = ARENA_NEW(arena, double, design->study->axis_count),
    };
    design_values(design, run, single.values);
    if (design->searched_count > 0) {
        single.searcher = searcher_new(design);
        searcher_start(single.searcher, run, 0);
    }
    solver_run(solver, &(Feed){.next = next_run, .done = take_solution, .context = &single});
    searcher_free(single.searcher);
    return single.row;
}
