#include "sheet/marks.h"

void marks_note(MarkUse *use, const Numeral *numeral) {
    if (numeral->doubtful) return;
    use->decimal[numeral->decimal] = true;
    use->thousands[numeral->thousands] = true;
}

// False if `use` says nothing. The other mark's use for decimals does not prove thousands, since
// a hand may have typed one cell the other way.
static bool judge_by(const MarkUse *use, DecimalMark mark, MarkMeaning *meaning) {
    const DecimalMark other = mark == MARK_POINT ? MARK_COMMA : MARK_POINT;
    const bool for_decimals = use->decimal[mark] || use->thousands[other];
    const bool against_decimals = use->decimal[other] || use->thousands[mark];
    if (for_decimals) {
        *meaning = against_decimals ? MEANS_EITHER : MEANS_DECIMALS;
    } else {
        *meaning = use->thousands[mark] ? MEANS_THOUSANDS : MEANS_EITHER;
    }
    return for_decimals || against_decimals;
}

MarkMeaning marks_judge(DecimalMark mark, const MarkUse *column, const MarkUse *table,
                        char separator) {
    MarkMeaning meaning = MEANS_EITHER;
    if (judge_by(column, mark, &meaning) || judge_by(table, mark, &meaning)) return meaning;
    // Spreadsheets separate with semicolons where the comma is the decimal mark.
    const DecimalMark customary = separator == ';' ? MARK_COMMA : MARK_POINT;
    return mark == customary ? MEANS_DECIMALS : MEANS_EITHER;
}
