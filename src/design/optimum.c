// The least value over several axes: a scan, then populations from the best few points that lie
// apart, side by side. Those that may be the best are then refined.
#include "design/population.h"

#include <math.h>

// The scan has points that are spread evenly and, if a range is wide, points spread over its
// decades.
enum {
    EVEN_PER_AXIS = 256,
    DEEP_PER_AXIS = 128,
    STARTS_OF_A_KIND = 4,
    STARTS = 2 * STARTS_OF_A_KIND
};
enum { ROUNDS_PER_AXIS = 1500 };
static const double SAME_VALLEY = 2e-2; // of the ranges
// So many times the spread of its scores may a population still gain.
static const double HOPE = 30;
static const double ARRIVED = 1000;
static const double SAME_SCORE = 1e-7;
static const double CRAMPED = 0.05; // the share of the scan that is allowed

typedef struct Contest {
    Population populations[STARTS];
    int count, even_count, rounds;
    // The `where` leaves so little room that a population shrinks on reaching it, anywhere. Its
    // score then says nothing of where it will end.
    bool is_cramped;
} Contest;

// Halton's sequence.
static double scan_share(int point, int axis) {
    static const int PRIMES[SEARCH_AXIS_LIMIT] = {2,  3,  5,  7,  11, 13, 17, 19,
                                                  23, 29, 31, 37, 41, 43, 47, 53};
    double sum = 0;
    double weight = 1;
    for (int rest = point + 1; rest > 0; rest /= PRIMES[axis]) {
        weight /= PRIMES[axis];
        sum += weight * (rest % PRIMES[axis]);
    }
    return sum;
}

static int scan_size(const Trial *probe) {
    bool is_wide = false;
    for (int k = 0; k < probe->dimension; k++)
        is_wide |= range_is_wide(probe->ranges[k]);
    return (EVEN_PER_AXIS + is_wide * DEEP_PER_AXIS) * probe->dimension;
}

static int room(const Trial *probe) {
    return (int)fmax(scan_size(probe), STARTS * population_room(probe->dimension));
}

// How many decades matter below a range's top is not known if it reaches zero, so points differ.
static Spacing scan_spacing(const Trial *probe, int point, int axis) {
    static const Sampler RANDOM = {.kind = SAMPLING_RANDOM, .seed = 1};
    const Spacing range = probe->ranges[axis];
    if (point < EVEN_PER_AXIS * probe->dimension || !range_is_wide(range)) return range;
    const double depth =
        range.a * range.b > 0 ? 1 : fmin(1.5 * sampler_draw(&RANDOM, (uint32_t)point, axis), 1);
    return spacing_of_depth(range.a, range.b, depth);
}

static void scan(Trial *probe) {
    probe->count = scan_size(probe);
    for (int i = 0; i < probe->count * probe->dimension; i++) {
        const int point = i / probe->dimension;
        const int axis = i % probe->dimension;
        probe->points[i] = spacing_value(scan_spacing(probe, point, axis), scan_share(point, axis));
    }
}

static double distance(const Spacing *spacings, const double *a, const double *b, int dimension) {
    double largest = 0;
    for (int k = 0; k < dimension; k++) {
        largest = fmax(largest,
                       fabs(spacing_share(spacings[k], a[k]) - spacing_share(spacings[k], b[k])));
    }
    return largest;
}

// From the points `first` up to `end`. All but the best of them must have a score below `rival`.
static void choose_starts(Trial *probe, Contest *contest, int first, int end, double rival) {
    const int n = probe->dimension;
    for (int chosen = 0; chosen < STARTS_OF_A_KIND; chosen++) {
        const int best = least_score(probe, first, end);
        if (best < 0 || (chosen > 0 && probe->scores[best] >= rival)) return;
        ScoredPoint start = {.score = probe->scores[best]};
        Spacing spacings[SEARCH_AXIS_LIMIT] = {0};
        for (int k = 0; k < n; k++) {
            start.at[k] = probe->points[best * n + k];
            spacings[k] = scan_spacing(probe, best, k);
        }
        population_start(&contest->populations[contest->count], probe, &start, spacings,
                         contest->count);
        contest->count++;
        for (int i = first; i < end; i++) {
            if (distance(spacings, start.at, &probe->points[i * n], n) < (n == 2 ? 0.1 : 0.2))
                probe->scores[i] = NAN;
        }
    }
}

static void open_contest(Trial *probe, Contest *contest) {
    const int even = EVEN_PER_AXIS * probe->dimension;
    int allowed = 0;
    for (int i = 0; i < even; i++)
        allowed += score_is_allowed(probe, probe->scores[i]);
    contest->is_cramped = probe->has_limit && allowed < CRAMPED * even;
    choose_starts(probe, contest, 0, even, INFINITY);
    contest->even_count = contest->count;
    const double rival =
        contest->count > 1 && !contest->is_cramped ? contest->populations[1].best.score : INFINITY;
    choose_starts(probe, contest, even, probe->count, rival);
}

static const Population *leader(const Contest *contest) {
    const Population *best = contest->populations;
    for (const Population *p = best; p < contest->populations + contest->count; p++) {
        if (p->best.score < best->best.score) best = p;
    }
    return best;
}

// Whether a better population lies in the same valley.
static bool is_follower(const Trial *probe, const Contest *contest, const Population *own) {
    for (const Population *p = contest->populations; p < contest->populations + contest->count;
         p++) {
        const bool is_better =
            p->best.score < own->best.score || (p->best.score == own->best.score && p < own);
        if (is_better &&
            distance(probe->ranges, p->best.at, own->best.at, probe->dimension) <= SAME_VALLEY)
            return true;
    }
    return false;
}

static void choose_contenders(const Trial *probe, Contest *contest) {
    for (int s = 0; s < contest->count; s++) {
        if (contest->populations[s].stage == POPULATION_ROUGH) return;
    }
    const Population *best = leader(contest);
    for (int s = 0; s < contest->count; s++) {
        Population *own = &contest->populations[s];
        const bool contends =
            (contest->is_cramped || own->best.score - HOPE * own->spread <= best->best.score) &&
            !is_follower(probe, contest, own);
        if (own->stage == POPULATION_RESTING || own->stage == POPULATION_FINE)
            own->stage = own == best || contends ? POPULATION_FINE : POPULATION_RESTING;
    }
}

static void count_valleys(Trial *probe, const Contest *contest) {
    const Population *best = leader(contest);
    for (int s = 0; s < contest->count; s++) {
        const Population *own = &contest->populations[s];
        const double gap = own->best.score - best->best.score;
        const bool is_settled = own->stage == POPULATION_SETTLED;
        // One that rests may only have been on its way, most of all along a limit or up the
        // decades.
        const bool has_arrived = is_settled || (!probe->has_limit && s < contest->even_count &&
                                                gap > ARRIVED * own->spread);
        if (!has_arrived || own->is_lost || !score_is_allowed(probe, own->best.score) ||
            is_follower(probe, contest, own))
            continue;
        probe->seen++;
        probe->tied += own != best && is_settled &&
                       gap <= SAME_SCORE * fabs(best->best.score) + HOPE * own->spread;
    }
}

static void conclude(Trial *probe, const Contest *contest) {
    const Population *best = leader(contest);
    const bool has_settled = best->stage == POPULATION_SETTLED && !best->is_lost;
    probe->verdict = has_settled ? SEARCH_FOUND : SEARCH_UNSETTLED;
    if (!score_is_allowed(probe, best->best.score)) probe->verdict = SEARCH_NEVER;
    count_valleys(probe, contest);
    for (int k = 0; k < probe->dimension; k++) {
        const Spacing range = probe->ranges[k];
        const double value = best->best.at[k];
        const double share = spacing_share(best->spacings[k], value);
        const double deviation = evolution_deviation(&best->evolution, k);
        probe->found[k] = value;
        probe->low[k] = spacing_value(best->spacings[k], share - deviation);
        probe->high[k] = spacing_value(best->spacings[k], share + deviation);
        probe->at_end[k] = best->at_end[k];
        // Even this small a move might break a limit.
        if (!best->at_end[k] || probe->has_limit) continue;
        probe->found[k] = fabs(value - range.a) < fabs(value - range.b) ? range.a : range.b;
    }
}

static bool advance(Trial *probe) {
    Contest *contest = probe->state;
    if (contest->rounds++ > 0) {
        for (int s = 0, first = 0; s < contest->count; s++)
            first = population_learn(&contest->populations[s], probe, first);
        choose_contenders(probe, contest);
    } else if (scan_is_featureless(probe)) {
        return false;
    } else {
        open_contest(probe, contest);
    }
    probe->count = 0;
    for (int s = 0; s < contest->count; s++)
        population_propose(&contest->populations[s], probe);
    if (probe->count > 0 && contest->rounds < ROUNDS_PER_AXIS * probe->dimension) return true;
    conclude(probe, contest);
    return false;
}

static double value_of(const Trial *probe, int axis, double coordinate) {
    (void)probe;
    (void)axis;
    return coordinate;
}

const Strategy OPTIMUM_STRATEGY = {room, sizeof(Contest), scan, advance, value_of};
