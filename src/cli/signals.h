// Ctrl-C, SIGTERM and SIGHUP as requests to stop at the next safe moment.
#ifndef SWEEP_CLI_SIGNALS_H
#define SWEEP_CLI_SIGNALS_H

#include <stdbool.h>

// While deferred, a signal is only noted. Otherwise it ends the program at once.
void signals_defer(bool deferred);
// Until the next signals_defer, a signal removes this file and ends the program at once.
void signals_remove_at_stop(const char *path);
// Under SWEEP_PARENT=PID, the end of the process that started this one counts as SIGTERM.
void signals_follow_parent(void);
bool stop_requested(void);
// Ends the program by the signal that was noted, if any, as a shell or scheduler expects.
void signals_obey(void);

#endif
