// Where a system is not smooth: its switches, and the events that they set off.
//
// A switch has a smooth signal, and keeps its mode while the signal stays between two bounds.
// Kernels read the mode, so they are smooth over a step, which ends where a signal leaves them.
#ifndef SWEEP_SYSTEM_EVENTS_H
#define SWEEP_SYSTEM_EVENTS_H

#include "system/function.h"

#include <stdbool.h>

typedef enum SwitchKind {
    SWITCH_SIGN,  // the mode is 1 where the signal is 0 or more, else 0
    SWITCH_FLOOR, // its floor
    SWITCH_FIND,  // its place in a column
} SwitchKind;

typedef enum SwitchRole {
    ROLE_JUMP,
    // A jump whose signal is linear in time and uses no state. It is never sampled or searched for:
    // the system's `timing` gives its mode, and its next change.
    ROLE_TIMED,
    // The others have no mode and end no step, but have one repeated.
    // A kink under a root, beyond which no smooth formula goes on, or one in any row of a loop.
    ROLE_KINK,
    // How far an operation's argument is from where the operation acts. Within a step it may move
    // by `width`, and by DISTANCE_SHARE of its least size.
    ROLE_DISTANCE,
    // The turns of a sine, whose few samples could show any slower wave.
    ROLE_TURNS,
} SwitchRole;

// A polynomial whose samples stay within a factor of 3 cannot reach zero between them.
#define DISTANCE_SHARE 2.0

// A signal among the samples of a step.
typedef struct Channel {
    int sample;
    int level;           // of the kernel that writes it
    RunFunction formula; // the same signal, for one run
} Channel;

typedef struct Switch {
    SwitchKind kind;
    SwitchRole role;
    Channel channel;
    RunFunction rate; // of the signal
    int bounds;       // its two slots in a run's record
    bool in_equations;
    bool continuous;   // a kink: its two modes meet
    int while_resting; // if not 0, the slot that must be 0 for the signal to matter
    bool bounds_a_loop;
    bool is_nested;    // the signal reads the mode of a switch that is searched for
    bool sharp;        // the signal has kinks of its own
    bool zero_at_rest; // the signal is zero where all states are

    // Of a column: its numbers or, if those are NULL, the slots that hold them.
    const double *numbers;
    int cells, cell_count;

    // Of a distance.
    double width;
    bool may_pass; // through zero within a step: nothing narrow can hide there
    // The run fails if a rate soars where a divisor passes zero. It comes with what is divided,
    // unless that is a rate, and with its own states.
    bool is_divisor;
    RunFunction quotient;
    int *states, state_count;
} Switch;

// A state that has an equation, or a held one, which is a slot of the record.
typedef struct StatePlace {
    const char *name;
    bool held;
    int index;
} StatePlace;

typedef struct EventRule {
    const char *name;
    RunFunction values; // of its actions
    StatePlace *targets;
    int action_count;
    bool stops;
    int *switches; // in its condition
    int switch_count;
    int clock; // its slots in a run's record; 0 if it has a condition instead
} EventRule;

#endif
