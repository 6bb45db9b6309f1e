// What a peer implements. serve.c supplies the rest of its program.
#ifndef SWEEP_BENCH_PEER_H
#define SWEEP_BENCH_PEER_H

#include "models.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Keeps a solver that has lost its way from stalling the benchmark.
enum { MAX_STEPS = 2000000 };

typedef struct Job {
    const Model *model;
    const char *stepper;
    double rtol, atol;
} Job;

// One thread's workspace, reused for all its runs. Opening it is not timed.
typedef struct Peer Peer;

const char *peer_version(void);
// NULL if the peer has no such stepper for the model. The job outlives the workspace.
Peer *peer_open(const Job *job);
// Both arrays have a row for each run.
void peer_solve(Peer *peer, const double *parameters, size_t count, double *outputs);
void peer_close(Peer *peer);

#ifdef __cplusplus
}
#endif

#endif
