import math
import pickle
import subprocess
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import FALL, ROOT, Scratch

import sweep


class Results(Scratch):
    def test_columns_are_in_the_units_of_the_table(self) -> None:
        result = sweep.loads(FALL).run()
        self.assertEqual((result.passed, len(result), result.units["T"]), (False, 3, "ms"))
        assert_array_equal(result["h"], [20, 80, 2000])
        assert_allclose(result["T"], [200, 400, math.nan])
        self.assertEqual(list(result["check:lands"]), ["", "pass", "fail"])
        self.assertEqual(list(result["outcome"]), ["land", "land", "end"])
        self.assertEqual(result.to_pandas().attrs["units"]["h"], "cm")
        self.assertRaisesRegex(KeyError, "did you mean 'root'", lambda: result["roof"])
        self.assertRaises(TypeError, bool, result)
        self.assertIn("<b>FAIL Drop &lt;1&gt;: 2 of 3 runs passed", result._repr_html_())
        self.assertIn('src="data:image/svg+xml', result._repr_html_())

    def test_the_archive_and_the_table_agree(self) -> None:
        cases = {"h [m]": [0.2, 30, 1, 40], "g": [10, 10, -1, 10]}
        fresh = sweep.loads(FALL).run(cases=cases, out="out")
        self.assertEqual(list(fresh["status"]), ["pass", "fail", "error", "fail"])
        self.assertIn("first is run 3", fresh.verdict)
        stored = sweep.read("out")
        self.assertEqual(list(stored), list(fresh))
        for name in fresh:
            assert_array_equal(fresh[name], stored[name])

    def test_labels_stay_as_typed_and_a_frame_keeps_its_units(self) -> None:
        study = sweep.loads(FALL)
        labels = ["007", '=1+1, "é"']
        first = study.run(cases={"case": labels, "h [mm]": [200, 800]})
        again = study.run(cases=first.to_pandas()[::-1])
        self.assertEqual(list(again["case"]), labels[::-1])
        assert_allclose(again["T"], [400, 200])
        assert_allclose(study.evaluate(first.to_pandas()[["h"]])["T"], [200, 400])

    def test_no_part_of_a_table_is_dropped(self) -> None:
        study = sweep.loads(FALL)
        frame = study.run(cases={"h [mm]": [200, 800], "g": 10}).to_pandas().set_index("h")
        assert_allclose(study.run(cases=frame)["T"], [200, 400])
        assert_allclose(study.evaluate(frame[["g"]])["T"], [200, 400])
        masked = np.ma.array([1, 2], mask=[False, True])  # type: ignore[no-untyped-call]
        for column in ([1, None, 2], masked):
            with self.assertRaisesRegex(sweep.InputError, "'g' lacks a value"):
                study.run(cases={"g": column})

    def test_pandas_is_refused_where_it_may_have_lost_a_unit(self) -> None:
        study = sweep.loads(FALL.replace("h = 100 cm", "h = 1 m"))
        frame = study.run().to_pandas()[["h"]]
        joined = frame.join(frame.rename(columns={"h": "g"}) * 0 + 10)
        joined.attrs = {}
        doubtful: Any
        for doubtful in (joined, joined.set_index("h"), {"h": frame["h"]}, {"h": frame["h"] / 100}):
            with self.assertRaisesRegex(sweep.InputError, r"'h \[cm\]' or 'h \[m\]'"):
                study.run(cases=doubtful)
            self.assertRaisesRegex(sweep.InputError, "could be in cm", study.evaluate, doubtful)
        for clear in ({"h [cm]": joined["h"], "g": joined["g"]}, {"h": np.array([0.2, 0.8])}):
            assert_allclose(study.evaluate(clear)["T"][:2], [200, 400])
        with self.assertWarnsRegex(sweep.StudyWarning, "taken in m, though .* sweeps it in cm"):
            assert_allclose(study.run(cases={"h": [0.2]})["T"], 200)

    def test_a_renamed_column_does_not_take_the_unit_of_its_new_name(self) -> None:
        study = sweep.loads(FALL.replace("[measure]", "[measure]\ntwice [m] = 2*h"))
        frame = study.run().to_pandas()[:2]
        for moved in (
            frame[["twice"]].rename(columns={"twice": "h"}),
            frame[["h"]].assign(h=frame["twice"]),
        ):
            with self.assertRaisesRegex(sweep.InputError, r"'h \[m\]' or 'h \[cm\]'"):
                study.run(cases=moved)
        assert_allclose(study.evaluate(frame[["h"]].assign(h=[80, 320]))["T"], [400, 800])
        self.assertEqual(pickle.loads(pickle.dumps(frame)).attrs["units"]["h"], "cm")

    def test_a_folder_is_read_as_it_was_last_judged(self) -> None:
        Path("s.ini").write_text(FALL)
        sweep.load("s.ini").run(out="out")
        Path("s.ini").write_text(FALL.replace("h > 0.5", "h < 1"))
        subprocess.run([os.environ["SWEEP_PROGRAM"], "report", "s.ini", "-q", "-o", "out"])
        self.assertEqual(list(sweep.read("out")["check:lands"]), ["pass", "pass", ""])
        Path("out/results.csv").write_text("run,h\n1,2\n")
        self.assertRaisesRegex(sweep.InputError, "damaged", sweep.read, "out")
        self.assertRaisesRegex(sweep.InputError, "no whole results", sweep.read, "absent")


class Evaluate(Scratch):
    def test_arrays_are_in_si_and_broadcast(self) -> None:
        h, g = np.array([[0.2], [0.8]]), np.array([10, 40, 90])
        result = sweep.loads(FALL).evaluate({"h": h, "g": g})
        assert_allclose(result["T"].reshape(2, 3), 1000 * np.sqrt(2 * h / g))
        self.assertEqual(result.units["h"], "m")

    def test_pictures_come_later_unless_the_study_has_changed(self) -> None:
        Path("s.ini").write_text(FALL)
        result = sweep.load("s.ini").evaluate({"h": [0.2, 0.8]}, set={"g": np.float32(40)})
        copy = pickle.loads(pickle.dumps(result))
        assert_allclose(copy["T"], [100, 200])
        self.assertIn("<svg", copy.pictures["motion.svg"])
        Path("s.ini").write_text(FALL.replace("h > 0.5", "h < 1"))
        self.assertIn("No pictures: the study has been edited", result._repr_html_())

    def test_bad_values_are_refused(self) -> None:
        study = sweep.loads(FALL)
        refused: dict[str, dict[str, Any]] = {
            "no parameter 'T'": {"h": 1, "T": 2},
            "index 1": {"h": [1, math.inf]},
            "index 0": {"h": np.ma.masked_less([1, 2], 2)},  # type: ignore[no-untyped-call]
            "real numbers": {"h": [1j]},
            r"h \(2,\), g \(3,\)": {"h": [1, 2], "g": [1, 2, 3]},
            "nothing to run": {"h": []},
            "twice": {"h": 1, "h [mm]": 2},
            "another dimension": {"h [s]": 1},
        }
        for cause, values in refused.items():
            self.assertRaisesRegex(sweep.InputError, cause, study.evaluate, values)
        self.assertRaisesRegex(sweep.InputError, "bare number", study.run, set={"h": 30})
        self.assertRaisesRegex(sweep.InputError, "one finite", study.run, set={"g": [1, 2]})


class Motions(Scratch):
    def test_traces_of_many_runs_and_of_one(self) -> None:
        study = sweep.loads(FALL)
        many = study.trace(range(1, 4), step=0.15, signals="sqrt(z - 0.5 [m])")
        assert_array_equal(np.bincount(many["run"]), [0, 2, 3, 7])
        assert_allclose(many["z'"], -10 * many["t"])
        self.assertEqual(np.isnan(many["sqrt(z - 0.5 [m])"]).sum(), 3)
        self.assertFalse(many.passed)
        one = study.trace(set={"h": "5 cm"}, points=20)
        self.assertEqual((one["event"][-1], one.passed), ("land", True))
        self.assertAlmostEqual(one["t"][-1], 0.1)
        self.assertIn("trace.svg", one.pictures)
        self.assertIn("run", study.trace([2], points=5))

    def test_a_signal_may_also_be_a_state(self) -> None:
        study = sweep.loads(FALL)
        for step in (0.1, None):
            motion = study.trace(2, step=step, signals=["z", "2*z'"])
            assert_allclose(motion["2*z'"], -20 * motion["t"])

    def test_a_model_without_inputs_has_empty_matrices(self) -> None:
        study = sweep.loads("[study]\nmodel = pendulum.ini", folder=ROOT / "studies/models")
        model = study.linearize(set={"L": 9.81})
        assert_allclose(model.A, [[0, 1], [-1, 0]])
        self.assertEqual((model.states, model.B.shape), (["theta", "theta'"], (2, 0)))
        self.assertEqual(study.parameters["L"].description, "rod length")
        singular = sweep.loads("[equations]\nx' = 1/x")
        self.assertRaisesRegex(sweep.InputError, "no linearised model", singular.linearize)

    def test_a_sampled_loop_is_not_taken_for_the_open_one(self) -> None:
        study = sweep.loads(
            "[inputs]\nr = 0\n[equations]\nx' = x + u\n[initial]\nu = 0\nx = 0\n"
            "[events]\ntick = every 0.01 then u = r - 3*x\n[linearize]\noutputs = u"
        )
        self.assertWarnsRegex(sweep.StudyWarning, "sampled=True", study.linearize)
        assert_allclose(study.linearize(sampled=False).A, [[1]])
        loop, gain = study.linearize(sampled=True), math.expm1(0.01)
        self.assertEqual((loop.period, loop.states, loop.outputs), (0.01, ["x", "u"], ["u"]))
        assert_allclose(
            np.block([[loop.A, loop.B], [loop.C, loop.D]]),
            np.array([[1 - 2 * gain, 0, gain], [-3, 0, 1], [-3, 0, 1]]),
            atol=1e-14,
        )
        smooth = sweep.loads("[equations]\nx' = -x")
        self.assertRaisesRegex(sweep.InputError, "no sampled", smooth.linearize, sampled=True)


class Messages(Scratch):
    def test_bad_input_is_found_on_loading(self) -> None:
        self.assertRaisesRegex(
            sweep.InputError, "untitled:9:8", sweep.loads, FALL.replace("-g", "-q")
        )
        self.assertRaisesRegex(sweep.InputError, "cannot read", sweep.load, "absent.ini")
        self.assertRaisesRegex(sweep.InputError, "mean 'jump_ramp'", sweep.example, "jump_rump")

    def test_a_warning_names_the_line_that_called(self) -> None:
        study = sweep.loads(FALL.replace("sqrt(g)", "g + h"))
        with self.assertWarnsRegex(sweep.StudyWarning, "untitled:18") as caught:
            study.evaluate({"h": 1})
        self.assertEqual(caught.filename, __file__)
