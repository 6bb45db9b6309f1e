#include "cli/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

// A handler has no other way to be heard.
static atomic_int noted;               // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
static const char *_Atomic unfinished; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static void note(int number) {
    atomic_store(&noted, number);
}

static void remove_and_stop(int number) {
    unlink(atomic_load(&unfinished));
    signal(number, SIG_DFL);
    raise(number);
}

static void handle_by(void (*handler)(int)) {
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, NULL); // as under nohup
}

void signals_defer(bool deferred) {
    handle_by(deferred ? note : SIG_DFL);
}

void signals_remove_at_stop(const char *path) {
    atomic_store(&unfinished, path);
    handle_by(remove_and_stop);
}

void signals_follow_parent(void) {
    const char *parent = getenv("SWEEP_PARENT");
    if (!parent) return;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (kill((pid_t)strtol(parent, NULL, 10), 0) != 0 && errno == ESRCH) raise(SIGTERM);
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
