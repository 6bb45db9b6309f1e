"""Work against precision, one panel for each workload."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .race import Race

# Okabe and Ito's colours, which colour-blind readers can tell apart, and a marker for each.
STYLES = {
    "sweep": ("#000000", "o"),
    "gsl": ("#0072b2", "s"),
    "boost": ("#009e73", "^"),
    "cvode": ("#cc79a7", "D"),
    "heyoka": ("#d55e00", "v"),
    "scipy": ("#e69f00", "P"),
}


def _panel(axes: Any, races: Sequence[Race]) -> dict[str, Any]:
    """Returns the lines by title."""
    lines = {}
    for solver, (colour, marker) in STYLES.items():
        entries = [race.entries[solver] for race in races if solver in race.entries]
        entries.sort(key=lambda entry: entry.setting.error)
        if not entries:
            continue
        errors = [entry.setting.error for entry in entries]
        least, most = ([1e6 * end(entry.seconds) for entry in entries] for end in (min, max))
        axes.vlines(errors, least, most, color=colour, linewidth=1)
        (lines[entries[0].title],) = axes.loglog(
            errors,
            [1e6 * entry.median for entry in entries],
            color=colour,
            marker=marker,
            markersize=4.5,
            linewidth=2.2 if solver == "sweep" else 1.2,
        )
    axes.set(title=races[0].workload.title, xlabel="achieved error", ylabel="µs a run")
    low, high = (math.log10(limit) for limit in axes.get_ylim())
    axes.set_ylim(10 ** math.floor(low), 10 ** math.ceil(high))
    axes.invert_xaxis()
    axes.grid(color="#dddddd")
    return lines


def draw(races: Sequence[Race], path: Path) -> bool:
    """False if there is nothing to draw, or no Matplotlib."""
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError:
        return False
    panels: dict[str, list[Race]] = {}
    for race in races:
        if race.entries:
            panels.setdefault(race.workload.name, []).append(race)
    if not panels:
        return False
    columns = min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "sweep", "font.size": 9}):
        figure = Figure(figsize=(max(3.4 * columns, 6), 3 * rows + 0.4))
        lines = {}
        for index, panel in enumerate(panels.values()):
            lines.update(_panel(figure.add_subplot(rows, columns, index + 1), panel))
        figure.legend(lines.values(), lines, loc="upper center", ncol=len(lines), frameon=False)
        figure.tight_layout(rect=(0, 0, 1, 1 - 0.3 / figure.get_figheight()))
        figure.savefig(path, metadata={"Date": None})
    return True
