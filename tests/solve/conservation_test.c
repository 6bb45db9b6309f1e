#include "base/text.h"
#include "support/random_formula.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <stdlib.h>

// The kinetic energy is a sum of squares, so the mass matrix is definite; it is full, and depends
// on the positions. The quartic terms keep the motion bounded.
static void write_random_system(Text *study, uint64_t *seed, int coordinates) {
    static const char *const SHAPES[] = {"sin", "cos", "tanh", "atan"};
    text_add(study, "[energy]\ncoordinates = q0");
    for (int i = 1; i < coordinates; i++) {
        text_printf(study, ", q%d", i);
    }
    text_add(study, "\nkinetic = 0");
    for (int i = 0; i < coordinates; i++) {
        text_printf(study, " + %.3f*q%d'^2 + (0", random_between(seed, 0.2, 2), i);
        for (int j = 0; j < coordinates; j++) {
            const char *shape = SHAPES[(int)random_between(seed, 0, 4)];
            const int argument = (int)random_between(seed, 0, coordinates);
            text_printf(study, " + %.3f*%s(q%d)*q%d'", random_between(seed, -1, 1), shape, argument,
                        j);
        }
        text_add(study, ")^2");
    }
    text_add(study, "\npotential = 0");
    for (int i = 0; i < coordinates; i++) {
        const char *shape = SHAPES[(int)random_between(seed, 0, 4)];
        text_printf(study, " + q%d^4/4 + %.3f*%s(q%d - 2*q%d)", i, random_between(seed, -2, 2),
                    shape, i, (i + 1) % coordinates);
    }
    text_add(study, "\n[initial]\n");
    for (int i = 0; i < coordinates; i++) {
        text_printf(study, "q%d = %.3f\n", i, random_between(seed, -1, 1));
        text_printf(study, "q%d' = speed*%.3f\n", i, random_between(seed, 0.3, 1));
    }
}

Test(conservation, random_systems_keep_their_energy) {
    static const char *const METHOD_NAMES[] = {"auto", "rodas5p", "gauss4", "tsit5", "gsl:bsimp"};
    setenv("SWEEP_KERNEL", "interpret", 1);
    uint64_t seed = 11;
    for (int system = 0; system < 20; system++) {
        Text study = {0};
        text_printf(&study,
                    "[study]\nstop = 5\nrtol = 1e-10\natol = 1e-12\nstep = 0.002\naudit = 0\n"
                    "method = %s\n[parameters]\nspeed = 1\n[sweep]\nspeed = 0.5, 2\n[check]\n"
                    "energy = conserved(energy, rtol = 1e-7)\nmoves = max(q0) - min(q0) > 0.01\n",
                    METHOD_NAMES[system % 5]);
        write_random_system(&study, &seed, 1 + system % 4);
        const Finished finished = RUN_STUDY(text_string(&study));
        cr_expect_eq(finished.status, 0, "%s\n%s%s", text_string(&study), finished.out,
                     finished.err);
        text_free(&study);
    }
}

// How much larger the error in energy is at the end of a long run than at its start.
static double growth_of_energy_error(const char *method) {
    ASSERT_STATUS(
        RUN_STUDY(test_printf(
            "[study]\nmodel = %s\nmethod = %s\nstep = 0.02 s\nstop = 3000 s\naudit = 0\n"
            "[parameters]\ntheta0 = 1 rad\n[define]\nerror = abs(energy + m2*g*l*cos(theta0))\n"
            "[measure]\ngrowth = max(error, from = 2940)/max(error, until = 60)\n",
            source_path("studies/models/cart_pendulum.ini"), method)),
        0);
    const CsvTable results = csv_table_read("out/results.csv");
    return csv_table_number(&results, 0, "growth");
}

Test(conservation, gauss_methods_do_not_drift_under_a_mass_matrix_that_moves) {
    cr_expect_float_eq(growth_of_energy_error("gauss4"), 1, 0.05);
    cr_expect_float_eq(growth_of_energy_error("midpoint"), 1, 0.05);
    cr_expect_gt(growth_of_energy_error("rk4"), 20);
}
