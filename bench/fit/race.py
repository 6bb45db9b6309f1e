"""Races studies/car_fit.ini against SciPy's least_squares, on one thread.

Both take the same data, bounds and number of starts, and must find the same values. SciPy gets
compiled rates and a compiled Jacobian behind odeint, a tolerance 100 times the study's, and the
better of linear and logarithmic parameters. The times are the processor's: sweep's for the whole
process, with its report, and SciPy's only while it fits. The exit status is 1 if sweep, without
the audit that SciPy has nothing like, is not ten times as fast.
"""

import argparse
import csv
import ctypes
import math
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy  # noqa: E402
from numpy.typing import NDArray  # noqa: E402
from scipy.integrate import odeint  # noqa: E402
from scipy.optimize import least_squares  # noqa: E402
from scipy.stats import qmc  # noqa: E402

Vector = NDArray[numpy.float64]

ROOT = Path(__file__).resolve().parents[2]
# All as in the study and its model.
NAMES = ["k_M", "R_M", "B", "r_1", "r_2", "tau_B"]
TRUTH = numpy.array([0.0042, 0.18, 0.0005, 0.06, 0.03, 10])
LOWER = numpy.array([1e-4, 0.01, 0, 0.001, 0.001, 0.1])
UPPER = numpy.array([0.1, 10, 0.01, 1, 1, 1000])
EXPERIMENTS = {"free": (1, 0), "half": (0.5, 0.002), "braked": (1, 0.01)}
SIGMAS = numpy.array([0.005, 0.1, 0.5])
TIMES = 0.1 + 0.2 * numpy.arange(100)
RELEASE = 12
FULL = 3 * 3600
AMBIENT = 298.15
TOLERANCE = 1e-6
# The absolute tolerances, in these: the scales of the model's [tolerances].
SCALES = numpy.array([1, 0.01, 1, 10, 1])
# What stands for a lower bound of zero among logarithms.
SMALLEST = 1e-8
ROUNDS = 3
GOAL = 10


class Bench:
    def __init__(self, folder: Path) -> None:
        path, source = folder / "rig.so", Path(__file__).with_name("rig.c")
        flags = ["-O3", "-march=native", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, str(source), "-o", str(path), "-lm"], check=True)
        self.library = ctypes.CDLL(str(path))
        self.library.rates.argtypes = self.library.jacobian.argtypes = [ctypes.c_void_p] * 3

    def solve(self, values: Vector, experiment: str, tolerance: float) -> Vector:
        """The pack's voltage, the current and the speed, at each of TIMES."""
        pedal, brake = EXPERIMENTS[experiment]
        rig = numpy.array([*values, pedal, brake])
        state, rate, matrix = numpy.zeros(5), numpy.zeros(5), numpy.zeros((5, 5))
        rig_at, state_at, rate_at, matrix_at = (a.ctypes.data for a in (rig, state, rate, matrix))
        compiled_rates, compiled_jacobian = self.library.rates, self.library.jacobian

        def rates(y: Vector, t: float) -> Vector:
            state[:] = y
            compiled_rates(rig_at, state_at, rate_at)
            return rate

        def jacobian(y: Vector, t: float) -> Vector:
            state[:] = y
            compiled_jacobian(rig_at, state_at, matrix_at)
            return matrix

        held = TIMES < RELEASE
        options = dict(Dfun=jacobian, rtol=tolerance, atol=tolerance * SCALES, mxstep=100_000)
        first = odeint(rates, [FULL, 0, 0, 0, AMBIENT], [0, *TIMES[held], RELEASE], **options)
        rig[len(values)] = 0
        second = odeint(rates, first[-1], [RELEASE, *TIMES[~held]], **options)
        charge, branch, current, speed, _ = numpy.vstack([first[1:-1], second[1:]]).T
        soc = charge / FULL
        open_circuit = 2 * (3.68 + 0.08 * soc + 0.44 * soc**2 - 0.5 * numpy.exp(-20 * soc))
        pack = open_circuit - branch - values[3] / 3 * pedal * held * current
        return numpy.column_stack([pack, current, speed])


def data_path(experiment: str) -> Path:
    return ROOT / f"studies/data/bench_{experiment}.csv"


def write_data(bench: Bench) -> None:
    random = numpy.random.RandomState(0)
    for experiment in EXPERIMENTS:
        values = bench.solve(TRUTH, experiment, 1e-11)
        values += SIGMAS * random.standard_normal(values.shape)
        numpy.savetxt(
            data_path(experiment),
            numpy.column_stack([TIMES, values]),
            fmt="%.1f,%.4f,%.3f,%.2f",
            header="time [s],U_B [V],I_M [A],w_rel [rad/s]",
            comments="",
        )


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fit_by_sweep(program: Path, folder: Path, audit: int) -> tuple[float, int, Vector, Vector]:
    """Seconds, starts, values and deviations."""
    command = [str(program), str(ROOT / "studies/car_fit.ini"), "-j", "1", "--out", str(folder)]
    command += ["--set", f"study.audit={audit}"]
    began = seconds_of_children()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds = seconds_of_children() - began
    with open(folder / "results.csv") as table:
        row = {key.split(" ")[0]: cell for key, cell in next(csv.DictReader(table)).items()}
    starts = re.search(r"from (\d+) starts", (folder / "report.md").read_text())
    assert starts
    values, deviations = ([float(row[lead + name]) for name in NAMES] for lead in ("", "sd:"))
    return seconds, int(starts[1]), numpy.array(values), numpy.array(deviations)


def fit_by_scipy(bench: Bench, starts: int, logarithmic: bool) -> tuple[float, Vector, Vector]:
    """Seconds, values and deviations."""
    data = {e: numpy.loadtxt(data_path(e), delimiter=",", skiprows=1)[:, 1:] for e in EXPERIMENTS}
    decades = numpy.log([numpy.maximum(LOWER, SMALLEST), UPPER])
    points = qmc.scale(qmc.Sobol(len(NAMES), seed=0).random(starts), *decades)

    def residuals(point: Vector) -> Vector:
        values = numpy.exp(point) if logarithmic else point
        misses = [(bench.solve(values, e, TOLERANCE) - data[e]) / SIGMAS for e in EXPERIMENTS]
        return numpy.ravel(misses)

    # With its default steps and goals, least_squares would chase the solver's error for long.
    options = dict(diff_step=TOLERANCE**0.5, ftol=1e-5)
    bounds = (LOWER, UPPER)
    began = time.process_time()
    fits = [
        least_squares(residuals, point, bounds=decades, **options)
        if logarithmic
        else least_squares(residuals, numpy.exp(point), bounds=bounds, x_scale="jac", **options)
        for point in points
    ]
    seconds = time.process_time() - began
    best = min(fits, key=lambda fit: float(fit.cost))
    variance = 2 * best.cost / (best.fun.size - len(NAMES))
    deviations = numpy.sqrt(numpy.diag(numpy.linalg.inv(best.jac.T @ best.jac)) * variance)
    if logarithmic:
        return seconds, numpy.exp(best.x), deviations * numpy.exp(best.x)
    return seconds, best.x, deviations


def race(bench: Bench, program: Path, folder: Path) -> bool:
    """In turns, and by the best of each, since a shared machine's speed wanders."""
    own, audited, peer = math.inf, math.inf, math.inf
    for _ in range(ROUNDS):
        for kind in ("linear", "logarithmic"):
            audited = min(audited, fit_by_sweep(program, folder, audit=1)[0])
            seconds, starts, values, deviations = fit_by_sweep(program, folder, audit=0)
            own = min(own, seconds)
            seconds, peer_values, peer_deviations = fit_by_scipy(bench, starts, kind != "linear")
            apart = max(abs(peer_values - values) / deviations)
            unlike = max(abs(peer_deviations / deviations - 1))
            print(
                f"SciPy, {kind} parameters: {seconds:.2f} s; the values differ by {apart:.2g} "
                f"deviations, and the deviations by {unlike:.1%}"
            )
            if apart < 0.1:
                peer = min(peer, seconds)
    if peer == math.inf:
        print("The fits disagree.")
        return False
    print(f"sweep: {own:.3f} s from {starts} starts, and {audited:.3f} s with its audit")
    print(f"sweep is {peer / own:.1f} times as fast, and {peer / audited:.1f} with its audit")
    return peer >= GOAL * own


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweep", type=Path, default=ROOT / "build/sweep", help="the program")
    parser.add_argument("--write-data", action="store_true", help="make the study's data again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        if options.write_data:
            write_data(bench)
            return 0
        return 0 if race(bench, options.sweep, Path(folder, "out")) else 1


if __name__ == "__main__":
    sys.exit(main())
