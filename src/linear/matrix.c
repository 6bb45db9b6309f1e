// LAPACK stores by columns, and so sees each matrix transposed.
#include "linear/matrix.h"

#include "numerics/lapack.h"

#include <math.h>
#include <string.h>

DenseMatrix matrix_zero(Arena *arena, int rows, int columns) {
    return (DenseMatrix){rows, columns, ARENA_NEW(arena, double, (size_t)rows *(size_t)columns)};
}

DenseMatrix matrix_identity(Arena *arena, int size) {
    const DenseMatrix identity = matrix_zero(arena, size, size);
    for (int i = 0; i < size; i++)
        matrix_row(identity, i)[i] = 1;
    return identity;
}

DenseMatrix matrix_transpose(Arena *arena, DenseMatrix matrix) {
    const DenseMatrix transpose = matrix_zero(arena, matrix.columns, matrix.rows);
    for (int i = 0; i < matrix.rows; i++) {
        for (int j = 0; j < matrix.columns; j++)
            matrix_row(transpose, j)[i] = matrix_row(matrix, i)[j];
    }
    return transpose;
}

DenseMatrix matrix_product(Arena *arena, DenseMatrix left, DenseMatrix right) {
    const DenseMatrix product = matrix_zero(arena, left.rows, right.columns);
    if (left.rows == 0 || left.columns == 0 || right.columns == 0) return product;
    dgemm_("N", "N", &right.columns, &left.rows, &left.columns, &(double){1}, right.entries,
           &right.columns, left.entries, &left.columns, &(double){0}, product.entries,
           &product.columns, 1, 1);
    return product;
}

DenseMatrix matrix_copy(Arena *arena, DenseMatrix matrix) {
    return matrix_block(arena, matrix, 0, matrix.rows, 0, matrix.columns);
}

DenseMatrix matrix_block(Arena *arena, DenseMatrix matrix, int first_row, int rows,
                         int first_column, int columns) {
    const DenseMatrix block = matrix_zero(arena, rows, columns);
    for (int i = 0; i < rows; i++) {
        memcpy(matrix_row(block, i), matrix_row(matrix, first_row + i) + first_column,
               (size_t)columns * sizeof(double));
    }
    return block;
}

DenseMatrix matrix_pick(Arena *arena, DenseMatrix matrix, const int *rows, int row_count,
                        const int *columns, int column_count) {
    const DenseMatrix picked = matrix_zero(arena, row_count, column_count);
    for (int i = 0; i < row_count; i++) {
        for (int j = 0; j < column_count; j++)
            matrix_row(picked, i)[j] = matrix_row(matrix, rows[i])[columns[j]];
    }
    return picked;
}

double matrix_largest(DenseMatrix matrix) {
    double largest = 0;
    for (size_t i = 0; i < (size_t)matrix.rows * (size_t)matrix.columns; i++) {
        if (isnan(matrix.entries[i])) return NAN;
        if (fabs(matrix.entries[i]) > largest) largest = fabs(matrix.entries[i]);
    }
    return largest;
}

// By the QR factorisation of the transpose, with pivoting.
Subspaces matrix_subspaces(Arena *arena, DenseMatrix matrix, double threshold) {
    const int n = matrix.columns;
    if (n == 0 || matrix.rows == 0) return (Subspaces){{0, n, NULL}, matrix_identity(arena, n)};
    const int longer = matrix.rows > n ? matrix.rows : n;
    const DenseMatrix factors = matrix_zero(arena, longer, n);
    memcpy(factors.entries, matrix.entries, (size_t)matrix.rows * (size_t)n * sizeof(double));
    Arena scratch = {0};
    const int work_size = 3 * longer + 1;
    double *work = ARENA_NEW(&scratch, double, work_size);
    double *tau = ARENA_NEW(&scratch, double, n);
    int info = 0;
    dgeqp3_(&n, &matrix.rows, factors.entries, &n, ARENA_NEW(&scratch, int, matrix.rows), tau, work,
            &work_size, &info);
    int rank = matrix.rows < n ? matrix.rows : n;
    while (rank > 0 && fabs(matrix_row(factors, rank - 1)[rank - 1]) <= threshold)
        rank--;
    if (rank == n) {
        arena_free(&scratch);
        return (Subspaces){matrix_identity(arena, n), {0, n, NULL}};
    }
    dorgqr_(&n, &n, &rank, factors.entries, &n, tau, work, &work_size, &info);
    arena_free(&scratch);
    return (Subspaces){{rank, n, factors.entries}, {n - rank, n, matrix_row(factors, rank)}};
}
