"""Studies too repetitive to keep as files."""

from pathlib import Path

from .workloads import STUDIES

# The motion is so short that nearly all of the time is that of getting started.
_BRIEFLY = "[study]\nstop = 0.01\n[parameters]\nm = 1\nk = 100\nl = 0.1\ng = 9.81\n"


def chain(masses: int) -> str:
    """Masses joined by springs, between two walls."""
    x = ["0", *(f"x{i}" for i in range(1, masses + 1)), "0"]
    equations = "".join(
        f"m*{here}'' = k*({left} - 2*{here} + {right})\n"
        for left, here, right in zip(x, x[1:], x[2:])
    )
    return f"{_BRIEFLY}[equations]\n{equations}[initial]\nx1 = 0.1\n[measure]\nx = final(x1)\n"


def pendulum(links: int) -> str:
    """A pendulum of several links, from its energies."""
    each = range(1, links + 1)
    positions = "".join(
        f"x{i} = x{i - 1} + l*sin(q{i})\ny{i} = y{i - 1} - l*cos(q{i})\n" for i in each
    )
    speeds = " + ".join(f"x{i}'^2 + y{i}'^2" for i in each)
    return (
        f"{_BRIEFLY}[define]\nx0 = 0\ny0 = 0\n{positions}"
        f"[energy]\ncoordinates = {', '.join(f'q{i}' for i in each)}\n"
        f"kinetic = m*({speeds})/2\npotential = m*g*({' + '.join(f'y{i}' for i in each)})\n"
        "[initial]\nq1 = 0.5\n[measure]\nq = final(q1)\n"
    )


def car_on_track(folder: Path, point_count: int) -> Path:
    """The car on the default ramp, with further points along the same ground where it drives."""
    corners = [(-10.0, 0.0), (10.0, 0.0), (12.0, 0.4), (12.3, 0.0), (100.0, 0.0)]
    points = list(corners)
    extra = point_count - len(corners)
    for i in range(extra):
        x = 24 * (i + 0.3) / extra
        points.append((x, 0.4 * max(0, min((x - 10) / 2, (12.3 - x) / 0.3))))
    name = f"track{point_count}"
    rows = "".join(f"{x!r},{y!r}\n" for x, y in sorted(points))
    (folder / f"{name}.csv").write_text(f"x [m],y [m]\n{rows}")
    study = folder / f"{name}.ini"
    study.write_text(
        f"[study]\nmodel = {STUDIES / 'models' / 'rc_car.ini'}\n"
        "stop = 10 s\nrtol = 1e-6\nmax_step = 5 ms\n"
        f"[tables]\ntrack = {name}.csv, outside = hold\n"
        "[sweep]\ncapacity = linspace(0.5 Ah, 8 Ah, 16)\nm_chassis = linspace(0.8 kg, 1.8 kg, 32)\n"
        "[measure]\nt_stop = final(t)\n"
    )
    return study
