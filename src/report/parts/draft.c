#include "report/parts/draft.h"

#include "report/plots/names.h"

#include <stdlib.h>
#include <strings.h>

enum { AXES_NAMED = 8 };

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
    Picture *picture = ARENA_NEW(draft->arena, Picture, 1);
    *picture = (Picture){.chart = *chart, .block = block};
    *ARENA_PUSH(draft->arena, draft->pictures, draft->picture_count) = picture;
#pragma omp task default(none) firstprivate(picture)
    {
        Arena scratch = {0};
        picture->chart.arena = &scratch;
        chart_draw(&picture->chart, &picture->svg, &picture->spots);
        arena_free(&scratch);
    }
}

void draft_write_pictures(Draft *draft) {
#pragma omp taskwait
    for (int i = 0; i < draft->picture_count; i++) {
        Picture *p = draft->pictures[i];
        if (!draft->faulted)
            draft->faulted = !draft->sink->write(draft->sink->context, p->block->source, &p->svg);
        p->block->svg = arena_string(draft->arena, p->svg.data, p->svg.length);
        p->block->spots = arena_string(draft->arena, p->spots.data, p->spots.length);
        text_free(&p->svg);
        text_free(&p->spots);
    }
}

const Row *draft_row(Draft *draft, uint64_t run) {
    const KeptRows *kept = &draft->statistics->sample;
    const Row *row = kept_row(kept, run);
    if (!row && !draft->faulted)
        row = rows_get(draft->request->rows, run, draft->arena, draft->diag);
    draft->faulted |= !row;
    return row ? row : kept->rows;
}

const char *draft_run_text(Draft *draft, uint64_t run) {
    return describe_run(draft->study, draft_row(draft, run), draft->arena);
}

const char *draft_replay(const Draft *draft, uint64_t run) {
    return arena_printf(draft->arena, "sweep trace %s --run %llu",
                        draft->request->execution->study_arguments, (unsigned long long)run);
}

const char *draft_region_text(const Draft *draft, const Region *region) {
    const Survey *survey = &draft->survey;
    const char *text = NULL;
    int named = 0;
    for (int a = 0; a < draft->study->axis_count && named < AXES_NAMED; a++) {
        const Interval range = region->axes[a];
        const ColumnStatistics *all = &draft->statistics->axes[a];
        // Drawn values seldom reach the very ends of their range.
        const double slack = survey->is_grid ? 0 : 0.05;
        Scale whole = variable_scale(survey, a);
        whole.low = all->min;
        whole.high = all->max;
        const bool from_start = range.low == all->min || scale_share(&whole, range.low) < slack;
        const bool to_end =
            range.high == all->max || scale_share(&whole, range.high) > 1 + 1e-9 - slack;
        if ((from_start && to_end) || !(range.low <= range.high)) continue;
        const char *low = variable_figure(survey, a, range.low);
        const char *high = variable_figure(survey, a, range.high);
        const char *span = arena_printf(draft->arena, "from %s to %s", low, high);
        if (from_start) span = arena_printf(draft->arena, "≤ %s", high);
        if (to_end) span = arena_printf(draft->arena, "≥ %s", low);
        if (range.low == range.high) span = arena_printf(draft->arena, "= %s", low);
        const Axis *axis = &draft->study->axes[a];
        text = arena_printf(draft->arena, "%s%s%s %s%s%s", text ? text : "", text ? ", " : "",
                            axis->name, span, *axis->unit.text ? " " : "", axis->unit.text);
        named++;
    }
    if (region->count == draft->statistics->runs) return "everywhere";
    return text ? text : "all along each axis";
}
