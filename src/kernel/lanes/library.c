#include "kernel/lanes/library.h"

#include "expr/ops.h"

#include <sleef.h>

// Only SLEEF's finz_ and cinz_ functions give a lane the same bits whatever its neighbours hold.
#if defined(__AVX512F__)
#define SLEEF(name, error) Sleef_finz_##name##d8_##error##avx512f
#elif defined(__AVX2__)
#define SLEEF(name, error) Sleef_finz_##name##d4_##error##avx2
#elif defined(__aarch64__)
#define SLEEF(name, error) Sleef_finz_##name##d2_##error##advsimd
#else
#define SLEEF(name, error) Sleef_cinz_##name##d2_##error##sse2
#endif

static Lanes both(Lanes a, Lanes b) {
    const Lanes unless_false = lanes_taint(a, lanes_taint(b, lanes_of(1)));
    return lanes_choose((Mask)((a == 0) | (b == 0)), lanes_of(0), unless_false);
}

static Lanes negation(Lanes a) {
    return lanes_taint(a, lanes_choose((Mask)(a == 0), lanes_of(1), lanes_of(0)));
}

// An operation needs no case here to work in lanes, only to be fast.
Lanes lane_library(int op, Lanes a, Lanes b) {
    switch (op) {
    case OP_SIN: return SLEEF(sin, u10)(a);
    case OP_COS: return SLEEF(cos, u10)(a);
    case OP_TAN: return SLEEF(tan, u35)(a);
    case OP_ASIN: return SLEEF(asin, u35)(a);
    case OP_ACOS: return SLEEF(acos, u35)(a);
    case OP_ATAN: return SLEEF(atan, u35)(a);
    case OP_ATAN2: return SLEEF(atan2, u35)(a, b);
    case OP_SINH: return SLEEF(sinh, u35)(a);
    case OP_COSH: return SLEEF(cosh, u35)(a);
    case OP_LOG: return SLEEF(log, u35)(a);
    case OP_LOG10: return SLEEF(log10, u10)(a);
    case OP_HYPOT: return SLEEF(hypot, u35)(a, b);
    case OP_POW: return lanes_taint(a, lanes_taint(b, SLEEF(pow, u10)(a, b)));
    case OP_NOT: return negation(a);
    case OP_AND: return both(a, b);
    case OP_OR: return negation(both(negation(a), negation(b)));
    default:
        for (int lane = 0; lane < LANE_WIDTH; lane++) {
            a[lane] = op_value((Op)op, a[lane], b[lane], 0);
        }
        return a;
    }
}
