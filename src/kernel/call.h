// How a kernel is called. This text also heads every compiled kernel.
#ifndef SWEEP_KERNEL_CALL_H
#define SWEEP_KERNEL_CALL_H

// Arrays hold one vector of lanes after another: array[vector*stride + slot][lane].
typedef struct KernelCall {
    int vectors;
    int frame_stride, state_stride, out_stride;
    double *frame; // what stays the same over a step
    const double *time;
    const double *state;
    double *out;
    double *scratch; // the slots of routines, and the interpreter's registers
} KernelCall;

typedef struct KernelRoutine {
    void (*run)(const void *plan, double *slots);
    const void *plan;
} KernelRoutine;

// A kernel's numbers are not part of its code, so new values need no new compilation.
typedef struct KernelData {
    const double *literals; // each spread over a vector
    const double *const *columns;
    const KernelRoutine *routines;
    void (*library)(void); // a LaneLibrary
    const void *context;   // of native code
} KernelData;

typedef void (*KernelCode)(const KernelCall *call, const KernelData *data);

#endif
