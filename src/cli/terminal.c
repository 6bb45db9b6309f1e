#include "cli/terminal.h"

#include "cli/command.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool is_terminal(FILE *stream) {
    const char *kind = getenv("TERM");
    // Open MPI gives its ranks a terminal even when the launcher's own output goes to a file.
    if (getenv("OMPI_COMM_WORLD_RANK")) return false;
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

void print_coloured(FILE *stream, TerminalColour colour, const char *text) {
    const char *refusal = getenv("NO_COLOR");
    if ((refusal && *refusal) || !is_terminal(stream)) {
        fputs(text, stream);
    } else {
        fprintf(stream, "\033[1;%dm%s\033[0m", (int)colour, text);
    }
}

void print_plainly(FILE *stream, const char *text) {
    Text plain = {0};
    text_add(&plain, text);
    for (size_t i = 0; i < plain.length; i++) {
        if ((unsigned char)plain.data[i] < ' ' && plain.data[i] != '\n') plain.data[i] = ' ';
    }
    fputs(text_string(&plain), stream);
    text_free(&plain);
}

ExitStatus print_diagnostics(Diagnostics *diag) {
    ExitStatus status = diag->errors > 0 ? EXIT_BAD_INPUT : EXIT_PASSED;
    if (diag->system_fault) status = EXIT_FAULT;
    fflush(stdout);
    print_plainly(stderr, text_string(&diag->text));
    diag_free(diag);
    *diag = (Diagnostics){0};
    return status;
}

const char *duration_text(Arena *arena, double seconds) {
    const long whole = (long)(seconds + 0.5);
    if (seconds < 0.9995) return arena_printf(arena, "%.0f ms", seconds * 1000);
    if (seconds < 9.95) return arena_printf(arena, "%.1f s", seconds);
    if (whole < 60) return arena_printf(arena, "%ld s", whole);
    if (whole < 3600) return arena_printf(arena, "%ld min %02ld s", whole / 60, whole % 60);
    return arena_printf(arena, "%ld h %02ld min", whole / 3600, whole / 60 % 60);
}
