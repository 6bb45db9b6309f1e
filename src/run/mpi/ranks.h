// The processes that a launcher such as mpirun has started together. Rank 0 keeps the ledger and
// all files; the others only solve. Without a launcher there is rank 0 alone.
#ifndef SWEEP_RUN_MPI_RANKS_H
#define SWEEP_RUN_MPI_RANKS_H

#include "run/ledger.h"
#include "run/mpi/transport.h"

typedef struct Ranks {
    const Transport *transport; // NULL if this process works alone
    int rank, size;
} Ranks;

// Loads MPI if a launcher started several processes. If it cannot, that is a fault, with rank -1.
Ranks ranks_join(Diagnostics *diag);
void ranks_leave(const Ranks *ranks);
// This rank's part of the processors that it shares with other ranks.
int ranks_default_threads(const Ranks *ranks);

// What one rank has made of a study. The design is NULL if it could not load it.
typedef struct Assignment {
    const Design *design;
    Solver *solver;
    Shard shard;
    int threads;
} Assignment;

// For each study, rank 0 calls ranks_lead or ranks_call_off, and the others call ranks_follow.

// Solves the ledger's runs on all ranks. False after an error: a rank sees other inputs.
bool ranks_lead(const Ranks *ranks, const Assignment *assignment, Ledger *ledger,
                Diagnostics *diag);
void ranks_call_off(const Ranks *ranks);
void ranks_follow(const Ranks *ranks, const Assignment *assignment, const Watcher *watcher);

#endif
