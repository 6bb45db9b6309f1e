#include "report/plots/chosen_runs.h"

#include "report/plots/trace.h"

#include <math.h>

static void offer(Draft *draft, ChosenRuns *runs, uint64_t run, const char *why) {
    if (run == 0 || runs->count == NOTABLE_RUNS) return;
    for (int i = 0; i < runs->count; i++) {
        if (runs->items[i].row->run == run) return;
    }
    const Row *row = draft_row(draft, run);
    if (!can_trace(draft->study, row)) return;
    runs->items[runs->count++] = (ChosenRun){row, why};
}

// The run in the middle of those that end so: the first lies on a border, and is not typical.
static uint64_t typical_run(const Draft *draft, const OutcomeTally *outcome) {
    const Survey *survey = &draft->survey;
    const Region *region = &draft->statistics->outcomes[outcome->outcome + 1];
    uint64_t best = outcome->first_run;
    double least = INFINITY;
    Scale *ranges = ARENA_NEW(draft->arena, Scale, draft->study->axis_count);
    for (int a = 0; a < draft->study->axis_count; a++) {
        ranges[a] = variable_scale(survey, a);
        ranges[a].low = region->axes[a].low;
        ranges[a].high = region->axes[a].high;
    }
    for (const Row *row = survey->rows; row < survey->rows + survey->row_count; row++) {
        if (!row->solved || row->outcome != outcome->outcome) continue;
        double distance = 0;
        for (int a = 0; a < draft->study->axis_count; a++) {
            if (!(ranges[a].high > ranges[a].low)) continue;
            const double place = scale_share(&ranges[a], row->parameters[a]) - 0.5;
            distance += place * place;
        }
        if (distance < least) {
            least = distance;
            best = row->run;
        }
    }
    return best;
}

ChosenRuns notable_runs(Draft *draft) {
    const Findings *findings = draft->findings;
    ChosenRuns runs = {0};
    for (int c = 0; c < draft->study->check_count; c++) {
        if (findings->checks[c].failed == 0) continue;
        offer(draft, &runs, findings->checks[c].worst->run,
              arena_printf(draft->arena, "worst for %s", draft->study->checks[c].name));
    }
    offer(draft, &runs, draft->statistics->errors.first_run, "error");
    for (int o = 0; o < findings->outcome_count && findings->outcome_count > 1; o++) {
        offer(draft, &runs, typical_run(draft, &findings->outcomes[o]), findings->outcomes[o].name);
    }
    if (runs.count > 1) return runs;
    if (draft->survey.response_count > 0) {
        const Variable first = draft->survey.responses[0];
        const ColumnStatistics *column = variable_statistics(&draft->survey, first);
        const char *name = variable_name(draft->study, first);
        offer(draft, &runs, column->min_run, arena_printf(draft->arena, "lowest %s", name));
        offer(draft, &runs, column->max_run, arena_printf(draft->arena, "highest %s", name));
    } else {
        offer(draft, &runs, 1, NULL);
        offer(draft, &runs, findings->runs, NULL);
    }
    return runs;
}

// Distances are shares of each axis's range; an axis that is not named pulls gently to its middle.
const Row *nearest_row(const Draft *draft, const double *targets) {
    const Survey *survey = &draft->survey;
    const Row *best = survey->rows;
    double least = INFINITY;
    for (const Row *row = survey->rows; row < survey->rows + survey->row_count; row++) {
        double distance = 0;
        for (int a = 0; a < draft->study->axis_count; a++) {
            const ColumnStatistics *column = &draft->statistics->axes[a];
            if (!(column->max > column->min)) continue;
            const bool named = !isnan(targets[a]);
            const double target = named ? targets[a] : column->quantiles[QUANTILE_COUNT / 2];
            distance += fabs(row->parameters[a] - target) / (column->max - column->min) *
                        (named ? 1 : 1e-9);
        }
        if (distance < least) {
            least = distance;
            best = row;
        }
    }
    return best;
}

ChosenRun chosen_run(Draft *draft, const RunChoice *choice) {
    uint64_t run = 0;
    const char *why = NULL;
    if (choice->kind == CHOICE_NEAREST)
        return (ChosenRun){nearest_row(draft, choice->targets), NULL};
    if (choice->kind == CHOICE_NUMBER && choice->run <= draft->statistics->runs) run = choice->run;
    if (choice->kind == CHOICE_TYPICAL) {
        for (int o = 0; o < draft->findings->outcome_count; o++) {
            const OutcomeTally *outcome = &draft->findings->outcomes[o];
            if (outcome->outcome != choice->outcome) continue;
            run = typical_run(draft, outcome);
            why = outcome->name;
        }
    }
    if ((choice->kind == CHOICE_HIGHEST || choice->kind == CHOICE_LOWEST) &&
        choice->variable >= 0) {
        const ColumnStatistics *column = variable_statistics(&draft->survey, choice->variable);
        const bool highest = choice->kind == CHOICE_HIGHEST;
        run = highest ? column->max_run : column->min_run;
        why = arena_printf(draft->arena, "%s %s", highest ? "highest" : "lowest",
                           variable_name(draft->study, choice->variable));
    }
    return (ChosenRun){run ? draft_row(draft, run) : NULL, why};
}
