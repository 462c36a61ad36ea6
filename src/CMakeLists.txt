add_subdirectory(workloads/kernels)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/workloads/kernels/|/cli/main.cpp$")
# What calls a driver runs only in workers. scripts/check-layers.sh keeps the parent from including it.
foreach(source IN LISTS sources)
  file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${source})
  if(GPUINFO_SINGLE_UNIT)
    set(unit parent)
  elseif(name MATCHES "^workloads/|kernel/job/(argument_buffer|outputs)")
    set(unit workloads)
  elseif(name MATCHES "^(drivers|telemetry)/|/job/")
    set(unit worker)
  elseif(name MATCHES "^(base|host|report|diagnosis/fleet)/|compare/(report|launcher)_"
         OR name MATCHES "programs/link_faults|errors/(find_errors|pasted_text)")
    set(unit readers)
  else()
    set(unit parent)
  endif()
  list(APPEND ${unit}_sources ${source})
endforeach()
# Of a template that several units instantiate, the linker keeps the first copy: the fastest.
set(units workloads readers worker parent)
if(GPUINFO_SINGLE_UNIT)
  set(units parent)
endif()

add_library(gpuinfo_settings INTERFACE)
target_include_directories(gpuinfo_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(gpuinfo_settings INTERFACE GPUINFO_VERSION="${PROJECT_VERSION}")
target_compile_options(gpuinfo_settings INTERFACE -ffunction-sections -fdata-sections)
# The host's reference answers must round as written. On Arm, compilers would fuse a * b + c.
target_compile_options(gpuinfo_settings INTERFACE -ffp-contract=off)
target_link_libraries(gpuinfo_settings INTERFACE
  gpuinfo_warnings fmt::fmt-header-only nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

add_library(gpuinfo_all INTERFACE)
target_link_libraries(gpuinfo_all INTERFACE gpuinfo_embedded gpuinfo_settings ${UTF8PROC_LIBRARY})

# No unit links another, so that make compiles them and the kernels side by side.
foreach(unit IN LISTS units)
  add_library(gpuinfo_${unit} OBJECT)
  gpuinfo_add_unit(gpuinfo_${unit} ${unit} ${${unit}_sources})
  target_link_libraries(gpuinfo_${unit} PRIVATE gpuinfo_settings)
  target_link_libraries(gpuinfo_all INTERFACE $<TARGET_OBJECTS:gpuinfo_${unit}>)
  add_dependencies(gpuinfo_all gpuinfo_${unit})
  # The workloads compute on the host, and the readers parse large inputs. The rest waits for
  # drivers, so it gets the level that each compiler builds fastest.
  if(unit STREQUAL workloads)
    target_compile_options(gpuinfo_${unit} PRIVATE $<$<CONFIG:Debug>:-O1>)
  elseif(unit STREQUAL readers)
    target_compile_options(gpuinfo_${unit} PRIVATE $<$<CONFIG:Release>:-O1>)
  else()
    target_compile_options(gpuinfo_${unit} PRIVATE
      $<$<CONFIG:Release>:$<IF:$<CXX_COMPILER_ID:GNU>,-Og,-O0>>)
  endif()
  target_include_directories(gpuinfo_${unit} SYSTEM PRIVATE
    ${TOML_INCLUDE_DIR} ${UTFCPP_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
endforeach()
target_compile_definitions(gpuinfo_parent PRIVATE GPUINFO_RELEASE_DATE="${GPUINFO_RELEASE_DATE}")
target_link_libraries(gpuinfo_parent PRIVATE CLI11::CLI11)

add_executable(gpuinfo cli/main.cpp)
target_link_libraries(gpuinfo PRIVATE gpuinfo_all)
# clang links ASan's runtime statically, and its malloc must stay visible.
target_link_options(gpuinfo PRIVATE LINKER:--gc-sections
  $<$<NOT:$<BOOL:${GPUINFO_SANITIZE}>>:LINKER:--exclude-libs,ALL>)
set_target_properties(gpuinfo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  SKIP_BUILD_RPATH ON)

if(GPUINFO_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  foreach(unit IN LISTS units)
    target_compile_options(gpuinfo_${unit} PRIVATE ${sanitizers})
  endforeach()
  # Each of the tests' thousands of processes would otherwise relocate all of UBSan's tables.
  target_link_options(gpuinfo_settings INTERFACE ${sanitizers} -no-pie)
  target_compile_definitions(gpuinfo_settings INTERFACE GPUINFO_SANITIZED)
elseif(GPUINFO_STATIC_RUNTIME)
  # A libstdc++ that gpuinfo brought in would be the one every driver gets, and hide its faults.
  include(CheckLinkerFlag)
  check_linker_flag(CXX "-static-libstdc++;-static-libgcc" HAVE_STATIC_RUNTIME)
  if(HAVE_STATIC_RUNTIME)
    target_link_options(gpuinfo PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endif()
