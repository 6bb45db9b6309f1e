#include "solve/steppers/gsl_stepper.h"

#include "numerics/dense_lu.h"

#include <float.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>
#include <math.h>
#include <string.h>

// GSL may take this many steps from one node to the next before the stretch is shortened.
enum { MOST_STEPS_TO_A_NODE = 2000 };
// The last Legendre coefficient may be this many tolerances: the first one left out is far smaller.
static const double TAIL_ALLOWANCE = 30;
static const double FEW_TICKS = 1e3 * DBL_EPSILON;

struct GslState {
    Pool *pool;
    gsl_odeiv2_system system;
    gsl_odeiv2_driver *driver;
    double *y, *atol, *column;
    double *point, *slopes, *matrix; // in lanes, for kernels
    DenseSystem *mass;
    double reached; // the time at which the driver stands; NaN after a failure
};

static const gsl_odeiv2_step_type *stepper_named(const char *name) {
    const gsl_odeiv2_step_type *const types[] = {
        gsl_odeiv2_step_rk2,    gsl_odeiv2_step_rk4,    gsl_odeiv2_step_rkf45,
        gsl_odeiv2_step_rkck,   gsl_odeiv2_step_rk8pd,  gsl_odeiv2_step_msadams,
        gsl_odeiv2_step_rk1imp, gsl_odeiv2_step_rk2imp, gsl_odeiv2_step_rk4imp,
        gsl_odeiv2_step_bsimp,  gsl_odeiv2_step_msbdf};
    size_t i = 0;
    while (strcmp(types[i]->name, name + strlen("gsl:")) != 0) {
        i++;
    }
    return types[i];
}

// The pool's one run is in its first lane.
static void call(const GslState *gsl, Kernel *kernel, double t, const double *y, double *out,
                 int out_stride) {
    Pool *pool = gsl->pool;
    for (int place = 0; place < pool->width; place++) {
        pool->step.stage_time[place] = t;
    }
    for (int i = 0; i < pool->size; i++) {
        gsl->point[i * pool->width] = y[i];
    }
    KernelCall call = {1,
                       pool->record_size,
                       pool->size,
                       out_stride,
                       pool->batch.record,
                       pool->step.stage_time,
                       gsl->point,
                       NULL,
                       pool->registers};
    call.out = out;
    kernel_call(kernel, &call);
}

// GSL takes NaN for success, but tries a shorter step after GSL_FAILURE.
static int rates(double t, const double y[], double dydt[], void *context) {
    const GslState *gsl = context;
    Pool *pool = gsl->pool;
    call(gsl, pool->system->rates, t, y, gsl->slopes, pool->size);
    pool->batch.runs[0]->evaluations += 1;
    double zero = 0;
    for (int i = 0; i < pool->size; i++) {
        dydt[i] = gsl->slopes[i * pool->width];
        zero += 0 * dydt[i];
    }
    return zero == 0 ? GSL_SUCCESS : GSL_FAILURE;
}

static double output(const GslState *gsl, int slot) {
    const double value = gsl->matrix[slot * gsl->pool->width];
    return isfinite(value) ? value : 0;
}

static void divide_by_mass(GslState *gsl, double *dfdy, double *dfdt) {
    const Pool *pool = gsl->pool;
    const JacobianPlan *jacobian = &pool->system->jacobian;
    const int size = pool->size;
    double *mass = dense_system_clear(gsl->mass);
    for (int i = 0; i < size; i++) {
        mass[i * size + i] = 1;
    }
    for (int e = 0; e < jacobian->mass.count; e++) {
        mass[jacobian->mass.entries[e].row * (size + 1)] = 0;
    }
    for (int e = 0; e < jacobian->mass.count; e++) {
        mass[jacobian->mass.entries[e].row * size + jacobian->mass.entries[e].column] =
            output(gsl, jacobian->mass_output + e);
    }
    dense_system_factorise(gsl->mass);
    dense_system_solve(gsl->mass, dfdt);
    for (int j = 0; j < size; j++) {
        for (int i = 0; i < size; i++) {
            gsl->column[i] = dfdy[i * size + j];
        }
        dense_system_solve(gsl->mass, gsl->column);
        for (int i = 0; i < size; i++) {
            dfdy[i * size + j] = gsl->column[i];
        }
    }
}

// With no shift, the kernel's matrix is minus the Jacobian.
static int jacobian(double t, const double y[], double *dfdy, double dfdt[], void *context) {
    GslState *gsl = context;
    Pool *pool = gsl->pool;
    const JacobianPlan *own = &pool->system->jacobian;
    const SparsePattern *pattern = &own->pattern;
    call(gsl, own->kernel, t, y, gsl->matrix, own->outputs);
    memset(dfdy, 0, (size_t)pool->size * (size_t)pool->size * sizeof(double));
    for (int k = 0; k < pool->size; k++) {
        for (int e = pattern->start[k]; e < pattern->start[k + 1]; e++) {
            dfdy[pattern->order[k] * pool->size + pattern->column[e]] = -output(gsl, e);
        }
        dfdt[k] = own->time_output < 0 ? 0 : output(gsl, own->time_output + k);
    }
    if (own->mass.count > 0) divide_by_mass(gsl, dfdy, dfdt);
    return GSL_SUCCESS;
}

GslState *gsl_stepper_new(Pool *pool) {
    Arena *arena = pool->scratch->arena;
    GslState *gsl = ARENA_NEW(arena, GslState, 1);
    *gsl = (GslState){.pool = pool,
                      .system = {rates, jacobian, (size_t)pool->size, gsl},
                      .y = ARENA_NEW(arena, double, pool->size),
                      .atol = ARENA_NEW(arena, double, pool->size),
                      .column = ARENA_NEW(arena, double, pool->size),
                      .point = pool_blocks(pool, 1),
                      .slopes = pool_blocks(pool, 1),
                      .matrix = pool_array(pool, pool->system->jacobian.outputs)};
    if (pool->method->needs_jacobian) gsl->mass = dense_system_new(arena, pool->size);
    return gsl;
}

// Only a driver that is reset with a first step forgets all that went before.
static void prepare_driver(GslState *gsl, const Lane *lane, bool disturbed) {
    Pool *pool = gsl->pool;
    const double first_step = pool->step.span[0] * pool->step.nodes.at[1];
    if (*lane_slot(lane, RUN_STEPS) == 0) {
        gsl_stepper_close(gsl);
        double rtol = INFINITY;
        for (int i = 0; i < pool->size; i++) {
            gsl->atol[i] = *lane_slot(lane, pool->system->record.atol + i);
            rtol = fmin(rtol, *lane_slot(lane, pool->system->record.rtol + i));
        }
        gsl->driver = gsl_odeiv2_driver_alloc_scaled_new(
            &gsl->system, stepper_named(pool->method->name), first_step, 1, rtol, 1, 0, gsl->atol);
        if (gsl->driver) gsl_odeiv2_driver_set_nmax(gsl->driver, MOST_STEPS_TO_A_NODE);
    } else if (gsl->driver && (disturbed || gsl->reached != pool->step.begin[0])) {
        gsl_odeiv2_driver_reset_hstart(gsl->driver, first_step);
    }
}

static double tail_error(const Lane *lane) {
    const Pool *pool = lane->pool;
    double worst = 0;
    for (int i = 0; i < pool->size; i++) {
        double tail = 0;
        double size = fabs(*lane_state(lane, 0, i));
        for (int node = 1; node < pool->step.nodes.count; node++) {
            tail += pool->step.nodes.tail[node - 1] *
                    (*lane_state(lane, node, i) - *lane_state(lane, node - 1, i));
            size = fmax(size, fabs(*lane_state(lane, node, i)));
        }
        const double tolerance = *lane_slot(lane, pool->system->record.atol + i) +
                                 *lane_slot(lane, pool->system->record.rtol + i) * size;
        if (!isfinite(tail)) return NAN;
        worst = fmax(worst, fabs(tail) / (TAIL_ALLOWANCE * tolerance));
    }
    // A transient that is faster than the clock can resolve is let through.
    return pool->step.span[0] < FEW_TICKS * fabs(pool->step.begin[0]) ? fmin(worst, 1)
                                                                      : worst * worst;
}

void gsl_stepper_attempt(GslState *gsl, bool disturbed) {
    Pool *pool = gsl->pool;
    const Lane lane = pool_lane(pool, 0);
    prepare_driver(gsl, &lane, disturbed);
    for (int i = 0; i < pool->size; i++) {
        gsl->y[i] = *lane_state(&lane, 0, i);
    }
    double t = pool->step.begin[0];
    bool sound = gsl->driver != NULL;
    for (int node = 1; node < pool->step.nodes.count && sound; node++) {
        const bool inner = node + 1 < pool->step.nodes.count;
        const double goal =
            inner ? pool->step.begin[0] + pool->step.nodes.at[node] * pool->step.span[0]
                  : pool->step.end[0];
        if (goal > t) {
            sound = gsl_odeiv2_driver_apply(gsl->driver, &t, goal, gsl->y) == GSL_SUCCESS;
            *lane_slot(&lane, RUN_STEPS) += (double)gsl->driver->n;
        }
        for (int i = 0; i < pool->size; i++) {
            *lane_state(&lane, node, i) = gsl->y[i];
        }
    }
    gsl->reached = sound ? t : NAN;
    pool->step.error[0] = sound ? tail_error(&lane) : NAN;
}

void gsl_stepper_close(GslState *gsl) {
    if (gsl->driver) gsl_odeiv2_driver_free(gsl->driver);
    gsl->driver = NULL;
}
