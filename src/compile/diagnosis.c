// Words a run's failure from the model's formulas: which state or formula, and what to try.
#include "compile/builder.h"
#include "solve/failure.h"

#include <math.h>
#include <string.h>

enum { LONGEST_QUOTE = 60 };

// A state so large has overflowed, and one that grows so many times faster than the run has lasted
// is about to. A rate that is so many times every force comes from a vanishing mass.
static const double OVERFLOWED = 1e100;
static const double EXPLOSIVE = 1e6;
static const double MASSLESS = 1e5;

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
static Span origin_of(const SystemBuilder *builder, Arena *arena, ExprId id) {
    Span best = {0};
    for (int i = 0; i < builder->model->origin_count; i++) {
        const Origin *origin = &builder->origins[i];
        if (origin->node == id) return origin->span;
        if (origin->node < id || (best.source && origin->span.length >= best.length)) continue;
        if (expr_position(expr_reachable(builder->graph, arena, &origin->node, 1, USES_MOTION),
                          id) >= 0)
            best = origin->span;
    }
    return best;
}

// The equations' formulas at one point.
typedef struct Inspection {
    const SystemBuilder *builder;
    const Failure *failure;
    Text *note;
    Arena arena;
    ExprList nodes;
    double *values;
    Evaluator *evaluator;
    Leaves leaves;
    TimeText now;
} Inspection;

static Inspection inspect(const SystemBuilder *builder, const Failure *failure, Text *note) {
    Inspection in = {builder, failure, note, .leaves = leaves_at(&failure->point),
                     .now = time_text(failure->point.record[RUN_ORIGIN], failure->point.time)};
    ExprId *roots = ARENA_NEW(&in.arena, ExprId, 2 * builder->system.size);
    for (int i = 0; i < builder->system.size; i++) {
        roots[2 * i] = builder->plain_rates[i];
        roots[2 * i + 1] = builder->plain_forces[i];
    }
    in.nodes = expr_reachable(builder->graph, &in.arena, roots, 2 * builder->system.size, 0);
    in.values = ARENA_NEW(&in.arena, double, in.nodes.count);
    in.evaluator = evaluator_new(builder->graph, &in.arena, in.nodes.ids, in.nodes.count);
    evaluator_run(in.evaluator, &in.leaves, in.values);
    return in;
}

static double value_of(const Inspection *in, ExprId id) {
    return in->values[expr_position(in->nodes, id)];
}

// Follows a value that is not finite down to the operation where that began.
static ExprId source_of_fault(const Inspection *in, ExprId id) {
    const Graph *graph = in->builder->graph;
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
    const SystemBuilder *builder = in->builder;
    for (int i = 0; i < builder->system.size; i++) {
        if (isfinite(value_of(in, builder->plain_forces[i]))) continue;
        const ExprId source = source_of_fault(in, builder->plain_forces[i]);
        if (builder->model->fmu && builder->graph->nodes[source].op >= OP_ROUTINE &&
            builder->graph->nodes[source].op <= OP_OUTCOME) {
            text_printf(in->note,
                        "the FMU gives no rate for %s at t = %s: it discards the point, or its "
                        "value is NaN or infinite. SWEEP_FMU_LOG=1 shows its log",
                        builder->system.state_names[i], in->now.text);
            return true;
        }
        text_printf(in->note,
                    "%s in the equation of %s is %s at t = %s. Check its parameters, or keep its "
                    "argument in range with max() or an event",
                    quote(&in->arena, origin_of(builder, &in->arena, source)),
                    builder->system.state_names[i],
                    isnan(value_of(in, source)) ? "not a number (NaN)" : "infinite", in->now.text);
        return true;
    }
    return false;
}

// The state that changes fastest for its size.
static int fastest_state(const Inspection *in) {
    const SystemBuilder *builder = in->builder;
    int fastest = 0;
    double most = -1;
    for (int i = 0; i < builder->system.size; i++) {
        if (builder->model->states[builder->state_of[i]].is_hidden) continue;
        const double size =
            fabs(in->leaves.state[i]) + in->leaves.mode[builder->system.record.atol + i] /
                                            in->leaves.mode[builder->system.record.rtol + i];
        const double speed = fabs(value_of(in, builder->plain_rates[i])) / size;
        if (!isfinite(speed)) return i;
        if (speed > most) fastest = i;
        most = fmax(most, speed);
    }
    return fastest;
}

// The formulas may be sound where the run stands, and fail just ahead of it.
static bool explain_bad_formula_ahead(Inspection *in) {
    const SystemBuilder *builder = in->builder;
    double *rates = ARENA_NEW(&in->arena, double, builder->system.size);
    double *states = ARENA_NEW(&in->arena, double, builder->system.size);
    for (int i = 0; i < builder->system.size; i++) {
        rates[i] = value_of(in, builder->plain_rates[i]);
    }
    Leaves ahead = in->leaves;
    ahead.state = states;
    bool found = false;
    for (int reach = 1; reach <= 1000000 && !found; reach *= 10) {
        const double lead = reach * in->failure->span;
        ahead.time = in->leaves.time + lead;
        for (int i = 0; i < builder->system.size; i++) {
            states[i] = in->leaves.state[i] + lead * rates[i];
        }
        evaluator_run(in->evaluator, &ahead, in->values);
        found = explain_bad_formula(in);
    }
    evaluator_run(in->evaluator, &in->leaves, in->values);
    return found;
}

static bool is_singular(const Inspection *in, int state) {
    const SystemBuilder *builder = in->builder;
    const double rate = value_of(in, builder->plain_rates[state]);
    if (!isfinite(rate)) return true;
    bool mass_moves = false;
    for (int i = 0; i < builder->equations.mass.count; i++) {
        mass_moves =
            mass_moves ||
            (expr_uses(builder->graph, builder->equations.mass.entries[i].value) & USES_MOTION);
    }
    double force = 0;
    for (int i = 0; i < builder->system.size; i++) {
        if (builder->plain_forces[i] != builder->plain_rates[i])
            force = fmax(force, fabs(value_of(in, builder->plain_forces[i])));
    }
    const bool algebraic = builder->model->states[builder->state_of[state]].kind == STATE_ALGEBRAIC;
    return algebraic ||
           (mass_moves && builder->plain_forces[state] != builder->plain_rates[state] &&
            fabs(rate) > MASSLESS * force);
}

static void explain_fast_state(Inspection *in) {
    const SystemBuilder *builder = in->builder;
    const int state = fastest_state(in);
    const char *name = builder->system.state_names[state];
    const double value = in->leaves.state[state];
    const double growth = value_of(in, builder->plain_rates[state]) / value *
                          (in->leaves.time - in->leaves.mode[RUN_START]);
    const bool overflows = fabs(value) > OVERFLOWED;
    if (!overflows && explain_bad_formula(in)) return;
    if (!overflows && is_singular(in, state)) {
        text_printf(in->note,
                    "the %s singular at t = %s, so nothing determines the rate of %s. Check for a "
                    "vanishing mass, or equations that say the same",
                    builder->system.algebraic.count > 0 ? "equations are" : "mass matrix is",
                    in->now.text, name);
    } else if (in->failure->fixed_step && (overflows || !explain_bad_formula_ahead(in))) {
        text_printf(in->note,
                    "the step from t = %s %s, with %s = %.3g. Use a shorter step, or method = auto",
                    in->now.text, in->failure->diverged ? "does not converge" : "blows up", name,
                    value);
    } else if (overflows || growth > EXPLOSIVE) {
        text_printf(in->note,
                    "%s blows up at t = %s, where it has reached %.3g. Check the signs in its "
                    "equation, or stop the run with an event",
                    name, in->now.text, value);
    } else if (!explain_bad_formula_ahead(in)) {
        text_printf(
            in->note,
            "no step is short enough at t = %s, where %s = %.6g changes fastest. Look for a "
            "division by zero there, or loosen rtol and atol",
            in->now.text, name, value);
    }
}

// All steps, at the length of the last, would cover this share of the time that has passed.
static const double STALLED = 0.01;

static void explain_short_steps(Inspection *in, const char *culprit) {
    const System *system = &in->builder->system;
    const char *cause = "the steps are short";
    if (in->failure->switch_index >= 0) {
        cause = arena_printf(&in->arena, "%s keeps switching", culprit);
    } else if (system->size > 0) {
        cause =
            arena_printf(&in->arena, "%s changes fastest", system->state_names[fastest_state(in)]);
    }
    if (in->failure->switch_index < 0 && system->methods[METHOD_STIFF] &&
        in->failure->span * system->max_steps < STALLED * fabs(in->failure->point.time)) {
        text_printf(in->note,
                    "too many steps: they have shrunk to %.2g at t = %s, where %s. If a force "
                    "turns round at once there, as u/hypot(u, v) does at rest, smooth it, or let "
                    "an event stop the motion. Otherwise loosen rtol",
                    in->failure->span, in->now.text, cause);
        return;
    }
    text_printf(in->note,
                "too many steps: %.0f reached only t = %s, where %s. Raise max_steps, loosen rtol, "
                "or shorten the run%s",
                system->max_steps, in->now.text, cause,
                system->methods[METHOD_STIFF] || system->algebraic.count
                    ? ""
                    : "; if the model is stiff, use method = auto");
}

void diagnose(const void *context, const Failure *failure, Text *note) {
    const SystemBuilder *builder = context;
    Inspection in = inspect(builder, failure, note);
    const Span span =
        failure->switch_index < 0
            ? (Span){0}
            : origin_of(builder, &in.arena, builder->guards.items[failure->switch_index].origin);
    const char *culprit = quote(&in.arena, span);
    if (failure->kind == FAILURE_CHATTER) {
        text_printf(
            note,
            "%s chatters from t = %s on: each side of the switch drives the motion to the other. "
            "Smooth it, as tanh(x/width) does for sign(x), or let an event hold the state there",
            culprit, in.now.text);
    } else if (failure->kind == FAILURE_POLE) {
        text_printf(
            note,
            "the rate of %s has a pole at t = %s, where %s divides by zero. Stop the run before "
            "then, by stop or an event",
            builder->system.state_names[failure->state], in.now.text,
            span.source ? culprit : "its equation");
    } else if (failure->kind == FAILURE_TOO_MANY_STEPS) {
        explain_short_steps(&in, culprit);
    } else if (builder->system.size > 0) {
        explain_fast_state(&in);
    }
    arena_free(&in.arena);
}
