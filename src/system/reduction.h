// The ways in which a run's motion is reduced to numbers.
#ifndef SWEEP_SYSTEM_REDUCTION_H
#define SWEEP_SYSTEM_REDUCTION_H

// Results that every run has. The outcome is the index of the event that stopped it, or -1.
enum { RESULT_OUTCOME, RESULT_FIRST_FREE };

typedef enum MomentKind { MOMENT_START, MOMENT_END, MOMENT_TIME, MOMENT_EVENT } MomentKind;

// Each kind fills two results, `result` and `result + 1`.
typedef enum ReducerKind {
    REDUCE_AT,    // the signal at the moment `from`; that time
    REDUCE_COUNT, // firings of `event` in the window; unused
    REDUCE_MAX,   // the greatest value; if timed, when it is first reached. A minimum is -max(-x)
    REDUCE_DRIFT, // the greatest distance from the value at the window's start; that value
    REDUCE_INTEGRAL, // over the window; the window's length
    // A period, and by what share its cycles change from one to the next: 0 if they are steady.
    REDUCE_PERIOD, // from the crossings of zero
    REDUCE_TURNS,  // from the peaks or the troughs
    REDUCE_SETTLE, // when the signal falls to zero or below for good; unused
    REDUCE_RECORD, // nothing: made by the solver to trace a signal
    REDUCER_KIND_COUNT
} ReducerKind;

#endif
