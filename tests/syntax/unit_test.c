#include "support/loading.h"

#include <criterion/criterion.h>
#include <math.h>

Test(units, convert_to_si) {
    static const struct {
        const char *text;
        double si;
    } VALUES[] = {
        {"5000 mAh", 18000}, {"25 degC", 298.15},  {"-40 degF", 233.15},   {"0.01 kg*m^2", 0.01},
        {"20deg", M_PI / 9}, {"36 km/h", 10},      {"0.3 1/m", 0.3},       {"30 min", 1800},
        {"5 %", 0.05},       {"60 rpm", 2 * M_PI}, {"2 kN m", 2000},       {"3 J/(kg K)", 3},
        {"4 W/degC", 4},     {"2 cm^-1", 200},     {"1 g/cm³", 1000},      {"2 kΩ", 2000},
        {"1 kWh", 3.6e6},    {"1 [mm]*3", 0.003},  {"-10 [degC]", 263.15}, {"2 mL", 2e-6},
        {"9.81 m/s2", 9.81}, {"4 m^(1/2)", 4},     {"1 bar", 1e5},         {"2 ms", 0.002},
    };
    for (size_t i = 0; i < sizeof VALUES / sizeof *VALUES; i++) {
        const Study *study = load_clean(test_printf("[parameters]\na = %s\n", VALUES[i].text));
        cr_expect_float_eq(value_named(study, "a", NULL), VALUES[i].si, 1e-14 * VALUES[i].si, "%s",
                           VALUES[i].text);
    }
}

Test(units, prefixes_give_the_number_that_would_have_been_typed) {
    cr_expect_eq(value_named(load_clean("[parameters]\na = 9 mm\n"), "a", NULL), 0.009);
}

Test(units, names_do_not_hide_them) {
    const Study *study = load_clean("[parameters]\nm = 3 kg\ns = 2\ng = 9.81 m/s^2\nL = 0.25 m\n"
                                    "M [kg] = 500 g\nd [mm] = 5\n");
    cr_expect_eq(value_named(study, "L", NULL), 0.25);
    cr_expect_eq(value_named(study, "M", NULL), 0.5);
    cr_expect_eq(value_named(study, "d", NULL), 0.005);
}

Test(units, unreadable_ones_are_refused) {
    static const BadInput INPUTS[] = {
        {"[parameters]\na = 2 kgs\n", "unknown unit 'kgs'; did you mean 'kg'?"},
        {"[parameters]\na = 2 [KG]\n", "did you mean 'kg'?"},
        {"[parameters]\na = 2 J/kg K\n", "J/(kg*K)"},
        {"[parameters]\na = 2 [kg/]\n", "expected a unit"},
        {"[parameters]\na = 2 []\n", "expected a unit"},
        {"[parameters]\na = 2 [m^99]\n", "small number"},
        {"[parameters]\na = 2 [1/(100 km)]\n", "cannot contain a number"},
        {"[parameters]\na = 2 [m\n", "']' is missing"},
    };
    EXPECT_REFUSED(INPUTS);
}

Test(units, other_notations_are_not_taken_for_them) {
    static const BadInput INPUTS[] = {
        {"[parameters]\na = 25 deg C\n", "has no blank"},
        {"[parameters]\na = 25 [° F]\n", "has no blank"},
        {"[parameters]\na = 25 degrees C\n", "has no blank"},
        {"[parameters]\na = 25 Grad\n", "a degree is written deg"},
        {"[parameters]\na = 1d3\n", "written with e"},
        {"[parameters]\na = 7%3\n", "mod(a, b)"},
        {"[parameters]\na = 5'\n", "ft and in"},
        {"[parameters]\na = 5\"\n", "ft and in"},
        {"[parameters]\na = 2 t\n", "did you mean 'tonne'?"},
        {"[parameters]\na = 1/4 [in]\n", "write 1/4*1 [in] or 1/(4 [in])"},
    };
    EXPECT_REFUSED(INPUTS);
    const Study *study = load_clean("[parameters]\na = 1/4*1 [in]\nb = 1/(4 [mm])\n");
    cr_expect_eq(value_named(study, "a", NULL), 0.0254 / 4);
    cr_expect_eq(value_named(study, "b", NULL), 250);
}

Test(units, revolutions_are_not_taken_for_radians) {
    static const BadInput REFUSED[] = {
        {"[parameters]\nn = 3000 rpm\n[sweep]\nn = 1500 1/min\n", "revolutions or radians"},
        {"[parameters]\nn = 3000 rpm\n[sweep]\nn = 25 1/s\n", "revolutions or radians"},
        {"[parameters]\nn = 3000 min^-1\n[sweep]\nn = 25 rpm\n", "revolutions or radians"},
        {"[parameters]\nn = 3000 rpm\n[define]\nshown [1/min] = n\n", "revolutions or radians"},
        {"[parameters]\np = 2 bar g\n", "gauge pressure"},
    };
    static const BadInput WARNED[] = {
        {"[parameters]\nn = 3000 rpm\n[define]\nf [Hz] = n/60\n", "converts it twice"},
        {"[parameters]\nn = 3000 rpm\n[define]\nu = sin(2*pi*n*t)\n", "converts it twice"},
    };
    EXPECT_REFUSED(REFUSED);
    EXPECT_WARNED(WARNED);
    load_clean("[parameters]\nw = 3 rad/s\nf = 1 Hz\n[sweep]\nw = 2 1/s\nf = 60 "
               "1/min\n[measure]\na = w*f\n");
}
