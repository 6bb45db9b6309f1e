#include "report/pages.h"

#include <criterion/criterion.h>

static const char *spectrum_of(const char *rest) {
    scratch_write("s.ini",
                  test_printf("[parameters]\nf = 3.3 Hz\n[study]\nstop = 20 s\naudit = 0\n"
                              "[equations]\nx'' = -(2*pi*f)^2*x\ny'' = -(2*pi*41.7 [Hz])^2*y\n"
                              "[initial]\nx = 0.25 [m]\ny = 0.04 [m]\n%s",
                              rest));
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out"), 0);
    check_pictures();
    return scratch_read("out/plot-p.svg");
}

// Neither tone fits a whole number of times into the window.
Test(spectrum, gives_each_sine_its_frequency_and_amplitude_whatever_the_mean) {
    EXPECT_CONTAINS(spectrum_of("[plot]\np [cm] = spectrum(x + y + 7 [m], from = 1.234 [s])\n"),
                    ">Peaks: 25 cm at 3.3 Hz, 4 cm at 41.7 Hz<");
    ASSERT_STATUS(RUN_SWEEP("trace", "s.ini", "--set", "f=5Hz", "--out", "out"), 0);
    EXPECT_CONTAINS(scratch_read("out/trace-p.svg"), ">Peaks: 25 cm at 5 Hz, 4 cm at 41.7 Hz<");
}

// 4,096 samples would show this at 47.6 Hz.
Test(spectrum, samples_as_finely_as_the_motion_needs) {
    EXPECT_CONTAINS(spectrum_of("[sweep]\nf = 157.2 Hz\n[plot]\np = spectrum(x)\n"),
                    ">Peaks: 0.25 m at 157.2 Hz<");
}

Test(spectrum, a_constant_or_an_empty_window_has_none) {
    EXPECT_CONTAINS(spectrum_of("[plot]\np = spectrum(f)\nq = spectrum(x, from = 30 [s])\n"),
                    ">no values<");
    EXPECT_CONTAINS(scratch_read("out/plot-q.svg"), ">no values<");
}
