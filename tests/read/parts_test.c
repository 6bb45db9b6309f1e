#include "support/loading.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>

static void write_parts(void) {
    scratch_write("lib/mass.ini",
                  "[study]\nstop = 99\n[parameters]\nm = 1\nk = 1\n[inputs]\nF = 0\n"
                  "[energy]\ncoordinates = x\nkinetic = m*x'^2/2\n"
                  "potential = k*x^2/2\n[forces]\nx = F\n"
                  "[events]\nfar = when x > 10 then stop\n[check]\nno = 1 < 0\n");
    scratch_write("lib/pair.ini",
                  "[parameters]\nk = 1\n[parts]\na = mass.ini, k = k\n"
                  "b = mass.ini, k = k\n[energy]\npotential = 2.5*(a.x - b.x)^2/2\n");
    scratch_write("lib/lag.ini", "[parameters]\ntau = 1 s\n[inputs]\nu = 0\n[tables]\n"
                                 "gain = (0, 0), (1, 2)\n[define]\ntwice(tau) = gain(tau)\n"
                                 "[equations]\ntau*y' = u - y\n");
}

static double result(const char *column) {
    const CsvTable table = csv_table_read("out/results.csv");
    return csv_table_number(&table, 0, column);
}

Test(parts, do_not_see_the_functions_of_their_owner) {
    scratch_write("p.ini", "[equations]\ny' = f(y)\n");
    scratch_write("q.ini", "[equations]\ny' = round(y)\n");
    const BadInput inputs[] = {
        {"[define]\nf(x) = 1\n[parts]\na = p.ini\n", "in part 'a': unknown function 'f'"},
        {"[define]\nround(x) = 1\n[parts]\na = q.ini\n", "hides the built-in one"},
    };
    EXPECT_REFUSED(inputs);
}

Test(none, is_the_only_way_for_a_value_to_win_over_an_inherited_axis) {
    scratch_write("m.ini", "[parameters]\nk = 1\n[equations]\nx' = k\n[sweep]\nk = 1, 2\n");
    const char *fixed = "[study]\nmodel = m.ini\n[parameters]\nk = 3\n";
    const BadInput inputs[] = {{fixed, "m.ini:6 wins over this value"}};
    EXPECT_WARNED(inputs);
    cr_expect_eq(load_clean(test_printf("%s[sweep]\nk = none\n", fixed))->axis_count, 0);
}

Test(parts, energies_add_through_nested_parts) {
    write_parts();
    ASSERT_STATUS(RUN_STUDY("[study]\nstop = 2\n[parts]\np = lib/pair.ini, k = 4\n[initial]\n"
                            "p.a.x = 1\n[measure]\nslow = mode(1)\nfast = mode(2)\n"
                            "x = final(p.b.x)\nall = final(energy)\nfirings = count(p.a.far)\n"),
                  0);
    cr_expect(fabs(result("slow") - 2) < 1e-12);
    cr_expect(fabs(result("fast") - 3) < 1e-12);
    cr_expect(fabs(result("x") - (cos(4) - cos(6)) / 2) < 1e-7);
    cr_expect(fabs(result("all") - 3.25) < 1e-7);
    cr_expect_eq(result("firings"), 0);
}

Test(parts, forces_add_and_a_connected_input_closes_its_loop) {
    write_parts();
    ASSERT_STATUS(RUN_STUDY("[study]\nstop = 0\n[parts]\na = lib/mass.ini, F = -3*a.x\n"
                            "[forces]\na.x = -5*a.x\n[measure]\nw = mode(1)\n"),
                  0);
    cr_expect(fabs(result("w") - 3) < 1e-12);
}

Test(parts, repeat_and_take_settings_and_axes) {
    write_parts();
    ASSERT_STATUS(RUN_STUDY("[study]\nstop = 1\n[parameters]\nN = 3\n[parts]\n"
                            "stage(i) = lib/lag.ini, tau = 5 s,  # slow\n"
                            "    u = if(i == 1, 1, stage(i - 1).y) for i in 1:N\n"
                            "[sweep]\nstage(i).tau = 1 s for i in 2:3\n"
                            "[measure]\ny = final(stage(N).y)\nfour = stage(1).twice(0.5)*4\n",
                            "--set", "stage(1).tau=1 s"),
                  0);
    cr_expect(fabs(result("y") - (1 - 2.5 / M_E)) < 1e-8);
    cr_expect_eq(result("four"), 4);
    cr_expect_eq(result("stage(2).tau"), 1);
}

Test(parts, a_part_has_its_own_count) {
    scratch_write("rod.ini", "[parameters]\nN = 1\n[equations]\nT(i)' = 1 for i in 1:N\n");
    const Study *study = load_clean("[parts]\na = rod.ini, N = 2\nb = rod.ini\n[parameters]\n"
                                    "b.N = a.N + 1\n[initial]\nb.T(i) = i for i in 1:b.N\n");
    cr_assert_eq(study->model->state_count, 5);
    cr_expect_str_eq(study->model->states[4].name, "b.T(3)");
    cr_expect_eq(study->model->graph->nodes[study->model->states[4].initial].value, 3);
}

Test(models, several_files_share_a_namespace_and_a_common_base_is_read_once) {
    scratch_write("base.ini", "[parameters]\na = 1\nb = 1\n");
    scratch_write("one.ini", "[study]\nmodel = base.ini\n[parameters]\na = 2\n");
    scratch_write("with, comma.ini", "[study]\nmodel = ./base.ini\n[parameters]\nc = 10*a + b\n");
    cr_expect_eq(
        value_named(load_clean("[study]\nmodel = one.ini,\n  \"with, comma.ini\"\n"), "c", NULL),
        21);
    cr_expect_eq(value_named(load_clean("[study]\nmodel = with, comma.ini\n"), "c", NULL), 11);
}

Test(models, none_removes_an_inherited_entry) {
    write_parts();
    scratch_write("base.ini", "[study]\ncases = missing.csv\n[parts]\na = lib/mass.ini\n"
                              "b = lib/mass.ini\n[parameters]\nk = 1\n[define g(x)]\ny = unknown\n"
                              "[equations]\nu' = 1\nv' = 1\n[initial]\nn(i) = 1 for i in 1:2\n"
                              "[sweep]\nk = 1, 2\n[check]\nwrong = 1 < 0\n");
    const Study *study = load_clean(
        "[study]\nmodel = base.ini\ncases = none\n[parts]\nb = none\n[define]\ng = none\n"
        "[equations]\nv' = none\n[initial]\nn = none\n[events]\na.far = none\n[sweep]\nk = none\n"
        "[check]\nwrong = none\n");
    cr_expect_eq(study->model->state_count, 3);
    cr_expect_eq(study->model->event_count + study->axis_count + study->check_count, 0);
}

Test(parts, bad_input_names_the_file_and_the_instance) {
    write_parts();
    scratch_write("self.ini", "[parts]\ninner = other.ini\n");
    scratch_write("other.ini", "[study]\nmodel = self.ini\n");
    scratch_write("broken.ini", "[equations]\nx' = speed\n");
    static const BadInput INPUTS[] = {
        {"[parts]\na = self.ini\n", "a part cannot contain itself"},
        {"[parameters]\nspeed = 1\n[parts]\nc(i) = broken.ini for i in 2:3\n",
         "broken.ini:2:6: error: in part 'c(2)': unknown name 'c(2).speed'"},
        {"[parts]\na = lib/lag.ini, tua = 1\n", "no parameter or input 'tua'; did you mean 'tau'?"},
        {"[parts]\na = lib/lag.ini, 5\n", "expected NAME = VALUE"},
        {"[parts]\na = lib/lag.ini, tau = t\n", "'t' changes with time"},
        {"[parts]\na = lib/lag.ini, tau = 1 [m]\n", "'a.tau'"},
        {"[parts]\na = lib/lag.ini\na = lib/lag.ini\n", "duplicate 'a'"},
        {"[parts]\na = lib/lag.ini\n[parameters]\na.tua = 1\n", "did you mean 'a.tau'?"},
        {"[parts]\na = nowhere.ini\n", "nowhere.ini"},
        {"[parts]\nc(i) = lib/lag.ini, u = c(i + 1).y for i in 1:2\n",
         "for i = 2: the index of 'c(3)' is out of range: the model has c(1) to c(2)"},
        {"[parts]\nc(i) = lib/lag.ini for i in 1:1e9\n", "repeats 1000000000 times"},
        {"[study]\nmodel = lib/mass.ini\n[events]\nfra = none\n", "did you mean 'far'?"},
        {"[study]\nmodel = lib/lag.ini\n[equations]\nz' = none\n", "nothing to remove"},
    };
    EXPECT_REFUSED(INPUTS);
}
