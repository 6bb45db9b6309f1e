"""The project's speed goals, set against what was measured."""

from collections.abc import Iterator
from dataclasses import dataclass

from .results import Results
from .workloads import PEER_TITLES, STANDARD_ERRORS


@dataclass(frozen=True)
class Goal:
    title: str
    required: float
    aim: float | None
    measured: float | None
    unit: str = "x"
    at_most: bool = False

    def _reaches(self, bound: float | None) -> bool:
        if bound is None or self.measured is None:
            return False
        return self.measured <= bound if self.at_most else self.measured >= bound

    @property
    def verdict(self) -> str:
        if self.measured is None:
            return "not measured"
        if self._reaches(self.aim):
            return "aim met"
        return "met" if self._reaches(self.required) else "**missed**"


def _against_peers(results: Results) -> Iterator[Goal]:
    races = {(race.workload.name, race.target): race for race in results.races}

    def speedup(workload: str, target: float | None, *peers: str) -> float | None:
        race = races.get((workload, target))
        return race.speedup(*peers) if race and set(peers) <= set(race.entries) else None

    yield Goal("Cart-pendulum, 1e-8, against GSL", 7, 12, speedup("cart", 1e-8, "gsl"))
    yield Goal("Cart-pendulum, 1e-8, against heyoka", 1.5, 3, speedup("cart", 1e-8, "heyoka"))
    yield Goal("Lorenz, 1e-9, against GSL", 8, 15, speedup("lorenz", 1e-9, "gsl"))
    yield Goal("Lorenz, 1e-9, against heyoka", 1.5, 3, speedup("lorenz", 1e-9, "heyoka"))
    for name, title in (("hires", "HIRES"), ("van_der_pol", "Van der Pol")):
        measured = speedup(name, 1e-6, "cvode", "gsl")
        yield Goal(f"{title}, 1e-6, against the better of CVODE and GSL", 20, 50, measured)
    yield Goal("jump_ramp as shipped, against GSL", 2.5, 6, speedup("jump_ramp", None, "gsl"))
    yield Goal("jump_ramp, 1e-5, against GSL", 1.5, None, speedup("jump_ramp", 1e-5, "gsl"))

    # An error that a peer reaches and sweep does not is a loss.
    ratios = [
        (race.speedup(peer) or 0, f"{race.workload.title}, {race.condition}, {PEER_TITLES[peer]}")
        for race in results.races
        for peer in race.entries
        if peer != "sweep" and race.target in STANDARD_ERRORS
    ]
    if ratios:
        ratio, where = min(ratios)
        yield Goal(f"The closest of {len(ratios)} comparisons ({where})", 1, 2, ratio)


# A figure's key, what is required of it, the aim, and whether less is better.
_LIMITS = (
    ("threads:cart", 90, 98, False),
    ("threads:jump_ramp", 90, 98, False),
    ("small", 0.3, 0.05, True),
    ("cold:jump_ramp", 1, 0, True),
    ("memory", 100, None, True),
    ("report", 10, None, True),
    ("endurance", 1, None, True),
    ("chain", 5, None, True),
    ("links10", 5, None, True),
    ("growth:chain", 16, None, True),
    ("memory:chain", 16, None, True),
    ("growth:links", 16, None, True),
    ("memory:links", 16, None, True),
    ("track", 3, None, True),
)


def goals(results: Results) -> Iterator[Goal]:
    if results.threads == 1:
        yield from _against_peers(results)
    figures = {figure.key: figure for figure in results.figures}
    for key, required, aim, at_most in _LIMITS:
        if figure := figures.get(key):
            yield Goal(figure.title, required, aim, figure.median, figure.unit, at_most)
