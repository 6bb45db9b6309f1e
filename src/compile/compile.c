#include "compile/compile.h"

#include "compile/contacts/contacts.h"
#include "compile/fmu/fmu_system.h"
#include "compile/rosenbrock_kernel.h"
#include "mass/mass.h"
#include "model/dependent_rates.h"
#include "model/late_clock.h"
#include "model/mechanism/mechanism.h"
#include "model/structure.h"
#include "solve/lane_ops.h"

#include <float.h>
#include <math.h>
#include <string.h>

// No step is longer than this share of the run, however still the solution seems.
static const double LONGEST_STEP = 0.125;
static const double DEFAULT_MAX_STEPS = 2e7;
// Steps of evidence. A large model's are dear beside a change of method (bench/workloads/rod.ini).
static const double FIRST_STIFFNESS_LIMIT = 16;
static const double LARGE_STIFFNESS_LIMIT = 4;
enum { LARGE_MODEL = 32 };
static const double FIRST_BREVITY_LIMIT = 3;
static const double MOST_FIXED_STEPS = 1e10;
// Subnormal numbers count as zero only if every atol is at least the first; none is below the
// second.
static const double FAR_FROM_UNDERFLOW = 1e-100;
static const double LEAST_ATOL = 1e-290;

static void number_states(SystemBuilder *builder, Arena *arena) {
    const Model *model = builder->model;
    System *system = &builder->system;
    builder->state_of = ARENA_NEW(arena, int, model->state_count);
    builder->leaf_of = ARENA_NEW(arena, ExprId, model->state_count);
    system->state_names = ARENA_NEW(arena, const char *, model->state_count);
    system->places = ARENA_NEW(arena, StatePlace, model->state_count);
    system->place_count = model->state_count;
    int slots = model->fmu ? HIDDEN_SLOTS : RUN_SLOTS;
    for (int i = 0; i < model->state_count; i++) {
        const State *state = &model->states[i];
        const bool held = state->kind == STATE_HELD;
        const int index = held ? slots++ : system->size++;
        system->places[i] = (StatePlace){state->name, held, index};
        builder->leaf_of[i] = expr_leaf(builder->graph, held ? OP_MODE : OP_STATE, index);
        if (held) continue;
        builder->state_of[index] = i;
        system->state_names[index] = state->name;
        if (state->kind == STATE_ALGEBRAIC)
            *ARENA_PUSH(arena, system->algebraic.states, system->algebraic.count) = index;
    }
    system->record.first_mode = slots;
    builder->guards = (Switches){.arena = arena, .first_mode = slots};
}

// The rate of an algebraic state is that which keeps its equations true.
static void add_algebraic_rates(SystemBuilder *builder, Arena *arena, ExprId *rates,
                                const ExprId *residuals) {
    Graph *graph = builder->graph;
    ExprId *rows = ARENA_NEW(arena, ExprId, builder->system.size);
    for (int k = 0; k < builder->system.algebraic.count; k++) {
        const int state = builder->system.algebraic.states[k];
        rates[state] = expr_leaf(graph, OP_RATE, state);
        rows[state] = residuals[state];
    }
    differentiate_along(graph, rows, builder->system.size, rates);
    MassSystem system = mass_system(graph, arena, rows, builder->system.size);
    system.loops_on = builder->equations.loops_on;
    const ExprId *solved = mass_solve(graph, arena, &system);
    for (int k = 0; k < builder->system.algebraic.count; k++) {
        rates[builder->system.algebraic.states[k]] = solved[builder->system.algebraic.states[k]];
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

static void solve_system(SystemBuilder *builder, Arena *arena, const ExprId *residuals,
                         const bool *definite) {
    builder->equations = mass_system(builder->graph, arena, residuals, builder->system.size);
    builder->equations.definite = definite;
    builder->equations.least_pivots = least_pivots(builder);
    if (!switches_on_rates(builder->model, builder->graph))
        builder->equations.loops_on = builder->system.target;
    builder->rates = mass_solve(builder->graph, arena, &builder->equations);
}

// A symmetric mass matrix needs half the work, and no exchange of rows.
static void seek_symmetry(SystemBuilder *builder, ExprId *residuals, bool *definite) {
    Arena scratch = {0};
    const int size = builder->system.size;
    const Partials mass = expr_partials(builder->graph, &scratch, residuals, size, OP_RATE);
    const int *places = symmetric_places(builder->graph, &scratch, mass, size);
    const ExprId *written = arena_copy(&scratch, residuals, (size_t)size, sizeof(ExprId));
    for (int i = 0; places && i < size; i++) {
        residuals[places[i]] = written[i];
        definite[i] = definite[i] && places[i] == i;
    }
    arena_free(&scratch);
}

// Gives the residuals by state, with their switches locked. NULL after an error.
static ExprId *solve_for_rates(SystemBuilder *builder, Arena *arena, const int *equation_of,
                               Diagnostics *diag) {
    Graph *graph = builder->graph;
    const int size = builder->system.size;
    ExprId *residuals = ARENA_NEW(arena, ExprId, size);
    bool *definite = ARENA_NEW(arena, bool, size);
    for (int i = 0; i < size; i++) {
        const Equation *equation = &builder->model->equations[equation_of[builder->state_of[i]]];
        residuals[i] = equation->residual;
        definite[i] = equation->definite_in >= 0;
    }
    builder_adopt(builder, residuals, size);
    if (!builder->model->mechanism.constraints) seek_symmetry(builder, residuals, definite);
    solve_system(builder, arena, residuals, definite);
    const ExprId *written = arena_copy(arena, residuals, (size_t)size, sizeof(ExprId));
    if (!add_contacts(builder, residuals, diag)) return NULL;
    builder->feel_contacts = feel_contacts;
    if (size > 0 && memcmp(written, residuals, (size_t)size * sizeof(ExprId)) != 0)
        solve_system(builder, arena, residuals, definite);
    ExprId *plain = arena_copy(arena, builder->rates, (size_t)size, sizeof(ExprId));
    if (builder->system.algebraic.count > 0) add_algebraic_rates(builder, arena, plain, residuals);
    builder->plain_rates = plain;
    builder->plain_forces = builder->equations.forces;

    switches_lock(&builder->guards, graph, residuals, size, LOCK_EQUATIONS);
    if (builder->guards.count > 0) solve_system(builder, arena, residuals, definite);
    return residuals;
}

static void adopt_origins(SystemBuilder *builder, Arena *arena) {
    const Model *model = builder->model;
    ExprId *nodes = ARENA_NEW(arena, ExprId, model->origin_count);
    for (int i = 0; i < model->origin_count; i++) {
        nodes[i] = model->origins[i].node;
    }
    builder_adopt(builder, nodes, model->origin_count);
    builder->origins = ARENA_NEW(arena, Origin, model->origin_count);
    for (int i = 0; i < model->origin_count; i++) {
        builder->origins[i] = (Origin){nodes[i], model->origins[i].span};
    }
}

static ExprId scaled(Graph *graph, ExprId value, double factor) {
    return expr_mul(graph, value, expr_const(graph, factor));
}

static void describe_run(SystemBuilder *builder, const SolverSettings *settings) {
    Graph *graph = builder->graph;
    const bool fixed = builder->system.methods[METHOD_PLAIN]->fixed_step;
    const ExprId start = clock_since(graph, builder->origin, settings->start);
    const ExprId stop = clock_since(graph, builder->origin, settings->stop);
    ExprId longest = scaled(graph, expr_sub(graph, stop, start), LONGEST_STEP);
    if (settings->max_step != EXPR_NONE)
        longest = expr_binary(graph, OP_MIN, longest, settings->max_step);
    ExprId *slots = builder->frame.contents;
    slots[RUN_TIME] = slots[RUN_START] = start;
    slots[RUN_STOP] = stop;
    slots[RUN_ORIGIN] = builder->origin;
    slots[RUN_MAX_STEP] = fixed ? scaled(graph, settings->step, settings->step_scale) : longest;
    slots[RUN_GROWTH] = expr_const(graph, 5);
    slots[RUN_STIFFNESS_LIMIT] = expr_const(
        graph, builder->system.size < LARGE_MODEL ? FIRST_STIFFNESS_LIMIT : LARGE_STIFFNESS_LIMIT);
    slots[RUN_BREVITY_LIMIT] = expr_const(graph, FIRST_BREVITY_LIMIT);
    slots[RUN_NEXT_MOMENT] = expr_const(graph, INFINITY);
    slots[RUN_RTOL] = builder->rtol;
    builder->system.max_steps = settings->max_steps > 0 ? settings->max_steps
                                : fixed                 ? MOST_FIXED_STEPS
                                                        : DEFAULT_MAX_STEPS;
}

static ExprId tolerance(Graph *graph, ExprId own, ExprId general, double scale, double least) {
    const ExprId wanted = scaled(graph, own != EXPR_NONE ? own : general, scale);
    return expr_binary(graph, OP_MAX, wanted, expr_const(graph, least));
}

static void describe_states(SystemBuilder *builder, const Setup *setup) {
    const SolverSettings *settings = setup->settings;
    Graph *graph = builder->graph;
    Frame *frame = &builder->frame;
    builder->system.record.atol = frame_reserve(frame, builder->system.size);
    builder->system.record.rtol = frame_reserve(frame, builder->system.size);
    builder->system.record.direction =
        frame_reserve(frame, builder->system.methods[METHOD_STIFF] ? builder->system.size : 0);
    builder->initial_states = ARENA_NEW(setup->arena, ExprId, builder->system.size);
    for (int i = 0; i < builder->model->state_count; i++) {
        const State *state = &builder->model->states[i];
        const ExprId initial = state->initial == EXPR_NONE ? EXPR_ZERO : state->initial;
        const int index = graph->nodes[builder->leaf_of[i]].index;
        if (state->kind == STATE_HELD) {
            frame->contents[index] = initial;
            continue;
        }
        builder->initial_states[index] = initial;
        frame->contents[builder->system.record.atol + index] =
            tolerance(graph, state->atol, settings->atol, settings->tolerance_scale, LEAST_ATOL);
        frame->contents[builder->system.record.rtol + index] = tolerance(
            graph, state->rtol, settings->rtol, settings->tolerance_scale, 4 * DBL_EPSILON);
    }
}

static Underflow choose_underflow(const SystemBuilder *builder) {
    const Graph *graph = builder->graph;
    for (int i = 0; i < builder->system.size; i++) {
        const ExprId atol = builder->frame.contents[builder->system.record.atol + i];
        if (!expr_is_const(graph, atol) || graph->nodes[atol].value < FAR_FROM_UNDERFLOW)
            return UNDERFLOW_GRADUAL;
    }
    return UNDERFLOW_TO_ZERO;
}

static void build_stiff_step(SystemBuilder *builder, Arena *arena) {
    System *system = &builder->system;
    const MethodRole role = system->methods[METHOD_STIFF] ? METHOD_STIFF : METHOD_PLAIN;
    if (!system->methods[role]->rosenbrock) return;
    system->jacobian.step_block =
        pool_block(system, role, lane_ops_for(system->target), MOST_LANES);
    system->jacobian.step_kernel =
        rosenbrock_kernel(system, arena, system->methods[role], builder->policy);
}

// States with dependent rates are solved for like algebraic ones, but were `written` as others.
static void build_run_functions(SystemBuilder *builder, const Model *written) {
    System *system = &builder->system;
    system->run_rates = builder_function(builder, builder->rates, system->size);
    system->plain_rates = builder_function(builder, builder->plain_rates, system->size);
    if (builder->model == written) return;
    bool *given = ARENA_NEW(builder->arena, bool, system->algebraic.count);
    for (int k = 0; k < system->algebraic.count; k++) {
        given[k] =
            written->states[builder->state_of[system->algebraic.states[k]]].kind != STATE_ALGEBRAIC;
    }
    system->algebraic.given = given;
}

// Once the record is complete.
static void build_start(SystemBuilder *builder) {
    const int slots = builder->system.record.size = builder->frame.size;
    const int count = slots + builder->system.size;
    ExprId *all = ARENA_NEW(builder->arena, ExprId, count);
    for (int i = 0; i < count; i++) {
        all[i] = i < slots ? builder->frame.contents[i] : builder->initial_states[i - slots];
    }
    builder->system.start = builder_function(builder, all, count);
    attach_fmu(builder);
}

static const Model *with_starting_results(const Model *written, const Setup *setup) {
    Arena *arena = setup->arena;
    Model *model = arena_copy(arena, written, 1, sizeof(Model));
    model->states = arena_copy(arena, model->states, (size_t)model->state_count, sizeof(State));
    model->graph = setup->graph;
    bool moved = false;
    for (State *state = model->states; state < model->states + model->state_count; state++) {
        if (state->start_result == 0) continue;
        state->initial = expr_leaf(setup->graph, OP_RESULT, state->start_result);
        moved = true;
    }
    if (moved && model->mechanism.constraint_count > 0)
        mechanism_project_start(model, arena, setup->settings->start);
    return model;
}

SystemBuilder *compile_pass(const Setup *setup, int pass, Diagnostics *diag) {
    Arena *arena = setup->arena;
    const Model *written = with_starting_results(setup->study->passes[pass].model, setup);
    SystemBuilder *builder = ARENA_NEW(arena, SystemBuilder, 1);
    *builder = (SystemBuilder){
        .system = {.target = setup->target, .explain = diagnose, .context = builder},
        .arena = arena,
        .study = setup->study,
        .model = separate_dependent_rates(written, setup->graph, arena),
        .graph = setup->graph,
        .policy = setup->policy,
        .rtol = scaled(setup->graph, setup->settings->rtol, setup->settings->tolerance_scale),
        .origin = setup->study->origin};
    const int *equation_of = model_pair_equations(builder->model, builder->graph, arena, diag);
    if (!equation_of) return NULL;
    number_states(builder, arena);

    const ExprId *residuals = solve_for_rates(builder, arena, equation_of, diag);
    if (!residuals || !choose_methods(builder, setup, diag)) return NULL;
    watch_fmu(builder);
    build_event_rules(builder, residuals);
    adopt_origins(builder, arena);

    builder->frame = frame_new(arena, builder->guards.first_mode + builder->system.switch_count);
    describe_run(builder, setup->settings);
    describe_states(builder, setup);
    builder->system.underflow = choose_underflow(builder);
    builder->system.rates = builder_kernel_of(builder, builder->rates, builder->system.size);
    if (builder->system.methods[METHOD_PLAIN]->needs_jacobian ||
        builder->system.methods[METHOD_STIFF])
        build_jacobian(builder, residuals);
    build_projection(builder);
    if (!choose_series(builder, setup, diag)) return NULL;
    build_instants(builder);
    choose_short_method(builder, setup);
    build_observers(builder, pass, NULL, 0);
    build_stiff_step(builder, arena);
    build_run_functions(builder, written);
    build_start(builder);
    return builder;
}

SystemBuilder *compile_for_trace(const SystemBuilder *builder, Arena *arena, int pass,
                                 const Signal *signals, int count, bool is_lasting) {
    SystemBuilder *copy = arena_copy(arena, builder, 1, sizeof(SystemBuilder));
    copy->arena = arena;
    copy->graph = graph_copy(builder->graph);
    if (!is_lasting) copy->policy = KERNEL_INTERPRET;
    copy->frame = frame_new(arena, builder->frame.size);
    memcpy(copy->frame.contents, builder->frame.contents,
           (size_t)builder->frame.size * sizeof(ExprId));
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
    if (!extend_observers(copy, pass, recorders, recorder_count)) {
        copy->guards = (Switches){.arena = arena, .first_mode = builder->guards.first_mode};
        for (int i = 0; i < builder->system.switch_count; i++) {
            switches_add(&copy->guards, builder->guards.items[i]);
        }
        build_observers(copy, pass, recorders, recorder_count);
    }
    build_start(copy);
    return copy;
}

void close_kernels(const System *system) {
    kernel_close(system->rates);
    kernel_close(system->jacobian.kernel);
    kernel_close(system->jacobian.solve_kernel);
    kernel_close(system->jacobian.step_kernel);
    kernel_close(system->series.kernel);
    kernel_close(system->short_series.kernel);
    kernel_close(system->timing);
    kernel_close(system->contact_values.kernel);
    kernel_close(system->conditions.kernel);
    for (int i = 0; i < system->event_count; i++) {
        kernel_close(system->events[i].values.kernel);
    }
    for (int i = 0; i < system->switch_count; i++) {
        kernel_close(system->switches[i].rate.kernel);
    }
    kernel_close(system->constraints.projection);
    for (int level = 0; level < system->samples.level_count; level++) {
        kernel_close(system->samples.kernels[level]);
    }
}
