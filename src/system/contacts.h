// Where a system can stick: dry friction, a switch that pushes back from both sides, or a body
// that has come to rest after its bounces.
//
// A contact has a speed, which is zero while it sticks. The rates then have whatever force keeps it
// so, and the contact lets go when that force would have to pass its limit.
#ifndef SWEEP_SYSTEM_CONTACTS_H
#define SWEEP_SYSTEM_CONTACTS_H

#include "system/events.h"

// Each has these slots in a run's record.
enum {
    CONTACT_SIDE,  // the sign of its speed; 0 while it sticks, and 1 for a body in flight
    CONTACT_SPEED, // that, and the gap of a body at rest, as the present instant last had them
    CONTACT_GAP,
    CONTACT_FRESH, // it has just been made to stick
    CONTACT_SLOTS
};

// And these among the system's `contact_values`.
enum {
    CONTACT_VALUE_SPEED,
    CONTACT_VALUE_GAP,
    CONTACT_SPEED_NOISE, // how far the tolerances of the states leave them uncertain
    CONTACT_GAP_NOISE,
    // The rate of the speed if it were on the positive side, and on the negative.
    CONTACT_RATE_ABOVE,
    CONTACT_RATE_BELOW,
    CONTACT_LEAVES, // whether its side no longer holds
    CONTACT_VALUES
};

typedef struct Contact {
    const char *marks[2]; // for traces: when it sticks, and when it lets go
    int slots;
    int event; // whose bounces end in this contact; -1 if it has two sides
    int floor; // the switch of that event's condition; else the one that ends a side
    // Makes the speed exactly zero. It may have no targets.
    RunFunction halt;
    StatePlace *targets;
    int target_count;
} Contact;

#endif
