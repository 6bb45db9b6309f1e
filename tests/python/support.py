"""What the tests of the Python package share. CTest sets SWEEP_PROGRAM and PYTHONPATH."""

import os
import tempfile
import unittest
import warnings
from pathlib import Path

import sweep

ROOT = Path(__file__).resolve().parents[2]

FALL = """
[study]
title = Drop <1>
stop = 1 s
[parameters]
h = 100 cm  # height
g = 10 m/s^2
[equations]
z'' = -g
[initial]
z = h
[events]
land = when z < 0 [m] then stop
[sweep]
h = 20 cm, 80 cm, 2000 cm
[measure]
T [ms] = time(land)
root = sqrt(g)
[check]
lands = outcome == land where h > 0.5 [m]
"""


class Scratch(unittest.TestCase):
    """Runs each test in an empty folder, in which it must leave no temporary files."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        os.environ["SWEEP_CACHE"] = f"{folder.name}/cache"
        os.mkdir("tmp")
        tempfile.tempdir = f"{folder.name}/tmp"
        self.addCleanup(setattr, tempfile, "tempdir", None)
        self.addCleanup(lambda: self.assertEqual(os.listdir(f"{folder.name}/tmp"), []))
        warnings.simplefilter("error", sweep.StudyWarning)
