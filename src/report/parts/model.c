// What was solved, and how to solve it again.
#include "base/names.h"
#include "fmu/binding.h"
#include "report/algebra/families.h"
#include "report/fmu/listing.h"
#include "report/parts/draft.h"

#include <string.h>

enum { LONGEST_FORMULA = 600, FORMULA_LIMIT = 40, PARAMETER_LIMIT = 400, OPEN_ROWS = 12 };

static void add_formulas(Draft *draft, const char *lead, FormulaList formulas) {
    if (formulas.count == 0) return;
    page_paragraph(draft->page, "%s", lead);
    for (int i = 0; i < formulas.count; i++) {
        page_add(draft->page, BLOCK_FORMULA, formulas.items[i].text)->source =
            formulas.items[i].latex;
    }
}

static void add_equations(Draft *draft) {
    const Equations equations =
        equations_describe(draft->study, LONGEST_FORMULA, FORMULA_LIMIT, draft->arena);
    const bool folds = equations.motion.count + 2 * equations.part_count > OPEN_ROWS / 2;
    if (folds) page_add(draft->page, BLOCK_FOLD, "Equations");
    add_formulas(draft, "Energies:", equations.energies);
    add_formulas(draft, "Equations of motion:", equations.motion);
    add_formulas(draft, "Constraints:", equations.constraints);
    add_formulas(draft, "Solved for the highest derivatives:", equations.solved);
    for (int p = 0; p < equations.part_count; p++) {
        add_formulas(draft, arena_printf(draft->arena, "Part %s:", equations.parts[p].title),
                     equations.parts[p].formulas);
    }
    if (equations.left_out > 0) {
        page_paragraph(draft->page,
                       "Left out for their length or number: %d. sweep show prints "
                       "the model.",
                       equations.left_out);
    }
    if (folds) page_add(draft->page, BLOCK_UNFOLD, NULL);
}

static const char *parameter_text(const Draft *draft, const Parameter *parameter) {
    const Node node = draft->study->model->graph->nodes[parameter->value];
    if (node.op != OP_PARAMETER ||
        strcmp(draft->study->axes[node.index].name, parameter->name) != 0) {
        return parameter->text;
    }
    const Axis *axis = &draft->study->axes[node.index];
    return axis->kind == AXIS_CASES ? "from the cases" : axis->text;
}

// The copies that a loop makes of one entry.
typedef struct ParameterRow {
    const Parameter *first, *last;
} ParameterRow;

static ParameterRow *parameter_rows(Draft *draft, int *count) {
    const Model *model = draft->study->model;
    ParameterRow *rows = ARENA_NEW(draft->arena, ParameterRow, model->parameter_count);
    NameMap latest = {0};
    *count = 0;
    for (int p = 0; p < model->parameter_count; p++) {
        const Parameter *own = &model->parameters[p];
        const char *outline = family_outline(own->name, draft->arena);
        ParameterRow *row = names_find(&latest, outline);
        if (!row || strcmp(parameter_text(draft, row->first), parameter_text(draft, own)) != 0) {
            row = &rows[(*count)++];
            row->first = own;
            names_put(draft->arena, &latest, outline, row);
        }
        row->last = own;
    }
    return rows;
}

static void add_parameters(Draft *draft) {
    int count = 0;
    const ParameterRow *rows = parameter_rows(draft, &count);
    if (count == 0) return;
    Page *page = draft->page;
    const bool folds = count > OPEN_ROWS;
    if (folds) page_add(page, BLOCK_FOLD, "Parameters");
    Block *table = page_table(page, "Parameter|Value|Description");
    for (const ParameterRow *row = rows; row < rows + count && row - rows < PARAMETER_LIMIT;
         row++) {
        const Parameter *first = row->first;
        page_phrase(page, table, STYLE_PLAIN,
                    row->last == first
                        ? first->name
                        : arena_printf(draft->arena, "%s to %s", first->name, row->last->name));
        page_phrase(page, table, STYLE_CODE, parameter_text(draft, first));
        page_phrase(page, table, STYLE_PLAIN, first->description);
    }
    if (count > PARAMETER_LIMIT) page_paragraph(page, "And %d more.", count - PARAMETER_LIMIT);
    if (folds) page_add(page, BLOCK_UNFOLD, NULL);
}

static void add_fmu(Draft *draft, const FmuBinding *binding) {
    page_paragraph(draft->page, "The FMU %s, %s", fmu_title(draft->arena, binding->fmu),
                   binding->interface == FMU_EXCHANGE
                       ? "by model exchange: sweep integrates its equations and locates its events."
                       : "by co-simulation. Measures are sampled at the communication points, and "
                         "joined by straight lines. The FMU's own error is not audited, since an "
                         "FMU may ignore a tolerance.");
}

void part_model(Draft *draft) {
    page_add(draft->page, BLOCK_HEADING, "Model");
    if (draft->study->model->fmu) {
        add_fmu(draft, draft->study->model->fmu);
    } else {
        add_equations(draft);
    }
    add_parameters(draft);
}

static void add_fact(Draft *draft, Block *table, const char *name, Style style, const char *text) {
    page_phrase(draft->page, table, STYLE_PLAIN, name);
    page_phrase(draft->page, table, style, text);
}

static void add_setting(Draft *draft, Block *table, const char *name, ExprId id, const char *unit) {
    if (id == EXPR_NONE) return;
    const Node node = draft->study->model->graph->nodes[id];
    add_fact(draft, table, name, STYLE_PLAIN,
             node.op == OP_CONST ? figure_with_unit(draft->arena, node.value, 10, unit)
                                 : "depends on the run");
}

static void add_design(Draft *draft, Block *table) {
    static const char *const SAMPLINGS[] = {
        [SAMPLING_SOBOL] = "Sobol points",
        [SAMPLING_LHS] = "points of a Latin hypercube",
        [SAMPLING_RANDOM] = "random draws",
    };
    const Study *study = draft->study;
    if (study->case_count > 0) {
        add_fact(draft, table, "cases", STYLE_PLAIN, count_text(draft->arena, study->case_count));
    }
    for (const Axis *axis = study->axes; axis < study->axes + study->axis_count; axis++) {
        if (axis->kind == AXIS_CASES) continue;
        add_fact(draft, table, "axis", STYLE_CODE,
                 arena_printf(draft->arena, "%s = %s", axis->name, axis->text));
    }
    if (draft->statistics->draws == 0) return;
    add_fact(draft, table, "samples", STYLE_PLAIN,
             arena_printf(draft->arena, "%s %s, seed %llu",
                          count_text(draft->arena, study->samples), SAMPLINGS[study->sampling],
                          (unsigned long long)study->seed));
}

void part_reproduce(Draft *draft) {
    const Study *study = draft->study;
    const Execution *execution = draft->request->execution;
    page_add(draft->page, BLOCK_HEADING, "Reproduce");
    page_add(draft->page, BLOCK_COMMANDS,
             arena_printf(draft->arena, "sweep %s", execution->study_arguments));
    Block *table = page_table(draft->page, "Setting|Value");
    const char *second = study->has_units ? "s" : "";
    add_design(draft, table);
    add_fact(draft, table, "method", STYLE_PLAIN, execution->solver.method);
    add_setting(draft, table, "stop", study->solver.stop, second);
    if (!execution->solver.fixed_step) {
        add_setting(draft, table, "rtol", study->solver.rtol, "");
        add_setting(draft, table, "atol", study->solver.atol, "");
    }
    add_setting(draft, table, "max_step", study->solver.max_step, second);
    add_setting(draft, table, "step", study->solver.step, second);
    add_fact(draft, table, "engine", STYLE_PLAIN,
             arena_printf(draft->arena, "sweep %s, %s arithmetic", SWEEP_VERSION,
                          execution->solver.arithmetic));
    for (const InputFile *file = study->files; file < study->files + study->file_count; file++) {
        add_fact(draft, table, "input", STYLE_PLAIN,
                 arena_printf(draft->arena, "%s (hash %016llx)", file->path,
                              (unsigned long long)file->hash));
    }
}
