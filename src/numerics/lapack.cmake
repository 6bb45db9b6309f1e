# The reference LAPACK and BLAS are linked from their archives. The shared libraries add half to
# the program's start, and may stand for a tuned build that starts threads of its own and whose
# results depend on the processor. Debian keeps the reference builds in these subfolders.
find_library(LAPACK_ARCHIVE NAMES lapack/liblapack.a liblapack.a)
find_library(BLAS_ARCHIVE NAMES blas/libblas.a libblas.a)
if(LAPACK_ARCHIVE AND BLAS_ARCHIVE)
  target_link_libraries(engine PUBLIC ${LAPACK_ARCHIVE} ${BLAS_ARCHIVE} m)
else()
  find_package(LAPACK REQUIRED)
  target_link_libraries(engine PUBLIC ${LAPACK_LIBRARIES})
endif()
# Brings in lapack.c, which only LAPACK itself refers to.
target_link_options(engine PUBLIC LINKER:--undefined=xerbla_)
