// What people write from habit, and what must not pass for something else.
#include "support/loading.h"

#include <criterion/criterion.h>

#define DECAY "[equations]\nx' = -x\n"

Test(habits, that_have_no_meaning_are_refused) {
    static const BadInput INPUTS[] = {
        {"[equations]\nx' = x'\n", "the two sides are the same"},
        {"[equations]\nx' = 1\nx'' = -x\n", "belongs in [initial]"},
        {"[equations]\nx''''''''' = 1\n", "order is at most 8"},
        {"[equations]\nx'(t) = -x(t)\n", "without (t)"},
        {DECAY "[measure]\nx = final(x)\n", "s.ini:4:1: error: duplicate name 'x'"},
        {DECAY "[measure]\na = x(2)\n", "at(x, TIME)"},
        {DECAY "[measure]\na = final(x)'\n", "put the prime inside"},
        {DECAY "[events]\ne = when x < 0.5 stop\n", "expected 'then'"},
        {DECAY "[check]\nfinal(x) > 0\n", "expected 'name = CONDITION'"},
        {DECAY "[check]\nc = close(final(x), 1, rtol = 5 %)\n", "write 5 [%]"},
        {DECAY "[check]\nc = close(final(x), 1, atol = 1/0)\n", "atol must be a finite number"},
    };
    EXPECT_REFUSED(INPUTS);
}

Test(habits, that_have_another_meaning_draw_a_warning) {
    static const BadInput INPUTS[] = {
        {"[parameters]\na = 30 deg\nb = sin(a*pi/180)\n", "already in rad here"},
        {"[parameters]\nn = 3000 rpm\nw = 2*pi*n/60\n", "already in rad/s here"},
        {"[equations]\nx'' = -x\n[initial]\nx = 1 ; x' = 2\n", "so this is no entry"},
        {DECAY "[check]\nc = close(final(x), 1, rtol = 5)\n", "allows 500 %"},
    };
    EXPECT_WARNED(INPUTS);
    load_clean("[parameters]\na = 30\nb = sin(a*pi/180) ; b = the slope\n");
}
