#include "cli/arguments.h"

#include <errno.h>
#include <gsl/gsl_errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    gsl_set_error_handler_off();
    // Neither a limit on file size nor a closed pipe may end a study without a word.
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);

    Arena arena = {0};
    Diagnostics diag = {0};
    Arguments arguments;
    const CommandFunction command = parse_arguments(argc, argv, &arguments, &arena, &diag);
    ExitStatus status = command ? command(&arguments) : print_diagnostics(&diag);
    if (fflush(stdout) != 0 && errno != EPIPE) {
        diag_fault(&diag, "cannot write to standard output: %s", strerror(errno));
        status = print_diagnostics(&diag);
    }
    arena_free(&arena);
    return (int)status;
}
