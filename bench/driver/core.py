"""The integrator core alone, through bench/core.c."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .accuracy import Problem, spread_evenly
from .figures import Rig
from .programs import BenchError, Rows, call, pack

CORE_SECONDS = 0.05  # that one timing should take

# The setting that each method is timed at.
METHODS = {
    **dict.fromkeys(("tsit5", "dopri5s", "vern7", "vern8", "vern9"), "rtol=1e-9"),
    "taylor": "rtol=1e-4",  # where its order is 12
    "rodas5p": "rtol=1e-9",
    "rk4": "step=0.002",
    "gauss4": "step=0.01",
    "midpoint": "step=0.002",
}
METHODS_WORKLOAD = "cart"


@dataclass(frozen=True)
class CoreRow:
    workload: str
    method: str
    ns_per_step: float  # of one run
    ns_per_evaluation: float  # the step's own work included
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
        files = (problem.workload.study, scratch / "parameters")
        totals: dict[str, float] = json.loads(call("env", *variables, self.program, *files, *sets))
        if totals["failures"]:
            raise BenchError(f"{problem.workload.name} has unsolved runs with {' '.join(sets)}")
        return totals

    def _row(self, problem: Problem, method: str, sets: list[str]) -> CoreRow:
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
            totals["taken"] / totals["offered"],
            totals["operations"] / seconds / self.peak,
        )

    def rows(self, problem: Problem) -> Iterator[CoreRow]:
        yield self._row(problem, "auto", [])
        if problem.workload.name != METHODS_WORKLOAD:
            return
        for method, setting in METHODS.items():
            yield self._row(problem, method, [f"study.method={method}", f"study.{setting}"])
