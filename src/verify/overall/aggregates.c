#include "verify/overall/aggregates.h"

#include "expr/evaluate.h"
#include "verify/overall/rank.h"

#include <math.h>
#include <string.h>

typedef struct Collector {
    const Aggregate *aggregate;
    AggregateValue *found;
    int where; // the place of its check's, among the formulas
    uint64_t count, holding;
    double mean, squares, min, max; // after Welford
    RankSearch neighbours[2];       // of a quantile
} Collector;

// The formulas are the collectors' arguments, and then the checks' `where`.
typedef struct RowPass {
    const Design *design;
    Collector *collectors;
    int count;
    bool is_first;
    Evaluator *evaluator;
    double *values, *parameters, *results;
    const int *kept;
    int kept_count;
} RowPass;

static void evaluate_row(RowPass *pass, const Row *row) {
    const Study *study = pass->design->study;
    design_to_si(pass->design, row->parameters, pass->parameters);
    pass->results[RESULT_OUTCOME] = row->solved ? row->outcome : missing_value();
    for (int i = 0; study->overall->result_count > 0 && i < pass->kept_count; i++) {
        double *result = &pass->results[pass->kept[i]];
        *result = missing_value();
        // A journal does not align them.
        if (row->result_count == pass->kept_count)
            memcpy(result, (const char *)row->results + (size_t)i * sizeof *result, sizeof *result);
    }
    for (int m = 0; m < study->measure_count; m++) {
        pass->results[study->overall->first_measure + m] =
            unit_to_si(&study->measures[m].unit, row->measures[m]);
    }
    evaluator_run(pass->evaluator,
                  &(Leaves){.parameter = pass->parameters, .result = pass->results}, pass->values);
}

static void collect(Collector *collector, uint64_t run, double value) {
    AggregateValue *found = collector->found;
    found->runs++;
    if (!isfinite(value)) {
        if (found->undecided++ == 0) found->first_undecided = run;
        return;
    }
    const double distance = value - collector->mean;
    collector->count++;
    collector->holding += value != 0;
    collector->mean += distance / (double)collector->count;
    collector->squares += distance * (value - collector->mean);
    collector->min = fmin(collector->min, value);
    collector->max = fmax(collector->max, value);
}

static void read_row(void *context, const Row *row) {
    RowPass *pass = context;
    evaluate_row(pass, row);
    for (int i = 0; i < pass->count; i++) {
        Collector *collector = &pass->collectors[i];
        const double where = pass->values[collector->where];
        if (where == 0) continue;
        const double value = isnan(where) ? where : pass->values[i];
        if (pass->is_first) collect(collector, row->run, value);
        if (collector->aggregate->kind != AGGREGATE_QUANTILE || !isfinite(value)) continue;
        rank_offer(&collector->neighbours[0], value);
        rank_offer(&collector->neighbours[1], value);
    }
}

static bool has_value(const Collector *collector) {
    return collector->count > 0 && collector->found->undecided == 0;
}

// Between the sorted values, as NumPy and spreadsheets have it by default.
static double quantile_place(const Collector *collector) {
    return collector->aggregate->level * (double)(collector->count - 1);
}

static bool narrow_quantiles(RowPass *pass) {
    bool all_found = true;
    for (Collector *collector = pass->collectors; collector < pass->collectors + pass->count;
         collector++) {
        if (collector->aggregate->kind != AGGREGATE_QUANTILE || !has_value(collector)) continue;
        rank_narrow(&collector->neighbours[0], (uint64_t)floor(quantile_place(collector)));
        rank_narrow(&collector->neighbours[1], (uint64_t)ceil(quantile_place(collector)));
        all_found &= collector->neighbours[0].found && collector->neighbours[1].found;
    }
    return all_found;
}

static double value_of(const Collector *collector) {
    const AggregateKind kind = collector->aggregate->kind;
    if (kind == AGGREGATE_SHARE && collector->found->runs > 0)
        return (double)collector->holding / (double)collector->found->runs;
    if (!has_value(collector) || (kind == AGGREGATE_SD && collector->count < 2))
        return missing_value();
    switch (kind) {
    case AGGREGATE_MEAN: return collector->mean;
    case AGGREGATE_SD: return sqrt(collector->squares / (double)(collector->count - 1));
    case AGGREGATE_MIN: return collector->min;
    case AGGREGATE_MAX: return collector->max;
    default: break;
    }
    const double below = collector->neighbours[0].value;
    return below + fmod(quantile_place(collector), 1) * (collector->neighbours[1].value - below);
}

static RowPass row_pass_new(Verifier *verifier, Arena *scratch) {
    const Study *study = verifier->study;
    const Overall *overall = study->overall;
    RowPass pass = {.design = verifier->design, .is_first = true};
    for (int c = 0; c < overall->check_count; c++)
        pass.count += overall->checks[c].aggregate_count;
    ExprId *roots = ARENA_NEW(scratch, ExprId, pass.count + overall->check_count);
    Collector *next = pass.collectors = ARENA_NEW(scratch, Collector, pass.count);
    for (int c = 0; c < overall->check_count; c++) {
        const OverallCheck *check = &overall->checks[c];
        AggregateValue *found = ARENA_NEW(verifier->arena, AggregateValue, check->aggregate_count);
        verifier->findings->overall[c].aggregates = found;
        roots[pass.count + c] = check->check.where;
        for (int a = 0; a < check->aggregate_count; a++, next++) {
            *next = (Collector){&check->aggregates[a], &found[a], pass.count + c, .min = INFINITY,
                                .max = -INFINITY};
            roots[next - pass.collectors] = next->aggregate->argument;
            for (int n = 0; next->aggregate->kind == AGGREGATE_QUANTILE && n < 2; n++)
                next->neighbours[n] = rank_search_new(verifier->design->run_count, scratch);
        }
    }
    pass.evaluator =
        evaluator_new(study->model->graph, scratch, roots, pass.count + overall->check_count);
    pass.values = ARENA_NEW(scratch, double, pass.count + overall->check_count);
    pass.parameters = ARENA_NEW(scratch, double, study->axis_count);
    pass.results = ARENA_NEW(scratch, double, study->result_count);
    pass.kept = kept_results(study, scratch, &pass.kept_count);
    return pass;
}

bool find_aggregates(Verifier *verifier) {
    Arena scratch = {0};
    RowPass pass = row_pass_new(verifier, &scratch);
    bool sound = true;
    do {
        sound = rows_visit(verifier->request->rows, read_row, &pass, verifier->diag);
        pass.is_first = false;
    } while (sound && !narrow_quantiles(&pass));
    for (int i = 0; i < pass.count; i++)
        pass.collectors[i].found->value = value_of(&pass.collectors[i]);
    arena_free(&scratch);
    return sound;
}
