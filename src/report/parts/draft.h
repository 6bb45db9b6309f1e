// A report while it is being written, and the parts that it is made of.
#ifndef SWEEP_REPORT_PARTS_DRAFT_H
#define SWEEP_REPORT_PARTS_DRAFT_H

#include "report/chart/chart.h"
#include "report/page/number_text.h"
#include "report/page/page.h"
#include "report/plots/survey.h"
#include "report/report.h"

typedef struct Draft {
    const ReportRequest *request;
    const Study *study;
    const Findings *findings;
    const Statistics *statistics;
    Arena *arena;
    Survey survey;
    Page *page;
    const FileSink *sink;
    Diagnostics *diag;
    bool faulted;
    Text *columns; // see draft_format_columns
    // The rows that the page lists beside the drawn ones: see draft_row and draft_list_failures.
    const Row **listed;
    int listed_count;
    int listed_failures;       // the first so many, which are in run order
    struct TracedRuns *traced; // see draft_traced_runs
} Draft;

// Puts the chart on the page as "PREFIX-NAME.svg", unless it has no panel. `name` may be NULL.
// A task draws it, so what it points to must stay as it is until draft_write_pictures().
void draft_picture(Draft *draft, const char *prefix, const char *name, Chart *chart);
void draft_write_pictures(Draft *draft);
// Sets tasks off that write each axis and measure as JSON, for part_explorer.
void draft_format_columns(Draft *draft);
// Lists the runs that do not pass and are not drawn, up to a limit. Call it before any part.
void draft_list_failures(Draft *draft);
// Any run's row, which the page's table then holds. After a fault, another row.
const Row *draft_row(Draft *draft, uint64_t run);
// "run 17: theta0 = 45 deg, L = 0.5 m"
const char *draft_run_text(Draft *draft, uint64_t run);
// "sweep trace STUDY --run N"
const char *draft_replay(const Draft *draft, uint64_t run);

// The pictures that the design allows, of the searched axes or of the measures.
void draw_responses(Draft *draft, bool searched);

// Each part adds itself to the page, or nothing if the study has nothing for it.
void part_verdict(Draft *draft);
void part_checks(Draft *draft);
void part_failures(Draft *draft);
void part_outcomes(Draft *draft);
void part_searches(Draft *draft);
void part_fit(Draft *draft);
void part_plots(Draft *draft);
void part_measures(Draft *draft);
void part_sensitivity(Draft *draft);
void part_references(Draft *draft);
void part_motion(Draft *draft);
void part_audit(Draft *draft);
void part_convergence(Draft *draft);
void part_explorer(Draft *draft);
void part_model(Draft *draft);
void part_reproduce(Draft *draft);

#endif
