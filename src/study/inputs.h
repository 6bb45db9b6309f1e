// No output may replace a file that the study reads.
#ifndef SWEEP_STUDY_INPUTS_H
#define SWEEP_STUDY_INPUTS_H

#include "study/study.h"

// False, after an error, if `path` leads to one of the study's files, references included.
bool study_allows_output(const Study *study, const char *path, Diagnostics *diag);
// The same for recording the baseline, which may replace only itself.
bool study_allows_recording(const Study *study, Diagnostics *diag);

#endif
