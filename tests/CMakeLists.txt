# The tests find the binary and the fakes beside themselves, so a built tree can move to a GPU host.
function(add_fake name source)
  add_library(${name} MODULE fakes/${source})
  target_link_libraries(${name} PRIVATE gpuinfo_warnings ${CMAKE_DL_LIBS})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fakes)
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic)
  add_dependencies(gpuinfo_tests ${name})
endfunction()

add_executable(gpuinfo_tests)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/(fakes|fuzz)/")
gpuinfo_add_unit(gpuinfo_tests tests ${sources})
target_include_directories(gpuinfo_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(gpuinfo_tests SYSTEM PRIVATE ${VALIJSON_INCLUDE_DIR})
target_compile_options(gpuinfo_tests PRIVATE -O0)
target_compile_definitions(gpuinfo_tests PRIVATE VALIJSON_USE_EXCEPTIONS=1
  CATCH_MAJOR=${Catch2_VERSION_MAJOR} SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_libraries(gpuinfo_tests PRIVATE gpuinfo_all Catch2::Catch2WithMain)
target_sources(gpuinfo_tests PRIVATE ${PROJECT_SOURCE_DIR}/src/workloads/kernels/generator/network.cpp)
add_dependencies(gpuinfo_tests gpuinfo)

find_path(CUDA_HEADER_DIR cuda.h PATHS /usr/local/cuda/include)
# scripts/test.sh fetches nvml.h to the first place. One from before CUDA 13.2 lacks calls.
find_path(NVML_HEADER_DIR nvml.h PATHS ${PROJECT_SOURCE_DIR}/build-dev/nvml /usr/local/cuda/include)
if(NVML_HEADER_DIR)
  file(STRINGS ${NVML_HEADER_DIR}/nvml.h recent REGEX "nvmlDeviceGetUnrepairableMemoryFlag_v1")
  if(NOT recent)
    set(NVML_HEADER_DIR OFF)
  endif()
endif()
foreach(folder CUDA_HEADER_DIR NVML_HEADER_DIR)
  if(${folder})
    target_include_directories(gpuinfo_tests SYSTEM PRIVATE ${${folder}})
    target_compile_definitions(gpuinfo_tests PRIVATE ${folder}="${${folder}}")
  endif()
endforeach()

add_fake(fake_icd fake_icd.cpp)
add_fake(fake_cuda fake_cuda.cpp)
add_fake(fake_nvml fake_nvml.cpp)
include(fakes/running_cuda/running_cuda.cmake)
if(NVML_HEADER_DIR)
  add_fake(typed_nvml typed_nvml.cpp)
  target_include_directories(typed_nvml SYSTEM PRIVATE ${NVML_HEADER_DIR})
endif()
add_fake(wrapping_icd wrapping_icd.cpp)
add_fake(wrapping_cuda wrapping_cuda.cpp)
target_link_libraries(wrapping_cuda PRIVATE nlohmann_json::nlohmann_json)
add_fake(wrapping_files wrapping_files.cpp)
add_fake(empty_library empty_library.cpp)
add_library(needed SHARED fakes/empty_library.cpp)
set_target_properties(needed PROPERTIES CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fakes)
add_fake(needy_icd fake_icd.cpp)
target_compile_definitions(needy_icd PRIVATE NEEDY)
target_link_libraries(needy_icd PRIVATE needed)
set_target_properties(needy_icd PROPERTIES SKIP_BUILD_RPATH ON)

include(Catch)
# A test that fails before it skips the rest must count as failed.
set(properties TIMEOUT 600 SKIP_REGULAR_EXPRESSION "SKIPPED:.*(All tests passed|assertions: - none -)")
catch_discover_tests(gpuinfo_tests TEST_SPEC "~[serial]" PROPERTIES ${properties})
# A fake link keeps its speed only while the CPU is free.
catch_discover_tests(gpuinfo_tests TEST_SPEC "[serial]" PROPERTIES ${properties} RUN_SERIAL ON)

# Built by scripts/fuzz.sh alone.
add_executable(fuzz_parsers EXCLUDE_FROM_ALL fuzz/parsers.cpp)
target_link_libraries(fuzz_parsers PRIVATE gpuinfo_all)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)

include(programs/fixtures.cmake OPTIONAL)
