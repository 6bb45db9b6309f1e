// The frequencies are stepped through by a share of the distance to the nearest pole or zero, so
// the steps shrink into each resonance, however sharp it is.
#include "linear/response.h"

#include "expr/evaluate.h"

#include <math.h>

static const double STEP_SHARE = 0.2;
// The least step, as a share of the frequency. Only an undamped root forces it.
static const double LEAST_STEP = 1e-13;
// The steps cover this factor on either side of all roots. Beyond, the response is its asymptote,
// and one more point stands that much further out.
static const double BEYOND_ROOTS = 1e3, FAR_OUT = 1e60;
// A logarithm this near to a level is on neither side of it.
static const double LEVEL_NOISE = 1e-12;
enum { POLISHING_STEPS = 3 };
// The share of a frequency by which polishing may move it.
static const double POLISHING_REACH = 1e-3;

typedef double complex (*LogCurve)(const Transfer *transfer, double w);
typedef enum Aspect { ASPECT_GAIN, ASPECT_PHASE } Aspect;

static double part_of(double complex value, Aspect aspect) {
    return aspect == ASPECT_GAIN ? creal(value) : cimag(value);
}

// Where a part of the curve passes a level, between two frequencies at which it is on either side.
static double bisect(const Transfer *transfer, LogCurve curve, Aspect aspect, double level,
                     double low, double high) {
    const bool starts_above = part_of(curve(transfer, low), aspect) > level;
    for (;;) {
        const double middle = high > 2 * low ? sqrt(low) * sqrt(high) : low + (high - low) / 2;
        if (middle <= low || middle >= high) return low;
        *((part_of(curve(transfer, middle), aspect) > level) == starts_above ? &low : &high) =
            middle;
    }
}

static void add_point(Arena *arena, Response *response, double w) {
    const double complex log = transfer_rough_log(response->transfer, w);
    if (isfinite(creal(log)))
        *ARENA_PUSH(arena, response->points, response->count) = (ResponsePoint){w, log};
}

static bool holds_undamped_root(double low, double high) {
    return high - low <= 4 * LEAST_STEP * high;
}

// Adds the points at which the gain or the phase turns back.
static void add_turns(Arena *arena, Response *response, double low, double high,
                      const double complex *slopes) {
    double turns[2] = {0};
    for (Aspect aspect = ASPECT_GAIN; aspect <= ASPECT_PHASE; aspect++) {
        if (!(part_of(slopes[0], aspect) * part_of(slopes[1], aspect) < 0)) continue;
        // Without damping the phase is flat, and its slope is rounding.
        const double swing = fabs(part_of(slopes[0] - slopes[1], aspect)) * (high - low);
        if (swing > LEVEL_NOISE)
            turns[aspect] = bisect(response->transfer, transfer_slope, aspect, 0, low, high);
    }
    if (fmin(turns[0], turns[1]) > 0) add_point(arena, response, fmin(turns[0], turns[1]));
    if (fmax(turns[0], turns[1]) > 0) add_point(arena, response, fmax(turns[0], turns[1]));
}

const Response *response_new(Arena *arena, const Transfer *transfer) {
    Response *response = ARENA_NEW(arena, Response, 1);
    response->transfer = transfer;
    if (transfer->is_zero) return response;
    const FrequencyRange range = transfer_range(transfer, BEYOND_ROOTS);
    const double last = range.high;
    double w = range.low;
    add_point(arena, response, w / FAR_OUT);
    add_point(arena, response, w);
    double complex slopes[2] = {transfer_slope(transfer, w)};
    while (w < last) {
        const double step = STEP_SHARE * transfer_clearance(transfer, w);
        const double next = fmin(w + fmin(fmax(step, LEAST_STEP * w), w), last);
        slopes[1] = transfer_slope(transfer, next);
        if (!holds_undamped_root(w, next)) add_turns(arena, response, w, next, slopes);
        add_point(arena, response, w = next);
        slopes[0] = slopes[1];
    }
    if (transfer->period == 0) add_point(arena, response, w * FAR_OUT);
    return response;
}

// Newton's method on the accurate response, from a crossing of the rough one.
static double polish(const Transfer *transfer, Aspect aspect, double level, double w) {
    double miss = part_of(transfer_log(transfer, w), aspect) - level;
    for (int i = 0; i < POLISHING_STEPS; i++) {
        const double next = w - miss / part_of(transfer_slope(transfer, w), aspect);
        if (!(fabs(next - w) <= POLISHING_REACH * w)) break;
        const double next_miss = part_of(transfer_log(transfer, next), aspect) - level;
        if (!(fabs(next_miss) < fabs(miss))) break;
        w = next;
        miss = next_miss;
    }
    return w;
}

// The next frequency after the point `*from` at which the level is crossed, or 0. Moves `*from` on.
static double next_crossing(const Response *response, Aspect aspect, double level, int *from) {
    const ResponsePoint *points = response->points;
    for (int i = *from, side = -1; i < response->count; i++) {
        const double excess = part_of(points[i].log, aspect) - level;
        if (fabs(excess) <= LEVEL_NOISE) continue;
        const int before = side;
        side = i;
        if (before < 0 || (excess > 0) == (part_of(points[before].log, aspect) > level)) continue;
        *from = i;
        return bisect(response->transfer, transfer_rough_log, aspect, level, points[before].w,
                      points[i].w);
    }
    return 0;
}

double response_peak_gain(const Response *response) {
    const Transfer *transfer = response->transfer;
    if (response->count == 0) return 0;
    if (transfer->power_at_origin < 0) return INFINITY;
    for (int i = 0; i < transfer->root_count; i++) {
        if (transfer->roots[i].power < 0 && transfer->roots[i].is_undamped) return INFINITY;
    }
    const ResponsePoint *best = response->points;
    for (int i = 1; i < response->count; i++) {
        if (creal(response->points[i].log) > creal(best->log)) best = &response->points[i];
    }
    return exp(creal(transfer_log(transfer, best->w)));
}

double response_bandwidth(const Response *response) {
    const double level = creal(transfer_log(response->transfer, 0)) - M_LN2 / 2;
    const double w = isfinite(level) ? next_crossing(response, ASPECT_GAIN, level, &(int){0}) : 0;
    return w > 0 ? polish(response->transfer, ASPECT_GAIN, level, w) : missing_value();
}

static double angle_from_minus_one(double complex log) {
    return remainder(cimag(log) + M_PI, 2 * M_PI);
}

Feature response_phase_margin(const Response *response) {
    const Transfer *transfer = response->transfer;
    Feature best = {INFINITY, 0};
    int from = 0;
    for (double w; (w = next_crossing(response, ASPECT_GAIN, 0, &from)) > 0;) {
        const double margin = angle_from_minus_one(transfer_rough_log(transfer, w));
        // Of two that are equally near, the one on the side of instability.
        if (fabs(margin) < fabs(best.value) + (margin < 0 ? LEVEL_NOISE : -LEVEL_NOISE))
            best = (Feature){margin, w};
    }
    if (best.w == 0) return (Feature){missing_value(), missing_value()};
    const double w = polish(transfer, ASPECT_GAIN, 0, best.w);
    return (Feature){angle_from_minus_one(transfer_log(transfer, w)), w};
}

// `best` holds the logarithm of the gain at the nearest crossing so far.
static void offer_crossing(const Transfer *transfer, double w, Feature *best) {
    if (transfer_clearance(transfer, w) <= 4 * LEAST_STEP * w) return; // where the phase jumps
    const double log_gain = creal(transfer_rough_log(transfer, w));
    if (fabs(log_gain) < fabs(best->value)) *best = (Feature){log_gain, w};
}

static void offer_if_negative(const Transfer *transfer, double w, Feature *best) {
    if (fabs(angle_from_minus_one(transfer_rough_log(transfer, w))) <= LEVEL_NOISE)
        offer_crossing(transfer, w, best);
}

Feature response_gain_margin(const Response *response) {
    const Transfer *transfer = response->transfer;
    Feature best = {INFINITY, 0};
    double least = 0;
    double greatest = 0;
    for (int i = 0; i < response->count; i++) {
        least = fmin(least, cimag(response->points[i].log));
        greatest = fmax(greatest, cimag(response->points[i].log));
    }
    for (long turn = lround(least / (2 * M_PI)); turn < lround(greatest / (2 * M_PI)); turn++) {
        const double level = (double)(2 * turn + 1) * M_PI;
        int from = 0;
        for (double w; (w = next_crossing(response, ASPECT_PHASE, level, &from)) > 0;)
            offer_crossing(transfer, w, &best);
    }
    if (best.w > 0) {
        const double complex log = transfer_rough_log(transfer, best.w);
        best.w = polish(transfer, ASPECT_PHASE, cimag(log) - angle_from_minus_one(log), best.w);
    }
    // The loop may also be negative at either end of the frequencies, or all along a stretch.
    if (response->count > 0) {
        const double last = response->points[response->count - 1].w;
        offer_if_negative(transfer, 0, &best);
        if (transfer->period > 0 || transfer->d != 0) offer_if_negative(transfer, last, &best);
        const Feature at_unit_gain = response_phase_margin(response);
        if (!isnan(at_unit_gain.w)) offer_if_negative(transfer, at_unit_gain.w, &best);
    }
    if (isinf(best.value)) return (Feature){missing_value(), missing_value()};
    return (Feature){exp(-creal(transfer_log(transfer, best.w))), best.w};
}
