// Joins a system's start and its hidden state to the FMU's run.
#include "compile/fmu/fmu_system.h"

#include "expr/jumps.h"
#include "expr/routine.h"
#include "fmu/run.h"
#include "model/structure.h"

#include <float.h>
#include <math.h>

// Of the times at hand. An input that jumps at a communication point, even at t = 0, has its new
// value for the next step.
static const double JUST_AFTER = 8 * DBL_EPSILON;

// Only a worker calls these, on its one thread, so they keep their own workspaces.
typedef struct HookFunction {
    RunFunction function;
    void *workspace;
    double *values; // NULL if there are none
} HookFunction;

typedef struct FmuHooks {
    FmuBinding *binding;
    const System *system;
    RunFunction start;
    int first_state; // of the FMU's, among the system's
    HookFunction starts, plain_inputs, inputs, sides;
} FmuHooks;

static const double *values_at(const FmuHooks *hooks, HookFunction *hook, const Point *point) {
    const RunFunction *function = &hook->function;
    if (hook->values)
        function->evaluate(function->plan, &hook->workspace, &hooks->binding->run->arena, point,
                           hook->values);
    return hook->values;
}

static void open_run(const void *plan, void **workspace, Arena *arena, const Point *point,
                     double *record) {
    FmuHooks *hooks = *(FmuHooks *const *)plan;
    const System *system = hooks->system;
    FmuRun *run = hooks->binding->run;
    hooks->start.evaluate(hooks->start.plan, workspace, arena, point, record);
    double *states = record + system->record.size;
    Present present = {*point, record, states + hooks->first_state, false};
    present.point.time = record[RUN_START];
    present.point.state = states;
    present.point.record = record;
    record[HIDDEN_PHASE] = PHASE_RUNNING;
    fmu_run_close(run); // that of the pass before
    fmu_run_open(run, &present, values_at(hooks, &hooks->starts, point),
                 values_at(hooks, &hooks->plain_inputs, &present.point));
    // An input that is made of the FMU's variables gets its value only now.
    if (hooks->binding->interface == FMU_EXCHANGE && hooks->inputs.values) {
        present.at_event = true;
        fmu_run_accept(run, &present, values_at(hooks, &hooks->plain_inputs, &present.point));
    }
}

static bool accept_exchange(void *context, const Present *present) {
    FmuHooks *hooks = context;
    Present own = *present;
    own.states += hooks->first_state;
    FmuRun *run = hooks->binding->run;
    if (fmu_run_accept(run, &own, values_at(hooks, &hooks->inputs, &own.point))) return true;
    return (own.at_event || own.point.time <= run->event_at) && hooks->sides.values &&
           fmu_run_await(run, &own, values_at(hooks, &hooks->sides, &own.point));
}

static double longest_step(void *context) {
    return ((const FmuHooks *)context)->binding->run->indicators.longest_step;
}

static bool accept_communication(void *context, const Present *present) {
    return fmu_run_accept(((const FmuHooks *)context)->binding->run, present, NULL);
}

static double communicate(void *context, const Present *present, double until) {
    FmuHooks *hooks = context;
    FmuRun *run = hooks->binding->run;
    Point point = present->point;
    point.time += JUST_AFTER * fmax(fmax(fabs(point.time), fabs(until)), fabs(run->start));
    return fmu_run_advance(run, present, values_at(hooks, &hooks->plain_inputs, &point), until);
}

static ExprId *adopted(const SystemBuilder *builder, FmuSettings settings) {
    ExprId *formulas =
        arena_copy(builder->arena, settings.formulas, (size_t)settings.ports.count, sizeof(ExprId));
    builder_adopt(builder, formulas, settings.ports.count);
    return formulas;
}

static bool is_not_time(const Node *leaf, const void *context) {
    (void)context;
    return leaf->op != OP_TIME;
}

// A jump at a known time becomes a communication point. Else a pulse shorter than a step would be
// lost, or last the whole of it.
static void communicate_at_jumps(SystemBuilder *builder, FmuSettings inputs) {
    Graph *graph = builder->graph;
    for (int i = 0; i < inputs.ports.count; i++) {
        ExprId input = inputs.formulas[i];
        model_expand_inputs(builder->model, graph, &input, 1);
        const Jumps jumps = expr_jumps(graph, builder->arena, input, is_not_time, NULL);
        for (int k = 0; k < jumps.count; k++) {
            Jump *jump = &jumps.items[k];
            if (jump->only_ends || (expr_uses(graph, jump->node) & USES_STATE)) continue;
            builder_adopt(builder, &jump->node, 1);
            switches_lock(&builder->guards, graph, &jump->node, 1, LOCK_EQUATIONS);
        }
    }
}

static ExprId *signs_of_indicators(SystemBuilder *builder) {
    Graph *graph = builder->graph;
    const FmuQuery *query = &builder->model->fmu->queries[QUERY_INDICATORS];
    const int count = fmu_query_outcomes(query);
    ExprId *signs = ARENA_NEW(builder->arena, ExprId, count);
    for (int i = 0; i < count; i++) {
        const ExprId indicator = expr_outcome(graph, query->node, fmu_query_arguments(query) + i);
        signs[i] = expr_binary(graph, OP_LESS, EXPR_ZERO, indicator);
    }
    builder_adopt(builder, signs, count);
    return signs;
}

void watch_fmu(SystemBuilder *builder) {
    const FmuBinding *binding = builder->model->fmu;
    if (!binding) return;
    if (binding->interface != FMU_EXCHANGE) {
        if (binding->fmu->description.allows_any_step)
            communicate_at_jumps(builder, binding->inputs);
        return;
    }
    Graph *graph = builder->graph;
    ExprId *signs = signs_of_indicators(builder);
    switches_lock(&builder->guards, graph, adopted(builder, binding->inputs),
                  binding->inputs.ports.count, LOCK_EQUATIONS);
    switches_lock(&builder->guards, graph, signs, binding->fmu->description.indicator_count,
                  LOCK_CONDITIONS);
}

static HookFunction hook_of(SystemBuilder *builder, const ExprId *formulas, int count) {
    return (HookFunction){builder_function(builder, formulas, count), NULL,
                          count > 0 ? ARENA_NEW(builder->arena, double, count) : NULL};
}

void attach_fmu(SystemBuilder *builder) {
    FmuBinding *binding = builder->model->fmu;
    if (!binding) return;
    System *system = &builder->system;
    const bool exchanges = binding->interface == FMU_EXCHANGE;
    const bool has_states = exchanges && binding->fmu->description.state_count > 0;
    FmuHooks *hooks = ARENA_NEW(builder->arena, FmuHooks, 1);
    *hooks = (FmuHooks){binding, system, system->start,
                        .first_state = has_states ? system->places[binding->first_state].index : 0};
    hooks->starts =
        hook_of(builder, adopted(builder, binding->starts), binding->starts.ports.count);
    ExprId *inputs = adopted(builder, binding->inputs);
    const int count = binding->inputs.ports.count;
    hooks->plain_inputs = hook_of(builder, inputs, count);
    Switches known = builder->guards;
    known.count = system->switch_count;
    switches_lock(&known, builder->graph, inputs, count, LOCK_KNOWN);
    hooks->inputs = hook_of(builder, inputs, count);
    if (exchanges && count > 0) {
        const int indicators = binding->fmu->description.indicator_count;
        ExprId *signs = signs_of_indicators(builder);
        switches_lock(&known, builder->graph, signs, indicators, LOCK_KNOWN);
        hooks->sides = hook_of(builder, signs, indicators);
    }
    system->start.evaluate = open_run;
    system->start.plan = arena_copy(builder->arena, (const void *)&hooks, 1, sizeof(FmuHooks *));
    system->hidden = exchanges ? (HiddenState){accept_exchange, NULL, hooks, longest_step}
                               : (HiddenState){accept_communication, communicate, hooks, NULL};
    // The FMU's code was written for the usual arithmetic.
    system->underflow = UNDERFLOW_GRADUAL;
}
