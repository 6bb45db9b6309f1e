#include "report/chart/chart.h"
#include "report/chart/svg.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *tick_labels(Scale scale, int most) {
    const Ticks ticks = scale_ticks(&scale, most, test_arena());
    const char *text = "";
    for (int i = 0; i < ticks.count; i++) {
        text = test_printf("%s%s%s", text, i ? " " : "", ticks.items[i].label);
    }
    return text;
}

Test(ticks, are_round_and_in_one_style) {
    cr_expect_str_eq(tick_labels((Scale){.low = 0.07, .high = 1.03}, 6), "0.2 0.4 0.6 0.8 1.0");
    cr_expect_str_eq(tick_labels((Scale){.low = -0.3, .high = 0.3}, 6),
                     "-0.3 -0.2 -0.1 0 0.1 0.2 0.3");
    cr_expect_str_eq(tick_labels((Scale){.low = 0, .high = 1.6e-6}, 4), "0 5e-7 1e-6 1.5e-6");
    cr_expect_str_eq(tick_labels((Scale){.low = 298.1501, .high = 298.1509}, 5),
                     "298.1502 298.1504 298.1506 298.1508");
    cr_expect_str_eq(tick_labels((Scale){.whole = true, .low = -0.1, .high = 2.1}, 9), "0 1 2");
}

Test(ticks, follow_a_logarithmic_axis) {
    cr_expect_str_eq(tick_labels((Scale){.logarithmic = true, .low = 0.9, .high = 30}, 6),
                     "1 2 5 10 20");
    cr_expect_str_eq(tick_labels((Scale){.logarithmic = true, .low = 1e-12, .high = 1e-4}, 4),
                     "1e-12 1e-10 1e-8 1e-6 1e-4");
    cr_expect_str_eq(tick_labels((Scale){.logarithmic = true, .low = 2.1, .high = 4.2}, 5),
                     "2.5 3.0 3.5 4.0");
}

static void expect_true_ticks(Scale scale, int most) {
    const Ticks ticks = scale_ticks(&scale, most, test_arena());
    bool right = ticks.count >= 2 && ticks.count <= most + 4;
    for (int i = 0; i < ticks.count; i++) {
        const double share = scale_share(&scale, strtod(ticks.items[i].label, NULL));
        right &= share > -0.01 && share < 1.01 &&
                 fabs(share - scale_share(&scale, ticks.items[i].value)) < 0.002;
    }
    if (!right) cr_expect_fail("%g to %g: %s", scale.low, scale.high, tick_labels(scale, most));
}

Test(ticks, of_any_range_say_where_they_stand) {
    for (int exponent = -300; exponent < 290; exponent += 7) {
        for (int narrowness = -5; narrowness <= 17; narrowness++) {
            Scale scale = {.logarithmic = narrowness % 2 != 0};
            const double low = 1.37 * pow(10, exponent);
            scale_include(&scale, low);
            scale_include(&scale, low + low * pow(10, -narrowness));
            scale_pad(&scale, 0.05);
            expect_true_ticks(scale, 2 + abs(exponent) % 9);
        }
    }
}

Test(chart, a_list_is_not_cut_within_a_number) {
    cr_expect_str_eq(text_fitted("alpha = 1234, beta = 5678901", 170, test_arena()),
                     "alpha = 1234, …");
}

static const char *drawn(Series series) {
    Chart chart = {.arena = test_arena(), .title = "Title"};
    chart_add_series(&chart, chart_add_panel(&chart, (Scale){0}, (Scale){0}), series);
    Text svg = {0};
    chart_draw(&chart, &svg, NULL);
    const char *copy = test_printf("%s", text_string(&svg));
    text_free(&svg);
    return copy;
}

// The commands of the path that has the series' colour.
static const char *path_of(const char *svg) {
    const char *end = strstr(svg, "\" fill=\"none\" stroke=\"#2b8ccb\"");
    cr_assert(end);
    const char *start = end;
    while (start[-1] != '"') {
        start--;
    }
    return test_printf("%.*s", (int)(end - start), start);
}

Test(chart, a_missing_value_breaks_the_line) {
    const double x[] = {0, 1, 2, 3, 4}, y[] = {0, 1, NAN, 1, INFINITY};
    const char *path = path_of(drawn((Series){MARK_LINE, COLOUR_BLUE, NULL, x, y, 5, NULL}));
    cr_expect_eq(path[0], 'M');
    cr_expect(strchr(path + 1, 'M') && strchr(path + 1, 'M') == strrchr(path, 'M'), "%s", path);
}

Test(chart, a_million_points_are_thinned_but_keep_their_spike) {
    enum { COUNT = 1000000 };
    double *x = ARENA_NEW(test_arena(), double, COUNT), *y = ARENA_NEW(test_arena(), double, COUNT);
    for (int i = 0; i < COUNT; i++) {
        x[i] = i;
        y[i] = i == 123457 ? 100 : i % 2;
    }
    const char *svg = drawn((Series){MARK_LINE, COLOUR_BLUE, NULL, x, y, COUNT, NULL});
    cr_expect_lt(strlen(svg), 60000);
    Scale heights = {0};
    for (char *at = (char *)path_of(svg) + 1; *at;) {
        (void)strtod(at, &at);
        scale_include(&heights, strtod(at, &at));
    }
    cr_expect_gt(heights.high - heights.low, 250);
}

// As WCAG 2 defines it.
static double luminance(Colour colour) {
    static const double WEIGHTS[] = {0.0722, 0.7152, 0.2126};
    double sum = 0;
    for (unsigned i = 0; i < 3; i++) {
        const double part = ((colour >> (8 * i)) & 0xFFU) / 255.0;
        sum += WEIGHTS[i] * (part <= 0.04045 ? part / 12.92 : pow((part + 0.055) / 1.055, 2.4));
    }
    return sum;
}

Test(chart, a_family_of_curves_has_a_contrast_of_3_on_either_page) {
    for (int i = 0; i < 7; i++) {
        const Colour colour = colour_ordered(i, 7);
        cr_expect_geq(1.05 / (luminance(colour_on_page(colour, false)) + 0.05), 3);
        cr_expect_geq(
            (luminance(colour_on_page(colour, true)) + 0.05) / (luminance(0x161B22) + 0.05), 3);
    }
}
