#include "solve/cut_history.h"

#include "solve/notes.h"
#include "solve/probe.h"

#include <math.h>

enum {
    MOST_RAPID_CUTS = 200,
    MOST_REFIRINGS = 8,
    CUTS_BETWEEN_CHATTER_TESTS = 16,
    CUTS_BETWEEN_FAINT_TESTS = 31, // a prime, so as not to keep to one cut of a repeating few
    MOST_FAINTNESS = 100,
    CUTS_BEFORE_FORECAST = 1 << 18,
};

// As shares of the time that the run has lasted.
static const double RAPID = 1e-11;
static const double LEISURELY = 1e-5;

// As a share of the states.
static const double FAINT = 1e-12;

// Whether the switch's signal has strayed from it by little more than rounding since the last cut.
// Rounding can keep such a rattle going for ever.
static bool is_faint(const Lane *lane, int index) {
    const Leaves leaves = lane_leaves(lane);
    const double reach =
        fabs(lane_switch_rate(lane, index, &leaves)) * lane->job->cuts.mean_interval;
    const Channel channel = {lane->pool->problem->guards.items[index].sample, 0};
    const double share = fmin(1, FAINT / *lane_slot(lane, RUN_RTOL));
    return reach < share * probe_noise(lane, channel, leaves.time);
}

static void count_faint_cuts(const Lane *lane) {
    CutHistory *cuts = &lane->job->cuts;
    if (cuts->total % CUTS_BETWEEN_FAINT_TESTS != 0 || cuts->last_switch < 0) return;
    cuts->faint += is_faint(lane, cuts->last_switch) ? 4 : -(cuts->faint > 0);
}

// Whether the cuts come ever faster, and already too fast for the run to reach its stop.
static bool runs_away(const Lane *lane, double now) {
    CutHistory *cuts = &lane->job->cuts;
    if (cuts->total & (cuts->total - 1)) return false;
    // At a steady rate, each doubling of their number takes twice as long as the one before.
    const double latest = now - cuts->doubled_at[1];
    const bool quickens = latest < 1.25 * (cuts->doubled_at[1] - cuts->doubled_at[0]);
    cuts->doubled_at[0] = cuts->doubled_at[1];
    cuts->doubled_at[1] = now;
    const double to_come = (*lane_slot(lane, RUN_STOP) - now) / latest * (double)cuts->total / 2;
    return cuts->total >= CUTS_BEFORE_FORECAST && quickens &&
           to_come > lane->pool->problem->max_steps / 4;
}

bool keep_cut_history(const Lane *lane, bool tripped, bool fired) {
    const Problem *problem = lane->pool->problem;
    CutHistory *cuts = &lane->job->cuts;
    const double now = *lane_slot(lane, RUN_TIME);
    const double interval = now - cuts->last_time;
    const double elapsed = now - *lane_slot(lane, RUN_START);
    const bool hurried =
        interval <= RAPID * elapsed + 1e-14 * fabs(now) + 1e-20 * *lane_slot(lane, RUN_MAX_STEP);
    cuts->rapid = hurried ? cuts->rapid + 1 : 0;
    cuts->refired = tripped                          ? cuts->refired + 1
                    : interval > LEISURELY * elapsed ? 0
                                                     : cuts->refired;
    cuts->in_a_row = *lane_slot(lane, RUN_STEPS) - cuts->last_steps <= 4 ? cuts->in_a_row + 1 : 0;
    cuts->mean_interval += 0.1 * (interval - cuts->mean_interval);
    cuts->last_time = now;
    cuts->last_steps = *lane_slot(lane, RUN_STEPS);
    cuts->total++;
    const bool test_chatter = cuts->in_a_row >= CUTS_BETWEEN_CHATTER_TESTS &&
                              cuts->in_a_row % CUTS_BETWEEN_CHATTER_TESTS < 3;
    for (int i = 0; i < problem->switch_count; i++) {
        const Switch *own = &problem->guards.items[i];
        const double change = *lane_mode(lane, i) - lane->pool->formulas->modes_before[i];
        if (change == 0) continue;
        cuts->changed = cuts->changed || own->in_equations;
        if (!test_chatter || fired || !own->in_equations || interval > LEISURELY * elapsed)
            continue;
        const Leaves leaves = lane_leaves(lane);
        if (change * lane_switch_rate(lane, i, &leaves) < 0) explain_chatter(lane, i);
    }
    count_faint_cuts(lane);
    const bool hopeless = runs_away(lane, now);
    if (hopeless || cuts->refired > MOST_REFIRINGS || cuts->rapid > MOST_RAPID_CUTS ||
        cuts->faint > MOST_FAINTNESS) {
        if (fired) explain_pile_up(lane);
        if (hopeless || cuts->rapid > 2 * MOST_RAPID_CUTS)
            explain_chatter(lane, cuts->last_switch < 0 ? 0 : cuts->last_switch);
    }
    return !has_failed(lane->job);
}
