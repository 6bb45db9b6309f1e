#include "report/changes/changes.h"

#include "report/page/number_text.h"

#include <math.h>
#include <string.h>

enum { AXES_NAMED = 6, SHARE_DIGITS = 3 };

const char *changes_headline(const OutputComparison *comparison, Arena *arena) {
    if (comparison->pair_count == 0) return "no run of the one has its parameters in the other";
    const Allowance *allowance = &comparison->allowance;
    const char *atol = figure(arena, allowance->atol, FIGURE_DIGITS);
    return arena_printf(arena, "%s of %s moved beyond rtol = %s%s%s",
                        comparison->moved_pairs ? count_text(arena, comparison->moved_pairs)
                                                : "none",
                        counted(arena, comparison->pair_count, "matched run"),
                        figure(arena, allowance->rtol, FIGURE_DIGITS),
                        allowance->atol > 0 ? " and atol = " : "", allowance->atol > 0 ? atol : "");
}

// "run 17 (L = 1 m)"
static const char *cite_row(const OutputComparison *comparison, int side, size_t row,
                            Arena *arena) {
    const SavedOutput *output = comparison->outputs[side];
    const char *place = saved_text(saved_column(output, "case"), row);
    for (int c = 0, named = 0; c < comparison->column_count && named < AXES_NAMED; c++) {
        const PairedColumn *column = &comparison->columns[c];
        if (column->role != COLUMN_KEY || !column->sides[side]) continue;
        place = arena_printf(
            arena, "%s%s%s = %s", place, *place ? ", " : "", column->name,
            figure_with_unit(arena, column->numbers[side][row], FIGURE_DIGITS, column->unit.text));
        named++;
    }
    return arena_printf(arena, "run %.0f%s%s%s", saved_column(output, "run")->numbers[row],
                        *place ? " (" : "", place, *place ? ")" : "");
}

static const char *step_of_word(const PairedColumn *column, RunPair pair, Arena *arena) {
    const char *before = saved_text(column->sides[BEFORE], pair.rows[BEFORE]);
    const char *after = saved_text(column->sides[AFTER], pair.rows[AFTER]);
    return arena_printf(arena, "from %s to %s", *before ? before : "nothing",
                        *after ? after : "nothing");
}

static const char *step_of_number(const PairedColumn *column, RunPair pair, Arena *arena) {
    const double before = column->numbers[BEFORE][pair.rows[BEFORE]];
    const double after = column->numbers[AFTER][pair.rows[AFTER]];
    const int digits = isnan(before + after) ? FIGURE_DIGITS : telling_digits(after, before);
    const char *unit = column->unit.text;
    const char *step =
        arena_printf(arena, "from %s to %s",
                     isnan(before) ? "missing" : figure_with_unit(arena, before, digits, unit),
                     isnan(after) ? "missing" : figure_with_unit(arena, after, digits, unit));
    const double share = relative_change(column, pair);
    if (!isfinite(share)) return step;
    return arena_printf(arena, "%s, %s%s %%", step, share > 0 ? "+" : "",
                        figure(arena, 100 * share, SHARE_DIGITS));
}

const char *change_of_column(const OutputComparison *comparison, const PairedColumn *column,
                             Arena *arena) {
    const RunPair pair = comparison->pairs[column->worst];
    const char *gone = "";
    if (column->vanished > 0)
        gone = arena_printf(arena, ", now missing in %s", count_text(arena, column->vanished));
    if (column->appeared > 0) {
        gone = arena_printf(arena, "%s, no longer missing in %s", gone,
                            count_text(arena, column->appeared));
    }
    return arena_printf(arena, "in %s of %s%s; %s in %s: %s", count_text(arena, column->moved),
                        counted(arena, comparison->pair_count, "run"), gone,
                        column->largest_share != 0 ? "most" : "first",
                        cite_row(comparison, BEFORE, pair.rows[BEFORE], arena),
                        column->role == COLUMN_WORD ? step_of_word(column, pair, arena)
                                                    : step_of_number(column, pair, arena));
}

static bool has_input(const SavedOutput *output, const cJSON *input) {
    const cJSON *own = NULL;
    cJSON_ArrayForEach(own, member(output->summary, "inputs")) {
        if (strcmp(member_text(own, "hash"), member_text(input, "hash")) == 0) return true;
    }
    return false;
}

static const char *change_of_overall(const OutputComparison *comparison, PairedVerdict pair,
                                     Arena *arena) {
    const int side = pair.sides[AFTER] ? AFTER : BEFORE;
    const cJSON *check = pair.sides[side];
    const char *change = pair.sides[1 - side]
                             ? "has turned to"
                             : arena_printf(arena, "is only in %s, with the verdict",
                                            comparison->outputs[side]->folder);
    return arena_printf(arena, "'%s' in [overall] %s %s: %s", member_text(check, "name"), change,
                        member_text(check, "verdict"), member_text(check, "message"));
}

const char **other_differences(const OutputComparison *comparison, Arena *arena) {
    const char **lines = NULL;
    int count = 0;
    for (int side = BEFORE; side < SIDE_COUNT; side++) {
        const char *folder = comparison->outputs[side]->folder;
        if (comparison->unmatched[side] > 0) {
            *ARENA_PUSH(arena, lines, count) =
                arena_printf(arena, "%s only in %s; the first is %s",
                             counted(arena, comparison->unmatched[side], "run"), folder,
                             cite_row(comparison, side, comparison->first_unmatched[side], arena));
        }
        for (int c = 0; c < comparison->column_count; c++) {
            if (comparison->columns[c].sides[1 - side]) continue;
            *ARENA_PUSH(arena, lines, count) =
                arena_printf(arena, "'%s' is only in %s", comparison->columns[c].name, folder);
        }
    }
    for (int i = 0; i < comparison->overall_count; i++) {
        *ARENA_PUSH(arena, lines, count) =
            change_of_overall(comparison, comparison->overall[i], arena);
    }
    if (comparison->verdict_turned) {
        *ARENA_PUSH(arena, lines, count) =
            arena_printf(arena, "the study's verdict has turned to %s",
                         member_text(comparison->outputs[AFTER]->summary, "verdict"));
    }
    const cJSON *input = NULL;
    cJSON_ArrayForEach(input, member(comparison->outputs[AFTER]->summary, "inputs")) {
        if (has_input(comparison->outputs[BEFORE], input)) continue;
        *ARENA_PUSH(arena, lines, count) =
            arena_printf(arena, "the input %s differs", member_text(input, "file"));
    }
    (void)ARENA_PUSH(arena, lines, count);
    return lines;
}
