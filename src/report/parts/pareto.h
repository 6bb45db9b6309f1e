// The runs that no other beats in both of two aims.
#ifndef SWEEP_REPORT_PARTS_PARETO_H
#define SWEEP_REPORT_PARTS_PARETO_H

#include "report/parts/draft.h"

// Adds the picture and a table, and writes the front as CSV. Gives NULL, or why it could not.
const char *draw_pareto(Draft *draft, const Plot *plot);

#endif
