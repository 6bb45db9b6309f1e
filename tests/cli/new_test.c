#include "support/csv_table.h"
#include "support/files.h"
#include "support/process.h"

#include <criterion/criterion.h>
#include <string.h>

Test(new, the_starter_passes_its_checks_without_a_warning) {
    ASSERT_STATUS(RUN_SWEEP("new", "my studies/first"), 0);
    const Finished run = RUN_SWEEP("my studies/first.ini");
    ASSERT_STATUS(run, 0);
    cr_expect_null(strstr(run.err, "warning"), "%s", run.err);
    const CsvTable results = csv_table_read("report/first/results.csv");
    cr_expect_eq(csv_table_count(&results, "status", "pass"), 57);
}

Test(new, an_example_comes_with_its_model_and_tables) {
    ASSERT_STATUS(RUN_SWEEP("new", "a/course", "--from", "parkour"), 0);
    ASSERT_STATUS(RUN_SWEEP("new", "a/states.ini", "--from", "jump_reference"), 0);
    cr_expect(scratch_exists("a/reference/rc_car_states.csv"));
    cr_expect_not(scratch_exists("reference"));
    ASSERT_STATUS(RUN_SWEEP("a/course.ini", "a/states.ini", "--dry-run"), 0);
}

Test(new, nothing_is_replaced) {
    scratch_write("mine.ini", "my study");
    scratch_write("models/pendulum.ini", "my model");
    ASSERT_STATUS(RUN_SWEEP("new", "mine"), 2);
    ASSERT_STATUS(RUN_SWEEP("new", "swing", "--from", "pendulum"), 2);
    cr_expect_str_eq(scratch_read("mine.ini"), "my study");
    cr_expect_str_eq(scratch_read("models/pendulum.ini"), "my model");
    cr_expect_not(scratch_exists("swing.ini"));
}

Test(new, an_unknown_example_gets_the_list) {
    const Finished run = RUN_SWEEP("new", "a", "--from", "pendulun");
    ASSERT_STATUS(run, 2);
    EXPECT_CONTAINS(run.err, "did you mean 'pendulum'?");
    EXPECT_CONTAINS(run.err, "jump_ramp");
}
