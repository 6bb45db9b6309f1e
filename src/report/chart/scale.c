#include "report/chart/scale.h"

#include "report/page/number_text.h"

#include <math.h>

// Beyond these, differences and margins would overflow or vanish.
static const double LARGEST = 1e300, SMALLEST = 1e-290;

bool scale_can_show(const Scale *scale, double value) {
    return fabs(value) <= LARGEST && (!scale->logarithmic || value >= SMALLEST);
}

void scale_include(Scale *scale, double value) {
    if (!scale_can_show(scale, value)) return;
    if (!scale->has_range || value < scale->low) scale->low = value;
    if (!scale->has_range || value > scale->high) scale->high = value;
    scale->has_range = true;
}

void scale_pad(Scale *scale, double share) {
    if (scale->names) {
        scale->low = -0.5;
        scale->high = (double)scale->name_count - 0.5;
        return;
    }
    if (!scale->has_range) scale->low = scale->high = scale->logarithmic ? 1 : 0;
    const double size = fmax(fabs(scale->low), fabs(scale->high));
    const bool is_point = scale->high - scale->low <= 1e-12 * size + SMALLEST;
    if (scale->logarithmic) {
        const double decades = log10(scale->high) - log10(scale->low);
        const double factor = is_point ? 3 : pow(10, fmin(share * decades, 5));
        scale->low /= factor;
        scale->high *= factor;
        return;
    }
    double margin = share * (scale->high - scale->low);
    if (is_point) margin = size > SMALLEST ? size / 10 : 1;
    if (!scale->whole || scale->low != 0) scale->low -= margin;
    scale->high += margin;
}

double scale_share(const Scale *scale, double value) {
    if (!scale->logarithmic) return (value - scale->low) / (scale->high - scale->low);
    // Differences of large logarithms would lose a narrow range, and quotients overflow on a wide
    // one.
    if (scale->high < 1e100 * scale->low) {
        return log(value / scale->low) / log(scale->high / scale->low);
    }
    const double low = log(scale->low);
    return (log(value) - low) / (log(scale->high) - low);
}

double scale_value(const Scale *scale, double share) {
    if (!scale->logarithmic) return scale->low + share * (scale->high - scale->low);
    return exp((1 - share) * log(scale->low) + share * log(scale->high));
}

double round_step(double least) {
    const double power = pow(10, floor(log10(least)));
    const double mantissa = least / power * (1 - 1e-9);
    if (mantissa <= 1) return power;
    if (mantissa <= 2) return 2 * power;
    return mantissa <= 5 ? 5 * power : 10 * power;
}

static void add_tick(Ticks *ticks, double value, const char *label, Arena *arena) {
    *ARENA_PUSH(arena, ticks->items, ticks->count) = (Tick){value, label};
}

// One style for a whole axis: 0.5, 1.0, 1.5 or 5e-7, 1e-6, 1.5e-6.
static const char *linear_label(double value, double step, double size, Arena *arena) {
    if (value == 0) return "0";
    const int decimals = (int)fmax(0, -floor(log10(step) + 1e-9));
    if (size >= 1e-3 && size < 1e6) return arena_printf(arena, "%.*f", decimals, value);
    const int exponent = (int)floor(log10(fabs(value)) + 1e-13);
    return arena_printf(arena, "%se%d", figure(arena, value / pow(10, exponent), 14), exponent);
}

static Ticks linear_ticks(const Scale *scale, int most, Arena *arena) {
    const double size = fmax(fabs(scale->low), fabs(scale->high));
    double step = round_step((scale->high - scale->low) / most);
    while (floor(scale->high / step + 1e-9) - ceil(scale->low / step - 1e-9) < 1) {
        step = round_step(step / 3);
    }
    if (scale->whole) step = fmax(step, 1);
    if (scale->in_degrees && scale->high - scale->low >= 90)
        step = 45 * exp2(fmax(0, ceil(log2((scale->high - scale->low) / most / 45))));
    const double first = ceil(scale->low / step - 1e-9);
    const int count = (int)(floor(scale->high / step + 1e-9) - first) + 1;
    Ticks ticks = {0};
    for (int i = 0; i < count; i++) {
        const double value = (first + i) * step;
        add_tick(&ticks, value, linear_label(value, step, size, arena), arena);
    }
    return ticks;
}

static Ticks logarithmic_ticks(const Scale *scale, int most, Arena *arena) {
    static const double MANTISSAS[] = {1, 2, 5};
    const double low = log10(scale->low), high = log10(scale->high);
    const int per_decade = 3 * (high - low) <= most + 1 ? 3 : 1;
    const int stride = (int)fmax(1, round_step((high - low) / most));
    Ticks ticks = {0};
    for (int decade = (int)floor(low); decade <= (int)ceil(high); decade++) {
        for (int i = 0; i < per_decade && decade % stride == 0; i++) {
            const double value = MANTISSAS[i] * pow(10, decade);
            if (value < scale->low * (1 - 1e-9) || value > scale->high * (1 + 1e-9)) continue;
            const char *label = (low > -4 && high < 6.5) || decade == 0
                                    ? arena_printf(arena, "%.7g", value)
                                    : arena_printf(arena, "%ge%d", MANTISSAS[i], decade);
            add_tick(&ticks, value, label, arena);
        }
    }
    if (ticks.count >= 2) return ticks;
    return high - low < 1 ? linear_ticks(scale, most, arena)
                          : logarithmic_ticks(scale, most + 1, arena);
}

Ticks scale_ticks(const Scale *scale, int most, Arena *arena) {
    if (most < 1) most = 1;
    if (scale->names) {
        Ticks ticks = {0};
        const size_t stride = (scale->name_count + (size_t)most - 1) / (size_t)most;
        for (size_t i = 0; i < scale->name_count; i += stride) {
            add_tick(&ticks, (double)i, scale->names[i], arena);
        }
        return ticks;
    }
    return scale->logarithmic ? logarithmic_ticks(scale, most, arena)
                              : linear_ticks(scale, most, arena);
}
