#include "report/parts/compared.h"

#include "design/fit/fit.h"
#include "expr/evaluate.h"

#include <math.h>

enum { LISTED_PARTS = 6, MOST_STEPS = 5000000 };

static const char *sides_text(Arena *arena, const Unit *unit, double si_value,
                              double si_reference) {
    if (isnan(si_value) && isnan(si_reference)) return "";
    const double value = unit_from_si(unit, si_value), reference = unit_from_si(unit, si_reference);
    const int digits = digits_to_tell_apart(fmin(value, reference), fmax(value, reference));
    return arena_printf(
        arena, "%s against %s", isnan(value) ? "missing" : figure(arena, value, digits),
        isnan(reference) ? "missing" : figure_with_unit(arena, reference, digits, unit->text));
}

// A row keeps no sides of a check with several parts, so its worst run is solved again.
typedef struct Replay {
    const Draft *draft;
    const char **texts;
    int next; // check
} Replay;

static bool give_worst_run(void *context, double *parameters, uint64_t *tag) {
    Replay *replay = context;
    const Study *study = replay->draft->study;
    while (replay->next < study->check_count) {
        const int c = replay->next++;
        const CheckTally *tally = &replay->draft->findings->checks[c];
        if (study->checks[c].part_count == 0 || !tally->worst) continue;
        if (tally->worst->steps > MOST_STEPS) continue;
        if (tally->failed == 0 && isnan(tally->worst->checks[c].margin)) continue;
        for (int a = 0; a < study->axis_count; a++) {
            parameters[a] = unit_to_si(&study->axes[a].unit, tally->worst->parameters[a]);
        }
        *tag = (uint64_t)c;
        return true;
    }
    return false;
}

static void list_parts(void *context, const Solution *solution) {
    const Replay *replay = context;
    const Study *study = replay->draft->study;
    Arena *arena = replay->draft->arena;
    const Check *check = &study->checks[solution->tag];
    Leaves leaves = {.parameter = solution->parameters, .result = solution->results};
    const Design *design = replay->draft->statistics->design;
    const Row *worst = replay->draft->findings->checks[solution->tag].worst;
    if (design_is_fit(design))
        leaves.result = results_with_fit(design, solution->results, worst->measures, arena);
    const char *text = "";
    for (int p = 0; p < check->part_count && p < LISTED_PARTS; p++) {
        const Check *part = &check->parts[p];
        const char *sides =
            sides_text(arena, &part->unit, expr_evaluate(study->model->graph, part->value, &leaves),
                       expr_evaluate(study->model->graph, part->reference, &leaves));
        text = arena_printf(arena, "%s%s%s", text, p > 0 ? "; " : "", *sides ? sides : "missing");
    }
    replay->texts[solution->tag] =
        check->part_count > LISTED_PARTS ? arena_printf(arena, "%s; …", text) : text;
}

const char **compared_texts(const Draft *draft) {
    const Study *study = draft->study;
    Replay replay = {draft, ARENA_NEW(draft->arena, const char *, study->check_count), 0};
    bool has_parts = false;
    for (int c = 0; c < study->check_count; c++) {
        const Row *worst = draft->findings->checks[c].worst;
        replay.texts[c] = worst ? sides_text(draft->arena, &study->checks[c].unit,
                                             worst->checks[c].value, worst->checks[c].reference)
                                : "";
        has_parts |= study->checks[c].part_count > 0;
    }
    if (has_parts)
        solver_run(draft->request->solver,
                   &(Feed){.next = give_worst_run, .done = list_parts, .context = &replay});
    return replay.texts;
}
