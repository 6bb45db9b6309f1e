// What the helper processes have in common.
#ifndef SWEEP_WORKERS_PROCESS_H
#define SWEEP_WORKERS_PROCESS_H

#include <sys/types.h>

// Forks a helper whose only descriptor is `kept`, and whose output goes nowhere. It has a
// session of its own and ignores requests to stop: it ends when its parent lets go of `kept`.
// Gives what fork does.
pid_t helper_fork(const char *name, int kept);
// Forks a process that will end by `_exit` or by a signal.
pid_t helper_copy(void);
// Removes what a process that has ended so leaves of itself in shared memory.
void helper_unregister(pid_t helper);
void helper_await(pid_t helper);

#endif
