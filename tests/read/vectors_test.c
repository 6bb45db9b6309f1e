#include "support/loading.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>

static const char *results_of(const char *text) {
    const Finished finished = RUN_STUDY(text);
    ASSERT_STATUS(finished, 0);
    cr_expect_str_empty(finished.err, "%s", finished.err);
    return scratch_read("out/results.csv");
}

Test(vectors, have_their_products_and_rotations) {
    const Study *study = load_clean(
        "[parameters]\na = vec(1, 2, 3)\nb = vec(4, 5, 7)\n[define]\ninner = dot(a, 2*b - a)\n"
        "outer = dot(cross(a, b), vec(1, 10, 100))\nplane = cross(vec(1, 2), vec(3, 4))\n"
        "length = norm(-vec(3, 4))\nturned = dot(rotate(vec(1, 2), pi/2), vec(1, 10))\n"
        "cycled = dot(rotate(a, vec(2, 2, 2), 2*pi/3), vec(1, 10, 100))\n"
        "total = sum(vec(i, 1) for i in 1:4).x\nunused(r) = rotate(r, 1) + r/norm(r)\n");
    cr_expect_eq(value_named(study, "inner", NULL), 56);
    cr_expect_eq(value_named(study, "outer", NULL), -1 + 50 - 300);
    cr_expect_eq(value_named(study, "plane", NULL), -2);
    cr_expect_eq(value_named(study, "length", NULL), 5);
    cr_expect_float_eq(value_named(study, "turned", NULL), 8, 1e-14);
    cr_expect_float_eq(value_named(study, "cycled", NULL), 213, 1e-12);
    cr_expect_eq(value_named(study, "total", NULL), 10);
}

Test(vectors, an_orbit_is_the_same_however_its_states_are_named) {
    const char *study = "[study]\nstop = 5\n[measure]\nfar = max(norm(r))\nlast = final(r.y')\n";
    const char *written = results_of(test_printf(
        "%s[define]\nr = vec(x, y)\n[equations]\nx'' = -x/norm(r)^3\ny'' = -y/norm(r)^3\n"
        "[initial]\nx = 1\ny' = 1.2\n",
        study));
    const char *whole =
        "[equations]\nr'' = -r/norm(r)^3\n[initial]\nr = vec(1, 0)\nr' = vec(0, 1.2)\n";
    cr_expect_str_eq(results_of(test_printf("%s%s", study, whole)), written);
    cr_expect_str_eq(results_of(test_printf("%s%s[define]\nr = vec(x, y)\n", study, whole)),
                     written);
}

Test(vectors, are_parameters_inputs_coordinates_forces_and_targets_of_actions) {
    results_of(
        "[study]\nstop = 1 s\nunits = strict\n[parameters]\nm = 2 kg\n"
        "g = vec(0 m/s^2, -10 m/s^2)\n[inputs]\nF = vec(4 [N], 0 [N])\n"
        "[energy]\ncoordinates = r\nkinetic = m*dot(r', r')/2\npotential = -m*dot(g, r)\n"
        "[forces]\nr = F\n[initial]\nr [mm] = vec(1000, 0)\nr.y = 3 m\n"
        "[events]\nback = when t > 0.5 [s] then r' = -r'\nhold = when t > 0.75 [s] then r.x' = 0\n"
        "[sweep]\ng.y = -10, -2 m/s^2\n[check]\nup = close(final(r.y), 3 [m])\n"
        "along = close(final(r.x), 1.125 [m])\n");
    load_clean(
        "[inputs]\nF = vec(0, 0)\n[equations]\nr' = F\n[measure]\nb = jacobian(r.y', F.y)\n");
}

Test(vectors, are_set_whole_or_by_member_and_take_tolerances) {
    const char *const sets[] = {"g = vec(2, 3)", "g.x = 5"};
    const Loaded loaded = load_text(
        "[parameters]\ng = vec(0, 1)\n[equations]\nr' = g\n[tolerances]\nr = atol(0.25)\n",
        &(Overrides){.sets = sets, .set_count = 2, .stop_optional = true});
    cr_assert(loaded.study, "%s", loaded.messages);
    cr_expect_eq(value_named(loaded.study, "g.x", NULL), 5);
    cr_expect_eq(value_named(loaded.study, "g.y", NULL), 3);
    const Model *model = loaded.study->model;
    cr_expect_eq(model->graph->nodes[model->states[1].atol].value, 0.25);
}

Test(vectors, take_indices_and_count_among_algebraic_equations) {
    results_of("[study]\nstop = 1\n[define]\npull(a, b) = b - a\n[equations]\n"
               "r(i)' = v(i) for i in 1:2\nv(i)' = k*pull(r(i), r(3 - i)) for i in 1:2\n0 = k - 2\n"
               "[initial]\nr(i) = vec(i, 0, 2*i) for i in 1:2\n"
               "[check]\nswing = close(final(r(2).z - r(1).z), 2*cos(2))\n");
}

Test(vectors, slips_are_refused) {
    const BadInput inputs[] = {
        {"[define]\na = vec(1, 2) + vec(1, 2, 3)\n", "2 members beside one of 3"},
        {"[define]\na = vec(1, 2) + 1\n", "beside a single value"},
        {"[define]\nr = vec(x, y)\n[equations]\nr'' = -10\n", "beside a single value"},
        {"[define]\nr = vec(x, y)\n[equations]\nr'' = grav\n", "unknown name 'grav'"},
        {"[define]\na = dot(1, 2)\n", "expected a vector"},
        {"[define]\na = vec(1)\n", "too few arguments"},
        {"[define]\na = rotate(vec(1, 2), vec(0, 0, 1), 1)\n", "in the plane"},
        {"[define]\nr = 2*vec(x, y)\n[equations]\nr' = 0\n[initial]\nr = vec(1, 2)\n",
         "only a vector of states"},
        {"[equations]\nr' = vec(1, 2)\n[measure]\na = norm(r)\n", "changes with time"},
        {"[equations]\nr' = vec(1, 2)\n[measure]\na = final(r)\n", "as in r.x"},
    };
    EXPECT_REFUSED(inputs);
}
