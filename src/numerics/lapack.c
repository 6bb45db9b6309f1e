// All that LAPACK's archives need of Fortran's run-time library, which so need not be loaded.
#include "numerics/lapack.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// LAPACK's own would end the program with the status of success.
void xerbla_(const char *routine, const int *argument, size_t routine_length) {
    fprintf(stderr, "sweep: internal error: argument %d of %.*s\n", *argument, (int)routine_length,
            routine);
    abort();
}

void fortran_concatenate(size_t length, char *to, size_t first_length, const char *first,
                         size_t second_length,
                         const char *second) __asm__("_gfortran_concat_string");

// Fortran's `to = first // second`, which cuts the text or fills it up with blanks.
void fortran_concatenate(size_t length, char *to, size_t first_length, const char *first,
                         size_t second_length, const char *second) {
    const size_t head = first_length < length ? first_length : length;
    const size_t tail = second_length < length - head ? second_length : length - head;
    memcpy(to, first, head);
    memcpy(to + head, second, tail);
    memset(to + head + tail, ' ', length - head - tail);
}
