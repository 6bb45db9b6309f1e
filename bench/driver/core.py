"""The integrator core alone, through bench/core.c."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import linear_regression, median

from .accuracy import Problem, spread_evenly
from .figures import Rig
from .programs import BenchError, Rows, call, pack, unpack

CORE_SECONDS = 0.05  # that one timing should take

# Each method's settings, from loose to tight, within the range where its leading error term rules
# on the cart-pendulum. It is timed at the second.
METHODS: dict[str, tuple[str, tuple[float, ...]]] = {
    "tsit5": ("rtol", (1e-8, 1e-9, 1e-10, 1e-11)),
    "dopri5s": ("rtol", (1e-8, 1e-9, 1e-10, 1e-11)),
    "vern7": ("rtol", (1e-8, 1e-9, 1e-10, 1e-11)),
    "vern8": ("rtol", (1e-8, 1e-9, 1e-10, 1e-11)),
    "vern9": ("rtol", (1e-8, 1e-9, 1e-10, 1e-11)),
    "taylor": ("rtol", (1e-3, 1e-4, 1e-5)),  # where its order is 12
    "rodas5p": ("rtol", (1e-8, 1e-9, 1e-10, 1e-11)),
    "rk4": ("step", (0.004, 0.002, 0.001)),
    "gauss4": ("step", (0.02, 0.01, 0.005)),
    "midpoint": ("step", (0.004, 0.002, 0.001)),
}
METHODS_WORKLOAD = "cart"


@dataclass(frozen=True)
class CoreRow:
    workload: str
    method: str
    ns_per_step: float  # of one run
    ns_per_evaluation: float  # the step's own work included
    observed_order: float | None
    useful_lanes: float
    share_of_peak: float


@dataclass(frozen=True)
class Core:
    program: Path
    rig: Rig
    peak: float  # operations per second

    def _solve(self, problem: Problem, points: Rows, sets: list[str]) -> dict[str, float]:
        scratch = self.rig.sweep.scratch
        (scratch / "parameters").write_bytes(pack(points))
        variables = ("SWEEP_KERNEL=compile", f"SWEEP_CACHE={scratch / 'kernels'}")
        files = (problem.workload.study, scratch / "parameters", scratch / "measures")
        totals: dict[str, float] = json.loads(call("env", *variables, self.program, *files, *sets))
        if totals["failures"]:
            raise BenchError(f"{problem.workload.name} has unsolved runs with {' '.join(sets)}")
        return totals

    def _order(self, problem: Problem, ladder: list[list[str]]) -> float:
        """The slope of the error against the number of steps, both on logarithmic scales."""
        steps, errors = [], []
        for sets in ladder:
            steps.append(math.log(self._solve(problem, problem.sample, sets)["steps"]))
            data = (self.rig.sweep.scratch / "measures").read_bytes()
            errors.append(math.log(problem.error_of(unpack(data, len(problem.sample)))))
        return -linear_regression(steps, errors).slope

    def _row(self, problem: Problem, method: str, sets: list[str], order: float | None) -> CoreRow:
        trial = self._solve(problem, problem.sample, sets)["seconds"] / len(problem.sample)
        # Lanes stand empty while the last runs finish, so there must be many times more runs.
        points = spread_evenly(problem.points, max(512, int(CORE_SECONDS / trial)), block=64)
        timings = [self._solve(problem, points, sets) for _ in range(min(self.rig.rounds, 3))]
        seconds, totals = median(timing["seconds"] for timing in timings), timings[0]
        return CoreRow(
            problem.workload.title,
            method,
            1e9 * seconds / totals["steps"],
            1e9 * seconds / totals["evaluations"],
            order,
            totals["taken"] / totals["offered"],
            totals["operations"] / seconds / self.peak,
        )

    def rows(self, problem: Problem) -> Iterator[CoreRow]:
        yield self._row(problem, "auto", [], None)
        if problem.workload.name != METHODS_WORKLOAD:
            return
        for method, (key, values) in METHODS.items():
            keys = ("rtol", "atol") if key == "rtol" else (key,)
            ladder = [
                [f"study.method={method}", *(f"study.{name}={value}" for name in keys)]
                for value in values
            ]
            yield self._row(problem, method, ladder[1], self._order(problem, ladder))
