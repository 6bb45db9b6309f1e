// The loop of mass_loop.h.
#include "kernel/lanes/vector.h"
#include "mass/mass_loop.h"

// Each lane exchanges the pivot's row with that of the entry `below`, if that entry is the larger.
// Gives 1 where it did.
static Lanes exchange_if_larger(const MassLoop *loop, Lanes *entries, int k, int below) {
    const Mask larger =
        (Mask)(lanes_abs(entries[loop->pattern.diagonal[k]]) < lanes_abs(entries[below]));
    for (int e = loop->pattern.diagonal[k]; mask_bits(larger) && e < loop->pattern.start[k + 1];
         e++, below++) {
        while (loop->pattern.column[below] != loop->pattern.column[e]) {
            below++;
        }
        const Lanes own = entries[e];
        entries[e] = lanes_choose(larger, entries[below], own);
        entries[below] = lanes_choose(larger, own, entries[below]);
    }
    return lanes_choose(larger, lanes_of(1), lanes_of(0));
}

// Zero, if elimination has left nothing of `before` but rounding.
LANES_INLINE Lanes checked_pivot(const MassLoop *loop, Lanes pivot, Lanes before) {
    const Lanes noise = LOST_PIVOT * before;
    if (loop->definite) return lanes_higher(lanes_of(0), pivot - noise);
    return lanes_choose((Mask)(lanes_abs(pivot) <= lanes_abs(noise)), lanes_of(0), pivot);
}

// Takes a multiple of the entries from `e` to `end` off those of their columns, from `target` on.
LANES_INLINE void subtract(const int *column, Lanes *entries, Lanes multiple, long e, long end,
                           long target) {
    // In a full block, or the full end of a sparse one, the columns are the same.
    if (e < end && column[target] == column[e] && column[target + end - 1 - e] == column[end - 1] &&
        column[end - 1] - column[e] == end - 1 - e) {
        const Lanes *from = entries + e;
        Lanes *to = entries + target;
#pragma GCC unroll 4
        for (long i = 0; i < end - e; i++) {
            to[i] = lanes_fnma(multiple, from[i], to[i]);
        }
        return;
    }
    for (; e < end; e++, target++) {
        while (column[target] != column[e]) {
            target++;
        }
        entries[target] = lanes_fnma(multiple, entries[e], entries[target]);
    }
}

MassFactoriser factorise_mass PER_TARGET(factorise_mass);
void factorise_mass(const void *plan, double *slots) {
    const MassLoop loop = *(const MassLoop *)plan;
    Lanes *entries = (Lanes *)slots;
    Lanes *before = entries + loop.pattern.start[loop.pattern.size];
    Lanes *exchanged = before + loop.pattern.size;
    for (int k = 0; k < loop.pattern.size; k++) {
        before[k] = entries[loop.pattern.diagonal[k]];
    }
    for (int k = 0; k < loop.pattern.size; k++) {
        const int first = loop.pattern.diagonal[k] + 1;
        const int end = loop.pattern.start[k + 1];
        for (int e = first; loop.exchanges && e < end; e++) {
            exchanged[loop.mirror[e]] = exchange_if_larger(&loop, entries, k, loop.mirror[e]);
        }
        const Lanes inverse = entries[first - 1] =
            1.0 / checked_pivot(&loop, entries[first - 1], before[k]);
        for (int e = first; e < end; e++) {
            const int below = loop.mirror[e];
            const Lanes multiple = entries[below] = entries[loop.symmetric ? e : below] * inverse;
            subtract(loop.pattern.column, entries, multiple, loop.symmetric ? e : first, end,
                     loop.symmetric ? loop.pattern.diagonal[loop.pattern.column[e]] : below + 1);
        }
    }
}
