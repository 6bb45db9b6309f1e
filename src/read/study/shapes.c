// Which axes shape the model shows only in reading it. So reading starts again with each one that
// is found, pinned to each of its values in turn.
#include "read/study/shapes.h"

#include <string.h>

enum { MAX_SHAPES = 1000, MAX_STATES_IN_ALL = 200000 };

typedef struct ShapeSearch {
    ShapeReader read;
    void *context;
    Diagnostics *diag;
    Arena arena;
    const Study *survey; // read as far as its axes
    ModelShapes shapes;
    const double **parameters; // a run of each shape
    Diagnostics *messages;     // by shape
} ShapeSearch;

void note_varied(Reader *reader) {
    Study *study = reader->study;
    Counts *counts = &reader->counts;
    if (counts->varied.count > 0) return;
    for (int i = 0; i < study->axis_count; i++) {
        const char *name = study->axes[i].name;
        names_put(&study->arena, &counts->varied, name, ARENA_NEW(&study->arena, Varied, 1));
        counts->is_stale |= names_find(&counts->read, name) != NULL;
    }
    reader->lowerer.failed |= counts->is_stale;
}

static int axis_named(const Study *study, const char *name) {
    int axis = study->axis_count - 1;
    while (axis >= 0 && strcmp(study->axes[axis].name, name) != 0)
        axis--;
    return axis;
}

static bool is_listed(const Axis *axis) {
    return axis->kind == AXIS_VALUES || axis->kind == AXIS_CASES;
}

// The axis that must be pinned before reading can get further, or -1. One that only settles an `if`
// is pinned as a last resort: the side that it rules out may name what does not exist.
static int axis_to_pin(const ShapeSearch *search, const Study *study) {
    const Counts *counts = &study->reader->counts;
    if (counts->needed) return axis_named(search->survey, counts->needed);
    if (!study->reader->lowerer.failed || !counts->wanted) return -1;
    const int axis = axis_named(search->survey, counts->wanted);
    const Axis *own = axis >= 0 ? &search->survey->axes[axis] : NULL;
    return own && is_listed(own) && own->count <= MAX_SHAPES ? axis : -1;
}

static void forget_shapes(ShapeSearch *search) {
    for (int i = 0; i < search->shapes.count; i++) {
        study_free(search->shapes.items[i].study);
        diag_free(&search->messages[i]);
    }
    search->shapes.count = 0;
}

// The columns of the cases move together. Other axes are crossed.
static double combinations(const ShapeSearch *search) {
    double count = 1;
    bool has_cases = false;
    for (int i = 0; i < search->shapes.axis_count; i++) {
        const Axis *axis = &search->survey->axes[search->shapes.axes[i]];
        if (axis->kind != AXIS_CASES || !has_cases) count *= (double)axis->count;
        has_cases |= axis->kind == AXIS_CASES;
    }
    return count;
}

static void take_combination(const ShapeSearch *search, size_t number, double *parameters) {
    size_t row = SIZE_MAX;
    for (int i = 0; i < search->shapes.axis_count; i++) {
        const Axis *axis = &search->survey->axes[search->shapes.axes[i]];
        size_t index = row;
        if (axis->kind != AXIS_CASES || row == SIZE_MAX) {
            index = number % axis->count;
            number /= axis->count;
        }
        if (axis->kind == AXIS_CASES) row = index;
        parameters[search->shapes.axes[i]] = unit_to_si(&axis->unit, axis_value(axis, index));
    }
}

// From the last combination, which is mostly the largest, and so the first to be refused.
static bool list_shapes(ShapeSearch *search) {
    ModelShapes *shapes = &search->shapes;
    const size_t size = (size_t)search->survey->axis_count;
    double *parameters = ARENA_NEW(&search->arena, double, size);
    const double count = combinations(search);
    for (size_t left = count < 1e18 ? (size_t)count : SIZE_MAX; left-- > 0;) {
        take_combination(search, left, parameters);
        if (shape_of_run(shapes, parameters) >= 0) continue;
        if (shapes->count == MAX_SHAPES) {
            const Axis *last = &search->survey->axes[shapes->axes[shapes->axis_count - 1]];
            return diag_error(
                search->diag, last->span,
                "each value of '%s' makes a model of its own, and the limit is %d models",
                last->name, MAX_SHAPES);
        }
        search->parameters[shapes->count] =
            arena_copy(&search->arena, parameters, size, sizeof(double));
        shapes->items[shapes->count++] = (ModelShape){.key = shape_key(shapes, parameters)};
    }
    return true;
}

static Study *read_shape(ShapeSearch *search, int shape) {
    const Study *survey = search->survey;
    Varied *varied = ARENA_NEW(&search->arena, Varied, survey->axis_count);
    NameMap by_name = {0};
    for (int i = 0; i < survey->axis_count; i++) {
        names_put(&search->arena, &by_name, survey->axes[i].name, &varied[i]);
    }
    for (int i = 0; i < search->shapes.axis_count; i++) {
        const int axis = search->shapes.axes[i];
        varied[axis] = (Varied){true, search->parameters[shape][axis]};
    }
    return search->read(search->context, by_name, &search->messages[shape]);
}

static void pass_on_messages(Diagnostics *diag, const Diagnostics *own) {
    if (own->text.length > 0) text_add(&diag->text, own->text.data);
    diag->errors += own->errors;
    diag->warnings += own->warnings;
    diag->system_fault |= own->system_fault;
}

static void refuse_shape(const ShapeSearch *search, int shape) {
    Diagnostics *diag = search->diag;
    pass_on_messages(diag, &search->messages[shape]);
    for (int i = 0; i < search->shapes.axis_count; i++) {
        const Axis *axis = &search->survey->axes[search->shapes.axes[i]];
        text_printf(&diag->text, "%s%s = %.10g%s%s%s", i == 0 ? "    in the runs with " : ", ",
                    axis->name,
                    unit_from_si(&axis->unit, search->parameters[shape][search->shapes.axes[i]]),
                    *axis->unit.text ? " " : "", axis->unit.text,
                    i + 1 == search->shapes.axis_count ? "\n" : "");
    }
}

static bool has_same_axes(const Study *survey, Study *study) {
    for (int i = 0; i < survey->axis_count || i < study->axis_count; i++) {
        if (i < survey->axis_count && axis_named(study, survey->axes[i].name) == i) continue;
        const Axis *odd = i < study->axis_count ? &study->axes[i] : &survey->axes[i];
        lower_error(&study->reader->lowerer, odd->span,
                    "the axes cannot change with a count that is swept, as '%s' would", odd->name);
        return false;
    }
    return true;
}

// Gives another axis to pin, or -1 when all are read or one was refused.
static int read_listed(ShapeSearch *search, bool *refused) {
    long states = 0;
    for (int shape = 0; shape < search->shapes.count; shape++) {
        Study *study = search->shapes.items[shape].study = read_shape(search, shape);
        const int axis = axis_to_pin(search, study);
        if (axis >= 0) return axis;
        states += study->model->state_count;
        if (states > MAX_STATES_IN_ALL) {
            const Axis *own = &search->survey->axes[search->shapes.axes[0]];
            lower_error(&study->reader->lowerer, own->span,
                        "each value of '%s' makes a model of its own, and together they have more "
                        "than the limit of %d states",
                        own->name, MAX_STATES_IN_ALL);
        }
        *refused = study->reader->lowerer.failed || !has_same_axes(search->survey, study);
        if (!*refused) continue;
        refuse_shape(search, shape);
        break;
    }
    return -1;
}

static bool read_all(ShapeSearch *search, int axis) {
    ModelShapes *shapes = &search->shapes;
    bool refused = false;
    do {
        forget_shapes(search);
        const Axis *own = axis >= 0 ? &search->survey->axes[axis] : NULL;
        if (own && !is_listed(own)) {
            return diag_error(
                search->diag, own->span,
                "'%s' goes into an index or a count, so it cannot be drawn or searched "
                "for; list its values, as in 1:10",
                own->name);
        }
        if (own) *ARENA_PUSH(&search->arena, shapes->axes, shapes->axis_count) = axis;
        if (!list_shapes(search)) return false;
        axis = read_listed(search, &refused);
    } while (axis >= 0);
    return !refused;
}

// False after an error. The study is that of the largest shape.
static bool has_all_checks(const Study *study, const ModelShapes *shapes, Diagnostics *diag) {
    const Span loop = study->reader->lowerer.empty_check;
    for (int i = 0; shapes && i < shapes->count; i++) {
        if (shapes->items[i].study->check_count > study->check_count) return true;
    }
    return !loop.source ||
           diag_error(diag, loop,
                      "this range is empty in every run, so the check compares nothing");
}

static long extent_of(const Study *study) {
    return (long)study->model->state_count + study->measure_count + study->check_count;
}

static Study *keep_shapes(ShapeSearch *search) {
    ModelShapes *shapes = &search->shapes;
    int largest = 0;
    for (int i = 0; i < shapes->count; i++) {
        shapes->items[i].study->reader->lowerer.diag = search->diag;
        if (extent_of(shapes->items[i].study) > extent_of(shapes->items[largest].study))
            largest = i;
    }
    pass_on_messages(search->diag, &search->messages[largest]);
    const ModelShape whole = shapes->items[largest];
    if (!has_all_checks(whole.study, shapes, search->diag)) return NULL;
    const double *parameters = search->parameters[largest];
    shapes->items[largest] = shapes->items[0];
    search->parameters[largest] = search->parameters[0];
    shapes->items[0] = whole;
    search->parameters[0] = parameters;
    Arena *arena = &whole.study->arena;
    ModelShapes *kept = arena_copy(arena, shapes, 1, sizeof *shapes);
    kept->axes = arena_copy(arena, shapes->axes, (size_t)shapes->axis_count, sizeof(int));
    kept->items = arena_copy(arena, shapes->items, (size_t)shapes->count, sizeof(ModelShape));
    if (shapes->count > 1 && !join_shapes(kept, search->parameters)) return NULL;
    if (shapes->count > 1) whole.study->shapes = kept;
    for (int i = 0; i < shapes->count; i++) {
        shapes->items[i].study = NULL;
    }
    return whole.study;
}

Study *read_shapes(ShapeReader read, void *context, Diagnostics *diag) {
    Diagnostics first = {0};
    Study *study = read(context, (NameMap){0}, &first);
    ShapeSearch search = {read, context, diag, .survey = study};
    const int axis = axis_to_pin(&search, study);
    if (axis < 0 && !study->reader->counts.is_stale) {
        pass_on_messages(diag, &first);
        diag_free(&first);
        study->reader->lowerer.diag = diag;
        if (!study->reader->lowerer.failed && has_all_checks(study, NULL, diag)) return study;
        study_free(study);
        return NULL;
    }
    diag_free(&first);
    search.shapes.items = ARENA_NEW(&search.arena, ModelShape, MAX_SHAPES);
    search.parameters = ARENA_NEW(&search.arena, const double *, MAX_SHAPES);
    search.messages = ARENA_NEW(&search.arena, Diagnostics, MAX_SHAPES);
    Study *whole = read_all(&search, axis) ? keep_shapes(&search) : NULL;
    forget_shapes(&search);
    arena_free(&search.arena);
    study_free(study);
    return whole;
}
