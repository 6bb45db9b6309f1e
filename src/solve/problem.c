#include "solve/problem.h"

#include "expr/evaluate.h"
#include "kernel/cheapen.h"
#include "model/dependent_rates.h"
#include "model/structure.h"
#include "solve/pool.h"
#include "solve/stiff_step.h"
#include "solve/symmetry.h"

#include <float.h>
#include <math.h>
#include <string.h>

// No step is longer than this share of the run, however still the solution seems.
static const double LONGEST_STEP = 0.125;
static const double DEFAULT_MAX_STEPS = 2e7;
static const double FIRST_PATIENCE = 16;

static void number_states(Problem *problem, Arena *arena) {
    const Model *model = problem->model;
    problem->state_of = ARENA_NEW(arena, int, model->state_count);
    problem->leaf_of = ARENA_NEW(arena, ExprId, model->state_count);
    int modes = RUN_SLOTS;
    for (int i = 0; i < model->state_count; i++) {
        if (model->states[i].kind == STATE_HELD) {
            problem->leaf_of[i] = expr_leaf(problem->graph, OP_MODE, modes++);
            continue;
        }
        if (model->states[i].kind == STATE_ALGEBRAIC) {
            *ARENA_PUSH(arena, problem->algebraic, problem->algebraic_count) = problem->size;
        }
        problem->leaf_of[i] = expr_leaf(problem->graph, OP_STATE, problem->size);
        problem->state_of[problem->size++] = i;
    }
    problem->guards = (Switches){.arena = arena, .first_mode = modes};
}

static ExprId adopt_leaf(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    const Problem *problem = context;
    const Node node = graph->nodes[original];
    if (node.op != OP_STATE && node.op != OP_RATE) return rebuilt;
    const ExprId leaf = problem->leaf_of[node.index];
    if (node.op == OP_STATE) return leaf;
    if (graph->nodes[leaf].op == OP_MODE) return EXPR_ZERO;
    const int state = graph->nodes[leaf].index;
    return problem->plain_rates ? problem->plain_rates[state] : expr_leaf(graph, OP_RATE, state);
}

void problem_adopt(const Problem *problem, ExprId *roots, int count) {
    model_expand_inputs(problem->model, problem->graph, roots, count);
    expr_rewrite(problem->graph, roots, count, USES_STATE | USES_RATE, adopt_leaf, (void *)problem);
}

Kernel *problem_kernel(Problem *problem, Bindings outputs, Bindings given) {
    const Tape tape = tape_build(problem->graph, &problem->frame, outputs, given);
    Kernel *kernel = kernel_new(problem->frame.arena, tape, problem->target, problem->policy);
    const int scratch = kernel->tape.register_count + kernel->tape.slot_count;
    if (scratch > problem->most_scratch) problem->most_scratch = scratch;
    return kernel;
}

Kernel *problem_kernel_of(Problem *problem, const ExprId *formulas, int count) {
    Arena scratch = {0};
    ExprId *cheap = arena_copy(&scratch, formulas, (size_t)count, sizeof(ExprId));
    cheapen(problem->graph, cheap, count, CHEAPEN_TOGETHER);
    Bindings outputs = {ARENA_NEW(&scratch, Binding, count), 0};
    for (int i = 0; i < count; i++) {
        if (cheap[i] != EXPR_NONE) outputs.items[outputs.count++] = (Binding){cheap[i], i};
    }
    Kernel *kernel = problem_kernel(problem, outputs, (Bindings){0});
    arena_free(&scratch);
    return kernel;
}

static ExprId plain_rate_of_leaf(Graph *graph, ExprId leaf, void *context) {
    const ExprId *rates = context;
    return graph->nodes[leaf].op == OP_TIME ? EXPR_ONE : rates[graph->nodes[leaf].index];
}

// The rate of an algebraic state is that which keeps its equations true.
static void add_algebraic_rates(Problem *problem, Arena *arena, ExprId *rates,
                                const ExprId *residuals) {
    Graph *graph = problem->graph;
    ExprId *rows = ARENA_NEW(arena, ExprId, problem->size);
    for (int k = 0; k < problem->algebraic_count; k++) {
        const int state = problem->algebraic[k];
        rates[state] = expr_leaf(graph, OP_RATE, state);
        rows[state] = residuals[state];
    }
    expr_differentiate(graph, rows, problem->size, USES_TIME | USES_STATE, plain_rate_of_leaf,
                       rates);
    MassSystem system = mass_system(graph, arena, rows, problem->size);
    system.loops_on = problem->system.loops_on;
    const ExprId *solved = mass_solve(graph, arena, &system);
    for (int k = 0; k < problem->algebraic_count; k++) {
        rates[problem->algebraic[k]] = solved[problem->algebraic[k]];
    }
}

// A switch needs the rate of its signal, and a loop's factors have no derivative.
static bool switches_on_rates(const Model *model, const Graph *graph) {
    unsigned uses = 0;
    for (int i = 0; i < model->event_count; i++) {
        uses |= expr_uses(graph, model->events[i].condition);
    }
    for (int i = 0; i < model->requirement_count; i++) {
        uses |= expr_uses(graph, model->requirements[i].condition);
    }
    for (int i = 0; i < model->input_count; i++) {
        uses |= expr_uses(graph, model->inputs[i].value);
    }
    return uses & USES_RATE;
}

static void solve_system(Problem *problem, Arena *arena, const ExprId *residuals,
                         const bool *definite) {
    problem->system = mass_system(problem->graph, arena, residuals, problem->size);
    problem->system.definite = definite;
    if (!switches_on_rates(problem->model, problem->graph))
        problem->system.loops_on = problem->target;
    problem->rates = mass_solve(problem->graph, arena, &problem->system);
}

// A symmetric mass matrix needs half the work, and no exchange of rows.
static void seek_symmetry(Problem *problem, ExprId *residuals, bool *definite) {
    Arena scratch = {0};
    const int size = problem->size;
    const Partials mass = expr_partials(problem->graph, &scratch, residuals, size, OP_RATE);
    const int *places = symmetric_places(problem->graph, &scratch, mass, size);
    const ExprId *written = arena_copy(&scratch, residuals, (size_t)size, sizeof(ExprId));
    for (int i = 0; places && i < size; i++) {
        residuals[places[i]] = written[i];
        definite[i] = definite[i] && places[i] == i;
    }
    arena_free(&scratch);
}

// Gives the residuals by state, with their switches locked.
static ExprId *solve_for_rates(Problem *problem, Arena *arena, const int *equation_of) {
    Graph *graph = problem->graph;
    const int size = problem->size;
    ExprId *residuals = ARENA_NEW(arena, ExprId, size);
    bool *definite = ARENA_NEW(arena, bool, size);
    for (int i = 0; i < size; i++) {
        const Equation *equation = &problem->model->equations[equation_of[problem->state_of[i]]];
        residuals[i] = equation->residual;
        definite[i] = equation->definite_in >= 0;
    }
    problem_adopt(problem, residuals, size);
    seek_symmetry(problem, residuals, definite);
    solve_system(problem, arena, residuals, definite);
    ExprId *plain = arena_copy(arena, problem->rates, (size_t)size, sizeof(ExprId));
    if (problem->algebraic_count > 0) add_algebraic_rates(problem, arena, plain, residuals);
    problem->plain_rates = plain;
    problem->plain_forces = problem->system.forces;

    switches_lock(&problem->guards, graph, residuals, size, LOCK_EQUATIONS);
    if (problem->guards.count > 0) solve_system(problem, arena, residuals, definite);
    return residuals;
}

static void build_trigger(Problem *problem, Arena *arena, Trigger *trigger, const Event *event) {
    *trigger =
        (Trigger){event, event->condition, ARENA_NEW(arena, ExprId, event->action_count), NULL, 0};
    for (int i = 0; i < event->action_count; i++) {
        trigger->values[i] = event->actions[i].value;
    }
    problem_adopt(problem, trigger->values, event->action_count);
    problem_adopt(problem, &trigger->condition, 1);
    switches_lock(&problem->guards, problem->graph, &trigger->condition, 1, LOCK_CONDITIONS);
    const ExprList nodes = expr_reachable(problem->graph, arena, &trigger->condition, 1, USES_MODE);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &problem->graph->nodes[nodes.ids[i]];
        if (node->op != OP_MODE || node->index < problem->guards.first_mode) continue;
        *ARENA_PUSH(arena, trigger->switches, trigger->switch_count) =
            node->index - problem->guards.first_mode;
    }
}

static void build_conditions(Problem *problem, Arena *arena) {
    const Model *model = problem->model;
    problem->triggers = ARENA_NEW(arena, Trigger, model->event_count);
    for (int i = 0; i < model->event_count; i++) {
        build_trigger(problem, arena, &problem->triggers[i], &model->events[i]);
    }
    problem->requirements = ARENA_NEW(arena, ExprId, model->requirement_count);
    for (int i = 0; i < model->requirement_count; i++) {
        problem->requirements[i] = model->requirements[i].condition;
    }
    problem_adopt(problem, problem->requirements, model->requirement_count);
    switches_lock(&problem->guards, problem->graph, problem->requirements, model->requirement_count,
                  LOCK_CONDITIONS);
    problem->switch_count = problem->guards.count;

    ExprId *rates = ARENA_NEW(arena, ExprId, problem->switch_count);
    for (int i = 0; i < problem->switch_count; i++) {
        rates[i] = problem->guards.items[i].signal;
        if (expr_uses(problem->graph, rates[i]) & USES_MODE) problem->has_nested_switches = true;
    }
    expr_differentiate(problem->graph, rates, problem->switch_count, USES_TIME | USES_STATE,
                       plain_rate_of_leaf,
                       problem->algebraic_count > 0 ? problem->plain_rates : problem->rates);
    for (int i = 0; i < problem->switch_count; i++) {
        problem->guards.items[i].rate = rates[i];
    }
}

static void adopt_origins(Problem *problem, Arena *arena) {
    const Model *model = problem->model;
    ExprId *nodes = ARENA_NEW(arena, ExprId, model->origin_count);
    for (int i = 0; i < model->origin_count; i++) {
        nodes[i] = model->origins[i].node;
    }
    problem_adopt(problem, nodes, model->origin_count);
    problem->origins = ARENA_NEW(arena, Origin, model->origin_count);
    for (int i = 0; i < model->origin_count; i++) {
        problem->origins[i] = (Origin){nodes[i], model->origins[i].span};
    }
}

static ExprId scaled(Graph *graph, ExprId value, double factor) {
    return expr_mul(graph, value, expr_const(graph, factor));
}

static void describe_run(Problem *problem, const SolverSettings *settings) {
    Graph *graph = problem->graph;
    const bool fixed = problem->methods[METHOD_PLAIN]->fixed_step;
    ExprId longest = scaled(graph, expr_sub(graph, settings->stop, settings->start), LONGEST_STEP);
    if (settings->max_step != EXPR_NONE)
        longest = expr_binary(graph, OP_MIN, longest, settings->max_step);
    ExprId *slots = problem->frame.contents;
    slots[RUN_TIME] = slots[RUN_START] = settings->start;
    slots[RUN_STOP] = settings->stop;
    slots[RUN_MAX_STEP] = fixed ? scaled(graph, settings->step, settings->step_scale) : longest;
    slots[RUN_GROWTH] = expr_const(graph, 5);
    slots[RUN_PATIENCE] = expr_const(graph, FIRST_PATIENCE);
    slots[RUN_NEXT_MOMENT] = expr_const(graph, INFINITY);
    slots[RUN_RTOL] = scaled(graph, settings->rtol, settings->tolerance_scale);
    problem->max_steps = settings->max_steps > 0 ? settings->max_steps
                         : fixed                 ? 1e10
                                                 : DEFAULT_MAX_STEPS;
}

static ExprId tolerance(Graph *graph, ExprId own, ExprId general, double scale, double least) {
    const ExprId wanted = scaled(graph, own != EXPR_NONE ? own : general, scale);
    return expr_binary(graph, OP_MAX, wanted, expr_const(graph, least));
}

static void describe_states(Problem *problem, const Setup *setup) {
    const SolverSettings *settings = setup->settings;
    Graph *graph = problem->graph;
    Frame *frame = &problem->frame;
    problem->atol = frame_reserve(frame, problem->size);
    problem->rtol = frame_reserve(frame, problem->size);
    problem->direction = frame_reserve(frame, problem->methods[METHOD_STIFF] ? problem->size : 0);
    problem->initial_states = ARENA_NEW(setup->arena, ExprId, problem->size);
    for (int i = 0; i < problem->model->state_count; i++) {
        const State *state = &problem->model->states[i];
        const ExprId initial = state->initial == EXPR_NONE ? EXPR_ZERO : state->initial;
        const int index = graph->nodes[problem->leaf_of[i]].index;
        if (state->kind == STATE_HELD) {
            frame->contents[index] = initial;
            continue;
        }
        problem->initial_states[index] = initial;
        frame->contents[problem->atol + index] =
            tolerance(graph, state->atol, settings->atol, settings->tolerance_scale, 1e-290);
        frame->contents[problem->rtol + index] = tolerance(
            graph, state->rtol, settings->rtol, settings->tolerance_scale, 4 * DBL_EPSILON);
    }
}

// Subnormal numbers are kept unless every tolerance is known to lie far above them.
static Underflow choose_underflow(const Problem *problem) {
    const Graph *graph = problem->graph;
    for (int i = 0; i < problem->size; i++) {
        const ExprId atol = problem->frame.contents[problem->atol + i];
        if (!expr_is_const(graph, atol) || graph->nodes[atol].value < 1e-100)
            return UNDERFLOW_GRADUAL;
    }
    return UNDERFLOW_TO_ZERO;
}

static void build_stiff_step(Problem *problem, Arena *arena) {
    const Method *const *methods = problem->methods;
    const Method *method = methods[methods[METHOD_STIFF] ? METHOD_STIFF : METHOD_PLAIN];
    if (!method->rosenbrock) return;
    Jacobian *jacobian = &problem->jacobian;
    jacobian->step_block = pool_block(problem, method, MOST_LANES);
    jacobian->step_kernel = stiff_step_kernel(problem, arena, method, jacobian->step_block);
}

Problem *problem_new(const Setup *setup, int pass, Diagnostics *diag) {
    Arena *arena = setup->arena;
    Problem *problem = ARENA_NEW(arena, Problem, 1);
    *problem = (Problem){
        .study = setup->study,
        .model = separate_dependent_rates(setup->study->passes[pass].model, setup->graph, arena),
        .graph = setup->graph,
        .target = setup->target,
        .policy = setup->policy};
    const int *equation_of = model_pair_equations(problem->model, problem->graph, arena, diag);
    if (!equation_of) return NULL;
    number_states(problem, arena);
    problem->guards.has_max_step = setup->settings->max_step != EXPR_NONE;
    const ExprId *residuals = solve_for_rates(problem, arena, equation_of);
    if (!problem_choose_methods(problem, setup, diag)) return NULL;
    build_conditions(problem, arena);
    adopt_origins(problem, arena);

    problem->frame = frame_new(arena, problem->guards.first_mode + problem->switch_count);
    describe_run(problem, setup->settings);
    describe_states(problem, setup);
    problem->underflow = choose_underflow(problem);
    problem->rate_kernel = problem_kernel_of(problem, problem->rates, problem->size);
    if (problem->methods[METHOD_PLAIN]->needs_jacobian || problem->methods[METHOD_STIFF])
        problem_build_jacobian(problem, residuals);
    if (!problem_choose_series(problem, setup, diag)) return NULL;
    problem_build_watches(problem, pass, NULL, 0);
    build_stiff_step(problem, arena);
    return problem;
}

Problem *problem_for_trace(const Problem *problem, Arena *arena, int pass, const Signal *signals,
                           int count) {
    Problem *copy = arena_copy(arena, problem, 1, sizeof(Problem));
    copy->graph = graph_copy(problem->graph);
    copy->policy = KERNEL_INTERPRET;
    copy->frame = frame_new(arena, problem->frame.size);
    memcpy(copy->frame.contents, problem->frame.contents,
           (size_t)problem->frame.size * sizeof(ExprId));
    Reducer *recorders = ARENA_NEW(arena, Reducer, count);
    int recorder_count = 0;
    for (int i = 0; i < count; i++) {
        if (signals[i].pass != pass) continue;
        recorders[recorder_count++] = (Reducer){.kind = REDUCE_RECORD,
                                                .signal = signals[i].value,
                                                .until.kind = MOMENT_END,
                                                .pass = pass,
                                                .result = i,
                                                .owner = signals[i].name};
    }
    if (!problem_extend_watches(copy, pass, recorders, recorder_count)) {
        copy->guards = (Switches){.arena = arena, .first_mode = problem->guards.first_mode};
        for (int i = 0; i < problem->switch_count; i++) {
            switches_add(&copy->guards, problem->guards.items[i]);
        }
        problem_build_watches(copy, pass, recorders, recorder_count);
    }
    return copy;
}

void problem_close(Problem *problem) {
    kernel_close(problem->rate_kernel);
    kernel_close(problem->jacobian.kernel);
    kernel_close(problem->jacobian.solve_kernel);
    kernel_close(problem->jacobian.step_kernel);
    kernel_close(problem->series_kernel);
    for (int level = 0; level < problem->level_count; level++) {
        kernel_close(problem->sample_kernels[level]);
    }
}
