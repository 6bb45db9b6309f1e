// A pure arithmetic loop: independent fused multiply-adds on the widest vectors, with no memory
// traffic. Prints the operations per second, over all of the threads given as its argument.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__AVX512F__)
enum { WIDTH = 8 };
#elif defined(__AVX__)
enum { WIDTH = 4 };
#else
enum { WIDTH = 2 };
#endif

// Enough chains to cover the latency of every unit, and few enough to stay in registers.
enum { CHAINS = 12, ROUNDS = 100000, BLOCKS = 1000 };

typedef double Vector __attribute__((vector_size(WIDTH * sizeof(double))));

static double block(double seed) {
    Vector chains[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        chains[i] = (Vector){0} + seed + (double)i;
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++)
            chains[i] = chains[i] * 0.999999 + 1e-6;
    }
    double sum = 0;
    for (int i = 0; i < CHAINS; i++) {
        for (int lane = 0; lane < WIDTH; lane++)
            sum += chains[i][lane];
    }
    return sum;
}

int main(int argc, char **argv) {
    omp_set_num_threads(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1);
    double sum = 0;
    const double started = omp_get_wtime();
#pragma omp parallel for schedule(dynamic) default(none) reduction(+ : sum)
    for (int i = 0; i < BLOCKS; i++)
        sum += block(i);
    printf("%g\n", 2.0 * WIDTH * CHAINS * ROUNDS * BLOCKS / (omp_get_wtime() - started));
    return sum > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
