// The message for a name such as T(6), where T has other indices but not that one.
#include "read/formula/internal.h"

#include <stdlib.h>
#include <string.h>

// Compares the numbers in two brackets, from left to right.
static bool comes_before(const char *a, const char *b) {
    while (*a != ')' && *b != ')' && *a != '\0' && *b != '\0') {
        char *after_a = NULL;
        char *after_b = NULL;
        const long long index_a = strtoll(a + 1, &after_a, 10);
        const long long index_b = strtoll(b + 1, &after_b, 10);
        if (index_a != index_b) return index_a < index_b;
        a = after_a;
        b = after_b;
    }
    return false;
}

static int length_with_indices(const char *name, size_t stem) {
    return (int)(stem + strcspn(name + stem, ")") + 1);
}

// The first `stem` bytes of `name` are the family's.
static bool refuse_in_family(Lowerer *lowerer, const NameMap *names, const char *name, size_t stem,
                             Span span) {
    const bool bare = name[stem] != '(';
    const int length = bare ? (int)stem : length_with_indices(name, stem);
    const char *first = NULL;
    const char *last = NULL;
    for (size_t i = 0; i < names->capacity; i++) {
        const char *other = names->slots[i].name;
        if (!other || strncmp(other, name, stem) != 0 || other[stem] != '(') continue;
        if (!bare && strncmp(other, name, (size_t)length) == 0) return false;
        if (!first || comes_before(other + stem, first + stem)) first = other;
        if (!last || comes_before(last + stem, other + stem)) last = other;
    }
    if (!first || !last) return false;
    const char *range =
        arena_printf(lowerer->arena, "%.*s", length_with_indices(first, stem), first);
    if (comes_before(first + stem, last + stem))
        range = arena_printf(lowerer->arena, "%s to %.*s", range, length_with_indices(last, stem),
                             last);
    lower_error(lowerer, span,
                bare ? "'%.*s' needs an index: the model has %s"
                     : "the index of '%.*s' is out of range: the model has %s",
                length, name, range);
    return true;
}

bool refuse_index(Lowerer *lowerer, const NameMap *names, const char *name, Span span) {
    for (size_t stem = 0; !lowerer->failed; stem++) {
        stem += strcspn(name + stem, "(.");
        if (stem > 0 && name[stem - 1] != ')' && refuse_in_family(lowerer, names, name, stem, span))
            return true;
        if (name[stem] == '\0') break;
    }
    return false;
}
