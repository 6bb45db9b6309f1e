#include "report/parts/draft.h"

#include "report/plots/names.h"

#include <stdlib.h>
#include <strings.h>

// These bound the size of the page.
enum { LISTED_FAILURES = 10000, LISTED_CELLS = 1000000 };

// Some file systems ignore case, and T and t may both be measures.
static bool is_taken(const Page *page, const char *file) {
    for (int b = 0; b < page->block_count; b++) {
        const Block *block = page->blocks[b];
        if (block->kind == BLOCK_PICTURE && strcasecmp(block->source, file) == 0) return true;
    }
    return false;
}

void draft_picture(Draft *draft, const char *prefix, const char *name, Chart *chart) {
    if (chart->panel_count == 0 || draft->faulted) return;
    const char *stem = picture_stem(prefix, name, draft->arena);
    const char *file = arena_printf(draft->arena, "%s.svg", stem);
    for (int copy = 2; is_taken(draft->page, file); copy++) {
        file = arena_printf(draft->arena, "%s-%d.svg", stem, copy);
    }
    Block *block = page_add(draft->page, BLOCK_PICTURE, chart->title);
    block->source = file;
    const Chart *kept = arena_copy(draft->arena, chart, 1, sizeof *chart);
    for (int narrow = 0; narrow < 2; narrow++) {
#pragma omp task default(none) firstprivate(kept, block, narrow)
        {
            Arena scratch = {0};
            Chart own = *kept;
            own.arena = &scratch;
            Drawing *drawing = narrow ? &block->narrow : &block->wide;
            (narrow ? chart_draw_narrow : chart_draw)(&own, &drawing->svg, &drawing->spots);
            arena_free(&scratch);
        }
    }
}

void draft_write_pictures(Draft *draft) {
#pragma omp taskwait
    for (int b = 0; b < draft->page->block_count && !draft->faulted; b++) {
        const Block *block = draft->page->blocks[b];
        if (block->kind != BLOCK_PICTURE) continue;
        draft->faulted = !draft->sink->write(draft->sink->context, block->source, &block->wide.svg);
    }
}

const Row *draft_row(Draft *draft, uint64_t run) {
    const Row *row = kept_row(&draft->statistics->drawn, run);
    if (row) return row;
    row = kept_row(&draft->statistics->sample, run);
    if (!row && !draft->faulted)
        row = rows_get(draft->request->rows, run, draft->arena, draft->diag);
    draft->faulted |= !row;
    if (!row) return draft->statistics->sample.rows;
    *ARENA_PUSH(draft->arena, draft->listed, draft->listed_count) = row;
    return row;
}

static void list_failure(void *context, const Row *row) {
    Draft *draft = context;
    const Study *study = draft->study;
    const int cells = study->axis_count + study->measure_count + study->check_count;
    if (row->status == STATUS_PASS || draft->listed_count == LISTED_FAILURES ||
        (int64_t)draft->listed_count * cells > LISTED_CELLS ||
        kept_row(&draft->statistics->drawn, row->run)) {
        return;
    }
    *ARENA_PUSH(draft->arena, draft->listed, draft->listed_count) =
        row_copy(study, row, draft->arena);
}

void draft_list_failures(Draft *draft) {
    const Statistics *statistics = draft->statistics;
    if (statistics->drawn.count == statistics->runs) return;
    if (statistics->by_status[STATUS_PASS] == statistics->runs) return;
    draft->faulted |= !rows_visit(draft->request->rows, list_failure, draft, draft->diag);
    draft->listed_failures = draft->listed_count;
}

const char *draft_run_text(Draft *draft, uint64_t run) {
    return describe_run(draft->study, draft_row(draft, run), draft->arena);
}

const char *draft_replay(const Draft *draft, uint64_t run) {
    return arena_printf(draft->arena, "sweep trace %s --run %llu",
                        draft->request->execution->study_arguments, (unsigned long long)run);
}
