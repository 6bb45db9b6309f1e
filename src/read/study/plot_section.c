#include "read/study/plot_section.h"

#include "read/formula/internal.h"
#include "study/plot.h"

#include <math.h>
#include <string.h>

// Beyond these a picture is a tangle.
enum { MOST_SHOWN = 6, MOST_RUNS = 4, MOST_POSES = 100, MOST_CORNERS = 64, DEFAULT_POSES = 12 };

static bool is_call(const Tree *tree, const char *name) {
    return tree->kind == TREE_CALL && strcmp(tree->name, name) == 0;
}

// A list's items, or a lone item as a list of one.
static int item_count(const Tree *tree) {
    if (!tree) return 0;
    return tree->kind == TREE_LIST ? tree->count : 1;
}

static const Tree *item_at(const Tree *tree, int index) {
    return tree->kind == TREE_LIST ? tree->items[index] : tree;
}

// A parameter that is not varied gives VARIABLE_NONE, since --set may have fixed it.
static Variable find_variable(Reader *reader, const char *name, Span span) {
    const Study *study = reader->study;
    Spelling spelling = {.typed = name};
    for (int a = 0; a < study->axis_count; a++) {
        if (strcmp(study->axes[a].name, name) == 0) return a;
        spelling_offer(&spelling, study->axes[a].name);
    }
    for (int m = 0; m < study->measure_count; m++) {
        if (strcmp(study->measures[m].name, name) == 0) return study->axis_count + m;
        spelling_offer(&spelling, study->measures[m].name);
    }
    const Symbol *symbol = names_find(&reader->lowerer.values, name);
    if (!symbol || symbol->kind != SYMBOL_PARAMETER) {
        lower_error(&reader->lowerer, span, "'%s' is neither a measure nor a swept parameter%s",
                    name,
                    symbol ? "; motion(...) draws a formula against time"
                           : spelling_hint(reader->lowerer.arena, &spelling));
    }
    return VARIABLE_NONE;
}

static Variable read_variable(Reader *reader, const Tree *tree, bool allow_endings) {
    if (!tree) return VARIABLE_NONE;
    if (allow_endings && tree_is_name(tree, "outcome")) return VARIABLE_OUTCOME;
    if (allow_endings && tree_is_name(tree, "status")) return VARIABLE_STATUS;
    if (tree->kind == TREE_NAME) return find_variable(reader, tree->name, tree->span);
    lower_error(&reader->lowerer, tree->span,
                "name a measure or a swept parameter here; give a formula a name in [measure]");
    return VARIABLE_NONE;
}

static int read_count(Reader *reader, const Tree *tree, double most) {
    const double count = lower_constant(&reader->lowerer, tree);
    if (count >= 1 && count <= most && count == floor(count)) return (int)count;
    lower_error(&reader->lowerer, tree->span, "this must be a whole number from 1 to %.0f", most);
    return 1;
}

static const double *read_targets(Reader *reader, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    const Study *study = reader->study;
    double *targets = ARENA_NEW(lowerer->arena, double, study->axis_count);
    for (int a = 0; a < study->axis_count; a++) {
        targets[a] = NAN;
    }
    for (int i = 0; i < call->count; i++) {
        const Tree *item = call->items[i];
        const Variable axis = item->keyword ? find_variable(reader, item->keyword, item->span) : 0;
        if (!item->keyword || axis >= study->axis_count) {
            lower_error(lowerer, item->span, "write nearest(PARAMETER = VALUE, ...)");
        }
        if (lowerer->failed || axis == VARIABLE_NONE) continue;
        const Unit *unit = &study->axes[axis].unit;
        const Value declared = *unit->text ? value_in_unit(EXPR_ZERO, unit) : (Value){0};
        const Value given = lower_given(lowerer, &(Scope){.realm = REALM_PARAMETERS}, item,
                                        declared, item->keyword);
        if (!expr_is_const(lowerer->graph, given.id)) {
            lower_error(lowerer, item->span, "this must be the same in every run");
        }
        targets[axis] = unit_from_si(unit, lowerer->graph->nodes[given.id].value);
    }
    return targets;
}

// choice = NUMBER | nearest(NAME = VALUE, ...) | highest(NAME) | lowest(NAME) | typical(OUTCOME)
static RunChoice read_choice(Reader *reader, const Tree *tree) {
    if (!tree) return (RunChoice){0};
    if (tree->kind == TREE_NUMBER) {
        return (RunChoice){CHOICE_NUMBER, .run = (uint64_t)read_count(reader, tree, INT32_MAX)};
    }
    if (is_call(tree, "nearest")) {
        return (RunChoice){CHOICE_NEAREST, .targets = read_targets(reader, tree)};
    }
    if ((is_call(tree, "highest") || is_call(tree, "lowest")) && tree->count == 1) {
        return (RunChoice){is_call(tree, "highest") ? CHOICE_HIGHEST : CHOICE_LOWEST,
                           .variable = read_variable(reader, tree->items[0], false)};
    }
    if (is_call(tree, "typical") && tree->count == 1) {
        const Tree *outcome = tree->items[0];
        return (RunChoice){CHOICE_TYPICAL,
                           .outcome = tree_is_name(outcome, "end")
                                          ? -1
                                          : lower_need_event(&reader->lowerer, outcome)};
    }
    lower_error(&reader->lowerer, tree->span,
                "choose a run by its number, or by nearest(PARAMETER = VALUE), highest(MEASURE), "
                "lowest(MEASURE) or typical(OUTCOME)");
    return (RunChoice){0};
}

static void read_results(Reader *reader, Plot *plot, const Tree *call, const Key *key) {
    Lowerer *lowerer = &reader->lowerer;
    const bool is_map = plot->kind == PLOT_MAP;
    const Tree *against = tree_keyword(call, "against"), *by = tree_keyword(call, "by");
    if (key->unit) {
        lower_error(lowerer, key->span,
                    "a measure is drawn in its own unit: give that in [measure]");
    }
    if (!against || (is_map && !by)) {
        lower_error(lowerer, call->span, "%s needs 'against = NAME'%s", call->name,
                    is_map ? " and 'by = NAME', for its two sides" : "");
    }
    for (int i = 0; i < tree_positional_count(call); i++) {
        const Variable shown = read_variable(reader, call->items[i], is_map);
        if (shown != VARIABLE_NONE)
            *ARENA_PUSH(lowerer->arena, plot->shown, plot->shown_count) = shown;
    }
    plot->against = read_variable(reader, against, false);
    plot->by = read_variable(reader, by, !is_map);
    if (by && plot->by == plot->against && plot->by != VARIABLE_NONE) {
        lower_error(lowerer, by->span, "'by' and 'against' must differ");
    }
    plot->through = read_choice(reader, tree_keyword(call, "through"));
}

// The plot's unit is for those of its signals that it fits. Gives whether it fits this one.
static bool add_signal(Reader *reader, Plot *plot, const Tree *tree, const Unit *unit) {
    Signal signal = reader_signal(reader, tree);
    const bool fits =
        unit && (!*signal.unit.text || dimension_equal(signal.unit.dimension, unit->dimension));
    if (fits) signal.unit = *unit;
    *ARENA_PUSH(reader->lowerer.arena, plot->signals, plot->signal_count) = signal;
    return fits;
}

static PlotLimit read_limit(Reader *reader, const Tree *tree) {
    Lowerer *lowerer = &reader->lowerer;
    if (!tree) return (PlotLimit){-1, EXPR_NONE};
    if (tree->kind == TREE_NAME && names_find(&lowerer->events, tree->name)) {
        return (PlotLimit){lower_need_event(lowerer, tree), EXPR_NONE};
    }
    return (PlotLimit){-1, lower_in(lowerer, REALM_RESULTS, tree).id};
}

static void read_backdrop(Reader *reader, Plot *plot, const Tree *tree) {
    Lowerer *lowerer = &reader->lowerer;
    Symbol *symbol = tree->kind == TREE_NAME ? names_find(&lowerer->functions, tree->name) : NULL;
    if (!symbol || symbol->kind != SYMBOL_TABLE) {
        lower_error(lowerer, tree->span, "a backdrop is the name of an entry of [tables]");
        return;
    }
    const Table *table = table_of(lowerer, symbol, tree->span);
    if (table && table->argument_count > 1)
        lower_error(lowerer, tree->span, "a backdrop is a table of one argument");
    if (!table || lowerer->failed) return;
    plot->backdrop = (Backdrop){table->name, table->cells[0], table->cells[table->value_column],
                                table->row_count};
}

// shape = line(x, y, x, y, ...) | circle(x, y, radius)
static void read_shape(Reader *reader, Plot *plot, const Tree *tree) {
    const bool is_circle = is_call(tree, "circle") && tree->count == 3;
    const bool is_line = is_call(tree, "line") && tree->count >= 4 && tree->count % 2 == 0 &&
                         tree->count <= 2 * MOST_CORNERS;
    if (!(is_circle || is_line) || tree_positional_count(tree) < tree->count) {
        lower_error(&reader->lowerer, tree->span,
                    "a pose is made of circle(x, y, radius) and line(x1, y1, x2, y2, ...)");
        return;
    }
    *ARENA_PUSH(reader->lowerer.arena, plot->shapes, plot->shape_count) =
        (Shape){is_circle, plot->signal_count, tree->count};
    for (int i = 0; i < tree->count; i++) {
        add_signal(reader, plot, tree->items[i], NULL);
    }
}

// What motions and paths have in common, after their curves.
static void read_scene(Reader *reader, Plot *plot, const Tree *call) {
    const Tree *runs = tree_keyword(call, "runs"), *backdrop = tree_keyword(call, "backdrop");
    if (item_count(runs) > MOST_RUNS) {
        lower_error(&reader->lowerer, runs->span, "a plot has room for %d runs", MOST_RUNS);
    }
    for (int i = 0; i < item_count(runs); i++) {
        const RunChoice choice = read_choice(reader, item_at(runs, i));
        *ARENA_PUSH(reader->lowerer.arena, plot->runs, plot->run_count) = choice;
    }
    plot->from = read_limit(reader, tree_keyword(call, "from"));
    plot->until = read_limit(reader, tree_keyword(call, "until"));
    if (backdrop) read_backdrop(reader, plot, backdrop);
}

static void need_fit(Reader *reader, const Key *key, bool fits) {
    if (!key->unit || fits) return;
    lower_error(&reader->lowerer, key->span, "nothing in this plot can be shown in %s",
                key->unit->text);
}

static void read_motion(Reader *reader, Plot *plot, const Tree *call, const Key *key) {
    Lowerer *lowerer = &reader->lowerer;
    bool fits = false;
    plot->curve_count = tree_positional_count(call);
    for (int i = 0; i < plot->curve_count; i++) {
        fits |= add_signal(reader, plot, call->items[i], key->unit);
    }
    const Tree *against = tree_keyword(call, "against");
    plot->against_time = !against || tree_is_name(against, "t");
    if (plot->against_time) {
        *ARENA_PUSH(lowerer->arena, plot->signals, plot->signal_count) =
            (Signal){"t", lowerer->has_units ? UNIT_SECOND : UNIT_NONE,
                     expr_leaf(lowerer->graph, OP_TIME, 0), 0};
    } else {
        fits |= add_signal(reader, plot, against, key->unit);
    }
    need_fit(reader, key, fits);
    read_scene(reader, plot, call);
}

static void read_path(Reader *reader, Plot *plot, const Tree *call, const Key *key) {
    plot->curve_count = 1;
    need_fit(reader, key, add_signal(reader, plot, call->items[1], key->unit));
    // True shape needs one unit for both.
    const Unit unit = plot->signals[0].unit;
    if (!add_signal(reader, plot, call->items[0], &unit) && *unit.text) {
        lower_error(&reader->lowerer, call->span,
                    "a path's x and y must have one dimension; write motion(y, against = x)");
    }
    const Tree *pose = tree_keyword(call, "pose"), *poses = tree_keyword(call, "poses");
    for (int i = 0; i < item_count(pose); i++) {
        read_shape(reader, plot, item_at(pose, i));
    }
    plot->pose_count = poses ? read_count(reader, poses, MOST_POSES) : DEFAULT_POSES;
    read_scene(reader, plot, call);
}

typedef struct PlotFunction {
    const char *name;
    int least, most;
    const char *const *keywords;
    const char *usage;
    void (*read)(Reader *reader, Plot *plot, const Tree *call, const Key *key);
} PlotFunction;

static const char *const RESULT_KEYS[] = {"against", "by", "through", NULL};
static const char *const MOTION_KEYS[] = {"against", "runs", "from", "until", "backdrop", NULL};
static const char *const PATH_KEYS[] = {"runs", "from", "until", "backdrop", "pose", "poses", NULL};

static const PlotFunction PLOT_FUNCTIONS[] = {
    [PLOT_CURVES] = {"curves", 1, MOST_SHOWN, RESULT_KEYS, "curves(T, against = theta0, by = L)",
                     read_results},
    [PLOT_MAP] = {"map", 1, 1, RESULT_KEYS, "map(T, against = theta0, by = L)", read_results},
    [PLOT_MOTION] = {"motion", 1, MOST_SHOWN, MOTION_KEYS, "motion(x, x')", read_motion},
    [PLOT_PATH] = {"path", 2, 2, PATH_KEYS, "path(x, y)", read_path},
};

static void read_plot(Reader *reader, const Entry *entry) {
    Lowerer *lowerer = &reader->lowerer;
    const Key key = lower_key(lowerer, entry->key, KEY_UNIT);
    const Tree *call = lower_parse(lowerer, entry->value, UNITS_BRACKETED);
    if (lowerer->failed || tree_is_name(call, "none")) return;
    Spelling spelling = {.typed = call->kind == TREE_CALL ? call->name : ""};
    for (PlotKind kind = PLOT_CURVES; kind <= PLOT_PATH; kind++) {
        const PlotFunction *function = &PLOT_FUNCTIONS[kind];
        spelling_offer(&spelling, function->name);
        if (!is_call(call, function->name)) continue;
        if (!lower_check_call(lowerer, call, function->least, function->most, function->keywords,
                              function->usage)) {
            return;
        }
        Study *study = reader->study;
        Plot *plot = ARENA_PUSH(lowerer->arena, study->plots, study->plot_count);
        *plot = (Plot){key.name, *entry->comment ? entry->comment : key.name, .kind = kind};
        function->read(reader, plot, call, &key);
        return;
    }
    lower_error(lowerer, call->span,
                "a plot is curves(...), map(...), motion(...), path(...) or none%s",
                spelling_hint(lowerer->arena, &spelling));
}

// Its dimension makes the rate of an angle 1/s, which would be read as a frequency.
static Unit shown_unit(const Model *model, const State *state) {
    if (strcmp(state->unit.text, "1/s") != 0) return state->unit;
    for (const State *angle = model->states; angle < model->states + model->state_count; angle++) {
        const size_t length = strlen(angle->name);
        if (angle->unit.turning == TURNING_ANGLE &&
            strncmp(state->name, angle->name, length) == 0 &&
            strcmp(state->name + length, "'") == 0) {
            return UNIT_RADIAN_PER_SECOND;
        }
    }
    return state->unit;
}

void read_plots(Reader *reader, Entries entries) {
    Lowerer *lowerer = &reader->lowerer;
    Study *study = reader->study;
    reader->for_traces = true;
    for (int i = 0; i < entries.count && !lowerer->failed; i++) {
        read_plot(reader, &entries.items[i]);
    }
    reader->for_traces = false;
    study->has_units = lowerer->has_units;
    study->state_signals = ARENA_NEW(lowerer->arena, Signal, study->model->state_count);
    for (int s = 0; s < study->model->state_count; s++) {
        const State *state = &study->model->states[s];
        study->state_signals[s] = (Signal){state->name, shown_unit(study->model, state),
                                           expr_leaf(lowerer->graph, OP_STATE, s), 0};
    }
}
