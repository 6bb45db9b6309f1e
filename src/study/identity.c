#include "study/identity.h"

#include "base/hash.h"
#include "expr/walk.h"
#include "fmu/run.h"
#include "study/overall.h"
#include "study/shapes.h"

#include <string.h>

// A hash of 0 is one that has not been worked out.
struct FormulaHasher {
    const Study *study;
    const Graph *graph;
    uint64_t *nodes, *columns, *results;
    ExprId *stack;
    int depth;
    uint64_t shapes;          // of the motion of the study's other shapes
    NameMap measures, checks; // of uint64_t: where there are shapes, from each one's own formulas
};

static uint64_t mix(uint64_t hash, uint64_t more) {
    return hash_bytes(&more, sizeof more, hash) | 1U;
}

static uint64_t mix_int(uint64_t hash, int more) {
    return mix(hash, (uint64_t)more);
}

static uint64_t mix_number(uint64_t hash, double more) {
    return hash_bytes(&more, sizeof more, hash) | 1U;
}

static uint64_t mix_unit(uint64_t hash, const Unit *unit) {
    return mix_number(mix_number(hash, unit->factor), unit->offset);
}

static uint64_t mix_text(uint64_t hash, const char *text) {
    return hash_bytes(text, strlen(text), hash) | 1U;
}

static uint64_t mix_formula(FormulaHasher *hasher, uint64_t hash, ExprId root);

static uint64_t column_hash(FormulaHasher *hasher, int index) {
    if (hasher->columns[index]) return hasher->columns[index];
    const Column *column = &hasher->graph->columns[index];
    uint64_t hash = 1;
    if (column->numbers) {
        hash = hash_bytes(column->numbers, (size_t)column->count * sizeof(double), 0) | 1U;
    }
    for (int i = 0; !column->numbers && i < column->count; i++)
        hash = mix_formula(hasher, hash, column->cells[i]);
    return hasher->columns[index] = hash;
}

// The graph puts the operands of these in the order in which it first met them.
static bool commutes(Op op) {
    return op == OP_ADD || op == OP_MUL || op == OP_MIN || op == OP_MAX || op == OP_EQUAL ||
           op == OP_AND || op == OP_OR || op == OP_HYPOT;
}

// An FMU's variables get their slots in the order in which the study first names them.
static uint64_t slot_hash(const FmuBinding *fmu, const Node *outcome) {
    for (int kind = QUERY_VARIABLES; fmu && kind <= QUERY_FEEDBACK; kind++) {
        const FmuQuery *query = &fmu->queries[kind];
        if (query->node != outcome->operand[0]) continue;
        const int place = outcome->index - fmu_query_arguments(query);
        return mix_text(0, query->ports.items[place].variable->name);
    }
    return (uint64_t)outcome->index;
}

static uint64_t node_hash(FormulaHasher *hasher, const Node *node) {
    const uint64_t op = mix_int(0, (int)node->op);
    if (node->op == OP_CONST) return mix_number(op, node->value);
    if (node->op == OP_RESULT) return mix(op, hasher->results[node->index]);
    if (node->op == OP_INTEGRAL) {
        return mix(op, hasher->results[hasher->study->reducers[node->index].result]);
    }
    uint64_t parts[4] = {0};
    for (int i = 0; i < 3; i++)
        parts[i] = node->operand[i] == EXPR_NONE ? 0 : hasher->nodes[node->operand[i]];
    if (commutes(node->op) && parts[0] > parts[1]) {
        const uint64_t first = parts[0];
        parts[0] = parts[1];
        parts[1] = first;
    }
    const bool of_table = node->op == OP_FIND || node->op == OP_CELL;
    parts[3] = of_table ? column_hash(hasher, node->index) : (uint64_t)node->index;
    if (node->op == OP_OUTCOME) parts[3] = slot_hash(hasher->study->model->fmu, node);
    return hash_bytes(parts, sizeof parts, op) | 1U;
}

// The stack only ever holds a path of distinct nodes, also through the cells of a table.
static uint64_t mix_formula(FormulaHasher *hasher, uint64_t hash, ExprId root) {
    if (root == EXPR_NONE) return mix(hash, 0);
    const int base = hasher->depth;
    if (!hasher->nodes[root]) hasher->stack[hasher->depth++] = root;
    while (hasher->depth > base) {
        const ExprId id = hasher->stack[hasher->depth - 1];
        const Node *node = &hasher->graph->nodes[id];
        int i = 0;
        while (i < 3 && (node->operand[i] == EXPR_NONE || hasher->nodes[node->operand[i]]))
            i++;
        if (i < 3) {
            hasher->stack[hasher->depth++] = node->operand[i];
        } else {
            hasher->nodes[id] = node_hash(hasher, node);
            hasher->depth--;
        }
    }
    return mix(hash, hasher->nodes[root]);
}

static uint64_t mix_event(FormulaHasher *hasher, uint64_t hash, int index) {
    if (index < 0) return mix(hash, 0);
    const Event *event = &hasher->study->model->events[index];
    hash = mix_formula(hasher, mix_text(hash, event->name), event->condition);
    return mix_formula(hasher, mix_formula(hasher, hash, event->period), event->first);
}

static uint64_t mix_moment(FormulaHasher *hasher, uint64_t hash, const Moment *moment) {
    hash = mix_formula(hasher, mix_int(hash, (int)moment->kind), moment->time);
    return mix_formula(hasher, mix_event(hasher, hash, moment->event), moment->nth);
}

static void hash_reducer(FormulaHasher *hasher, const Reducer *reducer) {
    uint64_t hash = mix_int(mix_text(0, "reducer"), (int)reducer->kind);
    hash = mix_event(hasher, mix_formula(hasher, hash, reducer->signal), reducer->event);
    hash = mix_moment(hasher, mix_moment(hasher, hash, &reducer->from), &reducer->until);
    hasher->results[reducer->result] = mix(hash, 0);
    hasher->results[reducer->result + 1] = mix(hash, 1);
}

static void hash_query(FormulaHasher *hasher, const LinearQuery *query) {
    const Linearization *plan = hasher->study->linearization;
    uint64_t hash =
        mix_formula(hasher, mix_int(mix_text(0, "query"), (int)query->kind), query->argument);
    if (query->kind >= QUERY_JACOBIAN) {
        hash =
            mix_formula(hasher, mix_int(hash, query->column), plan->outputs[query->output].value);
    }
    hasher->results[query->result] = hash;
}

static void hash_linear_results(FormulaHasher *hasher) {
    const Linearization *plan = hasher->study->linearization;
    const Model *model = hasher->study->model;
    if (!plan) return;
    for (int i = 0; plan->twinned && i < 2 * model->state_count + model->input_count; i++)
        hasher->results[plan->point_result + i] = mix_int(mix_text(0, "point"), i);
    for (int i = 0; i < plan->query_count; i++)
        hash_query(hasher, &plan->queries[i]);
}

static void mix_named(NameMap *hashes, const char *name, uint64_t more, Arena *arena) {
    uint64_t *hash = names_find(hashes, name);
    if (!hash) {
        hash = ARENA_NEW(arena, uint64_t, 1);
        names_put(arena, hashes, name, hash);
    }
    *hash = mix(*hash, more);
}

static uint64_t measure_hash(FormulaHasher *hasher, const Measure *measure) {
    return mix_formula(hasher, mix_unit(0, &measure->unit), measure->value);
}

static uint64_t check_hash(FormulaHasher *hasher, const Check *check) {
    return mix_formula(hasher, mix_formula(hasher, 0, check->condition), check->where);
}

// Shapes number their results apart, so one entry's result is another's in the next shape.
static void mix_entries(FormulaHasher *whole, FormulaHasher *own, const ModelShape *shape,
                        Arena *arena) {
    for (const Measure *m = shape->measures; m < shape->measures + shape->measure_count; m++)
        mix_named(&whole->measures, m->name, mix(shape->key, measure_hash(own, m)), arena);
    for (const Check *c = shape->checks; c < shape->checks + shape->check_count; c++)
        mix_named(&whole->checks, c->name, mix(shape->key, check_hash(own, c)), arena);
}

// A result is the same only if it is in every shape.
static void mix_shapes(FormulaHasher *hasher, uint64_t wording, Arena *arena) {
    const Study *study = hasher->study;
    if (study->shapes) mix_entries(hasher, hasher, &study->shapes->items[0], arena);
    for (int s = 1; study->shapes && s < study->shapes->count; s++) {
        Arena scratch = {0};
        FormulaHasher *own = formula_hasher_new(study->shapes->items[s].study, wording, &scratch);
        for (int r = RESULT_FIRST_FREE; r < study->result_count; r++)
            hasher->results[r] = mix(hasher->results[r], own->results[r]);
        mix_entries(hasher, own, &study->shapes->items[s], arena);
        hasher->shapes = mix(hasher->shapes, hash_of_motion(own));
        arena_free(&scratch);
    }
}

static void hash_variations(FormulaHasher *hasher, Arena *arena) {
    const Study *study = hasher->study;
    const Variations *own = &study->variations;
    for (int i = 0; i < study->model->state_count; i++) {
        const int result = study->model->states[i].start_result;
        if (result > 0) hasher->results[result] = mix_int(mix_text(0, "periodic"), i);
    }
    for (const FloquetQuery *q = own->multipliers; q < own->multipliers + own->multiplier_count;
         q++)
        hasher->results[q->result] = mix_formula(hasher, mix_text(0, "floquet"), q->nth);
    if (!own->widened || own->widened == study) return;
    FormulaHasher *wide = formula_hasher_new(own->widened, study->fingerprint, arena);
    const uint64_t motion = hash_of_motion(wide);
    for (int i = 0; i < own->derivative_count; i++) {
        const DerivativeQuery *query = &own->widened->variations.derivatives[i];
        hasher->results[own->derivatives[i].result] =
            mix_formula(wide, mix_text(motion, query->parameter_name), query->formula);
    }
}

FormulaHasher *formula_hasher_new(const Study *study, uint64_t wording, Arena *arena) {
    const Graph *graph = study->model->graph;
    FormulaHasher *hasher = ARENA_NEW(arena, FormulaHasher, 1);
    *hasher = (FormulaHasher){
        .study = study,
        .graph = graph,
        .nodes = ARENA_NEW(arena, uint64_t, graph->count),
        .columns = ARENA_NEW(arena, uint64_t, graph->column_count),
        .results = ARENA_NEW(arena, uint64_t, study->result_count),
        .stack = ARENA_NEW(arena, ExprId, graph->count),
    };
    // Measures are read before checks, so the same measures give their results the same numbers.
    ExprId *values = ARENA_NEW(arena, ExprId, study->measure_count);
    for (int m = 0; m < study->measure_count; m++)
        values[m] = study->measures[m].value;
    const ExprList measured =
        expr_reachable(graph, arena, values, study->measure_count, USES_RESULT);
    for (int r = 0; r < study->result_count; r++)
        hasher->results[r] = mix_int(study->fingerprint, r);
    for (int i = 0; i < measured.count; i++) {
        const Node *node = &graph->nodes[measured.ids[i]];
        if (node->op == OP_RESULT) hasher->results[node->index] = mix_int(wording, node->index);
    }
    hasher->results[RESULT_OUTCOME] = mix_text(0, "outcome");
    for (int i = 0; study->fit && i <= study->axis_count; i++)
        hasher->results[study->fit->rss + i] = mix_int(mix_text(0, "fit"), i);
    hash_linear_results(hasher);
    hash_variations(hasher, arena);
    for (int i = 0; i < study->reducer_count; i++)
        hash_reducer(hasher, &study->reducers[i]);
    mix_shapes(hasher, wording, arena);
    // Formulas of results that were hashed on the way are so again when asked for.
    if (study->shapes) memset(hasher->nodes, 0, (size_t)graph->count * sizeof *hasher->nodes);
    return hasher;
}

static uint64_t mix_design(FormulaHasher *hasher, uint64_t hash) {
    const Study *study = hasher->study;
    for (const Axis *axis = study->axes; axis < study->axes + study->axis_count; axis++) {
        hash = mix_unit(mix_int(mix_text(hash, axis->name), (int)axis->kind), &axis->unit);
        hash = mix_number(mix_number(mix(hash, axis->count), axis->a), axis->b);
        hash = mix_formula(hasher, hash, axis->objective);
        if (axis->where != EXPR_ONE) hash = mix_formula(hasher, hash, axis->where);
        if (axis->kind == AXIS_FIT) hash = mix_number(hash, axis->declared);
    }
    return hash;
}

static uint64_t mix_fmu_settings(FormulaHasher *hasher, uint64_t hash, const FmuSettings *given) {
    for (const FmuPort *port = given->ports.items; port < given->ports.items + given->ports.count;
         port++)
        hash =
            mix_formula(hasher, mix_text(hash, port->variable->name), given->formulas[port->place]);
    return hash;
}

// An event that neither acts nor stops matters only to the reducers that name it.
static uint64_t mix_model(FormulaHasher *hasher, uint64_t hash) {
    const Model *model = hasher->study->model;
    if (model->fmu) {
        hash = mix_int(mix(hash, model->fmu->fmu->hash), (int)model->fmu->interface);
        hash = mix_fmu_settings(hasher, hash, &model->fmu->starts);
        hash = mix_fmu_settings(hasher, hash, &model->fmu->inputs);
    }
    for (const State *state = model->states; state < model->states + model->state_count; state++) {
        hash = mix_formula(hasher, mix_text(hash, state->name), state->initial);
        if (state->start_result > 0) hash = mix_text(hash, "periodic");
        hash = mix_formula(hasher, mix_formula(hasher, hash, state->rtol), state->atol);
    }
    for (int i = 0; i < model->equation_count; i++)
        hash = mix_formula(hasher, hash, model->equations[i].residual);
    for (int i = 0; i < model->input_count; i++)
        hash = mix_formula(hasher, hash, model->inputs[i].value);
    for (int e = 0; e < model->event_count; e++) {
        const Event *event = &model->events[e];
        if (event->stops || event->action_count > 0) hash = mix_event(hasher, mix_int(hash, e), e);
        for (int i = 0; i < event->action_count; i++) {
            const Action *action = &event->actions[i];
            hash = mix_formula(hasher, mix_int(hash, action->state), action->value);
        }
    }
    return hash;
}

static uint64_t mix_experiment(uint64_t hash, const Study *experiment) {
    Arena arena = {0};
    FormulaHasher *hasher = formula_hasher_new(experiment, 0, &arena);
    const DataSet *data = experiment->data;
    hash = mix(hash, hash_of_motion(hasher));
    hash = hash_bytes(data->times, data->time_count * sizeof *data->times, hash);
    for (int c = 0; c < data->column_count; c++) {
        const DataColumn *column = &data->columns[c];
        hash = mix_formula(hasher, mix_number(hash, column->sigma), data->signals[c].value);
        hash = hash_bytes(column->observations, column->count * sizeof(Observation), hash);
    }
    arena_free(&arena);
    return hash;
}

uint64_t hash_of_motion(FormulaHasher *hasher) {
    const SolverSettings *solver = &hasher->study->solver;
    const ExprId settings[] = {solver->start, solver->stop,     solver->rtol,
                               solver->atol,  solver->max_step, solver->step};
    uint64_t hash = mix_model(hasher, mix_design(hasher, hasher->shapes));
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        hash = mix_formula(hasher, hash, settings[i]);
    const FitPlan *fit = hasher->study->fit;
    for (int e = 0; fit && e < fit->experiment_count && fit->experiments[e]; e++)
        hash = mix_experiment(hash, fit->experiments[e]);
    return hash;
}

uint64_t hash_of_result(const FormulaHasher *hasher, int result) {
    return hasher->results[result];
}

uint64_t hash_of_measure(FormulaHasher *hasher, const Measure *measure) {
    const uint64_t *joined = names_find(&hasher->measures, measure->name);
    return joined ? *joined : measure_hash(hasher, measure);
}

uint64_t hash_of_check(FormulaHasher *hasher, const Check *check) {
    const uint64_t *joined = names_find(&hasher->checks, check->name);
    return joined ? *joined : check_hash(hasher, check);
}

int *judged_results(const Study *study, Arena *arena, int *count) {
    Arena scratch = {0};
    ExprId *roots = NULL;
    int root_count = 0;
    for (int m = 0; m < study->measure_count; m++)
        *ARENA_PUSH(&scratch, roots, root_count) = study->measures[m].value;
    for (const Check *check = study->checks; check < study->checks + study->check_count; check++) {
        const ExprId parts[] = {check->condition, check->where, check->margin, check->value,
                                check->reference};
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
            *ARENA_PUSH(&scratch, roots, root_count) = parts[i];
    }
    const Graph *graph = study->model->graph;
    const ExprList nodes = expr_reachable(graph, &scratch, roots, root_count, USES_RESULT);
    bool *used = ARENA_NEW(&scratch, bool, study->result_count);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (node->op == OP_RESULT) used[node->index] = true;
    }
    for (int i = 0; study->overall && i < study->overall->result_count; i++)
        used[study->overall->results[i]] = true;
    int *results = NULL;
    *count = 0;
    for (int r = RESULT_FIRST_FREE; r < study->result_count; r++) {
        if (used[r]) *ARENA_PUSH(arena, results, *count) = r;
    }
    arena_free(&scratch);
    return results;
}
