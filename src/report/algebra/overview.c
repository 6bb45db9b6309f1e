#include "report/algebra/overview.h"

#include "linear/doubts.h"
#include "linear/dynamics.h"
#include "report/algebra/families.h"
#include "syntax/document.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_FORMULA = 6000,
    WIDEST_MATRIX = 10, // a wider one is listed entry by entry
    LARGEST_MODEL = 2000,
};

typedef struct Overview {
    Text *out;
    bool latex;
    Arena arena;
} Overview;

static void add_heading(Overview *page, const char *heading) {
    if (page->out->length > 0) text_add(page->out, "\n");
    text_printf(page->out, page->latex ? "\\paragraph{%s}\n" : "%s\n", heading);
}

static void add_formulas(Overview *page, const char *heading, FormulaList formulas) {
    if (formulas.count == 0) return;
    if (heading) add_heading(page, heading);
    if (page->latex) text_add(page->out, "\\begin{gather*}\n");
    for (int i = 0; i < formulas.count; i++) {
        const bool more = page->latex && i + 1 < formulas.count;
        text_printf(page->out, "  %s%s\n",
                    page->latex ? formulas.items[i].latex : formulas.items[i].text,
                    more ? " \\\\" : "");
    }
    if (page->latex) text_add(page->out, "\\end{gather*}\n");
}

static void push(Overview *page, FormulaList *formulas, Formula formula) {
    *ARENA_PUSH(&page->arena, formulas->items, formulas->count) = formula;
}

static void push_value(Overview *page, FormulaList *formulas, Formula name, double value) {
    push(page, formulas,
         notation_equation(&page->arena, name, notation_number(&page->arena, value + 0.0)));
}

static void add_equations(Overview *page, const Study *study) {
    const Equations equations = equations_describe(study, LONGEST_FORMULA, INT32_MAX, &page->arena);
    add_formulas(page, "Energies", equations.energies);
    add_formulas(page, "Equations of motion", equations.motion);
    add_formulas(page, "Constraints", equations.constraints);
    for (const PartEquations *part = equations.parts;
         part && part < equations.parts + equations.part_count; part++) {
        const Formula title = notation_remark(&page->arena, (Formula){"Part", ""}, part->title);
        add_formulas(
            page, page->latex ? arena_printf(&page->arena, "Part $%s$", title.latex) : title.text,
            part->formulas);
    }
    if (equations.left_out > 0) {
        text_printf(page->out, "  (Left out, as too long to read: %d.)\n", equations.left_out);
    }
    add_formulas(page, "Solved for the accelerations", equations.solved);
}

static void add_parameters(Overview *page, const Model *model, const double *parameters) {
    FormulaList values = {0};
    const char **names = ARENA_NEW(&page->arena, const char *, model->parameter_count);
    for (int i = 0; i < model->parameter_count; i++) {
        const Parameter *parameter = &model->parameters[i];
        names[i] = parameter->name;
        push_value(
            page, &values, notation_name(&page->arena, parameter->name),
            expr_evaluate(model->graph, parameter->value, &(Leaves){.parameter = parameters}));
    }
    add_formulas(page, "Parameters, in SI", families_fold(values, names, &page->arena));
}

static void add_clocks(Overview *page, const Model *model, const double *parameters) {
    Arena *arena = &page->arena;
    const Leaves leaves = {.parameter = parameters};
    FormulaList clocks = {0};
    for (int i = 0; i < model->event_count; i++) {
        const Event *event = &model->events[i];
        if (event->period == EXPR_NONE) continue;
        const Formula name = notation_name(arena, event->name);
        const Formula period =
            notation_number(arena, expr_evaluate(model->graph, event->period, &leaves));
        const Formula first =
            notation_number(arena, expr_evaluate(model->graph, event->first, &leaves));
        push(page, &clocks,
             (Formula){arena_printf(arena, "%s = every %s, from = %s", name.text, period.text,
                                    first.text),
                       arena_printf(arena, "%s \\colon \\quad t = %s + k \\cdot %s", name.latex,
                                    first.latex, period.latex)});
    }
    add_formulas(page, "Clocks, in SI", clocks);
}

static void add_point(Overview *page, const OperatingPoint *point) {
    const Model *model = point->model;
    FormulaList values = {0};
    for (int i = 0; i < model->state_count + model->input_count; i++) {
        if (point->states[i] == 0 || (i < model->state_count && model->states[i].is_hidden))
            continue;
        const char *name = i < model->state_count ? model->states[i].name
                                                  : model->inputs[i - model->state_count].name;
        push_value(page, &values, notation_name(&page->arena, name), point->states[i]);
    }
    add_heading(page, point->plan->trim ? "Operating point, trimmed" : "Operating point");
    add_formulas(page, NULL, values);
    if (values.count == model_shown_states(model) + model->input_count) return;
    text_printf(page->out, "  Every %sstate and input is 0.\n", values.count > 0 ? "other " : "");
}

typedef struct Matrix {
    const char *name;
    FormulaList rows, columns;
    double *entries;
} Matrix;

// `cells` has a row of headings first. The first column is set to the left.
static void add_table(Overview *page, const char **cells, int rows, int columns) {
    int *widths = ARENA_NEW(&page->arena, int, columns);
    for (int i = 0; i < rows * columns; i++) {
        if (string_width(cells[i]) > widths[i % columns])
            widths[i % columns] = string_width(cells[i]);
    }
    for (int i = 0; i < rows * columns; i++) {
        const int padding = widths[i % columns] - string_width(cells[i]);
        if (i % columns == 0) {
            text_printf(page->out, "  %s%*s", cells[i], padding, "");
        } else {
            text_printf(page->out, "   %*s%s", padding, "", cells[i]);
        }
        if (i % columns == columns - 1) text_add(page->out, "\n");
    }
}

static void add_matrix_table(Overview *page, const Matrix *matrix) {
    const int width = matrix->columns.count + 1;
    const char **cells = ARENA_NEW(&page->arena, const char *, (matrix->rows.count + 1) * width);
    const char **next = cells;
    *next++ = "";
    for (int j = 0; j < width - 1; j++)
        *next++ = matrix->columns.items[j].text;
    for (int i = 0; i < matrix->rows.count; i++) {
        *next++ = matrix->rows.items[i].text;
        for (int j = 0; j < width - 1; j++) {
            *next++ = notation_number(&page->arena, matrix->entries[i * (width - 1) + j]).text;
        }
    }
    add_heading(page, matrix->name);
    add_table(page, cells, matrix->rows.count + 1, width);
}

static void add_matrix_latex(Overview *page, const Matrix *matrix) {
    const int width = matrix->columns.count;
    text_printf(page->out, "\\[\n%s = \\begin{bmatrix}\n", matrix->name);
    for (int i = 0; i < matrix->rows.count * width; i++) {
        text_printf(page->out, "%s%s%s", i % width == 0 ? "  " : " & ",
                    notation_number(&page->arena, matrix->entries[i]).latex,
                    i % width == width - 1 ? " \\\\\n" : "");
    }
    text_add(page->out, "\\end{bmatrix}\n\\]\n");
}

static void add_matrix_entries(Overview *page, const Matrix *matrix) {
    const int width = matrix->columns.count;
    FormulaList entries = {0};
    for (int i = 0; i < matrix->rows.count * width; i++) {
        if (matrix->entries[i] == 0) continue;
        const Formula place[] = {matrix->rows.items[i / width], matrix->columns.items[i % width]};
        push_value(page, &entries, notation_call(&page->arena, matrix->name, place, 2),
                   matrix->entries[i]);
    }
    add_heading(page, arena_printf(&page->arena, entries.count ? "%s, where it is not 0" : "%s = 0",
                                   matrix->name));
    add_formulas(page, NULL, entries);
}

static void add_matrix(Overview *page, const StateSpace *space, Matrix matrix, bool of_outputs,
                       bool by_inputs) {
    const int width = matrix.columns.count;
    if (width == 0 || matrix.rows.count == 0) return;
    matrix.entries = ARENA_NEW(&page->arena, double, (matrix.rows.count * width));
    for (int i = 0; i < matrix.rows.count * width; i++) {
        const int column =
            by_inputs ? space->point.model->state_count + i % width : space->states[i % width];
        matrix.entries[i] = state_space_entry(space, of_outputs, i / width, column) + 0.0;
    }
    if (width > WIDEST_MATRIX) {
        add_matrix_entries(page, &matrix);
    } else if (page->latex) {
        add_matrix_latex(page, &matrix);
    } else {
        add_matrix_table(page, &matrix);
    }
}

static Formula vector_of(Overview *page, const char *name, FormulaList items) {
    const Formula list = notation_call(&page->arena, "", items.items, items.count);
    return notation_equation(
        &page->arena, (Formula){name, arena_printf(&page->arena, "\\mathbf{%s}", name)}, list);
}

static Formula output_name(Overview *page, const char *text) {
    Diagnostics unheard = {0};
    const Tree *tree = parse_formula(&page->arena, span_of_text(&page->arena, "", text),
                                     UNITS_BRACKETED, &unheard);
    diag_free(&unheard);
    return tree ? notation_of_tree(&page->arena, tree) : notation_name(&page->arena, text);
}

static void add_matrices(Overview *page, const StateSpace *space) {
    const Model *model = space->point.model;
    const Linearization *plan = space->point.plan;
    Arena *arena = &page->arena;
    FormulaList states = {0};
    FormulaList rates = {0};
    FormulaList inputs = {0};
    FormulaList outputs = {0};
    for (int i = 0; i < space->order; i++) {
        const char *name = model->states[space->states[i]].name;
        push(page, &states, notation_name(arena, name));
        push(page, &rates, notation_name(arena, arena_printf(arena, "%s'", name)));
    }
    for (int i = 0; i < model->input_count; i++)
        push(page, &inputs, notation_name(arena, model->inputs[i].name));
    for (int i = 0; i < plan->listed_output_count; i++)
        push(page, &outputs, output_name(page, plan->outputs[i].name));
    if (outputs.count == 0) outputs = states;

    FormulaList legend = {0};
    const Formula with_inputs = {"x' = A*x + B*u, y = C*x + D*u",
                                 "\\dot{\\mathbf{x}} = A\\mathbf{x} + B\\mathbf{u}, \\quad "
                                 "\\mathbf{y} = C\\mathbf{x} + D\\mathbf{u}"};
    const Formula without = {
        "x' = A*x, y = C*x",
        "\\dot{\\mathbf{x}} = A\\mathbf{x}, \\quad \\mathbf{y} = C\\mathbf{x}"};
    push(page, &legend, inputs.count > 0 ? with_inputs : without);
    push(page, &legend, vector_of(page, "x", states));
    if (inputs.count > 0) push(page, &legend, vector_of(page, "u", inputs));
    push(page, &legend, vector_of(page, "y", outputs));
    add_formulas(page,
                 inputs.count > 0 ? "Linearised, in SI"
                                  : "Linearised, in SI (no inputs, so no B or D)",
                 legend);
    add_matrix(page, space, (Matrix){"A", rates, states, NULL}, false, false);
    add_matrix(page, space, (Matrix){"B", rates, inputs, NULL}, false, true);
    add_matrix(page, space, (Matrix){"C", outputs, states, NULL}, true, false);
    add_matrix(page, space, (Matrix){"D", outputs, inputs, NULL}, true, true);
}

static void add_spectrum(Overview *page, const Spectrum *spectrum, double period) {
    Arena *arena = &page->arena;
    FormulaList lines = {0};
    for (int i = 0; i < spectrum->mode_count; i++) {
        const Mode *mode = &spectrum->modes[i];
        const Formula angular = notation_number(arena, mode->frequency);
        const Formula cycles = notation_number(arena, mode->frequency / (2 * M_PI));
        const Formula damping = notation_number(arena, mode->damping);
        push(page, &lines,
             (Formula){arena_printf(arena, "mode(%d) = %s rad/s = %s Hz, damping(%d) = %s%s", i + 1,
                                    angular.text, cycles.text, i + 1, damping.text,
                                    mode->damping < 0 ? " (unstable)" : ""),
                       arena_printf(arena,
                                    "\\omega_{%d} = %s \\, \\mathrm{rad/s}, \\quad f_{%d} = %s \\, "
                                    "\\mathrm{Hz}, \\quad \\zeta_{%d} = %s",
                                    i + 1, angular.latex, i + 1, cycles.latex, i + 1,
                                    damping.latex)});
    }
    for (int i = 0; i < spectrum->pole_count; i++) {
        const Formula pole = notation_number(arena, spectrum->poles[i]);
        push(page, &lines,
             (Formula){arena_printf(arena, "pole(%d) = %s 1/s%s", i + 1, pole.text,
                                    spectrum->poles[i] > 0 ? " (unstable)" : ""),
                       arena_printf(arena, "p_{%d} = %s \\, \\mathrm{s}^{-1}", i + 1, pole.latex)});
    }
    add_heading(page,
                period > 0 ? arena_printf(arena, "Modes, sampled every %g s", period) : "Modes");
    add_formulas(page, NULL, lines);
    if (spectrum->zero_count == 0) return;
    text_printf(page->out,
                "  Eigenvalues at zero, of rigid-body motions or free integrators: %d.\n",
                spectrum->zero_count);
}

// Gives NULL, or what to warn of.
static const char *add_linear_model(Overview *page, StateSpace *space, const double *parameters) {
    const char *failure = state_space_find(space, parameters);
    if (failure) return arena_printf(&page->arena, "no linearised model: %s", failure);
    add_point(page, &space->point);
    add_matrices(page, space);
    Dynamics dynamics;
    failure = dynamics_find(space, &page->arena, &dynamics);
    if (failure) return failure;
    const Spectrum *spectrum = spectrum_of(&page->arena, dynamics.a, dynamics.period);
    if (!spectrum) return "the eigenvalues of A could not be found";
    add_spectrum(page, spectrum, dynamics.period);
    return describe_doubt(space, &page->arena);
}

void overview_render(Study *study, const double *parameters, bool latex, Text *out,
                     Diagnostics *diag) {
    Overview page = {.out = out, .latex = latex};
    const Model *model = study->model;
    add_equations(&page, study);
    add_parameters(&page, model, parameters);
    add_clocks(&page, model, parameters);
    if (model->state_count > LARGEST_MODEL) {
        diag_warning(diag, (Span){0}, "a model of more than %d states is not linearised",
                     LARGEST_MODEL);
    } else if (model->equation_count > 0) {
        linearization_differentiate(study->linearization, model, &study->arena);
        StateSpace *space = state_space_new(study);
        const char *warning = add_linear_model(&page, space, parameters);
        if (warning) diag_warning(diag, (Span){0}, "%s", warning);
        state_space_free(space);
    }
    arena_free(&page.arena);
}
