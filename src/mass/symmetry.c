#include "mass/mass.h"

#include "expr/evaluate.h"
#include "expr/walk.h"

#include <math.h>

enum { MOST_RETREATS = 10000 };

typedef struct SampledEntry {
    Partials mass;
    double *values; // by entry
    int *start;     // by row: its first entry; one more at the end
} SampledEntry;

static SampledEntry sample(const Graph *graph, Arena *arena, Partials mass, int size) {
    const SampledEntry matrix = {mass, ARENA_NEW(arena, double, mass.count),
                                 ARENA_NEW(arena, int, size + 1)};
    ExprId *entries = ARENA_NEW(arena, ExprId, mass.count);
    for (int e = 0; e < mass.count; e++) {
        entries[e] = mass.entries[e].value;
        matrix.start[mass.entries[e].root + 1]++;
    }
    for (int row = 0; row < size; row++) {
        matrix.start[row + 1] += matrix.start[row];
    }
    const ExprList nodes = expr_reachable(graph, arena, entries, mass.count, 0);
    int leaves = 0;
    for (int i = 0; i < nodes.count; i++) {
        const int index = graph->nodes[nodes.ids[i]].index;
        leaves = index >= leaves ? index + 1 : leaves;
    }
    const double *point = arbitrary_values(arena, leaves + 1);
    const Leaves at = {point + 1, point, 0.7, point, point, point, point, point};
    evaluator_run(evaluator_new(graph, arena, entries, mass.count), &at, matrix.values);
    return matrix;
}

static bool holds(const SampledEntry *matrix, int row, int column, double value) {
    const Partial *entry = partials_find(matrix->mass, row, column);
    return entry &&
           fabs(matrix->values[entry - matrix->mass.entries] - value) <= 1e-12 * fabs(value);
}

bool *symmetric_rows(const Graph *graph, Arena *arena, Partials mass, int size) {
    const SampledEntry matrix = sample(graph, arena, mass, size);
    bool *symmetric = ARENA_NEW(arena, bool, size);
    for (int row = 0; row < size; row++) {
        symmetric[row] = true;
        for (int e = matrix.start[row]; e < matrix.start[row + 1] && symmetric[row]; e++) {
            const Partial *across = partials_find(mass, mass.entries[e].index, row);
            symmetric[row] = (across && across->value == mass.entries[e].value) ||
                             holds(&matrix, mass.entries[e].index, row, matrix.values[e]);
        }
    }
    return symmetric;
}

typedef struct PlaceSearch {
    SampledEntry matrix;
    int *places;  // by row
    int *tried;   // by row: how many places
    int *holders; // by place: one more than its row
    int *users;   // by column: the rows placed so far that have an entry there
} PlaceSearch;

static bool fits(const PlaceSearch *search, int row, int place) {
    const SampledEntry *matrix = &search->matrix;
    int mirrored = 0;
    for (int e = matrix->start[row]; e < matrix->start[row + 1]; e++) {
        const int other = search->holders[matrix->mass.entries[e].index] - 1;
        if (other >= 0 && !holds(matrix, other, place, matrix->values[e])) return false;
        mirrored += other >= 0;
    }
    return search->holders[place] == 0 && mirrored == search->users[place];
}

static void occupy(PlaceSearch *search, int row, bool taken) {
    search->holders[search->places[row]] = taken ? row + 1 : 0;
    for (int e = search->matrix.start[row]; e < search->matrix.start[row + 1]; e++) {
        search->users[search->matrix.mass.entries[e].index] += taken ? 1 : -1;
    }
}

// A row tries its own place first, and then the columns of its entries.
static bool place_anew(PlaceSearch *search, int row) {
    const Partial *entries = &search->matrix.mass.entries[search->matrix.start[row]];
    const int count = search->matrix.start[row + 1] - search->matrix.start[row];
    while (search->tried[row] <= count) {
        const int turn = search->tried[row]++;
        const int place = search->places[row] = turn == 0 ? row : entries[turn - 1].index;
        if ((turn == 0 || place != row) && fits(search, row, place)) return true;
    }
    search->tried[row] = 0;
    return false;
}

int *symmetric_places(const Graph *graph, Arena *arena, Partials mass, int size) {
    PlaceSearch search = {sample(graph, arena, mass, size), ARENA_NEW(arena, int, size),
                          ARENA_NEW(arena, int, size), ARENA_NEW(arena, int, size),
                          ARENA_NEW(arena, int, size)};
    for (int row = 0, retreats = 0; row < size;) {
        if (place_anew(&search, row)) {
            occupy(&search, row++, true);
        } else if (row == 0 || ++retreats > MOST_RETREATS) {
            return NULL;
        } else {
            occupy(&search, --row, false);
        }
    }
    return search.places;
}
