"""Ctrl-C, a crash, a killed interpreter and a pool of processes."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from pathlib import Path

from numpy.testing import assert_allclose
from support import FALL, Scratch

import sweep

ENDLESS = "[study]\nstop = 1e9\nmax_steps = 1e12\n[equations]\nx'' = -x\n[initial]\nx = 1\n"


def await_program(parent: int) -> int:
    """The number of the program that `parent` has started, once it is solving."""
    for _ in range(6000):
        if Path("out/unfinished.journal").exists():
            break
        time.sleep(0.005)
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            name, _, rest = status.read_text().rpartition(") ")
        except OSError:
            continue
        if name.endswith("(sweep") and int(rest.split()[1]) == parent:
            return int(status.parent.name)
    raise AssertionError("the program is not running")


class Processes(Scratch):
    def run_endlessly(self, disturb: Callable[[int], None]) -> None:
        study = sweep.loads(ENDLESS)
        thread = threading.Thread(target=lambda: disturb(await_program(os.getpid())))
        thread.start()
        self.addCleanup(thread.join)
        study.run(out="out", threads=1)

    def test_an_interrupt_ends_the_program(self) -> None:
        programs = []

        def interrupt(program: int) -> None:
            programs.append(program)
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, before)
        self.assertRaises(KeyboardInterrupt, self.run_endlessly, interrupt)
        self.assertFalse(Path(f"/proc/{programs[0]}").exists())

    def test_a_crash_is_an_exception(self) -> None:
        with self.assertRaisesRegex(sweep.Error, "ended by a signal"):
            self.run_endlessly(lambda program: os.kill(program, signal.SIGKILL))

    def test_the_program_ends_with_its_interpreter(self) -> None:
        keywords = {"out": "out", "threads": 1}
        worker = multiprocessing.Process(target=sweep.loads(ENDLESS).run, kwargs=keywords)
        worker.start()
        program = await_program(worker.pid or 0)
        worker.kill()
        worker.join()
        for _ in range(6000):
            try:
                if ") Z" in Path(f"/proc/{program}/stat").read_text():
                    return
            except OSError:
                return
            time.sleep(0.005)
        os.kill(program, signal.SIGKILL)
        self.fail("the program outlived the interpreter")

    def test_studies_results_and_errors_cross_a_pool(self) -> None:
        study = sweep.loads(FALL)
        with multiprocessing.Pool(2) as pool:
            results = pool.map(study.evaluate, [{"h": 0.2}, {"h": 0.8}])
            self.assertRaises(sweep.InputError, pool.apply, study.evaluate, [{"x": 1}])
        assert_allclose([result["T"][0] for result in results], [200, 400])
