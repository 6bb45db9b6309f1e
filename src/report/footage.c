#include "report/footage.h"

#include "expr/walk.h"
#include "report/names.h"
#include "report/trace.h"

enum {
    TRACED_STATES = 12,
    TRACE_POINTS = 900,
    // Unasked, a run is traced only if it takes no more steps than this, and a share of the
    // study's.
    FREE_STEPS = 20000,
    STUDY_SHARE = 500,
    PLOTTED_STEPS = 5000000,
};

static int place_of_run(const Reel *reel, uint64_t run) {
    int place = 0;
    while (place < reel->count && reel->motions[place].row->run != run) {
        place++;
    }
    return place;
}

static void add_to_reel(Draft *draft, Reel *reel, Telling chosen, uint64_t most_steps) {
    if (!chosen.row || !can_trace(draft->study, chosen.row)) return;
    if (place_of_run(reel, chosen.row->run) < reel->count) return;
    if (chosen.row->steps > most_steps) {
        reel->too_long = true;
        return;
    }
    const char *label = describe_run(draft->study, chosen.row, draft->arena);
    if (chosen.why) label = arena_printf(draft->arena, "%s, %s", chosen.why, label);
    *ARENA_PUSH(draft->arena, reel->motions, reel->count) =
        (Motion){.row = chosen.row, .label = label};
}

static Reel plot_reel(Draft *draft, const Plot *plot, const TellingRuns *telling) {
    Reel reel = {0};
    if (plot->signal_count == 0) return reel;
    for (int i = 0; i < (plot->run_count > 0 ? plot->run_count : telling->count); i++) {
        add_to_reel(draft, &reel,
                    plot->run_count > 0 ? chosen_run(draft, &plot->runs[i]) : telling->items[i],
                    PLOTTED_STEPS);
    }
    return reel;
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

static TraceWish wish_for_states(const Study *study, Arena *arena) {
    const int count = study->model->state_count;
    if (count <= TRACED_STATES) return (TraceWish){study->state_signals, count, TRACE_POINTS};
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
    return (TraceWish){signals, TRACED_STATES, TRACE_POINTS};
}

static void trace_reels(Draft *draft, Reel *reels, int count) {
    Reel all = {0};
    for (const Reel *reel = reels; reel < reels + count; reel++) {
        for (int m = 0; m < reel->count; m++) {
            if (place_of_run(&all, reel->motions[m].row->run) < all.count) continue;
            *ARENA_PUSH(draft->arena, all.motions, all.count) = reel->motions[m];
        }
    }
    if (all.count == 0) return;
    motions_trace(draft->study, draft->request->solver, all.motions, all.count,
                  wish_for_states(draft->study, draft->arena), draft->arena);
    for (Reel *reel = reels; reel < reels + count; reel++) {
        for (int m = 0; m < reel->count; m++) {
            const char *label = reel->motions[m].label;
            reel->motions[m] = all.motions[place_of_run(&all, reel->motions[m].row->run)];
            reel->motions[m].label = label;
        }
    }
}

const Footage *draft_footage(Draft *draft) {
    if (draft->footage) return draft->footage;
    const Study *study = draft->study;
    const TellingRuns telling = telling_runs(draft);
    Reel *reels = ARENA_NEW(draft->arena, Reel, 1 + study->plot_count);
    for (int i = 0; i < telling.count && study->model->state_count > 0; i++) {
        add_to_reel(draft, &reels[0], telling.items[i],
                    FREE_STEPS + draft->statistics->steps / STUDY_SHARE);
    }
    for (int p = 0; p < study->plot_count; p++) {
        reels[1 + p] = plot_reel(draft, &study->plots[p], &telling);
    }
    trace_reels(draft, reels, 1 + study->plot_count);
    draft->footage = ARENA_NEW(draft->arena, Footage, 1);
    *draft->footage = (Footage){telling, reels[0], reels + 1};
    return draft->footage;
}
