#include "sheet/heading.h"
#include "support/files.h"

#include <criterion/criterion.h>

static void expect_doubt(const char *const *headings, UnitDoubt doubt) {
    for (; *headings; headings++) {
        const SheetColumn column = heading_split(test_arena(), *headings);
        cr_expect_eq(column.doubt, doubt, "%s: %d", *headings, column.doubt);
        if (doubt != DOUBT_UNIT) cr_expect_str_empty(column.unit, "%s", *headings);
    }
}

Test(heading, gives_its_unit) {
    static const char *const HEADINGS[][2] = {{"n (RPM)", "RPM"},
                                              {"t (msec)", "msec"},
                                              {"Road Speed, mph", "mph"},
                                              {"Force, axial, kN", "kN"},
                                              {"Force (left) (kN)", "kN"},
                                              {"t(ms)", "ms"},
                                              {"V(mV)", "mV"},
                                              {"x(in)", "in"},
                                              {"soc(%)", "%"},
                                              {"v/km/h", "km/h"},
                                              {"[ms]", "ms"},
                                              {"C [F]", "F"},
                                              {"change in height in mm", "mm"},
                                              {"F（kN）", "kN"},
                                              {"a [g]", "g"},
                                              {"Time, min", "min"}};
    for (size_t i = 0; i < sizeof HEADINGS / sizeof *HEADINGS; i++) {
        const SheetColumn column = heading_split(test_arena(), HEADINGS[i][0]);
        cr_expect_str_eq(column.unit, HEADINGS[i][1], "%s", HEADINGS[i][0]);
        cr_expect_eq(column.doubt, DOUBT_NONE, "%s", HEADINGS[i][0]);
    }
}

Test(heading, takes_no_unit_from_a_name) {
    expect_doubt((const char *[]){"V(in)", "V(out)",   "V(ds)",   "I(R1)",      "F(s)",
                                  "A(h)",  "x/L",      "dx/dt",   "T_in",       "x_min",
                                  "Cd",    "h",        "flow in", "Force, min", "change in height",
                                  "mass",  "column 1", "speed",   "x_m",        "V(oc)",
                                  NULL},
                 DOUBT_NONE);
    expect_doubt((const char *[]){"Force (left)", "x (as measured)", "U (B2)", NULL}, DOUBT_REMARK);
}

Test(heading, never_drops_a_unit_in_silence) {
    expect_doubt(
        (const char *[]){"p (psig)",      "P (KW)",       "T (lb-ft)",     "T (F)",
                         "T(deg F)",      "T, C",         "p (bar g)",     "p (bar(g))",
                         "v (m s-1)",     "n (1000 rpm)", "x in miles",    "x / Millimetres",
                         "t/h",           "m(g)",         "Load(g)",       "[kN] force",
                         "n (rpm) set",   "F {kN}",       "U (% of full)", "Temp(F)",
                         "T (degrees C)", "a (Grad)",     "F (daN)",       "M (Ncm)",
                         "n (min⁻¹)",     "p (mmH2O)",    "Accel X (g)",   NULL},
        DOUBT_UNIT);
    expect_doubt((const char *[]){"time_ms", "speed km/h", "rpm", "Speed: mph", "p_psig",
                                  "time_min", "soc %", NULL},
                 DOUBT_IN_NAME);
}
