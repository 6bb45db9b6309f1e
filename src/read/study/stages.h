// The stages of reading a study, in the order in which they run.
#ifndef SWEEP_READ_STUDY_STAGES_H
#define SWEEP_READ_STUDY_STAGES_H

#include "read/study/reader.h"

// sections.c: refuses unknown sections, declares all names, builds the model and runs the handlers.
void read_sections(Reader *reader);

// settings.c: [study]
void gather_settings(Reader *reader);
void read_settings(Reader *reader);
bool is_setting_key(const char *name);
// The value that --set gives `key` of [study], or NULL.
const Entry *setting_override(Reader *reader, const char *key);

// parameters.c: the `parameters` sheet and --set
void gather_overrides(Reader *reader);
void declare_overrides(Reader *reader);
// NULL, after an error, if `name` is no parameter.
Symbol *reader_need_parameter(Reader *reader, const char *name, Span span);
bool parameter_is_fixed(const Reader *reader, const Symbol *parameter);
// Its value, in the unit in which it was last given.
Value parameter_as_given(Reader *reader, Symbol *parameter);
// From here on, formulas know parameters by the units that the study gives them.
void adopt_study_units(Reader *reader);

// cases.c, axes.c: first which parameters vary, then how.
const Sheet *declare_cases(Reader *reader);
void declare_axes(Reader *reader, Entries sweep);
void read_cases(Reader *reader, const Sheet *sheet);
void read_axes(Reader *reader, Entries sweep);
Axis *reader_add_axis(Reader *reader, Symbol *parameter, AxisKind kind, Span span);

// correlations.c: those of the entries of [sweep] that are correlations, or the others
Entries sweep_entries(Reader *reader, Entries sweep, bool correlations);
void read_correlations(Reader *reader, Entries entries);

void read_objectives(Reader *reader, Entries sweep);

// checks.c
void read_valid(Reader *reader, Entries entries);
void read_measures(Reader *reader, Entries entries);
void read_checks(Reader *reader, Entries entries);
// Its sides, parts and margin.
Check describe_condition(Reader *reader, const Tree *tree);
// As Check.margin.
ExprId margin_of_condition(Reader *reader, const Tree *condition);
Value lower_close(Reader *reader, const Scope *scope, const Tree *call);
Value lower_conserved(Reader *reader, const Scope *scope, const Tree *call);

// overall.c
// Lists the solver's results that [overall] needs of each row.
void overall_find_results(Reader *reader, Span span);
void read_overall(Reader *reader, Entries entries);

// windows.c
Value time_value(const Reader *reader, ExprId id);
// A time that a reducer gives, as the run's clock shows it.
Value clock_value(const Reader *reader, ExprId result);
// Makes differences of such times, in measures and checks, lose no digits to a late clock.
void shift_results(Reader *reader);
// The event that `tree` names, or one without actions that is added if it is a condition; else -1.
int find_event(Reader *reader, const Scope *scope, const Tree *tree);
// The same, but refuses anything else.
int need_event(Reader *reader, const Scope *scope, const Tree *tree);
ExprId value_at(Reader *reader, ExprId signal, Moment moment);
ExprId time_at(Reader *reader, Moment moment);
ExprId missing_unless(Graph *graph, ExprId condition, ExprId value);
ExprId at_close(Reader *reader, ExprId signal, Window window, int which);
ExprId only_within(Reader *reader, Window window, ExprId time, ExprId value);
// impulses.c: `value` is a reducer's. An integral gains the impulses of the reactions in its
// signal, and what they would make infinite or unknown is missing.
ExprId with_impulses(Reader *reader, ReducerKind kind, ExprId signal, Window window, ExprId value);
ExprId reduce_with_impulses(Reader *reader, ReducerKind kind, ExprId signal, Window window,
                            int which);
// `value`, or missing in a run in which the window has no length.
ExprId reader_unless_instant(Reader *reader, Window window, ExprId value);
Moment event_moment(int event, ExprId nth);
Moment read_moment(Reader *reader, const Scope *scope, const Tree *tree);

// measure_functions.c
CallHook measure_function_hook(Reader *reader);
// One of the two results of a reducer over `signal`.
ExprId reader_reduce(Reader *reader, ReducerKind kind, ExprId signal, Window window, int which);
// A formula of parameters and results, with the locals of `scope`.
Scope scope_of_results(const Scope *scope);

#endif
