#include "verify/statistics.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const double QUANTILE_LEVELS[QUANTILE_COUNT] = {0.05, 0.25, 0.5, 0.75, 0.95};

enum {
    SAMPLE_ROWS = 32768,
    GRID_SAMPLE_ROWS = 8192, // enough for scales and typical runs; no quantile of a grid is shown
    DRAWN_ROWS = 16384,      // a map of 128 by 128
    CURVE_ROWS = 4096,       // of a longer design along one axis
    KEPT_BYTES = 24 << 20,
};

// Sums are taken about the first value, which keeps the spread of nearly equal numbers.
typedef struct Moments {
    double origin, sum, squares;
} Moments;

struct Accumulator {
    Arena *arena;
    Moments *axes, *measures;
    uint64_t sample_limit;
    uint64_t strata, next_sampled; // the sample takes one run from each of `sample_limit` strata
    uint64_t *drawn_counts;        // by extent
    bool thinned;
};

static uint64_t rows_that_fit(const Study *study, uint64_t wanted) {
    const size_t row_bytes = sizeof(Row) + sizeof(CheckResult) * (size_t)study->check_count +
                             sizeof(double) * (size_t)(study->axis_count + study->measure_count);
    const uint64_t fit = KEPT_BYTES / row_bytes + 1;
    return fit < wanted ? fit : wanted;
}

// Shrinks the longest extent until the grid has at most `limit` points.
static bool thin_grid(const Design *design, uint64_t limit, uint64_t *counts) {
    for (int e = 0; e < design->extent_count; e++) {
        counts[e] = design->extents[e].count;
    }
    for (bool thinned = false;; thinned = true) {
        uint64_t total = 1;
        int longest = 0;
        for (int e = 0; e < design->extent_count; e++) {
            total *= counts[e];
            if (counts[e] > counts[longest]) longest = e;
        }
        if (total <= limit) return thinned;
        counts[longest] -= 1 + counts[longest] / 256;
    }
}

static Region region_new(const Study *study, Arena *arena) {
    Region region = {.axes = ARENA_NEW(arena, Interval, study->axis_count)};
    for (int a = 0; a < study->axis_count; a++) {
        region.axes[a] = (Interval){INFINITY, -INFINITY};
    }
    return region;
}

static uint64_t scramble(uint64_t x) {
    x = (x ^ (x >> 30U)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27U)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31U);
}

// A fixed stride would keep step with the axes of a grid, so each stratum's run is drawn.
static void choose_next_sampled(Accumulator *accumulator, uint64_t runs) {
    const uint64_t first = accumulator->strata * runs / accumulator->sample_limit;
    const uint64_t end = ++accumulator->strata * runs / accumulator->sample_limit;
    accumulator->next_sampled = 1 + first + scramble(accumulator->strata) % (end - first);
}

static Accumulator *accumulator_new(const Design *design, Arena *arena) {
    const Study *study = design->study;
    Accumulator *accumulator = ARENA_NEW(arena, Accumulator, 1);
    accumulator->arena = arena;
    accumulator->axes = ARENA_NEW(arena, Moments, study->axis_count);
    accumulator->measures = ARENA_NEW(arena, Moments, study->measure_count);
    accumulator->sample_limit =
        rows_that_fit(study, design->sampled_count == 0 && study->case_count == 0 ? GRID_SAMPLE_ROWS
                                                                                  : SAMPLE_ROWS);
    if (accumulator->sample_limit > design->run_count) {
        accumulator->sample_limit = design->run_count;
    }
    choose_next_sampled(accumulator, design->run_count);
    accumulator->drawn_counts = ARENA_NEW(arena, uint64_t, design->extent_count);
    const bool is_long_curve = design->extent_count == 1 && design->run_count > DRAWN_ROWS &&
                               design->extents[0].kind == EXTENT_VALUES;
    accumulator->thinned =
        thin_grid(design, rows_that_fit(study, is_long_curve ? CURVE_ROWS : DRAWN_ROWS),
                  accumulator->drawn_counts);
    return accumulator;
}

static int by_run(const void *run, const void *row) {
    const uint64_t wanted = *(const uint64_t *)run, found = ((const Row *)row)->run;
    return (wanted > found) - (wanted < found);
}

const Row *kept_row(const KeptRows *kept, uint64_t run) {
    return bsearch(&run, kept->rows, kept->count, sizeof(Row), by_run);
}

Statistics *statistics_new(const Design *design, Arena *arena) {
    const Study *study = design->study;
    Statistics *statistics = ARENA_NEW(arena, Statistics, 1);
    statistics->design = design;
    statistics->axes = ARENA_NEW(arena, ColumnStatistics, study->axis_count);
    statistics->measures = ARENA_NEW(arena, ColumnStatistics, study->measure_count);
    statistics->checks = ARENA_NEW(arena, CheckStatistics, study->check_count);
    for (int c = 0; c < study->check_count; c++) {
        statistics->checks[c].failed = region_new(study, arena);
    }
    statistics->outcomes = ARENA_NEW(arena, Region, study->model->event_count + 1);
    for (int o = 0; o <= study->model->event_count; o++) {
        statistics->outcomes[o] = region_new(study, arena);
    }
    statistics->errors = region_new(study, arena);
    statistics->searches = ARENA_NEW(arena, SearchStatistics, design->searched_count);
    statistics->accumulator = accumulator_new(design, arena);
    statistics->sample.rows = ARENA_NEW(arena, Row, statistics->accumulator->sample_limit);
    statistics->drawn.rows =
        ARENA_NEW(arena, Row, design->run_count < DRAWN_ROWS ? design->run_count : DRAWN_ROWS);
    return statistics;
}

static void add_columns(ColumnStatistics *columns, Moments *moments, const double *values,
                        int count, uint64_t run) {
    for (int i = 0; i < count; i++) {
        const double value = values[i];
        ColumnStatistics *column = &columns[i];
        if (!isfinite(value)) continue;
        if (column->count++ == 0) {
            moments[i].origin = column->min = column->max = value;
            column->min_run = column->max_run = run;
        } else if (value < column->min) {
            column->min = value;
            column->min_run = run;
        } else if (value > column->max) {
            column->max = value;
            column->max_run = run;
        }
        const double offset = value - moments[i].origin;
        moments[i].sum += offset;
        moments[i].squares += offset * offset;
    }
}

static void add_to_region(Region *region, const Row *row, int axis_count) {
    if (region->count++ == 0) region->first_run = row->run;
    for (int a = 0; a < axis_count; a++) {
        const double value = row->parameters[a];
        if (value < region->axes[a].low) region->axes[a].low = value;
        if (value > region->axes[a].high) region->axes[a].high = value;
    }
}

static bool is_worse(const CheckResult *result, const CheckResult *than) {
    if (result->verdict != than->verdict) return result->verdict == VERDICT_FAIL;
    return result->margin < than->margin || (isnan(than->margin) && !isnan(result->margin));
}

static void add_check(CheckStatistics *check, const CheckResult *result, const Row *row,
                      int axis_count) {
    if (result->verdict == VERDICT_NONE) return;
    if (result->verdict == VERDICT_FAIL) add_to_region(&check->failed, row, axis_count);
    if (check->applied++ == 0 || is_worse(result, &check->worst)) {
        check->worst = *result;
        check->worst_run = row->run;
    }
}

static const char *skip_number(const char *text) {
    while ((*text >= '0' && *text <= '9') || *text == '.' || *text == '-' || *text == '+' ||
           (*text == 'e' && (text[1] == '-' || text[1] == '+'))) {
        text++;
    }
    return text;
}

static bool same_but_for_numbers(const char *a, const char *b) {
    for (;; a++, b++) {
        a = skip_number(a);
        b = skip_number(b);
        if (*a != *b || !*a) return *a == *b;
    }
}

static void add_note(Statistics *statistics, const Row *row) {
    for (int n = 0; n < statistics->note_count; n++) {
        if (same_but_for_numbers(statistics->notes[n].note, row->note)) {
            statistics->notes[n].count++;
            return;
        }
    }
    if (statistics->note_count == NOTE_LIMIT) return;
    statistics->notes[statistics->note_count++] = (NoteStatistics){
        .note = arena_string(statistics->accumulator->arena, row->note, strlen(row->note)),
        .count = 1,
        .first_run = row->run,
    };
}

static void add_search(SearchStatistics *search, const SearchResult *result) {
    search->by_verdict[result->verdict]++;
    search->several += result->seen > 1;
    search->runs += result->runs;
    if (result->scanned > search->scanned) search->scanned = result->scanned;
    search->widest_bracket = fmax(search->widest_bracket, fabs(result->high - result->low));
}

// A thinned grid keeps evenly spread places, and the first samples, which are spread already.
static bool is_drawn(const Design *design, const uint64_t *counts, uint64_t run) {
    for (int e = design->extent_count - 1; e >= 0; e--) {
        const uint64_t last = design->extents[e].count - 1;
        const uint64_t kept_last = counts[e] - 1;
        if (kept_last == last) continue;
        const uint64_t place = design_place(design, run, e);
        if (design->extents[e].kind == EXTENT_SAMPLES || kept_last == 0) {
            if (place > kept_last) return false;
        } else if ((place * kept_last + last - 1) / last * last / kept_last != place) {
            return false;
        }
    }
    return true;
}

static void keep(Statistics *statistics, const Row *row) {
    Accumulator *accumulator = statistics->accumulator;
    const Design *design = statistics->design;
    const bool sampled = row->run == accumulator->next_sampled;
    const bool drawn =
        !accumulator->thinned || is_drawn(design, accumulator->drawn_counts, row->run);
    if (!sampled && !drawn) return;
    const Row *copy = row_copy(design->study, row, accumulator->arena);
    if (drawn) statistics->drawn.rows[statistics->drawn.count++] = *copy;
    if (sampled) {
        statistics->sample.rows[statistics->sample.count++] = *copy;
        choose_next_sampled(accumulator, design->run_count);
    }
}

void statistics_add(Statistics *statistics, const Row *row) {
    const Study *study = statistics->design->study;
    Accumulator *accumulator = statistics->accumulator;
    statistics->runs++;
    statistics->by_status[row->status]++;
    statistics->steps += row->steps;
    statistics->stiff_steps += row->stiff_steps;
    add_columns(statistics->axes, accumulator->axes, row->parameters, study->axis_count, row->run);
    add_columns(statistics->measures, accumulator->measures, row->measures, study->measure_count,
                row->run);
    for (int c = 0; c < study->check_count; c++) {
        add_check(&statistics->checks[c], &row->checks[c], row, study->axis_count);
    }
    if (row->solved) add_to_region(&statistics->outcomes[row->outcome + 1], row, study->axis_count);
    if (row->status == STATUS_ERROR) {
        add_to_region(&statistics->errors, row, study->axis_count);
        add_note(statistics, row);
    }
    for (int s = 0; row->searches && s < statistics->design->searched_count; s++) {
        add_search(&statistics->searches[s], &row->searches[s]);
    }
    keep(statistics, row);
}

// Linear between neighbouring ranks, as NumPy's default. Each selection leaves what is smaller
// before its place, so the next need only look at the rest.
static void find_quantiles(double *values, size_t count, double *quantiles) {
    size_t done = 0;
    for (int q = 0; q < QUANTILE_COUNT; q++) {
        const double rank = QUANTILE_LEVELS[q] * (double)(count - 1);
        const size_t below = (size_t)rank;
        const double low = gsl_stats_select(values + done, 1, count - done, below - done);
        const double high =
            below + 1 < count ? gsl_stats_min(values + below + 1, 1, count - below - 1) : low;
        quantiles[q] = low + (rank - (double)below) * (high - low);
        done = below;
    }
}

static void finish_column(ColumnStatistics *column, const Moments *moments, double *sample,
                          size_t sample_count) {
    const double count = (double)column->count;
    const double offset = moments->sum / count;
    column->mean = moments->origin + offset;
    column->deviation = NAN;
    if (column->count == 0) column->min = column->max = NAN;
    if (column->count > 1) {
        const double squares = moments->squares - moments->sum * offset;
        column->deviation = squares < 0 ? 0 : sqrt(squares / (count - 1));
    }
    for (int q = 0; q < QUANTILE_COUNT; q++) {
        column->quantiles[q] = NAN;
    }
    if (sample_count > 0) find_quantiles(sample, sample_count, column->quantiles);
}

static size_t gather(const KeptRows *kept, bool axis, int index, double *values) {
    size_t count = 0;
    for (size_t r = 0; r < kept->count; r++) {
        const double value = (axis ? kept->rows[r].parameters : kept->rows[r].measures)[index];
        if (isfinite(value)) values[count++] = value;
    }
    return count;
}

Interval wilson_interval(double share, uint64_t trials) {
    const double z = 1.959963984540054;
    const double weight = z * z / (double)trials;
    const double centre = (share + weight / 2) / (1 + weight);
    const double half = sqrt(weight * (share * (1 - share) + weight / 4)) / (1 + weight);
    return (Interval){share == 0 ? 0 : centre - half, share == 1 ? 1 : centre + half};
}

Interval share_interval(const Statistics *statistics, double share, uint64_t runs) {
    if (statistics->draws == 0) return (Interval){share, share};
    return wilson_interval(share, runs < statistics->draws ? runs : statistics->draws);
}

void statistics_finish(Statistics *statistics, int threads) {
    const Design *design = statistics->design;
    const Study *study = design->study;
    const Accumulator *accumulator = statistics->accumulator;
    // For a few runs, starting a thread takes longer than the whole study.
#pragma omp parallel for schedule(dynamic) default(none) shared(statistics, study, accumulator)    \
    num_threads(threads > 1 && statistics->sample.count >= 1000 ? threads : 1)
    for (int v = 0; v < study->axis_count + study->measure_count; v++) {
        const bool axis = v < study->axis_count;
        const int i = axis ? v : v - study->axis_count;
        double *values = heap_resize(NULL, statistics->sample.count + 1, sizeof(double));
        finish_column(&(axis ? statistics->axes : statistics->measures)[i],
                      &(axis ? accumulator->axes : accumulator->measures)[i], values,
                      gather(&statistics->sample, axis, i, values));
        free(values);
    }
    const double share = (double)statistics->by_status[STATUS_PASS] / (double)statistics->runs;
    statistics->pass_share = share;
    // Runs that share a draw, across a grid or in Saltelli's layout, are not independent.
    statistics->draws = design->sampled_count > 0 ? study->samples : 0;
    statistics->pass_interval = share_interval(statistics, share, statistics->runs);
}
