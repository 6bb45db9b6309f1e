#include "verify/compare/outputs.h"

#include "base/names.h"
#include "verify/compare/matcher.h"

#include <math.h>
#include <string.h>

bool column_is_compared(const PairedColumn *column) {
    return column->role != COLUMN_KEY && column->sides[BEFORE] && column->sides[AFTER];
}

double relative_change(const PairedColumn *column, RunPair pair) {
    const double before = column->numbers[BEFORE][pair.rows[BEFORE]];
    const double after = column->numbers[AFTER][pair.rows[AFTER]];
    return after == before ? 0 : (after - before) / fabs(before);
}

bool pair_moved(const OutputComparison *comparison, const PairedColumn *column, RunPair pair) {
    if (column->role == COLUMN_WORD) {
        return strcmp(saved_text(column->sides[BEFORE], pair.rows[BEFORE]),
                      saved_text(column->sides[AFTER], pair.rows[AFTER])) != 0;
    }
    const double before = unit_to_si(&column->unit, column->numbers[BEFORE][pair.rows[BEFORE]]);
    const double after = unit_to_si(&column->unit, column->numbers[AFTER][pair.rows[AFTER]]);
    if (isnan(before) || isnan(after)) return isnan(before) != isnan(after);
    const Allowance *allowance = &comparison->allowance;
    return fabs(after - before) > allowance->atol + allowance->rtol * fabs(before);
}

// Axes come before measures, and a name with a colon is a figure that belongs to a search.
static ColumnRole role_of(const SavedOutput *output, const char *name) {
    if (strncmp(name, "check:", strlen("check:")) == 0 || strcmp(name, "outcome") == 0 ||
        strcmp(name, "status") == 0)
        return COLUMN_WORD;
    const bool is_found = member(member(output->summary, "measures"), name) || strchr(name, ':') ||
                          member(member(member(output->summary, "audit"), "searches"), name);
    return is_found ? COLUMN_NUMBER : COLUMN_KEY;
}

static void list_columns(OutputComparison *comparison, Arena *arena) {
    static const char *const UNCOMPARED[] = {"run", "case", "note", NULL};
    comparison->columns = ARENA_NEW(arena, PairedColumn,
                                    comparison->outputs[BEFORE]->table->column_count +
                                        comparison->outputs[AFTER]->table->column_count);
    NameMap known = {0};
    for (int side = BEFORE; side < SIDE_COUNT; side++) {
        const Sheet *table = comparison->outputs[side]->table;
        for (const SheetColumn *own = table->columns; own < table->columns + table->column_count;
             own++) {
            if (names_index(UNCOMPARED, own->name) >= 0) continue;
            const ColumnRole role = role_of(comparison->outputs[side], own->name);
            PairedColumn *column = names_find(&known, own->name);
            if (!column) {
                column = &comparison->columns[comparison->column_count++];
                *column = (PairedColumn){.name = own->name, .role = role, .unit = UNIT_NONE};
                names_put(arena, &known, own->name, column);
            }
            if (role > column->role) column->role = role;
            column->sides[side] = own;
        }
    }
}

static bool read_numbers(const OutputComparison *comparison, PairedColumn *column, Arena *arena,
                         Diagnostics *diag) {
    Unit units[SIDE_COUNT] = {UNIT_NONE, UNIT_NONE};
    for (int side = BEFORE; side < SIDE_COUNT; side++) {
        const SheetColumn *own = column->sides[side];
        if (!own) continue;
        const Sheet *table = comparison->outputs[side]->table;
        const char *problem = *own->unit ? unit_parse(arena, own->unit, &units[side]) : NULL;
        if (problem) return sheet_error(diag, table, SIZE_MAX, -1, "'%s': %s", own->name, problem);
        for (size_t row = 0; own->text && row < table->row_count; row++) {
            if (!isnan(own->numbers[row]) || !*own->text[row]) continue;
            return sheet_error(diag, table, row, (int)(own - table->columns),
                               "expected a number, not '%s'", own->text[row]);
        }
        column->numbers[side] = own->numbers;
    }
    column->unit = units[column->sides[BEFORE] ? BEFORE : AFTER];
    if (!column->sides[BEFORE] || !column->sides[AFTER]) return true;
    if (!saved_unit_converts(&units[BEFORE], &units[AFTER])) {
        return diag_error(diag, (Span){0}, "'%s' is in %s in '%s', but in %s in '%s'", column->name,
                          units[BEFORE].text, comparison->outputs[BEFORE]->folder,
                          units[AFTER].text, comparison->outputs[AFTER]->folder);
    }
    if (units[BEFORE].factor == units[AFTER].factor && units[BEFORE].offset == units[AFTER].offset)
        return true;
    const size_t count = comparison->outputs[AFTER]->table->row_count;
    double *converted = ARENA_NEW(arena, double, count);
    for (size_t row = 0; row < count; row++) {
        const double si = unit_to_si(&units[AFTER], column->numbers[AFTER][row]);
        converted[row] = unit_from_si(&column->unit, si);
    }
    column->numbers[AFTER] = converted;
    return true;
}

// An axis that only one output has would leave several runs to choose from.
static bool check_lone_axis(const OutputComparison *comparison, const PairedColumn *column,
                            Diagnostics *diag) {
    const int side = column->sides[BEFORE] ? BEFORE : AFTER;
    for (size_t row = 1; row < comparison->outputs[side]->table->row_count; row++) {
        if (column->numbers[side][row] == column->numbers[side][0]) continue;
        return diag_error(diag, (Span){0},
                          "the runs cannot be matched: '%s' varies in '%s', and is no axis in '%s'",
                          column->name, comparison->outputs[side]->folder,
                          comparison->outputs[1 - side]->folder);
    }
    return true;
}

static bool same_places(const double *const *keys[SIDE_COUNT], int key_count, size_t count) {
    for (int k = 0; k < key_count; k++) {
        if (memcmp(keys[BEFORE][k], keys[AFTER][k], count * sizeof(double)) != 0) return false;
    }
    return true;
}

static void match_runs(OutputComparison *comparison, Arena *arena) {
    const double **before = ARENA_NEW(arena, const double *, comparison->column_count);
    const double **after = ARENA_NEW(arena, const double *, comparison->column_count);
    int key_count = 0;
    for (int c = 0; c < comparison->column_count; c++) {
        const PairedColumn *column = &comparison->columns[c];
        if (column->role != COLUMN_KEY || !column->sides[BEFORE] || !column->sides[AFTER]) continue;
        before[key_count] = column->numbers[BEFORE];
        after[key_count++] = column->numbers[AFTER];
    }
    const size_t count = comparison->outputs[BEFORE]->table->row_count;
    const size_t other_count = comparison->outputs[AFTER]->table->row_count;
    comparison->pairs = ARENA_NEW(arena, RunPair, count);
    const bool in_step = count == other_count &&
                         same_places((const double *const *[]){before, after}, key_count, count);
    Matcher *matcher = in_step ? NULL : matcher_new(after, key_count, other_count, arena);
    double *key = ARENA_NEW(arena, double, key_count);
    for (size_t row = 0; row < count; row++) {
        for (int k = 0; k < key_count; k++)
            key[k] = before[k][row];
        size_t other = row;
        if (in_step || matcher_take(matcher, key, &other)) {
            comparison->pairs[comparison->pair_count++] = (RunPair){{row, other}};
        } else if (comparison->unmatched[BEFORE]++ == 0) {
            comparison->first_unmatched[BEFORE] = row;
        }
    }
    for (size_t row = 0; !in_step && row < other_count; row++) {
        if (!matcher_is_taken(matcher, row) && comparison->unmatched[AFTER]++ == 0)
            comparison->first_unmatched[AFTER] = row;
    }
}

static void compare_column(const OutputComparison *comparison, PairedColumn *column, bool *moved) {
    for (size_t p = 0; p < comparison->pair_count; p++) {
        const RunPair pair = comparison->pairs[p];
        if (!pair_moved(comparison, column, pair)) continue;
        moved[p] = true;
        if (column->moved++ == 0) column->worst = p;
        if (column->role == COLUMN_WORD) continue;
        column->appeared += isnan(column->numbers[BEFORE][pair.rows[BEFORE]]) != 0;
        column->vanished += isnan(column->numbers[AFTER][pair.rows[AFTER]]) != 0;
        const double share = relative_change(column, pair);
        if (fabs(share) > fabs(column->largest_share)) {
            column->largest_share = share;
            column->worst = p;
        }
    }
}

static bool same_verdict(const cJSON *a, const cJSON *b) {
    return strcmp(member_text(a, "verdict"), member_text(b, "verdict")) == 0;
}

// Whether they agree. An entry that only one side has counts if it fails, as a run's check does
// through the status.
static bool compare_overall(OutputComparison *comparison, Arena *arena) {
    NameMap entries[SIDE_COUNT] = {0};
    cJSON *check = NULL;
    for (int side = BEFORE; side < SIDE_COUNT; side++) {
        cJSON_ArrayForEach(check, member(comparison->outputs[side]->summary, "overall"))
            names_put(arena, &entries[side], member_text(check, "name"), check);
    }
    bool agree = true;
    for (int side = BEFORE; side < SIDE_COUNT; side++) {
        cJSON_ArrayForEach(check, member(comparison->outputs[side]->summary, "overall")) {
            const cJSON *other = names_find(&entries[1 - side], member_text(check, "name"));
            if (other && (side == BEFORE || same_verdict(check, other))) continue;
            *ARENA_PUSH(arena, comparison->overall, comparison->overall_count) =
                (PairedVerdict){{side == BEFORE ? check : other, side == BEFORE ? other : check}};
            agree &= !other && strcmp(member_text(check, "verdict"), "fail") != 0;
        }
    }
    comparison->verdict_turned =
        !same_verdict(comparison->outputs[BEFORE]->summary, comparison->outputs[AFTER]->summary);
    return agree && !comparison->verdict_turned;
}

bool compare_outputs(OutputComparison *comparison, Arena *arena, Diagnostics *diag) {
    list_columns(comparison, arena);
    PairedColumn *const end = comparison->columns + comparison->column_count;
    for (PairedColumn *column = comparison->columns; column < end; column++) {
        if (column->role != COLUMN_WORD && !read_numbers(comparison, column, arena, diag))
            return false;
        const bool is_lone = !column->sides[BEFORE] || !column->sides[AFTER];
        if (column->role == COLUMN_KEY && is_lone && !check_lone_axis(comparison, column, diag))
            return false;
    }
    match_runs(comparison, arena);
    bool *moved = ARENA_NEW(arena, bool, comparison->pair_count);
    bool lost = false;
    for (PairedColumn *column = comparison->columns; column < end; column++) {
        if (column_is_compared(column)) compare_column(comparison, column, moved);
        lost |= column->role == COLUMN_NUMBER && !column->sides[AFTER];
    }
    for (size_t p = 0; p < comparison->pair_count; p++)
        comparison->moved_pairs += moved[p];
    comparison->same = compare_overall(comparison, arena) && !lost &&
                       comparison->moved_pairs == 0 &&
                       comparison->unmatched[BEFORE] + comparison->unmatched[AFTER] == 0;
    return true;
}
