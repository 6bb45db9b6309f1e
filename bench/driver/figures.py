"""Figures of the whole process other than races: start-up, threads, memory."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from . import synthetic
from .programs import BenchError, Sweep, call
from .race import interleave, interleave_for
from .workloads import ROOT, STUDIES, WORKLOADS, Workload

JUMP = WORKLOADS["jump_ramp"]
THREAD_SECONDS = 3  # for each round asked for


@dataclass(frozen=True)
class Figure:
    key: str
    title: str
    unit: str
    samples: list[float]

    @property
    def median(self) -> float:
        return median(self.samples)


@dataclass(frozen=True)
class Rig:
    """What the measurements need."""

    sweep: Sweep
    arithmetic: Path  # the pure arithmetic loop
    workloads: list[Workload]
    rounds: int

    def operations_per_second(self, threads: int = 1) -> float:
        return float(call(self.arithmetic, str(threads)))


def two_threads(rig: Rig) -> Iterator[Figure]:
    if len(os.sched_getaffinity(0)) < 2:
        return
    study = WORKLOADS["cart"].study
    rig.sweep.warm(study)
    timers: list[Callable[[], float]] = []
    for threads in (1, 2):
        timers.append(partial(rig.sweep.time, study, threads=threads))
        timers.append(partial(_seconds_per_operation, rig, threads))
    one, loop_one, two, loop_two = interleave_for(timers, THREAD_SECONDS * rig.rounds)
    for key, what, first, second in (
        ("threads", "Cart-pendulum", one, two),
        ("loop", "A loop of pure arithmetic", loop_one, loop_two),
    ):
        gains = [a / b for a, b in zip(first, second)]
        yield Figure(key, f"{what}: the gain from two threads", "x", gains)


def _seconds_per_operation(rig: Rig, threads: int) -> float:
    return 1 / rig.operations_per_second(threads)


def _peak_megabytes(sweep: Sweep, study: Path, audit: bool = True) -> float:
    # A child's ru_maxrss starts from its parent's, so the kernel's high-water mark is polled.
    process, began = sweep.start(study, threads=None, audit=audit)
    peak = 0
    while process.poll() is None:
        for found in re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peak = max(peak, int(found))
        time.sleep(0.001)
    sweep.finish(process, began)
    return peak * 1024 / 1e6


def car(rig: Rig) -> Iterator[Figure]:
    rig.sweep.warm(JUMP.study)
    yield Figure("memory", "jump_ramp: peak memory", "MB", [_peak_megabytes(rig.sweep, JUMP.study)])
    seconds = rig.sweep.time(JUMP.study, threads=None)
    share = 100 * (time.time() - (rig.sweep.out / "results.csv").stat().st_mtime) / seconds
    yield Figure("report", "jump_ramp: the report's share of the time, all cores", "%", [share])


def start_up(rig: Rig) -> Iterator[Figure]:
    chain, pendulum = rig.sweep.scratch / "chain.ini", rig.sweep.scratch / "links10.ini"
    chain.write_text(synthetic.chain(500))
    pendulum.write_text(synthetic.pendulum(10))
    for key, title, study in (
        ("small", "A small study (pendulum.ini), cold, to its report", STUDIES / "pendulum.ini"),
        ("chain", "A chain of 500 masses: one short run, cold", chain),
        ("links10", "A 10-link pendulum: one short run, cold", pendulum),
    ):
        timer = partial(rig.sweep.time, study, threads=None, audit=True, cold=True)
        yield Figure(key, title, "s", *interleave([timer], rig.rounds))
        rig.sweep.require_solved()


def growth(rig: Rig) -> Iterator[Figure]:
    """Each larger model has 16 times the non-zeros, in its matrices and in their factors."""
    for key, title, texts in (
        ("chain", "8,000 masses against 500", map(synthetic.chain, (8000, 500))),
        ("links", "160 links against 40", map(synthetic.pendulum, (160, 40))),
    ):
        studies = [rig.sweep.scratch / "larger.ini", rig.sweep.scratch / "smaller.ini"]
        for study, text in zip(studies, texts):
            study.write_text(text)
        no_steps = ("--set", "study.stop=0")
        timers = [partial(rig.sweep.time, study, *no_steps, cold=True) for study in studies]
        times = [a / b for a, b in zip(*interleave(timers, rig.rounds))]
        rig.sweep.require_solved()
        large, small = (_peak_megabytes(rig.sweep, study, audit=False) for study in studies)
        title += ", 16 times the non-zeros"
        yield Figure(f"growth:{key}", f"{title}: time", "x", times)
        yield Figure(f"memory:{key}", f"{title}: memory", "x", [large / small])


def endurance(rig: Rig) -> Iterator[Figure]:
    study = STUDIES / "endurance.ini"
    rig.sweep.warm(study)
    timer = partial(rig.sweep.time, study, threads=None, audit=True)
    yield Figure("endurance", "endurance.ini, cached", "s", *interleave([timer], rig.rounds))
    rig.sweep.require_solved()


def track(rig: Rig) -> Iterator[Figure]:
    timers, simulated = [], []
    for point_count in (200, 5):
        study = synthetic.car_on_track(rig.sweep.scratch, point_count)
        rig.sweep.warm(study)
        rig.sweep.require_solved()
        simulated.append(sum(row[0] for row in rig.sweep.results().numbers(["t_stop"])))
        timers.append(partial(rig.sweep.time, study))
    long, short = interleave(timers, min(rig.rounds, 3))
    ratios = [a / simulated[0] / (b / simulated[1]) for a, b in zip(long, short)]
    yield Figure("track", "A track of 200 points against 5, per simulated second", "x", ratios)


def fit(rig: Rig) -> Iterator[Figure]:
    command = [sys.executable, str(ROOT / "bench/fit/race.py"), "--sweep", str(rig.sweep.program)]
    done = subprocess.run(command, capture_output=True, text=True)
    found = re.search(r"sweep: ([\d.]+) s.*sweep is ([\d.]+) times", done.stdout, re.DOTALL)
    if not found:
        raise BenchError(f"the race of fits gave no result:\n{done.stdout}{done.stderr}")
    yield Figure("fit", "car_fit.ini, six parameters, one thread", "s", [float(found[1])])
    yield Figure("fit:scipy", "That fit, against SciPy's least_squares", "x", [float(found[2])])


MEASUREMENTS: dict[str, Callable[[Rig], Iterator[Figure]]] = {
    "threads": two_threads,
    "car": car,
    "start": start_up,
    "growth": growth,
    "endurance": endurance,
    "track": track,
    "fit": fit,
}
