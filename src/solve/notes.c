#include "solve/notes.h"

#include <math.h>
#include <string.h>

enum { LONGEST_QUOTE = 60 };

bool has_failed(const Job *job) {
    return job->failure.length > 0;
}

void fail_run(const Lane *lane, const char *format, ...) {
    if (has_failed(lane->job)) return;
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add(&lane->job->failure, arena_vprintf(&arena, format, arguments));
    va_end(arguments);
    arena_free(&arena);
}

const char *state_name(const Problem *problem, int state) {
    return problem->model->states[problem->state_of[state]].name;
}

static double now(const Lane *lane) {
    return *lane_slot(lane, RUN_TIME);
}

// The file's folder is left out, so that results do not depend on where a study was started from.
static const char *quote(Arena *arena, Span span) {
    if (!span.source) return "a formula";
    const char *text = span.source->text + span.offset;
    size_t length = strcspn(text, "\n");
    length = length < span.length ? length : span.length;
    while (length > LONGEST_QUOTE || ((unsigned char)text[length] & 0xC0U) == 0x80U) {
        length--;
    }
    const char *slash = strrchr(span.source->path, '/');
    return arena_printf(arena, "'%.*s%s' (%s:%zu)", (int)length, text,
                        length < span.length ? "..." : "", slash ? slash + 1 : span.source->path,
                        span_line(span));
}

// Where a node was written, or else the smallest written formula that contains it.
static Span origin_of(const Problem *problem, Arena *arena, ExprId id) {
    Span best = {0};
    for (int i = 0; i < problem->model->origin_count; i++) {
        const Origin *origin = &problem->origins[i];
        if (origin->node == id) return origin->span;
        if (origin->node < id || (best.source && origin->span.length >= best.length)) continue;
        if (expr_position(expr_reachable(problem->graph, arena, &origin->node, 1, USES_MOTION),
                          id) >= 0)
            best = origin->span;
    }
    return best;
}

void explain_chatter(const Lane *lane, int switch_index) {
    const Problem *problem = lane->pool->problem;
    Arena arena = {0};
    fail_run(
        lane,
        "%s chatters from t = %.9g on: each side of the switch drives the motion to the other. "
        "Smooth it, as tanh(x/width) does for sign(x), or let an event hold the state there",
        quote(&arena, origin_of(problem, &arena, problem->guards.items[switch_index].origin)),
        now(lane));
    arena_free(&arena);
}

void explain_pole(const Lane *lane, int switch_index, int state, double time) {
    const Problem *problem = lane->pool->problem;
    Arena arena = {0};
    const Span span = origin_of(problem, &arena, problem->guards.items[switch_index].origin);
    fail_run(lane,
             "the rate of %s has a pole at t = %.9g, where %s divides by zero. Stop the run before "
             "then, by stop or an event",
             state_name(problem, state), time, span.source ? quote(&arena, span) : "its equation");
    arena_free(&arena);
}

void explain_pile_up(const Lane *lane) {
    const Event *events = lane->pool->problem->model->events;
    const CutHistory *cuts = &lane->job->cuts;
    if (cuts->event_before >= 0 && cuts->event_before != cuts->last_event) {
        fail_run(lane,
                 "events '%s' and '%s' set each other off, and their firings pile up at t = %.9g. "
                 "Leave a gap between their conditions, or end them with another event",
                 events[cuts->event_before].name, events[cuts->last_event].name, now(lane));
    }
    fail_run(lane,
             "the firings of event '%s' pile up at t = %.9g. End them with another event, such as "
             "one that stops the run when the motion has died down",
             events[cuts->last_event].name, now(lane));
}

// The equations' formulas at one point.
typedef struct Inspection {
    const Lane *lane;
    Arena arena;
    ExprList nodes;
    double *values;
    Evaluator *evaluator;
    Leaves leaves;
} Inspection;

static Inspection inspect(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    Inspection in = {.lane = lane, .leaves = lane_leaves(lane)};
    ExprId *roots = ARENA_NEW(&in.arena, ExprId, 2 * problem->size);
    for (int i = 0; i < problem->size; i++) {
        roots[2 * i] = problem->plain_rates[i];
        roots[2 * i + 1] = problem->plain_forces[i];
    }
    in.nodes = expr_reachable(problem->graph, &in.arena, roots, 2 * problem->size, 0);
    in.values = ARENA_NEW(&in.arena, double, in.nodes.count);
    in.evaluator = evaluator_new(problem->graph, &in.arena, in.nodes.ids, in.nodes.count);
    evaluator_run(in.evaluator, &in.leaves, in.values);
    return in;
}

static double value_of(const Inspection *in, ExprId id) {
    return in->values[expr_position(in->nodes, id)];
}

// Follows a value that is not finite down to the operation where that began.
static ExprId source_of_fault(const Inspection *in, ExprId id) {
    const Graph *graph = in->lane->pool->problem->graph;
    for (;;) {
        const Node *node = &graph->nodes[id];
        ExprId inner = EXPR_NONE;
        for (int k = 2; k >= 0 && !op_closes_loop(node->op); k--) {
            const bool untaken =
                node->op == OP_SELECT && k == (value_of(in, node->operand[0]) != 0 ? 2 : 1);
            if (node->operand[k] != EXPR_NONE && !untaken &&
                !isfinite(value_of(in, node->operand[k])))
                inner = node->operand[k];
        }
        if (inner == EXPR_NONE) return id;
        id = inner;
    }
}

static bool explain_bad_formula(Inspection *in) {
    const Problem *problem = in->lane->pool->problem;
    for (int i = 0; i < problem->size; i++) {
        if (isfinite(value_of(in, problem->plain_forces[i]))) continue;
        const ExprId source = source_of_fault(in, problem->plain_forces[i]);
        fail_run(in->lane,
                 "%s in the equation of %s is %s at t = %.9g. Check its parameters, or keep its "
                 "argument in range with max() or an event",
                 quote(&in->arena, origin_of(problem, &in->arena, source)), state_name(problem, i),
                 isnan(value_of(in, source)) ? "not a number (NaN)" : "infinite", now(in->lane));
        return true;
    }
    return false;
}

// The state that changes fastest for its size.
static int fastest_state(const Inspection *in) {
    const Problem *problem = in->lane->pool->problem;
    int fastest = 0;
    double most = -1;
    for (int i = 0; i < problem->size; i++) {
        const double size = fabs(in->leaves.state[i]) + *lane_slot(in->lane, problem->atol + i) /
                                                            *lane_slot(in->lane, problem->rtol + i);
        const double speed = fabs(value_of(in, problem->plain_rates[i])) / size;
        if (!isfinite(speed)) return i;
        if (speed > most) fastest = i;
        most = fmax(most, speed);
    }
    return fastest;
}

// The formulas may be sound where the run stands, and fail just ahead of it.
static bool explain_bad_formula_ahead(Inspection *in) {
    const Lane *lane = in->lane;
    const Problem *problem = lane->pool->problem;
    double *rates = ARENA_NEW(&in->arena, double, problem->size);
    double *states = ARENA_NEW(&in->arena, double, problem->size);
    for (int i = 0; i < problem->size; i++) {
        rates[i] = value_of(in, problem->plain_rates[i]);
    }
    Leaves ahead = in->leaves;
    ahead.state = states;
    bool found = false;
    for (int reach = 1; reach <= 1000000 && !found; reach *= 10) {
        const double lead = reach * lane->pool->span[lane->index];
        ahead.time = now(lane) + lead;
        for (int i = 0; i < problem->size; i++) {
            states[i] = in->leaves.state[i] + lead * rates[i];
        }
        evaluator_run(in->evaluator, &ahead, in->values);
        found = explain_bad_formula(in);
    }
    evaluator_run(in->evaluator, &in->leaves, in->values);
    return found;
}

static bool is_singular(const Inspection *in, int state) {
    const Problem *problem = in->lane->pool->problem;
    const double rate = value_of(in, problem->plain_rates[state]);
    if (!isfinite(rate)) return true;
    bool mass_moves = false;
    for (int i = 0; i < problem->system.mass.count; i++) {
        mass_moves =
            mass_moves ||
            (expr_uses(problem->graph, problem->system.mass.entries[i].value) & USES_MOTION);
    }
    double force = 0;
    for (int i = 0; i < problem->size; i++) {
        if (problem->plain_forces[i] != problem->plain_rates[i])
            force = fmax(force, fabs(value_of(in, problem->plain_forces[i])));
    }
    const bool algebraic = problem->model->states[problem->state_of[state]].kind == STATE_ALGEBRAIC;
    return algebraic ||
           (mass_moves && problem->plain_forces[state] != problem->plain_rates[state] &&
            fabs(rate) > 1e5 * force);
}

static void explain_fast_state(Inspection *in) {
    const Lane *lane = in->lane;
    const Problem *problem = lane->pool->problem;
    const int state = fastest_state(in);
    const char *name = state_name(problem, state);
    const double value = in->leaves.state[state];
    const double growth = value_of(in, problem->plain_rates[state]) / value *
                          (now(lane) - *lane_slot(lane, RUN_START));
    const bool overflows = fabs(value) > 1e100;
    if (!overflows && explain_bad_formula(in)) return;
    if (!overflows && is_singular(in, state)) {
        fail_run(lane,
                 "the %s singular at t = %.9g, so nothing determines the rate of %s. Check for a "
                 "vanishing mass, or equations that say the same",
                 problem->algebraic_count > 0 ? "equations are" : "mass matrix is", now(lane),
                 name);
    } else if (lane->pool->method->fixed_step && (overflows || !explain_bad_formula_ahead(in))) {
        fail_run(lane,
                 "the step from t = %.9g %s, with %s = %.3g. Use a shorter step, or method = auto",
                 now(lane),
                 lane->pool->unconverged & lane_bit(lane->index) ? "does not converge" : "blows up",
                 name, value);
    } else if (overflows || growth > 1e6) {
        fail_run(lane,
                 "%s blows up at t = %.9g, where it has reached %.3g. Check the signs in its "
                 "equation, or stop the run with an event",
                 name, now(lane), value);
    } else if (!explain_bad_formula_ahead(in)) {
        fail_run(lane,
                 "no step is short enough at t = %.9g, where %s = %.6g changes fastest. Look for a "
                 "division by zero there, or loosen rtol and atol",
                 now(lane), name, value);
    }
}

void explain_stuck(const Lane *lane) {
    Inspection in = inspect(lane);
    if (lane->pool->size > 0) explain_fast_state(&in);
    fail_run(lane, "no step is short enough at t = %.9g", now(lane));
    arena_free(&in.arena);
}

void explain_too_many_steps(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    const CutHistory *cuts = &lane->job->cuts;
    Inspection in = inspect(lane);
    const char *cause = "the steps are short";
    if ((double)cuts->total > problem->max_steps / 4 && cuts->last_switch >= 0) {
        const Span span =
            origin_of(problem, &in.arena, problem->guards.items[cuts->last_switch].origin);
        cause = arena_printf(&in.arena, "%s keeps switching", quote(&in.arena, span));
    } else if (problem->size > 0) {
        cause =
            arena_printf(&in.arena, "%s changes fastest", state_name(problem, fastest_state(&in)));
    }
    fail_run(lane,
             "too many steps: %.0f reached only t = %.9g, where %s. Raise max_steps, loosen rtol, "
             "or shorten the run%s",
             problem->max_steps, now(lane), cause,
             problem->methods[METHOD_STIFF] || problem->algebraic_count
                 ? ""
                 : "; if the model is stiff, use method = auto");
    arena_free(&in.arena);
}
