// SUNDIALS' CVODE: one solver for each thread, reinitialised between runs. "bdf" has the dense or
// banded linear solver, and the exact Jacobian where the model has one; "adams" iterates to a fixed
// point. It stops at ticks, finds impacts as roots, and starts afresh after both.
#include "peer.h"

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <stdlib.h>
#include <string.h>
#include <sunlinsol/sunlinsol_band.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_band.h>
#include <sunmatrix/sunmatrix_dense.h>
#include <sunnonlinsol/sunnonlinsol_fixedpoint.h>

#if SUNDIALS_VERSION_MAJOR < 7
#define SUN_COMM_NULL NULL
#endif

struct Peer {
    const Model *model;
    Run run;
    SUNContext context;
    N_Vector y; // a view of run.y
    SUNMatrix matrix;
    SUNLinearSolver linear;
    SUNNonlinearSolver fixed_point;
    void *cvode;
};

const char *peer_version(void) {
    return "CVODE " SUNDIALS_VERSION;
}

static int rates(double t, N_Vector y, N_Vector rate, void *data) {
    Peer *peer = data;
    return peer->model->rates(t, NV_DATA_S(y), NV_DATA_S(rate), peer->run.k);
}

static int jacobian(double t, N_Vector y, N_Vector rate, SUNMatrix matrix, void *data,
                    N_Vector by_time, N_Vector spare1, N_Vector spare2) {
    (void)rate, (void)spare1, (void)spare2;
    Peer *peer = data;
    const int n = peer->model->states;
    double rows[n * n];
    peer->model->jacobian(t, NV_DATA_S(y), rows, NV_DATA_S(by_time), peer->run.k);
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < n; i++)
            SM_ELEMENT_D(matrix, i, j) = rows[i * n + j];
    }
    return 0;
}

static int band(double t, N_Vector y, N_Vector rate, SUNMatrix matrix, void *data, N_Vector spare1,
                N_Vector spare2, N_Vector spare3) {
    (void)t, (void)rate, (void)spare1, (void)spare2, (void)spare3;
    Peer *peer = data;
    const int n = peer->model->states;
    double diagonals[3 * MAX_STATES];
    peer->model->band(NV_DATA_S(y), diagonals, peer->run.k);
    for (int j = 0; j < n; j++) {
        double *column = SM_COLUMN_B(matrix, j);
        if (j > 0) column[-1] = diagonals[j];
        column[0] = diagonals[n + j];
        if (j < n - 1) column[1] = diagonals[2 * n + j];
    }
    return 0;
}

static int gap(double t, N_Vector y, double *root, void *data) {
    (void)t, (void)data;
    *root = NV_Ith_S(y, 0);
    return 0;
}

static void set_tolerances(Peer *peer, const Job *job) {
    N_Vector atol = N_VClone(peer->y);
    for (int i = 0; i < job->model->states; i++) {
        NV_Ith_S(atol, i) = job->atol * model_scale(job->model, i);
    }
    CVodeSVtolerances(peer->cvode, job->rtol, atol);
    N_VDestroy(atol);
}

Peer *peer_open(const Job *job) {
    const bool stiff = strcmp(job->stepper, "bdf") == 0;
    Peer *peer = stiff || strcmp(job->stepper, "adams") == 0 ? calloc(1, sizeof *peer) : NULL;
    if (!peer) return NULL;
    const int n = job->model->states;
    peer->model = job->model;
    SUNContext_Create(SUN_COMM_NULL, &peer->context);
    peer->y = N_VMake_Serial(n, peer->run.y, peer->context);
    N_VEnableFusedOps_Serial(peer->y, SUNTRUE);
    peer->cvode = CVodeCreate(stiff ? CV_BDF : CV_ADAMS, peer->context);
    CVodeInit(peer->cvode, rates, 0, peer->y);
    CVodeSetUserData(peer->cvode, peer);
    CVodeSetMaxStep(peer->cvode, job->model->max_step);
    CVodeSetMaxNumSteps(peer->cvode, MAX_STEPS);
    set_tolerances(peer, job);
    if (job->model->restitution != 0) {
        CVodeRootInit(peer->cvode, 1, gap);
        CVodeSetRootDirection(peer->cvode, (int[]){-1});
        CVodeSetNoInactiveRootWarn(peer->cvode);
    }
    if (stiff && job->model->band) {
        peer->matrix = SUNBandMatrix(n, 1, 1, peer->context);
        peer->linear = SUNLinSol_Band(peer->y, peer->matrix, peer->context);
        CVodeSetLinearSolver(peer->cvode, peer->linear, peer->matrix);
        CVodeSetJacFn(peer->cvode, band);
    } else if (stiff) {
        peer->matrix = SUNDenseMatrix(n, n, peer->context);
        peer->linear = SUNLinSol_Dense(peer->y, peer->matrix, peer->context);
        CVodeSetLinearSolver(peer->cvode, peer->linear, peer->matrix);
        if (job->model->jacobian) CVodeSetJacFn(peer->cvode, jacobian);
    } else {
        peer->fixed_point = SUNNonlinSol_FixedPoint(peer->y, 0, peer->context);
        CVodeSetNonlinearSolver(peer->cvode, peer->fixed_point);
    }
    return peer;
}

static void restart(Peer *peer) {
    CVodeReInit(peer->cvode, peer->run.t, peer->y);
    CVodeSetStopTime(peer->cvode, peer->run.until);
}

static bool integrate(Peer *peer) {
    const Model *model = peer->model;
    Run *run = &peer->run;
    const int task = model->margin ? CV_ONE_STEP : CV_NORMAL;
    double y0[MAX_STATES];
    restart(peer);
    for (int step = 0; step < MAX_STEPS; step++) {
        const double t0 = run->t;
        memcpy(y0, run->y, sizeof *y0 * (size_t)model->states);
        const int outcome = CVode(peer->cvode, run->until, peer->y, &run->t, task);
        if (outcome < 0) return false;
        if (model_ended(model, t0, y0, run)) return true;
        if (outcome == CV_ROOT_RETURN) {
            run->y[0] = 0;
            run->y[1] *= -model->restitution;
            restart(peer);
        } else if (run->t >= run->until) {
            if (!model_tick(model, run)) return true;
            restart(peer);
        }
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
    CVodeFree(&peer->cvode);
    SUNNonlinSolFree(peer->fixed_point);
    SUNLinSolFree(peer->linear);
    SUNMatDestroy(peer->matrix);
    N_VDestroy(peer->y);
    SUNContext_Free(&peer->context);
    free(peer);
}
