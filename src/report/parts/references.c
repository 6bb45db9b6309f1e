// Measured against expected, for the checks that use close().
#include "report/plots/chosen_runs.h"
#include "report/plots/panels.h"

#include <float.h>
#include <math.h>

enum { PICTURE_LIMIT = 8, OPEN_PICTURES = 2, MEASURED_DOTS = 40 };
// A factor that explains less of the difference than this has only caught rounding.
static const double TELLING_SHARE = 1e-6;

// What a check compares.
typedef struct Sides {
    const Check *check;
    int index;
    Scale scale;  // the range of what is expected
    size_t count; // of the drawn rows in which both exist
} Sides;

static double side(const Sides *sides, const Row *row, bool expected) {
    const CheckResult *result = &row->checks[sides->index];
    if (result->verdict == VERDICT_NONE) return NAN;
    return unit_from_si(&sides->check->unit, expected ? result->reference : result->value);
}

static Sides find_sides(const Survey *survey, int index) {
    Sides sides = {.check = &survey->study->checks[index], .index = index};
    for (size_t r = 0; r < survey->row_count; r++) {
        const double expected = side(&sides, &survey->rows[r], true);
        if (!isfinite(expected) || !isfinite(side(&sides, &survey->rows[r], false))) continue;
        scale_include(&sides.scale, expected);
        sides.count++;
    }
    return sides;
}

static Scale side_scale(const Survey *survey, const Sides *sides, const char *name) {
    return (Scale){.label = name_with_unit(survey->arena, name, sides->check->unit.text),
                   .logarithmic =
                       sides->scale.low > 0 && sides->scale.high > 300 * sides->scale.low};
}

static void add_curves(const Survey *survey, Chart *chart, const Sides *sides, Slice slice) {
    const Factor *against = slice.against;
    Panel *panel = chart_add_panel(chart, against->scale, side_scale(survey, sides, "value"));
    if (slice.by) chart->legend_title = slice.by->scale.label;
    const size_t stride = against->level_count / MEASURED_DOTS + 1;
    for (int member = 0; member < family_size(slice.by); member++) {
        Points expected = points_new(against->level_count, survey->arena);
        Points measured = points_new(against->level_count, survey->arena);
        for (size_t level = 0; level < against->level_count; level++) {
            const Row *row = &survey->rows[survey_move(family_row(slice, member), against, level)];
            if (row->checks[sides->index].verdict == VERDICT_NONE) continue;
            points_add(&expected, against->values[level], side(sides, row, true), row->run);
            if (level % stride != 0 && row->checks[sides->index].verdict == VERDICT_PASS) continue;
            points_add(&measured, against->values[level], side(sides, row, false), row->run);
        }
        const Colour colour = family_colour(slice.by, member);
        chart_add_series(
            chart, panel,
            points_series(&expected, MARK_LINE, colour, family_label(survey, slice.by, member)));
        chart_add_series(chart, panel, points_series(&measured, MARK_DOTS, colour, NULL));
    }
    const char *held = slice_subtitle(survey, slice);
    panel->title = "Measured (dots) and expected (lines)";
    if (held)
        chart->subtitle = arena_printf(survey->arena, "%s\nFirst panel: %s", chart->subtitle, held);
}

static void add_diagonal(const Survey *survey, Chart *chart, const Sides *sides) {
    Panel *panel = chart_add_panel(chart, side_scale(survey, sides, "expected"),
                                   side_scale(survey, sides, "measured"));
    panel->title = "Measured against expected";
    Points equal = points_new(2, survey->arena);
    points_add(&equal, sides->scale.low, sides->scale.low, 0);
    points_add(&equal, sides->scale.high, sides->scale.high, 0);
    chart_add_series(chart, panel, points_series(&equal, MARK_THIN_LINE, COLOUR_GREY, NULL));
    Points points = points_new(scatter_limit(survey), survey->arena);
    for (size_t r = 0; r < survey->row_count; r++) {
        const Row *row = &survey->rows[r];
        if (!is_scattered(survey, r) || isnan(side(sides, row, false))) continue;
        points_add(&points, side(sides, row, true), side(sides, row, false), row->run);
    }
    chart_add_series(chart, panel, points_series(&points, MARK_DOTS, COLOUR_BLUE, NULL));
}

static void add_errors(const Survey *survey, Chart *chart, const Sides *sides,
                       const Factor *against) {
    static const double LIMIT = 1;
    static const LegendEntry KINDS[] = {{MARK_DOTS, COLOUR_GREY, NULL},
                                        {MARK_CROSSES, COLOUR_VERMILION, "fails"},
                                        {MARK_BELOW, COLOUR_GREY, "no difference"}};
    enum { PASSES, FAILS, EXACT, KIND_COUNT };
    Panel *panel = chart_add_panel(chart, against->scale,
                                   (Scale){.label = "difference / allowance", .logarithmic = true});
    panel->title = "The difference, over the whole design";
    scale_include(&panel->y, LIMIT / 100);
    const Row *worst = survey->findings->checks[sides->index].worst;
    Points points[KIND_COUNT];
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        points[kind] = points_new(scatter_limit(survey) + 1, survey->arena);
    }
    for (size_t r = 0; r < survey->row_count; r++) {
        const Row *row = &survey->rows[r];
        const CheckResult *result = &row->checks[sides->index];
        if (result->verdict == VERDICT_NONE) continue;
        if (!is_scattered(survey, r) && row->run != worst->run) continue;
        const double x = survey->is_grid ? against->values[against->levels[r]]
                                         : row->parameters[against->variable];
        const int kind = result->verdict == VERDICT_FAIL ? FAILS : PASSES;
        points_add(&points[result->margin == 1 ? EXACT : kind], x, 1 - result->margin, row->run);
    }
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        chart_add_series(
            chart, panel,
            points_series(&points[kind], KINDS[kind].mark, KINDS[kind].colour, KINDS[kind].label));
    }
    chart_add_series(chart, panel,
                     (Series){MARK_LEVELS, COLOUR_VERMILION, "limit", NULL, &LIMIT, 1, NULL});
}

// The factor that decides which runs fail or, if all fare alike, that moves the difference most.
static const Factor *factor_of_error(const Survey *survey, const Sides *sides) {
    size_t applied = 0, failed = 0;
    for (const Row *row = survey->rows; row < survey->rows + survey->row_count; row++) {
        applied += row->checks[sides->index].verdict != VERDICT_NONE;
        failed += row->checks[sides->index].verdict == VERDICT_FAIL;
    }
    double *errors = ARENA_NEW(survey->arena, double, survey->row_count);
    for (size_t r = 0; r < survey->row_count; r++) {
        const CheckResult *result = &survey->rows[r].checks[sides->index];
        errors[r] = log10(fmax(1 - result->margin, DBL_EPSILON));
        if (failed > 0 && failed < applied) errors[r] = result->verdict == VERDICT_FAIL;
        if (result->verdict == VERDICT_NONE || isinf(errors[r])) errors[r] = NAN;
    }
    const Influence first = survey_rank(survey, errors)[0];
    return first.share > TELLING_SHARE ? first.factor : NULL;
}

static void draw_reference(Draft *draft, const Sides *sides) {
    const Survey *survey = &draft->survey;
    double *expected = ARENA_NEW(draft->arena, double, survey->row_count);
    for (size_t r = 0; r < survey->row_count; r++) {
        expected[r] = (side(sides, &survey->rows[r], true) - sides->scale.low) /
                      (sides->scale.high - sides->scale.low);
    }
    Slice slice = slice_for_curves(survey, survey_rank(survey, expected));
    const Factor *erring = factor_of_error(survey, sides);
    if (!erring) erring = slice.against;
    const CheckTally *tally = &draft->findings->checks[sides->index];
    if (tally->failed > 0) {
        if (erring != slice.against) slice = (Slice){.against = erring, .by = slice.against};
        slice.through = (size_t)(nearest_row(draft, tally->worst->parameters) - survey->rows);
    }
    Chart chart = {.arena = draft->arena, .subtitle = sides->check->text, .panel_height = 220};
    chart.title = arena_printf(draft->arena, "Check %s", sides->check->name);
    if (survey->is_grid && !slice.against->scale.names && sides->count == survey->row_count) {
        for (size_t r = 0; r < survey->row_count; r++) {
            expected[r] = side(sides, &survey->rows[r], true);
        }
        add_curves(survey, &chart, sides,
                   slice_without_idle(survey, slice, expected, side_scale(survey, sides, "")));
    } else {
        add_diagonal(survey, &chart, sides);
    }
    add_errors(survey, &chart, sides, erring);
    draft_picture(draft, "check", sides->check->name, &chart);
}

void part_references(Draft *draft) {
    if (draft->survey.factor_count == 0) return;
    int drawn = 0;
    for (int failing = 1; failing >= 0; failing--) {
        for (int c = 0; c < draft->study->check_count && drawn < PICTURE_LIMIT; c++) {
            if (!draft->study->checks[c].is_close) continue;
            if ((draft->findings->checks[c].grade == GRADE_FAIL) != failing) continue;
            const Sides sides = find_sides(&draft->survey, c);
            const bool varies = sides.scale.high - sides.scale.low > 1e-9 * fabs(sides.scale.high);
            if (sides.count < 3 || !(varies || failing)) continue;
            if (drawn == 0) page_add(draft->page, BLOCK_HEADING, "Measured against expected");
            if (drawn++ == OPEN_PICTURES) page_add(draft->page, BLOCK_FOLD, "More checks");
            draw_reference(draft, &sides);
        }
    }
    if (drawn > OPEN_PICTURES) page_add(draft->page, BLOCK_UNFOLD, NULL);
}
