#include "support/random_formula.h"

#include "support/files.h"

#include <float.h>
#include <math.h>
#include <stddef.h>

// X(name, text with # for each operand, value)
#define OPERATIONS(X)                                                                              \
    X(add, "(# + #)", x + y)                                                                       \
    X(subtract, "(# - #)", x - y)                                                                  \
    X(multiply, "(#*#)", (x * y))                                                                  \
    X(divide, "(#/#)", x / y)                                                                      \
    X(multiply_add, "(#*# + #)", (x * y) + z)                                                      \
    X(multiply_subtract, "(# - #*#)", x - y * z)                                                   \
    X(negate, "(-#)", -x)                                                                          \
    X(square, "(#^2)", (x * x))                                                                    \
    X(fifth_power, "(#^5)", pow(x, 5))                                                             \
    X(inverse_cube, "(#^-3)", pow(x, -3))                                                          \
    X(half_power, "(abs(#)^1.5)", pow(fabs(x), 1.5))                                               \
    X(inverse_half_power, "(abs(#)^-1.5)", pow(fabs(x), -1.5))                                     \
    X(power, "(abs(#)^#)", pow(fabs(x), y))                                                        \
    X(sqrt, "sqrt(abs(#))", sqrt(fabs(x)))                                                         \
    X(exp, "exp(#)", exp(x))                                                                       \
    X(log, "log(abs(#))", log(fabs(x)))                                                            \
    X(log10, "log10(abs(#))", log10(fabs(x)))                                                      \
    X(sin, "sin(#)", sin(x))                                                                       \
    X(cos, "cos(#)", cos(x))                                                                       \
    X(tan, "tan(#)", tan(x))                                                                       \
    X(asin, "asin(#/4)", asin(x / 4))                                                              \
    X(acos, "acos(#/4)", acos(x / 4))                                                              \
    X(atan, "atan(#)", atan(x))                                                                    \
    X(atan2, "atan2(#, #)", y < 0 && x == 0 ? NAN : atan2(x, y))                                   \
    X(sinh, "sinh(#)", sinh(x))                                                                    \
    X(cosh, "cosh(#)", cosh(x))                                                                    \
    X(tanh, "tanh(#)", tanh(x))                                                                    \
    X(hypot, "hypot(#, #)", hypot(x, y))                                                           \
    X(ellipk, "ellipk(#/4)", elliptic(x / 4, -0.5))                                                \
    X(ellipe, "ellipe(#/4)", elliptic(x / 4, 0.5))                                                 \
    X(min, "min(#, #)", fmin(x, y))                                                                \
    X(max, "max(#, #)", fmax(x, y))                                                                \
    X(clamp, "clamp(#, -0.5, 0.75)", fmin(fmax(x, -0.5), 0.75))                                    \
    X(sign, "sign(#)", (x > 0) - (x < 0))                                                          \
    X(floor, "floor(#)", floor(x))                                                                 \
    X(ceil, "ceil(#)", ceil(x))                                                                    \
    X(mod, "mod(#, #)", x - y * floor(x / y))                                                      \
    X(choose, "if(# < 0.1, #, #)", x < 0.1 ? y : z)                                                \
    X(logic, "(# >= 0.1 and not # > 0.2 or # <= -1.3)", (x >= 0.1 && y <= 0.2) || z <= -1.3)

// The midpoint rule is exact to rounding for a smooth periodic integrand.
static double elliptic(double m, double exponent) {
    enum { POINTS = 32 };
    double sum = 0;
    for (int i = 0; i < POINTS; i++) {
        sum += pow(1 - m * pow(sin((i + 0.5) * M_PI_2 / POINTS), 2), exponent);
    }
    return fabs(m) < 0.85 ? sum * M_PI_2 / POINTS : NAN;
}

#define DEFINE_VALUE(name, text, value)                                                            \
    static double value_of_##name(double x, double y, double z) {                                  \
        (void)y, (void)z;                                                                          \
        return value;                                                                              \
    }
OPERATIONS(DEFINE_VALUE)

typedef struct Operation {
    const char *text;
    double (*value)(double x, double y, double z);
} Operation;

#define LIST_OPERATION(name, text, value) {text, value_of_##name},
static const Operation ALL_OPERATIONS[] = {OPERATIONS(LIST_OPERATION)};
enum { OPERATION_COUNT = sizeof ALL_OPERATIONS / sizeof *ALL_OPERATIONS, ARITHMETIC_COUNT = 8 };

struct RandomFormula {
    const char *text;
    const Operation *operation; // NULL for a leaf
    const RandomFormula *operands[3];
    int variable; // FORMULA_VARIABLES for a constant
    double constant;
};

double random_between(uint64_t *seed, double low, double high) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * ldexp((double)(*seed >> 11U), -53);
}

static const RandomFormula *random_leaf(uint64_t *seed) {
    RandomFormula *leaf = ARENA_NEW(test_arena(), RandomFormula, 1);
    leaf->variable = (int)random_between(seed, 0, FORMULA_VARIABLES + 0.7);
    leaf->constant = random_between(seed, -2, 2);
    leaf->text = leaf->variable < FORMULA_VARIABLES ? test_printf("%c", 'a' + leaf->variable)
                                                    : test_printf("(%.17g)", leaf->constant);
    return leaf;
}

const RandomFormula *random_formula(uint64_t *seed, int number, int depth) {
    if (depth == 0) return random_leaf(seed);
    RandomFormula *formula = ARENA_NEW(test_arena(), RandomFormula, 1);
    formula->operation = &ALL_OPERATIONS[number % OPERATION_COUNT];
    formula->text = "";
    int count = 0;
    for (const char *c = formula->operation->text; *c; c++) {
        if (*c != '#') {
            formula->text = test_printf("%s%c", formula->text, *c);
            continue;
        }
        const int choices = random_between(seed, 0, 1) < 0.4 ? ARITHMETIC_COUNT : OPERATION_COUNT;
        const int inner = (int)random_between(seed, 0, choices);
        const int inner_depth = (int)random_between(seed, 0, depth);
        formula->operands[count] = random_formula(seed, inner, inner_depth);
        formula->text = test_printf("%s%s", formula->text, formula->operands[count++]->text);
    }
    return formula;
}

const char *formula_text(const RandomFormula *formula) {
    return formula->text;
}

// With a seed, each operand is off by a few roundings.
static double shaken_value(const RandomFormula *formula, const double *point, uint64_t *seed) {
    if (!formula->operation)
        return formula->variable < FORMULA_VARIABLES ? point[formula->variable] : formula->constant;
    double x[3] = {0};
    for (int i = 0; i < 3 && formula->operands[i]; i++) {
        x[i] = shaken_value(formula->operands[i], point, seed);
        if (!isfinite(x[i])) return NAN;
        if (seed) x[i] *= 1 + random_between(seed, -8, 8) * DBL_EPSILON;
    }
    return formula->operation->value(x[0], x[1], x[2]);
}

double formula_value(const RandomFormula *formula, const double *point) {
    return shaken_value(formula, point, NULL);
}

double formula_rounding(const RandomFormula *formula, const double *point) {
    const double value = formula_value(formula, point);
    double reach = 8 * DBL_EPSILON * fabs(value);
    uint64_t seed = 1;
    for (int trial = 0; trial < 12; trial++) {
        const double change = fabs(shaken_value(formula, point, &seed) - value);
        if (!isfinite(change)) return NAN;
        reach = fmax(reach, change);
    }
    return reach;
}
