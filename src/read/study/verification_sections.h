// Handlers for the sections that fill in Study.verification. They run after the measures and axes.
#ifndef SWEEP_READ_STUDY_VERIFICATION_SECTIONS_H
#define SWEEP_READ_STUDY_VERIFICATION_SECTIONS_H

#include "read/study/reader.h"

void read_baseline(Reader *reader, Entries entries);
void read_trajectories(Reader *reader, Entries entries);
void read_convergence(Reader *reader, Entries entries);

// A tolerance, in which degC is a difference. `subject` is the unit of what it is for, or NULL.
double read_tolerance(Reader *reader, const Tree *tree, const Unit *subject);

#endif
