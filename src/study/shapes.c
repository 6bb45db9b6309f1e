#include "study/shapes.h"

#include "base/hash.h"
#include "study/plot.h"

uint64_t shape_key(const ModelShapes *shapes, const double *parameters) {
    uint64_t key = 0;
    for (int i = 0; i < shapes->axis_count; i++) {
        const double value = parameters[shapes->axes[i]] + 0.0;
        key = hash_bytes(&value, sizeof value, key);
    }
    return key;
}

int shape_of_run(const ModelShapes *shapes, const double *parameters) {
    const uint64_t key = shape_key(shapes, parameters);
    int shape = shapes->count - 1;
    while (shape >= 0 && shapes->items[shape].key != key)
        shape--;
    return shape;
}

Study *study_of_run(const Study *study, const double *parameters) {
    const int shape = study->shapes ? shape_of_run(study->shapes, parameters) : 0;
    return shape > 0 ? study->shapes->items[shape].study : (Study *)study;
}

void shape_add_signals(ModelShape *shape, const Signal *signals, int count) {
    Arena *arena = &shape->study->arena;
    for (int i = 0; i < count; i++) {
        names_put(arena, &shape->signals, signals[i].name,
                  arena_copy(arena, &signals[i], 1, sizeof(Signal)));
    }
}

void shape_list_signals(ModelShape *shape) {
    const Study *study = shape->study;
    const Model *model = study->model;
    const ExprId *values = study->verification.signals;
    for (int i = 0; values && i < model->definition_count + model->input_count; i++) {
        const Named *named = i < model->definition_count
                                 ? &model->definitions[i]
                                 : &model->inputs[i - model->definition_count];
        shape_add_signals(shape, &(Signal){named->name, named->unit, values[i], 0}, 1);
    }
    shape_add_signals(shape, &(Signal){"t", UNIT_NONE, expr_leaf(model->graph, OP_TIME, 0), 0}, 1);
    if (study->state_signals) shape_add_signals(shape, study->state_signals, model->state_count);
    if (study->data) shape_add_signals(shape, study->data->signals, study->data->column_count);
    for (int p = 0; p < study->plot_count; p++) {
        shape_add_signals(shape, study->plots[p].signals, study->plots[p].signal_count);
    }
}
