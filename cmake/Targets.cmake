# Settings and helpers that the product and the tests share.

add_library(gpuinfo_warnings INTERFACE)
target_compile_options(gpuinfo_warnings INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers
  $<$<BOOL:${GPUINFO_WERROR}>:-Werror>
  # GCC reports these inside nlohmann/json, fmt and libstdc++ after inlining.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
  # On Arm, GCC notes a change of its ABI in version 10, which concerns no code here.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
target_include_directories(gpuinfo_warnings SYSTEM INTERFACE ${OPENCL_INCLUDE_DIR})
target_compile_definitions(gpuinfo_warnings INTERFACE
  CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_2_APIS)

# Adds FILE... to TARGET, to be compiled as the one unit NAME. Every unit parses and instantiates
# the header-only libraries again, which costs more than the project's own code.
function(gpuinfo_add_unit target name)
  target_sources(${target} PRIVATE ${ARGN})
  foreach(source IN LISTS ARGN)
    if(GPUINFO_UNIT_PER_FOLDER)
      get_filename_component(folder ${source} DIRECTORY)
      file(RELATIVE_PATH folder ${CMAKE_CURRENT_SOURCE_DIR} ${folder})
      string(MAKE_C_IDENTIFIER ${folder} name)
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
  endforeach()
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  if(GPUINFO_UNIT_PER_FOLDER)
    target_precompile_headers(${target} PRIVATE <nlohmann/json.hpp> <fmt/format.h> <chrono> <thread>)
  endif()
endfunction()

# Compiles FILE... into TARGET, for embedded_file() to find by base name.
function(gpuinfo_embed target)
  set(blobs "")
  set(entries "")
  set(index 0)
  foreach(file IN LISTS ARGN)
    get_filename_component(name ${file} NAME)
    string(APPEND blobs "asm(R\"(.pushsection .rodata\nblob${index}: .incbin \"${file}\"\n"
           "end${index}: .byte 0\n.popsection)\");\n"
           "extern \"C\" [[gnu::visibility(\"hidden\")]] const char blob${index}[], end${index}[];\n")
    string(APPEND entries "  if (name == \"${name}\") return {blob${index}, end${index}};\n")
    math(EXPR index "${index} + 1")
  endforeach()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${output} @ONLY)
  set_source_files_properties(${output} PROPERTIES OBJECT_DEPENDS "${ARGN}")
  target_sources(${target} PRIVATE ${output})
endfunction()
