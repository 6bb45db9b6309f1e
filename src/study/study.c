#include "fmu/binding.h"
#include "study/shapes.h"

#include <stdlib.h>

void study_free(Study *study) {
    if (!study) return;
    for (int e = 0; study->fit && e < study->fit->experiment_count; e++)
        study_free(study->fit->experiments[e]);
    for (int s = 1; study->shapes && s < study->shapes->count; s++)
        study_free(study->shapes->items[s].study);
    if (study->variations.widened != study) study_free(study->variations.widened);
    if (study->model->fmu) fmu_close(study->model->fmu->fmu);
    graph_free(study->model->graph);
    arena_free(&study->arena);
    free(study);
}
