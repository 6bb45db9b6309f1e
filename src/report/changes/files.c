#include "report/changes/changes.h"

#include "report/changes/pictures.h"
#include "report/page/number_text.h"
#include "report/page/page.h"
#include "report/plots/names.h"
#include "results/csv.h"

#include <math.h>

enum { PICTURE_LIMIT = 40, CHANGE_LINE_LIMIT = 1000000 };

static bool write_text(const FileSink *sink, const char *name, Text *text) {
    const bool written = sink->write(sink->context, name, text);
    text_free(text);
    return written;
}

static void add_cell(Text *out, double value) {
    char text[NUMBER_TEXT_SIZE];
    text_add(out, ",");
    if (isfinite(value)) text_add_bytes(out, text, number_format(value, text));
}

static void add_change(Text *out, const double *const runs[SIDE_COUNT], const PairedColumn *column,
                       RunPair pair) {
    for (int side = BEFORE; side < SIDE_COUNT; side++) {
        figure_add_whole(out, (uint64_t)fmax(runs[side][pair.rows[side]], 0));
        text_add(out, ",");
    }
    csv_add_heading(out, column->name, &column->unit);
    if (column->role == COLUMN_WORD) {
        for (int side = BEFORE; side < SIDE_COUNT; side++) {
            text_add(out, ",");
            csv_add_text(out, saved_text(column->sides[side], pair.rows[side]));
        }
        text_add(out, ",,\n");
        return;
    }
    const double before = column->numbers[BEFORE][pair.rows[BEFORE]];
    const double after = column->numbers[AFTER][pair.rows[AFTER]];
    add_cell(out, before);
    add_cell(out, after);
    add_cell(out, after - before);
    add_cell(out, relative_change(column, pair));
    text_add(out, "\n");
}

// Gives the number of changes that were left out.
static size_t render_changes(const OutputComparison *comparison, Text *out) {
    const double *const runs[] = {saved_column(comparison->outputs[BEFORE], "run")->numbers,
                                  saved_column(comparison->outputs[AFTER], "run")->numbers};
    text_add(out, "run_before,run_after,column,before,after,change,relative\n");
    size_t count = 0;
    for (size_t p = 0; p < comparison->pair_count; p++) {
        for (int c = 0; c < comparison->column_count; c++) {
            const PairedColumn *column = &comparison->columns[c];
            if (column->moved == 0 || !pair_moved(comparison, column, comparison->pairs[p]))
                continue;
            if (count++ < CHANGE_LINE_LIMIT) add_change(out, runs, column, comparison->pairs[p]);
        }
    }
    return count > CHANGE_LINE_LIMIT ? count - CHANGE_LINE_LIMIT : 0;
}

static void add_findings(Page *page, const OutputComparison *comparison) {
    Arena *arena = page->arena;
    Block *verdict =
        page_paragraph(page, "%s", as_sentence(changes_headline(comparison, arena), arena));
    page_phrase(page, verdict, comparison->same ? STYLE_GOOD : STYLE_BAD,
                comparison->same ? "SAME" : "DIFFERENT");
    const char **others = other_differences(comparison, arena);
    Block *list = *others ? page_add(page, BLOCK_LIST, NULL) : NULL;
    for (; *others; others++)
        page_phrase(page, list, STYLE_PLAIN, as_sentence(*others, arena));
    Block *table = page_table(page, "Column|Moved");
    for (int c = 0; c < comparison->column_count; c++) {
        const PairedColumn *column = &comparison->columns[c];
        if (!column_is_compared(column)) continue;
        page_phrase(page, table, STYLE_CODE, column->name);
        page_phrase(page, table, STYLE_PLAIN,
                    column->moved ? change_of_column(comparison, column, arena) : "no");
    }
}

static bool add_pictures(Page *page, const OutputComparison *comparison, const FileSink *sink) {
    Arena *arena = page->arena;
    for (int c = 0, drawn = 0; c < comparison->column_count && drawn < PICTURE_LIMIT; c++) {
        const PairedColumn *column = &comparison->columns[c];
        if (column->moved == 0) continue;
        Chart chart = chart_of_change(comparison, column, arena);
        if (chart.panel_count == 0) continue;
        Text svg = {0};
        chart_draw(&chart, &svg, NULL);
        // The number keeps T and t apart where a file system ignores case.
        const char *prefix = arena_printf(arena, "compare-%d", ++drawn);
        Block *block = page_add(page, BLOCK_PICTURE, chart.title);
        block->source = arena_printf(arena, "%s.svg", picture_stem(prefix, column->name, arena));
        if (!write_text(sink, block->source, &svg)) return false;
    }
    return true;
}

bool changes_write(const OutputComparison *comparison, const FileSink *sink) {
    Arena arena = {0};
    Page page = {.arena = &arena,
                 .title = arena_printf(&arena, "From %s to %s", comparison->outputs[BEFORE]->folder,
                                       comparison->outputs[AFTER]->folder)};
    add_findings(&page, comparison);
    Text text = {0};
    const size_t left_out = render_changes(comparison, &text);
    if (left_out > 0) {
        page_paragraph(&page, "compare.csv lists the first %s, and leaves out %s.",
                       counted(&arena, CHANGE_LINE_LIMIT, "change"), count_text(&arena, left_out));
    }
    bool written = write_text(sink, "compare.csv", &text) && add_pictures(&page, comparison, sink);
    if (written) {
        markdown_render(&page, &text);
        written = write_text(sink, "compare.md", &text);
    }
    arena_free(&arena);
    return written;
}
