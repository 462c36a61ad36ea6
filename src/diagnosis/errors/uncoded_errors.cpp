// Errors that are a message and have no code, with their usual causes.
#include "diagnosis/errors/known_error.hpp"

namespace gpuinfo {
namespace {

struct MessageRow {
  const char* title;
  Phrases messages;
  ErrorAdvice advice;
};

std::vector<MessageRow> loader_messages() {
  return {
      {"The NVIDIA driver's library was not found",
       {"libcuda.so.1: cannot open shared object", "libcuda.so: cannot open shared object",
        "libnvidia-ml.so.1: cannot open shared object",
        "libnvidia-ml.so: cannot open shared object", "libcuda.so.1 => not found",
        "Found no NVIDIA driver on your system", "load library failed: libnvidia-ml.so.1",
        "load library failed: libnvidia-ml.so.1: cannot open shared object"},
       {{"The container was started without GPUs (--gpus all, or --nv for Apptainer), or this is a "
         "login or build node that has none.",
         "No NVIDIA driver is installed. The CUDA toolkit and Python's wheels do not include a "
         "driver.",
         "The library is not on the loader's path, or the program asks for the name without .1, "
         "which only development packages provide."},
        kCheckDoctor}},
      {"The OpenCL loader was not found",
       {"libOpenCL.so.1: cannot open shared object", "libOpenCL.so: cannot open shared object",
        "libOpenCL.so.1 => not found"},
       {{"The loader's package, often called ocl-icd, is not installed. A GPU's driver does not "
         "always include it.",
         "The program asks for the name without .1, which only the development package provides."},
        "gpuinfo doctor checks the loader and the drivers that it loads."}},
      {"The dynamic loader did not find a library",
       {"cannot open shared object", "=> not found", "Unable to load any of {libcudnn"},
       {{"The program was built for a major version of CUDA or cuDNN that is not installed. The "
         "number after .so must be the same.",
         "The library is installed, but its folder is not on LD_LIBRARY_PATH. It may be in a "
         "wheel's nvidia folder, or in an environment module that was not loaded.",
         "The library is not installed in this environment."},
        "gpuinfo doctor PROGRAM shows which library is missing, which file needs it, and any copy "
        "that is installed nearby."}},
      {"The dynamic loader could not start the program",
       {"error while loading shared libraries"},
       {{"The library in the message is not installed, or is not on the library path.",
         "The file is damaged, or for another architecture."},
        "gpuinfo doctor PROGRAM finds out which cause it is.",
        ErrorRole::summary}},
      {"A library lacks a symbol that the program needs",
       {"undefined symbol:", "symbol lookup error",
        "not defined in file * with link time reference", "Invalid handle. Cannot load symbol"},
       {{"An older copy of a library is loaded first. Often a toolkit on LD_LIBRARY_PATH takes "
         "precedence over a wheel's libnvJitLink, cuBLAS, cuDNN or NCCL.",
         "An extension was built for another version of PyTorch, or with a different C++ ABI. The "
         "symbol "
         "then has c10, at or torch in it. Rebuild the extension.",
         "The driver is older than the program needs. The symbol then starts with cu or nvml."},
        "gpuinfo doctor PROGRAM shows which copy is loaded, and another copy that would work."}},
      {"A library is older than the one that the program was built with",
       {"version * not found (required by", "GLIBC * not found", "GLIBCXX * not found",
        "CXXABI * not found"},
       {{"An older copy is loaded first, such as a conda environment's libstdc++.",
         "The program was built on a newer system. For a GLIBC version, only a rebuild or a "
         "container helps."},
        "gpuinfo doctor PROGRAM shows which copy is loaded, and another copy that would work."}},
      {"The dynamic loader found a file that it cannot load",
       {"wrong ELF class", "invalid ELF header", ": file too short"},
       {{"The library is for another architecture, such as a 32-bit copy.",
         "The file is empty or truncated. An image that was saved from a container with GPUs has "
         "empty files in place of the driver's libraries."},
        "gpuinfo doctor PROGRAM names the file."}},
      {"The dynamic loader could not map a library",
       {"failed to map segment from shared object"},
       {{"The process has too little address space or memory, for example under ulimit -v. CUDA's "
         "libraries are "
         "large.",
         "The library is on a file system that is mounted noexec."},
        "gpuinfo doctor finds such a limit, and gpuinfo maps says how much the drivers need."}},
      {"A library was built for another page size",
       {"ELF load command alignment not page-aligned",
        "ELF load command address/offset not page-aligned",
        "jemalloc: Unsupported system page size"},
       {{"It was built for 4 KiB pages, and this kernel uses 64 KiB pages, as is usual on GH200 "
         "and GB200. Install a newer build, or link it with -Wl,-z,max-page-size=65536.",
         "strip or patchelf has damaged the file. Install it again."},
        "getconf PAGESIZE prints the kernel's page size, and gpuinfo doctor PROGRAM names a "
        "library that is not aligned for it."}},
      {"A library was loaded too late for its thread-local storage",
       {"cannot allocate memory in static TLS block"},
       {{"Other libraries have used up the static TLS space. Import this library first, or name it "
         "in "
         "LD_PRELOAD."},
        "gpuinfo doctor PROGRAM shows the libraries that it needs."}},
      {"An optional library was not loaded",
       {"Failed to load image Python extension",
        "Failed to load image Python extension * undefined symbol",
        "Failed to load image Python extension * cannot open shared object",
        "Could not load dynamic library 'libnvinfer * cannot open shared object",
        "Could not load dynamic library 'libnvinfer_plugin * cannot open shared object",
        "libnccl-net * cannot open shared object", "libnccl-tuner * cannot open shared object",
        "libnccl-profiler * cannot open shared object"},
       {{"torchvision's image reader, TensorRT or a plugin of NCCL is missing or has the wrong "
         "version. That matters only if the program uses it."},
        "gpuinfo doctor PROGRAM checks the libraries that the program really needs.",
        ErrorRole::harmless}}};
}

std::vector<MessageRow> driver_tool_messages() {
  return {
      {"NVML could not start, with an unknown error",
       {"Failed to initialize NVML: Unknown Error"},
       {{"A running container lost its GPUs when systemd reloaded its cgroups. Restart it, and "
         "pass the /dev/nvidia* files with --device or use CDI.",
         "The container was given the driver's libraries but has no permission to open the device "
         "files, for example with no-cgroups = true."},
        "Run gpuinfo doctor in the container and on the host. If only the host passes, the GPU is "
        "healthy."}},
      {"NVML could not start",
       {"Failed to initialize NVML"},
       {{"The container was started without GPUs, or has lost them.",
         "The driver was updated, and the machine needs a reboot.",
         "The kernel module is not loaded."},
        kCheckDoctor,
        ErrorRole::summary}},
      {"The driver cannot access one of its GPUs",
       {"Unable to determine the device handle"},
       {{"The GPU has fallen off the bus, because of too little power, overheating or a badly "
         "seated card.",
         "The driver could not initialise the GPU, or the GPU's firmware has stopped."},
        "gpuinfo doctor shows which GPU it is, what the kernel log says about it, and how to "
        "repair it.",
        ErrorRole::hardware}},
      {"The NVIDIA driver is loaded, but has no GPU",
       {"No devices were found", "RmInitAdapter failed"},
       {{"The driver could not initialise the GPU. The GPU may need the open kernel module, "
         "different firmware, or more PCI address space from the BIOS.",
         "The job or container was given no GPU.", "The GPU has fallen off the bus."},
        "gpuinfo doctor reads the driver's reason from the kernel log."}},
      {"The user may not open a Jetson's GPU",
       {"NvRmMemInitNvmap failed with Permission denied"},
       {{"The user is not in the video group, which owns the GPU's device files. Add the user and "
         "log in again, or start the container with --group-add video."},
        "Compare the groups that id prints with the group that ls -l /dev/nvmap shows. gpuinfo "
        "doctor then shows whether CUDA starts."}},
      {"clinfo found no OpenCL platform",
       {"Number of platforms 0"},
       advice_for_code(ErrorSource::opencl, -1001)},
      {"clinfo tried a type of device that a platform lacks",
       {"Invalid device type for platform"},
       {{"clinfo tries every type of device, so this is not a fault."},
        "gpuinfo list --platforms shows the devices of each platform.",
        ErrorRole::harmless}},
      {"nvidia-smi is not installed",
       {"nvidia-smi: command not found", "nvidia-smi: not found", "command not found: nvidia-smi",
        "Command 'nvidia-smi' not found", "nvidia-smi\": executable file not found"},
       {{"The container was started without GPUs, or this node has none.",
         "The driver, or its package of utilities, is not installed."},
        "gpuinfo doctor works without nvidia-smi, and finds out which cause it is."}},
      {"Docker cannot give GPUs to a container",
       {"could not select device driver * with capabilities",
        "unknown or invalid runtime name: nvidia"},
       {{"The NVIDIA Container Toolkit is not installed, or Docker was not configured for it and "
         "restarted."},
        "Run gpuinfo doctor on the host to see whether the driver itself works."}},
      {"The NVIDIA Container Toolkit could not set up a container",
       {"nvidia-container-cli: initialization error", "nvidia-container-cli: detection error",
        "nvidia-container-cli: ldcache error"},
       {{"The host's driver is missing, not loaded or only partly updated.",
         "The toolkit's configuration is wrong for this host, for example with rootless Docker or "
         "a different path to ldconfig."},
        "If gpuinfo doctor passes on the host, the cause is in the toolkit's configuration.",
        ErrorRole::summary}},
      {"The container needs a newer driver",
       {"unsatisfied condition: cuda"},
       {{"The image is for a newer CUDA than the host's driver supports. Update the driver, or use "
         "an older image."},
        "Run gpuinfo doctor on the host to see which CUDA version the driver supports."}}};
}

std::vector<MessageRow> collective_messages() {
  return {
      {"Two ranks of NCCL use the same GPU",
       {"Duplicate GPU detected"},
       {{"The program did not choose a GPU by its local rank, for example with "
         "torch.cuda.set_device.",
         "More ranks were started on the node than there are visible GPUs."},
        "Run gpuinfo list in a rank's environment to see which GPUs are visible to it."}},
      {"NCCL could not use shared memory",
       {"while creating shared memory segment", "while attaching to shared memory segment",
        "failed to create shared memory file"},
       {{"/dev/shm is too small or full, as in a container without --shm-size or --ipc=host.",
         "The ranks do not share one /dev/shm, have no permission to write to it, or something "
         "removed their "
         "files."},
        "df /dev/shm shows the free space. gpuinfo topology shows which GPUs have no peer-to-peer "
        "path, and so need shared memory."}},
      {"NCCL could not connect its ranks",
       {"no socket interface found", "socketStartConnect: Connect to",
        "socketPollConnect to * failed", "socketPollConnect: connect",
        "ncclOsSocketPollConnect: connect"},
       {{"NCCL chose an interface that does not reach the other nodes, or NCCL_SOCKET_IFNAME names "
         "an interface that does not exist.",
         "A firewall blocks the connection, or the other rank has already died."},
        "NCCL_DEBUG=INFO names the interface. gpuinfo does not test the network, but gpuinfo check "
        "on each "
        "node rules out its GPUs.",
        ErrorRole::symptom}},
      {"An InfiniBand or RoCE call of NCCL failed",
       {"Call to ibv * failed", "NET/IB: Got completion"},
       {{"The limit on locked memory is too low. ulimit -l should be unlimited in the job.",
         "A port is down, NCCL_IB_HCA or NCCL_IB_GID_INDEX is wrong, or the other rank has died."},
        "If the program runs with NCCL_IB_DISABLE=1, the cause is in the network. gpuinfo check "
        "rules out "
        "the GPUs.",
        ErrorRole::symptom}},
      {"NCCL could not use NVSwitch's multicast",
       {"Failed to bind NVLink SHARP", "Failed to bind NVLink SHARP * CUDA error"},
       {{"The fabric manager was restarted without a reset of the GPUs, or the fabric is degraded. "
         "NCCL_NVLS_ENABLE=0 works around it."},
        "gpuinfo check reads the state of the fabric."}},
      {"A rank could not reach rank 0 to start NCCL",
       {"is setting up NCCL communicator and retrieving",
        "may indicate a possible application crash on rank 0"},
       {{"Rank 0 died, or was busy for longer than the timeout, before the first collective. Its "
         "own log has the cause.",
         "MASTER_ADDR or MASTER_PORT cannot be reached from this node."},
        "Give the logs of all ranks together to gpuinfo doctor --explain -, and run gpuinfo check "
        "on the node of rank 0.",
        ErrorRole::fallout}},
      {"torchrun reports that a rank has failed",
       {"ChildFailedError"},
       {{"The rank's own error is further up in the log.",
         "If its exit code is -9, the host ran out of memory. If it is -7, /dev/shm is too small."},
        "Give the whole log to gpuinfo doctor --explain -, on stdin.",
        ErrorRole::summary}},
      {"A collective operation timed out",
       {"Watchdog caught collective operation timeout", "milliseconds before timing out",
        "NCCL communicator was aborted", "watchdog got stuck for"},
       {{"One rank died or is busy with something else, such as saving or loading, and the others "
         "waited for "
         "it. Its own log has the cause.",
         "The ranks do not make the same calls, for example because they have different numbers of "
         "batches.",
         "If the first collective times out, the network is unreachable, or copies between the "
         "GPUs hang, often because of PCIe ACS or an IOMMU. Try NCCL_P2P_DISABLE=1.",
         "A GPU or a link has failed."},
        "gpuinfo bench peer tests the copies, gpuinfo check finds a failed GPU, and gpuinfo top "
        "shows which rank is idle.",
        ErrorRole::fallout}}};
}

std::vector<MessageRow> framework_messages() {
  return {
      {"The framework was built without CUDA",
       {"Torch not compiled with CUDA enabled",
        "PyTorch is not linked with support for cuda devices",
        "CUDA-enabled jaxlib is not installed"},
       {{"A CPU-only build is installed, from a CPU-only package index or because conda chose it. "
         "Install a CUDA "
         "build.",
         "The program runs in a different environment from the one that you installed into."},
        "Run gpuinfo doctor PYTHON, where PYTHON is the program's interpreter, to see which build "
        "is installed."}},
      {"PyTorch sees no GPU",
       {"torch.cuda.is_available() is False", "ProcessGroupNCCL is only supported with GPUs"},
       {{"A CPU-only build is installed, or a build for a newer CUDA than the driver supports.",
         "The machine, job or container has no GPU, or CUDA_VISIBLE_DEVICES hides it. To load a "
         "checkpoint without a GPU, pass map_location."},
        "Run gpuinfo doctor PYTHON, where PYTHON is the program's interpreter, to find out which "
        "cause it is.",
        ErrorRole::symptom}},
      {"TensorFlow did not find CUDA's libraries",
       {"Could not find cuda drivers on your machine"},
       {{"The CUDA runtime of the version that TensorFlow was built for is not installed, or not "
         "on the "
         "library path.",
         "The machine or container has no GPU or no driver."},
        "Run gpuinfo doctor PYTHON, where PYTHON is the program's interpreter, to find out which "
        "cause it is.",
        ErrorRole::summary}},
      {"CUDA was used before a fork",
       {"Cannot re-initialize CUDA in forked subprocess"},
       {{"A data loader's worker or a multiprocessing child uses the GPU. Keep workers on the CPU, "
         "or use the spawn start method.",
         "An import used CUDA before the program forked."},
        "The cause is in the program. gpuinfo maps shows what a fork does to each driver."}},
      {"Tensors of one operation are on different devices",
       {"Expected all tensors to be on the same device",
        "All input tensors need to be on the same GPU",
        "Input type * and weight type * should be the same"},
       {{"The model was moved to the GPU and an input was not, or the other way round. Their types "
         "may differ too.",
         "The model is spread over several GPUs."},
        "The cause is in the program, and the message names both devices or types. gpuinfo list "
        "shows the GPUs' indices."}},
      {"Packages were built for different CUDA versions",
       {"mismatches the version that was used to compile PyTorch",
        "were compiled with different CUDA"},
       {{"The nvcc on PATH or in CUDA_HOME has a different CUDA version from PyTorch.",
         "The wheels came from different package indexes."},
        "gpuinfo doctor PYTHON gives the CUDA version of each package and of nvcc."}},
      {"The CUDA compiler does not know this GPU",
       {"Unsupported gpu architecture", "invalid value for --gpu-architecture",
        "is not defined for option 'gpu-architecture'", "is not defined for option 'gpu-name'",
        "Unknown CUDA arch"},
       {{"The toolkit or framework is older than the GPU.",
         "The build asks for an old GPU that this toolkit has dropped. CUDA 13 supports nothing "
         "older than sm_75."},
        "gpuinfo doctor gives each GPU's compute capability, and the CUDA version of the nvcc on "
        "PATH."}},
      {"cuDNN has no algorithm for this operation",
       {"unable to find an engine to execute this computation",
        "Unable to find a valid cuDNN algorithm", "Failed to get convolution algorithm"},
       {{"Parts of different cuDNN versions are loaded, often because a cuDNN on LD_LIBRARY_PATH "
         "takes precedence over a wheel's copy.",
         "The GPU's memory is too full for a workspace.", "This GPU lacks the data type."},
        "gpuinfo doctor PROGRAM names the cuDNN that is loaded, and gpuinfo top --once shows the "
        "free memory.",
        ErrorRole::symptom}},
      {"PyCUDA could not compile a kernel",
       {"nvcc compilation of * failed", "nvcc preprocessing of * failed", "error invoking 'nvcc"},
       {{"The source has an error. nvcc's output shows where.",
         "nvcc is not on PATH, is too old for this GPU, or does not support the host compiler."},
        "gpuinfo doctor gives the CUDA version of the nvcc on PATH, and each GPU's compute "
        "capability.",
        ErrorRole::symptom}},
      {"PyCUDA could not clean up its context",
       {"context stack was not empty", "a clean-up operation failed (dead context maybe?)"},
       {{"An earlier error ended the program or its context.",
         "The program created or pushed a context and never popped it. This often happens in a "
         "thread."},
        "Look for an earlier error. If gpuinfo doctor passes, the cause is in the program.",
        ErrorRole::fallout}},
      {"PyCUDA has no current context",
       {"explicit_context_dependent failed: invalid device context", "no currently active context"},
       {{"This thread has no CUDA context. pycuda.autoinit makes its context current only in the "
         "thread that imports it, so push the context in the other threads."},
        "If gpuinfo doctor passes, the cause is in the program."}},
      {"The program has no code for this AMD GPU",
       {"hipErrorNoBinaryForGpu", "HIP error: invalid device function",
        "HIP error: no kernel image is available"},
       {{"The program was not built for this GPU's gfx target.",
         "HSA_OVERRIDE_GFX_VERSION names another target, or the program chose the integrated GPU."},
        "gpuinfo doctor PROGRAM compares the program's GPU code with each GPU."}}};
}

}  // namespace

std::vector<KnownError> uncoded_errors() {
  std::vector<KnownError> errors;
  for (const auto& rows :
       {loader_messages(), driver_tool_messages(), collective_messages(), framework_messages()}) {
    for (const MessageRow& row : rows)
      errors.push_back({.title = row.title, .messages = row.messages, .advice = row.advice});
  }
  return errors;
}

}  // namespace gpuinfo
