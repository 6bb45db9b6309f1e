# Each folder here becomes one Criterion program, tests/test_FOLDER in the build folder.

file(GLOB SUPPORT_SOURCES CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${SUPPORT_SOURCES})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC engine ${CRITERION_LIBRARY})
target_compile_definitions(test_support PRIVATE SWEEP_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                                SWEEP_BINARY="${PROJECT_BINARY_DIR}/sweep")

# The binary of the tests' FMU. Like any FMU, it knows nothing of sanitizers.
file(GLOB PLANT_SOURCES CONFIGURE_DEPENDS support/plant/*.c)
add_library(plant MODULE EXCLUDE_FROM_ALL ${PLANT_SOURCES})
target_compile_options(plant PRIVATE -fno-sanitize=all)
target_link_options(plant PRIVATE -fno-sanitize=all)
target_link_libraries(plant PRIVATE OpenMP::OpenMP_C m)
add_dependencies(test_support plant)
target_compile_definitions(test_support PRIVATE PLANT_BINARY="$<TARGET_FILE:plant>")

add_custom_target(tests)
add_dependencies(tests sweep)
file(GLOB_RECURSE TEST_SOURCES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(FILTER TEST_SOURCES EXCLUDE REGEX "^(support|fuzz)/")
foreach(source ${TEST_SOURCES})
  string(REGEX REPLACE "/.*" "" folder ${source})
  if(NOT TARGET test_${folder})
    add_executable(test_${folder} EXCLUDE_FROM_ALL)
    target_link_libraries(test_${folder} PRIVATE test_support)
    add_dependencies(tests test_${folder})
    add_test(NAME ${folder} COMMAND test_${folder})
    set_tests_properties(${folder} PROPERTIES TIMEOUT 600)
  endif()
  target_sources(test_${folder} PRIVATE ${source})
endforeach()

# The system's Python comes first, because it sees the system's NumPy, SciPy and pandas.
find_program(SWEEP_PYTHON python3 HINTS /usr/bin)
if(SWEEP_PYTHON AND NOT SWEEP_SANITIZE)
  add_test(NAME python COMMAND ${SWEEP_PYTHON} -m unittest discover ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES TIMEOUT 600 ENVIRONMENT
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/src/python;SWEEP_PROGRAM=${PROJECT_BINARY_DIR}/sweep")
endif()

add_subdirectory(fuzz)
