"""Parameter studies and verification of dynamic systems.

    study = sweep.load("swing.ini")
    result = study.run(set={"L": "0.5 m"})
    result.passed, result["T"], result.units["T"]

Each call runs the program `sweep` in a process of its own.
"""

from ._program import Error, InputError, StudyWarning, example
from ._results import Result, Trace, read
from ._study import LinearModel, Parameter, Study, load, loads

__all__ = [
    "Error",
    "InputError",
    "LinearModel",
    "Parameter",
    "Result",
    "Study",
    "StudyWarning",
    "Trace",
    "example",
    "load",
    "loads",
    "read",
]
