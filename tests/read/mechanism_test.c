#include "support/loading.h"

#include <criterion/criterion.h>

#define BOB "[energy]\ncoordinates = x, y\nkinetic = (x'^2 + y'^2)/2\n"
#define ROD BOB "[constraints]\nrod = hypot(x, y) == 1\n"

Test(mechanism, refuses_what_is_no_constraint) {
    static const BadInput INPUTS[] = {
        {BOB "[constraints]\nrod = hypot(x, y) - 1\n", "a constraint reads LEFT == RIGHT"},
        {BOB "[constraints]\nrope = hypot(x, y) <= 1\n", "for a limit on one side"},
        {BOB "[constraints]\npace = x'^2 + y'^2 == 1\n", "must be linear in them"},
        {BOB "[constraints]\npush = x'' == 1\n", "cannot have a highest derivative"},
        {BOB "[constraints]\nidle = t == 1\n", "constrains none of the coordinates"},
        {BOB "[equations]\n0 = z^3 - t\n[constraints]\nled = x == z\n", "the derivative of z"},
        {"[equations]\nx' = 1\n[constraints]\nrod = x == 1\n", "[constraints] act on the coord"},
        {ROD "[measure]\nF = max(reaction(rot))\n", "did you mean 'rod'"},
        {ROD "[measure]\nF = reaction(rod)\n", "changes with time"},
        {ROD "[measure]\nF = max(reaction(rod)')\n", "the derivative of reaction(rod)"},
        {ROD "[forces]\nx = -abs(reaction(rod))\n", "not linear in reaction(rod)"},
        {ROD "[initial]\nx = 2*guess(1)\n", "guess(VALUE)"},
        {ROD "[initial]\nx = periodic(1)\n", "periodic or none"},
        {BOB "[inputs]\nu = 0\n[constraints]\nled = x == u\n[measure]\ng = jacobian(x, u)\n",
         "acts through the constraint 'led'"},
    };
    EXPECT_REFUSED(INPUTS);
}

Test(mechanism, refuses_a_jump_whose_impulse_is_open) {
    static const BadInput INPUTS[] = {
        {BOB "potential = if(x > 2, 1, 0)\n", "the potential energy jumps as x changes"},
        {BOB "potential = hypot(x - 3, y - 4) < 0.01\n", "the potential energy jumps as"},
        {BOB "potential = 1e8*(x^2 + y^2) + (x > 0.5)\n", "the potential energy jumps as x"},
        {BOB "potential = x > 20 and x < 21 and y < -3\n", "the potential energy jumps as"},
        {BOB "potential = max(x - 2, 0)*(y > 4)\n", "the potential energy jumps as y changes"},
        {BOB "potential = (k == 3)*(x > 0)\n[parameters]\nk = 1\n[sweep]\nk = 1, 3\n",
         "energy jumps as x changes"},
        {BOB "potential = mod(y, 2)\n", "the potential energy jumps as y changes"},
        {"[energy]\ncoordinates = x\nkinetic = (2 + sign(x))*x'^2\n", "kinetic energy jumps as x"},
        {"[tables]\nh = (0, 0), (1, 0), (2, 1)\n[energy]\ncoordinates = x\n"
         "kinetic = x'^2 + h(x)'^2\n",
         "interpolation = smooth"},
        {"[define]\nv = (q + floor(t))'\n[energy]\ncoordinates = q\nkinetic = v^2\n",
         "infinite kinetic energy"},
        {"[energy]\ncoordinates = x\nkinetic = if(t > 1, 2, 1)*cosh(x')\n", "not quadratic"},
    };
    EXPECT_REFUSED(INPUTS);
}

Test(mechanism, accepts_energies_that_only_seem_to_jump) {
    load_clean(BOB "potential = if(y < 0, y^2, 0) + abs(x) + if(x - 2 > 0, 2 - x, 0)\n");
    load_clean(BOB "potential = (x > 1)*x + (x <= 1)*x^2 + cos(mod(y, 2*pi))\n");
    load_clean(BOB "potential = if(x > 0, if(y > 2, x + y, x + 2), if(y <= 2, 2, y))\n");
    load_clean(BOB "potential = sign(x - 0.3)*(0.3 - x)*y\n");
    load_clean(BOB "potential = if(t > 1, 2, 1)*x^2\n");
    load_clean("[tables]\nh = (0, 0), (0.3, 0.1), (1, 0.1), (2, 1), interpolation = smooth\n"
               "[energy]\ncoordinates = x\nkinetic = x'^2 + h(x)'^2\npotential = h(x)\n");
}

#define PRIMED(formula) "[equations]\nx'' = -x\n[measure]\nv = max(" formula ")\n"

Test(mechanism, warns_of_jumps_only_where_there_is_one) {
    load_clean(PRIMED("asin(x/4)'' + hypot(x, 1)'' + if(x > 1, x, 1)' + (max(x, 0)^2)''"));
    static const BadInput INPUTS[] = {
        {PRIMED("abs(x)''"), "can jump"},
        {PRIMED("if(x > 1, x, 0)'"), "can jump"},
        {"[tables]\nh = (0, 0), (1, 0), (1, 1), (2, 1)\n" PRIMED("h(t)'"), "can jump"},
        {"[energy]\ncoordinates = x\nkinetic = m*x'^2\n[initial]\nm = 1\n"
         "[events]\nload = when t > 1 then m = 2\n",
         "the event 'load' changes m, and so the momentum"},
    };
    EXPECT_WARNED(INPUTS);
}
