#include "support/loading.h"

#include <criterion/criterion.h>

#define HEAT "[parameters]\nT0 = 25 degC\n[equations]\nT' = 0\n[initial]\nT = T0\n"
#define SWING "[parameters]\na = 20 deg\nw = 3 rad/s\n[equations]\nx'' = -w^2*x\n[initial]\nx = a\n"
#define SPRING "[parameters]\nm = 2 kg\nk = 8 N/m\nc = 1 N*s/m\nL = 1 m\n"

Test(quantities, what_could_mean_two_things_is_refused) {
    static const BadInput INPUTS[] = {
        {SWING "[sweep]\na = 30, 60\n", "write 30 [deg] or 30 [rad]"},
        {SWING "[check]\nc = a < 6\n", "write 6 [deg] or 6 [rad]"},
        {SWING "[define]\nb = 1 + a\n", "write 1 [deg] or 1 [rad]"},
        {SWING "[define]\nb = min(a, 45)\n", "45 [deg]"},
        {SWING "[define]\nf(y) = a - y\nb = f(3)\n", "3 [deg]"},
        {SWING "[measure]\ntop [deg] = max(x)\n[check]\nc = close(top, 20)\n", "20 [deg]"},
        {"[parameters]\na = 1\n[sweep]\na = 5 deg, 9 deg\n[check]\nc = a < 6\n", "6 [deg]"},
        {HEAT "[check]\nc = max(T) < 60\n", "write 60 [degC] or 60 [K]"},
        {HEAT "[events]\nfrost = when T < 0\n", "0 [degC]"},
        {HEAT "[events]\ne = when t > 1 then T = 20\n", "20 [degC]"},
        {"[parameters]\ng = 9.81\na = 0.5 g\n", "write 0.5 [g] for the unit, or 0.5*g"},
        {SPRING "[sweep]\nL = 1 s, 2 s\n", "another dimension"},
        {SPRING "[check]\nc = L < 2 [kg]\n", "another dimension"},
        {"[study]\nstop = 2 m\n", "another dimension"},
        {SWING "[sweep]\nw = 1 Hz, 2 Hz\n", "2*pi"},
        {SWING "[measure]\nf [rpm] = frequency(x)\n", "2*pi"},
        {SWING "[measure]\nf [Hz] = mode(1)\n", "2*pi"},
        {SWING "[check]\nc = close(frequency(x), w)\n", "2*pi"},
        {SWING "[measure]\nT [m] = period(x)\n", "another dimension"},
        {HEAT "[measure]\nrise [degC] = max(T) - T0\n", "use K"},
        {HEAT "[check]\nc = max(T - T0) < 5 [degC]\n", "use K"},
        {HEAT "[define]\nhot = T0 + 10 [degC]\n", "in K"},
    };
    EXPECT_REFUSED(INPUTS);
}

Test(quantities, what_is_plain_is_accepted) {
    load_clean(SWING "[check]\nc = a > 0 and a < pi/2 and a < 0.5 [rad] and a*180/pi < 30\n");
    load_clean(SWING "[check]\nc = close(2*pi*frequency(x), w)\n[sweep]\nw = 30 rpm, 60 rpm\n");
    load_clean(HEAT "[measure]\nrise [K] = max(T) - T0\nmiddle [degC] = T0 + rise/2\n"
                    "[check]\nc = rise < 5 and close(middle, T0 + 1 [K], atol = 2 [degC])\n");
    const Study *study =
        load_clean("[parameters]\ng = 9.81\nm = 1 kg\n[sweep]\nm = 0.5 g\n[measure]\nw = m*g\n");
    cr_expect_str_eq(study->axes[0].unit.text, "g");
}

Test(quantities, an_override_in_another_unit_leaves_the_model_readable) {
    const char *sets[] = {"T0=25 degC"};
    const Loaded loaded =
        load_text("[parameters]\nT0 = 300 K\nc = T0 - 273.15\n",
                  &(Overrides){.sets = sets, .set_count = 1, .stop_optional = true});
    cr_assert(loaded.study, "%s", loaded.messages);
    cr_expect_float_eq(value_named(loaded.study, "c", NULL), 25, 1e-12);
}

Test(dimensions, what_provably_disagrees_warns_or_is_refused_when_strict) {
    static const BadInput INPUTS[] = {
        {SPRING "[define]\na = m + L\n", "kg against m"},
        {SPRING "[define]\na = sin(L)\n", "must have no dimension"},
        {SPRING "[define]\na = 2^t\n", "an exponent"},
        {SPRING "[define]\na = sqrt(k/m) > t\n", "1/s against s"},
        {SPRING "[equations]\nx'' = -k*x\n", "disagree"},
        {SPRING "[equations]\nm*x'' + c*x + k*x = 0\n", "disagree"},
        {SPRING "[equations]\nx' = v\nv' = -k/m*x\nE' = v\n[initial]\nx = L\nE = m\n",
         "kg/s against m/s"},
        {SPRING
         "[energy]\ncoordinates = x\nkinetic = m*x'^2/2\npotential = k*x/2\n[initial]\nx = L\n",
         "J against N"},
        {SPRING
         "[energy]\ncoordinates = x\nkinetic = m*x'^2/2\n[forces]\nx = k\n[initial]\nx = L\n",
         "this force"},
        {SPRING "[equations]\nx' = c*x/m\n[initial]\nx = L\n[measure]\nA [m] = integral(x)\n",
         "m against m*s"},
    };
    EXPECT_WARNED(INPUTS);
    for (size_t i = 0; i < sizeof INPUTS / sizeof *INPUTS; i++) {
        const BadInput strict[] = {
            {test_printf("[study]\nunits = strict\n%s", INPUTS[i].text), INPUTS[i].says}};
        EXPECT_REFUSED(strict);
    }
}

Test(dimensions, what_cannot_be_proved_stays_quiet) {
    load_clean("[study]\nstop = 5 s\n[equations]\nx' = sin(t) - x + t*x^2\ny'' = exp(y') + y\n");
    load_clean("[parameters]\na = 20 deg\n[equations]\nx'' = -sin(x)\n[initial]\nx = a\n");
    load_clean("[parameters]\nT0 = 300 K\n[equations]\nT' = (T0 - T)/10\n");
    load_clean(
        SPRING
        "b = 3\n[equations]\nm*x'' + b*x + k*x = 4 + 3*sin(sqrt(k/m)*t)\n[initial]\nx = L\n");
    load_clean(SPRING "[define]\nlag(r) = exp(-r*t)\na = lag(2) + 0*L\n");
}

Test(dimensions, states_get_theirs_from_the_equations) {
    const Model *model =
        load_clean(SPRING "[equations]\nx' = v\nm*v' = -k*x\n[initial]\nx = L\n")->model;
    cr_expect_str_eq(model->states[1].unit.text, "m/s");
}

Test(quantities, a_state_that_only_starts_from_degrees_warns) {
    static const BadInput INPUTS[] = {{SWING "[check]\nc = max(x) < 1\n", "1 [deg] or 1 [rad]"}};
    EXPECT_WARNED(INPUTS);
}
