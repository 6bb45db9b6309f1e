#include "syntax/tree.h"

#include "base/names.h"

#include <string.h>

bool tree_is_name(const Tree *tree, const char *name) {
    return tree->kind == TREE_NAME && strcmp(tree->name, name) == 0;
}

const Tree *tree_unprimed(const Tree *tree, int *primes) {
    for (*primes = 0; tree->kind == TREE_PRIME; tree = tree->items[0]) {
        ++*primes;
    }
    return tree;
}

int tree_positional_count(const Tree *tree) {
    int count = 0;
    while (count < tree->count && !tree->items[count]->keyword) {
        count++;
    }
    return count;
}

const Tree *tree_keyword(const Tree *tree, const char *keyword) {
    for (int i = 0; i < tree->count; i++) {
        const Tree *item = tree->items[i];
        if (item->keyword && strcmp(item->keyword, keyword) == 0) return item;
    }
    return NULL;
}

bool name_is_reserved(const char *name) {
    static const char *const RESERVED[] = {"t",       "pi",     "and",   "or",  "not", "when",
                                           "then",    "stop",   "where", "end", "run", "case",
                                           "outcome", "status", "note",  NULL};
    return names_index(RESERVED, name) >= 0;
}
