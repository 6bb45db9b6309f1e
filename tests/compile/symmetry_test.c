#include "mass/mass.h"
#include "support/files.h"

#include <criterion/criterion.h>

enum { SIZE = 4 };

static const int *places_of(const double rows[SIZE][SIZE]) {
    Graph *graph = graph_new();
    Partials mass = {0};
    for (int i = 0; i < SIZE * SIZE; i++) {
        const double value = rows[i / SIZE][i % SIZE];
        if (value == 0) continue;
        *ARENA_PUSH(test_arena(), mass.entries, mass.count) =
            (Partial){i / SIZE, i % SIZE, expr_const(graph, value)};
    }
    const int *places = symmetric_places(graph, test_arena(), mass, SIZE);
    graph_free(graph);
    return places;
}

Test(symmetry, finds_the_order_of_shuffled_rows) {
    const double rows[SIZE][SIZE] = {{2, 3, 8, 4}, {9, 1, 2, 0}, {0, 5, 4, 6}, {1, 7, 3, 5}};
    const int *places = places_of(rows);
    cr_assert(places);
    cr_expect_arr_eq(places, ((int[]){2, 0, 3, 1}), sizeof(int[SIZE]));
}

Test(symmetry, finds_none_where_there_is_none) {
    const double rows[SIZE][SIZE] = {{9, 1, 2, 0}, {1, 7, 3, 5}, {2, 3, 8, 4}, {0.5, 5, 4, 6}};
    cr_expect_null(places_of(rows));
}
