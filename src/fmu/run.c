#include "fmu/run.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

// A time within this share of a communication step is on it, as the solver's grid has it.
static const double SAME_POINT = 2e-5;
// Of the time: a step that ends this near a time event has reached it.
static const double SAME_TIME = 4 * DBL_EPSILON;
// Of the times at hand: more than the solver takes a measure's moment early by.
static const double BEFORE_A_MOMENT = 32 * DBL_EPSILON;
// Of a value and its nominal size: what single precision, or an FMU's own iteration, may leave.
static const double SAME_VALUE = 1e-6;
// Of the run: how soon the FMU is asked again for an event that it is a rounding short of.
static const double SOON = 1e-11;

enum { MOST_EVENTS_AT_ONCE = 8 }; // that an FMU announces for the time that it is at

static FmuPorts placed(FmuRun *run, FmuPorts ports, const StatePlace *places) {
    ports.items = arena_copy(&run->arena, ports.items, (size_t)ports.count, sizeof(FmuPort));
    for (int i = 0; i < ports.count; i++) {
        ports.items[i].place = places[ports.items[i].place].index;
    }
    return ports;
}

static int larger_count(int a, int b) {
    return a > b ? a : b;
}

FmuRun *fmu_run_new(FmuBinding *binding, const StatePlace *places, int first_mode, int size) {
    const FmuDescription *fmu = &binding->fmu->description;
    FmuRun *run = binding->run = heap_resize(NULL, 1, sizeof(FmuRun));
    *run = (FmuRun){.binding = binding,
                    .instance = {binding->fmu, binding->interface,
                                 .is_verbose = getenv("SWEEP_FMU_LOG") != NULL}};
    Arena *arena = &run->arena;
    const FmuPorts inputs = binding->inputs.ports;
    FmuPorts continuous = {0};
    for (int i = 0; i < inputs.count; i++) {
        if (inputs.items[i].variable->is_continuous)
            *ARENA_PUSH(arena, continuous.items, continuous.count) = inputs.items[i];
    }
    run->starts = fmu_select(arena, fmu->version, binding->starts.ports);
    run->promised = fmu_select(arena, fmu->version, binding->promised);
    run->start_values = ARENA_NEW(arena, double, binding->starts.ports.count);
    run->inputs = fmu_select(arena, fmu->version, inputs);
    run->continuous_inputs = fmu_select(arena, fmu->version, continuous);
    run->held_ports = placed(run, binding->held, places);
    run->held = fmu_select(arena, fmu->version, run->held_ports);
    run->sampled_ports = placed(run, binding->sampled, places);
    run->sampled = fmu_select(arena, fmu->version, run->sampled_ports);
    int outcomes = larger_count(fmu->state_count, fmu->indicator_count);
    for (int kind = QUERY_VARIABLES; kind < QUERY_KINDS; kind++) {
        run->queried[kind] = fmu_select(arena, fmu->version, binding->queries[kind].ports);
        outcomes = larger_count(outcomes, binding->queries[kind].ports.count);
    }
    run->held_values = ARENA_NEW(arena, double, first_mode);
    run->sampled_values = ARENA_NEW(arena, double, size);
    run->input_values = ARENA_NEW(arena, double, inputs.count);
    run->point = ARENA_NEW(arena, double, ARGUMENT_STATES + fmu->state_count + inputs.count);
    run->states = ARENA_NEW(arena, double, fmu->state_count);
    run->outcomes = ARENA_NEW(arena, double, outcomes);
    run->indicators.count = fmu->indicator_count;
    run->indicators.items = ARENA_NEW(arena, FmuIndicator, fmu->indicator_count);
    return run;
}

int fmu_query_arguments(const FmuQuery *query) {
    const FmuBinding *binding = query->binding;
    return ARGUMENT_STATES + binding->fmu->description.state_count +
           (query->kind == QUERY_FEEDBACK ? 0 : binding->inputs.ports.count);
}

int fmu_query_outcomes(const FmuQuery *query) {
    const FmuDescription *fmu = &query->binding->fmu->description;
    return query->kind == QUERY_RATES        ? fmu->state_count
           : query->kind == QUERY_INDICATORS ? fmu->indicator_count
                                             : query->ports.count;
}

// The FMU may not be shown a time before its last event or beyond its next, as a difference might
// ask for.
static void place_fmu(FmuRun *run, double time, const double *states, const double *inputs) {
    const FmuDescription *fmu = &run->binding->fmu->description;
    for (int i = 0; i < fmu->state_count; i++) {
        run->states[i] = fmu_from_si(fmu->states[i], states[i]);
    }
    const double latest = run->next_event < run->stop ? run->next_event : run->stop;
    time = time < latest ? time : latest;
    fmu_set_point(&run->instance, time > run->event_at ? time : run->event_at, run->states);
    if (inputs) fmu_set(&run->instance, run->continuous_inputs, inputs);
}

// False if it is no point to show the FMU: a step that has gone wild is rejected without its help.
static bool take_point(FmuRun *run, const FmuQuery *query, const double *lane) {
    const int count = fmu_query_arguments(query);
    const int width = run->binding->width;
    bool same = run->is_placed;
    bool finite = true;
    for (int i = ARGUMENT_TIME; i < count; i++) {
        same &= run->point[i] == lane[i * width];
        finite &= fabs(lane[i * width]) <= DBL_MAX;
        run->point[i] = lane[i * width];
    }
    if (same) return true;
    const double *states = run->point + ARGUMENT_STATES;
    const double *inputs = states + run->binding->fmu->description.state_count;
    run->is_placed = finite && query->kind != QUERY_FEEDBACK;
    if (finite) place_fmu(run, run->point[ARGUMENT_TIME], states, run->is_placed ? inputs : NULL);
    return finite;
}

static void ask_fmu(FmuRun *run, FmuQueryKind kind) {
    const FmuDescription *fmu = &run->binding->fmu->description;
    if (kind == QUERY_INDICATORS) {
        fmu_get_indicators(&run->instance, run->outcomes);
        fmu_indicators_show(&run->indicators, run->outcomes);
    } else if (kind != QUERY_RATES) {
        fmu_get(&run->instance, run->queried[kind], run->outcomes);
    } else {
        fmu_get_rates(&run->instance, run->outcomes);
        for (int i = 0; i < fmu->state_count; i++) {
            run->outcomes[i] *= fmu->states[i]->scale.factor;
        }
    }
}

void fmu_answer(const void *plan, double *slots) {
    const FmuQuery *query = plan;
    FmuRun *run = query->binding->run;
    const int width = query->binding->width;
    const int count = fmu_query_outcomes(query);
    double *outcomes = slots + fmu_query_arguments(query) * width;
    for (int lane = 0; lane < width; lane++) {
        if (slots[ARGUMENT_PHASE * width + lane] == PHASE_NO_RUN) continue;
        // One that has terminated keeps its last values, and takes no others.
        const bool answers = run && run->instance.component &&
                             (run->has_terminated || take_point(run, query, slots + lane));
        if (answers) ask_fmu(run, query->kind);
        for (int i = 0; i < count; i++) {
            outcomes[i * width + lane] = answers ? run->outcomes[i] : NAN;
        }
    }
}

// Gives whether there is a state event.
static bool take_indicators(FmuRun *run) {
    fmu_get_indicators(&run->instance, run->outcomes);
    return fmu_indicators_take(&run->indicators, run->instance.time, run->outcomes);
}

// From event mode. A time event that is announced for the present follows at once. But some FMUs
// never withdraw one that they have had.
static FmuWishes settle_present_events(FmuRun *run) {
    const double now = run->event_at = run->instance.time;
    for (int round = 0;; round++) {
        FmuWishes wishes = fmu_settle_event(&run->instance);
        const bool is_stale = wishes.time < now && wishes.time == run->announced;
        run->announced = wishes.time;
        if (wishes.time > now) return wishes;
        wishes.time = INFINITY;
        if (wishes.terminate || is_stale || round == MOST_EVENTS_AT_ONCE) return wishes;
        fmu_enter_event_mode(&run->instance);
    }
}

// From event mode.
static void settle_fmu(FmuRun *run, const Present *present) {
    const FmuDescription *fmu = &run->binding->fmu->description;
    const FmuWishes wishes = settle_present_events(run);
    run->has_terminated = wishes.terminate;
    present->record[HIDDEN_HALT] = run->next_event = wishes.time;
    fmu_get_states(&run->instance, run->states);
    for (int i = 0; i < fmu->state_count; i++) {
        // The way there and back could round a state to the other side of its threshold.
        if (run->states[i] != fmu_from_si(fmu->states[i], present->states[i]))
            present->states[i] = fmu_to_si(fmu->states[i], run->states[i]);
    }
    take_indicators(run);
    fmu_get(&run->instance, run->held, present->record);
    run->is_placed = false;
}

// A failure stops the run as a termination does. Gives whether there has been either.
static bool show_phase(FmuRun *run, double *record) {
    run->has_terminated |= fmu_failed(&run->instance);
    record[HIDDEN_PHASE] = run->has_terminated ? PHASE_TERMINATED : PHASE_RUNNING;
    return run->has_terminated;
}

// An FMU need not check its ranges itself.
static void require_input_ranges(FmuRun *run, const double *inputs) {
    const FmuPorts ports = run->binding->inputs.ports;
    for (int i = 0; i < ports.count; i++) {
        const FmuVariable *variable = ports.items[i].variable;
        const double value = fmu_from_si(variable, inputs[i]);
        const double end = value > variable->maximum ? variable->maximum : variable->minimum;
        if ((value > variable->maximum || value < variable->minimum) &&
            fabs(value - end) > SAME_VALUE * (fabs(end) + variable->nominal))
            fmu_fail(&run->instance,
                     "the input '%s' is %.9g at t = %.9g, beyond the FMU's %s of %.9g",
                     variable->name, value, run->instance.time, value > end ? "max" : "min", end);
    }
}

// Its initialisation may work out another value, and not only for what it calls a guess.
static void require_starts(FmuRun *run, const double *starts) {
    const FmuPorts ports = run->binding->promised;
    fmu_get(&run->instance, run->promised, run->start_values);
    for (const FmuPort *port = ports.items; port < ports.items + ports.count; port++) {
        const FmuVariable *variable = port->variable;
        const double given = fmu_from_si(variable, starts[port->place]);
        const double taken = fmu_from_si(variable, run->start_values[port->place]);
        if (fabs(taken - given) > SAME_VALUE * (fabs(given) + SAME_VALUE * variable->nominal))
            fmu_fail(&run->instance,
                     "the FMU starts '%s' at %.9g, not at the %.9g of [initial]; set the parameter "
                     "that it follows from, or write guess() around the value",
                     variable->name, taken, given);
    }
}

// Gives whether any has changed.
static bool keep_inputs(FmuRun *run, const double *inputs, bool only_discrete) {
    const FmuPorts ports = run->binding->inputs.ports;
    bool changed = false;
    for (int i = 0; i < ports.count; i++) {
        changed |= run->input_values[i] != inputs[i] &&
                   !(only_discrete && ports.items[i].variable->is_continuous);
        run->input_values[i] = inputs[i];
    }
    return changed;
}

// An input that is made of the FMU's own variables has no value yet, and keeps its start value.
static void set_first_inputs(FmuRun *run, const double *inputs) {
    const FmuPorts ports = run->binding->inputs.ports;
    for (int i = 0; i < ports.count; i++) {
        const FmuVariable *variable = ports.items[i].variable;
        run->input_values[i] = isnan(inputs[i]) ? fmu_to_si(variable, variable->start) : inputs[i];
    }
    fmu_set(&run->instance, run->inputs, run->input_values);
}

static double last_of_instant(double time) {
    return time + SAME_TIME * fabs(time);
}

static FmuExperiment plan_experiment(FmuRun *run, const double *record) {
    const FmuDescription *fmu = &run->binding->fmu->description;
    run->start = record[RUN_START];
    run->stop = record[RUN_STOP];
    run->step = record[RUN_MAX_STEP];
    // A time event that is a rounding after the stop belongs to the run.
    if (run->binding->interface == FMU_EXCHANGE)
        return (FmuExperiment){run->start, last_of_instant(run->stop), record[RUN_RTOL]};
    // One that allows no shorter step takes its last in full.
    const double steps = ceil((run->stop - run->start) / run->step - SAME_POINT);
    const double stop = fmu->allows_any_step ? run->stop : run->start + steps * run->step;
    return (FmuExperiment){run->start, fmax(stop, run->stop),
                           run->binding->has_tolerance ? record[RUN_RTOL] : fmu->tolerance};
}

// Fails the run on a value that the study needs, and that is no number. One that only a trace would
// show starts from 0 instead, as the solver takes no other start.
static void require_numbers(FmuRun *run, FmuPorts ports, double *values, bool is_start) {
    for (const FmuPort *port = ports.items; port < ports.items + ports.count; port++) {
        double *value = &values[port->place];
        if (isfinite(*value)) continue;
        if (!port->is_only_shown)
            fmu_fail(&run->instance, "the FMU's '%s' is %s at t = %.9g", port->variable->name,
                     isnan(*value) ? "not a number (NaN)" : "infinite", run->instance.time);
        if (is_start) *value = 0;
    }
}

void fmu_run_open(FmuRun *run, const Present *present, const double *starts, const double *inputs) {
    FmuInstance *instance = &run->instance;
    const FmuExperiment experiment = plan_experiment(run, present->record);
    *run->progress = run->completed_at = run->event_at = run->start;
    run->announced = INFINITY;
    run->has_terminated = run->held_changes = false;
    present->record[HIDDEN_HALT] = INFINITY;
    fmu_indicators_begin(&run->indicators, run->start, run->stop);
    fmu_instantiate(instance, run->start);
    fmu_set(instance, run->starts, starts);
    fmu_enter_initialization(instance, experiment);
    set_first_inputs(run, inputs);
    fmu_exit_initialization(instance);
    require_starts(run, starts);
    if (run->binding->interface == FMU_EXCHANGE) {
        settle_fmu(run, present);
        if (isfinite(run->indicators.longest_step))
            present->record[RUN_STEP] = run->indicators.longest_step;
    } else {
        fmu_get(instance, run->sampled, present->states);
        fmu_get(&run->instance, run->held, present->record);
    }
    require_numbers(run, run->sampled_ports, present->states, true);
    require_numbers(run, run->held_ports, present->record, true);
    show_phase(run, present->record);
}

static bool accept_exchange(FmuRun *run, const Present *present, const double *inputs) {
    const double now = present->point.time;
    run->is_placed = false;
    place_fmu(run, now, present->states, inputs);
    require_input_ranges(run, inputs);
    FmuWishes wishes = {0};
    if (now > run->completed_at) wishes = fmu_complete_step(&run->instance);
    run->completed_at = now;
    run->has_terminated = wishes.terminate;
    if (wishes.terminate) return true;
    const bool is_due = last_of_instant(now) >= run->next_event;
    const bool inputs_jump = keep_inputs(run, inputs, !present->at_event);
    if (!take_indicators(run) && !wishes.event && !is_due && !inputs_jump) {
        const bool has_waited = now >= present->record[HIDDEN_HALT];
        if (has_waited) present->record[HIDDEN_HALT] = run->next_event;
        return has_waited;
    }
    if (is_due) {
        run->event_at = run->next_event;
        place_fmu(run, now, present->states, inputs);
    }
    fmu_enter_event_mode(&run->instance);
    fmu_set(&run->instance, run->inputs, inputs);
    settle_fmu(run, present);
    return true;
}

// The solver's kernels round an input otherwise than the formulas that give it here. So it may have
// passed a threshold that the FMU has not, and would look no more before the next step's end.
bool fmu_run_await(FmuRun *run, const Present *present, const double *sides) {
    const double soon = last_of_instant(present->point.time) + SOON * (run->stop - run->start);
    if (run->has_terminated || present->record[HIDDEN_HALT] <= soon) return false;
    for (int i = 0; i < run->indicators.count; i++) {
        if ((sides[i] > 0) == (run->indicators.items[i].value > 0)) continue;
        present->record[HIDDEN_HALT] = soon;
        return true;
    }
    return false;
}

// An event of the study can end a step short of where the FMU already is.
static bool has_caught_up(const FmuRun *run, double now) {
    return now >= fmin(run->instance.time, run->stop) - SAME_POINT * run->step;
}

bool fmu_run_accept(FmuRun *run, const Present *present, const double *inputs) {
    if (present->record[HIDDEN_PHASE] == PHASE_TERMINATED) return false;
    *run->progress = present->point.time;
    bool changed = false;
    if (run->binding->interface == FMU_EXCHANGE) {
        changed = accept_exchange(run, present, inputs);
    } else if (!has_caught_up(run, present->point.time)) {
        return false;
    } else if (run->held_changes) {
        fmu_get(&run->instance, run->held, present->record);
        run->held_changes = false;
        changed = true;
    }
    return show_phase(run, present->record) || changed;
}

static void communicate(FmuRun *run, const double *record, const double *inputs, double until) {
    FmuInstance *instance = &run->instance;
    const bool is_short = until < instance->time + run->step * (1 - SAME_POINT);
    const bool overshoots = is_short && !instance->fmu->description.allows_any_step;
    require_input_ranges(run, inputs);
    fmu_set(instance, run->inputs, inputs);
    run->has_terminated =
        fmu_do_step(instance, overshoots ? instance->time + run->step : until).terminate;
    fmu_get(instance, run->sampled, run->sampled_values);
    require_numbers(run, run->sampled_ports, run->sampled_values, false);
    if (overshoots) return;
    fmu_get(instance, run->held, run->held_values);
    for (int i = 0; i < run->held_ports.count; i++) {
        const int slot = run->held_ports.items[i].place;
        run->held_changes |= run->held_values[slot] != record[slot];
    }
}

double fmu_run_advance(FmuRun *run, const Present *present, const double *inputs, double until) {
    const double now = present->point.time;
    if (has_caught_up(run, now) && !run->has_terminated)
        communicate(run, present->record, inputs, until);
    const double reached = run->instance.time;
    const double share = reached > until ? (until - now) / (reached - now) : 1;
    for (int i = 0; i < run->sampled_ports.count && !fmu_failed(&run->instance); i++) {
        const double value = run->sampled_values[i];
        present->states[i] = share == 1 ? value : present->states[i] * (1 - share) + value * share;
    }
    // A step must have a length.
    if (reached <= now) return now + SAME_POINT * (until - now);
    // At a communication point, however that is rounded, discrete variables have their new values.
    const bool ends_sooner = run->held_changes && reached < run->stop && !run->has_terminated;
    if (!ends_sooner) return reached;
    const double lead = BEFORE_A_MOMENT * (fabs(reached) + fabs(run->start));
    return reached - fmax(fmin(lead, SAME_POINT * run->step / 4), SAME_TIME * fabs(reached));
}

const char *fmu_run_close(FmuRun *run) {
    if (run->instance.component || fmu_failed(&run->instance))
        run->is_spent |= !fmu_free(&run->instance);
    return fmu_failed(&run->instance) ? run->instance.failure.data : NULL;
}
