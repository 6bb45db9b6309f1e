// The arguments that several kinds of plot take.
#ifndef SWEEP_READ_STUDY_PLOT_ARGUMENTS_H
#define SWEEP_READ_STUDY_PLOT_ARGUMENTS_H

#include "read/study/reader.h"
#include "study/plot.h"

bool tree_calls(const Tree *tree, const char *name);
// A measure or an axis; with `allow_endings`, also `outcome` or `status`. `tree` may be NULL.
Variable read_plot_variable(Reader *reader, const Tree *tree, bool allow_endings);
// A whole number from 1.
int read_plot_count(Reader *reader, const Tree *tree, double most);
// `tree` may be NULL.
RunChoice read_run_choice(Reader *reader, const Tree *tree);

#endif
