// A peer's program. It prints its version, then answers each line of its input,
//
//     MODEL STEPPER RTOL ATOL THREADS RUNS
//
// with the seconds that the solving alone took. The runs' parameters are read from the file named
// first on the command line, and their outputs go to the second, both as raw doubles.
#include "peer.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK = 32, REQUEST_WORDS = 6 };

static void require(bool holds, const char *otherwise) {
    if (holds) return;
    (void)fprintf(stderr, "%s: %s\n", peer_version(), otherwise);
    _Exit(EXIT_FAILURE);
}

static double solve_all(const Job *job, int threads, size_t runs, const double *parameters,
                        double *outputs) {
    const size_t in = (size_t)job->model->parameters;
    const size_t out = (size_t)job->model->outputs;
    double seconds = 0;
#pragma omp parallel num_threads(threads) default(none)                                            \
    shared(job, runs, parameters, outputs, in, out, seconds)
    {
        Peer *peer = NULL;
#pragma omp critical
        peer = peer_open(job);
        require(peer != NULL, "no such stepper for this model");
#pragma omp barrier
#pragma omp single
        seconds = -omp_get_wtime();
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < runs; i += CHUNK) {
            const size_t count = runs - i < CHUNK ? runs - i : CHUNK;
            peer_solve(peer, parameters + i * in, count, outputs + i * out);
        }
#pragma omp single
        seconds += omp_get_wtime();
        peer_close(peer);
    }
    return seconds;
}

static double answer(char *request, const char *input_path, const char *output_path) {
    const char *words[REQUEST_WORDS];
    char *rest = NULL;
    for (int i = 0; i < REQUEST_WORDS; i++) {
        words[i] = strtok_r(i == 0 ? request : NULL, " \n", &rest);
        require(words[i] != NULL, "the request is too short");
    }
    const Job job = {model_find(words[0]), words[1], strtod(words[2], NULL),
                     strtod(words[3], NULL)};
    require(job.model != NULL, "no such model");
    const int threads = (int)strtol(words[4], NULL, 10);
    const size_t runs = strtoul(words[5], NULL, 10);
    const size_t in = sizeof(double) * (size_t)job.model->parameters;
    const size_t out = sizeof(double) * (size_t)job.model->outputs;
    double *parameters = calloc(runs, in);
    double *outputs = calloc(runs, out);
    require(parameters && outputs, "out of memory");

    FILE *file = fopen(input_path, "rb");
    require(file && fread(parameters, in, runs, file) == runs && fclose(file) == 0,
            "cannot read the parameters");
    const double seconds = solve_all(&job, threads, runs, parameters, outputs);
    file = fopen(output_path, "wb");
    require(file && fwrite(outputs, out, runs, file) == runs && fclose(file) == 0,
            "cannot write the outputs");
    free(parameters);
    free(outputs);
    return seconds;
}

int main(int argc, char **argv) {
    require(argc == 3, "expected two files: parameters and outputs");
    printf("%s\n", peer_version());
    char request[256];
    while (fflush(stdout) == 0 && fgets(request, sizeof request, stdin)) {
        printf("%.9g\n", answer(request, argv[1], argv[2]));
    }
    return EXIT_SUCCESS;
}
