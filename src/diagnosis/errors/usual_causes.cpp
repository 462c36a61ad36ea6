// The usual causes of each error code.
#include <algorithm>

#include "diagnosis/errors/known_error.hpp"

namespace gpuinfo {
namespace {

struct CodeAdvice {
  std::vector<int> codes;
  ErrorAdvice advice;
};

constexpr std::string_view kCauseNoGlSharing =
    "The program asked to share with OpenGL, and this platform lacks cl_khr_gl_sharing.";
constexpr std::string_view kCauseOtherGlDevice =
    "The OpenGL context is not current, or is on a different GPU from the OpenCL device, as on a "
    "laptop with two GPUs or over a remote display.";
constexpr std::string_view kCheckGlSharing =
    "gpuinfo doctor -v lists the platforms that can share with OpenGL.";

std::vector<CodeAdvice> opencl_advice() {
  return {
      {{-1001},
       {{"No OpenCL driver is installed, or none is registered in /etc/OpenCL/vendors. A conda "
         "environment has its own vendors folder.",
         "A registered driver's library, or a library that it depends on, is missing.",
         "The driver starts, but cannot use its GPU."},
        kCheckDoctor}},
      {{-1},
       {{"The program chose the first OpenCL platform, but the GPU is on another platform.",
         "The GPU's OpenCL driver is not installed, or has no permission to open the device."},
        "gpuinfo list --platforms shows where each device is, and gpuinfo doctor says why a device "
        "is missing."}},
      {{-2},
       {{"The device is in exclusive mode and another process is using it, or it is in prohibited "
         "mode.",
         "The driver has lost contact with the device."},
        "gpuinfo doctor finds out which cause it is."}},
      {{-3, -16},
       {{"The driver was installed without its compiler."},
        "gpuinfo doctor builds a kernel on each device."}},
      {{-4},
       {{"The program's buffers do not all fit in the device's memory. Drivers allocate a buffer "
         "when it is first used, so the error appears at a copy or a launch, not where the buffer "
         "was created.",
         "Other processes have filled the device's memory."},
        "gpuinfo top --once shows which processes hold the memory, and gpuinfo limits measures how "
        "much can be allocated."}},
      {{-5},
       {{"A kernel accessed memory out of bounds. NVIDIA's driver reports that with this error, at "
         "a later call.",
         "The display watchdog stopped a kernel that ran too long.",
         "The kernel needs too many registers or too much local memory for its work-group size.",
         "The device's memory is full."},
        "gpuinfo kernel FILE --global SIZE --local SIZE checks the launch, and gpuinfo limits says "
        "whether there is a watchdog. Oclgrind finds out-of-bounds accesses."}},
      {{-6},
       {{"The process has run out of address space rather than memory, for example under ulimit "
         "-v.",
         "The driver could not start its compiler, or open the device.",
         "The program never releases its events, buffers or contexts."},
        "gpuinfo doctor finds such a limit or a broken driver, and gpuinfo maps --pid PID shows "
        "what uses the process's address space."}},
      {{-11, -15, -17},
       {{"The source has an error. The build log shows where.",
         "The source needs an extension or an OpenCL C version that this device lacks, or an "
         "include file was not found.",
         "If the log is empty, the driver's compiler is broken."},
        "gpuinfo kernel FILE shows the build log for every device."}},
      {{-14},
       {{"An earlier command in the wait list has failed. Often it is a kernel that accessed "
         "memory out of "
         "bounds."},
        "gpuinfo doctor shows whether the driver logged a fault.",
        ErrorRole::symptom}},
      {{-30},
       {{"In a copy, the size is 0, or the offset and size go past the end of the buffer, for "
         "example because bytes and elements were confused.",
         "In a launch, the local or global size is larger than the device or kernel allows. Some "
         "drivers report that with this code.",
         "Flags contradict each other, a pointer is null, or a query is unknown to this OpenCL "
         "version."},
        "gpuinfo kernel FILE --global SIZE --local SIZE checks a launch, and gpuinfo show gives "
        "the device's version and limits."}},
      {{-32, -33},
       {{"An earlier call found no platform or device, and its error was not checked.",
         "The device belongs to another platform or context."},
        "gpuinfo list --platforms shows the available platforms and devices."}},
      {{-34},
       {{"Creating the context failed, and that error was not checked. With OpenGL sharing, the "
         "platform may lack cl_khr_gl_sharing, or the OpenGL context may be on another GPU.",
         "The queue, kernel, buffers or events belong to different contexts, or an OpenGL object "
         "is used in a context that was created without sharing.",
         "The context was released, or was created before a fork."},
        kCheckGlSharing}},
      {{-1000, -60},
       {{kCauseOtherGlDevice, kCauseNoGlSharing,
         "The context's properties name the wrong kind of display, such as GLX under Wayland or "
         "EGL, or the OpenGL object has no storage yet."},
        kCheckGlSharing}},
      {{-59},
       {{"The device lacks what the call needs, such as images or shared virtual memory.",
         kCauseNoGlSharing, "The program is being built again while it still has kernels."},
        "gpuinfo show lists the device's features, and gpuinfo doctor -v lists the platforms that "
        "can "
        "share with OpenGL."}},
      {{-36},
       {{"On NVIDIA, an earlier kernel faulted, usually with an out-of-bounds access. That makes "
         "the queue invalid.",
         "The display watchdog stopped a kernel that ran too long.",
         "The queue was released, or creating it failed."},
        "gpuinfo doctor shows the Xid that a fault leaves in the kernel log, and gpuinfo limits "
        "says whether there is a watchdog. Oclgrind finds out-of-bounds accesses."}},
      {{-38},
       {{"An argument is not a buffer: it is a host pointer or a number, or the arguments are in "
         "the "
         "wrong order.",
         "The buffer was released, belongs to another context, or could not be created."},
        "gpuinfo kernel FILE shows each kernel as the driver built it."}},
      {{-9999},
       {{"A kernel accessed memory illegally. Only NVIDIA's driver uses this code."},
        "gpuinfo doctor shows the Xid in the kernel log. Oclgrind finds out-of-bounds accesses."}},
      {{-42, -43, -66, -67},
       {{"The binary or the options are for another device, driver or OpenCL version.",
         "A path in the options has a space."},
        "gpuinfo kernel FILE --options OPTIONS tries them on every device."}},
      {{-44, -45, -46, -48},
       {{"The program did not build for this device, and that error was not checked.",
         "The program has no kernel of that name."},
        "gpuinfo kernel FILE builds the program and lists its kernels."}},
      {{-49, -50, -51, -52},
       {{"A kernel argument was not set, or too many were set.",
         "An argument has the wrong size, such as a 64-bit number for an int or a float. PyOpenCL "
         "needs NumPy's sized types.",
         "A struct is larger on the device than on the host."},
        "gpuinfo kernel FILE --struct NAME shows the struct's layout on the device."}},
      {{-53, -54, -55, -63},
       {{"The local size does not divide the global size.",
         "The local size exceeds the kernel's or the device's limit, or differs from "
         "reqd_work_group_size.",
         "A size is 0, or the number of dimensions is wrong."},
        "gpuinfo kernel FILE --global SIZE --local SIZE shows which rule the launch breaks."}},
      {{-61},
       {{"The size is 0, for example because an array is empty.",
         "The size is above CL_DEVICE_MAX_MEM_ALLOC_SIZE, which is often a quarter of the memory."},
        "gpuinfo limits finds the real limit."}},
      {{-10, -39, -40, -65},
       {{"The device does not support this image format, or an image of this size."},
        "gpuinfo show -v lists the device's image formats and limits."}}};
}

constexpr std::string_view kCheckKernelFault =
    "Set CUDA_LAUNCH_BLOCKING=1 to get the error at the launch that caused it, or run the program "
    "under compute-sanitizer. Suspect the GPU only if gpuinfo stress fails too.";

std::vector<CodeAdvice> cuda_advice() {
  return {
      {{1},
       {{"A copy has a wrong pointer, size or direction.",
         "A launch asks for more shared memory, threads or blocks than this GPU allows.",
         "A pointer or stream belongs to another GPU or context."},
        "gpuinfo show gives the GPU's limits. CUDA_LAUNCH_BLOCKING=1 or compute-sanitizer finds "
        "the call."}},
      {{2},
       {{"The program's own allocations do not fit: the batch or model is too large, or the "
         "program keeps memory that it no longer needs.",
         "Other processes hold the memory, such as an earlier run, a notebook, or other ranks that "
         "all use GPU 0.",
         "The free memory is fragmented. If PyTorch reports a lot of memory as reserved but "
         "unallocated, set "
         "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
         "If the first CUDA call fails, the process has too little address space, for example "
         "under ulimit -v. If a pinned allocation fails, the host has too little memory."},
        "gpuinfo top --once shows how much memory each process holds, and gpuinfo doctor finds a "
        "limit on address "
        "space."}},
      {{3},
       {{"The process forked after it had used CUDA, as data loaders and multiprocessing do. Use "
         "the spawn start method.",
         "cuInit was not called, or it failed.",
         "The nvidia_uvm kernel module is broken, or the driver could not start the GPU."},
        "If gpuinfo doctor passes, the cause is in the program."}},
      {{4},
       {{"A destructor or a thread called CUDA while the process was ending, often because of an "
         "earlier error."},
        "Look for an earlier error. gpuinfo doctor shows whether the machine is healthy.",
        ErrorRole::fallout}},
      {{9},
       {{"The grid or block has a size of 0, for example because a tensor is empty.",
         "The block has more than 1024 threads, or the grid has more than 65535 blocks in y or z, "
         "for example because the batch is very large."},
        "gpuinfo show gives the GPU's limits."}},
      {{34},
       {{"The toolkit's stubs folder is on LD_LIBRARY_PATH or in the program's RPATH, so the stub "
         "libcuda is loaded instead of the driver's.",
         "No driver is installed, or the container was started without GPUs, so the stub is the "
         "only libcuda."},
        "gpuinfo doctor PROGRAM shows which libcuda is loaded, and why."}},
      {{35, 36},
       {{"The program or wheel was built for a newer CUDA than the driver supports. CUDA 12 needs "
         "driver 525, and CUDA 13 needs 580. Update the driver, or use a build for an older CUDA.",
         "libcuda was not found at all: no driver is installed, or the container was started "
         "without GPUs.",
         "An old copy of libcuda on the library path is loaded instead of the driver's."},
        "gpuinfo doctor PROGRAM compares the program's runtime with the driver."}},
      {{46, 216},
       {{"The GPU is in exclusive mode and another process is using it, or it is in prohibited "
         "mode.",
         "The GPU needs a reset after a fault, or it is a virtual GPU without a licence."},
        "gpuinfo doctor reports the mode or the fault, and gpuinfo top --once shows who is using "
        "the GPU."}},
      {{13, 98, 500},
       {{"The program has no code for this GPU's architecture.",
         "Parts of the program were built with different CUDA versions, or the name of the kernel "
         "or symbol is wrong, for example because extern \"C\" is missing."},
        "gpuinfo doctor PROGRAM compares the program's GPU code with each GPU."}},
      {{100},
       {{"CUDA_VISIBLE_DEVICES is empty or names no GPU that exists.",
         "The container or the job was given no GPU.",
         "The kernel module is not loaded, or it could not initialise the GPU."},
        kCheckDoctor}},
      {{101},
       {{"The program asks for a GPU index that is too high. Visible GPUs are numbered from 0, "
         "whichever GPUs CUDA_VISIBLE_DEVICES lists.",
         "More ranks were started on the node than it has GPUs.",
         "CUDA_VISIBLE_DEVICES names a GPU twice, or a GPU has gone missing."},
        "Run gpuinfo list in the program's environment to see which GPUs CUDA can use."}},
      {{200, 300},
       {{"The code was built for another architecture, or by a toolkit that is newer than the "
         "driver.",
         "A cache of compiled kernels is stale or damaged."},
        "gpuinfo doctor PROGRAM compares the program's GPU code with each GPU and the driver."}},
      {{201, 400, 709},
       {{"The stream, event, kernel or memory belongs to another context or GPU, for example "
         "because PyCUDA and a framework each create a context.",
         "This thread has no current context.",
         "The context was destroyed, or was created before a fork."},
        "If gpuinfo doctor passes, the cause is in the program."}},
      {{209},
       {{"The GPU is newer than the build, which has neither machine code for it nor PTX. Use a "
         "build "
         "for a newer CUDA.",
         "The GPU is so old that the build no longer supports it.",
         "An extension was compiled for another GPU. Rebuild it with this GPU's architecture in "
         "-arch or TORCH_CUDA_ARCH_LIST."},
        "gpuinfo doctor PROGRAM compares the program's GPU code with each GPU."}},
      {{214},
       {{"The GPU's memory had an error that ECC could not correct. Reset the GPU."},
        "gpuinfo check names the GPU, and says whether a reset is enough.",
        ErrorRole::hardware}},
      {{220, 226},
       {{"An NVLink, an NVSwitch or the GPU at the other end failed.",
         "A kernel accessed a peer's memory after the memory was freed, or after the process that "
         "owned it had ended."},
        "gpuinfo check reads the links' errors, and gpuinfo bench peer tests copies over them.",
        ErrorRole::hardware}},
      {{217, 705, 711},
       {{"These two GPUs have no peer-to-peer path. That is normal for most GeForce cards, and for "
         "GPUs on different CPU sockets.",
         "The program did not enable peer access, or enabled it for more than 8 peers without "
         "NVSwitch."},
        "gpuinfo topology shows which pairs have peer access."}},
      {{218},
       {{"The PTX is for a newer GPU than this one, or exceeds a limit such as the size of shared "
         "memory.",
         "The PTX is invalid, or comes from a toolkit that is newer than the driver."},
        "gpuinfo kernel FILE.ptx shows the compiler's log."}},
      {{205, 219},
       {{"The OpenGL context is not current, or is on another GPU, as on a laptop with two GPUs or "
         "over a remote display."},
        "gpuinfo list shows the GPUs. Compare them with the renderer that glxinfo names."}},
      {{221},
       {{"libnvidia-ptxjitcompiler is missing, or its version differs from the driver's. This "
         "happens in some containers."},
        "gpuinfo doctor checks the driver's libraries."}},
      {{222},
       {{"The program has only PTX for this GPU, from a toolkit that is newer than the driver. "
         "Update the driver, or build machine code for this GPU."},
        "gpuinfo doctor PROGRAM compares the versions, and gpuinfo kernel FILE.ptx tries one "
        "file."}},
      {{223},
       {{"CUDA_DISABLE_PTX_JIT or CUDA_DISABLE_JIT is set, and the application has only PTX for "
         "this GPU. Unset the variable."},
        "Run gpuinfo doctor in the program's environment to see which variable is set."}},
      {{304},
       {{"A sandbox or a container's security profile forbids a system call that the driver needs, "
         "or hides "
         "/proc or the device files.",
         "The process has reached its limit on open files or locked memory."},
        kCheckDoctor}},
      {{700, 714, 715, 716, 717, 718, 719},
       {{"A kernel used an index out of bounds, or a pointer that is freed, misaligned or on "
         "another device. The fault may have happened long before the call that reports it, and it "
         "makes the context unusable.",
         "A library or extension was built for another GPU or another version of the framework.",
         "The GPU is faulty, overclocked or too hot. In that case different programs fail, always "
         "on the same GPU."},
        kCheckKernelFault}},
      {{710},
       {{"An index is out of range: a label that is not below the number of classes, or a token "
         "beyond the embedding table.",
         "A value is outside its range, such as a probability that is NaN or above 1."},
        "The Assertion line in the output says which check failed. Run the program on the CPU or "
        "with CUDA_LAUNCH_BLOCKING=1 to get the right traceback. The GPU is not at fault, as "
        "gpuinfo check "
        "can confirm."}},
      {{701, 720},
       {{"The block needs more registers or shared memory than a multiprocessor has, or a "
         "cooperative grid has more blocks than can run at once. Use fewer threads.",
         "The launch has the wrong number or size of arguments, for example 64-bit numbers from "
         "Python."},
        "gpuinfo kernel FILE.ptx shows each kernel's register count and largest block size."}},
      {{702},
       {{"The display watchdog stopped a kernel that ran too long. Split the work, or use a GPU "
         "without a "
         "display.",
         "A kernel never ends."},
        "gpuinfo limits says whether this GPU has a watchdog."}},
      {{800, 801},
       {{"This GPU or platform lacks the feature. Virtual GPUs, MIG instances and WSL lack some, "
         "such as unified memory or memory shared between processes.",
         "The driver is too old for the feature, or the container is not allowed to use it."},
        "gpuinfo show lists the GPU's features and modes."}},
      {{802},
       {{"On a machine with NVSwitch, the fabric manager is not running, or its version differs "
         "from the driver's.",
         "The driver or the fabric is still starting."},
        kCheckDoctor}},
      {{803, 804},
       {{"The driver was updated, and the old kernel module is still loaded. Reboot.",
         "A container's or toolkit's forward-compatibility libcuda (cuda-compat) is loaded, and it "
         "does not work with this driver or GPU. GeForce cards cannot use it. Take it off the "
         "library path."},
        "Run gpuinfo doctor in the program's environment to see which libcuda is loaded, and the "
        "versions of that library and the kernel module."}},
      {{805, 806, 807, 808, 809, 810},
       {{"The MPS daemon is not running, belongs to another user or has reached its limit on "
         "clients.",
         "CUDA_MPS_PIPE_DIRECTORY is not the folder that the daemon uses."},
        "Run gpuinfo doctor in the program's environment to see whether a context can be created. "
        "If not, the MPS log gives the reason."}},
      {{900, 902, 903, 904, 905, 906, 907, 908},
       {{"While a CUDA graph was being captured, the program waited for the GPU, allocated memory, "
         "copied to the host or used a stream outside the capture."},
        "Run the program without CUDA graphs. The GPU is not at fault, as gpuinfo check can "
        "confirm."}},
      {{901},
       {{"An earlier call was not allowed while a CUDA graph was being captured."},
        "Run the program without CUDA graphs. The GPU is not at fault, as gpuinfo check can "
        "confirm.",
        ErrorRole::symptom}},
      {{999},
       {{"If the first CUDA call fails, the nvidia_uvm module is not loaded, has no device file, "
         "or stopped working after a suspend.",
         "The driver was updated, and the machine needs a reboot.",
         "If a later call fails, the GPU had a fault, which leaves an Xid in the kernel log."},
        kCheckDoctor,
        ErrorRole::symptom}}};
}

std::vector<CodeAdvice> nvml_advice() {
  return {{{3, 4},
           {{"This GPU does not support the query or setting, or this user has no permission for "
             "it. That is not a fault.",
             "If NVML does not even start, the user has no permission to open /dev/nvidia*."},
            "gpuinfo show --api nvml shows what can be read, and gpuinfo doctor checks the device "
            "files."}},
          {{8},
           {{"A power cable of the card is missing or loose."},
            "gpuinfo doctor names the GPU.",
            ErrorRole::hardware}},
          {{9},
           {{"The kernel module is not loaded, because the kernel was updated and the module was "
             "not rebuilt for it.",
             "Secure Boot refuses the unsigned module, or the nouveau driver is bound to the GPU.",
             "No driver is installed, or the machine has no NVIDIA GPU."},
            "gpuinfo doctor finds out which cause it is."}},
          {{10, 11, 999},
           {{"The driver has lost contact with the GPU or its firmware.",
             "A container has lost its access to the GPU."},
            "gpuinfo doctor reads the kernel log and tries the device files.",
            ErrorRole::symptom}},
          {{12, 13},
           {{"No driver is installed, or the container was started without GPUs.",
             "libnvidia-ml is older than the program expects, or is not on the library path."},
            kCheckDoctor}},
          {{14},
           {{"The InfoROM, where the card records its settings and errors, is corrupt. The GPU "
             "usually still computes correctly. Contact the vendor."},
            "gpuinfo check names the GPU, and tests it."}},
          {{15, 16},
           {{"The GPU has fallen off the bus, because of too little power, overheating or a badly "
             "seated card.",
             "The GPU had a fault, and needs a reset."},
            "gpuinfo doctor shows which GPU it is, its Xid and how to repair it.",
            ErrorRole::hardware}},
          {{17},
           {{"The container or the job's cgroup was not given this GPU.",
             "Under WSL, the Windows driver is too old or must be restarted."},
            kCheckDoctor}},
          {{18},
           {{"The driver was updated, and the old kernel module is still loaded. Reboot.",
             "A container or a second installation provides libraries of a different version."},
            "gpuinfo doctor gives both versions, and the library's path."}},
          {{19},
           {{"A program, a monitoring agent or the display still has the GPU open."},
            "gpuinfo top --once shows the processes on it."}}};
}

// CUDA's mathematical libraries fail for the same few reasons.
constexpr std::string_view kCauseNoWorkspace =
    "The GPU's memory is full, so the library has no room for its handle or workspace. A "
    "framework's caching allocator may have taken all of it.";
constexpr std::string_view kCauseEarlierKernel =
    "An earlier kernel faulted, often on an index or label out of range, and this call was the "
    "first to notice.";
constexpr std::string_view kCauseMixedLibraries =
    "The library is too old for this GPU, or is not the version that the program was built for. A "
    "toolkit on LD_LIBRARY_PATH often takes precedence over a wheel's copy.";
constexpr std::string_view kCheckMathLibrary =
    "gpuinfo top --once shows the free memory, and gpuinfo doctor PROGRAM shows which libraries "
    "the program loads. CUDA_LAUNCH_BLOCKING=1 reveals an earlier fault.";

ErrorAdvice library_did_not_start() {
  return {{kCauseNoWorkspace, kCauseEarlierKernel, kCauseMixedLibraries},
          kCheckMathLibrary,
          ErrorRole::symptom};
}
ErrorAdvice library_kernel_failed() {
  return {{kCauseEarlierKernel, kCauseMixedLibraries, kCauseNoWorkspace},
          kCheckMathLibrary,
          ErrorRole::symptom};
}
ErrorAdvice library_refused_arguments() {
  return {{"The shapes, strides or types do not match, a size is 0 or does not fit in 32 bits, or "
           "the data has a NaN.",
           kCauseMixedLibraries},
          "Run the program on the CPU for a clearer message. gpuinfo doctor PROGRAM shows which "
          "libraries it loads.",
          ErrorRole::symptom};
}
ErrorAdvice library_lacks_feature() {
  return {{"This GPU lacks the data type, such as bfloat16 before compute capability 8.0 or FP8 "
           "before 8.9.",
           "The library has no kernel for this size, layout or alignment, for example for a tensor "
           "that is "
           "very large or not contiguous.",
           kCauseMixedLibraries},
          "gpuinfo doctor PROGRAM gives the GPU's compute capability and the libraries that the "
          "program loads.",
          ErrorRole::symptom};
}

std::vector<CodeAdvice> cudnn_advice() {
  return {{{1001, 4000, 4003, 4004}, library_did_not_start()},
          {{1002, 1008, 3005, 3006, 3008, 3009},
           {{"Another cuDNN on LD_LIBRARY_PATH is loaded instead of all or part of the cuDNN that "
             "came with the framework.",
             "The installed cuDNN is incomplete, older than the framework needs, or for another "
             "CUDA version."},
            "gpuinfo doctor PROGRAM shows which copy of each library is loaded."}},
          {{2000, 2001}, library_refused_arguments()},
          {{3000}, library_lacks_feature()},
          {{4006, 5000}, library_kernel_failed()}};
}

std::vector<CodeAdvice> nccl_advice() {
  return {
      {{1},
       {{"The GPU's memory is full, so NCCL has no room for its buffers.",
         "NCCL was built for a newer CUDA than the driver supports, or lacks code for this GPU.",
         "An earlier kernel faulted, or peer access between the GPUs is broken."},
        "Run the program with NCCL_DEBUG=WARN, and give the CUDA error that it prints to gpuinfo "
        "doctor --explain. gpuinfo "
        "doctor PROGRAM checks the versions, and gpuinfo bench peer tests copies between GPUs.",
        ErrorRole::symptom}},
      {{2},
       {{"/dev/shm is too small, as in a container without --shm-size or --ipc=host.",
         "NCCL chose a network interface that does not reach the other nodes, or a firewall blocks "
         "the connection. Set NCCL_SOCKET_IFNAME.",
         "The limit on locked memory (ulimit -l) is too low for InfiniBand, or another rank has "
         "died."},
        "NCCL_DEBUG=WARN names the call that failed. If gpuinfo bench peer passes, the GPUs and "
        "their links are healthy.",
        ErrorRole::symptom}},
      {{3},
       {{"The ranks differ in their NCCL version, settings or network interfaces.",
         "NCCL cannot work out how the GPUs are connected, as in some virtual machines and "
         "containers."},
        "NCCL_DEBUG=WARN gives the reason, and gpuinfo topology shows the connections.",
        ErrorRole::symptom}},
      {{4, 5},
       {{"Two ranks use the same GPU, because the program did not choose one by its local rank.",
         "The ranks disagree on the number of ranks, or on a call's arguments.",
         "NCCL_NET or another variable asks for something that this machine does not have."},
        "NCCL_DEBUG=WARN gives the reason, and gpuinfo list shows how many GPUs a rank sees.",
        ErrorRole::symptom}},
      {{6},
       {{"Another rank died first. Its own log has the cause.",
         "The network between the nodes failed, or a firewall blocks the connection."},
        "Give the logs of all ranks together to gpuinfo doctor --explain -, and run gpuinfo check "
        "on the other rank's node.",
        ErrorRole::fallout}}};
}

std::vector<CodeAdvice> advice_of_source(ErrorSource source) {
  switch (source) {
    case ErrorSource::opencl: return opencl_advice();
    case ErrorSource::cuda: return cuda_advice();
    case ErrorSource::nvml: return nvml_advice();
    case ErrorSource::cudnn: return cudnn_advice();
    case ErrorSource::nccl: return nccl_advice();
    case ErrorSource::cublas:
      return {{{1, 3}, library_did_not_start()},
              {{7}, library_refused_arguments()},
              {{8, 15}, library_lacks_feature()},
              {{11, 13, 14}, library_kernel_failed()}};
    case ErrorSource::cusolver:
    case ErrorSource::cusparse:
      return {{{1, 2, 7}, library_did_not_start()},
              {{3}, library_refused_arguments()},
              {{4}, library_lacks_feature()},
              {{5, 6}, library_kernel_failed()}};
    case ErrorSource::cufft:
      return {{{2, 7}, library_did_not_start()},
              {{4, 8}, library_refused_arguments()},
              {{5, 6}, library_kernel_failed()}};
  }
  return {};
}

}  // namespace

ErrorAdvice advice_for_code(ErrorSource source, int code) {
  for (CodeAdvice& row : advice_of_source(source)) {
    if (std::ranges::count(row.codes, code) > 0) return std::move(row.advice);
  }
  // cuDNN's codes from 2000 on refine the round thousand below them.
  const bool refines = source == ErrorSource::cudnn && code > 2000 && code % 1000 != 0;
  return refines ? advice_for_code(source, code - code % 1000) : ErrorAdvice{};
}

}  // namespace gpuinfo
