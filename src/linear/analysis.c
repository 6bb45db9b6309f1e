#include "linear/analysis.h"

#include "expr/walk.h"
#include "linear/response.h"

#include <math.h>
#include <string.h>

// What has been worked out for one output and one input, when first needed.
typedef struct ChannelWork {
    const Transfer *transfer;
    const Response *response;
} ChannelWork;

typedef struct Answer {
    bool known;
    double argument, value;
} Answer;

struct LinearAnalysis {
    const Linearization *plan;
    StateSpace *space;
    Evaluator **arguments; // by query
    // Most sweeps vary something that the linearised model does not depend on, such as a starting
    // angle, and so find the last run's model again, with all that follows here.
    int *used;
    int used_count;
    double *last_parameters;
    bool has_last;
    Arena found;
    const char *failure;
    bool needs_dynamics;
    Dynamics dynamics;
    const Spectrum *spectrum;
    ChannelWork *channels; // by output, then input
    Answer *answers;       // by query
};

static void find_used_parameters(LinearAnalysis *analysis, const Study *study, Arena *arena) {
    const Model *model = study->model;
    const Linearization *plan = analysis->plan;
    ExprId *roots = NULL;
    int count = 0;
    for (int i = 0; i < plan->row_count; i++)
        *ARENA_PUSH(arena, roots, count) = plan->rows[i];
    for (int i = 0; i < analysis->space->column_count; i++)
        *ARENA_PUSH(arena, roots, count) = plan->point[i];
    for (int i = 0; i < model->event_count; i++) {
        if (model->events[i].period == EXPR_NONE) continue;
        *ARENA_PUSH(arena, roots, count) = model->events[i].period;
        *ARENA_PUSH(arena, roots, count) = model->events[i].first;
    }
    *ARENA_PUSH(arena, roots, count) = study->solver.start;
    const ExprList nodes = expr_reachable(model->graph, arena, roots, count, 0);
    bool *used = ARENA_NEW(arena, bool, study->axis_count);
    bool reads_table = false; // whose cells may be formulas of any parameter
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &model->graph->nodes[nodes.ids[i]];
        if (node->op == OP_PARAMETER) used[node->index] = true;
        reads_table |= node->op == OP_CELL || node->op == OP_FIND;
    }
    analysis->used = ARENA_NEW(arena, int, study->axis_count);
    analysis->last_parameters = ARENA_NEW(arena, double, study->axis_count);
    for (int i = 0; i < study->axis_count; i++) {
        if (used[i] || reads_table) analysis->used[analysis->used_count++] = i;
    }
}

LinearAnalysis *linear_analysis_new(const Study *study) {
    const Linearization *plan = study->linearization;
    if (!linearization_is_used(plan)) return NULL;
    StateSpace *space = state_space_new(study);
    Arena *arena = &space->arena;
    LinearAnalysis *analysis = ARENA_NEW(arena, LinearAnalysis, 1);
    analysis->plan = plan;
    analysis->space = space;
    analysis->arguments = ARENA_NEW(arena, Evaluator *, plan->query_count);
    for (int i = 0; i < plan->query_count; i++) {
        const LinearQuery *query = &plan->queries[i];
        analysis->arguments[i] = evaluator_new(study->model->graph, arena, &query->argument, 1);
        analysis->needs_dynamics |= query->kind != QUERY_JACOBIAN;
    }
    find_used_parameters(analysis, study, arena);
    return analysis;
}

void linear_analysis_free(LinearAnalysis *analysis) {
    if (!analysis) return;
    arena_free(&analysis->found);
    state_space_free(analysis->space);
}

static void update(LinearAnalysis *analysis, const double *parameters) {
    bool same = analysis->has_last;
    for (int i = 0; i < analysis->used_count; i++) {
        const double now = parameters[analysis->used[i]];
        double *last = &analysis->last_parameters[i];
        same &= now == *last && !signbit(now) == !signbit(*last);
        *last = now;
    }
    if (same) return;
    analysis->has_last = true;
    Arena *arena = &analysis->found;
    arena_free(arena);
    analysis->spectrum = NULL;
    analysis->answers = ARENA_NEW(arena, Answer, analysis->plan->query_count);
    analysis->failure = state_space_find(analysis->space, parameters);
    if (analysis->failure || !analysis->needs_dynamics) return;
    analysis->failure = dynamics_find(analysis->space, arena, &analysis->dynamics);
    const DenseMatrix d = analysis->dynamics.d;
    analysis->channels = ARENA_NEW(arena, ChannelWork, d.rows * d.columns);
}

static double ask_spectrum(LinearAnalysis *analysis, QueryKind kind, double nth) {
    if (!analysis->spectrum) {
        analysis->spectrum =
            spectrum_of(&analysis->found, analysis->dynamics.a, analysis->dynamics.period);
    }
    const Spectrum *spectrum = analysis->spectrum;
    if (!spectrum) analysis->failure = "the eigenvalues of A could not be found";
    if (!spectrum || !(nth >= 1) || nth != floor(nth)) return NAN;
    const int count = kind == QUERY_POLE     ? spectrum->pole_count
                      : kind == QUERY_GROWTH ? spectrum->growth_count
                                             : spectrum->mode_count;
    if (nth > count) return missing_value();
    const int index = (int)nth - 1;
    switch (kind) {
    case QUERY_POLE: return spectrum->poles[index];
    case QUERY_GROWTH: return spectrum->growths[index];
    case QUERY_MODE: return spectrum->modes[index].frequency;
    default: return spectrum->modes[index].damping;
    }
}

static double at_frequency(const Transfer *transfer, QueryKind kind, double w) {
    if (!isfinite(w)) return isnan(w) ? w : (double)NAN;
    // Beyond half the sampling rate there is only the alias of a lower frequency.
    if (fabs(w) * transfer->period > M_PI * (1 + 1e-9)) return missing_value();
    const double complex log = transfer_log(transfer, fabs(w));
    if (kind == QUERY_GAIN) return exp(creal(log));
    if (!transfer_knows_phase(transfer, fabs(w))) return missing_value();
    return w < 0 ? -cimag(log) : cimag(log);
}

static double ask_channel(LinearAnalysis *analysis, const LinearQuery *query, double w) {
    const Dynamics *dynamics = &analysis->dynamics;
    const int input = query->column - analysis->space->point.model->state_count;
    ChannelWork *channel = &analysis->channels[query->output * dynamics->d.columns + input];
    if (!channel->transfer) {
        analysis->failure =
            transfer_find(&analysis->found, dynamics, query->output, input, &channel->transfer);
    }
    if (!channel->transfer) return NAN;
    if (query->kind == QUERY_GAIN || query->kind == QUERY_PHASE)
        return at_frequency(channel->transfer, query->kind, w);
    if (!channel->response) channel->response = response_new(&analysis->found, channel->transfer);
    switch (query->kind) {
    case QUERY_PEAK_GAIN: return response_peak_gain(channel->response);
    case QUERY_BANDWIDTH: return response_bandwidth(channel->response);
    case QUERY_GAIN_MARGIN: return response_gain_margin(channel->response).value;
    default: return response_phase_margin(channel->response).value;
    }
}

static double ask(LinearAnalysis *analysis, const LinearQuery *query, double argument) {
    switch (query->kind) {
    case QUERY_JACOBIAN:
        return state_space_output_slope(analysis->space, query->output, query->column);
    case QUERY_MODE:
    case QUERY_DAMPING:
    case QUERY_POLE:
    case QUERY_GROWTH: return ask_spectrum(analysis, query->kind, argument);
    default: return ask_channel(analysis, query, argument);
    }
}

const char *linear_analysis_run(LinearAnalysis *analysis, const double *parameters,
                                double *results) {
    update(analysis, parameters);
    const Linearization *plan = analysis->plan;
    for (int i = 0; i < plan->query_count && !analysis->failure; i++) {
        double argument = 0;
        evaluator_run(analysis->arguments[i], &(Leaves){.parameter = parameters, .result = results},
                      &argument);
        Answer *answer = &analysis->answers[i];
        if (!answer->known || answer->argument != argument)
            *answer = (Answer){true, argument, ask(analysis, &plan->queries[i], argument)};
        results[plan->queries[i].result] = answer->value;
    }
    if (analysis->failure) return analysis->failure;
    if (plan->point_result >= 0) {
        const OperatingPoint *point = &analysis->space->point;
        const int count = 2 * point->model->state_count + point->model->input_count;
        memcpy(&results[plan->point_result], point->states, (size_t)count * sizeof *results);
    }
    return NULL;
}
