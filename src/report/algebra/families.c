#include "report/algebra/families.h"

#include "base/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_FOLDED = 3 };

// The length of the index that starts here, or 0. Unlike arguments, indices have no blanks.
static size_t index_length(const char *text, const char *at) {
    if (at < text + 2 || (at[-1] != '(' && at[-1] != ',')) return 0;
    const unsigned char before = (unsigned char)at[-2];
    if (!isalnum(before) && before != '_' && before < 0x80) return 0;
    const size_t sign = *at == '-';
    const size_t length = sign + strspn(at + sign, "0123456789");
    return length > sign && (at[length] == ')' || at[length] == ',') ? length : 0;
}

const char *family_outline(const char *name, Arena *arena) {
    Text outline = {0};
    for (const char *at = name; *at; at++) {
        at += index_length(name, at);
        text_add_bytes(&outline, at, 1);
    }
    return text_keep(&outline, arena);
}

// The last index in which two names of a family differ.
static long moving_index(const char *name, const char *other) {
    long value = 0;
    for (const char *a = name, *b = other; *a && *b; a++, b++) {
        const size_t length = index_length(name, a);
        if (length > 0 && strtol(a, NULL, 10) != strtol(b, NULL, 10)) value = strtol(a, NULL, 10);
        a += length;
        b += index_length(other, b);
    }
    return value;
}

// `text`, which is for the index `own`, with `letter` wherever `next` has an index that is one
// more. NULL if they differ in any other way.
static const char *pattern_of(const char *text, const char *next, long own, char letter,
                              Arena *arena) {
    Text pattern = {0};
    const char *a = text;
    const char *b = next;
    for (; *a && *b; a++, b++) {
        const size_t length = index_length(text, a);
        const long index = length > 0 ? strtol(a, NULL, 10) : 0;
        if (length > 0 && index_length(next, b) > 0 && strtol(b, NULL, 10) == index + 1) {
            text_printf(&pattern, "%c", letter);
            if (index != own)
                text_printf(&pattern, " %c %ld", index < own ? '-' : '+', labs(index - own));
            a += length;
            b += index_length(next, b);
        }
        if (*a != *b) break;
        text_add_bytes(&pattern, a, 1);
    }
    const char *kept = text_keep(&pattern, arena);
    return *a == *b ? kept : NULL;
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

// One that is no name in the formula.
static char free_letter(const char *text) {
    const char *letter = "ijknpq";
    for (size_t at = 0; text[at] && letter[1];) {
        const bool is_taken = text[at] == *letter && !is_in_word(text[at + 1]) &&
                              (at == 0 || !is_in_word(text[at - 1]));
        letter += is_taken;
        at = is_taken ? 0 : at + 1;
    }
    return *letter;
}

typedef struct Folding {
    Arena *arena;
    const Formula *formulas;
    const char *const *names;
    int *next; // of the same family, or 0
} Folding;

// Without text unless the next of the family follows with the next index.
static Formula pattern_at(const Folding *folding, int at, char letter, long *index) {
    const int next = folding->next[at];
    if (next == 0) return (Formula){0};
    const char *const *names = folding->names;
    const Formula *formulas = folding->formulas;
    *index = moving_index(names[at], names[next]);
    if (!pattern_of(names[at], names[next], *index, letter, folding->arena)) return (Formula){0};
    const Formula pattern = {
        pattern_of(formulas[at].text, formulas[next].text, *index, letter, folding->arena),
        pattern_of(formulas[at].latex, formulas[next].latex, *index, letter, folding->arena)};
    return pattern.latex ? pattern : (Formula){0};
}

static Formula fold_from(const Folding *folding, int first, bool *is_folded) {
    const char letter = free_letter(folding->formulas[first].text);
    long low = 0;
    const Formula pattern = pattern_at(folding, first, letter, &low);
    int count = 1;
    for (int at = first; pattern.text; at = folding->next[at], count++) {
        long index = 0;
        const Formula own = pattern_at(folding, at, letter, &index);
        if (!own.text || index != low + count - 1 || strcmp(own.text, pattern.text) != 0) break;
    }
    if (count < FEWEST_FOLDED) return folding->formulas[first];
    for (int at = first, left = count; left-- > 0; at = folding->next[at]) {
        is_folded[at] = true;
    }
    const char *loop =
        arena_printf(folding->arena, "for %c in %ld:%ld", letter, low, low + count - 1);
    return notation_remark(folding->arena, pattern, loop);
}

FormulaList families_fold(FormulaList formulas, const char *const *names, Arena *arena) {
    Arena scratch = {0};
    const Folding folding = {&scratch, formulas.items, names,
                             ARENA_NEW(&scratch, int, formulas.count)};
    NameMap latest = {0};
    for (int i = 0; i < formulas.count; i++) {
        if (!strchr(names[i], '(')) continue;
        const char *outline = family_outline(names[i], &scratch);
        int *link = names_find(&latest, outline);
        if (link) *link = i;
        names_put(&scratch, &latest, outline, &folding.next[i]);
    }
    bool *is_folded = ARENA_NEW(&scratch, bool, formulas.count);
    FormulaList folded = {0};
    for (int i = 0; i < formulas.count; i++) {
        if (is_folded[i]) continue;
        const Formula formula = fold_from(&folding, i, is_folded);
        *ARENA_PUSH(arena, folded.items, folded.count) = (Formula){
            arena_printf(arena, "%s", formula.text), arena_printf(arena, "%s", formula.latex)};
    }
    arena_free(&scratch);
    return folded;
}
