#include "support/loading.h"

#include <criterion/criterion.h>
#include <math.h>

static const char *repeated(const char *part, int count) {
    Text text = {0};
    for (int i = 0; i < count; i++) {
        text_add(&text, part);
    }
    const char *all = test_printf("%s", text_string(&text));
    text_free(&text);
    return all;
}

Test(formulas, follow_the_usual_precedence) {
    static const struct {
        const char *text;
        double value;
    } FORMULAS[] = {
        {"1/2", 0.5},
        {"-2^2", -4},
        {"(-2)^2", 4},
        {"2^3^2", 512},
        {"2**-1*4", 2},
        {"8/4/2", 1},
        {"1 - 2 - 3", -4},
        {"- -3", 3},
        {"2*-3", -6},
        {"1 + 2*3^2", 19},
        {".5e1 + 1.", 6},
        {"not 1 > 2 and 0", 0},
        {"1 or 0 and 0", 1},
        {"1 + 1 == 2", 1},
        {"2 != 2", 0},
        {"2 >= 2", 1},
        {"if(1 < 2, 3, sqrt(-1))", 3},
        {"min(4, 2, 3)", 2},
        {"max(1, 2, 7, 3)", 7},
        {"mod(-1, 3)", 2},
        {"clamp(5, 0, 2)", 2},
        {"hypot(3, 4)", 5},
        {"ellipk(0)", M_PI / 2},
        {"sign(-3)*ceil(1.2)", -2},
    };
    for (size_t i = 0; i < sizeof FORMULAS / sizeof *FORMULAS; i++) {
        const Study *study = load_clean(test_printf("[parameters]\na = %s\n", FORMULAS[i].text));
        cr_expect_float_eq(value_named(study, "a", NULL), FORMULAS[i].value, 1e-15, "%s",
                           FORMULAS[i].text);
    }
}

Test(formulas, a_long_sum_needs_no_deep_stack) {
    const Study *study = load_clean(
        test_printf("[define]\na = x%s\n[equations]\nx' = a\n", repeated(" + x", 99999)));
    cr_expect_eq(value_named(study, "a", (double[]){2}), 200000);
}

Test(formulas, deep_nesting_is_refused) {
    const BadInput inputs[] = {
        {test_printf("[define]\na = %s1\n", repeated("(", 50000)), "nested more than 200"},
        {test_printf("[define]\na = %s1\n", repeated("-", 50000)), "nested more than 200"},
        {test_printf("[define]\na = %s1\n", repeated("2^", 50000)), "nested more than 200"},
        {test_printf("[define]\na = %s1\n", repeated("not ", 50000)), "nested more than 200"},
        {test_printf("[define]\na = t%s\n", repeated("'", 50000)), "order is at most 8"},
    };
    EXPECT_REFUSED(inputs);
}

Test(formulas, mistakes_are_explained) {
    static const BadInput INPUTS[] = {
        {"[define]\na = 2 m\n", "write 2*m for a product, or 2 [m] for a unit"},
        {"[parameters]\na = 2 m + 1\n", "write 2*m for a product, or 2 [m] for a unit"},
        {"[parameters]\na = 2 pi\n", "write 2*pi"},
        {"[define]\na = 2(1 + t)\n", "s.ini:2:6: error: an operator such as '*'"},
        {"[define]\na = (t)(t)\n", "an operator such as '*'"},
        {"[parameters]\nk = 1\na = k(2)\n", "write k*(...)"},
        {"[parameters]\na = 1,5\n", "with a point"},
        {"[parameters]\na = (1,5)\n", "with a point"},
        {"[parameters]\na = 1e999\n", "too large"},
        {"[parameters]\na = 1)\n", "closes nothing"},
        {"[define]\na = 0 < t < 1\n", "a < x and x < b"},
        {"[define]\na = t > 0 && t < 1\n", "write 'and'"},
        {"[define]\na = if(t = 1, 2, 3)\n", "write '=='"},
        {"[define]\na = sine(t)\n", "unknown function 'sine'; did you mean 'sin'?"},
        {"[define]\na = ln(t)\n", "write log(x)"},
        {"[define]\na = atan2(t)\n", "too few arguments; write atan2(a, b)"},
        {"[define]\na = sin(t, t)\n", "too many arguments"},
        {"[define]\na = sin\n", "called as sin(...)"},
        {"[define]\na = 1:3\n", "not ':'"},
    };
    EXPECT_REFUSED(INPUTS);
}
