# Built by bench/run when it needs it.
add_executable(bench_core EXCLUDE_FROM_ALL core.c)
target_link_libraries(bench_core PRIVATE engine)
set_target_properties(bench_core PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The peers are built by their own project. This only tells clang-tidy how to read them.
file(GLOB PEER_SOURCES CONFIGURE_DEPENDS peers/*.c fit/*.c)
add_library(peer_sources OBJECT EXCLUDE_FROM_ALL ${PEER_SOURCES})
target_link_libraries(peer_sources PRIVATE OpenMP::OpenMP_C GSL::gsl)
