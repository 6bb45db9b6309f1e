"""Achieved errors, and the tolerance at which a solver reaches a given one."""

import csv
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .programs import Peer, Rows, Sweep, digest, pack, tolerances, unpack
from .workloads import Workload

SAMPLE_SIZE = 64
REFERENCE_RTOL = 1e-14

# Tolerances are tried from a ladder, whose rung n is 10^(-n/RUNGS_PER_DECADE).
RUNGS_PER_DECADE = 8
LOOSEST_RUNG = 1 * RUNGS_PER_DECADE
TIGHTEST_RUNG = 14 * RUNGS_PER_DECADE
CLOSE_ENOUGH = 1.25


def spread_evenly(points: Rows, count: int, block: int = 1) -> Rows:
    """About `count` points, in blocks of neighbours.

    A fixed stride could fall in step with an axis; multiples of the golden ratio cannot.
    """
    if count >= len(points):
        return points
    blocks = len(points) // block
    golden = (math.sqrt(5) - 1) / 2
    starts = sorted(block * int((i + 0.5) * golden % 1 * blocks) for i in range(count // block))
    return [point for start in starts for point in points[start : start + block]]


def achieved_error(outputs: Rows, reference: Rows, scale: float) -> float:
    """The 90th percentile over the runs of the worst output's error. A failed run's is infinite."""
    errors = []
    for row, exact in zip(outputs, reference, strict=True):
        each = [abs(a - b) / (scale + abs(b)) for a, b in zip(row, exact, strict=True)]
        errors.append(math.inf if any(map(math.isnan, each)) else max(each))
    return sorted(errors)[math.ceil(0.9 * len(errors)) - 1]


@dataclass(frozen=True)
class Setting:
    rtol: float
    error: float


def calibrate(error_at: Callable[[float], float], target: float) -> Setting | None:
    """The loosest tolerance found whose error is at most `target`, or None if there is none."""
    failing, passing = LOOSEST_RUNG - 1, TIGHTEST_RUNG + 1
    rung = min(max(round(-RUNGS_PER_DECADE * math.log10(target)), LOOSEST_RUNG), TIGHTEST_RUNG)
    found = None
    least_move = 1
    while passing - failing > 1:
        rtol = float(f"{10 ** (-rung / RUNGS_PER_DECADE):.2g}")
        error = error_at(rtol)
        # Errors are roughly proportional to tolerances.
        move = round(RUNGS_PER_DECADE * math.log10(min(max(error / target, 1e-3), 1e3)))
        if error > target:
            failing = rung
            rung += max(move, least_move)
        else:
            passing, found = rung, Setting(rtol, error)
            if error * CLOSE_ENOUGH > target:
                break
            rung += min(move, -least_move)
        least_move *= 2
        if not failing < rung < passing:
            rung = (failing + passing) // 2
    return found


class Problem:
    """A workload's design points, with a sample of them and its reference solution."""

    def __init__(self, workload: Workload, sweep: Sweep, gsl: Peer) -> None:
        self.workload = workload
        self._sweep = sweep
        header, self.points = _design(workload, sweep)
        self.sample = spread_evenly(self.points, SAMPLE_SIZE)
        self.outputs = workload.outputs or header[1 + workload.axis_count : header.index("outcome")]

        axes = header[1 : 1 + workload.axis_count]
        self.only_sample = _cases(sweep.scratch / f"{workload.name}-sample.csv", axes, self.sample)
        self.only_one_run = _cases(
            sweep.scratch / f"{workload.name}-one.csv", axes, self.sample[:1]
        )

        self._reference = gsl.solve(workload, "rk8pd", REFERENCE_RTOL, self.sample)
        self.uncertainty = self.peer_error(gsl, "rk8pd", 10 * REFERENCE_RTOL)
        self._sweep_errors: dict[float | None, float] = {}

    def error_of(self, outputs: Rows) -> float:
        return achieved_error(outputs, self._reference, self.workload.scale)

    def peer_error(self, peer: Peer, stepper: str, rtol: float) -> float:
        return self.error_of(peer.solve(self.workload, stepper, rtol, self.sample))

    def sweep_error(self, rtol: float | None) -> float:
        if rtol not in self._sweep_errors:
            arguments = [*self.only_sample, *tolerances(self.workload, rtol)]
            self._sweep.time(self.workload.study, *arguments)
            self._sweep_errors[rtol] = self.error_of(self._sweep.results().numbers(self.outputs))
        return self._sweep_errors[rtol]


def _cases(path: Path, axes: list[str], points: Rows) -> list[str]:
    """The arguments that make sweep solve just these points."""
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([axes, *points])
    return ["--cases", str(path)]


def _design(workload: Workload, sweep: Sweep) -> tuple[list[str], Rows]:
    """The columns of results.csv and the design's points, so that peers solve the same runs."""
    kept = sweep.scratch / f"design-{digest(workload.study.read_bytes())}"
    if not kept.exists():
        sweep.time(workload.study, threads=None)
        table = sweep.results()
        points = [[float(cell) for cell in row[1 : 1 + workload.axis_count]] for row in table.rows]
        kept.write_bytes("\t".join(table.header).encode() + b"\n" + pack(points))
    header, data = kept.read_bytes().split(b"\n", 1)
    return header.decode().split("\t"), unpack(data, len(data) // 8 // workload.axis_count)
