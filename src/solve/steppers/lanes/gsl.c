// GSL's steppers as a family of methods; see gsl_stepper.h.
#include "solve/steppers/gsl_stepper.h"
#include "solve/steppers/lanes/stages.h"

typedef struct GslWorkspace {
    Stages stages;
    GslState *driver;
} GslWorkspace;

static GslState *driver_of(const Pool *pool) {
    return ((GslWorkspace *)pool->workspace)->driver;
}

static void create(Pool *pool) {
    ((GslWorkspace *)stages_new(pool, sizeof(GslWorkspace), 1, 0))->driver = gsl_stepper_new(pool);
}

static void destroy(Pool *pool) {
    gsl_stepper_close(driver_of(pool));
}

static StepCost cost(const System *system, const Method *method) {
    (void)system, (void)method;
    return (StepCost){0};
}

static void attempt(Pool *pool) {
    const bool disturbed = pool->batch.stale_slopes != 0;
    plan_step(pool);
    gsl_stepper_attempt(driver_of(pool), disturbed);
}

const Stepper GSL_STEPPER = {
    create, destroy, cost, attempt, INTERPOLATES_NODES, .takes_one_run = true};
