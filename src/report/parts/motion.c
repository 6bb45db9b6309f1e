// The motion of a few notable runs.
#include "report/plots/traced_runs.h"

#include <math.h>

// A state that changes by less than these, in SI and of itself, shows nothing but rounding.
static const double STILL = 1e-12, NEARLY_CONSTANT = 1e-8;
enum { FEW_STATES = 4 };

static bool moves(const Motion *motions, int count, int signal) {
    Scale range = {0};
    for (const Motion *motion = motions; motion < motions + count; motion++) {
        for (size_t i = 0; i < motion->trace.count; i++) {
            scale_include(&range, motion->trace.values[signal][i]);
        }
    }
    return range.high - range.low > STILL + NEARLY_CONSTANT * fabs(range.high);
}

static void draw_states(Draft *draft, const Motion *motions, int count) {
    const int states = model_shown_states(draft->study->model);
    bool *shown = ARENA_NEW(draft->arena, bool, motions->own_count);
    for (int s = 0; s < motions->own_count; s++) {
        shown[s] = states <= FEW_STATES || moves(motions, count, s);
    }
    Chart chart = chart_signals(draft->study, motions, count, shown, draft->arena);
    chart.title = count == 1 ? "The motion" : "The motion of a few notable runs";
    if (chart.panel_count < states) {
        chart.subtitle = arena_printf(
            draft->arena, "%d of the %d states: those that %s.", chart.panel_count, states,
            motions->own_count < states ? "move, and that the measures and checks use most"
                                        : "move");
    }
    draft_picture(draft, "motion", NULL, &chart);
}

void part_motion(Draft *draft) {
    if (model_shown_states(draft->study->model) == 0) return;
    const TracedRuns *traced = draft_traced_runs(draft);
    Motion motions[NOTABLE_RUNS];
    int count = 0;
    for (int m = 0; m < traced->unasked.count; m++) {
        motions[count] = traced->unasked.motions[m];
        count += motions[count].trace.count > 1;
    }
    if (count == 0 && !traced->unasked.too_long) return;
    page_add(draft->page, BLOCK_HEADING, "Motion");
    if (count > 0) draw_states(draft, motions, count);
    page_paragraph(draft->page, "%sFor every state and event of a run, as CSV and pictures:",
                   traced->unasked.too_long ? "Runs that take very many steps are not drawn here. "
                                            : "");
    const char *commands = "";
    for (int i = 0; i < traced->notable.count; i++) {
        const ChosenRun notable = traced->notable.items[i];
        commands = arena_printf(draft->arena, "%s%s%s%s%s", commands, i ? "\n" : "",
                                draft_replay(draft, notable.row->run), notable.why ? "  # " : "",
                                notable.why ? notable.why : "");
    }
    page_add(draft->page, BLOCK_COMMANDS, commands);
}
