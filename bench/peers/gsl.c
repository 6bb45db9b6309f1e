// GSL's odeiv2: one driver for each thread, reset between runs.
#include "peer.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>
#include <gsl/gsl_version.h>
#include <stdlib.h>
#include <string.h>

struct Peer {
    const Model *model;
    double atol;
    Run run;
    gsl_odeiv2_system system;
    gsl_odeiv2_driver *driver;
};

const char *peer_version(void) {
    return "GSL " GSL_VERSION;
}

static const gsl_odeiv2_step_type *find_stepper(const Job *job) {
    const gsl_odeiv2_step_type *const types[] = {gsl_odeiv2_step_bsimp,
                                                 gsl_odeiv2_step_msbdf,
                                                 gsl_odeiv2_step_rkf45,
                                                 gsl_odeiv2_step_rkck,
                                                 gsl_odeiv2_step_rk8pd,
                                                 gsl_odeiv2_step_msadams,
                                                 NULL};
    // The first two crash without a Jacobian.
    for (size_t i = job->model->jacobian ? 0 : 2; types[i]; i++) {
        if (strcmp(types[i]->name, job->stepper) == 0) return types[i];
    }
    return NULL;
}

Peer *peer_open(const Job *job) {
    gsl_set_error_handler_off();
    const Model *model = job->model;
    const gsl_odeiv2_step_type *type = find_stepper(job);
    Peer *peer = type ? calloc(1, sizeof *peer) : NULL;
    if (!peer) return NULL;
    double scales[MAX_STATES];
    for (int i = 0; i < model->states; i++)
        scales[i] = model_scale(model, i);
    peer->model = model;
    peer->atol = job->atol;
    peer->system =
        (gsl_odeiv2_system){model->rates, model->jacobian, (size_t)model->states, peer->run.k};
    peer->driver = gsl_odeiv2_driver_alloc_scaled_new(&peer->system, type, model->first_step,
                                                      job->atol, job->rtol, 1, 0, scales);
    return peer;
}

static void stride(void *solver, Run *run, double h) {
    Peer *peer = solver;
    double error[MAX_STATES];
    gsl_odeiv2_step_apply(peer->driver->s, run->t, h, run->y, error, NULL, NULL, &peer->system);
    run->t += h;
}

static bool integrate(Peer *peer) {
    const Model *model = peer->model;
    gsl_odeiv2_driver *driver = peer->driver;
    Run *run = &peer->run;
    double h = model->first_step;
    double y0[MAX_STATES];
    gsl_odeiv2_driver_reset_hstart(driver, h);
    for (int step = 0; step < MAX_STEPS; step++) {
        const double t0 = run->t;
        if (model->margin || model->restitution != 0) {
            memcpy(y0, run->y, sizeof *y0 * (size_t)model->states);
        }
        if (model->max_step > 0 && h > model->max_step) h = model->max_step;
        if (gsl_odeiv2_evolve_apply(driver->e, driver->c, driver->s, &peer->system, &run->t,
                                    run->until, &h, run->y) != GSL_SUCCESS) {
            return false;
        }
        if (model->restitution != 0 && run->y[0] < 0) {
            model_bounce(model, t0, y0, run, peer->atol, stride, peer);
            gsl_odeiv2_evolve_reset(driver->e);
        }
        if (model_ended(model, t0, y0, run)) return true;
        if (run->t < run->until) continue;
        if (!model_tick(model, run)) return true;
        // It would start the next step with the rates from before the tick.
        gsl_odeiv2_evolve_reset(driver->e);
    }
    return false;
}

void peer_solve(Peer *peer, const double *parameters, size_t count, double *outputs) {
    const Model *model = peer->model;
    for (size_t i = 0; i < count; i++) {
        model_start(model, parameters + i * (size_t)model->parameters, &peer->run);
        model_measure(model, &peer->run, integrate(peer), outputs + i * (size_t)model->outputs);
    }
}

void peer_close(Peer *peer) {
    gsl_odeiv2_driver_free(peer->driver);
    free(peer);
}
