// Shortest digits by Giulietti's Schubfach method ("The Schubfach way to render doubles").
// Results have millions of numbers, and printf would take longer over them than the solver.
#include "base/number.h"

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

__extension__ typedef unsigned __int128 Wide;

// The leading 128 bits of each power of ten that a double can need, rounded up.
enum { FIRST_POWER = -292, LAST_POWER = 324 };
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): filled once, before main
static Wide powers_of_ten[LAST_POWER - FIRST_POWER + 1];

// In limbs of 32 bits, the lowest first. 2^864/5^292 still has 128 bits, and 2^128*5^325 fits.
enum { LIMBS = 28 };

static Wide leading_bits(const uint32_t limbs[LIMBS]) {
    int top = LIMBS - 1;
    while (limbs[top] == 0)
        top--;
    const int zeros = __builtin_clz(limbs[top]);
    Wide bits = 0;
    for (int i = top; i > top - 4; i--)
        bits = bits << 32U | limbs[i];
    return bits << zeros | (uint64_t)limbs[top - 4] << zeros >> 32U;
}

// A power of ten has the bits of the same power of five, of which those up to 5^55 fit exactly.
__attribute__((constructor)) static void find_powers_of_ten(void) {
    enum { LAST_EXACT = 55 };
    uint32_t rising[LIMBS] = {[4] = 1};
    uint32_t falling[LIMBS] = {[LIMBS - 1] = 1};
    for (int k = 0; k <= LAST_POWER; k++) {
        if (-k >= FIRST_POWER) powers_of_ten[-k - FIRST_POWER] = leading_bits(falling) + 1;
        powers_of_ten[k - FIRST_POWER] = leading_bits(rising) + (k > LAST_EXACT);
        uint64_t carry = 0;
        uint64_t remainder = 0;
        for (int low = 0, high = LIMBS - 1; low < LIMBS; low++, high--) {
            carry = (carry >> 32U) + 5 * (uint64_t)rising[low];
            rising[low] = (uint32_t)carry;
            remainder = remainder % 5 << 32U | falling[high];
            falling[high] = (uint32_t)(remainder / 5);
        }
    }
}

// digits * 10^exponent
typedef struct Decimal {
    uint64_t digits;
    int exponent;
} Decimal;

// The top 64 bits of the product, made odd if it is inexact, so that comparisons stay exact.
static uint64_t scale_to_odd(int power, uint64_t value) {
    const Wide factor = powers_of_ten[power - FIRST_POWER];
    const Wide product = (factor >> 64) * value + ((Wide)(uint64_t)factor * value >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

// The shortest decimal that rounds to c * 2^q. Below a power of two the gap is `narrow`: halved.
static Decimal shortest_near(uint64_t c, int q, bool narrow) {
    const int k = (q * 1262611 - (narrow ? 524031 : 0)) >> 22; // floor(log10(the interval))
    const int shift = q + ((-k * 1741647) >> 19) + 1;          // with floor(log2(10^-k))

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
