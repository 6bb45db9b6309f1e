// correlation(a, b) = 0.8, among the axes of [sweep].
#include "read/formula/quantity.h"
#include "read/study/stages.h"
#include "syntax/parser.h"

#include <math.h>
#include <string.h>

static bool is_correlation(const Reader *reader, const Entry *entry) {
    static const char NAME[] = "correlation";
    return strncmp(entry->name, NAME, strlen(NAME)) == 0 && entry->name[strlen(NAME)] == '(' &&
           !names_find(&reader->lowerer.values, entry->name);
}

Entries sweep_entries(Reader *reader, Entries sweep, bool correlations) {
    Entries chosen = {0};
    for (int i = 0; i < sweep.count; i++) {
        if (is_correlation(reader, &sweep.items[i]) == correlations)
            *ARENA_PUSH(reader->lowerer.arena, chosen.items, chosen.count) = sweep.items[i];
    }
    return chosen;
}

// -1 after an error, and for a parameter that the command line has fixed.
static int drawn_axis(Reader *reader, Span text) {
    Lowerer *lowerer = &reader->lowerer;
    const Key key = lower_key(lowerer, text, KEY_PLAIN);
    const Symbol *parameter = reader_need_parameter(reader, key.name, text);
    if (!parameter || parameter_is_fixed(reader, parameter)) return -1;
    if (parameter->index >= 0 && axis_is_sampled(&reader->study->axes[parameter->index]))
        return parameter->index;
    lower_error(lowerer, text,
                "only drawn axes can be correlated, and '%s' is none; give it a distribution such "
                "as normal(mean, sd)",
                key.name);
    return -1;
}

static void read_correlation(Reader *reader, const Entry *entry) {
    Lowerer *lowerer = &reader->lowerer;
    Study *study = reader->study;
    Key key = {0};
    lowerer->failed = !parse_key(lowerer->arena, entry->key, &key, lowerer->diag);
    if (lowerer->failed) return;
    if (key.path->count != 2 || key.primes > 0 || key.unit) {
        lower_error(lowerer, entry->key, "a correlation ties two axes: correlation(a, b) = 0.8");
        return;
    }
    const int a = drawn_axis(reader, key.path->items[0]->span);
    const int b = drawn_axis(reader, key.path->items[1]->span);
    if (a >= 0 && a == b) lower_error(lowerer, entry->key, "a correlation ties two different axes");
    const Tree *tree = lower_parse(lowerer, entry->value, UNITS_LOOSE);
    quantity_need_pure(lowerer, (Operand){lower_in(lowerer, REALM_PARAMETERS, tree), tree->span},
                       "a correlation");
    const double value = lower_constant(lowerer, tree);
    if (fabs(value) > 1) lower_error(lowerer, entry->value, "a correlation lies between -1 and 1");
    if (a < 0 || b < 0 || value == 0) return;
    *ARENA_PUSH(&study->arena, study->correlations, study->correlation_count) =
        (Correlation){a < b ? a : b, a < b ? b : a, value, entry->key};
}

void read_correlations(Reader *reader, Entries entries) {
    for (int i = 0; i < entries.count && !reader->lowerer.failed; i++)
        read_correlation(reader, &entries.items[i]);
}
