#include "support/loading.h"

#include <criterion/criterion.h>

#define POINT "[define point(x, y)]\nr = sqrt(square)\nsquare = x^2 + y^2\n[define]\n"

Test(definitions, come_in_any_order_and_have_their_own_namespaces) {
    const Study *study = load_clean(
        "[define]\na = f(b) + f\nf(b) = b*c\nb = 2\nf = 1\ntime = 4\n[parameters]\nc = time + 1\n");
    cr_expect_eq(value_named(study, "a", NULL), 11);
}

Test(groups, members_pass_through_names_sums_and_choices) {
    const Study *study =
        load_clean(POINT "p = point(3, 4)\nq = if(p.r > 1, 2*p - point(0, 1), 0)\na = q.r\n"
                         "size(g) = g.square\nb = size(-q)\n");
    cr_expect_eq(value_named(study, "a", NULL), 9);
    cr_expect_eq(value_named(study, "b", NULL), -49);
}

Test(definitions, bad_ones_are_refused) {
    static const BadInput INPUTS[] = {
        {"[parameters]\na = b\nb = c + 1\nc = a\n",
         "s.ini:4:5: error: circular definition: a -> b -> c -> a"},
        {"[define]\nf(x) = f(x - 1)\n", "circular definition: f -> f"},
        {"[define g(x)]\na = b\nb = a\n", "circular definition: a -> b -> a"},
        {"[parameters]\na = 1\n[define]\na = 2\n", "already a parameter"},
        {"[parameters]\na = 2*t\n", "'t' changes with time"},
        {"[parameters]\nLength = 1\n[define]\nunused(x) = x*length\n", "did you mean 'Length'?"},
        {"[define]\nf(x, x) = x\n", "duplicate name 'x'"},
        {"[define]\nsin(x) = x\n", "built-in"},
        {"[define]\nf(x, y) = x\na = f(1)\n", "too few arguments; write f(x, y)"},
        {"[define]\nx' = 1\n", "[equations]"},
        {"[define]\na = b\n[measure]\nb = 1\n", "is a measure"},
        {POINT "a = sin(point(1, 2))\n", "point(1, 2).r"},
        {POINT "a = point(1, 2).sqare\n", "did you mean 'square'?"},
        {POINT "a = t.r\n", "single value"},
        {"[define point]\nr = 1\n", "a group has arguments"},
    };
    EXPECT_REFUSED(INPUTS);
}

// Entry i is written in terms of entry i + step.
static const char *ladder(const char *last, int count, int step, bool functions) {
    Text text = {0};
    text_printf(&text, "[define]\n%s\n", last);
    for (int i = 1; i <= count; i++) {
        if (functions) {
            text_printf(&text, "f%d(x) = f%d(x)*f%d(x + 1)\n", i, i + step, i + step);
        } else {
            text_printf(&text, "a%d = a%d + t\n", i, i + step);
        }
    }
    const char *all = test_printf("%s", text_string(&text));
    text_free(&text);
    return all;
}

Test(definitions, long_chains_load_and_runaway_ones_are_refused) {
    load_clean(ladder("a0 = 1", 20000, -1, false));
    load_clean(ladder("a1001 = 1", 1000, 1, false));
    const BadInput inputs[] = {
        {ladder("a20001 = 1", 20000, 1, false), "nested more than 2500"},
        {ladder("f0(x) = x", 60, -1, true), "exceed the limit"},
    };
    EXPECT_REFUSED(inputs);
}
