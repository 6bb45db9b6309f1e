// Settles whether 1,234 is a little over one or over a thousand, from the rest of its table.
#ifndef SWEEP_SHEET_MARKS_H
#define SWEEP_SHEET_MARKS_H

#include "sheet/numeral.h"

// How numerals that leave no doubt have used each mark.
typedef struct MarkUse {
    bool decimal[MARK_COUNT];
    bool thousands[MARK_COUNT];
} MarkUse;

typedef enum MarkMeaning { MEANS_DECIMALS, MEANS_THOUSANDS, MEANS_EITHER } MarkMeaning;

void marks_note(MarkUse *use, const Numeral *numeral);
MarkMeaning marks_judge(DecimalMark mark, const MarkUse *column, const MarkUse *table,
                        char separator);

#endif
