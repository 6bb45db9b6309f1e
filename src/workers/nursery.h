// How a supervisor asks for a worker.
#ifndef SWEEP_WORKERS_NURSERY_H
#define SWEEP_WORKERS_NURSERY_H

#include "workers/workers.h"

// Gives a socket to a new worker, which shares the mailbox in the file `memory`; or -1. Closing the
// socket for writing kills the worker, and it reads as ended once the worker is gone.
int nursery_start_worker(const Nursery *nursery, int memory);

#endif
