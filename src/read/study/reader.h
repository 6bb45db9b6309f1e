// What section handlers and measure functions use to turn text into a study.
// Errors go through lower_error(&reader->lowerer, ...); see model/lower.h.
#ifndef SWEEP_READ_STUDY_READER_H
#define SWEEP_READ_STUDY_READER_H

#include "read/expand/expand.h"
#include "study/study.h"

typedef struct Window {
    Moment from, until;
} Window;

// Lives in the study's arena, as long as the study does.
typedef struct Reader {
    Lowerer lowerer; // has the arena, the graph, the model and the diagnostics
    Study *study;
    Document document; // the model's sections, then the study's
    const struct ModelTrees *trees;
    Files files;
    Counts counts;
    Overrides overrides;
    const char **bare_columns; // of the cases: without a unit, though their parameters have one
    int bare_column_count;
    const Study *narrow;   // if this is a widened study, the one as it was first read
    Entries given_outside; // the parameters of the sheet, and then those of --set
    int sheet_row_count;
    Entries settings; // [study], with --set applied and names in lower case

    // Set by linear(x): the study's model with more states after its own. A signal that uses one of
    // those is given a pass with this model.
    Model *linear_model;
    bool for_traces; // set while lowering what only a plot or a trace needs

    const char *owner; // of the reducers being added, outside a measure: "check 'energy'"
    Check comparison;  // the sides and the margin of the last close() or conserved()

    int *result_passes; // the pass that fills each result; -1 if it is known before the first
    NameMap shared_reducers;
    NameMap conditions;       // the events that stand for them, by node
    Window *integral_windows; // beside lowerer.integrands
    int integral_count;
    const Tree **objectives, **wheres; // by axis, until the measures are known

    int experiment_number; // from 1, if the study is read for one entry of [data] alone
    struct ExperimentText *experiment;
    ExprId end_of_data;
} Reader;

// A row of the table in sections.c. Handlers run in its order, after the model has been built, and
// also when their section is absent.
typedef struct SectionKind {
    const char *name;
    void (*read)(Reader *reader, Entries entries);
} SectionKind;

// A row of the table in measure_functions.c. The call's arguments have been counted and its
// keywords checked. `scope` is that of the call: REALM_RESULTS, or REALM_SIGNAL inside another.
typedef struct MeasureFunction {
    const char *name;
    int least, most;             // arguments without a keyword
    const char *const *keywords; // ends in NULL; may be NULL
    const char *usage;
    Value (*lower)(Reader *reader, const Scope *scope, const Tree *call);
} MeasureFunction;

// The entries of a section, with the study's in place of the model's. Refuses duplicates.
Entries reader_entries(Reader *reader, const char *section);
// Refuses entries whose names are not among `keys`, which ends in NULL.
void reader_check_keys(Reader *reader, Entries entries, const char *const *keys);
// The place of the entry's value among `words`, in any case; 0 after an error.
int reader_choice(Reader *reader, const Entry *entry, const char *const *words);
bool reader_yes_or_no(Reader *reader, const Entry *entry);
// A number that is the same in every run.
double reader_number(Reader *reader, const Entry *entry);
// The path that the entry gives, relative to the file that states it.
const char *reader_path(Reader *reader, const Entry *entry);
// Notes a file that results depend on.
void reader_add_file(Reader *reader, const char *path, uint64_t hash);

// The first of `count` new results that are known before any pass, as linear analysis's are.
int reader_new_results(Reader *reader, int count);
// Adds a reducer to the first pass that can hold it, or finds an equal one. Fills in its pass,
// result and owner, and gives the result.
int reader_add_reducer(Reader *reader, ReducerKind kind, ExprId signal, int event, Window window);
// The INTEGRAL leaf for a running integral, to use in a signal.
ExprId reader_running_integral(Reader *reader, ExprId signal, Window window);
Window window_whole_run(void);

// Lowers the argument of a measure function: any formula of the motion and of results.
Value reader_lower_signal(Reader *reader, const Scope *scope, const Tree *tree);
// A formula to trace, named as it was written, with a pass in which it is valid.
Signal reader_signal(Reader *reader, const Tree *tree);

// The window that a call's `from` and `until` give.
Window reader_window(Reader *reader, const Scope *scope, const Tree *call);

// Adds the signals in a list such as "x, x', energy" to a loaded study. Call it before
// solver_new(), since it may add passes. NULL after an error.
Signal *study_add_signals(Study *study, const char *origin, const char *list, int *count,
                          Diagnostics *diag);

#endif
