// Shortest digits by Giulietti's Schubfach method ("The Schubfach way to render doubles").
#include "base/number.h"
#include "base/powers_of_ten.h"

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

static void write_two_digits(char *out, uint32_t value) {
    static const char PAIRS[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    memcpy(out, PAIRS + 2 * (size_t)value, 2);
}

static void write_eight_digits(char *out, uint32_t value) {
    write_two_digits(out, value / 1000000);
    write_two_digits(out + 2, value / 10000 % 100);
    write_two_digits(out + 4, value / 100 % 100);
    write_two_digits(out + 6, value % 100);
}

static char *write_run(char *out, const char *digits, int count) {
    return mempcpy(out, digits, (size_t)count);
}

static char *write_scientific(char *out, const char *digits, int count, int exponent) {
    *out++ = digits[0];
    if (count > 1) *out++ = '.';
    out = write_run(out, digits + 1, count - 1);
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    const uint32_t size = (uint32_t)(exponent < 0 ? -exponent : exponent);
    if (size >= 100) *out++ = (char)('0' + size / 100);
    write_two_digits(out, size % 100);
    return out + 2;
}

static char *write_decimal(char *out, Decimal decimal) {
    char all[MOST_DIGITS];
    all[0] = (char)('0' + decimal.digits / 10000000000000000);
    write_eight_digits(all + 1, (uint32_t)(decimal.digits / 100000000 % 100000000));
    write_eight_digits(all + 9, (uint32_t)(decimal.digits % 100000000));
    int first = 0;
    int end = MOST_DIGITS;
    while (first < end - 1 && all[first] == '0') {
        first++;
    }
    while (end > first + 1 && all[end - 1] == '0') {
        end--;
    }
    const char *digits = all + first;
    const int count = end - first;
    const int exponent = decimal.exponent + MOST_DIGITS - 1 - first; // of the leading digit

    if (exponent < FIRST_PLAIN_EXPONENT || exponent > LAST_PLAIN_EXPONENT) {
        return write_scientific(out, digits, count, exponent);
    }
    if (exponent < 0) return write_run(write_run(out, "0.000", 1 - exponent), digits, count);
    const int whole = exponent + 1;
    if (count <= whole) {
        return write_run(write_run(out, digits, count), "000000000000000", whole - count);
    }
    out = write_run(out, digits, whole);
    *out++ = '.';
    return write_run(out, digits + whole, count - whole);
}

size_t number_format(double value, char out[NUMBER_TEXT_SIZE]) {
    char *end = out;
    if (signbit(value) && !isnan(value)) *end++ = '-';
    if (!isfinite(value)) {
        end = write_run(end, isnan(value) ? "nan" : "inf", 3);
    } else if (value == 0) {
        *end++ = '0';
    } else {
        end = write_decimal(end, shortest(fabs(value)));
    }
    *end = '\0';
    return (size_t)(end - out);
}
