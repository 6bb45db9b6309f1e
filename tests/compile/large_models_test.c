// Models too large to write out: their mass matrix's loop, and what their set-up grows with.
#include "base/text.h"
#include "compile/compile.h"
#include "support/loading.h"
#include "support/study_run.h"
#include "support/variants.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

// Gives the mass matrix's entry as a formula, or NULL for zero.
typedef const char *(*MassEntry)(int row, int column);

// M(x) x' = M(x) (rates that make x_i = sin((1 + i/size)*t)), so any fault in the solve shows.
static const char *study_with_mass(MassEntry entry_of, int size) {
    Text study = {0};
    text_add(&study, "[study]\nstop = 1\nrtol = 1e-10\natol = 1e-10\naudit = 0\n"
                     "[parameters]\nm = 1\n[sweep]\nm = linspace(0.5, 1, 11)\n[define]\n");
    for (int i = 0; i < size; i++) {
        text_printf(&study, "w%d = 1 + %d/%d\nv%d = w%d*cos(w%d*t)\n", i, i, size, i, i, i);
    }
    text_add(&study, "[equations]\n");
    for (int row = 0; row < size; row++) {
        for (int column = 0; column < size; column++) {
            const char *entry = entry_of(row, column);
            if (entry) text_printf(&study, "(%s)*(x%d' - v%d) + ", entry, column, column);
        }
        text_add(&study, "0 = 0\n");
    }
    text_add(&study, "[measure]\nfault = abs(integral(x0') - sin(1)) + final(0");
    for (int i = 0; i < size; i++) {
        text_printf(&study, " + abs(x%d - sin(w%d)) + abs(x%d' - v%d)", i, i, i, i);
    }
    const char *text = test_printf("%s)\n", text_string(&study));
    text_free(&study);
    return text;
}

static SystemBuilder *builder_of(const char *text) {
    const Study *study = load_text(text, NULL).study;
    cr_assert_not_null(study);
    Diagnostics diag = {0};
    const Setup setup = {test_arena(),         study,           &study->solver, study->model->graph,
                         target_choose(&diag), KERNEL_INTERPRET};
    SystemBuilder *builder = compile_pass(&setup, 0, &diag);
    cr_assert_not_null(builder);
    return builder;
}

static void expect_faultless(CsvTable results) {
    cr_assert_eq(results.row_count, 11);
    for (size_t row = 0; row < results.row_count; row++) {
        cr_expect_lt(csv_table_number(&results, row, "fault"), 1e-7);
    }
}

static void expect_solved_by_loop(MassEntry entry_of, int size) {
    const char *study = study_with_mass(entry_of, size);
    cr_assert_gt(builder_of(study)->graph->routine_count, 0);
    ASSERT_STATUS(RUN_STUDY(study), 0);
    expect_faultless(csv_table_read("out/results.csv"));
}

static const char *moving_symmetric(int row, int column) {
    return row == column ? "40" : test_printf("m*cos(x%d - x%d)", row, column);
}

static const char *simply_moving(int row, int column) {
    return row == column ? "2" : "m*x0^2";
}

static const char *fixed_over_a_run(int row, int column) {
    return test_printf("%d + m/%d", row == column, 1 + row + column);
}

static const char *plain_numbers(int row, int column) {
    return test_printf("%d + 1/%d", row == column, 1 + row + 2 * column);
}

// Its diagonal is useless, and its largest entries change places as the states move.
static const char *needing_exchanges(int row, int column) {
    if (row == column) return "1e-30*m";
    return column == (row + 7) % 30 ? "40" : test_printf("m*sin(x%d + %d)", column, row * column);
}

static const char *band(int row, int column) {
    const int apart = abs(row - column);
    if (apart == 0) return "1e-30*m";
    if (column == (row ^ 1)) return "9";
    return apart == 1 || apart == 17 || apart == 23 ? test_printf("m*cos(x%d)", column) : NULL;
}

Test(large_mass, symmetric_and_moving) {
    expect_solved_by_loop(moving_symmetric, 30);
}

Test(large_mass, fixed_over_a_run_or_for_all) {
    expect_solved_by_loop(fixed_over_a_run, 30);
    expect_solved_by_loop(plain_numbers, 30);
}

Test(large_mass, with_rows_to_exchange) {
    expect_solved_by_loop(needing_exchanges, 30);
}

Test(large_mass, sparse_with_fill_and_rows_to_exchange) {
    expect_solved_by_loop(band, 150);
}

Test(large_mass, gives_the_same_bytes_every_way) {
    scratch_write("s.ini", study_with_mass(simply_moving, 25));
    expect_faultless(solve_every_way("s.ini", 0, 0));
}

static const char *of_rank_two(int row, int column) {
    return test_printf("cos(x%d - x%d + %d)", row, column, row - column);
}

Test(large_mass, that_is_singular_says_so) {
    ASSERT_STATUS(RUN_STUDY(study_with_mass(of_rank_two, 30)), 1);
    const CsvTable results = csv_table_read("out/results.csv");
    cr_expect_not_null(strstr(csv_table_text(&results, 0, "note"), "mass matrix is singular"));
}

Test(large_mass, serves_an_event_on_a_rate) {
    ASSERT_STATUS(RUN_STUDY(test_printf("%s[events]\nslow = when x0' < 0.8\n"
                                        "[check]\nfound = close(time(slow), acos(0.8))\n",
                                        study_with_mass(moving_symmetric, 30))),
                  0);
}

// From its energies. Each angle is measured from the vertical, or from the link before.
static const char *pendulum(int links, bool relative) {
    Text study = {0};
    text_add(
        &study,
        "[study]\nstop = 0.2\nrtol = 1e-9\n[define]\na0 = 0\nx0 = 0\ny0 = 0\nT0 = 0\nU0 = 0\n");
    for (int i = 1; i <= links; i++) {
        text_printf(&study, "a%d = a%d + q%d\n", i, relative ? i - 1 : 0, i);
        text_printf(&study, "x%d = x%d + sin(a%d)\ny%d = y%d - cos(a%d)\n", i, i - 1, i, i, i - 1,
                    i);
        text_printf(&study, "T%d = T%d + (x%d'^2 + y%d'^2)/2\nU%d = U%d + 9.81*y%d\n", i, i - 1, i,
                    i, i, i - 1, i);
    }
    text_printf(&study,
                "[initial]\nq1 = 1\n[check]\nkept = conserved(energy, rtol = 1e-9)\n"
                "[energy]\nkinetic = T%d\npotential = U%d\ncoordinates = q1",
                links, links);
    for (int i = 2; i <= links; i++) {
        text_printf(&study, ", q%d", i);
    }
    const char *text = test_printf("%s\n", text_string(&study));
    text_free(&study);
    return text;
}

Test(large_mass, of_a_long_pendulum_keeps_its_energy) {
    ASSERT_STATUS(RUN_STUDY(pendulum(30, false)), 0);
    ASSERT_STATUS(RUN_STUDY(pendulum(30, true), "--set", "study.method=rodas5p"), 0);
}

// All the nodes ever built, and the instructions, for each entry of the matrices and their factors.
static double set_up_per_entry(const char *study) {
    const SystemBuilder *builder = builder_of(study);
    const JacobianPlan *jacobian = &builder->system.jacobian;
    const double built = builder->graph->count + builder->system.rates->tape.length +
                         jacobian->kernel->tape.length + jacobian->solve_kernel->tape.length;
    return built / (builder->equations.mass.count + jacobian->pattern.start[builder->system.size]);
}

Test(set_up, of_a_pendulum_grows_with_the_entries_of_its_matrices) {
    for (int relative = 0; relative < 2; relative++) {
        const double few = set_up_per_entry(pendulum(30, relative));
        const double many = set_up_per_entry(pendulum(90, relative));
        cr_expect_lt(many, 1.05 * few, "relative %d: %.1f for each entry, from %.1f", relative,
                     many, few);
    }
}

// The speed is k + 1 from x = k on, so the stairs take 1 + 1/2 + ... to climb.
static const char *staircase(int stairs, bool is_nested) {
    Text study = {0};
    double time = 1;
    text_add(&study, "[study]\nstop = 20\naudit = 0\n[define]\nv0 = 1\n");
    for (int k = 1; k < stairs; k++) {
        if (is_nested) {
            text_printf(&study, "v%d = if(x > %d, %d, v%d)\n", k, k, k + 1, k - 1);
        } else {
            text_printf(&study, "v%d = v%d + (x > %d)\n", k, k - 1, k);
        }
        time += 1.0 / (k + 1);
    }
    text_printf(&study, "[equations]\nx' = v%d\n[check]\ntop = close(time(x > %d), %.17g)\n",
                stairs - 1, stairs, time);
    const char *text = test_printf("%s", text_string(&study));
    text_free(&study);
    return text;
}

Test(set_up, of_many_jumps_in_one_rate_stays_small) {
    for (int is_nested = 0; is_nested < 2; is_nested++) {
        cr_expect_lt(builder_of(staircase(300, is_nested))->graph->count, 1000000);
        ASSERT_STATUS(RUN_STUDY(staircase(300, is_nested), "--no-report"), 0);
    }
}
