// The lane type and its mathematics, for the instruction set being compiled.
//
// This text also heads every compiled kernel, so it includes nothing: <immintrin.h> alone takes
// longer to compile than a model. A lane's result never depends on its neighbours or on the
// width, only on whether multiply-adds are fused.
#ifndef SWEEP_KERNEL_LANES_VECTOR_H
#define SWEEP_KERNEL_LANES_VECTOR_H

#if defined(__AVX512F__)
#define LANE_WIDTH 8
#elif defined(__AVX2__)
#define LANE_WIDTH 4
#else
#define LANE_WIDTH 2
#endif

// Later releases of clang have these in place of the builtins of x86.
#if defined(__clang__) && __clang_major__ >= 18
#define HAS_ELEMENTWISE
#endif

#define LANES_INLINE static inline __attribute__((always_inline, unused))

typedef double Lanes __attribute__((vector_size(8 * LANE_WIDTH)));
typedef long Mask __attribute__((vector_size(8 * LANE_WIDTH))); // all ones or all zeros
typedef unsigned long Bits __attribute__((vector_size(8 * LANE_WIDTH)));
typedef long long WideMask __attribute__((vector_size(8 * LANE_WIDTH)));

// Any operation of the graph, by its number; for those that are not worth inlining.
typedef Lanes (*LaneLibrary)(int op, Lanes a, Lanes b);

LANES_INLINE Lanes lanes_of(double x) {
    return x - (Lanes){0};
}

// Bit i is set if lane i is.
LANES_INLINE unsigned mask_bits(Mask mask) {
#if defined(__AVX512F__)
    return __builtin_ia32_cvtq2mask512((WideMask)mask);
#elif defined(__AVX2__)
    return (unsigned)__builtin_ia32_movmskpd256((Lanes)mask);
#else
    return (unsigned)((mask[0] & 1) | (mask[1] & 2));
#endif
}

LANES_INLINE Lanes lanes_choose(Mask mask, Lanes then, Lanes otherwise) {
#if defined(__AVX2__) && !defined(__AVX512F__) && !defined(__clang__)
    return __builtin_ia32_blendvpd256(otherwise, then, (Lanes)mask);
#else
    return (Lanes)((mask & (Mask)then) | (~mask & (Mask)otherwise));
#endif
}

LANES_INLINE Mask lanes_nan(Lanes x) {
    const Lanes same = x;
    return (Mask)(x != same);
}

// a*b + c
LANES_INLINE Lanes lanes_fma(Lanes a, Lanes b, Lanes c) {
#if defined(__AVX2__) && defined(HAS_ELEMENTWISE)
    return __builtin_elementwise_fma(a, b, c);
#elif defined(__AVX512F__)
    return __builtin_ia32_vfmaddpd512_mask(a, b, c, 0xFF, 4);
#elif defined(__AVX2__)
    return __builtin_ia32_vfmaddpd256(a, b, c);
#elif defined(__aarch64__)
    return (Lanes){__builtin_fma(a[0], b[0], c[0]), __builtin_fma(a[1], b[1], c[1])};
#else
    return a * b + c;
#endif
}

LANES_INLINE Lanes lanes_sqrt(Lanes x) {
#if defined(HAS_ELEMENTWISE)
    return __builtin_elementwise_sqrt(x);
#elif defined(__AVX512F__) && defined(__clang__)
    return __builtin_ia32_sqrtpd512(x, 4);
#elif defined(__AVX512F__)
    return __builtin_ia32_sqrtpd512_mask(x, x, -1, 4);
#elif defined(__AVX2__)
    return __builtin_ia32_sqrtpd256(x);
#else
    return (Lanes){__builtin_sqrt(x[0]), __builtin_sqrt(x[1])};
#endif
}

// a < b ? a : b, so b if either is NaN.
LANES_INLINE Lanes lanes_lower(Lanes a, Lanes b) {
#if defined(__AVX512F__) && !defined(__clang__)
    return __builtin_ia32_minpd512_mask(a, b, a, 0xFF, 4);
#elif defined(__AVX2__) && !defined(__AVX512F__)
    return __builtin_ia32_minpd256(a, b);
#else
    return lanes_choose((Mask)(a < b), a, b);
#endif
}

// a > b ? a : b, so b if either is NaN.
LANES_INLINE Lanes lanes_higher(Lanes a, Lanes b) {
#if defined(__AVX512F__) && !defined(__clang__)
    return __builtin_ia32_maxpd512_mask(a, b, a, 0xFF, 4);
#elif defined(__AVX2__) && !defined(__AVX512F__)
    return __builtin_ia32_maxpd256(a, b);
#else
    return lanes_choose((Mask)(a > b), a, b);
#endif
}

LANES_INLINE Lanes lanes_abs(Lanes x) {
    return (Lanes)((Mask)x & 0x7FFFFFFFFFFFFFFF);
}

LANES_INLINE Lanes lanes_with_sign(Lanes size, Lanes sign) {
    return (Lanes)((Bits)size | ((Bits)sign & 0x8000000000000000U));
}

// The outcome of a comparison on a tape. With AVX-512 it stays in a mask register, where GCC would
// take a Mask through a vector register and back.
#if defined(__AVX512F__) && !defined(__clang__)
typedef unsigned char Truth;
#define COMPARE(a, operator, code, b) __builtin_ia32_cmppd512_mask(a, b, code, 0xFF, 4)
LANES_INLINE Lanes lanes_blend(Truth truth, Lanes a, Lanes b) {
    return __builtin_ia32_blendmpd_512_mask(b, a, truth);
}
LANES_INLINE unsigned truth_bits(Truth truth) {
    return truth;
}
#else
typedef long Truth __attribute__((vector_size(8 * LANE_WIDTH), may_alias));
#define COMPARE(a, operator, code, b) ((Truth)((a) operator(b)))
LANES_INLINE Lanes lanes_blend(Truth truth, Lanes a, Lanes b) {
    return lanes_choose(truth, a, b);
}
LANES_INLINE unsigned truth_bits(Truth truth) {
    return mask_bits(truth);
}
#endif

// What the instructions of a tape do.
LANES_INLINE Lanes lanes_copy(Lanes a) {
    return a;
}
LANES_INLINE Lanes lanes_neg(Lanes a) {
    return -a;
}
LANES_INLINE Lanes lanes_add(Lanes a, Lanes b) {
    return a + b;
}
LANES_INLINE Lanes lanes_sub(Lanes a, Lanes b) {
    return a - b;
}
LANES_INLINE Lanes lanes_mul(Lanes a, Lanes b) {
    return a * b;
}
LANES_INLINE Lanes lanes_div(Lanes a, Lanes b) {
    return a / b;
}
LANES_INLINE Lanes lanes_fms(Lanes a, Lanes b, Lanes c) {
    return lanes_fma(a, b, -c);
}
LANES_INLINE Lanes lanes_fnma(Lanes a, Lanes b, Lanes c) {
    return lanes_fma(-a, b, c);
}
LANES_INLINE Truth lanes_below(Lanes a, Lanes b) {
    return COMPARE(a, <, 0x11, b);
}
LANES_INLINE Truth lanes_at_most(Lanes a, Lanes b) {
    return COMPARE(a, <=, 0x12, b);
}
LANES_INLINE Truth lanes_same(Lanes a, Lanes b) {
    return COMPARE(a, ==, 0, b);
}
// x, or NaN where the witness is NaN.
LANES_INLINE Lanes lanes_taint(Lanes witness, Lanes x) {
    return lanes_blend(lanes_same(witness, witness), x, witness);
}

// Adding this to a number below 2^51 rounds it to a whole one, and leaves that in the low bits.
#define ROUNDER 0x1.8p52

LANES_INLINE Lanes lanes_floor(Lanes x) {
#if defined(__AVX512F__) && !defined(__clang__)
    return __builtin_ia32_rndscalepd_mask(x, 9, x, -1, 4);
#elif defined(__AVX2__) && !defined(__clang__)
    return __builtin_ia32_roundpd256(x, 9);
#else
    const Lanes size = lanes_abs(x);
    const Lanes nearest = lanes_with_sign((size + 0x1p52) - 0x1p52, x);
    const Lanes below = lanes_choose((Mask)(nearest > x), nearest - 1.0, nearest);
    return lanes_choose((Mask)(size < 0x1p52), below, x);
#endif
}

// a*b + c for a constant c: one step of Horner's rule.
LANES_INLINE Lanes lanes_horner(Lanes a, Lanes b, double c) {
    return lanes_fma(a, b, lanes_of(c));
}

// 2^k for a whole k within the range of normal numbers.
LANES_INLINE Lanes lanes_power_of_two(Lanes k) {
    return (Lanes)((Bits)(k + (ROUNDER + 1023)) << 52U);
}

// Splits exp(x) into 2^k (1 + result). All polynomials here are Chebyshev fits, in pairs of
// terms so that their chains of dependence are short.
LANES_INLINE Lanes lanes_exp_parts(Lanes x, Lanes *k) {
    *k = lanes_horner(x, lanes_of(1.4426950408889634), ROUNDER) - ROUNDER;
    const Lanes r = lanes_fnma(*k, lanes_of(0x1.a39ef35793c76p-33),
                               lanes_fnma(*k, lanes_of(0x1.62e42feep-1), x));
    const Lanes r2 = r * r;
    Lanes even = lanes_horner(lanes_of(2.0914685161418067e-09), r2, 2.7557273647451087e-07);
    Lanes odd = lanes_horner(lanes_of(2.5105214474751413e-08), r2, 2.7557255406285044e-06);
    even = lanes_horner(even, r2, 2.480158732554432e-05);
    odd = lanes_horner(odd, r2, 0.00019841269874815834);
    even = lanes_horner(even, r2, 0.001388888888888375);
    odd = lanes_horner(odd, r2, 0.008333333333326136);
    even = lanes_horner(even, r2, 0.04166666666666667);
    odd = lanes_horner(odd, r2, 0.1666666666666667);
    return lanes_fma(lanes_fma(odd, r, lanes_horner(even, r2, 0.5)), r2, r);
}

LANES_INLINE Lanes lanes_exp(Lanes x) {
    Lanes k;
    const Lanes rest =
        lanes_exp_parts(lanes_lower(lanes_of(710), lanes_higher(lanes_of(-746), x)), &k);
    // Scaling in two halves overflows and underflows as exp does.
    const Lanes half = lanes_horner(k, lanes_of(0.5), ROUNDER) - ROUNDER;
    const Lanes scale = lanes_power_of_two(half);
    return lanes_fma(rest, scale, scale) * lanes_power_of_two(k - half);
}

LANES_INLINE Lanes lanes_tanh(Lanes x) {
    Lanes k;
    const Lanes size = lanes_lower(lanes_of(20), lanes_abs(x));
    const Lanes rest = lanes_exp_parts(size + size, &k);
    const Lanes scale = lanes_power_of_two(k);
    const Lanes growth = lanes_fma(rest, scale, scale - 1.0);
    return lanes_with_sign(growth / (growth + 2.0), x);
}

// Cody and Waite's reduction by pi/2 is exact up to 1e6. The library takes larger angles.
LANES_INLINE void lanes_sincos(Lanes x, Lanes *sine, Lanes *cosine, LaneLibrary library, int op_sin,
                               int op_cos) {
    const Lanes shifted = lanes_horner(x, lanes_of(0.6366197723675814), ROUNDER);
    const Lanes k = shifted - ROUNDER;
    Lanes r = lanes_fnma(k, lanes_of(0x1.921fb544p+0), x);
    r = lanes_fnma(k, lanes_of(0x1.0b4611a6p-34), r);
    r = lanes_fnma(k, lanes_of(0x1.3198a2e037073p-69), r);
    const Lanes z = r * r;
    Lanes s = lanes_horner(lanes_of(1.591810123027412e-10), z, -2.5051131455427946e-08);
    Lanes c = lanes_horner(lanes_of(-1.1382614868556325e-11), z, 2.0876146024689747e-09);
    s = lanes_horner(lanes_horner(s, z, 2.755731610068303e-06), z, -0.0001984126983675497);
    c = lanes_horner(lanes_horner(c, z, -2.7557317270560326e-07), z, 2.4801587298763433e-05);
    s = lanes_horner(lanes_horner(s, z, 0.008333333333330946), z, -0.16666666666666666);
    c = lanes_horner(lanes_horner(c, z, -0.0013888888888887395), z, 0.041666666666666664);
    s = lanes_fma(s, z * r, r);
    c = lanes_horner(lanes_horner(c, z, -0.5), z, 1);
    const Bits quadrant = (Bits)shifted;
    const Truth even = lanes_same((Lanes)((quadrant & 1U) << 62U), lanes_of(0));
    *sine = (Lanes)((Bits)lanes_blend(even, s, c) ^ (quadrant << 62U & 0x8000000000000000U));
    *cosine =
        (Lanes)((Bits)lanes_blend(even, c, s) ^ ((quadrant + 1) << 62U & 0x8000000000000000U));
    const Truth huge = lanes_below(lanes_of(1e6), lanes_abs(x));
    if (__builtin_expect(truth_bits(huge) != 0, 0)) {
        *sine = lanes_blend(huge, library(op_sin, x, x), *sine);
        *cosine = lanes_blend(huge, library(op_cos, x, x), *cosine);
    }
}

// A column is shared by all lanes (spread 0), or is a stretch of the frame (spread 1).
LANES_INLINE double column_cell(const double *column, int spread, int row, int lane) {
    return spread ? column[row * LANE_WIDTH + lane] : column[row];
}

LANES_INLINE Lanes lanes_cell(const double *column, int spread, int count, Lanes row) {
    typedef int RowIndices __attribute__((vector_size(4 * LANE_WIDTH)));
    const Lanes inside = lanes_lower(lanes_higher(row, lanes_of(0)), lanes_of(count - 1));
    const RowIndices rows = __builtin_convertvector(inside, RowIndices);
    Lanes cells = inside;
#pragma GCC unroll 8
    for (int lane = 0; lane < LANE_WIDTH; lane++) {
        cells[lane] = column_cell(column, spread, rows[lane], lane);
    }
    return cells;
}

enum { ALL_LANES = (1U << LANE_WIDTH) - 1 };

// The lanes where x is from range[0] until range[1].
LANES_INLINE unsigned bits_within(Lanes x, const Lanes *range) {
#if defined(__AVX512F__) && !defined(__clang__)
    return __builtin_ia32_cmppd512_mask(x, range[1], 0x11, lanes_at_most(range[0], x), 4);
#else
    return truth_bits(lanes_at_most(range[0], x) & lanes_below(x, range[1]));
#endif
}

LANES_INLINE int all_within(Lanes x, const Lanes *range) {
    return bits_within(x, range) == ALL_LANES;
}

LANES_INLINE int all_same(Lanes x, const Lanes *other) {
    return truth_bits(lanes_same(x, *other)) == ALL_LANES;
}

enum { HINT_COUNT, HINT_FROM, HINT_UNTIL, HINT_SLOTS };

static __attribute__((noinline, unused)) void renew_hints(const double *column, int spread,
                                                          int count, const Lanes *x, Lanes *hint,
                                                          unsigned lanes) {
    int low = 0;
    double from = 0;
    double until = 0;
    for (; lanes != 0; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        // Neighbouring lanes often share an answer.
        if (spread || !((*x)[lane] >= from && (*x)[lane] < until)) {
            low = 0;
            for (int size = count + 1; size > 1; size -= size / 2) {
                low += column_cell(column, spread, low + size / 2 - 1, lane) <= (*x)[lane]
                           ? size / 2
                           : 0;
            }
            from = low > 0 ? column_cell(column, spread, low - 1, lane) : -__builtin_inf();
            until = low < count ? column_cell(column, spread, low, lane) : __builtin_inf();
        }
        hint[HINT_COUNT][lane] = low;
        hint[HINT_FROM][lane] = from;
        hint[HINT_UNTIL][lane] = until;
    }
}

// How many cells are <= x. The hint holds the last answer and the range over which it is right.
LANES_INLINE Lanes lanes_find(const double *column, int spread, int count, Lanes x, Lanes *hint) {
    const unsigned stale = bits_within(x, &hint[HINT_FROM]) ^ ALL_LANES;
    if (__builtin_expect(stale != 0, 0)) {
        const Lanes sought = x;
        renew_hints(column, spread, count, &sought, hint, stale);
    }
    return hint[HINT_COUNT];
}

#endif
