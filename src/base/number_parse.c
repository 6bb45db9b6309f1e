#include "base/number.h"
#include "base/powers_of_ten.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    DECIDING_DIGITS = 768, // of further digits it matters only whether any is not zero
    EXACT_DIGITS = 15,
    WORD_DIGITS = 19,
    LAST_EXACT_POWER = 22,
    EXPONENT_CEILING = 1000000000,
};

// digits * 10^exponent, with no leading zeros
typedef struct Digits {
    char text[DECIDING_DIGITS + 2 * NUMBER_TEXT_SIZE];
    size_t count;
    int64_t exponent;
} Digits;

static bool digit_at(const char *text, size_t length, size_t at) {
    return at < length && text[at] >= '0' && text[at] <= '9';
}

static size_t scan_digits(const char *text, size_t length, size_t at, Digits *digits) {
    for (; digit_at(text, length, at); at++) {
        if (digits->count <= DECIDING_DIGITS) {
            if (digits->count > 0 || text[at] != '0') digits->text[digits->count++] = text[at];
        } else {
            digits->exponent++;
            if (text[at] != '0') digits->text[DECIDING_DIGITS] = '1';
        }
    }
    return at;
}

static size_t scan_exponent(const char *text, size_t length, size_t at, Digits *digits) {
    if (at + 1 >= length || (text[at] != 'e' && text[at] != 'E')) return at;
    const char sign = text[at + 1];
    size_t end = at + 1 + (sign == '-' || sign == '+');
    if (!digit_at(text, length, end)) return at;
    int64_t size = 0;
    for (; digit_at(text, length, end); end++) {
        if (size < EXPONENT_CEILING) size = 10 * size + (text[end] - '0');
    }
    digits->exponent += sign == '-' ? -size : size;
    return end;
}

// After Eisel and Lemire. The product's 128 bits are within one unit of the truth, which settles
// the rounding unless those below the leading 54 are all but zero or all but ones.
static bool round_product(uint64_t whole, int64_t exponent, double *value) {
    if (whole == 0 || exponent < FIRST_POWER_OF_TEN || exponent > LAST_POWER_OF_TEN) return false;
    const int zeros = __builtin_clzll(whole);
    const Wide product = power_of_ten_times((int)exponent, whole << zeros);
    const int dropped = 73 + (int)(product >> 127);
    if (((product + 2) & (((Wide)1 << dropped) - 1)) < 4) return false;
    const uint64_t rounded = ((uint64_t)(product >> dropped) + 1) / 2;
    *value = ldexp((double)rounded, dropped + 1 - 63 - zeros + power_of_ten_bit((int)exponent));
    return true;
}

static double nearest_double(Digits *digits) {
    static const double POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (digits->count == 0) return 0;
    uint64_t whole = 0;
    for (size_t i = 0; i < digits->count && i < WORD_DIGITS; i++) {
        whole = 10 * whole + (uint64_t)(digits->text[i] - '0');
    }
    // Clinger's short cut: two exact operands, and so one rounding.
    if (digits->count <= EXACT_DIGITS && llabs(digits->exponent) <= LAST_EXACT_POWER) {
        const double power = POWERS[llabs(digits->exponent)];
        return digits->exponent < 0 ? (double)whole / power : (double)whole * power;
    }
    double value = 0;
    if (digits->count <= WORD_DIGITS && round_product(whole, digits->exponent, &value))
        return value;
    // Without a decimal point, strtod reads the same in every locale.
    digits->text[digits->count] = 'e';
    number_format((double)digits->exponent, &digits->text[digits->count + 1]);
    return strtod(digits->text, NULL);
}

size_t number_parse(const char *text, size_t length, double *value) {
    const size_t start = length > 0 && (text[0] == '-' || text[0] == '+');
    const bool leading_point = start < length && text[start] == '.';
    if (!digit_at(text, length, start + leading_point)) return 0;

    Digits digits;
    digits.count = 0;
    digits.exponent = 0;
    size_t end = scan_digits(text, length, start, &digits);
    if (end < length && text[end] == '.') {
        const size_t fraction = end + 1;
        end = scan_digits(text, length, fraction, &digits);
        digits.exponent -= (int64_t)(end - fraction);
    }
    end = scan_exponent(text, length, end, &digits);
    *value = text[0] == '-' ? -nearest_double(&digits) : nearest_double(&digits);
    return end;
}
