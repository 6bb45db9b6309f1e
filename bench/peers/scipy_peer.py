"""SciPy, for scale. It answers the requests of serve.c, on one thread.

This is SciPy at its fastest: the compiled DOP853 and LSODA behind `ode` and `odeint`, not
`solve_ivp`, calling compiled right-hand sides. The first argument is the library that holds those.
"""

import ctypes
import os
import sys
import time
import warnings
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_void_p
from typing import Any

import numpy
import scipy
from numpy.typing import NDArray
from scipy.integrate import ode, odeint

Vector = NDArray[numpy.float64]

# As in models.h and peer.h.
MAX_STATES = 200
MAX_CONSTANTS = 24
MAX_STEPS = 2_000_000


class Model(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("states", c_int),
        ("parameters", c_int),
        ("outputs", c_int),
        ("first_step", c_double),
        ("max_step", c_double),
        ("scales", c_void_p),
        ("start", CFUNCTYPE(None, c_void_p, c_void_p)),
        ("rates", CFUNCTYPE(c_int, c_double, *[c_void_p] * 3)),
        ("jacobian", CFUNCTYPE(c_int, c_double, *[c_void_p] * 4)),
        ("margin", c_void_p),
        ("measure", CFUNCTYPE(None, c_void_p, c_void_p)),
        ("band", CFUNCTYPE(None, *[c_void_p] * 3)),
    ]


def solve_all(model: Model, stepper: str, rtol: float, atol: float, points: Vector) -> Vector:
    n = model.states
    run = numpy.zeros(MAX_CONSTANTS + MAX_STATES + 4)
    state, rate, matrix = numpy.zeros(n), numpy.zeros(n), numpy.zeros((3 if model.band else n, n))
    run_at, state_at, rate_at, matrix_at = (a.ctypes.data for a in (run, state, rate, matrix))
    compiled_rates, compiled_jacobian = model.rates, model.jacobian

    def rates(t: float, y: Vector) -> Vector:
        state[:] = y
        compiled_rates(t, state_at, rate_at, run_at)
        return rate

    def jacobian(t: float, y: Vector) -> Vector:
        state[:] = y
        compiled_jacobian(t, state_at, matrix_at, rate_at, run_at)
        return matrix

    def band(t: float, y: Vector) -> Vector:
        state[:] = y
        model.band(state_at, matrix_at, run_at)
        return matrix

    explicit = ode(rates).set_integrator("dop853", rtol=rtol, atol=atol, nsteps=MAX_STEPS)
    lsoda: dict[str, Any] = dict(rtol=rtol, atol=atol, mxstep=MAX_STEPS, tfirst=True)
    lsoda |= dict(Dfun=band, ml=1, mu=1) if model.band else dict(Dfun=jacobian)
    outputs = numpy.zeros((len(points), model.outputs))
    for point, output in zip(points, outputs):
        run[:] = 0
        model.start(point.ctypes.data, run_at)
        y, stop = run[MAX_CONSTANTS:][:n], run[MAX_CONSTANTS + MAX_STATES + 1]
        if stepper == "dop853":
            y[:] = explicit.set_initial_value(y).integrate(stop)
        else:
            y[:] = odeint(rates, y, (0, stop), **lsoda)[-1]
        if model.measure:
            model.measure(run_at, output.ctypes.data)
        else:
            output[:] = y
    return outputs


def main(library_path: str, input_path: str, output_path: str) -> None:
    # A tolerance that is out of reach shows as a large error.
    warnings.simplefilter("ignore")
    library = ctypes.CDLL(library_path)
    library.model_find.restype = POINTER(Model)
    # LSODA complains on the standard output.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    print("SciPy", scipy.__version__, file=answers, flush=True)
    for request in sys.stdin:
        name, stepper, rtol, atol, _threads, runs = request.split()
        model = library.model_find(name.encode()).contents
        points = numpy.fromfile(input_path).reshape(int(runs), model.parameters)
        started = time.perf_counter()
        outputs = solve_all(model, stepper, float(rtol), float(atol), points)
        seconds = time.perf_counter() - started
        outputs.tofile(output_path)
        print(seconds, file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
