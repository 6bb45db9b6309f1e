#include "support/study_run.h"

#include <criterion/criterion.h>
#include <string.h>

static const char *show(const char *path, const char *option) {
    const Finished finished = RUN_SWEEP("show", path, option);
    ASSERT_STATUS(finished, 0);
    return finished.out;
}

static const char *show_shipped(const char *model, const char *option) {
    return show(source_path(test_printf("studies/models/%s.ini", model)), option);
}

Test(show, the_cart_reads_as_in_a_textbook) {
    const char *out = show_shipped("cart_pendulum", "--set=m1=2 kg");
    EXPECT_CONTAINS(out, "(m1 + m2)*z'' + m2*l*(theta''*cos(theta) - theta'^2*sin(theta)) = u\n");
    EXPECT_CONTAINS(out, "z''*cos(theta) + l*theta'' + g*sin(theta) = 0\n");
    EXPECT_CONTAINS(out, "/(m1 + m2*sin(theta)^2)\n");
    EXPECT_CONTAINS(out, " 4.905 ");
    EXPECT_CONTAINS(out, " -14.715 ");
    EXPECT_CONTAINS(out, "mode(1) = 3.836013556 rad/s");
}

Test(show, the_oscillators_have_their_published_equations_and_frequencies) {
    EXPECT_CONTAINS(show_shipped("spring_mass", NULL), "x'' = -k*x/m\n");
    EXPECT_CONTAINS(show_shipped("pendulum", NULL), "theta'' = -g*sin(theta)/L\n");
    EXPECT_CONTAINS(show_shipped("rolling_disc", NULL), "theta'' = -k*r^2*theta/(m*r^2 + J)\n");
    EXPECT_CONTAINS(show_shipped("spring_mass", NULL), "= 2.886751346 rad/s = 0.4594407");
}

Test(show, latex_has_symbols_and_matrices) {
    const char *out = show_shipped("cart_pendulum", "--latex");
    EXPECT_CONTAINS(out, "\\left(m_{1} + m_{2}\\right) \\, \\ddot{z}");
    EXPECT_CONTAINS(out, "A = \\begin{bmatrix}\n  0 & 1 & 0 & 0 \\\\\n  0 & 0 & 9.81 & 0 \\\\\n");
}

Test(show, a_study_is_shown_as_declared_or_at_one_run) {
    const char *path =
        scratch_write("s.ini", "[study]\nstop = 1\n[parameters]\nk = 4\n[sweep]\nk = 9, 25\n"
                               "[equations]\nx'' + k*x = 0  # a spring\n");
    EXPECT_CONTAINS(show(path, NULL), "x'' + k*x = 0\n");
    EXPECT_CONTAINS(show(path, NULL), "mode(1) = 2 rad/s");
    EXPECT_CONTAINS(show(path, "--run=2"), "mode(1) = 5 rad/s");
    ASSERT_STATUS(RUN_SWEEP("show", path, "--run=3"), 2);
}

// The lines of one part of the output, without its heading.
static const char *part(const char *out, const char *heading) {
    const char *start = strstr(out, heading);
    cr_assert_not_null(start, "no '%s' in:\n%s", heading, out);
    start += strlen(heading);
    return test_printf("%.*s\n", (int)(strstr(start, "\n\n") - start), start);
}

static CsvTable motion(const char *common, const char *model) {
    ASSERT_STATUS(RUN_STUDY(test_printf("%s%s", common, model)), 0);
    return csv_table_read("out/results.csv");
}

Test(show, the_printed_equations_move_as_the_energies_do) {
    const char *common = "[study]\nstop = 1\nrtol = 1e-11\naudit = 0\n"
                         "[parameters]\nm = 1.3\nn = 0.7\nk = 5\nl = 0.9\ng = 9.81\n"
                         "[initial]\na = 0.8\nb = 1.1\na' = 0.3\n"
                         "[measure]\nA = final(a)\nB = final(b)\n";
    const char *energies[] = {
        // a double pendulum, by absolute and by relative angles
        "kinetic = m*(l*a')^2/2 + n*((l*sin(a) + sin(b))'^2 + (l*cos(a) + cos(b))'^2)/2\n"
        "potential = -g*(m*l*cos(a) + n*(l*cos(a) + cos(b)))\n",
        "kinetic = m*(l*a')^2/2 + n*((l*sin(a) + sin(a + b))'^2 + (l*cos(a) + cos(a + b))'^2)/2\n"
        "potential = -g*n*cos(-a - b)\n",
        // an elastic pendulum with damping and a drive
        "kinetic = m*((b*sin(a))'^2 + (b*cos(a))'^2)/2\npotential = k*(b - l)^2/2 - m*g*b*cos(a)\n"
        "dissipation = n*(a' - b')^2/3\n[forces]\nb = -sin(2*t)/(1 + n)\n",
        // roots, powers and quotients
        "kinetic = (m + n)*(a'^2 + b'^2/(1 + a^2))/2\n"
        "potential = k*(sqrt(a^2 + b^2) - l)^2 + exp(-a)/(m - n) + (1 + b^2)^1.5 - 2^(-a)\n",
    };
    for (size_t i = 0; i < sizeof energies / sizeof *energies; i++) {
        const CsvTable derived =
            motion(common, test_printf("[energy]\ncoordinates = a, b\n%s", energies[i]));
        const char *out = show("study.ini", NULL);
        const char *headings[] = {"Equations of motion", "Solved for the accelerations"};
        for (int h = 0; h < 2; h++) {
            const CsvTable printed =
                motion(common, test_printf("[equations]%s", part(out, headings[h])));
            for (const char *const *name = COMMAND("A", "B"); *name; name++) {
                cr_expect_float_eq(csv_table_number(&printed, 0, *name),
                                   csv_table_number(&derived, 0, *name), 1e-7, "%s", out);
            }
        }
        if (i == 0) EXPECT_CONTAINS(out, "cos(a - b)");
    }
}

Test(show, equations_over_several_lines_and_greek_letters_are_kept) {
    const char *path = scratch_write("long.ini", "[equations]\nθ' =\n    -2*θ + # pull\n    y\n"
                                                 "y' + θ' +\n    y = 0\n");
    EXPECT_CONTAINS(show(path, NULL), "θ' = -2*θ + y\n");
    EXPECT_CONTAINS(show(path, NULL), "y' + θ' + y = 0\n");
    EXPECT_CONTAINS(show(path, "--latex"), "\\dot{\\theta} = ");
}

Test(show, prints_an_indexed_equation_once_and_a_part_under_its_name) {
    scratch_write("lag.ini", "[inputs]\nu = 0\n[equations]\ny' = u - y\n");
    scratch_write("a.ini",
                  "[parameters]\nN = 9\n[parts]\nlag(i) = lag.ini, u = T(i) for i in 1:N\n"
                  "[equations]\nT(i)' = -T(i) for i in 1:N\n[energy]\n"
                  "coordinates = x(i) for i in 1:N\nkinetic = sum(x(i)'^2/2 for i in 1:N)\n"
                  "potential = sum((x(i + 1) - x(i))^2/2 for i in 1:N - 1)\n");
    const Finished finished = RUN_SWEEP("show", "a.ini");
    ASSERT_STATUS(finished, 0);
    const char *lines[] = {"  kinetic = sum(x(i)'^2/2 for i in 1:N)\n",
                           " = 0 for i in 2:8\n  x(9)''",
                           " = 0\n  T(i)' = -T(i) for i in 1:N\n\nPart",
                           "Part lag(i) = lag.ini, u = T(i) for i in 1:N\n  y' = u - y\n\n"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        cr_expect(strstr(finished.out, lines[i]), "%s", finished.out);
    }
}
