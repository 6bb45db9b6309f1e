// One start of a search over several axes. It evolves until it has shrunk, then looks along each
// axis at all distances, and starts again if that shows that it stopped short.
#ifndef SWEEP_DESIGN_POPULATION_H
#define SWEEP_DESIGN_POPULATION_H

#include "design/strategy.h"
#include "numerics/evolution.h"

typedef struct ScoredPoint {
    double at[SEARCH_AXIS_LIMIT]; // in the axes' units
    double score;
} ScoredPoint;

typedef enum PopulationStage {
    POPULATION_ROUGH,
    POPULATION_RESTING, // until it is known whether it may be the best
    POPULATION_FINE,
    POPULATION_LOOKING,
    POPULATION_SETTLED,
} PopulationStage;

typedef struct Population {
    PopulationStage stage;
    ScoredPoint best;
    Spacing spacings[SEARCH_AXIS_LIMIT]; // it evolves in their shares
    Evolution evolution;
    uint32_t drawn;    // samples so far, from a number of its own
    double spread;     // of its last generation's scores
    double record;     // the best score since it started
    double last_start; // the best score when it last started again; infinite before
    int idle, restarts;
    bool is_lost; // on a plateau, or where nothing can be solved
    bool at_end[SEARCH_AXIS_LIMIT];
} Population;

// The most points that a population proposes in a round.
int population_room(int dimension);
void population_start(Population *population, const Trial *probe, const ScoredPoint *start,
                      const Spacing *spacings, int number);
void population_propose(const Population *population, Trial *probe);
// Takes the scores of what it proposed, which begin at point `first`. Gives the point after them.
int population_learn(Population *population, const Trial *probe, int first);

#endif
