#include "report/chart/svg.h"
#include "report/parts/draft.h"

// In the order of a reader's questions: did it pass, where does it break, what matters, what does
// it look like, can it be believed, and what was solved.
static void (*const PARTS[])(Draft *) = {
    part_verdict,     part_checks,      part_failures, part_outcomes,  part_searches,   part_fit,
    part_sensitivity, part_convergence, part_plots,    part_measures,  part_references, part_motion,
    part_audit,       part_explorer,    part_model,    part_reproduce,
};

static bool write_page(const Draft *draft, const char *name, void (*render)(const Page *, Text *)) {
    Text text = {0};
    render(draft->page, &text);
    const bool written = draft->sink->write(draft->sink->context, name, &text);
    text_free(&text);
    return written;
}

// Other threads draw the pictures and format the numbers meanwhile.
static void write_parts(Draft *draft) {
    draft_format_columns(draft);
    draft_list_failures(draft);
    for (size_t p = 0; p < sizeof PARTS / sizeof *PARTS && !draft->faulted; p++) {
        PARTS[p](draft);
    }
    draft_write_pictures(draft);
    for (int v = 0; v < draft->study->axis_count + draft->study->measure_count; v++) {
        text_free(&draft->columns[v]);
    }
}

bool report_write(const ReportRequest *request, const FileSink *sink, Diagnostics *diag) {
    Arena arena = {0};
    const Study *study = request->study;
    Page page = {.arena = &arena,
                 .definitions = SVG_HATCHING,
                 .title = study->title && *study->title ? study->title : study->name};
    Draft draft = {
        .request = request,
        .study = study,
        .findings = request->findings,
        .statistics = request->findings->statistics,
        .arena = &arena,
        .survey = survey_new(request->findings, &arena),
        .page = &page,
        .sink = sink,
        .diag = diag,
    };
#pragma omp parallel num_threads(request->execution->threads) default(none) shared(draft, request)
#pragma omp single
    write_parts(&draft);
    page_drop_empty_columns(&page);
    const bool written = !draft.faulted && write_page(&draft, "report.md", markdown_render) &&
                         write_page(&draft, "report.html", html_render);
    page_free(&page);
    arena_free(&arena);
    return written;
}
