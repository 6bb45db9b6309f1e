// Numbers as text, the same in every locale.
#ifndef SWEEP_BASE_NUMBER_H
#define SWEEP_BASE_NUMBER_H

#include <stddef.h>
#include <stdint.h>

enum { NUMBER_TEXT_SIZE = 40 };

// Writes the shortest text that reads back exactly ("0.1", "300", "1e-09") and gives its length.
size_t number_format(double value, char out[NUMBER_TEXT_SIZE]);

// The same form for digits*10^exponent, where 0 < digits < 10^17. It may write to all of `out` but
// the last byte, so a sign can stand before it.
size_t number_format_decimal(uint64_t digits, int exponent, char *out);

// Reads a decimal number (no hex, inf or nan) from the start of `text`, correctly rounded.
// It may have a sign, and is infinite if too large. Gives the bytes used, or 0 if there is none.
size_t number_parse(const char *text, size_t length, double *value);

#endif
