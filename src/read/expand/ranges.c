// for i in A:B, j in C:D
#include "read/expand/expander.h"

#include <math.h>

typedef struct IndexRange {
    double first, step, count;
} IndexRange;

static bool read_range(NameExpander *expander, NameContext context, const Tree *loop, bool needed,
                       IndexRange *range) {
    Lowerer *lowerer = expander->lowerer;
    const Tree *names = loop->items[1];
    const Tree *ends = loop->items[2];
    if (names->count != 1) {
        lower_error(lowerer, names->span, "each index has its own range: for i in 1:N, j in 1:M");
    } else if (name_is_reserved(names->items[0]->name)) {
        lower_error(lowerer, names->span, "'%s' is a reserved word", names->items[0]->name);
    }
    if (ends->count > 3)
        lower_error(lowerer, ends->span, "a range is first:last or first:step:last");
    double last = 0;
    range->step = 1;
    if (!index_value(expander, context, ends->items[0], needed, &range->first) ||
        !index_value(expander, context, ends->items[ends->count - 1], needed, &last) ||
        (ends->count == 3 && !index_value(expander, context, ends->items[1], needed, &range->step)))
        return false;
    if (range->step == 0) {
        lower_error(lowerer, ends->span, "a range's step cannot be zero");
        return false;
    }
    range->count = fmax(0, floor((last - range->first) / range->step) + 1);
    return true;
}

// Adds the turns of a loop to `count`, until that passes `most`. A turn of an outer loop counts too
// if it has no inner ones, since it takes time all the same.
static bool count_turns(NameExpander *expander, NameContext context, const Tree *loop, bool needed,
                        double most, double *count) {
    IndexRange range;
    if (!read_range(expander, context, loop, needed, &range)) return false;
    if (!is_index_loop(loop->items[0]) || range.count > most) {
        *count += range.count;
        return true;
    }
    for (long i = 0; i < (long)range.count && *count <= most; i++) {
        const BoundName index = {loop->items[1]->items[0]->name, true,
                                 range.first + (double)i * range.step, context.bindings};
        const NameContext inner = {context.prefix, context.outline, &index, context.part};
        const double before = *count;
        if (!count_turns(expander, inner, loop->items[0], needed, most, count)) return false;
        *count = fmax(*count, before + 1);
    }
    return true;
}

static void add_turns(NameExpander *expander, NameContext context, const Tree *loop, Turns *turns) {
    IndexRange range;
    if (!read_range(expander, context, loop, true, &range)) return;
    for (long i = 0; i < (long)range.count; i++) {
        const NameContext inner =
            context_with(expander->arena, context, loop->items[1]->items[0]->name, true,
                         range.first + (double)i * range.step);
        if (is_index_loop(loop->items[0])) {
            add_turns(expander, inner, loop->items[0], turns);
        } else {
            turns->items[turns->count++] = inner;
        }
    }
}

Turns loop_turns(NameExpander *expander, NameContext context, const Tree *loop, bool needed,
                 long most) {
    double count = 0;
    if (!count_turns(expander, context, loop, needed, (double)most, &count)) return (Turns){0};
    if (count > (double)most) {
        lower_error(expander->lowerer, loop->items[2]->span,
                    "this repeats %s%.0f times, and the limit here is %ld",
                    is_index_loop(loop->items[0]) ? "at least " : "", count, most);
        return (Turns){0};
    }
    Turns turns = {ARENA_NEW(expander->arena, NameContext, count), 0, true};
    add_turns(expander, context, loop, &turns);
    return turns;
}

const Tree *loop_body(const Tree *loop) {
    while (is_index_loop(loop)) {
        loop = loop->items[0];
    }
    return loop;
}

NameContext context_of_loop(Arena *arena, NameContext context, const Tree *loop) {
    for (; loop && is_index_loop(loop); loop = loop->items[0]) {
        context = context_with(arena, context, loop->items[1]->items[0]->name, true, NAN);
    }
    return context;
}

bool loop_is_mentioned(const Tree *loop, const Tree *tree) {
    for (; is_index_loop(loop); loop = loop->items[0]) {
        if (tree_mentions(tree, loop->items[1]->items[0]->name)) return true;
    }
    return false;
}
