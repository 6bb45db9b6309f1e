// The label alone is not enough, since a case may be called "total": the numbers must agree too.
#include "sheet/totals.h"

#include "sheet/unit_words.h"

#include <math.h>
#include <string.h>

// Totals are often saved as rounded as they were shown. These are shares of the numbers' size.
static const double SUM_ROUNDING = 1e-3;
static const double MEAN_ROUNDING = 5e-3;

// Extremes are common as cases, so they are totals only next to a sum or a mean.
typedef enum Summary { NO_SUMMARY, SUM, BLANK, MEAN, LEAST, GREATEST, COUNT } Summary;

typedef struct Tally {
    double count, sum, size, least, greatest;
} Tally;

typedef struct Candidate {
    Summary summary;
    bool agrees, disagrees;
} Candidate;

void totals_warn(Diagnostics *diag, CellPlace place) {
    place_warning(diag, place, "this row holds the totals of the others, and is left out");
}

static Summary summary_named(const char *label) {
    static const char *const WORDS[] = {
        [SUM] = "total totals subtotal sum summe gesamt gesamtergebnis zwischensumme ergebnis Σ ",
        [MEAN] = "average avg mean mittelwert durchschnitt ",
        [LEAST] = "min minimum ",
        [GREATEST] = "max maximum ",
        [COUNT] = "count anzahl "};
    enum { LONGEST_WORD = 16 };
    const char *last = strrchr(label, ' ');
    last = last ? last + 1 : label;
    char word[LONGEST_WORD + 1] = "";
    const size_t length = strcspn(last, ":.");
    if (length == 0 || length > LONGEST_WORD || !strchr("tsgzeamdcTSGZEAMDC\xCE", *last))
        return NO_SUMMARY;
    memcpy(word, last, length);
    for (Summary summary = SUM; summary <= COUNT; summary++) {
        if (WORDS[summary] && is_among(WORDS[summary], word)) return summary;
    }
    return NO_SUMMARY;
}

static bool is_only_blank_label(const Sheet *sheet, size_t row) {
    const char **labels = sheet->columns[0].text;
    if (row + 1 < sheet->row_count || !labels || labels[row][0] != '\0') return false;
    size_t labelled = 0;
    while (labels[labelled][0] != '\0') {
        labelled++;
    }
    return labelled == row;
}

static Summary summary_of(const Sheet *sheet, size_t row) {
    for (int i = 0; i < sheet->column_count; i++) {
        const Summary summary =
            sheet->columns[i].text ? summary_named(sheet->columns[i].text[row]) : NO_SUMMARY;
        if (summary != NO_SUMMARY) return summary;
    }
    return is_only_blank_label(sheet, row) ? BLANK : NO_SUMMARY;
}

static void tally_add(Tally *tally, double x) {
    const bool first = tally->count == 0;
    *tally = (Tally){tally->count + 1, tally->sum + x, tally->size + fabs(x),
                     first ? x : fmin(tally->least, x), first ? x : fmax(tally->greatest, x)};
}

static bool agrees(Summary summary, Tally tally, double x) {
    if (tally.count < 2 - (summary == SUM)) return false;
    const bool is_sum = fabs(x - tally.sum) <= SUM_ROUNDING * tally.size;
    const bool is_mean = fabs(x * tally.count - tally.sum) <= MEAN_ROUNDING * tally.size;
    switch (summary) {
    case SUM: return is_sum || is_mean; // as a spreadsheet's total row offers either
    case BLANK: return is_sum;
    case MEAN: return is_mean;
    case LEAST: return x == tally.least;
    case GREATEST: return x == tally.greatest;
    default: return x == tally.count;
    }
}

// A total is of all the data, or of the group since the total before.
static void compare_column(const double *numbers, size_t rows, Candidate *candidates) {
    Tally all = {0};
    Tally group = {0};
    for (size_t row = 0; row < rows; row++) {
        if (!candidates[row].summary && !isnan(numbers[row])) tally_add(&all, numbers[row]);
    }
    for (size_t row = 0; row < rows; row++) {
        Candidate *candidate = &candidates[row];
        if (!candidate->summary && row > 0 && candidate[-1].summary) group = (Tally){0};
        if (isnan(numbers[row])) continue;
        if (!candidate->summary) {
            tally_add(&group, numbers[row]);
            continue;
        }
        // A mean amid the data, as in low, mean, high, is a case.
        const bool is_amid = row + 1 < rows && !candidate[1].summary && candidate->summary != SUM;
        const bool agreed = agrees(candidate->summary, group, numbers[row]) ||
                            (!is_amid && agrees(candidate->summary, all, numbers[row]));
        candidate->agrees |= agreed;
        candidate->disagrees |= !agreed;
    }
}

static bool is_total(Candidate candidate) {
    return candidate.agrees && !candidate.disagrees;
}

// Acquits each run of candidates that has no sum and no mean.
static void acquit_extremes(Candidate *candidates, size_t rows) {
    for (size_t start = 0, end = 0; start < rows; start = ++end) {
        bool has_total = false;
        for (; end < rows && candidates[end].summary; end++) {
            has_total |= candidates[end].summary <= MEAN && is_total(candidates[end]);
        }
        for (size_t row = start; row < end && !has_total; row++) {
            candidates[row].disagrees = true;
        }
    }
}

// The values of parameters have no mean, and no subtotals.
static bool lists_parameters(const Sheet *sheet) {
    return sheet->column_count > 1 && is_among("name parameter symbol ", sheet->columns[0].name) &&
           is_among("value ", sheet->columns[1].name);
}

void totals_drop(Sheet *sheet, uint32_t *lines, Diagnostics *diag) {
    const size_t rows = sheet->row_count;
    Arena scratch = {0};
    Candidate *candidates = ARENA_NEW(&scratch, Candidate, rows);
    const bool of_parameters = lists_parameters(sheet);
    for (size_t row = 0; row < rows; row++) {
        const Summary summary = summary_of(sheet, row);
        if (!of_parameters || (summary == SUM && row > 1 && row + 1 == rows))
            candidates[row].summary = summary;
    }
    for (int i = 0; i < sheet->column_count; i++) {
        compare_column(sheet->columns[i].numbers, rows, candidates);
    }
    acquit_extremes(candidates, rows);
    size_t kept = 0;
    for (size_t row = 0; row < rows; row++) {
        if (is_total(candidates[row])) {
            totals_warn(diag, (CellPlace){sheet, lines[row], 0});
            continue;
        }
        for (int i = 0; i < sheet->column_count && kept < row; i++) {
            SheetColumn *column = &sheet->columns[i];
            column->numbers[kept] = column->numbers[row];
            if (column->text) column->text[kept] = column->text[row];
        }
        lines[kept++] = lines[row];
    }
    sheet->row_count = kept;
    arena_free(&scratch);
}
