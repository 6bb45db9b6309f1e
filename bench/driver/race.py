"""sweep against the peers on one workload at one error."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import median

from .accuracy import Problem, Setting, calibrate, spread_evenly
from .programs import Peer, Sweep, tolerances
from .workloads import PEER_TITLES, Workload

PEER_SECONDS = 0.1  # that one timing of a peer should take
CONTENDING = 1.4  # a stepper this much slower than its peer's best in a trial is not timed
LONG_ROUND = 2.0  # seconds, beyond which three rounds do
REFERENCE_MARGIN = 5  # an error is measured only if it is this many times the reference's own
# A batch waits for its slowest run, so a peer with lanes gets neighbours, as in the whole design.
BLOCKS = {"heyoka": 16}


@dataclass
class Entry:
    solver: str  # "sweep", or a peer's name
    stepper: str
    setting: Setting
    runs: int  # in each timing
    seconds: list[float] = field(default_factory=list)  # for one run, in each round

    @property
    def median(self) -> float:
        return median(self.seconds)

    @property
    def title(self) -> str:
        return PEER_TITLES.get(self.solver, self.solver)


@dataclass(frozen=True)
class Overheads:
    """What a race leaves out of sweep's time, in seconds."""

    compiling: float
    audit: float
    first_run: float  # the whole process, with an empty kernel cache and the audit


@dataclass
class Race:
    workload: Workload
    target: float | None  # None: at the study's own tolerance
    entries: dict[str, Entry] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)  # why a solver has no entry
    overheads: Overheads | None = None

    @property
    def condition(self) -> str:
        return "as shipped" if self.target is None else f"{self.target:.0e}".replace("e-0", "e-")

    def speedups(self, peer: str) -> list[float]:
        """How many times faster sweep is than the peer in each round. Empty unless both ran."""
        if not self.ran or peer == "sweep" or peer not in self.entries:
            return []
        return [a / b for a, b in zip(self.entries[peer].seconds, self.entries["sweep"].seconds)]

    @property
    def fastest_peer(self) -> Entry | None:
        peers = [entry for solver, entry in self.entries.items() if solver != "sweep"]
        peers.sort(key=lambda entry: median(self.speedups(entry.solver) or entry.seconds))
        return peers[0] if peers else None

    @property
    def ran(self) -> bool:
        return "sweep" in self.entries


Timed = tuple[Entry, Callable[[], float]]


def _take_turns(
    timers: Sequence[Callable[[], float]], enough: Callable[[list[list[float]]], bool]
) -> list[list[float]]:
    """Each timer's results, taken in turns so that the machine's moods touch all alike."""
    taken: list[list[float]] = []
    while not enough(taken):
        taken.append([timer() for timer in timers])
    return [list(column) for column in zip(*taken)]


def interleave(timers: Sequence[Callable[[], float]], rounds: int) -> list[list[float]]:
    """For that many rounds, or three if they are long."""
    return _take_turns(
        timers,
        lambda taken: len(taken) >= rounds or (len(taken) >= 3 and sum(taken[-1]) > LONG_ROUND),
    )


def interleave_for(timers: Sequence[Callable[[], float]], seconds: float) -> list[list[float]]:
    """For as many rounds as fill the time, and at least three."""
    deadline = time.monotonic() + seconds
    return _take_turns(timers, lambda taken: len(taken) >= 3 and time.monotonic() >= deadline)


def _shipped_rtol(workload: Workload) -> float:
    return float(re.findall(r"^rtol *= *(\S+)", workload.study.read_text(), re.MULTILINE)[0])


def _setting(race: Race, error_at: Callable[[float], float]) -> Setting | None:
    if race.target is not None:
        return calibrate(error_at, race.target)
    rtol = _shipped_rtol(race.workload)
    return Setting(rtol, error_at(rtol))


def _peer_entries(race: Race, problem: Problem, peer: Peer, threads: int) -> list[Timed]:
    """The peer's steppers that may be its fastest, each with as many runs as fill a timing."""
    block = BLOCKS.get(peer.name, 1)
    least = 32 * threads
    trial = spread_evenly(problem.points, least, block)
    tried = []
    for stepper in race.workload.steppers[peer.name]:
        if setting := _setting(race, partial(problem.peer_error, peer, stepper)):
            timer = partial(peer.time, race.workload, stepper, setting.rtol, threads=threads)
            seconds = timer(trial)
            if seconds < PEER_SECONDS:
                seconds = min(seconds, timer(trial), timer(trial))
            tried.append((seconds, stepper, setting, timer))
    timed: list[Timed] = []
    for seconds, stepper, setting, timer in tried:
        # Noise in a short trial must not strike out the stepper that is usually the best.
        if stepper == tried[0][1] or seconds <= CONTENDING * min(other[0] for other in tried):
            count = least * max(1, round(PEER_SECONDS / seconds))
            points = spread_evenly(problem.points, count, block)
            timed.append((Entry(peer.name, stepper, setting, len(points)), partial(timer, points)))
    return timed


def sweep_arguments(race: Race, setting: Setting) -> list[str]:
    return [] if race.target is None else tolerances(race.workload, setting.rtol)


def _sweep_entries(race: Race, problem: Problem, sweep: Sweep, threads: int) -> list[Timed]:
    setting = _setting(race, problem.sweep_error)
    if not setting:
        return []
    arguments = sweep_arguments(race, setting)
    sweep.warm(race.workload.study, *problem.only_sample, *arguments)
    timer = partial(sweep.time, race.workload.study, *arguments, threads=threads)
    return [(Entry("sweep", "auto", setting, len(problem.points)), timer)]


def run_race(
    problem: Problem,
    target: float | None,
    sweep: Sweep,
    peers: Sequence[Peer],
    threads: int,
    rounds: int,
) -> Race:
    race = Race(problem.workload, target)
    if target is not None and target < REFERENCE_MARGIN * problem.uncertainty:
        race.absent["all"] = f"the reference is good to {problem.uncertainty:.0e} only"
        return race

    timed = _sweep_entries(race, problem, sweep, threads)
    race.absent["sweep"] = "not reached"
    for peer in peers:
        if peer.name not in race.workload.steppers or (peer.name == "scipy" and threads > 1):
            race.absent[peer.name] = "not tried"
        else:
            race.absent[peer.name] = "not reached"
            timed += _peer_entries(race, problem, peer, threads)

    for (entry, _), times in zip(timed, interleave([timer for _, timer in timed], rounds)):
        entry.seconds = [seconds / entry.runs for seconds in times]
        if entry.solver not in race.entries or entry.median < race.entries[entry.solver].median:
            race.entries[entry.solver] = entry
            race.absent.pop(entry.solver, None)
    if race.ran:
        sweep.require_solved()
    return race


def measure_overheads(race: Race, problem: Problem, sweep: Sweep, rounds: int) -> Overheads:
    """Neither is the difference of two long timings, whose noise would be larger than it."""
    entry = race.entries["sweep"]
    study, arguments = race.workload.study, sweep_arguments(race, entry.setting)
    compiling, audit, first_run = [], [], []
    for _ in range(1 if entry.median * entry.runs > LONG_ROUND else min(rounds, 3)):
        first_run.append(sweep.time(study, *arguments, audit=True, cold=True))
        audit.append(sweep.audit_seconds())
        compiling.append(sweep.warm(study, *problem.only_one_run, *arguments, cold=True))
    return Overheads(median(compiling), median(audit), median(first_run))
