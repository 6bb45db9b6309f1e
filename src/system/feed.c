#include "system/feed.h"

#include <string.h>

static bool give_run(void *context, double *parameters, uint64_t *tag) {
    RunList *list = context;
    if (list->given == list->run_count) return false;
    for (int i = 0; i < list->parameter_count; i++) {
        parameters[i] = list->parameters[list->given * list->parameter_count + i];
    }
    *tag = (uint64_t)list->given++;
    return true;
}

static void keep_solution(void *context, const Solution *solution) {
    RunList *list = context;
    Solution *kept = &list->solutions[solution->tag];
    *kept = *solution;
    kept->parameters = list->parameters + solution->tag * (uint64_t)list->parameter_count;
    kept->results =
        arena_copy(list->arena, solution->results, (size_t)list->result_count, sizeof(double));
    if (solution->failure)
        kept->failure = arena_string(list->arena, solution->failure, strlen(solution->failure));
}

Feed feed_of_list(RunList *list) {
    list->solutions = ARENA_NEW(list->arena, Solution, list->run_count);
    return (Feed){.next = give_run, .done = keep_solution, .context = list};
}
