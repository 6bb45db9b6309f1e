#include "cli/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

// A handler has no other way to be heard.
static atomic_int noted; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static void note(int number) {
    atomic_store(&noted, number);
}

void signals_defer(bool deferred) {
    const struct sigaction action = {.sa_handler = deferred ? note : SIG_DFL,
                                     .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, NULL); // as under nohup
}

bool stop_requested(void) {
    return atomic_load(&noted) != 0;
}

void signals_obey(void) {
    if (!stop_requested()) return;
    fflush(stdout);
    signals_defer(false);
    raise(atomic_load(&noted));
}
