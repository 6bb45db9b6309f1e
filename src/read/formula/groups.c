// Functions that users define, and groups: functions with several named values.
#include "read/formula/internal.h"

#include <stdlib.h>

Group *new_group(Lowerer *lowerer, int room) {
    Group *group = ARENA_NEW(lowerer->arena, Group, 1);
    group->names = ARENA_NEW(lowerer->arena, const char *, room + 1);
    group->members = ARENA_NEW(lowerer->arena, Value, room);
    lowerer->expansion += 4L * room;
    return group;
}

static void add_member(Group *group, const char *name, Value value) {
    group->names[group->count] = name;
    group->members[group->count++] = value;
}

// A plain value stands for each member of the group that it meets.
static const Value *member_of(const Value *value, const char *name) {
    if (!value->group) return value;
    const int index = names_index(value->group->names, name);
    return index >= 0 ? &value->group->members[index] : NULL;
}

Value combine_members(Lowerer *lowerer, Operand a, Operand b, Combine combine,
                      const void *context) {
    const Group *pattern = a.value.group ? a.value.group : b.value.group;
    if (!pattern) return combine(lowerer, a, b, context);
    Group *group = new_group(lowerer, pattern->count);
    const Group *other = b.value.group ? b.value.group : pattern;
    group->is_vector = pattern->is_vector && other->is_vector;
    if (group->is_vector)
        refuse_sizes(lowerer, span_join(a.span, b.span), pattern->count, other->count);
    for (int i = 0; i < pattern->count && lowerer->expansion <= MAX_EXPANSION; i++) {
        const Value *left = member_of(&a.value, pattern->names[i]);
        const Value *right = member_of(&b.value, pattern->names[i]);
        if (!left || !right) continue;
        add_member(group, pattern->names[i],
                   combine_members(lowerer, (Operand){*left, a.span}, (Operand){*right, b.span},
                                   combine, context));
    }
    if (lowerer->expansion > MAX_EXPANSION) {
        return lower_error(
            lowerer, a.span,
            "with every group written out, the formulas exceed the limit of %d parts",
            MAX_EXPANSION);
    }
    if (group->count > 0) return (Value){.group = group};
    return lower_error(lowerer, span_join(a.span, b.span),
                       "these two groups have no member in common");
}

Value lower_member(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    const Value owner = lower_value_or_group(lowerer, scope, tree->items[0]);
    if (!owner.group && lowerer->probing) return (Value){.id = owner.id};
    if (!owner.group) {
        return lower_error(lowerer, tree->span, "'%s' is a single value, and has no member '%s'",
                           span_text(lowerer->arena, tree->items[0]->span), tree->name);
    }
    const Value *member = member_of(&owner, tree->name);
    if (member && scope->realm == REALM_MOTION) return *member;
    if (member)
        return check_realm(lowerer, scope, *member, span_text(lowerer->arena, tree->span),
                           tree->span);
    Spelling spelling = {.typed = tree->name};
    spelling_offer_list(&spelling, owner.group->names);
    return lower_error(lowerer, tree->span, "unknown member '%s' (there are %s)%s", tree->name,
                       names_joined(lowerer->arena, owner.group->names),
                       spelling_hint(lowerer->arena, &spelling));
}

static Value lower_members(Lowerer *lowerer, const Scope *scope, int first) {
    Group *group = new_group(lowerer, scope->local_count - first);
    for (Symbol *member = scope->locals + first; member < scope->locals + scope->local_count;
         member++) {
        add_member(group, member->name, lower_local(lowerer, scope, member, member->key.span));
    }
    return (Value){.group = group};
}

Value call_defined(Lowerer *lowerer, const Scope *scope, Symbol *function, const Value *arguments,
                   Span span) {
    Symbol *outer = lowerer->current;
    if (lowerer->failed || !symbol_enter(lowerer, function, span)) return (Value){0};
    function->used = true;
    const Tree *names = function->key.arguments;
    const int count = names->count + function->member_count;
    Symbol *locals = heap_resize(NULL, (size_t)count + 1, sizeof(Symbol));
    for (int i = 0; i < count; i++) {
        locals[i] = i >= names->count ? function->members[i - names->count]
                                      : (Symbol){.kind = SYMBOL_LOCAL,
                                                 .name = names->items[i]->name,
                                                 .progress = PROGRESS_DONE,
                                                 .value = arguments[i]};
    }
    lowerer->expansion += count;
    const Scope body = {REALM_MOTION, locals, count, NULL, scope->in_loop};
    const Value value = function->kind == SYMBOL_GROUP
                            ? lower_members(lowerer, &body, names->count)
                            : lower_value_or_group(lowerer, &body, function->tree);
    function->needs = NULL;
    free(locals);
    symbol_leave(lowerer, function, outer);
    return value;
}
