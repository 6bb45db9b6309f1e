"""The benchmark's own arithmetic, and its hand-written models. Nothing here is timed."""

import csv
import math
import unittest
from contextlib import closing

from driver.accuracy import Setting, achieved_error, calibrate, spread_evenly
from driver.goals import Goal, goals
from driver.programs import Peer, Table, build_peers
from driver.race import Entry, Race
from driver.results import Results
from driver.tables import markdown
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


class Verdicts(unittest.TestCase):
    def test_a_limit_is_met_from_below_and_a_ratio_from_above(self) -> None:
        ratios = [Goal("", 7, 12, x).verdict for x in (None, 6.9, 7, 12)]
        limits = [Goal("", 0.3, 0.05, x, at_most=True).verdict for x in (None, 0.4, 0.3, 0.05)]
        self.assertEqual(ratios, ["not measured", "**missed**", "met", "aim met"])
        self.assertEqual(limits, ratios)

    def test_losses_and_absent_peers_are_published(self) -> None:
        race = Race(WORKLOADS["cart"], 1e-8)
        for solver, seconds in (("sweep", 2e-5), ("gsl", 2e-4), ("heyoka", 1e-5)):
            race.entries[solver] = Entry(solver, "", Setting(1e-8, 1e-8), 1, [seconds])
        results = Results(threads=1, partial=False, skipped=["cvode"], races=[race])
        text = markdown(results, None)
        self.assertIn("0.5x, a loss", text)
        self.assertIn("CVODE: skipped", text)
        self.assertEqual([goal.measured for goal in goals(results)][-1], 0.5)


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
