#include "solve/events/zeno.h"

#include "solve/dense/bounds.h"
#include "solve/failure.h"

#include <math.h>

enum {
    MOST_RAPID_EVENTS = 200,
    MOST_REFIRINGS = 8,
    EVENTS_BETWEEN_CHATTER_TESTS = 16,
    EVENTS_BETWEEN_FAINT_TESTS = 31, // a prime, so as not to keep to one event of a repeating few
    MOST_FAINTNESS = 100,
    EVENTS_BEFORE_FORECAST = 1 << 18,
};

// As shares of the time that the run has lasted.
static const double RAPID = 1e-11;
static const double LEISURELY = 1e-5;
// As shares of a late time, and of the longest step.
static const double RAPID_OF_THE_TIME = 1e-14;
static const double RAPID_OF_A_STEP = 1e-20;
// Of the doubling before (hard/long_runs/quickening_relay).
static const double QUICKENING = 1.25;
// The weight of the latest interval in their mean.
static const double SMOOTHING = 0.1;

// As a share of the states.
static const double FAINT = 1e-12;

// Whether the switch's signal has strayed from it by little more than rounding since the last
// event. Rounding can keep such a rattle going for ever.
static bool is_faint(const Lane *lane, int index) {
    const Point point = lane_point(lane);
    const double reach =
        fabs(lane_switch_rate(lane, index, &point)) * lane->run->history.mean_interval;
    const Channel *channel = &lane->pool->system->switches[index].channel;
    const double share = fmin(1, FAINT / *lane_slot(lane, RUN_RTOL));
    return reach < share * probe_noise(lane, channel, point.time);
}

static void count_faint_events(const Lane *lane) {
    EventHistory *history = &lane->run->history;
    if (history->total % EVENTS_BETWEEN_FAINT_TESTS != 0 || history->last_switch < 0) return;
    history->faint += is_faint(lane, history->last_switch) ? 4 : -(history->faint > 0);
}

// Whether the events come ever faster, and already too fast for the run to reach its stop.
static bool runs_away(const Lane *lane, double now) {
    EventHistory *history = &lane->run->history;
    if (history->total & (history->total - 1)) return false;
    // At a steady rate, each doubling of their number takes twice as long as the one before.
    const double latest = now - history->doubled_at[1];
    const bool quickens = latest < QUICKENING * (history->doubled_at[1] - history->doubled_at[0]);
    history->doubled_at[0] = history->doubled_at[1];
    history->doubled_at[1] = now;
    const double to_come = (*lane_slot(lane, RUN_STOP) - now) / latest * (double)history->total / 2;
    return history->total >= EVENTS_BEFORE_FORECAST && quickens &&
           to_come > lane->pool->system->max_steps / 4;
}

// Whether the signal heads back to the bound that it has just crossed, and is about to reach it.
static bool heads_back(const Lane *lane, int index, double within) {
    const Switch *own = &lane->pool->system->switches[index];
    const Bounds bounds = lane_bounds(lane, own->bounds);
    const double signal = *lane_sample(lane, 0, own->channel.sample);
    const Point point = lane_point(lane);
    const double rate = lane_switch_rate(lane, index, &point);
    const double room = fmin(signal - bounds.lower, bounds.upper - signal);
    return (room == signal - bounds.lower ? -rate : rate) * within > room;
}

bool keep_event_history(const Lane *lane, bool tripped, bool fired) {
    const System *system = lane->pool->system;
    EventHistory *history = &lane->run->history;
    const double now = *lane_slot(lane, RUN_TIME);
    const double interval = now - history->last_time;
    const double elapsed = now - *lane_slot(lane, RUN_START);
    const bool hurried = interval <= RAPID * elapsed + RAPID_OF_THE_TIME * fabs(now) +
                                         RAPID_OF_A_STEP * *lane_slot(lane, RUN_MAX_STEP);
    history->rapid = hurried ? history->rapid + 1 : 0;
    history->refired = tripped                          ? history->refired + 1
                       : interval > LEISURELY * elapsed ? 0
                                                        : history->refired;
    history->in_a_row =
        *lane_slot(lane, RUN_STEPS) - history->last_steps <= 4 ? history->in_a_row + 1 : 0;
    history->mean_interval += SMOOTHING * (interval - history->mean_interval);
    history->last_time = now;
    history->last_steps = *lane_slot(lane, RUN_STEPS);
    history->total++;
    const bool test_chatter = history->in_a_row >= EVENTS_BETWEEN_CHATTER_TESTS &&
                              history->in_a_row % EVENTS_BETWEEN_CHATTER_TESTS < 3;
    for (int i = 0;
         test_chatter && !fired && interval <= LEISURELY * elapsed && i < system->switch_count;
         i++) {
        const bool crossed = lane->pool->instant.crossed[i] & lane_bit(lane->index);
        if (crossed && system->switches[i].in_equations && !system->switches[i].continuous &&
            heads_back(lane, i, RAPID * elapsed))
            explain_chatter(lane, i);
    }
    count_faint_events(lane);
    const bool hopeless = runs_away(lane, now);
    if (hopeless || history->refired > MOST_REFIRINGS || history->rapid > MOST_RAPID_EVENTS ||
        history->faint > MOST_FAINTNESS) {
        if (fired && history->last_event >= 0) explain_pile_up(lane);
        if (hopeless || history->rapid > 2 * MOST_RAPID_EVENTS)
            explain_chatter(lane, history->last_switch < 0 ? 0 : history->last_switch);
    }
    return !has_failed(lane->run);
}
