// One run's motion against a table of times and values.
#include "base/names.h"
#include "verify/compare/reference.h"

#include <gsl/gsl_sort.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

// A point's window of time is looked at in so many places on each side.
enum { WINDOW_POINTS = 8 };
// Of `sweep trace`, whose files serve as references.
static const char EVENT_COLUMN[] = "event";

typedef struct Overlay {
    const Verifier *verifier;
    const TrajectoryPlan *plan;
    Comparison *comparison;
    const Sheet *sheet;
    Signal *signals;             // each with its column's unit
    const SheetColumn **columns; // by signal
    int signal_count;
    double *times; // by row
    size_t window; // samples for each row
    size_t *place; // in the trace, by row and sample
    Trace trace;
    size_t compared;
    double largest_share;
} Overlay;

static bool find_among(const Named *named, const ExprId *values, int count, Spelling *spelling,
                       Signal *signal) {
    for (int i = 0; i < count; i++) {
        spelling_offer(spelling, named[i].name);
        if (strcmp(named[i].name, spelling->typed) != 0) continue;
        *signal = (Signal){named[i].name, named[i].unit, values[i], 0};
        return true;
    }
    return false;
}

static bool find_signal(const Study *study, Spelling *spelling, Signal *signal) {
    const Model *model = study->model;
    const ExprId *values = study->verification.signals;
    for (int i = 0; i < model->state_count; i++) {
        const State *state = &model->states[i];
        spelling_offer(spelling, state->name);
        if (strcmp(state->name, spelling->typed) != 0) continue;
        *signal = (Signal){state->name, state->unit, study->state_signals[i].value, 0};
        return true;
    }
    return find_among(model->definitions, values, model->definition_count, spelling, signal) ||
           find_among(model->inputs, values + model->definition_count, model->input_count, spelling,
                      signal);
}

static bool find_signals(Overlay *overlay, Arena *arena) {
    const Sheet *sheet = overlay->sheet;
    overlay->signals = ARENA_NEW(arena, Signal, sheet->column_count);
    overlay->columns = ARENA_NEW(arena, const SheetColumn *, sheet->column_count);
    for (int c = 1; c < sheet->column_count; c++) {
        const SheetColumn *column = &sheet->columns[c];
        if (strcmp(column->name, EVENT_COLUMN) == 0) continue;
        overlay->columns[overlay->signal_count] = column;
        Signal *signal = &overlay->signals[overlay->signal_count++];
        Spelling spelling = {.typed = column->name};
        if (!find_signal(overlay->verifier->study, &spelling, signal)) {
            comparison_fail(overlay->comparison, arena,
                            "column '%s' of %s is no state, input or definition%s", column->name,
                            sheet->path, spelling_hint(arena, &spelling));
            continue;
        }
        const Unit own = signal->unit;
        reference_unit(overlay->comparison, column, &own, &UNIT_NONE, &signal->unit, arena);
    }
    return overlay->comparison->grade == GRADE_PASS;
}

static bool read_times(Overlay *overlay, Arena *arena) {
    const Sheet *sheet = overlay->sheet;
    Spelling first = {.typed = sheet->columns[0].name};
    if (strcmp(first.typed, "time") != 0 &&
        find_signal(overlay->verifier->study, &first, &(Signal){0})) {
        comparison_fail(overlay->comparison, arena, "the first column of %s must be time, not '%s'",
                        sheet->path, first.typed);
        return false;
    }
    // Unlike a signal's heading, this one is no name of the model's.
    SheetColumn time = sheet->columns[0];
    if (time.doubt == DOUBT_IN_NAME) time.doubt = DOUBT_UNIT;
    Unit unit;
    if (!reference_unit(overlay->comparison, &time, &UNIT_SECOND, &UNIT_SECOND, &unit, arena)) {
        return false;
    }
    overlay->times = ARENA_NEW(arena, double, sheet->row_count);
    for (size_t r = 0; r < sheet->row_count; r++) {
        overlay->times[r] = unit_to_si(&unit, sheet->columns[0].numbers[r]);
        if (isfinite(overlay->times[r])) continue;
        comparison_fail(overlay->comparison, arena, "%s:%u has no time in its first column",
                        sheet->path, sheet->lines[r]);
        return false;
    }
    return true;
}

// Even without a tolerance, a time may be off by its rounding: the last one, or that of a jump.
static void trace_windows(Overlay *overlay, const Row *row, Arena *scratch) {
    const Verifier *verifier = overlay->verifier;
    const int side = overlay->plan->time > 0 ? WINDOW_POINTS : 1;
    overlay->window = 2 * (size_t)side + 1;
    const size_t count = overlay->sheet->row_count * overlay->window;
    double *wanted = ARENA_NEW(scratch, double, count);
    for (size_t i = 0; i < count; i++) {
        const double time = overlay->times[i / overlay->window];
        const double reach = overlay->plan->time + 1e-14 * fabs(time);
        wanted[i] = time + reach * ((int)(i % overlay->window) - side) / side;
    }
    size_t *order = ARENA_NEW(scratch, size_t, count);
    gsl_sort_index(order, wanted, 1, count);
    double *times = ARENA_NEW(scratch, double, count);
    overlay->place = ARENA_NEW(scratch, size_t, count);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || wanted[order[i]] > times[distinct - 1]) times[distinct++] = wanted[order[i]];
        overlay->place[order[i]] = distinct - 1;
    }
    double *parameters = ARENA_NEW(scratch, double, verifier->study->axis_count);
    design_to_si(verifier->design, row->parameters, parameters);
    const TraceRequest request = {.parameters = parameters,
                                  .signals = overlay->signals,
                                  .signal_count = overlay->signal_count,
                                  .times = times,
                                  .count = distinct};
    overlay->trace = solver_trace(verifier->request->solver, &request, scratch);
}

// The value nearest to `reference` that the signal passes through in a row's window, or NaN.
static double nearest_value(const Overlay *overlay, int signal, size_t row, double reference) {
    double least = NAN;
    double greatest = NAN;
    for (size_t i = 0; i < overlay->window; i++) {
        const size_t place = overlay->place[row * overlay->window + i];
        if (place >= overlay->trace.count) continue;
        least = fmin(least, overlay->trace.values[signal][place]);
        greatest = fmax(greatest, overlay->trace.values[signal][place]);
    }
    return isnan(least) ? NAN : fmin(fmax(reference, least), greatest);
}

static void compare_signal(Overlay *overlay, int index, Arena *arena) {
    const Sheet *sheet = overlay->sheet;
    const SheetColumn *column = overlay->columns[index];
    const Unit *unit = &overlay->signals[index].unit;
    double peak = 0;
    for (size_t r = 0; r < sheet->row_count; r++) {
        peak = fmax(peak, fabs(unit_to_si(unit, column->numbers[r])));
    }
    const double allowed = overlay->plan->allowance.atol + overlay->plan->allowance.rtol * peak;
    size_t outside = 0;
    size_t worst = 0;
    double worst_gap = -1;
    for (size_t r = 0; r < sheet->row_count; r++) {
        const double reference = unit_to_si(unit, column->numbers[r]);
        if (isnan(reference) && !(column->text && *column->text[r])) continue;
        double gap = fabs(nearest_value(overlay, index, r, reference) - reference);
        if (isnan(gap)) gap = INFINITY;
        overlay->compared++;
        outside += gap > allowed;
        if (gap > worst_gap) worst = r;
        worst_gap = fmax(worst_gap, gap);
    }
    if (worst_gap > 0) overlay->largest_share = fmax(overlay->largest_share, worst_gap / allowed);
    if (outside == 0) return;
    const double reference = column->numbers[worst];
    const double value = nearest_value(overlay, index, worst, unit_to_si(unit, reference));
    comparison_fail(overlay->comparison, arena,
                    "'%s' is off at %s of %s times, most at t = %g s (%s:%u): %s against %s, "
                    "where %s is allowed",
                    column->name, count_text(arena, outside), count_text(arena, sheet->row_count),
                    overlay->times[worst], sheet->path, sheet->lines[worst],
                    isnan(value) ? "no value"
                                 : describe_value(unit_from_si(unit, value), 9, unit, arena),
                    isnan(reference) ? "no number" : describe_value(reference, 9, unit, arena),
                    describe_value(allowed / unit->factor, 2, unit, arena));
}

static void overlay_run(Overlay *overlay, const Row *row, Arena *arena) {
    Comparison *comparison = overlay->comparison;
    if (!row->solved) {
        comparison_fail(comparison, arena, "run %" PRIu64 " could not be solved", row->run);
        return;
    }
    overlay->sheet = reference_read(comparison, (const char *const[]){EVENT_COLUMN, NULL}, arena);
    if (!overlay->sheet || !read_times(overlay, arena) || !find_signals(overlay, arena)) return;
    if (overlay->sheet->row_count > 0 && overlay->signal_count > 0) {
        Arena scratch = {0};
        trace_windows(overlay, row, &scratch);
        for (int s = 0; s < overlay->signal_count; s++)
            compare_signal(overlay, s, arena);
        arena_free(&scratch);
    }
    if (overlay->compared == 0) {
        comparison_fail(comparison, arena, "%s holds nothing to compare", comparison->path);
    }
    if (comparison->grade != GRADE_PASS) return;
    comparison->message = arena_printf(
        arena, "run %" PRIu64 " matches in %s, using at most %.2g %% of the tolerance", row->run,
        counted(arena, overlay->compared, "value"), 100 * overlay->largest_share);
}

bool compare_trajectory(Verifier *verifier, const TrajectoryPlan *plan, Comparison *comparison) {
    Arena *arena = verifier->arena;
    *comparison =
        (Comparison){.name = arena_printf(arena, "trajectory %s", plan->name), .path = plan->path};
    if (verifier->study->design_changed) {
        comparison->grade = GRADE_SKIPPED;
        comparison->message = "not compared, as --set or --cases changed the design";
        return true;
    }
    if (plan->run > verifier->findings->runs) {
        comparison_fail(comparison, arena, "the study has no run %" PRIu64, plan->run);
        return true;
    }
    const Row *row = rows_get(verifier->request->rows, plan->run, arena, verifier->diag);
    if (!row) return false;
    overlay_run(&(Overlay){.verifier = verifier, .plan = plan, .comparison = comparison}, row,
                arena);
    return true;
}
