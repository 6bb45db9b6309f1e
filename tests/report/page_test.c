#include "report/pages.h"

#include <criterion/criterion.h>
#include <string.h>

Test(report, says_first_that_it_failed_then_where_and_how_to_replay) {
    const char *report = report_of("title = Throws\n"
                                   "[sweep]\nv = 2:2:12 m/s\ng = 10, 11 m/s^2\n"
                                   "[check]\nlow = apex < 4 [m]\n",
                                   1);
    EXPECT_CONTAINS(report, "# Throws\n\n❌ **Failed.** Of 12 runs, 8 passed and 4 failed a check.");
    // The highest throw reaches 7.2 m, which is 80 % over.
    EXPECT_CONTAINS(report,
                    "| 8 of 12 | -80 % | 7.2 against 4 m | run 11: v = 12 m/s, g = 10 m/s^2 |");
    EXPECT_CONTAINS(report, "sweep trace s.ini --run 11");
    EXPECT_CONTAINS(report, "| fails low | 4 | 33.3 % | v ≥ 10 m/s |");
    EXPECT_CONTAINS(report, "| apex [m] | 0.18182 | 2 | 7.2 | 11 | v 99 % |");
    EXPECT_CONTAINS(scratch_read("out/status.svg"), ">fail<");
    check_pictures();
}

Test(report, a_slice_says_what_is_held_and_what_is_missing) {
    const char *report =
        report_of("[sweep]\nu = 3, 1, 2 m/s\nv = linspace(5, 20 m/s, 9)\n"
                  "g = geomspace(1, 1000 m/s^2, 9)\n"
                  "[check]\nanalytic = close(apex, v^2/(2*g)) where exists(flight)\n",
                  0);
    EXPECT_CONTAINS(report, "✅ **Passed.** All 243 runs passed.");
    const char *picture = scratch_read("out/measure-flight.svg");
    EXPECT_CONTAINS(picture, "Held at u = 2 m/s.");
    EXPECT_CONTAINS(picture, ">g [m/s^2]<");
    EXPECT_CONTAINS(picture, ">100<");
    EXPECT_CONTAINS(picture, "fill=\"url(#missing)\"");
    EXPECT_CONTAINS(scratch_read("out/outcome.svg"), ">landed<");
    cr_expect_eq(check_pictures(), 5);
}

Test(report, samples_get_their_spread_and_the_share_that_passes) {
    const char *report = report_of("[sweep]\nv = uniform(1 m/s, 11 m/s)\n"
                                   "[check]\nbrief = flight < 1.2 [s]\n",
                                   1);
    EXPECT_CONTAINS(report, "pass is 50 %, with a 95 % interval of 46.9 % to 53.1 %");
    // flight = v/5 is uniform from 0.2 to 2.2, with a deviation of 2/sqrt(12).
    EXPECT_CONTAINS(report, " | 0.577");
    EXPECT_CONTAINS(report, "](measures-histograms.svg)");
    EXPECT_CONTAINS(report, "](measures-scatter.svg)");
    check_pictures();
}

Test(report, a_region_on_a_logarithmic_axis_is_judged_in_decades) {
    EXPECT_CONTAINS(report_of("[sweep]\nv = loguniform(0.01 m/s, 10 m/s)\n"
                              "[check]\nslow = v < 0.1 [m/s]\n",
                              1),
                    "| v ≥ 0.10");
}

Test(report, an_axis_that_only_decides_what_is_missing_explains_nothing) {
    const char *report = report_of("[sweep]\nv = 1:1:10 m/s\nu = 1:1:10 m/s\n"
                                   "[events]\nwide = when u*t > v*t + 0.001 [m]\n"
                                   "[measure]\nheight [m] = apex + 0 [m/s]*time(wide)\n",
                                   0);
    const char *line = strstr(report, "| height [m] |");
    cr_assert(line);
    EXPECT_CONTAINS(test_printf("%.*s", (int)strcspn(line, "\n"), line), "| v 100 % |");
}

Test(report, tells_at_the_top_what_was_varied_and_how_the_runs_end) {
    EXPECT_CONTAINS(report_of("[sweep]\nv = 4:4:16 m/s\n", 0),
                    "\nVaried: v from 4 to 16 m/s. Outcomes: 3 landed, 1 end.\n");
}

Test(report, a_check_without_a_margin_that_passes_has_no_worst_run) {
    const char *report =
        report_of("[sweep]\nv = 2, 4 m/s\n[check]\nlands = outcome == landed\n", 0);
    EXPECT_CONTAINS(report, "| lands | ✅ **pass** | 2 of 2 | – |\n");
    cr_expect_null(strstr(report, "# lands"));
}

Test(report, a_bracket_is_not_called_an_accuracy) {
    const char *report = report_of("audit = 0\n[sweep]\ng = 2, 8, 18 m/s^2\n"
                                   "v = boundary(1 m/s, 5 m/s, apex < 1 [m])\n",
                                   1);
    EXPECT_CONTAINS(report, "1 of 3: no change");
    EXPECT_CONTAINS(report, "not how accurate the value is. It was not audited");
    check_pictures();
}

Test(report, users_text_stays_text) {
    scratch_write("cases.csv", "case,v [m/s]\n\"</script><b>|`x`\",5\n[a](b) & <!--,6\n");
    const char *report = report_of("title = <b>bold</b> & *star* ]]> \"q\"\ncases = cases.csv\n"
                                   "[parameters]\nk = 1 # <b>a|b</b>\n"
                                   "[check]\nlow = apex < 1 [m]\n"
                                   "[plot]\np = motion(y) # <b>](x)\n",
                                   1);
    EXPECT_CONTAINS(report, "# &lt;b&gt;bold&lt;/b&gt; &amp; \\*star\\*");
    EXPECT_CONTAINS(report, "&lt;b&gt;a\\|b&lt;/b&gt;");
    cr_expect_null(strstr(report, "[a](b)"));
    cr_expect_null(strstr(report, "](x)"));
    cr_expect_null(strstr(report, "<b>"));
    cr_expect_null(strstr(scratch_read("out/report.html"), "<b>"));
    cr_expect_null(strstr(scratch_read("out/report.html"), "<!--"));
    cr_expect_geq(check_pictures(), 3);
}

Test(report, is_the_same_whatever_the_threads) {
    const char *report = report_of("[sweep]\nv = linspace(1, 20 m/s, 300)\n", 0);
    const char *page = scratch_read("out/report.html");
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out", "--threads", "1"), 0);
    cr_expect_str_eq(scratch_read("out/report.md"), report);
    cr_expect(strcmp(scratch_read("out/report.html"), page) == 0);
}

// Noise is the worst case: no two neighbouring cells or points can be joined.
static void expect_small_pictures(const char *sweep) {
    scratch_write("s.ini", test_printf("[parameters]\na = 1\nb = 1\n[equations]\nx' = 1\n"
                                       "[measure]\nnoise = sin(1e5*a*a + 1e6*b*b*a)\n"
                                       "[check]\nc = close(noise, 0, atol = 0.7)\n"
                                       "[study]\nstop = 1\nmethod = rk4\nstep = 1\naudit = 0\n%s",
                                       sweep));
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out"), 1);
    cr_expect_geq(check_pictures(), 3);
    EXPECT_CONTAINS(scratch_read("out/status.svg"), "Drawn from");
    cr_expect_lt(strlen(scratch_read("out/report.html")), 4000000);
}

Test(report, pictures_stay_small_at_a_million_runs) {
    expect_small_pictures("[sweep]\na = linspace(1, 2, 1000)\nb = linspace(1, 2, 1000)\n");
}

// Pictures stop growing at 32,768 runs.
Test(report, pictures_of_a_long_axis_or_many_samples_stay_small) {
    expect_small_pictures("[sweep]\na = linspace(1, 2, 50000)\n");
    expect_small_pictures("samples = 50000\n[sweep]\na = uniform(1, 2)\nb = normal(0, 1)\n");
}
