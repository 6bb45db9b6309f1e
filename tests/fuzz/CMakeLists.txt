# ./build.sh fuzz NAME runs NAME.c, with the seeds in NAME/ and the words in NAME.dict.
foreach(name study formula table workbook fmu)
  if(SWEEP_FUZZ)
    add_executable(fuzz_${name} ${name}.c fuzz.c)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer -Wl,--wrap=file_read)
  else()
    # Compiled with the tests, so that it keeps up with the readers.
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.c fuzz.c)
    add_dependencies(tests fuzz_${name})
  endif()
  target_include_directories(fuzz_${name} PRIVATE ..)
  target_compile_definitions(fuzz_${name} PRIVATE STUDIES_FOLDER="${PROJECT_SOURCE_DIR}/studies/")
  target_link_libraries(fuzz_${name} PRIVATE engine)
endforeach()
