#include "report/plots/traced_runs.h"

#include "expr/walk.h"
#include "report/plots/names.h"
#include "report/plots/trace.h"

enum {
    TRACED_STATES = 12,
    TRACE_POINTS = 900,
    // Unasked, a run is traced only if it takes no more steps than this, and a share of the
    // study's.
    FREE_STEPS = 20000,
    STUDY_SHARE = 500,
    PLOTTED_STEPS = 5000000,
};

static int place_of_run(const PictureRuns *runs, uint64_t run) {
    int place = 0;
    while (place < runs->count && runs->motions[place].row->run != run) {
        place++;
    }
    return place;
}

static void add_to_picture(Draft *draft, PictureRuns *runs, ChosenRun chosen, uint64_t most_steps) {
    if (!chosen.row || !can_trace(draft->study, chosen.row)) return;
    if (place_of_run(runs, chosen.row->run) < runs->count) return;
    if (chosen.row->steps > most_steps) {
        runs->too_long = true;
        return;
    }
    const char *label = describe_run(draft->study, chosen.row, draft->arena);
    if (chosen.why) label = arena_printf(draft->arena, "%s, %s", chosen.why, label);
    *ARENA_PUSH(draft->arena, runs->motions, runs->count) =
        (Motion){.row = chosen.row, .label = label};
}

static PictureRuns runs_of_plot(Draft *draft, const Plot *plot, const ChosenRuns *notable) {
    PictureRuns runs = {0};
    if (plot->signal_count == 0 || plot->against != VARIABLE_NONE) return runs;
    for (int i = 0; i < (plot->run_count > 0 ? plot->run_count : notable->count); i++) {
        add_to_picture(draft, &runs,
                       plot->run_count > 0 ? chosen_run(draft, &plot->runs[i]) : notable->items[i],
                       PLOTTED_STEPS);
    }
    return runs;
}

// Each value that is taken from a run has one vote, shared among the states in its formula.
static double *vote_for_states(const Study *study, Arena *arena) {
    const Graph *graph = study->model->graph;
    double *votes = ARENA_NEW(arena, double, study->model->state_count);
    int *states = ARENA_NEW(arena, int, study->model->state_count);
    for (const Reducer *r = study->reducers; r < study->reducers + study->reducer_count; r++) {
        if (r->kind == REDUCE_COUNT) continue;
        Arena scratch = {0};
        const ExprList nodes = expr_reachable(graph, &scratch, &r->signal, 1, USES_STATE);
        int count = 0;
        for (int i = 0; i < nodes.count; i++) {
            const Node *node = &graph->nodes[nodes.ids[i]];
            if (node->op != OP_STATE || node->index >= study->model->state_count) continue;
            states[count++] = node->index;
        }
        for (int i = 0; i < count; i++) {
            votes[states[i]] += 1.0 / count;
        }
        arena_free(&scratch);
    }
    return votes;
}

static MotionRequest request_states(const Study *study, Arena *arena) {
    const int count = model_shown_states(study->model);
    if (count <= TRACED_STATES)
        return (MotionRequest){study->state_signals, count, .points = TRACE_POINTS};
    double *votes = vote_for_states(study, arena);
    for (int taken = 0; taken < TRACED_STATES; taken++) {
        int best = 0;
        for (int s = 1; s < count; s++) {
            if (votes[s] > votes[best]) best = s;
        }
        votes[best] = -1;
    }
    Signal *signals = ARENA_NEW(arena, Signal, TRACED_STATES);
    for (int s = 0, taken = 0; s < count; s++) {
        if (votes[s] < 0) signals[taken++] = study->state_signals[s];
    }
    return (MotionRequest){signals, TRACED_STATES, .points = TRACE_POINTS};
}

static void trace_pictures(Draft *draft, PictureRuns *pictures, int count) {
    PictureRuns all = {0};
    for (const PictureRuns *runs = pictures; runs < pictures + count; runs++) {
        for (int m = 0; m < runs->count; m++) {
            if (place_of_run(&all, runs->motions[m].row->run) < all.count) continue;
            *ARENA_PUSH(draft->arena, all.motions, all.count) = runs->motions[m];
        }
    }
    if (all.count == 0) return;
    motions_trace(draft->study, draft->request->solver, all.motions, all.count,
                  request_states(draft->study, draft->arena), draft->arena);
    for (PictureRuns *runs = pictures; runs < pictures + count; runs++) {
        for (int m = 0; m < runs->count; m++) {
            const char *label = runs->motions[m].label;
            runs->motions[m] = all.motions[place_of_run(&all, runs->motions[m].row->run)];
            runs->motions[m].label = label;
        }
    }
}

const TracedRuns *draft_traced_runs(Draft *draft) {
    if (draft->traced) return draft->traced;
    const Study *study = draft->study;
    const ChosenRuns notable = notable_runs(draft);
    PictureRuns *pictures = ARENA_NEW(draft->arena, PictureRuns, 1 + study->plot_count);
    for (int i = 0; i < notable.count && study->model->state_count > 0; i++) {
        add_to_picture(draft, &pictures[0], notable.items[i],
                       FREE_STEPS + draft->statistics->steps / STUDY_SHARE);
    }
    for (int p = 0; p < study->plot_count; p++) {
        pictures[1 + p] = runs_of_plot(draft, &study->plots[p], &notable);
    }
    trace_pictures(draft, pictures, 1 + study->plot_count);
    draft->traced = ARENA_NEW(draft->arena, TracedRuns, 1);
    *draft->traced = (TracedRuns){notable, pictures[0], pictures + 1};
    return draft->traced;
}
