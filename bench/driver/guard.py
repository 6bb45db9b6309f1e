"""The guard of speed in CI: ratios against GSL within one run, never the clock alone."""

from collections.abc import Callable

from .accuracy import Problem
from .programs import Peer, Sweep
from .race import run_race
from .workloads import WORKLOADS, Workload

# How many times faster than GSL sweep must be. The floors lie well below what is measured, so that
# they hold with AVX2 and on a busy machine, but above what the interpreter or unvectorised code
# reaches.
FLOORS = {"cart": 5.0, "lorenz": 5.0, "hires": 10.0, "pwm": 2.0, "jump_ramp": 1.25}
ATTEMPTS = 3


def _holds(problem: Problem, floor: float, sweep: Sweep, gsl: Peer) -> bool:
    """Noise only ever slows a program, so each one's best time counts, and a miss is retried."""
    best = {"sweep": float("inf"), "gsl": float("inf")}
    for _ in range(ATTEMPTS):
        race = run_race(problem, problem.workload.goal_error, sweep, [gsl], threads=1, rounds=2)
        if race.absent:
            print(f"{problem.workload.title}: not measured: {race.absent}")
            return False
        best = {solver: min(best[solver], *race.entries[solver].seconds) for solver in best}
        ratio = best["gsl"] / best["sweep"]
        print(f"{problem.workload.title}, {race.condition}: {ratio:.1f}x GSL, floor {floor:g}x")
        if ratio >= floor:
            return True
    return False


def guard(problem_of: Callable[[Workload], Problem], sweep: Sweep, gsl: Peer) -> bool:
    missed = [
        name
        for name, floor in FLOORS.items()
        if not _holds(problem_of(WORKLOADS[name]), floor, sweep, gsl)
    ]
    print(f"too slow: {', '.join(missed)}" if missed else "speed guard passed")
    return not missed
