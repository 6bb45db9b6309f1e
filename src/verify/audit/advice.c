#include "verify/audit/advice.h"

#include "expr/evaluate.h"
#include "expr/walk.h"
#include "study/shapes.h"
#include "verify/audit/magnitude.h"

#include <math.h>

enum { COMPARED_TIMES = 400, MOST_COMPARED_STATES = 200 };
// As shares of a state's largest magnitude: motions that have parted, and that are still together.
static const double PARTED = 1e-2;
static const double TOGETHER = 1e-3;
// A gap that grows so much between neighbouring times has a sudden cause.
static const double SUDDEN_GROWTH = 300;
// An error that only adds up grows at most eightfold while the time doubles.
static const double EXPONENTIAL_GROWTH = 30;
// As a share of the run: two firings that are further apart are not the same one.
static const double SAME_FIRING = 1e-3;
// A state that stays within so many times atol may be nothing but the solver's error.
static const double FAINT = 1e3;

typedef struct Solutions {
    const Verifier *verifier;
    const char *method;
    const Signal *signals;
    int signal_count;
    Trace own, other;
    double gaps[COMPARED_TIMES]; // the largest so far, of any state
    int states[COMPARED_TIMES];  // which had it
    double peaks[MOST_COMPARED_STATES], atol;
} Solutions;

static void trace_both(Solutions *both, const Rerun *again, Arena *arena) {
    Solver *solver = both->verifier->request->solver;
    TraceRequest request = {
        .parameters = again->parameters, .signals = both->signals, .signal_count = 1, .count = 2};
    const Trace rough = solver_trace(solver, &request, arena);
    const double start = rough.count ? rough.times[0] : 0;
    const double span = rough.count ? rough.times[rough.count - 1] - start : 0;
    double *times = ARENA_NEW(arena, double, COMPARED_TIMES);
    for (int i = 0; i < COMPARED_TIMES; i++)
        times[i] = start + span * i / (COMPARED_TIMES - 1);
    request = (TraceRequest){.parameters = again->parameters,
                             .signals = both->signals,
                             .signal_count = both->signal_count,
                             .times = times,
                             .count = COMPARED_TIMES};
    both->own = solver_trace(solver, &request, arena);
    both->other = solver_trace(again->solver, &request, arena);
}

// A gap must last for two times: one may fall between the two solutions' times of a jump.
static void measure_gaps(Solutions *both) {
    for (int s = 0; s < both->signal_count; s++) {
        const double *own = both->own.values[s];
        const double *other = both->other.values[s];
        double peak = 0;
        for (int i = 0; i < COMPARED_TIMES; i++)
            peak = fmax(peak, fmax(fabs(own[i]), fabs(other[i])));
        both->peaks[s] = peak;
        double gap = 0;
        for (int i = 0; i < COMPARED_TIMES && peak > 0; i++) {
            const int next = i + 1 < COMPARED_TIMES ? i + 1 : i;
            gap = fmax(gap, fmin(fabs(own[i] - other[i]), fabs(own[next] - other[next])) / peak);
            if (gap <= both->gaps[i]) continue;
            both->gaps[i] = gap;
            both->states[i] = s;
        }
    }
}

static int first_gap_above(const Solutions *both, double level) {
    int i = 0;
    while (i < COMPARED_TIMES && both->gaps[i] <= level)
        i++;
    return i;
}

static bool is_same_firing(const Solutions *both, size_t k) {
    const double span = both->own.times[COMPARED_TIMES - 1] - both->own.times[0];
    return k < both->own.event_count && k < both->other.event_count &&
           both->own.events[k].event == both->other.events[k].event &&
           fabs(both->own.events[k].time - both->other.events[k].time) <= SAME_FIRING * span;
}

// NULL unless the events differ while the motions are still no more than `gap` apart.
static const char *explain_events(const Solutions *both, double gap) {
    const Trace *own = &both->own;
    const Trace *other = &both->other;
    size_t k = 0;
    while (is_same_firing(both, k))
        k++;
    if (k == own->event_count && k == other->event_count) return NULL;
    const bool is_own = k == other->event_count ||
                        (k < own->event_count && own->events[k].time < other->events[k].time);
    const TracedEvent fired = (is_own ? own : other)->events[k];
    const int apart = first_gap_above(both, gap);
    if (apart < COMPARED_TIMES && own->times[apart] < fired.time) return NULL;
    const Verifier *verifier = both->verifier;
    return arena_printf(verifier->arena,
                        "the first difference is event '%s' at t = %.6g, which fires there %s%s "
                        "only; its condition is barely or briefly met, so move its threshold, or "
                        "set a max_step and tighten rtol and atol",
                        verifier->study->model->events[fired.event].name, fired.time,
                        is_own ? "in the study" : "by ", is_own ? "" : both->method);
}

// NULL if they stay together.
static const char *explain_states(const Solutions *both) {
    const int at = first_gap_above(both, PARTED);
    if (at == COMPARED_TIMES) return NULL;
    Arena *arena = both->verifier->arena;
    const char *state = both->signals[both->states[at]].name;
    const double peak = both->peaks[both->states[at]];
    if (peak <= FAINT * both->atol) {
        return arena_printf(arena,
                            "'%s' stays within %.2g of zero; if it should be zero, this is only "
                            "rounding or the solver's error, and if not, tighten atol",
                            state, peak);
    }
    const double *times = both->own.times;
    const int before = at < 2 ? 0 : at - 2;
    if (at >= 2 && both->gaps[at] > SUDDEN_GROWTH * both->gaps[before]) {
        return arena_printf(
            arena,
            "the first difference is in '%s', suddenly, between t = %.4g and %.4g; "
            "one solution passes over a pulse or a contact there, so set a max_step "
            "shorter than that lasts",
            state, times[before], times[at]);
    }
    if (at >= 4 && both->gaps[at] > EXPONENTIAL_GROWTH * both->gaps[at / 2]) {
        return arena_printf(
            arena,
            "the difference grows exponentially, until '%s' parts at t = %.4g; the "
            "motion is unstable or chaotic, and tighter tolerances only put that off",
            state, times[at]);
    }
    return arena_printf(arena,
                        "the error adds up, and '%s' is the first to be 1 %% off, at t = %.4g; "
                        "tighten rtol and atol, or shorten a fixed step",
                        state, times[at]);
}

Divergence find_divergence(const Verifier *verifier, const Rerun *again) {
    const Study *study = study_of_run(verifier->study, again->parameters);
    const int states = model_shown_states(study->model);
    if (states == 0) return (Divergence){0};
    Arena arena = {0};
    const int count = states < MOST_COMPARED_STATES ? states : MOST_COMPARED_STATES;
    Signal *signals = ARENA_NEW(&arena, Signal, count);
    for (int s = 0; s < count; s++)
        signals[s] = study->state_signals[s * states / count];
    Solutions both = {verifier, again->method, signals, .signal_count = count};
    evaluator_run(evaluator_new(study->model->graph, &arena, &study->solver.atol, 1),
                  &(Leaves){.parameter = again->parameters}, &both.atol);
    trace_both(&both, again, &arena);
    measure_gaps(&both);
    Divergence divergence = {
        explain_events(&both, TOGETHER),
        arena_copy(verifier->arena, both.own.results, (size_t)study->result_count, sizeof(double))};
    if (!divergence.advice) divergence.advice = explain_states(&both);
    if (!divergence.advice) divergence.advice = explain_events(&both, PARTED);
    arena_free(&arena);
    return divergence;
}

// Whether the formula takes the time of an extreme whose value both solutions agree on.
static bool hangs_on_a_tie(const Study *whole, const Study *study, const double *own,
                           const double *other, ExprId formula) {
    const Graph *graph = whole->model->graph;
    Arena arena = {0};
    bool *used = ARENA_NEW(&arena, bool, study->result_count);
    const ExprList nodes = expr_reachable(graph, &arena, &formula, 1, USES_RESULT);
    for (int i = 0; i < nodes.count; i++) {
        if (graph->nodes[nodes.ids[i]].op == OP_RESULT)
            used[graph->nodes[nodes.ids[i]].index] = true;
    }
    bool tied = false;
    for (const Reducer *r = study->reducers; r < study->reducers + study->reducer_count; r++) {
        const int value = r->result;
        tied |= r->kind == REDUCE_MAX && used[value + 1] &&
                fabs(own[value] - other[value]) <= TWO_DIGITS * fabs(other[value]) &&
                fabs(own[value + 1] - other[value + 1]) > TWO_DIGITS * fabs(other[value + 1]);
    }
    arena_free(&arena);
    return tied;
}

const char *advice_for(const Verifier *verifier, const Rerun *again, Divergence divergence,
                       ExprId formula) {
    if (divergence.advice) return divergence.advice;
    if (divergence.results &&
        hangs_on_a_tie(verifier->study, study_of_run(verifier->study, again->parameters),
                       divergence.results, again->results, formula)) {
        return "the motions agree, but the extreme is reached at more than one time, within the "
               "solver's error; choose one with 'from =' and 'until ='";
    }
    return "the motions agree, so it is small beside them or lies at a threshold; tighten atol and "
           "rtol";
}
