"""All that one run of the benchmark found."""

from dataclasses import dataclass, field

from .core import CoreRow
from .figures import Figure
from .race import Race


@dataclass
class Results:
    threads: int
    conditions: dict[str, str] = field(default_factory=dict)  # hardware, versions, command
    skipped: list[str] = field(default_factory=list)  # peers that are not installed
    races: list[Race] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    core: list[CoreRow] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # measurements that could not be made
