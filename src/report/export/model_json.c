// What `sweep show --json` prints. The keys are listed in docs/command-line.md.
#include "report/export/model_json.h"

#include "expr/evaluate.h"
#include "linear/doubts.h"
#include "linear/dynamics.h"
#include "model/clocks.h"
#include "report/export/json.h"
#include "study/progression.h"

#include <math.h>

static const char *si_text(const Unit *unit, Arena *arena) {
    return unit_is_scaled(unit) ? unit_coherent(arena, unit).text : unit->text;
}

static void add_parameters(Json *json, const Study *study, const double *parameters, Arena *arena) {
    const Model *model = study->model;
    json_open(json, "parameters", '{');
    for (const Parameter *parameter = model->parameters;
         parameter < model->parameters + model->parameter_count; parameter++) {
        const Unit *unit = &parameter->unit;
        const double si =
            expr_evaluate(model->graph, parameter->value, &(Leaves){.parameter = parameters});
        json_open(json, parameter->name, '{');
        json_number(json, "value", tidy_number(unit_from_si(unit, si)));
        json_text(json, "unit", unit->text);
        json_number(json, "si_value", si);
        json_text(json, "si_unit", si_text(unit, arena));
        json_text(json, "description", parameter->description ? parameter->description : "");
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void add_axes(Json *json, const Study *study, Arena *arena) {
    json_open(json, "axes", '{');
    for (const Axis *axis = study->axes; axis < study->axes + study->axis_count; axis++) {
        json_open(json, axis->name, '{');
        json_text(json, "unit", axis->unit.text);
        json_text(json, "si_unit", si_text(&axis->unit, arena));
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void add_matrix(Json *json, const char *name, const StateSpace *space, bool of_outputs,
                       bool by_inputs) {
    const Model *model = space->point.model;
    const int listed = space->point.plan->listed_output_count;
    json_open(json, name, '[');
    for (int row = 0; row < (of_outputs && listed > 0 ? listed : space->order); row++) {
        json_open(json, NULL, '[');
        for (int i = 0; i < (by_inputs ? model->input_count : space->order); i++) {
            const int column = by_inputs ? model->state_count + i : space->states[i];
            json_number(json, NULL, state_space_entry(space, of_outputs, row, column) + 0.0);
        }
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void add_names(Json *json, const StateSpace *space, const char **states, int order,
                      Arena *arena) {
    const Model *model = space->point.model;
    const Linearization *plan = space->point.plan;
    json_texts(json, "states", states, order);
    json_open(json, "inputs", '[');
    for (int i = 0; i < model->input_count; i++)
        json_text(json, NULL, model->inputs[i].name);
    json_close(json, ']');
    const char **outputs = ARENA_NEW(arena, const char *, plan->listed_output_count);
    for (int i = 0; i < plan->listed_output_count; i++)
        outputs[i] = plan->outputs[i].name;
    const bool listed = plan->listed_output_count > 0;
    json_texts(json, "outputs", listed ? outputs : states,
               listed ? plan->listed_output_count : order);
}

static void add_linear_model(Json *json, const StateSpace *space, Arena *arena) {
    const Model *model = space->point.model;
    const char **states = ARENA_NEW(arena, const char *, space->order);
    for (int i = 0; i < space->order; i++)
        states[i] = model->states[space->states[i]].name;
    add_names(json, space, states, space->order, arena);
    json_open(json, "point", '{');
    for (int i = 0; i < model->state_count + model->input_count; i++) {
        if (i < model->state_count && model->states[i].is_hidden) continue;
        json_number(json,
                    i < model->state_count ? model->states[i].name
                                           : model->inputs[i - model->state_count].name,
                    space->point.states[i] + 0.0);
    }
    json_close(json, '}');
    add_matrix(json, "A", space, false, false);
    add_matrix(json, "B", space, false, true);
    add_matrix(json, "C", space, true, false);
    add_matrix(json, "D", space, true, true);
}

// diagonal*I + factor*matrix, but for the columns that are `unknown`, which may be NULL.
static void add_rows(Json *json, const char *name, DenseMatrix matrix, double diagonal,
                     double factor, const bool *unknown) {
    json_open(json, name, '[');
    for (int i = 0; i < matrix.rows; i++) {
        json_open(json, NULL, '[');
        for (int j = 0; j < matrix.columns; j++) {
            const double entry = (i == j ? diagonal : 0) + factor * matrix_row(matrix, i)[j];
            json_number(json, NULL, unknown && unknown[j] ? NAN : entry);
        }
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void add_sampled_model(Json *json, const StateSpace *space, Arena *arena,
                              Diagnostics *diag) {
    const Model *model = space->point.model;
    bool has_clocks = false;
    for (int e = 0; e < model->event_count; e++)
        has_clocks |= event_samples(&model->events[e]);
    Dynamics step = {0};
    const char *failure = has_clocks ? dynamics_find(space, arena, &step) : NULL;
    if (failure) diag_warning(diag, (Span){0}, "A, B, C and D leave out the clocks: %s", failure);
    if (failure || step.period == 0) {
        json_text(json, "sampled", NULL);
        return;
    }
    const int order = step.a.rows, inputs = step.b.columns;
    const int listed = space->point.plan->listed_output_count;
    const bool *unknown = space->point.plan->tangent.drives;
    json_open(json, "sampled", '{');
    json_number(json, "period", step.period);
    const char **names = ARENA_NEW(arena, const char *, order);
    for (int i = 0; i < order; i++)
        names[i] = model->states[step.states[i]].name;
    add_names(json, space, names, order, arena);
    add_rows(json, "A", step.a, 1, step.period, NULL);
    add_rows(json, "B", step.b, 0, step.period, unknown);
    add_rows(json, "C",
             listed ? matrix_block(arena, step.c, 0, listed, 0, order)
                    : matrix_identity(arena, order),
             0, 1, NULL);
    add_rows(json, "D",
             listed ? matrix_block(arena, step.d, 0, listed, 0, inputs)
                    : matrix_zero(arena, order, inputs),
             0, 1, unknown);
    json_close(json, '}');
}

// Gives NULL, or why there is none.
static const char *try_linear_model(Json *json, Study *study, const double *parameters,
                                    Arena *arena, Diagnostics *diag) {
    const Model *model = study->model;
    if (model->fmu) return "it needs the model's formulas, and an FMU does not show them";
    if (model->equation_count == 0) return "the model has no equations";
    if (model->state_count > LINEARISED_STATE_LIMIT)
        return arena_printf(arena, "the model has more than %d states", LINEARISED_STATE_LIMIT);
    linearization_differentiate(study->linearization, model, &study->arena);
    StateSpace *space = state_space_new(study);
    const char *failure = state_space_find(space, parameters);
    if (failure) {
        failure = arena_printf(arena, "%s", failure);
    } else {
        add_linear_model(json, space, arena);
        add_sampled_model(json, space, arena, diag);
        const char *caveat = describe_doubt(space, arena);
        if (caveat) diag_warning(diag, (Span){0}, "%s", caveat);
        for (int i = 0; i < model->input_count; i++) {
            if (!study->linearization->tangent.drives[i]) continue;
            diag_warning(diag, (Span){0},
                         "the input '%s' acts through a constraint, so B and D lack its column",
                         model->inputs[i].name);
        }
    }
    state_space_free(space);
    return failure;
}

void model_json_render(Study *study, const double *parameters, const Study *swept, Text *out,
                       Diagnostics *diag) {
    static const char *const LINEAR_KEYS[] = {"states", "inputs", "outputs", "point",   "A",
                                              "B",      "C",      "D",       "sampled", NULL};
    Arena arena = {0};
    Json json = {.out = out};
    json_open(&json, NULL, '{');
    json_text(&json, "study", study->name);
    json_text(&json, "title", study->title);
    add_parameters(&json, study, parameters, &arena);
    if (swept) add_axes(&json, swept, &arena);
    const char *failure = swept ? NULL : try_linear_model(&json, study, parameters, &arena, diag);
    if (failure) diag_warning(diag, (Span){0}, "no linearised model: %s", failure);
    for (const char *const *key = LINEAR_KEYS; failure && *key; key++)
        json_text(&json, *key, NULL);
    json_close(&json, '}');
    arena_free(&arena);
}
