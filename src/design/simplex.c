// The least value over several axes: an even scan of the cube, then Nelder and Mead's simplex from
// the best few points that lie apart, side by side. The coefficients follow the dimension (Gao and
// Han, 2012), and a simplex that has shrunk is restarted, since it can stall short of the optimum.
#include "design/strategy.h"

#include <math.h>

enum { STARTS = 4, SCAN_PER_AXIS = 256, ROUNDS_PER_SQUARED_AXIS = 600, RESTART_LIMIT = 8 };
static const double SETTLED_SIZE = 1e-8; // of a simplex, in ranges
static const double RESTART_SIZE = 1e-3;
static const double SAME_PLACE = 1e-6;
static const double SAME_VALLEY = 1e-3;
static const double SAME_SCORE = 1e-5; // of the whole descent

typedef struct Vertex {
    double at[SEARCH_AXIS_LIMIT];
    double score;
} Vertex;

typedef enum Move { MOVE_SCORE, MOVE_REFLECT, MOVE_EXPAND, MOVE_CONTRACT, MOVE_NONE } Move;

typedef struct Simplex {
    Vertex vertices[SEARCH_AXIS_LIMIT + 1]; // the best first
    Vertex trial, reflected;
    Vertex origin; // where it was last started
    Move move;     // that the proposed points are for
    int restarts;
} Simplex;

typedef struct Descent {
    Simplex simplices[STARTS];
    int count;
    int rounds;
    double worst_start;
} Descent;

// A simplex moves freely, and is folded smoothly into the range: clamping would flatten it.
static double fold(double free) {
    const double s = fabs(free - 2 * floor(free / 2 + 0.5));
    return s * s * (3 - 2 * s);
}

// Halton's sequence.
static double scan_coordinate(int point, int axis) {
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

static int scan_size(int dimension) {
    return SCAN_PER_AXIS * dimension;
}

static Vertex scan_vertex(int point, int dimension) {
    Vertex vertex = {0};
    for (int k = 0; k < dimension; k++)
        vertex.at[k] = scan_coordinate(point, k);
    return vertex;
}

static void propose(Trial *probe, const Vertex *vertex) {
    const int first = probe->count++ * probe->dimension;
    for (int k = 0; k < probe->dimension; k++)
        probe->points[first + k] = fold(vertex->at[k]);
}

static void scan(Trial *probe) {
    probe->count = 0;
    for (int i = 0; i < scan_size(probe->dimension); i++) {
        const Vertex vertex = scan_vertex(i, probe->dimension);
        propose(probe, &vertex);
    }
}

static double distance(const Vertex *a, const Vertex *b, int n) {
    double largest = 0;
    for (int k = 0; k < n; k++)
        largest = fmax(largest, fabs(fold(a->at[k]) - fold(b->at[k])));
    return largest;
}

static void start(Simplex *simplex, Vertex origin, double size, int n) {
    simplex->origin = origin;
    for (int i = 0; i <= n; i++)
        simplex->vertices[i] = origin;
    for (int k = 0; k < n; k++)
        simplex->vertices[k + 1].at[k] += size;
    simplex->move = MOVE_SCORE;
}

static void choose_starts(Trial *probe, Descent *descent) {
    const int n = probe->dimension;
    const double apart = n == 2 ? 0.1 : 0.2;
    for (int best = least_score(probe); best >= 0 && descent->count < STARTS;
         best = least_score(probe)) {
        Vertex origin = scan_vertex(best, n);
        descent->worst_start = origin.score = probe->scores[best];
        start(&descent->simplices[descent->count++], origin, apart / 4, n);
        for (int i = 0; i < probe->count; i++) {
            const Vertex other = scan_vertex(i, n);
            if (distance(&origin, &other, n) < apart) probe->scores[i] = NAN;
        }
    }
}

// Tries the point that lies `reach` times as far beyond the others' centre as the worst lies
// before.
static void try_move(Simplex *simplex, Move move, double reach, int n) {
    for (int k = 0; k < n; k++) {
        double centre = 0;
        for (int i = 0; i < n; i++)
            centre += simplex->vertices[i].at[k];
        centre /= n;
        simplex->trial.at[k] = centre + reach * (centre - simplex->vertices[n].at[k]);
    }
    simplex->move = move;
}

static void sort_vertices(Vertex *vertices, int n) {
    for (int i = 1; i <= n; i++) {
        const Vertex moved = vertices[i];
        int j = i;
        for (; j > 0 && moved.score < vertices[j - 1].score; j--)
            vertices[j] = vertices[j - 1];
        vertices[j] = moved;
    }
}

static void begin_iteration(Simplex *simplex, int n) {
    sort_vertices(simplex->vertices, n);
    const Vertex *best = &simplex->vertices[0];
    double size = 0;
    for (int i = 1; i <= n; i++)
        size = fmax(size, distance(best, &simplex->vertices[i], n));
    if (size > SETTLED_SIZE) {
        try_move(simplex, MOVE_REFLECT, 1, n);
    } else if (simplex->restarts == RESTART_LIMIT ||
               (simplex->restarts > 0 && distance(best, &simplex->origin, n) <= SAME_PLACE)) {
        simplex->move = MOVE_NONE;
    } else {
        simplex->restarts++;
        start(simplex, *best, RESTART_SIZE, n);
    }
}

static void accept(Simplex *simplex, const Vertex *vertex, int n) {
    simplex->vertices[n] = *vertex;
    begin_iteration(simplex, n);
}

static void shrink(Simplex *simplex, int n) {
    const Vertex *best = &simplex->vertices[0];
    for (int i = 1; i <= n; i++) {
        double *at = simplex->vertices[i].at;
        for (int k = 0; k < n; k++)
            at[k] = best->at[k] + (1 - 1.0 / n) * (at[k] - best->at[k]);
    }
    simplex->move = MOVE_SCORE;
}

static void judge_trial(Simplex *simplex, int n) {
    const Vertex *trial = &simplex->trial;
    const Vertex *vertices = simplex->vertices;
    if (simplex->move == MOVE_EXPAND) {
        accept(simplex, trial->score < simplex->reflected.score ? trial : &simplex->reflected, n);
    } else if (simplex->move == MOVE_CONTRACT) {
        if (trial->score <= simplex->reflected.score && trial->score < vertices[n].score) {
            accept(simplex, trial, n);
        } else {
            shrink(simplex, n);
        }
    } else if (trial->score < vertices[0].score) {
        simplex->reflected = *trial;
        try_move(simplex, MOVE_EXPAND, 1 + 2.0 / n, n);
    } else if (trial->score < vertices[n - 1].score) {
        accept(simplex, trial, n);
    } else {
        const double reach = 0.75 - 0.5 / n;
        simplex->reflected = *trial;
        try_move(simplex, MOVE_CONTRACT, trial->score < vertices[n].score ? reach : -reach, n);
    }
}

// The vertices that a simplex is waiting to have scored.
static int waiting_vertices(Simplex *simplex, int n, Vertex **vertices) {
    *vertices = simplex->move == MOVE_SCORE ? &simplex->vertices[1] : &simplex->trial;
    if (simplex->move == MOVE_NONE) return 0;
    return simplex->move == MOVE_SCORE ? n : 1;
}

static void take_scores(const Trial *probe, Descent *descent) {
    const double *score = probe->scores;
    for (int s = 0; s < descent->count; s++) {
        Simplex *simplex = &descent->simplices[s];
        Vertex *vertices = NULL;
        const int count = waiting_vertices(simplex, probe->dimension, &vertices);
        for (int i = 0; i < count; i++, score++) {
            vertices[i].score = isnan(*score) ? (double)INFINITY : *score;
        }
        if (simplex->move == MOVE_SCORE) {
            begin_iteration(simplex, probe->dimension);
        } else if (simplex->move != MOVE_NONE) {
            judge_trial(simplex, probe->dimension);
        }
    }
}

static void count_valleys(Trial *probe, const Descent *descent, const Vertex *best) {
    const int n = probe->dimension;
    const double as_good = best->score + SAME_SCORE * (descent->worst_start - best->score);
    for (int s = 0; s < descent->count; s++) {
        const Vertex *floor_of = descent->simplices[s].vertices;
        int same = 0;
        while (distance(descent->simplices[same].vertices, floor_of, n) > SAME_VALLEY)
            same++;
        if (same < s) continue;
        probe->seen++;
        probe->tied += floor_of->score <= as_good && distance(best, floor_of, n) > SAME_VALLEY;
    }
}

static void conclude(Trial *probe, const Descent *descent) {
    const int n = probe->dimension;
    const Simplex *best = &descent->simplices[0];
    for (int s = 1; s < descent->count; s++) {
        const Simplex *other = &descent->simplices[s];
        if (other->vertices[0].score < best->vertices[0].score) best = other;
    }
    probe->verdict = best->move == MOVE_NONE ? SEARCH_FOUND : SEARCH_UNSETTLED;
    count_valleys(probe, descent, best->vertices);
    for (int k = 0; k < n; k++) {
        probe->found[k] = probe->low[k] = probe->high[k] = fold(best->vertices[0].at[k]);
        for (int i = 1; i <= n; i++) {
            probe->low[k] = fmin(probe->low[k], fold(best->vertices[i].at[k]));
            probe->high[k] = fmax(probe->high[k], fold(best->vertices[i].at[k]));
        }
    }
}

static bool advance(Trial *probe) {
    Descent *descent = probe->state;
    const int n = probe->dimension;
    if (descent->rounds++ > 0) {
        take_scores(probe, descent);
    } else if (scan_is_featureless(probe)) {
        return false;
    } else {
        choose_starts(probe, descent);
    }
    probe->count = 0;
    for (int s = 0; s < descent->count; s++) {
        Vertex *vertices = NULL;
        const int count = waiting_vertices(&descent->simplices[s], n, &vertices);
        for (int i = 0; i < count; i++)
            propose(probe, &vertices[i]);
    }
    if (probe->count > 0 && descent->rounds < ROUNDS_PER_SQUARED_AXIS * n * n) return true;
    conclude(probe, descent);
    return false;
}

const Strategy SIMPLEX_STRATEGY = {scan_size, sizeof(Descent), scan, advance};
