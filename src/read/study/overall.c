// [overall]. While a check is lowered, mean() and its like are statistics over the runs. Within
// their arguments they are measure functions again: max(max(x)).
#include "study/overall.h"

#include "expr/walk.h"
#include "read/formula/quantity.h"
#include "read/study/stages.h"
#include "study/identity.h"
#include "syntax/parser.h"

#include <string.h>

// By AggregateKind.
static const char *const NAMES[] = {"share", "mean", "sd", "quantile", "min", "max", NULL};
static const char *const USAGES[] = {"share(CONDITION)", "mean(m)", "sd(m)",
                                     "quantile(m, p)",   "min(m)",  "max(m)"};

typedef struct OverallReader {
    Reader *reader;
    CallHook of_one_run;
    OverallCheck *check;
} OverallReader;

static bool knows(const Tree *call) {
    return names_index(NAMES, call->name) >= 0 || measure_function_hook(NULL).knows(call);
}

static void offer_names(Spelling *spelling) {
    spelling_offer_list(spelling, NAMES);
    spelling_offer(spelling, "close");
}

static void require(void *context, ExprId condition, const char *text, Span span) {
    const OverallReader *own = context;
    own->of_one_run.require(own->of_one_run.context, condition, text, span);
}

static double read_level(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    const Value level = lower(lowerer, scope, tree);
    quantity_need_pure(lowerer, (Operand){level, tree->span}, "the level of a quantile");
    const Node node = lowerer->graph->nodes[level.id];
    if (node.op != OP_CONST || !(node.value >= 0 && node.value <= 1)) {
        lower_error(lowerer, tree->span,
                    "the level of a quantile is a fixed number from 0 to 1, as 0.95 or 95 [%%]");
    }
    return node.value;
}

// A deviation of temperatures is a difference.
static Value deviation_like(Lowerer *lowerer, Value value) {
    if (!value.unit || value.unit->offset == 0) return value;
    Unit *unit = ARENA_NEW(lowerer->arena, Unit, 1);
    *unit = unit_coherent(lowerer->arena, value.unit);
    value.unit = unit;
    value.is_difference = true;
    return value;
}

// A check is lowered more than once, for its sides and its margin.
static int result_of(OverallReader *own, Aggregate wanted) {
    OverallCheck *check = own->check;
    for (int i = 0; i < check->aggregate_count; i++) {
        const Aggregate *known = &check->aggregates[i];
        if (known->kind == wanted.kind && known->argument == wanted.argument &&
            known->level == wanted.level)
            return known->result;
    }
    wanted.result = reader_new_results(own->reader, 1);
    *ARENA_PUSH(own->reader->lowerer.arena, check->aggregates, check->aggregate_count) = wanted;
    return wanted.result;
}

static Value lower_aggregate(OverallReader *own, const Scope *scope, const Tree *call,
                             AggregateKind kind) {
    Lowerer *lowerer = &own->reader->lowerer;
    const int arguments = kind == AGGREGATE_QUANTILE ? 2 : 1;
    if (!lower_check_call(lowerer, call, arguments, arguments, NULL, USAGES[kind]))
        return (Value){0};
    const CallHook of_all_runs = lowerer->hook;
    lowerer->hook = own->of_one_run;
    Value x = kind == AGGREGATE_SHARE ? value_pure(lower_condition(lowerer, scope, call->items[0]))
                                      : lower(lowerer, scope, call->items[0]);
    const double level = arguments == 2 ? read_level(lowerer, scope, call->items[1]) : 0;
    lowerer->hook = of_all_runs;
    if (kind == AGGREGATE_SD) x = deviation_like(lowerer, x);
    const Aggregate aggregate = {kind, span_text(lowerer->arena, call->span), x.id, level,
                                 .unit = value_unit(lowerer, x)};
    return value_like(x, expr_leaf(lowerer->graph, OP_RESULT, result_of(own, aggregate)));
}

static Value lower_overall_call(void *context, const Scope *scope, const Tree *call) {
    OverallReader *own = context;
    const int kind = names_index(NAMES, call->name);
    if (kind >= 0) return lower_aggregate(own, scope, call, (AggregateKind)kind);
    if (strcmp(call->name, "close") == 0)
        return own->of_one_run.lower(own->of_one_run.context, scope, call);
    return lower_error(&own->reader->lowerer, call->span,
                       "%s(...) is taken from one run; here it must stand inside share, mean, sd, "
                       "quantile, min or max",
                       call->name);
}

static void refuse_single_runs(Lowerer *lowerer, const OverallCheck *check, Span span) {
    const ExprList nodes =
        expr_reachable(lowerer->graph, lowerer->arena, &check->check.condition, 1, USES_RESULT);
    bool varies = expr_uses(lowerer->graph, check->check.condition) & USES_PARAMETER;
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &lowerer->graph->nodes[nodes.ids[i]];
        if (node->op != OP_RESULT) continue;
        int a = 0;
        while (a < check->aggregate_count && check->aggregates[a].result != node->index)
            a++;
        varies |= a == check->aggregate_count;
    }
    if (varies || check->aggregate_count == 0) {
        lower_error(lowerer, span,
                    "this is a condition on each run, which belongs in [check]. In [overall], "
                    "whatever differs between runs stands inside share, mean, sd, quantile, min or "
                    "max, as in share(m < 2) > 99 [%%]");
    }
}

static OverallCheck read_overall_check(Reader *reader, const Entry *entry) {
    Lowerer *lowerer = &reader->lowerer;
    const Scope scope = {.realm = REALM_RESULTS};
    OverallCheck check = {0};
    const Key key = lower_key(lowerer, entry->key, KEY_PLAIN);
    Tree *condition = NULL;
    Tree *where = NULL;
    lowerer->failed = lowerer->failed ||
                      !parse_check(lowerer->arena, entry->value, &condition, &where, lowerer->diag);
    lower_expand(lowerer, condition);
    lower_expand(lowerer, where);
    if (lowerer->failed || !condition) return check;
    reader->owner = arena_printf(lowerer->arena, "check '%s'", key.name);
    OverallReader own = {reader, lowerer->hook, &check};
    lowerer->hook = (CallHook){knows, lower_overall_call, offer_names, require, &own};
    const ExprId holds = lower_condition(lowerer, &scope, condition);
    check.check = describe_condition(reader, condition);
    lowerer->hook = own.of_one_run;
    check.check.name = key.name;
    check.check.text = span_text(lowerer->arena, entry->value);
    check.check.condition = holds;
    check.check.where = where ? lower_condition(lowerer, &scope, where) : EXPR_ONE;
    refuse_single_runs(lowerer, &check, entry->value);
    return check;
}

static ExprId as_column(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    const Study *study = context;
    for (int m = 0; m < study->measure_count; m++) {
        if (study->measures[m].value == original)
            return expr_leaf(graph, OP_RESULT, study->overall->first_measure + m);
    }
    return rebuilt;
}

static void note_results(Study *study, const ExprId *formula) {
    Overall *overall = study->overall;
    Graph *graph = study->model->graph;
    const ExprList nodes = expr_reachable(graph, &study->arena, formula, 1, USES_RESULT);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (node->op == OP_RESULT && node->index != RESULT_OUTCOME &&
            node->index < overall->first_measure)
            *ARENA_PUSH(&study->arena, overall->results, overall->result_count) = node->index;
    }
}

// Rows always hold their measures, and the solver's results only if those are few.
void overall_find_results(Reader *reader, Span span) {
    Study *study = reader->study;
    Overall *overall = study->overall;
    overall->results = NULL;
    overall->result_count = 0;
    for (int c = 0; c < overall->check_count; c++) {
        note_results(study, &overall->checks[c].check.where);
        for (int a = 0; a < overall->checks[c].aggregate_count; a++)
            note_results(study, &overall->checks[c].aggregates[a].argument);
    }
    int kept = 0;
    judged_results(study, &study->arena, &kept);
    if (overall->result_count > 0 && kept > KEPT_RESULT_LIMIT) {
        lower_error(&reader->lowerer, span,
                    "this study takes more than %d values from each run, so [overall] can only use "
                    "those that have a name in [measure]",
                    KEPT_RESULT_LIMIT);
    }
}

void read_overall(Reader *reader, Entries entries) {
    Study *study = reader->study;
    Overall *overall = study->overall = ARENA_NEW(&study->arena, Overall, 1);
    for (int i = 0; i < entries.count && !reader->lowerer.failed; i++) {
        const OverallCheck check = read_overall_check(reader, &entries.items[i]);
        *ARENA_PUSH(&study->arena, overall->checks, overall->check_count) = check;
    }
    if (entries.count == 0 || reader->lowerer.failed) return;
    overall->first_measure = reader_new_results(reader, study->measure_count);
    Graph *graph = study->model->graph;
    for (OverallCheck *check = overall->checks; check < overall->checks + entries.count; check++) {
        expr_rewrite(graph, &check->check.where, 1, USES_RESULT, as_column, study);
        for (int a = 0; a < check->aggregate_count; a++)
            expr_rewrite(graph, &check->aggregates[a].argument, 1, USES_RESULT, as_column, study);
    }
    overall_find_results(reader, entries.items[0].key);
}
