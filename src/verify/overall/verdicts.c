// The verdicts of [overall], and their reasons.
#include "expr/evaluate.h"
#include "verify/overall/aggregates.h"

#include <math.h>

enum { DIGITS = 6, INTERVAL_DIGITS = 4 };
static const Unit PERCENT = {.text = "%", .factor = 0.01};

typedef struct Weighing {
    Verifier *verifier;
    const OverallCheck *check;
    OverallTally *tally;
    double *results;
} Weighing;

static double evaluate(const Weighing *weighing, ExprId formula) {
    if (formula == EXPR_NONE) return missing_value();
    return expr_evaluate(weighing->verifier->study->model->graph, formula,
                         &(Leaves){.result = weighing->results});
}

// In a share, a run that lacks a value counts as one in which the condition does not hold. It
// counts the other way in the aggregate `generous`, or in all if that is their number.
static bool holds(const Weighing *weighing, int generous) {
    const OverallCheck *check = weighing->check;
    for (int a = 0; a < check->aggregate_count; a++) {
        const AggregateValue *found = &weighing->tally->aggregates[a];
        double *result = &weighing->results[check->aggregates[a].result];
        *result = found->value;
        if (generous == a || generous == check->aggregate_count)
            *result += (double)found->undecided / (double)found->runs;
    }
    const double truth = evaluate(weighing, check->check.condition);
    return truth != 0 && !isnan(truth);
}

static bool holds_either_way(const Weighing *weighing) {
    for (int generous = 0; generous <= weighing->check->aggregate_count; generous++) {
        if (!holds(weighing, generous)) return false;
    }
    return true;
}

static const char *in_unit(double si, int digits, const Unit *unit, Arena *arena) {
    return isnan(si) ? "missing" : describe_value(unit_from_si(unit, si), digits, unit, arena);
}

static const char *describe_aggregate(const Weighing *weighing, int index) {
    const Aggregate *aggregate = &weighing->check->aggregates[index];
    const AggregateValue *found = &weighing->tally->aggregates[index];
    const Statistics *statistics = weighing->verifier->findings->statistics;
    Arena *arena = weighing->verifier->arena;
    const bool is_share = aggregate->kind == AGGREGATE_SHARE;
    const char *text =
        arena_printf(arena, "%s is %s", aggregate->text,
                     in_unit(found->value, DIGITS, is_share ? &PERCENT : &aggregate->unit, arena));
    if (is_share && statistics->draws > 0 && found->runs > 0) {
        const Interval interval = share_interval(statistics, found->value, found->runs);
        text = arena_printf(arena, "%s, with a 95 %% interval of %s to %s", text,
                            in_unit(interval.low, INTERVAL_DIGITS, &PERCENT, arena),
                            in_unit(interval.high, INTERVAL_DIGITS, &PERCENT, arena));
    }
    if (found->undecided == 0) return text;
    return arena_printf(arena, "%s; a value is lacking in %s, first in run %s", text,
                        counted(arena, found->undecided, "run"),
                        count_text(arena, found->first_undecided));
}

static const char *describe_verdict(const Weighing *weighing) {
    const OverallTally *tally = weighing->tally;
    const Unit *unit = &weighing->check->check.unit;
    Arena *arena = weighing->verifier->arena;
    const char *text =
        arena_printf(arena, "%s over %s", tally->grade == GRADE_PASS ? "passed" : "failed",
                     counted(arena, tally->aggregates[0].runs, "run"));
    if (isnan(tally->value) || isnan(tally->reference)) return text;
    const int digits = telling_digits(tally->value, tally->reference);
    return arena_printf(arena, "%s: %s against %s", text,
                        in_unit(tally->value, digits, unit, arena),
                        in_unit(tally->reference, digits, unit, arena));
}

static void weigh(const Weighing *weighing) {
    const OverallCheck *check = weighing->check;
    OverallTally *tally = weighing->tally;
    Arena *arena = weighing->verifier->arena;
    const bool as_counted = holds(weighing, -1);
    const bool undecided = isnan(evaluate(weighing, check->check.condition));
    tally->margin = evaluate(weighing, check->check.margin);
    tally->value = evaluate(weighing, check->check.value);
    tally->reference = evaluate(weighing, check->check.reference);
    tally->grade = as_counted && holds_either_way(weighing) ? GRADE_PASS : GRADE_FAIL;
    tally->message = describe_verdict(weighing);
    bool lacking = false;
    for (int a = 0; a < check->aggregate_count; a++) {
        lacking |= tally->aggregates[a].undecided > 0;
        tally->aggregates[a].message = describe_aggregate(weighing, a);
    }
    const uint64_t runs = tally->aggregates[0].runs;
    if (tally->grade == GRADE_PASS) return;
    if (lacking && (as_counted || undecided)) {
        tally->margin = NAN;
        tally->message = "failed: it depends on runs that lack a value; "
                         "'where exists(MEASURE)' leaves those out";
    } else if (runs == 0 || (undecided && runs == 1)) {
        const bool changed = weighing->verifier->study->design_changed;
        tally->grade = changed ? GRADE_SKIPPED : GRADE_FAIL;
        tally->message =
            arena_printf(arena, "applies to %s%s, which is too few", counted(arena, runs, "run"),
                         changed ? " of the changed design" : "");
    }
}

bool judge_overall(Verifier *verifier) {
    const Study *study = verifier->study;
    const int count = study->overall->check_count;
    if (count == 0) return true;
    verifier->findings->overall = ARENA_NEW(verifier->arena, OverallTally, count);
    verifier->findings->overall_count = count;
    if (!find_aggregates(verifier)) return false;
    double *results = ARENA_NEW(verifier->arena, double, study->result_count);
    for (int c = 0; c < count; c++) {
        OverallTally *tally = &verifier->findings->overall[c];
        tally->check = &study->overall->checks[c];
        weigh(&(Weighing){verifier, tally->check, tally, results});
    }
    return true;
}
