"""What is solved, and with which of each peer's steppers it is worth trying."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STUDIES = ROOT / "studies"
WORKLOAD_FOLDER = ROOT / "bench" / "workloads"

PEER_TITLES = {
    "gsl": "GSL",
    "boost": "Boost",
    "cvode": "CVODE",
    "heyoka": "heyoka",
    "scipy": "SciPy",
}

Steppers = dict[str, tuple[str, ...]]

SMOOTH: Steppers = {
    "gsl": ("rk8pd", "rkck"),
    "boost": ("fehlberg78", "dopri5", "cash_karp54", "bulirsch_stoer"),
    "cvode": ("adams",),
    "heyoka": ("batch8", "batch4"),
    "scipy": ("dop853",),
}
STIFF: Steppers = {
    "gsl": ("msbdf", "bsimp"),
    "boost": ("rosenbrock4",),
    "cvode": ("bdf",),
    "scipy": ("lsoda",),
}
# HIRES is mild enough for explicit methods to compete.
MILDLY_STIFF: Steppers = STIFF | {"boost": ("dopri5", "rosenbrock4"), "heyoka": ("batch8",)}
CONTACT: Steppers = {"gsl": ("rkck", "rk8pd"), "boost": ("cash_karp54",), "cvode": ("bdf",)}
SWITCHING: Steppers = {
    "gsl": ("rkck", "rk8pd"),
    "boost": ("cash_karp54", "fehlberg78"),
    "cvode": ("adams",),
    "heyoka": ("batch8", "batch4"),
}
# GSL and Boost have no banded solver.
BANDED: Steppers = {"cvode": ("bdf",), "scipy": ("lsoda",)}


@dataclass(frozen=True, eq=False)
class Workload:
    name: str
    title: str
    study: Path
    axis_count: int
    steppers: Steppers
    # The error at which its speed is quoted. None: at the study's own tolerance.
    goal_error: float | None
    # Below this size a value's error counts absolutely. atol is rtol times this.
    scale: float = 1.0
    # The measures that are compared, in the order of the peers' outputs. Empty for all.
    outputs: tuple[str, ...] = ()
    other_errors: tuple[float, ...] = (1e-5, 1e-11)
    same_as: str = ""  # the workload whose model the peers solve, if it has none of its own

    @property
    def model(self) -> str:
        return self.same_as or self.name


def _own(name: str, title: str) -> tuple[str, str, Path]:
    return name, title, WORKLOAD_FOLDER / f"{name}.ini"


def _switching(name: str, title: str, same_as: str = "") -> Workload:
    """One step from each tick to the next is already better than any looser error."""
    return Workload(*_own(name, title), 2, SWITCHING, 1e-8, other_errors=(1e-11,), same_as=same_as)


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload(*_own("cart", "Cart-pendulum"), 3, SMOOTH, 1e-8),
        Workload(*_own("lorenz", "Lorenz"), 1, SMOOTH, 1e-9),
        Workload(*_own("links", "5-link pendulum"), 2, SMOOTH, 1e-8),
        Workload(*_own("four_bar", "Four-bar linkage"), 2, SMOOTH, 1e-8),
        Workload(*_own("hires", "HIRES"), 2, MILDLY_STIFF, 1e-6, scale=1e-4),
        Workload(*_own("van_der_pol", "Van der Pol"), 1, STIFF, 1e-6),
        Workload(*_own("rod", "Rod of 200 cells"), 2, BANDED, 1e-8, other_errors=(1e-5, 1e-10)),
        _switching("sampled", "Sampled controller"),
        _switching("sampled_when", "Sampled controller, by a counter", same_as="sampled"),
        _switching("pwm", "PWM converter"),
        Workload(*_own("impact", "Impact oscillator"), 2, SWITCHING, 1e-8),
        Workload(
            "jump_ramp",
            "RC car's jumps",
            STUDIES / "jump_ramp.ini",
            3,
            CONTACT,
            None,
            outputs=("t_stop", "distance", "charge_used"),
            other_errors=(1e-8,),
        ),
    )
}
