#include "read/study/plot_section.h"

#include "read/formula/internal.h"
#include "read/formula/quantity.h"
#include "read/study/linear_functions.h"
#include "read/study/plot_arguments.h"

#include <string.h>

// Beyond these a picture is a tangle.
enum { MOST_SHOWN = 6, MOST_RUNS = 4, MOST_POSES = 100, MOST_CORNERS = 64, DEFAULT_POSES = 12 };

// A list's items, or a lone item as a list of one.
static int item_count(const Tree *tree) {
    if (!tree) return 0;
    return tree->kind == TREE_LIST ? tree->count : 1;
}

static const Tree *item_at(const Tree *tree, int index) {
    return tree->kind == TREE_LIST ? tree->items[index] : tree;
}

static void refuse_unit(Reader *reader, const Key *key) {
    if (!key->unit) return;
    lower_error(&reader->lowerer, key->span,
                "a measure is drawn in its own unit: give that in [measure]");
}

static void read_results(Reader *reader, Plot *plot, const Tree *call, const Key *key) {
    Lowerer *lowerer = &reader->lowerer;
    const bool is_map = plot->kind == PLOT_MAP;
    const Tree *against = tree_keyword(call, "against"), *by = tree_keyword(call, "by");
    refuse_unit(reader, key);
    if (!against || (is_map && !by)) {
        lower_error(lowerer, call->span, "%s needs 'against = NAME'%s", call->name,
                    is_map ? " and 'by = NAME', for its two sides" : "");
    }
    for (int i = 0; i < tree_positional_count(call); i++) {
        const Variable shown = read_plot_variable(reader, call->items[i], is_map);
        if (shown != VARIABLE_NONE)
            *ARENA_PUSH(lowerer->arena, plot->shown, plot->shown_count) = shown;
    }
    plot->against = read_plot_variable(reader, against, false);
    plot->by = read_plot_variable(reader, by, !is_map);
    if (by && plot->by == plot->against && plot->by != VARIABLE_NONE) {
        lower_error(lowerer, by->span, "'by' and 'against' must differ");
    }
    plot->through = read_run_choice(reader, tree_keyword(call, "through"));
}

// aim = NAME | lowest(NAME) | highest(NAME)
static void read_pareto(Reader *reader, Plot *plot, const Tree *call, const Key *key) {
    refuse_unit(reader, key);
    for (int i = 0; i < 2; i++) {
        const Tree *aim = call->items[i];
        plot->higher_is_better[i] = tree_calls(aim, "highest");
        if ((tree_calls(aim, "highest") || tree_calls(aim, "lowest")) && aim->count == 1) {
            aim = aim->items[0];
        } else if (aim->kind != TREE_NAME) {
            lower_error(&reader->lowerer, aim->span,
                        "name a measure or a swept parameter that should be low, or write "
                        "highest(NAME) for one that should be high");
        }
        const Variable shown = read_plot_variable(reader, aim, false);
        if (shown != VARIABLE_NONE)
            *ARENA_PUSH(reader->lowerer.arena, plot->shown, plot->shown_count) = shown;
    }
    if (plot->shown_count == 2 && plot->shown[0] == plot->shown[1])
        lower_error(&reader->lowerer, call->span, "a Pareto front needs two different aims");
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

// The plot's unit is for those of its signals that it fits. Gives whether it fits this one.
static bool add_signal(Reader *reader, Plot *plot, const Tree *tree, const Unit *unit) {
    Signal signal = reader_signal(reader, tree);
    const Model *model = reader->study->model;
    const Node node = reader->lowerer.graph->nodes[signal.value];
    if (node.op == OP_STATE && node.index < model->state_count &&
        strcmp(signal.unit.text, "1/s") == 0)
        signal.unit = shown_unit(model, &model->states[node.index]);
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
    const bool is_circle = tree_calls(tree, "circle") && tree->count == 3;
    const bool is_line = tree_calls(tree, "line") && tree->count >= 4 && tree->count % 2 == 0 &&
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

// What all plots of the motion have in common, after their curves.
static void read_scene(Reader *reader, Plot *plot, const Tree *call) {
    const Tree *runs = tree_keyword(call, "runs"), *backdrop = tree_keyword(call, "backdrop");
    if (item_count(runs) > MOST_RUNS) {
        lower_error(&reader->lowerer, runs->span, "a plot has room for %d runs", MOST_RUNS);
    }
    for (int i = 0; i < item_count(runs); i++) {
        const RunChoice choice = read_run_choice(reader, item_at(runs, i));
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

// Signals against a formula, or against time if there is none.
static void read_signals(Reader *reader, Plot *plot, Tree *const *shown, int count,
                         const Tree *against, const Key *key) {
    Lowerer *lowerer = &reader->lowerer;
    bool fits = false;
    plot->curve_count = count;
    for (int i = 0; i < count; i++) {
        fits |= add_signal(reader, plot, shown[i], key->unit);
    }
    plot->against_time = !against || tree_is_name(against, "t");
    if (plot->against_time) {
        *ARENA_PUSH(lowerer->arena, plot->signals, plot->signal_count) =
            (Signal){"t", lowerer->has_units ? UNIT_SECOND : UNIT_NONE,
                     expr_leaf(lowerer->graph, OP_TIME, 0), 0};
    } else {
        fits |= add_signal(reader, plot, against, key->unit);
    }
    need_fit(reader, key, fits);
}

static void read_motion(Reader *reader, Plot *plot, const Tree *call, const Key *key) {
    read_signals(reader, plot, call->items, tree_positional_count(call),
                 tree_keyword(call, "against"), key);
    read_scene(reader, plot, call);
}

static Variable axis_named_by(const Study *study, const Tree *tree) {
    for (int a = 0; tree && a < study->axis_count; a++) {
        if (tree_is_name(tree, study->axes[a].name)) return a;
    }
    return VARIABLE_NONE;
}

static void read_points(Reader *reader, Plot *plot, const Tree *call, const Key *key) {
    Lowerer *lowerer = &reader->lowerer;
    const Tree *at = tree_keyword(call, "at"), *against = tree_keyword(call, "against");
    const bool is_pair = tree_positional_count(call) == 2;
    if (!at) {
        lower_error(lowerer, call->span,
                    "points needs 'at = EVENT', at whose firings it takes them");
        return;
    }
    if (is_pair && against) {
        lower_error(lowerer, against->span,
                    "points(x, y) is y against x already; write one of the two ways");
    }
    if (is_pair) against = call->items[0];
    plot->event = lower_need_event(lowerer, at);
    plot->against = axis_named_by(reader->study, against);
    const bool along_axis = plot->against != VARIABLE_NONE;
    if (along_axis && tree_keyword(call, "runs")) {
        lower_error(
            lowerer, tree_keyword(call, "runs")->span,
            "against an axis, all runs along it are drawn; 'through = RUN' holds the others");
    }
    plot->through = read_run_choice(reader, tree_keyword(call, "through"));
    read_signals(reader, plot, call->items + is_pair, 1, along_axis ? NULL : against, key);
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
    plot->pose_count = poses ? read_plot_count(reader, poses, MOST_POSES) : DEFAULT_POSES;
    read_scene(reader, plot, call);
}

static void read_bode(Reader *reader, Plot *plot, const Tree *call, const Key *key) {
    Lowerer *lowerer = &reader->lowerer;
    need_fit(reader, key, false);
    linearize_for_plot(reader, call);
    const LinearChannel channel = read_channel(reader, &(Scope){0}, call);
    plot->output = channel.output;
    plot->input = channel.input;
    plot->channel_text = arena_printf(lowerer->arena, "From %s to %s",
                                      span_text(lowerer->arena, call->items[1]->span),
                                      span_text(lowerer->arena, call->items[0]->span));
    plot->gain_unit = value_unit(lowerer, (Value){.dimension = channel.dimension}).text;
    const Tree *margins = tree_keyword(call, "margins");
    if (margins && !tree_is_name(margins, "yes") && !tree_is_name(margins, "no"))
        lower_error(lowerer, margins->span, "write margins = yes or margins = no");
    // Only a pure number is the gain of a loop.
    plot->has_margins = margins ? tree_is_name(margins, "yes") : !*plot->gain_unit;
    read_scene(reader, plot, call);
}

static void read_poles(Reader *reader, Plot *plot, const Tree *call, const Key *key) {
    const Tree *against = tree_keyword(call, "against"), *count = tree_keyword(call, "count");
    need_fit(reader, key, false);
    linearize_for_plot(reader, call);
    if (!against) lower_error(&reader->lowerer, call->span, "poles needs 'against = NAME'");
    plot->against = read_plot_variable(reader, against, false);
    plot->through = read_run_choice(reader, tree_keyword(call, "through"));
    plot->pole_count = count ? read_plot_count(reader, count, MAX_STATES) : 0;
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
static const char *const SPECTRUM_KEYS[] = {"runs", "from", "until", NULL};
static const char *const POINTS_KEYS[] = {"at",   "against", "runs", "through",
                                          "from", "until",   NULL};
static const char *const BODE_KEYS[] = {"runs", "margins", NULL};
static const char *const POLES_KEYS[] = {"against", "through", "count", NULL};

static const PlotFunction PLOT_FUNCTIONS[PLOT_KIND_COUNT] = {
    [PLOT_CURVES] = {"curves", 1, MOST_SHOWN, RESULT_KEYS, "curves(T, against = theta0, by = L)",
                     read_results},
    [PLOT_MAP] = {"map", 1, 1, RESULT_KEYS, "map(T, against = theta0, by = L)", read_results},
    [PLOT_PARETO] = {"pareto", 2, 2, NULL, "pareto(mass, highest(range))", read_pareto},
    [PLOT_MOTION] = {"motion", 1, MOST_SHOWN, MOTION_KEYS, "motion(x, x')", read_motion},
    [PLOT_PATH] = {"path", 2, 2, PATH_KEYS, "path(x, y)", read_path},
    [PLOT_SPECTRUM] = {"spectrum", 1, MOST_SHOWN, SPECTRUM_KEYS, "spectrum(x)", read_motion},
    [PLOT_POINTS] = {"points", 1, 2, POINTS_KEYS, "points(x, x', at = EVENT)", read_points},
    [PLOT_BODE] = {"bode", 2, 2, BODE_KEYS, "bode(y, INPUT)", read_bode},
    [PLOT_POLES] = {"poles", 0, 0, POLES_KEYS, "poles(against = AXIS)", read_poles},
};

static void read_plot(Reader *reader, const Entry *entry) {
    Lowerer *lowerer = &reader->lowerer;
    const Key key = lower_key(lowerer, entry->key, KEY_UNIT);
    const Tree *call = lower_parse(lowerer, entry->value, UNITS_BRACKETED);
    if (lowerer->failed || tree_is_name(call, "none")) return;
    Spelling spelling = {.typed = call->kind == TREE_CALL ? call->name : ""};
    const char *known = "";
    for (PlotKind kind = 0; kind < PLOT_KIND_COUNT; kind++) {
        const PlotFunction *function = &PLOT_FUNCTIONS[kind];
        spelling_offer(&spelling, function->name);
        known =
            arena_printf(lowerer->arena, "%s%s%s(...)", known, kind ? ", " : "", function->name);
        if (!tree_calls(call, function->name)) continue;
        if (!lower_check_call(lowerer, call, function->least, function->most, function->keywords,
                              function->usage)) {
            return;
        }
        Study *study = reader->study;
        Plot *plot = ARENA_PUSH(lowerer->arena, study->plots, study->plot_count);
        *plot = (Plot){key.name, *entry->comment ? entry->comment : key.name, .kind = kind,
                       .against = VARIABLE_NONE, .by = VARIABLE_NONE};
        function->read(reader, plot, call, &key);
        return;
    }
    lower_error(lowerer, call->span, "a plot is %s or none%s", known,
                spelling_hint(lowerer->arena, &spelling));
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
    list_state_signals(study);
}

void list_state_signals(Study *study) {
    const Lowerer *lowerer = &study->reader->lowerer;
    study->state_signals = ARENA_NEW(lowerer->arena, Signal, study->model->state_count);
    for (int s = 0; s < study->model->state_count; s++) {
        const State *state = &study->model->states[s];
        study->state_signals[s] =
            (Signal){state->name, shown_unit(study->model, state),
                     expr_leaf(lowerer->graph, state->is_multiplier ? OP_RATE : OP_STATE, s), 0};
    }
}
