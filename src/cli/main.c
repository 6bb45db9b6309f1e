#include "cli/arguments.h"
#include "cli/signals.h"
#include "kernel/compiler.h"

#include <errno.h>
#include <gsl/gsl_errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A handler of exit takes no argument.
static bool finished; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

// OpenMP's library exits with status 1 when it cannot start a thread, and 1 means a failed check.
static void correct_early_exit(void) {
    if (finished) return;
    (void)fputs("sweep: error: a library ended the program; if it lacked threads or memory, ask "
                "for fewer threads with -j\n",
                stderr);
    _exit(EXIT_FAULT);
}

// glibc chooses fused versions of exp, pow, sin and others by the processor, as a program starts.
// So unfused arithmetic on a processor that can fuse needs a new start, with that choice barred.
static void start_again_if_unfused(char **argv, Arena *arena) {
#if defined(__x86_64__) && defined(__GLIBC__)
    static const char UNFUSED[] =
        "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2,-FMA_Usable,-FMA4_Usable,-AVX2_Usable";
    const char *wanted = getenv("SWEEP_ISA");
    const char *others = getenv("GLIBC_TUNABLES") ? getenv("GLIBC_TUNABLES") : "";
    if (!wanted || strcmp(wanted, "baseline") != 0 || strstr(others, UNFUSED)) return;
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) <= 0) return;
    setenv("GLIBC_TUNABLES", arena_printf(arena, "%s%s%s", others, *others ? ":" : "", UNFUSED), 1);
    execv(program, argv);
#else
    (void)argv, (void)arena;
#endif
}

int main(int argc, char **argv) {
    Arena arena = {0};
    start_again_if_unfused(argv, &arena);
    (void)atexit(correct_early_exit);
    gsl_set_error_handler_off();
    // Neither a limit on file size nor a closed pipe may end a study without a word.
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signals_follow_parent();

    Diagnostics diag = {0};
    Arguments arguments;
    const CommandFunction command = parse_arguments(argc, argv, &arguments, &arena, &diag);
    if (command && arguments.allow_fmu) setenv("SWEEP_ALLOW_FMU", "1", 1);
    ExitStatus status = command ? command(&arguments) : print_diagnostics(&diag);
    compiler_warn(&diag);
    print_diagnostics(&diag);
    if (fflush(stdout) != 0 && errno != EPIPE) {
        diag_fault(&diag, "cannot write to standard output: %s", strerror(errno));
        status = print_diagnostics(&diag);
    }
    arena_free(&arena);
    finished = true;
    return (int)status;
}
