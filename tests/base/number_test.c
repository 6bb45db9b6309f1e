#include "base/hash.h"
#include "base/number.h"

#include <criterion/criterion.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Test(number, is_written_as_people_expect) {
    static const char *const TEXTS[] = {"0",
                                        "-0",
                                        "0.1",
                                        "300",
                                        "-2.5",
                                        "1e-09",
                                        "0.0001",
                                        "1e-05",
                                        "1e+16",
                                        "5e-324",
                                        "1e+23",
                                        "1e+100",
                                        "123.456",
                                        "1e-100",
                                        "inf",
                                        "-inf",
                                        "nan",
                                        "1000000000000000",
                                        "0.30000000000000004",
                                        "-1.7976931348623157e+308"};
    for (size_t i = 0; i < sizeof TEXTS / sizeof *TEXTS; i++) {
        char text[NUMBER_TEXT_SIZE];
        cr_expect_eq(number_format(strtod(TEXTS[i], NULL), text), strlen(TEXTS[i]));
        cr_expect_str_eq(text, TEXTS[i]);
    }
}

static int significant_digits(const char *text) {
    int count = 0;
    int through_last_nonzero = 0;
    for (; *text && *text != 'e'; text++) {
        if (*text == '.' || (*text == '0' && count == 0)) continue;
        count++;
        if (*text != '0') through_last_nonzero = count;
    }
    return through_last_nonzero;
}

// The C library is the judge: the text reads back, and with one digit fewer it would not.
static void expect_shortest(double value) {
    char text[NUMBER_TEXT_SIZE];
    char shorter[NUMBER_TEXT_SIZE];
    const size_t length = number_format(value, text);
    const int digits = significant_digits(text);
    (void)snprintf(shorter, sizeof shorter, "%.*e", digits > 1 ? digits - 2 : 0, value);
    double parsed = 0;
    if (strtod(text, NULL) != value || (digits > 1 && strtod(shorter, NULL) == value) ||
        number_parse(text, length, &parsed) != length || parsed != value) {
        cr_assert_fail("%a was written as %s and read as %a", value, text, parsed);
    }
}

Test(number, is_shortest_and_reads_back_at_every_exponent) {
    for (int exponent = DBL_MIN_EXP - DBL_MANT_DIG; exponent < DBL_MAX_EXP; exponent++) {
        const double power = ldexp(1, exponent);
        expect_shortest(power);
        expect_shortest(nextafter(2 * power, 0));
        for (uint64_t i = 0; i < 30; i++) {
            const uint64_t random = hash_bytes(&exponent, sizeof exponent, i);
            expect_shortest(power * (1 + ldexp((double)(random >> 12), -52)));
        }
    }
    for (int i = 1; i < 20000; i++) {
        expect_shortest(i / 1000.0);
    }
}

Test(number, parsing_stops_where_the_number_does) {
    static const struct {
        const char *text;
        size_t used;
        double value;
    } CASES[] = {{"1.5e3x", 5, 1500},
                 {"2e", 1, 2},
                 {"2e+", 1, 2},
                 {".5", 2, 0.5},
                 {"5.", 2, 5},
                 {"0x10", 1, 0},
                 {"-3,5", 2, -3},
                 {"+007", 4, 7},
                 {".", 0, 0},
                 {"-", 0, 0},
                 {"inf", 0, 0},
                 {"", 0, 0},
                 {"1e99999999999999999999", 22, INFINITY},
                 {"1e-999", 6, 0}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        double value = 0;
        cr_expect_eq(number_parse(CASES[i].text, strlen(CASES[i].text), &value), CASES[i].used);
        cr_expect_eq(value, CASES[i].value, "%s", CASES[i].text);
    }
}

Test(number, a_distant_digit_breaks_a_tie) {
    char text[2000];
    int length = snprintf(text, sizeof text, "9007199254740993.%01500d", 0);
    double value = 0;
    number_parse(text, (size_t)length, &value);
    cr_expect_eq(value, 0x1p53);
    text[length++] = '1';
    number_parse(text, (size_t)length, &value);
    cr_expect_eq(value, 0x1p53 + 2);
}

Test(number, any_digits_are_rounded_as_the_c_library_does) {
    for (uint64_t seed = 0; seed < 200000; seed++) {
        char text[2 * NUMBER_TEXT_SIZE];
        const uint64_t random = hash_bytes("", 0, seed);
        const int exponent = seed % 2 ? (int)(seed % 701) - 350 : (int)(seed % 7) - 3;
        const int length =
            snprintf(text, sizeof text, "%" PRIu64 "e%d", random >> (seed % 23), exponent);
        double value = 0;
        number_parse(text, (size_t)length, &value);
        if (value != strtod(text, NULL)) cr_assert_fail("%s was read as %a", text, value);
    }
}
