#include "sheet/numeral.h"

#include "base/number.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NUMERAL = 400, GROUP = 3 };

static const char *const MINUSES[] = {"-", "\u2212", "\u2013", "\u2010", "\u2011", NULL};
static const char *const GAPS[] = {" ", "'", "\u2019", "\u00A0", "\u202F", "\u2009", NULL};

static size_t prefix_among(const char *const *options, const char *text) {
    for (; *options; options++) {
        if (text[0] == (*options)[0] && strncmp(text, *options, strlen(*options)) == 0) {
            return strlen(*options);
        }
    }
    return 0;
}

static size_t digits_at(const char *text) {
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9') {
        count++;
    }
    return count;
}

static DecimalMark mark_of(char byte) {
    if (byte == '.') return MARK_POINT;
    return byte == ',' ? MARK_COMMA : MARK_NONE;
}

// Copies a numeral from `at` to `out`, in the form that number_parse reads.
typedef struct Scanner {
    const char *at;
    char *out;
} Scanner;

static void copy_digits(Scanner *scanner) {
    while (*scanner->at >= '0' && *scanner->at <= '9') {
        *scanner->out++ = *scanner->at++;
    }
}

static void copy_sign(Scanner *scanner) {
    const size_t minus = prefix_among(MINUSES, scanner->at);
    if (minus > 0) *scanner->out++ = '-';
    scanner->at += minus > 0 ? minus : *scanner->at == '+';
}

// whole = digits | one to three digits, then groups of three that the same mark sets apart
static void copy_whole(Scanner *scanner, Numeral *numeral) {
    const size_t leading = digits_at(scanner->at);
    const bool may_group = leading >= 1 && leading <= GROUP && *scanner->at != '0';
    copy_digits(scanner);
    const char *gap = scanner->at;
    const DecimalMark mark = mark_of(*gap);
    const size_t size = mark != MARK_NONE ? 1 : prefix_among(GAPS, gap);
    if (!may_group || size == 0 || digits_at(gap + size) != GROUP) return;
    const char after = gap[size + GROUP];
    if (mark != MARK_NONE && mark_of(after) == MARK_NONE) {
        numeral->doubtful = after != 'e' && after != 'E';
        return;
    }
    numeral->thousands = mark;
    while (strncmp(scanner->at, gap, size) == 0 && digits_at(scanner->at + size) == GROUP) {
        scanner->at += size;
        copy_digits(scanner);
    }
}

// Fortran writes a D.
static void copy_exponent(Scanner *scanner) {
    if (*scanner->at == '\0' || !strchr("eEdD", *scanner->at)) return;
    Scanner ahead = {scanner->at + 1, scanner->out + 1};
    copy_sign(&ahead);
    if (digits_at(ahead.at) == 0) return;
    *scanner->out = 'e';
    copy_digits(&ahead);
    *scanner = ahead;
}

bool numeral_read(Cell cell, Numeral *numeral) {
    *numeral = (Numeral){.suffix = ""};
    if (!cell.text || cell.kind == CELL_UNCALCULATED || cell.length > LONGEST_NUMERAL) return false;
    if (cell.kind != CELL_TYPED) {
        const size_t digits = strcspn(cell.text, " ");
        numeral->suffix = cell.text + digits + (digits < cell.length);
        return number_parse(cell.text, digits, &numeral->value) == digits &&
               isfinite(numeral->value);
    }
    char plain[LONGEST_NUMERAL + 1];
    Scanner scanner = {cell.text, plain};
    copy_sign(&scanner);
    copy_whole(&scanner, numeral);
    numeral->decimal = mark_of(*scanner.at);
    if (numeral->decimal != MARK_NONE) {
        if (numeral->decimal == numeral->thousands) return false;
        scanner.at++;
        *scanner.out++ = '.';
        copy_digits(&scanner);
    }
    copy_exponent(&scanner);
    const size_t length = (size_t)(scanner.out - plain);
    if (length == 0 || number_parse(plain, length, &numeral->value) != length) return false;

    size_t rest = cell.length - (size_t)(scanner.at - cell.text);
    numeral->suffix = trim_spaces(scanner.at, &rest);
    const char next = numeral->suffix[0];
    const bool word = next == '%' || next == '[' || (unsigned char)next >= 'A' ||
                      strncmp(numeral->suffix, "1/", 2) == 0;
    return isfinite(numeral->value) && (next == '\0' || word);
}

double numeral_shift(double value, int exponent) {
    char text[2 * NUMBER_TEXT_SIZE];
    size_t length = number_format(value, text);
    if (strchr(text, 'e')) return value * pow(10, exponent);
    text[length++] = 'e';
    length += number_format(exponent, text + length);
    number_parse(text, length, &value);
    return value;
}
