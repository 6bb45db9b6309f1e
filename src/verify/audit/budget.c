#include "verify/audit/budget.h"

#include <math.h>

static const double AUDIT_SHARE = 0.1;
// A run that is solved again has no others to share its lanes with, so that one of its evaluations
// costs as much as so many whole steps of the study.
static const double STEPS_PER_EVALUATION = 1.25;
static const double USUAL_EFFORT_PER_STEP = 200; // of the second method, for a step of the study's
static const double SEARCH_RERUNS = 6;           // to find a searched value again

// A short study may spend more than its share. In evaluations times the model's size, of which a
// core does some tens of millions a second:
static const double UNNOTICED = 5e5;
static const double FOR_A_FEW_RUNS = 2e7;
static const double FOR_FIRST_RUNS = 1e8;
static const double FIRST_RUNS = 2;
static const double FEW_RUNS = 4;

static double model_size(const Verifier *verifier) {
    return 2.0 + verifier->study->model->state_count;
}

static double steps_of_a_run(const Findings *findings) {
    return fmax((double)findings->steps / (double)findings->runs, 1);
}

// In evaluations of the second method.
static double share_of_study(const Verifier *verifier) {
    const Findings *findings = verifier->findings;
    double runs = (double)findings->runs;
    for (int s = 0; s < verifier->design->searched_count; s++) {
        runs = fmax(runs, (double)findings->statistics->searches[s].runs);
    }
    return AUDIT_SHARE * runs * steps_of_a_run(findings) / STEPS_PER_EVALUATION;
}

size_t audit_first_runs(const Verifier *verifier) {
    const double reruns = fmax(SEARCH_RERUNS * verifier->findings->audit.search_count, 1);
    const double guess = reruns * USUAL_EFFORT_PER_STEP * steps_of_a_run(verifier->findings);
    const double allowed = fmax(share_of_study(verifier), FOR_FIRST_RUNS / model_size(verifier));
    return (size_t)fmin(allowed / guess, FIRST_RUNS);
}

size_t audit_affordable_runs(const Verifier *verifier, double effort) {
    const double size = model_size(verifier);
    const double each = fmax(effort, 1);
    const double within_share = fmax(share_of_study(verifier), UNNOTICED / size) / each;
    const double few = fmin(FEW_RUNS, FOR_A_FEW_RUNS / size / each);
    return (size_t)fmin(fmax(fmax(within_share, few), 1), MOST_AUDITED_RUNS);
}
