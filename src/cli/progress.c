#include "cli/progress.h"

#include "cli/terminal.h"
#include "run/execution.h"

#include <string.h>
#include <sys/ioctl.h>

enum { BAR_WIDTH = 24, USUAL_COLUMNS = 80 };
static const double PATIENCE_SECONDS = 0.25;

static int terminal_columns(void) {
    struct winsize size = {0};
    ioctl(fileno(stderr), TIOCGWINSZ, &size);
    return size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS;
}

void progress_show(void *context, uint64_t done, uint64_t total) {
    Progress *progress = context;
    const double elapsed = clock_seconds() - progress->started;
    if (elapsed < PATIENCE_SECONDS || total == 0) return;
    Arena arena = {0};
    Text line = {0};
    text_printf(&line, "%3d%%  %s/%s", (int)(100 * done / total), count_text(&arena, done),
                count_text(&arena, total));
    const double rate = (double)(done - progress->resumed) / elapsed;
    if (rate > 0) {
        text_printf(&line, "  %s runs/s  %s left",
                    rate < 10 ? arena_printf(&arena, "%.2g", rate)
                              : count_text(&arena, (uint64_t)rate),
                    duration_text(&arena, (double)(total - done) / rate));
    }
    // A line that wraps could not be drawn over.
    const int room = terminal_columns() - 1;
    char bar[BAR_WIDTH + sizeof "[] "] = "";
    if (room >= (int)(line.length + sizeof bar - 1)) {
        snprintf(bar, sizeof bar, "[%*s] ", BAR_WIDTH, "");
        memset(bar + 1, '=', BAR_WIDTH * done / total);
    }
    fprintf(stderr, "\r%s%.*s\033[K", bar, room, line.data);
    progress->shown = true;
    text_free(&line);
    arena_free(&arena);
}

void progress_erase(const Progress *progress) {
    if (progress->shown) fputs("\r\033[K", stderr);
}
