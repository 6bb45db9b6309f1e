#include "base/number.h"

#include "base/arena.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

static size_t skip_digits(const char *text, size_t length, size_t at) {
    while (at < length && text[at] >= '0' && text[at] <= '9')
        at++;
    return at;
}

static size_t skip_either(const char *text, size_t length, size_t at, char one, char other) {
    return at + (at < length && (text[at] == one || text[at] == other));
}

// strtod gets a copy of no more than a decimal number's shape, as `text` need not end in a NUL.
size_t number_parse(const char *text, size_t length, double *value) {
    size_t end = skip_digits(text, length, skip_either(text, length, 0, '+', '-'));
    end = skip_digits(text, length, skip_either(text, length, end, '.', '.'));
    if (skip_either(text, length, end, 'e', 'E') > end)
        end = skip_digits(text, length, skip_either(text, length, end + 1, '+', '-'));
    char *copy = memcpy(heap_resize(NULL, end + 1, 1), text, end);
    copy[end] = '\0';
    char *rest = copy;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    const double number = strtod_l(copy, &rest, plain);
    const size_t used = (size_t)(rest - copy);
    if (used > 0) *value = number;
    freelocale(plain);
    free(copy);
    return used;
}
