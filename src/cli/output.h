// From a job's complete rows to its files and its summary.
#ifndef SWEEP_CLI_OUTPUT_H
#define SWEEP_CLI_OUTPUT_H

#include "cli/summary.h"

// Judges the study, replaces its output and prints the summary. A shard writes only its own rows.
StudyResult finish_job(Job *job, const Arguments *arguments);

// As Study.name, which a study that cannot be loaded does not have.
const char *study_name(const char *path, Arena *arena);

// "report/NAME", or the folder that --out asks for.
const char *output_folder(const Arguments *arguments, const char *name, bool one_of_several,
                          Arena *arena);

#endif
