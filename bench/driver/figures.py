"""Figures of the whole process other than races: start-up, audit, threads, memory."""

import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from . import synthetic
from .programs import Sweep, call
from .race import interleave, interleave_for
from .workloads import STUDIES, WORKLOADS, Workload

JUMP = WORKLOADS["jump_ramp"]
# For each round asked for. The share is a ratio of four noisy times, so it needs many of each.
THREAD_SECONDS = 15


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


def start_and_audit(rig: Rig) -> Iterator[Figure]:
    """What an empty kernel cache and the default audit each add to a workload's time."""
    for workload in rig.workloads:
        rig.sweep.warm(workload.study)
        timer = partial(rig.sweep.time, workload.study)
        timers = [timer, partial(timer, cold=True), partial(timer, audit=True)]
        cached, cold, audited = interleave(timers, rig.rounds)
        name, title = workload.name, workload.title
        yield Figure(f"cached:{name}", f"{title}: cached, no audit", "s", cached)
        for key, what, times in (("cold", "a cold start", cold), ("audit", "the audit", audited)):
            added = [a - b for a, b in zip(times, cached)]
            yield Figure(f"{key}:{name}", f"{title}: added by {what}", "s", added)


def two_threads(rig: Rig) -> Iterator[Figure]:
    if len(os.sched_getaffinity(0)) < 2:
        return
    for workload in rig.workloads:
        if workload.name not in ("cart", "jump_ramp"):
            continue
        rig.sweep.warm(workload.study)
        timers: list[Callable[[], float]] = []
        for threads in (1, 2):
            timers.append(partial(rig.sweep.time, workload.study, threads=threads))
            timers.append(partial(_seconds_per_operation, rig, threads))
        one, loop_one, two, loop_two = interleave_for(timers, THREAD_SECONDS * rig.rounds)
        gains = [a / b for a, b in zip(loop_one, loop_two)]
        shares = [100 * a / b / median(gains) for a, b in zip(one, two)]
        name, title = workload.name, workload.title
        yield Figure(f"loop:{name}", f"{title}: the loop's gain from two threads", "x", gains)
        yield Figure(f"threads:{name}", f"{title}: two threads, share of that gain", "%", shares)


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


def memory(rig: Rig) -> Iterator[Figure]:
    yield Figure("memory", "jump_ramp: peak memory", "MB", [_peak_megabytes(rig.sweep, JUMP.study)])


def _share_after_results(sweep: Sweep) -> float:
    seconds = sweep.time(JUMP.study, threads=None)
    return 100 * (time.time() - (sweep.out / "results.csv").stat().st_mtime) / seconds


def report_share(rig: Rig) -> Iterator[Figure]:
    rig.sweep.warm(JUMP.study)
    (shares,) = interleave([partial(_share_after_results, rig.sweep)], min(rig.rounds, 3))
    yield Figure("report", "jump_ramp: the report's share of the time, all cores", "%", shares)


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
    long, short = interleave(timers, rig.rounds)
    ratios = [a / simulated[0] / (b / simulated[1]) for a, b in zip(long, short)]
    yield Figure("track", "A track of 200 points against 5, per simulated second", "x", ratios)


MEASUREMENTS: dict[str, Callable[[Rig], Iterator[Figure]]] = {
    "cold": start_and_audit,
    "threads": two_threads,
    "memory": memory,
    "report": report_share,
    "start": start_up,
    "growth": growth,
    "endurance": endurance,
    "track": track,
}
