#include "report/plots/linear_run.h"

#include "linear/doubts.h"
#include "study/shapes.h"

LinearRun linear_run_of(const Survey *survey, const Row *row, bool with_caveat, Arena *arena) {
    if (!row->solved) return (LinearRun){.failure = "its run ended in an error"};
    double *parameters = ARENA_NEW(arena, double, survey->study->axis_count);
    design_to_si(survey->statistics->design, row->parameters, parameters);
    LinearRun run = {.study = study_of_run(survey->study, parameters)};
    if (!run.study->linearization->rows) return (LinearRun){.failure = "its model lacks the plot"};
    StateSpace *space = state_space_new(run.study);
    const char *failure = state_space_find(space, parameters);
    if (!failure) failure = dynamics_find(space, arena, &run.dynamics);
    if (failure) run.failure = arena_printf(arena, "%s", failure);
    if (!failure && with_caveat) run.caveat = describe_doubt(space, arena);
    state_space_free(space);
    return run;
}
