#include "cli/command.h"
#include "report/algebra/overview.h"
#include "run/single.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

// The parameters of one run, in SI. A search is made to find its own. NULL after an error.
static double *parameters_of_run(Study *study, uint64_t run, Diagnostics *diag) {
    const Design *design = design_new(study, &study->arena, diag);
    if (!design) return NULL;
    if (run > design->run_count) {
        diag_error(diag, (Span){0}, "there is no run %" PRIu64 ": the last is %" PRIu64, run,
                   design->run_count);
        return NULL;
    }
    double *values = ARENA_NEW(&study->arena, double, study->axis_count);
    design_values(design, run, values);
    if (design->searched_count > 0) {
        Solver *solver = solver_new(study, NULL, diag);
        if (!solver) return NULL;
        const Row *row = solve_row(design, solver, run, &study->arena);
        solver_free(solver);
        if (!row->solved) {
            diag_error(diag, (Span){0}, "run %" PRIu64 " has no parameters: %s", run, row->note);
            return NULL;
        }
        values = row->parameters;
    }
    design_to_si(design, values, values);
    return values;
}

ExitStatus command_show(const Arguments *arguments) {
    Diagnostics diag = {0};
    Overrides overrides = arguments->overrides;
    overrides.stop_optional = arguments->run == 0;
    overrides.as_declared = arguments->run == 0 && !overrides.cases;
    Study *study = study_load(arguments->operands[0], &overrides, &diag);
    if (!study) return print_diagnostics(&diag);
    const double *parameters = parameters_of_run(study, arguments->run ? arguments->run : 1, &diag);
    if (parameters) {
        Text text = {0};
        overview_render(study, parameters, arguments->latex, &text, &diag);
        if ((fputs(text_string(&text), stdout) == EOF || fflush(stdout) != 0) && errno != EPIPE) {
            diag_fault(&diag, "cannot write to standard output");
        }
        text_free(&text);
    }
    const ExitStatus status = print_diagnostics(&diag);
    study_free(study);
    return status;
}
