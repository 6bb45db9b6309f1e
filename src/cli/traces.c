#include "cli/traces.h"

#include "base/file.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "study/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static bool read_step(const char *text, double *step, Arena *arena, Diagnostics *diag) {
    const size_t length = number_parse(text, strlen(text), step);
    const char *rest = text + length + strspn(text + length, " [");
    Unit unit = UNIT_SECOND;
    const bool known =
        !*rest || !unit_parse(arena, arena_string(arena, rest, strcspn(rest, "]")), &unit);
    if (length == 0 || !known || !dimension_equal(unit.dimension, UNIT_SECOND.dimension) ||
        !(*step > 0) || isinf(*step)) {
        return diag_error(diag, (Span){0},
                          "--step needs a time above 0, such as 0.01 or 10ms, not '%s'", text);
    }
    *step = unit_to_si(&unit, *step);
    return true;
}

// A signal that is asked for and is a state anyway has one column.
static void put_states_first(TracesRequest *request, Arena *arena) {
    const Study *study = request->design->study;
    const int state_count = model_shown_states(study->model);
    Signal *signals = ARENA_NEW(arena, Signal, state_count + request->signal_count);
    int count = 0;
    for (; count < state_count; count++)
        signals[count] = study->state_signals[count];
    for (const Signal *asked = request->signals; asked < request->signals + request->signal_count;
         asked++) {
        int same = 0;
        while (same < count && strcmp(signals[same].name, asked->name) != 0)
            same++;
        if (same == count) signals[count++] = *asked;
    }
    request->signals = signals;
    request->signal_count = count;
}

// The last table stands until the new one is whole.
static bool replace_table(const char *path, const TracesRequest *request, const TimeGrid *grid,
                          TracesWritten *written, Arena *arena, Diagnostics *diag) {
    const char *part = arena_printf(arena, "%s.%d.part", path, (int)getpid());
    const int file = open(part, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) return diag_fault(diag, "cannot write '%s': %s", path, strerror(errno));
    signals_remove_at_stop(part);
    int failure = traces_write(request, grid, file, written, arena) ? 0 : errno;
    if (close(file) != 0 && !failure) failure = errno;
    if (!failure && rename(part, path) != 0) failure = errno;
    if (failure) unlink(part);
    signals_defer(false);
    return !failure || diag_fault(diag, "cannot write '%s': %s", path, strerror(failure));
}

static void print_written(const TracesWritten *written, const char *path, Arena *arena) {
    const uint64_t *counts = written->by_status;
    if (written->first_troubled) {
        print_plainly(
            stdout,
            arena_printf(
                arena, "%s passed, %s failed, %s ended in error; first is run %" PRIu64 ": %s\n",
                counted(arena, counts[STATUS_PASS], "run"), count_text(arena, counts[STATUS_FAIL]),
                count_text(arena, counts[STATUS_ERROR]), written->first_troubled,
                written->its_note));
    }
    const uint64_t runs = counts[STATUS_PASS] + counts[STATUS_FAIL] + counts[STATUS_ERROR];
    print_plainly(stdout, arena_printf(arena, "wrote %s: %s of %s\n", path,
                                       counted(arena, written->lines, "line"),
                                       counted(arena, runs, "run")));
}

ExitStatus write_traces(const Arguments *arguments, TracesRequest request, Arena *arena,
                        Diagnostics *diag) {
    const Study *study = request.design->study;
    const char *folder = output_folder(arguments, study->name, false, arena);
    const char *path = arena_printf(arena, "%s/traces.csv", folder);
    Progress progress = {.started = clock_seconds()};
    request.threads = arguments->threads ? arguments->threads : default_thread_count();
    request.watcher.progress = is_terminal(stderr) ? progress_show : NULL;
    request.watcher.context = &progress;
    put_states_first(&request, arena);
    if (arguments->step && arguments->points) {
        diag_error(diag, (Span){0}, "--step and --points both set the times; give one of them");
        return EXIT_BAD_INPUT;
    }
    TimeGrid grid = {0};
    TracesWritten written = {0};
    const bool done =
        (!arguments->step || read_step(arguments->step, &request.step, arena, diag)) &&
        traces_grid(&request, &grid, arena, diag) && study_allows_output(study, path, diag) &&
        file_make_folders(folder, diag) &&
        replace_table(path, &request, &grid, &written, arena, diag);
    progress_erase(&progress);
    if (done) print_written(&written, path, arena);
    return written.first_troubled ? EXIT_FAILED : EXIT_PASSED;
}
