// vec, dot, cross, norm and rotate. A vector is a group with the members x, y and perhaps z.
#include "expr/functions.h"
#include "read/formula/internal.h"

#include <string.h>

const char *const VECTOR_MEMBERS[] = {"x", "y", "z", NULL};

typedef struct Vector {
    Operand at[3];
    int size;
} Vector;

static Value value_of(Lowerer *lowerer, Vector vector) {
    Group *group = new_group(lowerer, vector.size);
    group->is_vector = true;
    for (; group->count < vector.size; group->count++) {
        group->names[group->count] = VECTOR_MEMBERS[group->count];
        group->members[group->count] = vector.at[group->count].value;
    }
    return (Value){.group = group};
}

// Any group with an x and a y will do.
static Vector lower_vector(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    const Value value = lower_value_or_group(lowerer, scope, tree);
    Vector vector = {0};
    for (; vector.size < 3; vector.size++) {
        const int index =
            value.group ? names_index(value.group->names, VECTOR_MEMBERS[vector.size]) : -1;
        if (index < 0 || value.group->members[index].group) break;
        vector.at[vector.size] = (Operand){value.group->members[index], tree->span};
        if (scope->realm != REALM_MOTION) {
            check_realm(lowerer, scope, value.group->members[index],
                        span_text(lowerer->arena, tree->span), tree->span);
        }
    }
    if (vector.size >= 2) return vector;
    // A function that is checked on made-up arguments gets no vectors.
    if (!lowerer->probing) {
        lower_error(lowerer, tree->span, "expected a vector, such as vec(x, y) or vec(x, y, z)");
    }
    const Operand any = {{.id = value.id}, tree->span};
    return (Vector){{any, any, any}, 3};
}

void refuse_sizes(Lowerer *lowerer, Span span, int first, int second) {
    if (first == second || lowerer->probing) return;
    if (first == 0 || second == 0) {
        lower_error(lowerer, span,
                    "this has a vector beside a single value; make a vector of that with vec(), or "
                    "choose a member, as in v.x");
    }
    lower_error(lowerer, span, "this has a vector of %d members beside one of %d", first, second);
}

static Operand times(Lowerer *lowerer, Operand a, Operand b) {
    return join_operands(lowerer, a, JOIN_TIMES, b);
}

static Operand dot_product(Lowerer *lowerer, Vector a, Vector b) {
    Operand sum = times(lowerer, a.at[0], b.at[0]);
    for (int i = 1; i < a.size; i++) {
        sum = join_operands(lowerer, sum, JOIN_PLUS, times(lowerer, a.at[i], b.at[i]));
    }
    return sum;
}

static Operand cross_member(Lowerer *lowerer, Vector a, Vector b, int member) {
    const int next = (member + 1) % 3;
    const int last = (member + 2) % 3;
    const Operand forward = times(lowerer, a.at[next], b.at[last]);
    return join_operands(lowerer, forward, JOIN_MINUS, times(lowerer, a.at[last], b.at[next]));
}

static Operand of_one(Lowerer *lowerer, const char *name, Operand x) {
    return (Operand){apply_function(lowerer, function_named(name), &x), x.span};
}

static Operand length_of(Lowerer *lowerer, Vector v) {
    return of_one(lowerer, "sqrt", dot_product(lowerer, v, v));
}

static Value lower_vec(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    Vector vector = {.size = call->count};
    for (int i = 0; i < call->count; i++) {
        vector.at[i] = lower_operand(lowerer, scope, call->items[i]);
    }
    return value_of(lowerer, vector);
}

static Value lower_dot(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    const Vector a = lower_vector(lowerer, scope, call->items[0]);
    const Vector b = lower_vector(lowerer, scope, call->items[1]);
    refuse_sizes(lowerer, call->span, a.size, b.size);
    return dot_product(lowerer, a, b).value;
}

// In the plane it is one value: the member that would stand out of it.
static Value lower_cross(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    const Vector a = lower_vector(lowerer, scope, call->items[0]);
    const Vector b = lower_vector(lowerer, scope, call->items[1]);
    refuse_sizes(lowerer, call->span, a.size, b.size);
    if (a.size == 2 || lowerer->probing) return cross_member(lowerer, a, b, 2).value;
    Vector product = {.size = 3};
    for (int i = 0; i < 3; i++) {
        product.at[i] = cross_member(lowerer, a, b, i);
    }
    return value_of(lowerer, product);
}

static Value lower_norm(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    return length_of(lowerer, lower_vector(lowerer, scope, call->items[0])).value;
}

// Rodrigues' formula, about an axis of any length.
static Vector turned_about(Lowerer *lowerer, Vector v, Vector axis, Operand cosine, Operand sine) {
    const Operand length = length_of(lowerer, axis);
    for (int i = 0; i < 3; i++) {
        axis.at[i] = join_operands(lowerer, axis.at[i], JOIN_DIVIDE, length);
    }
    const Operand reach = dot_product(lowerer, axis, v);
    Vector turned = v;
    for (int i = 0; i < 3; i++) {
        const Operand along = times(lowerer, reach, axis.at[i]);
        const Operand across = join_operands(lowerer, v.at[i], JOIN_MINUS, along);
        const Operand kept =
            join_operands(lowerer, along, JOIN_PLUS, times(lowerer, across, cosine));
        turned.at[i] = join_operands(lowerer, kept, JOIN_PLUS,
                                     times(lowerer, cross_member(lowerer, axis, v, i), sine));
    }
    return turned;
}

static Value lower_rotate(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    Vector v = lower_vector(lowerer, scope, call->items[0]);
    const Operand angle = lower_operand(lowerer, scope, call->items[call->count - 1]);
    const Operand cosine = of_one(lowerer, "cos", angle);
    const Operand sine = of_one(lowerer, "sin", angle);
    if (call->count == 3) {
        const Vector axis = lower_vector(lowerer, scope, call->items[1]);
        if ((v.size != 3 || axis.size != 3) && !lowerer->probing) {
            return lower_error(lowerer, call->span,
                               "turning about an axis takes vectors of three members; in the plane "
                               "write rotate(v, angle)");
        }
        v = turned_about(lowerer, v, axis, cosine, sine);
    } else {
        const Operand parts[] = {times(lowerer, v.at[0], cosine), times(lowerer, v.at[1], sine),
                                 times(lowerer, v.at[0], sine), times(lowerer, v.at[1], cosine)};
        v.at[0] = join_operands(lowerer, parts[0], JOIN_MINUS, parts[1]);
        v.at[1] = join_operands(lowerer, parts[2], JOIN_PLUS, parts[3]);
    }
    return lowerer->probing ? v.at[0].value : value_of(lowerer, v);
}

typedef struct VectorFunction {
    const char *name;
    int least, most;
    const char *usage;
    Value (*lower)(Lowerer *lowerer, const Scope *scope, const Tree *call);
} VectorFunction;

static const VectorFunction *vector_function(const char *name) {
    static const VectorFunction ALL[] = {
        {"vec", 2, 3, "vec(x, y) or vec(x, y, z)", lower_vec},
        {"dot", 2, 2, "dot(a, b)", lower_dot},
        {"cross", 2, 2, "cross(a, b)", lower_cross},
        {"norm", 1, 1, "norm(v)", lower_norm},
        {"rotate", 2, 3, "rotate(v, angle) or rotate(v, axis, angle)", lower_rotate},
    };
    for (size_t i = 0; i < sizeof ALL / sizeof *ALL; i++) {
        if (strcmp(ALL[i].name, name) == 0) return &ALL[i];
    }
    return NULL;
}

bool is_vector_function(const char *name) {
    return vector_function(name) != NULL;
}

Value lower_vector_function(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    const VectorFunction *function = vector_function(call->name);
    if (!lower_check_call(lowerer, call, function->least, function->most, NULL, function->usage))
        return (Value){0};
    return function->lower(lowerer, scope, call);
}
