// The pictures of a comparison.
#ifndef SWEEP_REPORT_CHANGES_PICTURES_H
#define SWEEP_REPORT_CHANGES_PICTURES_H

#include "report/chart/chart.h"
#include "verify/compare/outputs.h"

// The values and their change for a number that moved; where it moved for a word, which takes two
// axes. It may have no panel.
Chart chart_of_change(const OutputComparison *comparison, const PairedColumn *column, Arena *arena);

#endif
