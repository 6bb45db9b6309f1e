// The shipped models against numbers that come from elsewhere; reference/README.md says where.
#include "support/csv_table.h"
#include "support/files.h"
#include "support/process.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static CsvTable results_of(Finished finished) {
    ASSERT_STATUS(finished, 0);
    return csv_table_read("out/results.csv");
}

// A study of a shipped model; `rest` continues its [study] section.
static CsvTable solve_model(const char *model, const char *rest) {
    const char *study =
        test_printf("[study]\nmodel = %s/%s.ini\n%s", source_path("studies/models"), model, rest);
    return results_of(RUN_SWEEP(scratch_write("study.ini", study), "--out", "out"));
}

static void expect_cell(const CsvTable *table, size_t row, const char *column, double expected,
                        double tolerance) {
    const double value = csv_table_number(table, row, column);
    cr_expect(isnan(expected) ? isnan(value) : fabs(value - expected) <= tolerance,
              "run %zu: %s is %.12g, not %.12g", row + 1, column, value, expected);
}

// Every column of the reference, whose rows are the study's cases.
static void expect_table(const CsvTable *results, const CsvTable *reference, double rtol) {
    cr_assert_eq(results->row_count, reference->row_count);
    for (size_t row = 0; row < reference->row_count; row++) {
        for (size_t column = 0; column < reference->column_count; column++) {
            const char *name = reference->cells[column];
            if (strcmp(name, "outcome") == 0) {
                cr_expect_str_eq(csv_table_text(results, row, name),
                                 csv_table_text(reference, row, name));
            } else {
                const double expected = csv_table_number(reference, row, name);
                expect_cell(results, row, name, expected, rtol * fabs(expected));
            }
        }
    }
}

Test(known_values, the_24_reference_jumps) {
    const char *path = source_path("reference/rc_car_jumps.csv");
    const CsvTable reference = csv_table_read(path);
    cr_assert_eq(reference.row_count, 24);
    const CsvTable results =
        results_of(RUN_SWEEP(source_path("studies/jump_ramp.ini"), "--cases", path, "--set",
                             "study.rtol=1e-10", "--set", "study.audit=0", "--out", "out"));
    expect_table(&results, &reference, 1e-6);
}

// One run grazes the ground by 0.3 um, and may go either way.
Test(known_values, outcomes_of_all_jumps) {
    const CsvTable results = results_of(
        RUN_SWEEP(source_path("studies/jump_ramp.ini"), "--set", "study.audit=0", "--out", "out"));
    cr_assert_eq(results.row_count, 3344);
    cr_expect_float_eq((double)csv_table_count(&results, "outcome", "finished"), 2614, 3);
    cr_expect_float_eq((double)csv_table_count(&results, "outcome", "nosed"), 424, 3);
    cr_expect_float_eq((double)csv_table_count(&results, "outcome", "flipped"), 306, 3);
}

// Points along the straight pieces change nothing, though a wheel now spans several segments.
Test(known_values, the_default_jump_on_a_track_of_many_points) {
    const char *track = "x [m],y [m]\n-10,0\n";
    for (int cm = 900; cm <= 1700; cm += 2) {
        const double x = cm / 100.0;
        const double y = fmax(fmin(0.2 * (x - 10), (12.3 - x) * 4 / 3), 0);
        track = test_printf("%s%g,%.17g\n", track, x, y);
    }
    scratch_write("track.csv", test_printf("%s40,0\n", track));
    const CsvTable results =
        solve_model("rc_car", "stop = 10 s\nrtol = 1e-10\nmax_step = 5 ms\naudit = 0\n"
                              "[tables]\ntrack = track.csv\n[measure]\npeak_front = max(S1)\n"
                              "jump_distance = at(x_cm, touchdown) - at(x_cm, takeoff)\n");
    const CsvTable reference = csv_table_read(source_path("reference/rc_car_jumps.csv"));
    static const char *const MEASURES[] = {"peak_front", "jump_distance"};
    for (int i = 0; i < 2; i++) {
        const double expected = csv_table_number(&reference, 0, MEASURES[i]);
        expect_cell(&results, 0, MEASURES[i], expected, 1e-6 * expected);
    }
}

Test(known_values, endurance) {
    const char *path = source_path("reference/rc_car_endurance.csv");
    const CsvTable reference = csv_table_read(path);
    cr_assert_eq(reference.row_count, 2);
    const CsvTable results = results_of(RUN_SWEEP(source_path("studies/endurance.ini"), "--cases",
                                                  path, "--set", "study.audit=0", "--out", "out"));
    expect_table(&results, &reference, 1e-5);
}

Test(known_values, published_frequencies_to_their_last_digit) {
    static const struct {
        const char *model, *coordinate, *parameters;
        double radians, hertz;
    } PUBLISHED[] = {
        {"spring_mass", "x", "", 2.8867513, 0.4594407},
        {"pendulum", "theta", "theta0 = 1e-4 rad", 6.2641839, 0.9969758},
        {"rolling_disc", "theta", "", 0.3143473, 0.0500299},
    };
    const double half_a_digit = 0.5e-7;
    for (size_t i = 0; i < sizeof PUBLISHED / sizeof *PUBLISHED; i++) {
        const CsvTable results = solve_model(
            PUBLISHED[i].model,
            test_printf("stop = 100\nrtol = 1e-11\natol = 1e-16\n[parameters]\n%s\n"
                        "[measure]\nf = frequency(%s)\nmeasured = 2*pi*f\neigenvalue = mode(1)\n",
                        PUBLISHED[i].parameters, PUBLISHED[i].coordinate));
        expect_cell(&results, 0, "f", PUBLISHED[i].hertz, half_a_digit);
        expect_cell(&results, 0, "measured", PUBLISHED[i].radians, half_a_digit);
        expect_cell(&results, 0, "eigenvalue", PUBLISHED[i].radians, half_a_digit);
    }
}

Test(known_values, cart_accelerations_at_random_states) {
    const CsvTable results =
        solve_model("cart_pendulum",
                    "stop = 0\nsamples = 200\nsampling = random\n"
                    "[parameters]\nspeed = 0\nrate = 0\npush = 0\n"
                    "[inputs]\nu = push\n"
                    "[initial]\nz = 3\nz' = speed\ntheta' = rate\n"
                    "[sweep]\nm1 = uniform(0.1, 5)\nm2 = uniform(0.1, 5)\nl = uniform(0.1, 3)\n"
                    "theta0 = uniform(-7, 7)\nspeed = uniform(-5, 5)\nrate = uniform(-5, 5)\n"
                    "push = uniform(-20, 20)\n"
                    "[measure]\ncart = initial(z'')\nrod = initial(theta'')\n");
    cr_assert_eq(results.row_count, 200);
    const double g = 9.81;
    for (size_t row = 0; row < results.row_count; row++) {
        const double m1 = csv_table_number(&results, row, "m1");
        const double m2 = csv_table_number(&results, row, "m2");
        const double l = csv_table_number(&results, row, "l");
        const double s = sin(csv_table_number(&results, row, "theta0"));
        const double c = cos(csv_table_number(&results, row, "theta0"));
        const double whirl = l * pow(csv_table_number(&results, row, "rate"), 2);
        const double u = csv_table_number(&results, row, "push");
        const double d = m1 + m2 * s * s;
        expect_cell(&results, row, "cart", (m2 * s * (g * c + whirl) + u) / d, 1e-10);
        expect_cell(&results, row, "rod", -(g * s * (m1 + m2) + c * (m2 * whirl * s + u)) / (l * d),
                    1e-10);
    }
}
