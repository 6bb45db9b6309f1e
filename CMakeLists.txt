cmake_minimum_required(VERSION 3.18)
project(sweep VERSION 0.2.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")

find_package(OpenMP REQUIRED)
find_package(GSL REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)
# Not libzip: it loads OpenSSL, which slows every start.
find_library(MINIZIP_LIBRARY minizip REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)
find_path(MINIZIP_FOLDER minizip/unzip.h REQUIRED)
find_package(Iconv REQUIRED)
find_package(EXPAT REQUIRED)
find_library(CJSON_LIBRARY cjson REQUIRED)
find_path(XXHASH_FOLDER xxhash.h REQUIRED)

option(SWEEP_WERROR "Treat warnings as errors" OFF)
option(SWEEP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SWEEP_FUZZ "Build the libFuzzer targets (needs clang; implies SWEEP_SANITIZE)" OFF)

# Fusing is explicit, so that the interpreter and compiled kernels give the same bits.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                    -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla)
# C names its whole constants with enum, so arithmetic on them is no mistake.
add_compile_options($<$<COMPILE_LANG_AND_ID:C,Clang>:-Wno-enum-float-conversion>)
add_compile_definitions(_GNU_SOURCE SWEEP_VERSION="${PROJECT_VERSION}")
if(SWEEP_WERROR)
  add_compile_options(-Werror)
endif()
if(SWEEP_SANITIZE OR SWEEP_FUZZ)
  # pointer-overflow objects to NULL + 0, the end of an empty list. ASan sees any access out of bounds.
  add_compile_options(-O0 -g1 -fsanitize=address,undefined -fno-sanitize=pointer-overflow
                      -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(SWEEP_SANITIZED)
endif()
if(SWEEP_FUZZ)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link)
endif()

file(GLOB_RECURSE ENGINE_SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER ENGINE_SOURCES EXCLUDE REGEX "/src/cli/main\\.c$|/lanes/|/mpi/module\\.c$")
add_library(engine STATIC ${ENGINE_SOURCES})
if(SWEEP_SANITIZE AND NOT SWEEP_FUZZ)
  # Optimising instrumented code takes four times as long as compiling it, and pays only here.
  file(GLOB_RECURSE HOT_SOURCES src/solve/*.c src/numerics/*.c src/compile/*.c src/kernel/lanes/*.c src/expr/*.c)
  set_source_files_properties(${HOT_SOURCES} PROPERTIES COMPILE_OPTIONS -O1)
endif()
target_include_directories(engine PUBLIC src)
target_link_libraries(engine PUBLIC OpenMP::OpenMP_C GSL::gsl ${CSV_LIBRARY} ${SLEEF_LIBRARY} m
                                    ${CMAKE_DL_LIBS})
target_link_libraries(engine PUBLIC ${MINIZIP_LIBRARY} EXPAT::EXPAT Iconv::Iconv ${UNISTRING_LIBRARY})
target_include_directories(engine SYSTEM PUBLIC ${XXHASH_FOLDER} ${MINIZIP_FOLDER})
target_link_libraries(engine PUBLIC ${CJSON_LIBRARY})
include(src/report/web/web.cmake)
include(src/kernel/lanes.cmake)
include(src/numerics/lapack.cmake)

add_executable(sweep src/cli/main.c)
target_link_libraries(sweep PRIVATE engine)
include(src/run/mpi/module.cmake)
include(src/install.cmake)

add_subdirectory(bench)

option(SWEEP_TESTS "Offer the target 'tests', if Criterion is installed" ON)
find_library(CRITERION_LIBRARY criterion)
if(SWEEP_TESTS AND CRITERION_LIBRARY)
  enable_testing()
  add_subdirectory(tests)
endif()
