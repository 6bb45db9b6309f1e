#include "solve/events/contacts.h"

#include "solve/dense/bounds.h"
#include "solve/lane_ops.h"
#include "solve/measures/recorder.h"

#include <math.h>

// A speed or a gap below this share of its noise is none.
static const double NEGLIGIBLE = 0.01;
// Bounces die away if each is slower than this share of the last. Others end only when they are so
// much lower again.
static const double DECAYING = 1 - 1e-6;
static const double LOWER_YET = 1e-6;
// An action must leave a body at rest as it is, within so many tolerances.
static const double UNMOVED = 100;

typedef struct ContactView {
    const Lane *lane;
    const Contact *contact;
    int index;
} ContactView;

static ContactView view_of(const Lane *lane, int index) {
    return (ContactView){lane, &lane->pool->system->contacts[index], index};
}

static double *slot_of(ContactView view, int slot) {
    return lane_slot(view.lane, view.contact->slots + slot);
}

static double value_of(ContactView view, int which) {
    return lane_result(view.lane, CONTACT_VALUES * view.lane->pool->system->contact_count,
                       CONTACT_VALUES * view.index + which);
}

static void evaluate_contacts(Pool *pool, LaneSet lanes) {
    pool->ops->evaluate(pool, &pool->system->contact_values,
                        CONTACT_VALUES * pool->system->contact_count, lanes);
}

static bool is_in_flight(ContactView view) {
    return view.contact->event >= 0 && *slot_of(view, CONTACT_SIDE) != 0;
}

static LaneSet in_contact(Pool *pool, LaneSet lanes) {
    LaneSet touching = 0;
    while (lanes) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        for (int i = 0; i < pool->system->contact_count && !(touching & lane_bit(lane.index));
             i++) {
            if (!is_in_flight(view_of(&lane, i))) touching |= lane_bit(lane.index);
        }
    }
    return touching;
}

static void keep_values(const Lane *lane) {
    for (int i = 0; i < lane->pool->system->contact_count; i++) {
        const ContactView view = view_of(lane, i);
        *slot_of(view, CONTACT_SPEED) = value_of(view, CONTACT_VALUE_SPEED);
        *slot_of(view, CONTACT_GAP) = value_of(view, CONTACT_VALUE_GAP);
    }
}

void start_contacts(const Lane *lane) {
    const System *system = lane->pool->system;
    if (system->contact_count == 0) return;
    const Point point = lane_point(lane);
    double *sides = lane->pool->scratch->values;
    evaluate(lane->pool->scratch, &system->first_sides, &point, sides);
    for (int i = 0; i < system->contact_count; i++) {
        const ContactView view = view_of(lane, i);
        *slot_of(view, CONTACT_SIDE) = isnan(sides[i]) ? 1 : sides[i];
        *slot_of(view, CONTACT_FRESH) = sides[i] == 0;
        *slot_of(view, CONTACT_SPEED) = *slot_of(view, CONTACT_GAP) = NAN;
    }
}

void note_contacts(Pool *pool, LaneSet lanes) {
    lanes = in_contact(pool, lanes);
    if (lanes) evaluate_contacts(pool, lanes);
    while (lanes) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        keep_values(&lane);
    }
}

// A speed that starts from zero may ripple to the wrong side, which must not stop it again.
static void set_side(ContactView view, double side) {
    const Lane *lane = view.lane;
    const Switch *floor = &lane->pool->system->switches[view.contact->floor];
    const bool was_held = *slot_of(view, CONTACT_SIDE) == 0 && *slot_of(view, CONTACT_FRESH) == 0;
    if (was_held) record_mark(lane, view.contact->marks[1]);
    *slot_of(view, CONTACT_SIDE) = side;
    *slot_of(view, CONTACT_FRESH) = side == 0;
    *lane_slot(lane, RUN_CHANGED_AT) = *lane_slot(lane, RUN_TIME);
    if (view.contact->event < 0) {
        const double slack = fmin(side * value_of(view, CONTACT_VALUE_SPEED), 0) -
                             NEGLIGIBLE * value_of(view, CONTACT_SPEED_NOISE);
        *lane_mode(lane, view.contact->floor) = 1;
        lane_set_bounds(lane, floor->bounds, (Bounds){side == 0 ? 0 : slack, INFINITY});
    } else {
        const double slack =
            NEGLIGIBLE * value_of(view, CONTACT_GAP_NOISE) - fmin(*slot_of(view, CONTACT_GAP), 0);
        lane_set_bounds(lane, floor->bounds,
                        *lane_mode(lane, view.contact->floor) == 1 ? (Bounds){-slack, INFINITY}
                                                                   : (Bounds){-INFINITY, slack});
    }
}

static void halt(ContactView view) {
    const Point point = lane_point(view.lane);
    double *values = view.lane->pool->scratch->values;
    if (view.contact->target_count > 0)
        evaluate(view.lane->pool->scratch, &view.contact->halt, &point, values);
    for (int k = 0; k < view.contact->target_count; k++) {
        if (isfinite(values[k])) *lane_place(view.lane, view.contact->targets[k]) = values[k];
    }
    *slot_of(view, CONTACT_SPEED) = NAN;
}

// How high the present speed would carry a body, as a share of its gap's noise.
static double height_of_bounce(ContactView view) {
    const double speed = value_of(view, CONTACT_VALUE_SPEED);
    const double pull = -value_of(view, CONTACT_RATE_ABOVE);
    return pull > 0 ? speed * speed / (2 * pull * value_of(view, CONTACT_GAP_NOISE)) : INFINITY;
}

static bool has_jumped(ContactView view, int value, int slot, int noise) {
    return fabs(value_of(view, value) - *slot_of(view, slot)) > NEGLIGIBLE * value_of(view, noise);
}

// On the very edge of a switch, whose side as it is written pushes straight back.
static bool starts_held(ContactView view, double side) {
    return *lane_slot(view.lane, RUN_STEPS) == 0 && value_of(view, CONTACT_VALUE_SPEED) == 0 &&
           side * (value_of(view, CONTACT_RATE_ABOVE) + value_of(view, CONTACT_RATE_BELOW)) < 0 &&
           isnan(*slot_of(view, CONTACT_SPEED));
}

// After an action or a switch has moved its speed, or the speed has come to zero.
static bool follow_speed(ContactView view) {
    const double side = *slot_of(view, CONTACT_SIDE);
    const double speed = value_of(view, CONTACT_VALUE_SPEED);
    const bool jumped = has_jumped(view, CONTACT_VALUE_SPEED, CONTACT_SPEED, CONTACT_SPEED_NOISE);
    if (view.contact->event >= 0) {
        const bool moved = has_jumped(view, CONTACT_VALUE_GAP, CONTACT_GAP, CONTACT_GAP_NOISE);
        if (side != 0 || !(jumped || moved)) return false;
        if (moved || height_of_bounce(view) > NEGLIGIBLE) {
            set_side(view, 1);
        } else {
            *slot_of(view, CONTACT_FRESH) = -1;
        }
        return true;
    }
    const bool still = fabs(speed) <= NEGLIGIBLE * value_of(view, CONTACT_SPEED_NOISE);
    const bool arrives =
        side != 0 && (value_of(view, CONTACT_LEAVES) == 1 || starts_held(view, side));
    const double wanted = jumped ? (still ? 0 : copysign(1, speed)) : arrives ? 0 : side;
    if (wanted == side) return false;
    set_side(view, wanted);
    return true;
}

// One at a time, since each changes the others' forces: first those that have only just arrived,
// and of them the one that is furthest past its limit.
static bool release_one(const Lane *lane) {
    int worst = -1;
    double most = -INFINITY;
    for (int i = 0; i < lane->pool->system->contact_count; i++) {
        const ContactView view = view_of(lane, i);
        if (*slot_of(view, CONTACT_SIDE) != 0 || value_of(view, CONTACT_LEAVES) != 1) continue;
        const double above = fabs(value_of(view, CONTACT_RATE_ABOVE));
        const double below = fabs(value_of(view, CONTACT_RATE_BELOW));
        const double excess = fmax(fmin(above, below) / fmax(above, below), 0) +
                              2 * (*slot_of(view, CONTACT_FRESH) == 1);
        if (excess > most) worst = i;
        most = fmax(most, excess);
    }
    if (worst < 0) return false;
    const ContactView view = view_of(lane, worst);
    const double push = value_of(view, CONTACT_RATE_ABOVE) + value_of(view, CONTACT_RATE_BELOW);
    set_side(view, view.contact->event >= 0 ? 1 : copysign(1, push));
    return true;
}

// CONTACT_FRESH is -1 for a body that was at rest already.
static bool halt_one(const Lane *lane) {
    for (int i = 0; i < lane->pool->system->contact_count; i++) {
        const ContactView view = view_of(lane, i);
        const double fresh = *slot_of(view, CONTACT_FRESH);
        if (fresh == 0) continue;
        *slot_of(view, CONTACT_FRESH) = 0;
        if (fresh == 1) record_mark(lane, view.contact->marks[0]);
        if (view.contact->target_count == 0 || value_of(view, CONTACT_VALUE_SPEED) == 0) continue;
        halt(view);
        return true;
    }
    return false;
}

LaneSet revise_contacts(Pool *pool, LaneSet lanes) {
    LaneSet changed = 0;
    lanes = in_contact(pool, lanes);
    if (lanes) evaluate_contacts(pool, lanes);
    while (lanes) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        bool followed = false;
        for (int i = 0; i < pool->system->contact_count; i++) {
            followed = follow_speed(view_of(&lane, i)) || followed;
        }
        keep_values(&lane);
        if (followed || release_one(&lane) || halt_one(&lane)) changed |= lane_bit(lane.index);
    }
    return changed;
}

// Else the bounces do more than fade, and to skip them would lose that.
static bool is_left_alone(ContactView view) {
    const Lane *lane = view.lane;
    const System *system = lane->pool->system;
    const EventRule *rule = &system->events[view.contact->event];
    Scratch *scratch = lane->pool->scratch;
    Point point = lane_point(lane);
    evaluate(scratch, &view.contact->halt, &point, scratch->values);
    for (int k = 0; k < view.contact->target_count; k++) {
        scratch->states[view.contact->targets[k].index] = scratch->values[k];
    }
    evaluate(scratch, &rule->values, &point, scratch->values);
    for (int k = 0; k < rule->action_count; k++) {
        const int i = rule->targets[k].index;
        if (rule->targets[k].held) continue;
        const double tolerance = *lane_slot(lane, system->record.atol + i) +
                                 *lane_slot(lane, system->record.rtol + i) * fabs(point.state[i]);
        if (!(fabs(scratch->values[k] - point.state[i]) <= UNMOVED * tolerance)) return false;
    }
    return true;
}

LaneSet come_to_rest(Pool *pool, int event, int floor, LaneSet lanes, const double *approach) {
    int index = 0;
    const System *system = pool->system;
    while (index < system->contact_count &&
           (system->contacts[index].event != event || system->contacts[index].floor != floor)) {
        index++;
    }
    if (index == system->contact_count) return 0;
    evaluate_contacts(pool, lanes);
    LaneSet resting = 0;
    while (lanes) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        const ContactView view = view_of(&lane, index);
        const bool decays =
            value_of(view, CONTACT_VALUE_SPEED) <= DECAYING * fabs(approach[lane.index]);
        const bool touches =
            fabs(value_of(view, CONTACT_VALUE_GAP)) <= value_of(view, CONTACT_GAP_NOISE);
        if (!touches || !(height_of_bounce(view) < NEGLIGIBLE * (decays ? 1 : LOWER_YET)) ||
            !is_left_alone(view))
            continue;
        keep_values(&lane);
        *slot_of(view, CONTACT_SIDE) = 0;
        *slot_of(view, CONTACT_FRESH) = 1;
        resting |= lane_bit(lane.index);
    }
    return resting;
}

bool rests_on(const Lane *lane, int floor) {
    for (int i = 0; i < lane->pool->system->contact_count; i++) {
        const ContactView view = view_of(lane, i);
        if (view.contact->event >= 0 && view.contact->floor == floor && !is_in_flight(view))
            return true;
    }
    return false;
}
