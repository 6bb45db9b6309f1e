// Reading a study whose counts are swept; see study/shapes.h.
#ifndef SWEEP_READ_STUDY_SHAPES_H
#define SWEEP_READ_STUDY_SHAPES_H

#include "read/study/reader.h"
#include "study/shapes.h"

// Reads the study's files into a new study, with these varied parameters. Gives it even if it
// failed.
typedef Study *(*ShapeReader)(void *context, NameMap varied, Diagnostics *diag);

// shapes.c: reads the study as often as it has shapes. NULL after an error.
Study *read_shapes(ShapeReader read, void *context, Diagnostics *diag);
// Once the axes are known. Reading stops if one of them has gone into the model's shape.
void note_varied(Reader *reader);

// joining.c: makes the first shape stand for all. `parameters` has a run of each. False after an
// error.
bool join_shapes(const ModelShapes *shapes, const double *const *parameters);
// Gives every shape as many results as any has, and `more`. Gives the first of those.
int level_results(const ModelShapes *shapes, int more);

#endif
