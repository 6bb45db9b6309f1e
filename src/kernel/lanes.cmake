# Builds every folder named `lanes` once for each instruction set, and embeds the text that heads
# each kernel compiled at run time.

file(GLOB_RECURSE LANE_SOURCES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.c)
list(FILTER LANE_SOURCES INCLUDE REGEX "/lanes/[^/]*$")

function(add_lane_target name)
  string(TOUPPER ${name} id)
  list(JOIN ARGN " " flags)
  add_library(lanes_${name} OBJECT ${LANE_SOURCES})
  target_include_directories(lanes_${name} PRIVATE $<TARGET_PROPERTY:engine,INCLUDE_DIRECTORIES>)
  target_compile_options(lanes_${name} PRIVATE ${ARGN})
  target_compile_definitions(lanes_${name} PRIVATE LANES_TARGET_ID=TARGET_${id}
                             LANES_TARGET_NAME="${name}" LANES_TARGET_FLAGS="${flags}")
  target_sources(engine PRIVATE $<TARGET_OBJECTS:lanes_${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Spelled out, so that a -march in CFLAGS cannot change a target's width.
  add_lane_target(baseline -mno-avx)
  add_lane_target(avx2 -mavx2 -mfma -mno-avx512f)
  add_lane_target(avx512 -mavx512f -mavx512dq -mfma)
else()
  add_lane_target(baseline)
endif()

set(prelude "")
foreach(header call.h lanes/vector.h)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${header} bytes HEX)
  string(APPEND prelude ${bytes})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/${header})
endforeach()
string(REGEX REPLACE "(..)" "0x\\1," prelude ${prelude})
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/kernel_prelude.c CONTENT
     "#include \"kernel/emit.h\"\nconst unsigned char KERNEL_PRELUDE[] = {${prelude}0};\n")
target_sources(engine PRIVATE ${PROJECT_BINARY_DIR}/kernel_prelude.c)
