"""The benchmark's own arithmetic, and its hand-written models. Nothing here is timed."""

import csv
import math
import unittest
from contextlib import closing

from driver.accuracy import Setting, achieved_error, calibrate, spread_evenly
from driver.programs import Peer, Table, build_peers
from driver.race import Entry, Overheads, Race
from driver.results import Results
from driver.tables import markdown, readme_part
from driver.workloads import ROOT, WORKLOADS


class Accuracy(unittest.TestCase):
    def test_error_is_the_90th_percentile_of_each_runs_worst_output(self) -> None:
        outputs = [[1.0, 3.0 + 4 * i] for i in range(1, 11)]
        self.assertEqual(achieved_error(outputs, [[1.0, 3.0]] * 10, scale=1), 9)

    def test_failed_runs_count_as_infinitely_wrong(self) -> None:
        outputs = [[0.0, 0.0]] * 8 + [[0.0, math.nan]] * 2
        self.assertEqual(achieved_error(outputs, [[0.0, 0.0]] * 10, scale=1), math.inf)

    def test_calibration_ends_within_a_rung_of_the_target(self) -> None:
        for factor in (1e-3, 0.7, 1, 45, 2e4):
            setting = calibrate(lambda rtol: factor * rtol, 1e-8)
            assert setting
            self.assertTrue(0.7e-8 < factor * setting.rtol <= 1e-8, setting)

    def test_calibration_finds_the_loose_end_of_a_stair(self) -> None:
        setting = calibrate(lambda rtol: 1e-10 if rtol <= 1e-6 else 1e-7, 1e-8)
        self.assertEqual(setting, Setting(1e-6, 1e-10))

    def test_an_error_below_the_solvers_floor_is_not_reached(self) -> None:
        self.assertIsNone(calibrate(lambda rtol: rtol + 2e-11, 1e-11))

    def test_a_sample_covers_every_axis_of_a_grid(self) -> None:
        grid = [[float(slow), float(fast)] for slow in range(64) for fast in range(64)]
        for values in zip(*spread_evenly(grid, 64)):
            self.assertEqual({value // 8 for value in values}, set(range(8)))


class Tables(unittest.TestCase):
    def setUp(self) -> None:
        race = Race(WORKLOADS["cart"], 1e-8, overheads=Overheads(0.5, 0.1, first_run=4))
        rounds = {"sweep": [2.0] * 3, "gsl": [20.0] * 3, "heyoka": [1.0, 0.8, 3.0]}
        for solver, seconds in rounds.items():
            race.entries[solver] = Entry(solver, "", Setting(1e-8, 1e-8), 1, seconds)
        self.results = Results(threads=1, skipped=["cvode"], races=[race])

    def test_the_readme_has_the_middle_ratio_against_the_fastest_peer(self) -> None:
        self.assertIn("| heyoka | **0.5x, a loss** | 0.4 to 1.5 |", readme_part(self.results))

    def test_a_first_run_and_absent_peers_are_published(self) -> None:
        text = markdown(self.results, None)
        self.assertIn("| 4.00 s | **0.25x, a loss** |", text)
        self.assertIn("CVODE: skipped", text)


class HandWrittenSwitching(unittest.TestCase):
    def test_the_converter_settles_where_its_mean_voltage_balances(self) -> None:
        scratch = ROOT / "build" / "bench"
        program = build_peers(scratch, None, ["gsl"]) / "peer_gsl"
        with closing(Peer("gsl", program, scratch)) as gsl:
            ((current, voltage),) = gsl.solve(WORKLOADS["pwm"], "rkck", 1e-9, [[0.5, 2]])
        mean, ripple = 6 / 2.05, 6 / 220e-6 * 1e-5
        self.assertAlmostEqual(voltage, 2 * mean, delta=2e-3)
        self.assertAlmostEqual(current, mean - ripple / 2, delta=2e-3)


class HandWrittenCar(unittest.TestCase):
    def test_it_ends_where_the_reference_runs_end(self) -> None:
        with open(ROOT / "reference" / "rc_car_jumps.csv", newline="") as file:
            header, *rows = csv.reader(file)
        table, car = Table(header, rows), WORKLOADS["jump_ramp"]
        scratch = ROOT / "build" / "bench"
        program = build_peers(scratch, None, ["gsl"]) / "peer_gsl"
        with closing(Peer("gsl", program, scratch)) as gsl:
            points = table.numbers(["ramp_height", "capacity", "m_chassis"])
            outputs = gsl.solve(car, "rkck", 1e-12, points)
        self.assertEqual(len(outputs), 24)
        for row, expected in zip(outputs, table.numbers(car.outputs)):
            self.assertLess(achieved_error([row], [expected], scale=0), 1e-8)
