#include "support/loading.h"

#include <criterion/criterion.h>

Test(lines, continue_in_each_of_the_ways) {
    const Study *study = load_clean("[Parameters]\n"
                                    "a = (1 +   # open bracket\n2\n)\n"
                                    "b = 1 +\n\n# between\n2\n"
                                    "c = 1\n    + 2\n"
                                    "    d = max(1,\n3)\n"
                                    "e =\n3\n"
                                    "f = if(1 > 0 and\n2 >= 1, 3, 0)\n"
                                    "g = 2 + (1\n    == 1)\n");
    for (const char *name = "abcdefg"; *name; name++) {
        cr_expect_eq(value_named(study, test_printf("%c", *name), NULL), 3, "%c", *name);
    }
}

Test(lines, then_and_where_continue_unindented) {
    const Study *study = load_clean("[equations]\nx' = 1\n[events]\nhit = when x > 1\nthen x = 0\n"
                                    "[check]\nsmall = max(x) < 2\nwhere 1 > 2\n");
    cr_expect_eq(study->model->events[0].action_count, 1);
    cr_expect_eq(study->checks[0].where, EXPR_ZERO);
}

Test(lines, an_equation_may_break_before_its_equals_sign) {
    const Study *study = load_clean("[equations]\nx'' + x' +\nx = 0\ny' + y\n    = 0\n");
    cr_expect_eq(study->model->state_count, 3);
}

Test(lines, comments_describe_parameters_but_not_titles) {
    const Study *study =
        load_clean("; first\n[STUDY] # here\nTitle = Run #3 (a; b, c\n[parameters]\n"
                   "m = 2 kg ; bob mass\nk = 3\t# spring, #2\n");
    cr_expect_str_eq(study->title, "Run #3 (a; b, c");
    cr_expect_str_eq(study->model->parameters[0].description, "bob mass");
    cr_expect_str_eq(study->model->parameters[1].description, "spring, #2");
    cr_expect_str_eq(study->model->parameters[0].text, "2 kg");
}

Test(lines, a_word_processor_changes_nothing) {
    const Study *study = load_clean(
        "[parameters]\nθ\u00a0=\u00a0\u22122\u00a0\u00a0# minus\nlänge = 5 µm\n"
        "a = 1e\u22123 \u2013 2\u00d7θ²\nT = 25 °C\nb = 90°\n"
        "[equations]\nx\u2019\u2019 = \u2212x\ny\u201d = y\u2032\n[initial]\nx\u2019 = 1\n");
    cr_expect_eq(value_named(study, "θ", NULL), -2);
    cr_expect_eq(value_named(study, "länge", NULL), 5e-6);
    cr_expect_eq(value_named(study, "a", NULL), 1e-3 - 8);
    cr_expect_eq(value_named(study, "T", NULL), 298.15);
    cr_expect_float_eq(value_named(study, "b", NULL), 1.5707963267948966, 1e-15);
    cr_expect_eq(study->model->state_count, 4);
}

Test(lines, bad_ones_are_refused_at_their_place) {
    static const BadInput INPUTS[] = {
        {"k = 1\n", "s.ini:1:1: error: this entry stands before any section"},
        {"[paramters]\n",
         "s.ini:1:2: error: unknown section [paramters]; did you mean [parameters]?"},
        {"[study\n", "stands in brackets"},
        {"[study extra]\n", "nothing may follow"},
        {"[parameters]\nk = 1\nm\n", "s.ini:3:1: error: expected 'name = value'"},
        {"[parameters]\n= 1\n", "nothing stands before"},
        {"[parameters]\nk =\n", "the entry ends here"},
        {"[parameters]\nk = (1 + 2\nm = 3\n[study]\n", "s.ini:2:5: error: this '(' is not closed"},
        {"[parameters]\nk = 1 +\nm = 3\n", "continues the one above"},
        {"[parameters]\nk = 1\nk = 2\n", "s.ini:3:1: error: duplicate name 'k'"},
        {"[study]\nstop = 1\nSTOP = 2\n", "duplicate 'stop'"},
        {"[parameters]\nmy k = 1\n", "is no name"},
        {"[parameters]\nt = 1\n", "reserved"},
        {"[parameters]\nor = 1\n", "reserved"},
        {"[measure]\nstatus = 1\n", "reserved"},
        {"[parameters]\nk = 1# note\n", "put a blank before a comment"},
        {"[equations]\nx' = 1\ny' = 1\n[events]\ne = when x > 1 then x = 0; y = 0\n", "commas"},
        {"[equations]\nx' = 1\ny' = 1\n[events]\ne = when x > 1 then x = 0 ; y = 0\n", "commas"},
        {"[equations]\nx' = 1\n[events]\ne = when x > 1 then x = 0 ; stop\n", "commas"},
    };
    EXPECT_REFUSED(INPUTS);
}
