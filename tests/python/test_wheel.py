"""Installs the checkout with pip, into a fresh environment that has the system's NumPy."""

import os
import subprocess
import venv
from pathlib import Path

from support import ROOT, Scratch

JUMP = """
import sweep
study = sweep.load(sweep.example("jump_ramp"))
print(sweep.__file__, study.evaluate({"ramp_height": 0.1})["outcome"][0])
"""


class Wheel(Scratch):
    def test_the_installed_package_has_its_program_and_studies(self) -> None:
        build = Path(os.environ["SWEEP_PROGRAM"]).parent
        plain = {k: v for k, v in os.environ.items() if k not in ("SWEEP_PROGRAM", "PYTHONPATH")}

        def run(*command: str) -> str:
            return subprocess.check_output(command, env=plain, text=True)

        venv.create("env", system_site_packages=True)
        pip = "-m pip install --quiet --no-index --no-cache-dir --disable-pip-version-check".split()
        run("env/bin/python", *pip, f"--config-settings=build-dir={build}", str(ROOT))
        self.assertRegex(run("env/bin/python", "-c", JUMP), r"/env/lib/.* finished\n")
        run("env/bin/sweep", "new", "swing", "--from", "pendulum")
        self.assertTrue(Path("swing.ini").exists() and Path("env/share/man/man1/sweep.1").exists())
