# The peers are a project of their own, built by the driver for the processor at hand. Each one
# that is found becomes a program named peer_NAME, built by default if PEERS lists it.
cmake_minimum_required(VERSION 3.18)
project(sweep_peers LANGUAGES C)

set(PEERS gsl boost cvode heyoka CACHE STRING "The peers to build")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_TYPE Release)
add_compile_options(-march=native -ffp-contract=fast -fno-math-errno -Wall -Wextra -Wshadow)

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
endif()
# heyoka may need a newer C++ compiler than the system's, which must then link its own libraries.
set(CMAKE_C_IMPLICIT_LINK_DIRECTORIES "")
add_compile_options(-fopenmp)
add_link_options(-fopenmp)

add_executable(arithmetic arithmetic.c)

add_library(harness OBJECT serve.c models.c car.c)
target_link_libraries(harness PUBLIC m)

function(add_peer name source)
  add_executable(peer_${name} ${source})
  target_link_libraries(peer_${name} PRIVATE harness ${ARGN})
  if(NOT name IN_LIST PEERS)
    set_target_properties(peer_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

find_package(GSL REQUIRED)
add_peer(gsl gsl.c GSL::gsl)

# For scipy_peer.py.
add_library(peer_scipy MODULE models.c car.c)
set_target_properties(peer_scipy PROPERTIES PREFIX "" SUFFIX "")
target_link_libraries(peer_scipy PRIVATE m)

find_path(CVODE_INCLUDE cvode/cvode.h)
find_library(CVODE_LIBRARY sundials_cvode)
if(CVODE_INCLUDE AND CVODE_LIBRARY)
  get_filename_component(folder ${CVODE_LIBRARY} DIRECTORY)
  file(GLOB since_version_7 ${folder}/libsundials_core.so)
  add_peer(cvode cvode.c ${CVODE_LIBRARY} ${since_version_7})
  target_include_directories(peer_cvode SYSTEM PRIVATE ${CVODE_INCLUDE})
endif()

if(CMAKE_CXX_COMPILER)
  find_path(ODEINT_INCLUDE boost/numeric/odeint.hpp)
  if(ODEINT_INCLUDE)
    add_peer(boost boost.cpp)
    target_compile_features(peer_boost PRIVATE cxx_std_17)
    # Odeint copies its steppers' scratch arrays before it has filled them.
    target_compile_options(peer_boost PRIVATE -Wno-uninitialized
                           $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
    target_include_directories(peer_boost SYSTEM PRIVATE ${ODEINT_INCLUDE})
  endif()

  # heyoka's own CMake package stops with an error when one of its dependencies is not found.
  find_path(HEYOKA_INCLUDE heyoka/taylor.hpp)
  find_library(HEYOKA_LIBRARY heyoka)
  if(HEYOKA_INCLUDE AND HEYOKA_LIBRARY)
    find_package(heyoka 7 CONFIG REQUIRED)
    add_peer(heyoka heyoka.cpp heyoka::heyoka)
    target_compile_features(peer_heyoka PRIVATE cxx_std_23)
  endif()
endif()
