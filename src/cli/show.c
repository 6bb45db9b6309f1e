#include "cli/command.h"
#include "fmu/binding.h"
#include "report/algebra/overview.h"
#include "report/export/model_json.h"
#include "report/fmu/listing.h"
#include "run/selection.h"
#include "run/single.h"
#include "study/shapes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

// The parameters of one run, in SI. A search is made to find its own. NULL after an error.
static double *parameters_of_run(Study *study, const char *chosen, Diagnostics *diag) {
    const Design *design = design_new(study, &study->arena, diag);
    if (!design) return NULL;
    RunSelection runs = {0};
    if (!selection_read(chosen, design->run_count, &runs, &study->arena, diag)) return NULL;
    if (runs.run_count > 1) {
        diag_error(diag, (Span){0}, "'sweep show' takes one run, not '%s'", chosen);
        return NULL;
    }
    const uint64_t run = runs.ranges[0].first;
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

// A model without a stop time passes too. Warnings are left for when the study is used.
static Study *check_whole_study(const Arguments *arguments, Diagnostics *diag) {
    Overrides overrides = arguments->overrides;
    overrides.stop_optional = true;
    Diagnostics own = {0};
    Study *study = study_load(arguments->operands[0], &overrides, &own);
    if (study && design_new(study, &study->arena, &own)) solver_free(solver_new(study, NULL, &own));
    if (own.errors > 0) {
        study_free(study);
        *diag = own;
        return NULL;
    }
    diag_free(&own);
    return study;
}

static bool check_options(const Arguments *arguments, Diagnostics *diag) {
    if (arguments->json && arguments->latex)
        return diag_error(diag, (Span){0}, "--json and --latex cannot go together");
    if (arguments->dry_run && !arguments->json)
        return diag_error(diag, (Span){0}, "--dry-run goes with 'sweep show --json' only");
    return true;
}

static void print_text(Text *text, Diagnostics *diag) {
    if ((fputs(text_string(text), stdout) == EOF || fflush(stdout) != 0) && errno != EPIPE) {
        diag_fault(diag, "cannot write to standard output");
    }
    text_free(text);
}

static void list_fmu(const Arguments *arguments, const Fmu *fmu, Text *text, Diagnostics *diag) {
    if (arguments->latex) {
        diag_error(diag, (Span){0},
                   "--latex needs the model's formulas, and an FMU does not show them");
    } else {
        (arguments->json ? fmu_list_json : fmu_list)(fmu, text);
    }
}

static ExitStatus show_fmu(const Arguments *arguments, Diagnostics *diag) {
    Arena arena = {0};
    Text text = {0};
    const Fmu *fmu = fmu_read(&arena, arguments->operands[0], (Span){0}, diag);
    if (fmu) list_fmu(arguments, fmu, &text, diag);
    print_text(&text, diag);
    arena_free(&arena);
    return print_diagnostics(diag);
}

ExitStatus command_show(const Arguments *arguments) {
    Diagnostics diag = {0};
    if (!check_options(arguments, &diag)) return print_diagnostics(&diag);
    Study *swept = arguments->dry_run ? check_whole_study(arguments, &diag) : NULL;
    if (arguments->dry_run && !swept) return print_diagnostics(&diag);
    if (is_fmu_path(arguments->operands[0])) return show_fmu(arguments, &diag);
    Overrides overrides = arguments->overrides;
    overrides.stop_optional = !arguments->run;
    overrides.as_declared = !arguments->run && !overrides.cases;
    Study *study = study_load(arguments->operands[0], &overrides, &diag);
    const double *parameters =
        study ? parameters_of_run(study, arguments->run ? arguments->run : "1", &diag) : NULL;
    if (parameters) {
        Text text = {0};
        if (arguments->json) {
            model_json_render(study_of_run(study, parameters), parameters, swept, &text, &diag);
        } else if (study->model->fmu) {
            list_fmu(arguments, study->model->fmu->fmu, &text, &diag);
        } else {
            overview_render(study_of_run(study, parameters), parameters, arguments->latex, &text,
                            &diag);
        }
        print_text(&text, &diag);
    }
    const ExitStatus status = print_diagnostics(&diag);
    study_free(study);
    study_free(swept);
    return status;
}
