// [study]
#include "read/formula/quantity.h"
#include "read/study/stages.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const KEYS[] = {
    "title",    "model",       "start",     "stop",  "method",     "rtol",       "atol",
    "max_step", "step",        "max_steps", "cases", "parameters", "samples",    "sampling",
    "seed",     "sensitivity", "audit",     "units", "interface",  "time_limit", NULL};
static const char PREFIX[] = "study.";
enum { PREFIX_LENGTH = sizeof PREFIX - 1 };

// The setting that a --set gives, or NULL if it gives a parameter.
static Entry *setting_of(Reader *reader, const char *set) {
    Arena *arena = reader->lowerer.arena;
    if (strncasecmp(set, PREFIX, PREFIX_LENGTH) != 0) return NULL;
    Entry *entry = ARENA_NEW(arena, Entry, 1);
    if (!entry_split(arena, span_of_text(arena, "--set", set), entry)) return NULL;
    entry->name += PREFIX_LENGTH;
    for (int i = 0; KEYS[i]; i++) {
        if (strcasecmp(entry->name, KEYS[i]) == 0) entry->name = KEYS[i];
    }
    if (strcmp(entry->name, "title") == 0) entry->value.length = strlen(set) - entry->value.offset;
    return entry;
}

bool is_setting_key(const char *name) {
    return names_index(KEYS, name) >= 0;
}

const Entry *setting_override(Reader *reader, const char *key) {
    for (int i = reader->overrides.set_count - 1; i >= 0; i--) {
        const Entry *entry = setting_of(reader, reader->overrides.sets[i]);
        if (entry && strcmp(entry->name, key) == 0) return entry;
    }
    return NULL;
}

void gather_settings(Reader *reader) {
    static const char *const UNITS[] = {"warn", "strict", NULL};
    Arena *arena = reader->lowerer.arena;
    Entries *settings = &reader->settings;
    const Entries given = reader_entries(reader, "study");
    for (int i = reader->overrides.set_count - 1; i >= 0; i--) {
        const Entry *entry = setting_of(reader, reader->overrides.sets[i]);
        if (entry && !entries_find(*settings, entry->name))
            *ARENA_PUSH(arena, settings->items, settings->count) = *entry;
    }
    reader_check_keys(reader, given, KEYS);
    reader_check_keys(reader, *settings, KEYS);
    for (int i = 0; i < given.count && !reader->lowerer.failed; i++) {
        if (!entries_find(*settings, given.items[i].name))
            *ARENA_PUSH(arena, settings->items, settings->count) = given.items[i];
    }
    const Entry *stop = entries_find(*settings, "stop");
    reader->lowerer.stop_has_unit =
        stop && lower_parse(&reader->lowerer, stop->value, UNITS_LOOSE)->unit;
    const Entry *units = entries_find(*settings, "units");
    reader->lowerer.strict_units = units && reader_choice(reader, units, UNITS) == 1;
}

typedef enum SignRule { ANY_FINITE, NOT_NEGATIVE, POSITIVE } SignRule;

static ExprId read_formula(Reader *reader, const char *key, ExprId otherwise, Value kind,
                           SignRule bound) {
    static const char *const WANTED[] = {"a finite number", "zero or more", "above zero"};
    Lowerer *lowerer = &reader->lowerer;
    Graph *graph = lowerer->graph;
    const Entry *entry = entries_find(reader->settings, key);
    if (!entry) return otherwise;
    if (otherwise == EXPR_NONE && strcasecmp(span_text(lowerer->arena, entry->value), "none") == 0)
        return EXPR_NONE;
    const Tree *tree = lower_parse(lowerer, entry->value, UNITS_LOOSE);
    const ExprId id = lower_given(lowerer, &(Scope){.realm = REALM_PARAMETERS}, tree, kind, key).id;
    const Node node = graph->nodes[id];
    if (node.op == OP_CONST) {
        const bool fits =
            bound == POSITIVE ? node.value > 0 : bound == ANY_FINITE || node.value >= 0;
        if (!isfinite(node.value) || !fits)
            lower_error(lowerer, entry->value, "%s must be %s", key,
                        WANTED[isfinite(node.value) ? bound : ANY_FINITE]);
    } else if (bound != ANY_FINITE) {
        *ARENA_PUSH(lowerer->arena, reader->study->ranges, reader->study->range_count) =
            (ValidRange){
                expr_binary(graph, bound == POSITIVE ? OP_LESS : OP_LESS_EQUAL, EXPR_ZERO, id),
                arena_printf(lowerer->arena, "%s is %s", key, WANTED[bound]), entry->value};
    }
    return id;
}

static double read_count(Reader *reader, const char *key, double otherwise, double least,
                         double most) {
    const Entry *entry = entries_find(reader->settings, key);
    if (!entry) return otherwise;
    const double count = reader_number(reader, entry);
    if (count >= least && count <= most && count == floor(count)) return count;
    lower_error(&reader->lowerer, entry->value, "%s must be a whole number from %.0f to %.0f", key,
                least, most);
    return otherwise;
}

// All 64 bits of a seed count, which a double could not hold.
static uint64_t read_seed(Reader *reader) {
    const Entry *entry = entries_find(reader->settings, "seed");
    const char *text = entry ? span_text(reader->lowerer.arena, entry->value) : "0";
    if (text[0] != '\0' && strspn(text, "0123456789") == strlen(text)) {
        errno = 0;
        const uint64_t seed = strtoull(text, NULL, 10);
        if (errno == 0) return seed;
    }
    return (uint64_t)read_count(reader, "seed", 0, 0, 0x1p53);
}

static void check_span_of_time(Reader *reader) {
    Lowerer *lowerer = &reader->lowerer;
    const SolverSettings *solver = &reader->study->solver;
    const Entry *stop = entries_find(reader->settings, "stop");
    if (stop) {
        if (expr_binary(lowerer->graph, OP_LESS, solver->stop, solver->start) == EXPR_ONE) {
            lower_error(lowerer, stop->value, "stop lies before start; time only runs forwards");
        }
    } else if (!reader->overrides.stop_optional && !reader->experiment) {
        Span place = {0};
        for (int i = 0; i < reader->document.count; i++) {
            if (strcmp(reader->document.sections[i].name, "study") == 0)
                place = reader->document.sections[i].span;
        }
        lower_error(lowerer, place,
                    "%s has no 'stop'; say when a run ends, as in [study] stop = 10 s",
                    reader->study->path);
    }
}

static void read_solver(Reader *reader) {
    Lowerer *lowerer = &reader->lowerer;
    SolverSettings *solver = &reader->study->solver;
    const Value time = value_in_unit(EXPR_ZERO, &UNIT_SECOND);
    const Entry *method = entries_find(reader->settings, "method");
    solver->method = method ? span_unquoted(lowerer->arena, method->value) : "auto";
    solver->method_span = method ? method->value : (Span){0};
    solver->start = read_formula(reader, "start", EXPR_ZERO, time, ANY_FINITE);
    solver->stop = read_formula(reader, "stop", solver->start, time, ANY_FINITE);
    if (reader->experiment && !entries_find(reader->settings, "stop"))
        solver->stop = reader->end_of_data;
    solver->rtol = read_formula(reader, "rtol", expr_const(lowerer->graph, 1e-8),
                                value_pure(EXPR_ZERO), NOT_NEGATIVE);
    solver->atol =
        read_formula(reader, "atol", expr_const(lowerer->graph, 1e-10), (Value){0}, NOT_NEGATIVE);
    solver->max_step = read_formula(reader, "max_step", EXPR_NONE, time, POSITIVE);
    solver->step = read_formula(reader, "step", EXPR_NONE, time, POSITIVE);
    solver->max_steps = read_count(reader, "max_steps", 0, 1, 1e15);
    solver->tolerance_scale = solver->step_scale = 1;
    const Entry *rtol = entries_find(reader->settings, "rtol");
    if (rtol && solver->rtol == EXPR_ZERO && solver->atol == EXPR_ZERO) {
        lower_error(lowerer, rtol->value, "rtol and atol cannot both be zero");
    }
    if (rtol && expr_binary(lowerer->graph, OP_LESS, solver->rtol, EXPR_ONE) == EXPR_ZERO) {
        lower_error(lowerer, rtol->value, "rtol must be below 1, as in 1e-8");
    }
    check_span_of_time(reader);
}

static const char *read_title(Reader *reader) {
    const Entry *entry = entries_find(reader->settings, "title");
    if (!entry || entry->value.length == 0) return reader->study->name;
    const char *text = entry->value.source->text + entry->value.offset;
    char *title = ARENA_NEW(reader->lowerer.arena, char, entry->value.length + 1);
    for (size_t at = 0, length = 0; at < entry->value.length; at++) {
        title[length++] = (char)(text[at] == '\n' ? ' ' : text[at]);
        if (text[at] == '\n') at += strspn(text + at + 1, " \t\n");
    }
    return title;
}

void read_settings(Reader *reader) {
    static const char *const SAMPLINGS[] = {"sobol", "lhs", "random", NULL};
    Study *study = reader->study;
    study->title = read_title(reader);
    read_solver(reader);
    study->samples = (size_t)read_count(reader, "samples", 1024, 1, 1e9);
    study->seed = reader->lowerer.seed = read_seed(reader);
    reader->lowerer.start = study->solver.start;
    const Entry *audit = entries_find(reader->settings, "audit");
    const bool no_audit =
        audit && strcasecmp(span_text(reader->lowerer.arena, audit->value), "no") == 0;
    study->audit = no_audit ? 0 : (long)read_count(reader, "audit", -1, 0, 1e9);
    const Entry *sampling = entries_find(reader->settings, "sampling");
    if (sampling) study->sampling = (Sampling)reader_choice(reader, sampling, SAMPLINGS);
    const Entry *sensitivity = entries_find(reader->settings, "sensitivity");
    study->sensitivity = sensitivity && reader_yes_or_no(reader, sensitivity);
}
