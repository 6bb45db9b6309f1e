#include "design/sampler.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <math.h>

static void expect_one_in_each_stratum(const Sampler *sampler, int coordinate) {
    bool *taken = ARENA_NEW(test_arena(), bool, sampler->count);
    for (uint32_t point = 0; point < sampler->count; point++) {
        const double x = sampler_draw(sampler, point, coordinate);
        cr_assert(x > 0 && x < 1);
        cr_assert_not(taken[(int)(x * sampler->count)], "coordinate %d", coordinate);
        taken[(int)(x * sampler->count)] = true;
    }
}

static double correlation(const Sampler *a, int first, const Sampler *b, int second) {
    double sum = 0;
    for (uint32_t point = 0; point < a->count; point++) {
        sum += (sampler_draw(a, point, first) - 0.5) * (sampler_draw(b, point, second) - 0.5);
    }
    return 12 * sum / a->count;
}

Test(sampler, sobol_points_are_stratified_in_every_coordinate) {
    const Sampler sampler = sampler_new(SAMPLING_SOBOL, 3, 256, 90, test_arena());
    for (int i = 0; i < 90; i++)
        expect_one_in_each_stratum(&sampler, i);
}

Test(sampler, the_first_two_sobol_coordinates_fill_a_grid) {
    const Sampler sampler = sampler_new(SAMPLING_SOBOL, 0, 256, 2, test_arena());
    int cells[16][16] = {{0}};
    for (uint32_t point = 0; point < 256; point++) {
        const int x = (int)(16 * sampler_draw(&sampler, point, 0));
        const int y = (int)(16 * sampler_draw(&sampler, point, 1));
        cr_assert_eq(cells[x][y]++, 0);
    }
}

Test(sampler, a_latin_hypercube_has_one_point_in_each_stratum) {
    static const uint32_t COUNTS[] = {1, 2, 7, 100, 1025};
    for (size_t i = 0; i < sizeof COUNTS / sizeof *COUNTS; i++) {
        const Sampler sampler = sampler_new(SAMPLING_LHS, 1, COUNTS[i], 3, test_arena());
        for (int k = 0; k < 3; k++)
            expect_one_in_each_stratum(&sampler, k);
    }
}

// Among 4096 independent points a correlation has a deviation of 1/64.
Test(sampler, coordinates_are_unrelated) {
    for (Sampling kind = SAMPLING_SOBOL; kind <= SAMPLING_RANDOM; kind++) {
        const Sampler sampler = sampler_new(kind, 0, 4096, 81, test_arena());
        cr_expect_lt(fabs(correlation(&sampler, 0, &sampler, 1)), 4.0 / 64);
        cr_expect_lt(fabs(correlation(&sampler, 0, &sampler, 40)), 4.0 / 64);
        cr_expect_lt(fabs(correlation(&sampler, 40, &sampler, 80)), 4.0 / 64);
        cr_expect_float_eq(correlation(&sampler, 5, &sampler, 5), 1, 0.06);
    }
}

Test(sampler, all_bits_of_the_seed_count) {
    for (Sampling kind = SAMPLING_SOBOL; kind <= SAMPLING_RANDOM; kind++) {
        const Sampler a = sampler_new(kind, 1, 64, 1, test_arena());
        const Sampler b = sampler_new(kind, (UINT64_C(1) << 32U) + 1, 64, 1, test_arena());
        cr_expect_neq(sampler_draw(&a, 5, 0), sampler_draw(&b, 5, 0));
    }
}

Test(sampler, more_samples_or_axes_keep_the_earlier_values) {
    static const Sampling KINDS[] = {SAMPLING_SOBOL, SAMPLING_RANDOM};
    for (int i = 0; i < 2; i++) {
        const Sampler few = sampler_new(KINDS[i], 9, 100, 50, test_arena());
        const Sampler many = sampler_new(KINDS[i], 9, 5000, 60, test_arena());
        for (uint32_t point = 0; point < 100; point++) {
            cr_assert_eq(sampler_draw(&few, point, 2), sampler_draw(&many, point, 2));
            cr_assert_eq(sampler_draw(&few, point, 49), sampler_draw(&many, point, 49));
        }
    }
}
