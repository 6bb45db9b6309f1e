// Shortest digits by Giulietti's Schubfach method ("The Schubfach way to render doubles").
#include "base/number.h"
#include "base/powers_of_ten.h"

#include <endian.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum {
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1075,
    MOST_DIGITS = 17,
    // Exponents written without an "e", as Python and most readers of CSV expect.
    FIRST_PLAIN_EXPONENT = -4,
    LAST_PLAIN_EXPONENT = 15,
};

// digits * 10^exponent
typedef struct Decimal {
    uint64_t digits;
    int exponent;
} Decimal;

// The top 64 bits of the product, made odd if it is inexact, so that comparisons stay exact.
static uint64_t scale_to_odd(int power, uint64_t value) {
    const Wide product = power_of_ten_times(power, value);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

// The shortest decimal that rounds to c * 2^q. Below a power of two the gap is `narrow`: halved.
static Decimal shortest_near(uint64_t c, int q, bool narrow) {
    const int k = (q * 1262611 - (narrow ? 524031 : 0)) >> 22; // floor(log10(the interval))
    const int shift = q + power_of_ten_bit(-k) + 1;

    // In quarters of 10^k. An odd c does not own the ends of its interval.
    const uint64_t lower = scale_to_odd(-k, (4 * c - 2 + narrow) << shift) + (c & 1);
    const uint64_t exact = scale_to_odd(-k, (4 * c) << shift);
    const uint64_t upper = scale_to_odd(-k, (4 * c + 2) << shift) - (c & 1);

    const uint64_t units = exact / 4;
    const uint64_t tens = units / 10;
    const bool next_ten_fits = 40 * tens + 40 <= upper;
    if (tens > 0 && (lower <= 40 * tens) != next_ten_fits) {
        return (Decimal){tens + next_ten_fits, k + 1};
    }
    const bool next_fits = 4 * units + 4 <= upper;
    if ((lower <= 4 * units) != next_fits) return (Decimal){units + next_fits, k};
    return (Decimal){units + (exact + (units & 1) > 4 * units + 2), k};
}

static Decimal shortest(double positive) {
    uint64_t bits = 0;
    memcpy(&bits, &positive, sizeof bits);
    const uint64_t hidden = UINT64_C(1) << FRACTION_BITS;
    const uint64_t fraction = bits & (hidden - 1);
    const int biased = (int)(bits >> FRACTION_BITS);
    if (biased == 0) return shortest_near(fraction, 1 - EXPONENT_BIAS, false);
    return shortest_near(hidden | fraction, biased - EXPONENT_BIAS, fraction == 0 && biased > 1);
}

// A byte for each of the eight digits, the first digit lowest, found for all of them at once.
static uint64_t eight_digits(uint64_t value) {
    const uint64_t fours = value / 10000 | (value % 10000) << 32U;
    const uint64_t hundreds = fours * 10486 >> 20U & 0x0000007F0000007FU;
    const uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16U;
    const uint64_t tens = pairs * 103 >> 10U & 0x000F000F000F000FU;
    return tens | (pairs - 10 * tens) << 8U;
}

static void write_eight_digits(char *out, uint64_t digits) {
    digits = htole64(digits | 0x3030303030303030U);
    memcpy(out, &digits, sizeof digits);
}

// Copying a fixed length takes no call and no branch. What lies beyond `count` is overwritten
// later.
static char *write_run(char *out, const char *digits, int count) {
    memcpy(out, digits, MOST_DIGITS);
    return out + count;
}

static char *write_scientific(char *out, const char *digits, int count, int exponent) {
    *out++ = digits[0];
    if (count > 1) *out++ = '.';
    out = write_run(out, digits + 1, count - 1);
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    const int size = exponent < 0 ? -exponent : exponent;
    if (size >= 100) *out++ = (char)('0' + size / 100);
    *out++ = (char)('0' + size / 10 % 10);
    *out++ = (char)('0' + size % 10);
    return out;
}

// Makes it MOST_DIGITS long.
static Decimal filled_up(Decimal decimal) {
    static const uint64_t LEAST = 10000000000000000;
    while (decimal.digits < LEAST / 1000) {
        decimal = (Decimal){decimal.digits * 10000, decimal.exponent - 4};
    }
    while (decimal.digits < LEAST / 10) {
        decimal = (Decimal){decimal.digits * 10, decimal.exponent - 1};
    }
    const bool one_short = decimal.digits < LEAST;
    return (Decimal){decimal.digits * (one_short ? 10 : 1), decimal.exponent - one_short};
}

static char *write_decimal(char *out, Decimal decimal) {
    decimal = filled_up(decimal);
    const uint64_t leading = decimal.digits / 100000000;
    const uint64_t middle = eight_digits(leading % 100000000);
    const uint64_t last = eight_digits(decimal.digits % 100000000);
    char digits[2 * MOST_DIGITS] = {(char)('0' + leading / 100000000)};
    write_eight_digits(digits + 1, middle);
    write_eight_digits(digits + 9, last);
    const int count = last != 0     ? 17 - __builtin_clzll(last) / 8
                      : middle != 0 ? 9 - __builtin_clzll(middle) / 8
                                    : 1;
    const int exponent = decimal.exponent + MOST_DIGITS - 1; // of the leading digit

    if (exponent < FIRST_PLAIN_EXPONENT || exponent > LAST_PLAIN_EXPONENT) {
        return write_scientific(out, digits, count, exponent);
    }
    if (exponent < 0)
        return write_run(write_run(out, "0.000000000000000", 1 - exponent), digits, count);
    const int whole = exponent + 1;
    out = write_run(out, digits, whole);
    if (count <= whole) return out;
    *out++ = '.';
    return write_run(out, digits + whole, count - whole);
}

size_t number_format_decimal(uint64_t digits, int exponent, char *out) {
    char *end = write_decimal(out, (Decimal){digits, exponent});
    *end = '\0';
    return (size_t)(end - out);
}

size_t number_format(double value, char out[NUMBER_TEXT_SIZE]) {
    char *end = out;
    if (signbit(value) && !isnan(value)) *end++ = '-';
    if (!isfinite(value)) {
        end = stpcpy(end, isnan(value) ? "nan" : "inf");
    } else if (value == 0) {
        *end++ = '0';
    } else {
        end = write_decimal(end, shortest(fabs(value)));
    }
    *end = '\0';
    return (size_t)(end - out);
}
