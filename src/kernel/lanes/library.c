#include "kernel/lanes/library.h"

#include "expr/noise.h"
#include "expr/ops.h"

#include <math.h>
#include <sleef.h>

// Before SLEEF 4, only the finz_ and cinz_ functions give a lane the same bits whatever its
// neighbours hold. From then on all do, and those names are gone.
#if SLEEF_VERSION_MAJOR >= 4
#define STEADY(prefix, rest) Sleef_##rest
#else
#define STEADY(prefix, rest) Sleef_##prefix##rest
#endif
#if defined(__AVX512F__)
#define SLEEF(name, error) STEADY(finz_, name##d8_##error##avx512f)
#elif defined(__AVX2__)
#define SLEEF(name, error) STEADY(finz_, name##d4_##error##avx2)
#elif defined(__aarch64__)
#define SLEEF(name, error) STEADY(finz_, name##d2_##error##advsimd)
#else
#define SLEEF(name, error) STEADY(cinz_, name##d2_##error##sse2)
#endif

static Lanes both(Lanes a, Lanes b) {
    const Lanes unless_false = lanes_taint(a, lanes_taint(b, lanes_of(1)));
    return lanes_choose((Mask)((a == 0) | (b == 0)), lanes_of(0), unless_false);
}

static Lanes negation(Lanes a) {
    return lanes_taint(a, lanes_choose((Mask)(a == 0), lanes_of(1), lanes_of(0)));
}

// 2^(y*log2(x)), with log2(x) as a whole number and a small rest. The large part of the exponent
// is then exact, and the result is within 2 + |y| ulps. That takes a third of SLEEF's time.
static Lanes ordinary_power(Lanes x, Lanes y) {
    const Bits shifted = (Bits)x + ((Bits)lanes_of(1) - (Bits)lanes_of(M_SQRT1_2));
    const Lanes whole = (Lanes)(shifted >> 52U | (Bits)lanes_of(0x1p52)) - (0x1p52 + 1023);
    const Lanes rest = (Lanes)((shifted & 0x000FFFFFFFFFFFFFU) + (Bits)lanes_of(M_SQRT1_2));
    // log(rest) = 2 atanh(s), by its series.
    const Lanes s = (rest - 1.0) / (rest + 1.0);
    const Lanes s2 = s * s;
    const Lanes s4 = s2 * s2;
    Lanes even = lanes_of(2.0 / 19);
    Lanes odd = lanes_of(2.0 / 21);
#pragma GCC unroll 4
    for (int k = 15; k > 0; k -= 4) {
        even = lanes_horner(even, s4, 2.0 / k);
        odd = lanes_horner(odd, s4, 2.0 / (k + 2));
    }
    const Lanes logarithm = lanes_fma(lanes_fma(odd, s2, even), s2 * s, s + s);
    const Lanes short_y = (Lanes)((Bits)y & 0xFFFFFFFFFFFFF800U);
    const Lanes twos = (short_y * whole + ROUNDER) - ROUNDER;
    const Lanes left = lanes_fma(y - short_y, whole, short_y * whole - twos);
    Lanes more;
    const Lanes rise = lanes_exp_parts(lanes_fma(y, logarithm, left * M_LN2), &more);
    const Lanes scale = lanes_power_of_two(twos + more);
    return lanes_fma(rise, scale, scale);
}

static Lanes power(Lanes x, Lanes y) {
    // Whole powers must come out exact where they can.
    const Mask ordinary = (Mask)(x > 1e-36) & (Mask)(x < 1e36) & (Mask)(lanes_abs(y) < 8) &
                          (Mask)((y + ROUNDER) - ROUNDER != y);
    const Mask at_rest = (Mask)(x == 0) & (Mask)(y > 0) & (Mask)((y + ROUNDER) - ROUNDER != y);
    const Lanes quick = lanes_choose(at_rest, lanes_of(0), ordinary_power(x, y));
    if (mask_bits(ordinary | at_rest) == ALL_LANES) return quick;
    return lanes_choose(ordinary | at_rest, quick,
                        lanes_taint(x, lanes_taint(y, SLEEF(pow, u10)(x, y))));
}

static Lanes noise(Lanes interval, Lanes key) {
    Lanes size = interval;
    Lanes turn = interval;
    for (int lane = 0; lane < LANE_WIDTH; lane++) {
        size[lane] = noise_uniform(interval[lane], key[lane], 0);
        turn[lane] = noise_uniform(interval[lane], key[lane], 1);
    }
    const Lanes value = lanes_sqrt(-2.0 * SLEEF(log, u35)(size)) * SLEEF(cos, u35)(2 * M_PI * turn);
    return lanes_taint(interval, lanes_taint(key, value));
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
    case OP_POW: return power(a, b);
    case OP_NOISE: return noise(a, b);
    case OP_AND: return both(a, b);
    case OP_OR: return negation(both(negation(a), negation(b)));
    default:
        for (int lane = 0; lane < LANE_WIDTH; lane++) {
            a[lane] = op_value((Op)op, a[lane], b[lane], 0);
        }
        return a;
    }
}
