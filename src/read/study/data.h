// [data]: the experiments that `fit` axes are fitted to.
#ifndef SWEEP_READ_STUDY_DATA_H
#define SWEEP_READ_STUDY_DATA_H

#include "read/study/reader.h"

// Reads the table of the experiment that the reader is for, or else of the first, and declares the
// parameters that it was taken at.
void declare_experiment(Reader *reader);
// Once the model is built: an experiment is solved up to its last time, whatever `stop` says.
void end_experiment(Reader *reader);
// In an experiment's own study, this ties its columns to the model's signals. In the whole study,
// it adds the columns sd:NAME and fit:rss.
void read_data(Reader *reader, Entries entries);
// Once the experiments have been read.
void require_sigmas(Reader *reader);

Value lower_deviation_of_fit(Reader *reader, const Scope *scope, const Tree *call);
Value lower_rss(Reader *reader, const Scope *scope, const Tree *call);

#endif
