# Every kernel is OpenCL C. clang also compiles it to PTX for CUDA, and both forms are embedded.
file(GLOB kernel_files CONFIGURE_DEPENDS *.cl *.h)
set(embedded ${kernel_files})

set(GPUINFO_KERNEL_FOLDER ${CMAKE_CURRENT_BINARY_DIR} CACHE PATH
    "Where the generated kernels go. They depend on no build setting, so builds can share it")
file(MAKE_DIRECTORY ${GPUINFO_KERNEL_FOLDER})

file(GLOB generator_files CONFIGURE_DEPENDS generator/*)
add_executable(generate_network ${generator_files})
target_include_directories(generate_network PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(generate_network PRIVATE gpuinfo_warnings)

find_program(GPUINFO_CLANG NAMES clang clang-21 clang-20 clang-19 clang-18 clang-17 clang-16
             clang-15 clang-14 DOC "The clang that compiles the kernels to PTX")
if(NOT GPUINFO_CLANG)
  message(WARNING "clang is missing, so this gpuinfo will run its kernels through OpenCL only")
endif()

# Makes NAME.ptx from SOURCE for a PTX version and target; the rest are clang's options.
function(add_ptx name source version target)
  if(NOT GPUINFO_CLANG)
    return()
  endif()
  set(output ${GPUINFO_KERNEL_FOLDER}/${name}.ptx)
  add_custom_command(OUTPUT ${output} VERBATIM
    COMMAND ${GPUINFO_CLANG} -x cl -cl-std=CL1.2 -cl-no-stdinc --target=nvptx64-nvidia-cuda
            -march=sm_50 -Xclang -target-feature -Xclang +ptx60 -nogpulib -O3 -ffp-contract=off -S
            -include ${CMAKE_CURRENT_SOURCE_DIR}/ptx_shim.h ${ARGN}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output}
    COMMAND ${CMAKE_COMMAND} -DFILE=${output} -DVERSION=${version} -DTARGET=${target}
            -P ${PROJECT_SOURCE_DIR}/cmake/FinishPtx.cmake
    DEPENDS ${kernel_files} ${network})
  set(embedded ${embedded} ${output} PARENT_SCOPE)
endfunction()

add_ptx(count count.cl 6.0 sm_50 -DFACTOR=0x5a17)
add_ptx(clock clock.cl 6.0 sm_50)
add_ptx(memory memory.cl 6.0 sm_50)
add_ptx(peer peer.cl 6.0 sm_50)
add_ptx(local local.cl 6.0 sm_50)
foreach(bits 0 32 64)
  add_ptx(chains${bits} chains.cl 6.0 sm_50 -DELEMENT_BITS=${bits} -DUNROLL=64)
endforeach()

# Makes NAME_SM.ptx for each SM of TARGETS; the rest are clang's options. workloads/source.cpp knows
# which driver takes each of these versions.
function(add_ptx_targets name source targets)
  set(version_50 6.0)
  set(version_53 6.0)
  set(version_70 6.4)
  set(version_75 7.0)
  set(version_80 7.0)
  set(version_89 8.4)
  set(version_90 8.0)
  foreach(sm IN LISTS targets)
    add_ptx(${name}_${sm} ${source} ${version_${sm}} sm_${sm} -DSM=${sm} ${ARGN})
  endforeach()
  set(embedded ${embedded} PARENT_SCOPE)
endfunction()

add_ptx_targets(alu operations.cl "50;80;89;90" -DHALF=0)
add_ptx_targets(half operations.cl "53;80;90" -DHALF=1)
add_ptx_targets(special special.cl "50;75")
add_ptx_targets(warp warp.cl "50;70;80;90")
add_ptx_targets(sram sram.cl "50;75;80;90")
add_ptx_targets(mma_bf16 tensor.cl "80" -DFORMAT_bf16 -DCOLUMNS=64)
add_ptx_targets(mma_fp16 tensor.cl "70;75;80" -DFORMAT_fp16 -DCOLUMNS=64)
add_ptx_targets(mma_tf32 tensor.cl "80" -DFORMAT_tf32 -DCOLUMNS=64)
add_ptx_targets(mma_fp8 tensor.cl "89" -DFORMAT_fp8 -DCOLUMNS=64)
add_ptx_targets(mma_int8 tensor.cl "75;80" -DFORMAT_int8 -DCOLUMNS=64)
add_ptx_targets(mma_fp64 tensor.cl "80;90" -DFORMAT_fp64 -DCOLUMNS=32)
foreach(format bf16 fp16 tf32 fp8 int8)
  add_ptx(wgmma_${format} tensor.cl 8.0 sm_90a -DFORMAT_${format} -DCOLUMNS=256 -DWARPGROUPS)
endforeach()
foreach(bytes 1 2 4)
  add_ptx(median_check${bytes} median_check.cl 6.0 sm_50 -DPIXEL_BYTES=${bytes})
endforeach()
add_ptx(median_check_keys median_check.cl 6.0 sm_50 -DPIXEL_BYTES=4 -DKEYS)

foreach(window RANGE 3 15 2)
  set(network ${GPUINFO_KERNEL_FOLDER}/network${window}.h)
  add_custom_command(OUTPUT ${network} COMMAND generate_network ${window} ${network}
                     DEPENDS ${generator_files} VERBATIM)
  list(APPEND embedded ${network})
  foreach(bytes 1 2 4)
    set(options -include ${network} -DWINDOW=${window} -DPIXEL_BYTES=${bytes} -DGROUP_SIZE=128)
    add_ptx(median${window}_${bytes} median.cl 6.0 sm_50 ${options})
    if(bytes LESS 4 AND window LESS_EQUAL 9)
      add_ptx(median${window}_${bytes}_packed median.cl 8.0 sm_90 ${options} -DPACKED)
    endif()
  endforeach()
endforeach()

add_library(gpuinfo_embedded STATIC)
target_include_directories(gpuinfo_embedded PRIVATE ${PROJECT_SOURCE_DIR}/src)
gpuinfo_embed(gpuinfo_embedded ${embedded} ${PROJECT_SOURCE_DIR}/src/report/report.schema.json
              ${PROJECT_SOURCE_DIR}/man/descriptions.roff)
