#include "report/parts/pareto.h"

#include "report/plots/panels.h"
#include "results/csv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LISTED_RUNS = 20, SPARE_ROOM = 1024 };

// Its aims are turned so that lower is better.
typedef struct Contender {
    double aims[2];
    uint64_t run;
} Contender;

// The first `settled` are a front, by rising first and falling second aim; the rest await sifting.
typedef struct Front {
    const Study *study;
    const Plot *plot;
    Contender *items;
    size_t settled, count, room;
} Front;

static double turned(const Plot *plot, int aim, double value) {
    return plot->higher_is_better[aim] ? -value : value;
}

static int compare_contenders(const void *first, const void *second) {
    const Contender *a = first, *b = second;
    for (int i = 0; i < 2; i++) {
        if (a->aims[i] != b->aims[i]) return a->aims[i] < b->aims[i] ? -1 : 1;
    }
    return (a->run > b->run) - (a->run < b->run);
}

static void sift(Front *front) {
    if (front->count > 0)
        qsort(front->items, front->count, sizeof *front->items, compare_contenders);
    size_t kept = 0;
    for (size_t i = 0; i < front->count; i++) {
        if (kept == 0 || front->items[i].aims[1] < front->items[kept - 1].aims[1])
            front->items[kept++] = front->items[i];
    }
    front->settled = front->count = kept;
    front->room = 2 * kept + SPARE_ROOM;
    front->items = heap_resize(front->items, front->room, sizeof *front->items);
}

static bool is_beaten(const Front *front, const Contender *contender) {
    size_t no_worse = 0; // in the first aim
    for (size_t end = front->settled; no_worse < end;) {
        const size_t middle = (no_worse + end) / 2;
        if (front->items[middle].aims[0] <= contender->aims[0]) {
            no_worse = middle + 1;
        } else {
            end = middle;
        }
    }
    return no_worse > 0 && front->items[no_worse - 1].aims[1] <= contender->aims[1];
}

static void offer_row(void *context, const Row *row) {
    Front *front = context;
    if (row->status != STATUS_PASS) return;
    Contender contender = {.run = row->run};
    for (int i = 0; i < 2; i++) {
        contender.aims[i] =
            turned(front->plot, i, variable_value(front->study, row, front->plot->shown[i]));
        if (!isfinite(contender.aims[i])) return;
    }
    if (is_beaten(front, &contender)) return;
    if (front->count == front->room) sift(front);
    front->items[front->count++] = contender;
}

static const char *aim_text(const Draft *draft, const Plot *plot, int aim) {
    return arena_printf(draft->arena, "%s %s", plot->higher_is_better[aim] ? "higher" : "lower",
                        variable_name(draft->study, plot->shown[aim]));
}

static void draw_front(Draft *draft, const Plot *plot, const Points *front) {
    const Survey *survey = &draft->survey;
    Chart chart = {.arena = draft->arena, .title = plot->title};
    const char *thinned = scatter_subtitle(survey);
    chart.subtitle =
        arena_printf(draft->arena, "Better is %s and %s. %s%s", aim_text(draft, plot, 0),
                     aim_text(draft, plot, 1), thinned ? thinned : "",
                     thinned ? " The front is that of all." : "");
    Panel *panel = chart_add_panel(&chart, variable_scale(survey, plot->shown[0]),
                                   variable_scale(survey, plot->shown[1]));
    Points passing = points_new(scatter_limit(survey), draft->arena);
    Points failing = points_new(scatter_limit(survey), draft->arena);
    for (size_t r = 0; r < survey->row_count; r++) {
        const double x = survey_column(survey, plot->shown[0])[r],
                     y = survey_column(survey, plot->shown[1])[r];
        if (!is_scattered(survey, r) || isnan(x) || isnan(y)) continue;
        points_add(survey->rows[r].status == STATUS_PASS ? &passing : &failing, x, y,
                   survey->rows[r].run);
    }
    Series line = points_series(front, MARK_LINE, COLOUR_BLUE, "front");
    Series dots = points_series(front, MARK_DOTS, COLOUR_BLUE, NULL);
    chart_add_series(&chart, panel, points_series(&passing, MARK_DOTS, COLOUR_GREY, "beaten"));
    chart_add_series(&chart, panel,
                     points_series(&failing, MARK_CROSSES, COLOUR_ORANGE, "does not pass"));
    chart_add_series(&chart, panel, line);
    chart_add_series(&chart, panel, dots);
    draft_picture(draft, "plot", plot->name, &chart);
}

// Beside the picture that was added last, and named like it.
static const char *write_front(Draft *draft, const Plot *plot, const Points *front) {
    const char *picture = draft->page->blocks[draft->page->block_count - 1]->source;
    const char *file = arena_printf(draft->arena, "%.*s.csv", (int)strcspn(picture, "."), picture);
    Text text = {0};
    text_add(&text, "run");
    for (int i = 0; i < 2; i++) {
        text_add(&text, ",");
        csv_add_heading(&text, variable_name(draft->study, plot->shown[i]),
                        variable_unit(draft->study, plot->shown[i]));
    }
    for (size_t r = 0; r < front->count; r++) {
        text_add(&text, "\n");
        figure_add_whole(&text, front->runs[r]);
        for (int i = 0; i < 2; i++) {
            char number[NUMBER_TEXT_SIZE];
            text_add(&text, ",");
            text_add_bytes(&text, number, number_format((i ? front->y : front->x)[r], number));
        }
    }
    text_add(&text, "\n");
    draft->faulted = !draft->sink->write(draft->sink->context, file, &text);
    text_free(&text);
    return file;
}

static void list_front(Draft *draft, const Plot *plot, const Points *front, const char *file) {
    const size_t count = front->count < LISTED_RUNS ? front->count : LISTED_RUNS;
    page_paragraph(
        draft->page, "The front has %s, listed in %s.%s", figure_runs(draft->arena, front->count),
        file,
        count < front->count ? arena_printf(draft->arena, " Here are %zu along it.", count) : "");
    Block *table =
        page_table(draft->page, arena_printf(draft->arena, "Run|%s|%s",
                                             variable_label(&draft->survey, plot->shown[0]),
                                             variable_label(&draft->survey, plot->shown[1])));
    for (size_t i = 0; i < count; i++) {
        const size_t r = i == 0 ? 0 : i * (front->count - 1) / (count - 1);
        page_phrase(draft->page, table, STYLE_PLAIN, draft_run_text(draft, front->runs[r]));
        page_phrase(draft->page, table, STYLE_NUMBER,
                    variable_figure(&draft->survey, plot->shown[0], front->x[r]));
        page_phrase(draft->page, table, STYLE_NUMBER,
                    variable_figure(&draft->survey, plot->shown[1], front->y[r]));
    }
}

const char *draw_pareto(Draft *draft, const Plot *plot) {
    if (plot->shown_count < 2) return "one of its parameters is not varied";
    Front front = {.study = draft->study, .plot = plot};
    draft->faulted |= !rows_visit(draft->request->rows, offer_row, &front, draft->diag);
    sift(&front);
    Points points = points_new(front.count, draft->arena);
    for (const Contender *c = front.items; c < front.items + front.count; c++) {
        points_add(&points, turned(plot, 0, c->aims[0]), turned(plot, 1, c->aims[1]), c->run);
    }
    free(front.items);
    if (points.count == 0) return "no run that passes has both of its values";
    draw_front(draft, plot, &points);
    if (!draft->faulted) list_front(draft, plot, &points, write_front(draft, plot, &points));
    return NULL;
}
