// The routines of LAPACK and BLAS that are used, in Fortran's convention: matrices by columns,
// arguments by address, and the length of each character argument at the end.
#ifndef SWEEP_NUMERICS_LAPACK_H
#define SWEEP_NUMERICS_LAPACK_H

#include <stddef.h>

// NOLINTBEGIN(readability-identifier-naming)
void dgebal_(const char *job, const int *n, double *a, const int *lda, int *ilo, int *ihi,
             double *scale, int *info, size_t job_length);
void dgehrd_(const int *n, const int *ilo, const int *ihi, double *a, const int *lda, double *tau,
             double *work, const int *lwork, int *info);
void dlahqr_(const int *wantt, const int *wantz, const int *n, const int *ilo, const int *ihi,
             double *h, const int *ldh, double *wr, double *wi, const int *iloz, const int *ihiz,
             double *z, const int *ldz, int *info);
void dgeqp3_(const int *m, const int *n, double *a, const int *lda, int *jpvt, double *tau,
             double *work, const int *lwork, int *info);
void dorgqr_(const int *m, const int *n, const int *k, double *a, const int *lda, const double *tau,
             double *work, const int *lwork, int *info);
void dgeqr2_(const int *m, const int *n, double *a, const int *lda, double *tau, double *work,
             int *info);
void dgels_(const char *trans, const int *m, const int *n, const int *nrhs, double *a,
            const int *lda, double *b, const int *ldb, double *work, const int *lwork, int *info,
            size_t trans_length);
void dgesvd_(const char *jobu, const char *jobvt, const int *m, const int *n, double *a,
             const int *lda, double *s, double *u, const int *ldu, double *vt, const int *ldvt,
             double *work, const int *lwork, int *info, size_t jobu_length, size_t jobvt_length);
void dpotf2_(const char *uplo, const int *n, double *a, const int *lda, int *info,
             size_t uplo_length);
void dgesv_(const int *n, const int *nrhs, double *a, const int *lda, int *ipiv, double *b,
            const int *ldb, int *info);
void zgetf2_(const int *m, const int *n, double _Complex *a, const int *lda, int *ipiv, int *info);
void zgetrs_(const char *trans, const int *n, const int *nrhs, const double _Complex *a,
             const int *lda, const int *ipiv, double _Complex *b, const int *ldb, int *info,
             size_t trans_length);
void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc, size_t transa_length,
            size_t transb_length);

// Called by LAPACK on an illegal argument.
void xerbla_(const char *routine, const int *argument, size_t routine_length);
// NOLINTEND(readability-identifier-naming)

#endif
