#include "support/loading.h"

#include "expr/evaluate.h"

#include <criterion/criterion.h>
#include <string.h>

Loaded load_text(const char *text, const Overrides *overrides) {
    static Study *last;
    study_free(last);
    Diagnostics diag = {0};
    const Overrides lenient = {.stop_optional = true};
    last = study_parse(scratch_path("s.ini"), text, strlen(text), overrides ? overrides : &lenient,
                       &diag);
    const Loaded loaded = {last, test_printf("%s", text_string(&diag.text))};
    cr_expect_eq(diag.errors, last ? 0 : 1, "%.300s\ngave\n%s", text, loaded.messages);
    diag_free(&diag);
    return loaded;
}

Study *load_clean(const char *text) {
    const Loaded loaded = load_text(text, NULL);
    cr_assert(loaded.study && loaded.messages[0] == '\0', "%.600s\ngave\n%s", text,
              loaded.messages);
    return loaded.study;
}

void expect_messages(const BadInput *inputs, size_t count, bool refused) {
    for (size_t i = 0; i < count; i++) {
        const Loaded loaded = load_text(inputs[i].text, NULL);
        cr_expect((loaded.study == NULL) == refused && strstr(loaded.messages, inputs[i].says),
                  "%.600s\nshould say: %s\nbut gave: %s", inputs[i].text, inputs[i].says,
                  loaded.messages);
    }
}

double value_named(const Study *study, const char *name, const double *state) {
    const Model *model = study->model;
    ExprId id = EXPR_NONE;
    for (int i = 0; i < model->parameter_count; i++) {
        if (strcmp(model->parameters[i].name, name) == 0) id = model->parameters[i].value;
    }
    for (int i = 0; i < model->definition_count; i++) {
        if (strcmp(model->definitions[i].name, name) == 0) id = model->definitions[i].value;
    }
    cr_assert_neq(id, EXPR_NONE, "there is no '%s'", name);
    return expr_evaluate(model->graph, id, &(Leaves){.state = state});
}
