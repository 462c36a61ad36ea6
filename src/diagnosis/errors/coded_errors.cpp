// The names and messages of each library's error codes, as the library itself gives them.
#include <algorithm>
#include <span>

#include "diagnosis/errors/known_error.hpp"
#include "snapshot/driver_error.hpp"

namespace gpuinfo {
namespace {

/// Rows with the same code add up.
struct CodeSpelling {
  int code;
  std::string_view name;
  std::string_view message = {};
  bool vague = false;
};
constexpr bool kVague = true;

// From cudaGetErrorName and cudaGetErrorString of CUDA 13.0.
constexpr CodeSpelling kCudaRuntimeSpellings[] = {
    {1, "cudaErrorInvalidValue", "invalid argument", kVague},
    {2, "cudaErrorMemoryAllocation", "out of memory", kVague},
    {3, "cudaErrorInitializationError", "initialization error", kVague},
    {4, "cudaErrorCudartUnloading", "driver shutting down", kVague},
    {5, "cudaErrorProfilerDisabled", "profiler disabled while using external profiling tool"},
    {6, "cudaErrorProfilerNotInitialized",
     "profiler not initialized: call cudaProfilerInitialize()"},
    {7, "cudaErrorProfilerAlreadyStarted", "profiler already started", kVague},
    {8, "cudaErrorProfilerAlreadyStopped", "profiler already stopped", kVague},
    {9, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
    {12, "cudaErrorInvalidPitchValue", "invalid pitch argument"},
    {13, "cudaErrorInvalidSymbol", "invalid device symbol"},
    {16, "cudaErrorInvalidHostPointer", "invalid host pointer", kVague},
    {17, "cudaErrorInvalidDevicePointer", "invalid device pointer"},
    {18, "cudaErrorInvalidTexture", "invalid texture reference"},
    {19, "cudaErrorInvalidTextureBinding", "texture is not bound to a pointer"},
    {20, "cudaErrorInvalidChannelDescriptor", "invalid channel descriptor"},
    {21, "cudaErrorInvalidMemcpyDirection", "invalid copy direction for memcpy"},
    {22, "cudaErrorAddressOfConstant", "invalid address of constant"},
    {23, "cudaErrorTextureFetchFailed", "fetch from texture failed"},
    {24, "cudaErrorTextureNotBound", "cannot fetch from a texture that is not bound"},
    {25, "cudaErrorSynchronizationError", "incorrect use of __syncthreads()"},
    {26, "cudaErrorInvalidFilterSetting", "linear filtering not supported for non-float type"},
    {27, "cudaErrorInvalidNormSetting", "read as normalized float not supported for data type"},
    {28, "cudaErrorMixedDeviceExecution",
     "device emulation mode and device execution mode cannot be mixed"},
    {31, "cudaErrorNotYetImplemented", "feature not yet implemented", kVague},
    {32, "cudaErrorMemoryValueTooLarge", "memory size or pointer value too large to fit in 32 bit"},
    {34, "cudaErrorStubLibrary", "CUDA driver is a stub library"},
    {35, "cudaErrorInsufficientDriver",
     "CUDA driver version is insufficient for CUDA runtime version"},
    {36, "cudaErrorCallRequiresNewerDriver",
     "API call is not supported in the installed CUDA driver"},
    {37, "cudaErrorInvalidSurface", "invalid surface reference"},
    {43, "cudaErrorDuplicateVariableName", "duplicate global variable looked up by string name"},
    {44, "cudaErrorDuplicateTextureName", "duplicate texture looked up by string name"},
    {45, "cudaErrorDuplicateSurfaceName", "duplicate surface looked up by string name"},
    {46, "cudaErrorDevicesUnavailable", "CUDA-capable device(s) is/are busy or unavailable"},
    {49, "cudaErrorIncompatibleDriverContext", "incompatible driver context"},
    {52, "cudaErrorMissingConfiguration", "__global__ function call is not configured"},
    {53, "cudaErrorPriorLaunchFailure", "unspecified launch failure in prior launch"},
    {65, "cudaErrorLaunchMaxDepthExceeded", "launch would exceed maximum depth of nested launches"},
    {66, "cudaErrorLaunchFileScopedTex",
     "launch failed because kernel uses unsupported, file-scoped textures (texture objects are "
     "supported)"},
    {67, "cudaErrorLaunchFileScopedSurf",
     "launch failed because kernel uses unsupported, file-scoped surfaces (surface objects are "
     "supported)"},
    {68, "cudaErrorSyncDepthExceeded",
     "cudaDeviceSynchronize failed because caller's grid depth exceeds "
     "cudaLimitDevRuntimeSyncDepth"},
    {69, "cudaErrorLaunchPendingCountExceeded",
     "launch failed because launch would exceed cudaLimitDevRuntimePendingLaunchCount"},
    {98, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    {100, "cudaErrorNoDevice", "no CUDA-capable device is detected"},
    {101, "cudaErrorInvalidDevice", "invalid device ordinal"},
    {102, "cudaErrorDeviceNotLicensed", "device doesn't have valid Grid license"},
    {103, "cudaErrorSoftwareValidityNotEstablished", "integrity checks failed", kVague},
    {127, "cudaErrorStartupFailure", "startup failure in cuda runtime", kVague},
    {200, "cudaErrorInvalidKernelImage", "device kernel image is invalid"},
    {201, "cudaErrorDeviceUninitialized", "invalid device context"},
    {205, "cudaErrorMapBufferObjectFailed", "mapping of buffer object failed"},
    {206, "cudaErrorUnmapBufferObjectFailed", "unmapping of buffer object failed"},
    {207, "cudaErrorArrayIsMapped", "array is mapped", kVague},
    {208, "cudaErrorAlreadyMapped", "resource already mapped", kVague},
    {209, "cudaErrorNoKernelImageForDevice",
     "no kernel image is available for execution on the device"},
    {210, "cudaErrorAlreadyAcquired", "resource already acquired", kVague},
    {211, "cudaErrorNotMapped", "resource not mapped", kVague},
    {212, "cudaErrorNotMappedAsArray", "resource not mapped as array", kVague},
    {213, "cudaErrorNotMappedAsPointer", "resource not mapped as pointer", kVague},
    {214, "cudaErrorECCUncorrectable", "uncorrectable ECC error encountered"},
    {215, "cudaErrorUnsupportedLimit", "limit is not supported on this architecture"},
    {216, "cudaErrorDeviceAlreadyInUse",
     "exclusive-thread device already in use by a different thread"},
    {217, "cudaErrorPeerAccessUnsupported",
     "peer access is not supported between these two devices"},
    {218, "cudaErrorInvalidPtx", "a PTX JIT compilation failed"},
    {219, "cudaErrorInvalidGraphicsContext", "invalid OpenGL or DirectX context"},
    {220, "cudaErrorNvlinkUncorrectable",
     "uncorrectable NVLink error detected during the execution"},
    {221, "cudaErrorJitCompilerNotFound", "PTX JIT compiler library not found"},
    {222, "cudaErrorUnsupportedPtxVersion",
     "the provided PTX was compiled with an unsupported toolchain"},
    {223, "cudaErrorJitCompilationDisabled", "PTX JIT compilation was disabled"},
    {224, "cudaErrorUnsupportedExecAffinity", "the provided execution affinity is not supported"},
    {225, "cudaErrorUnsupportedDevSideSync",
     "the provided PTX contains unsupported call to cudaDeviceSynchronize"},
    {226, "cudaErrorContained",
     "Invalid access of peer GPU memory over nvlink or a hardware error"},
    {300, "cudaErrorInvalidSource", "device kernel image is invalid"},
    {301, "cudaErrorFileNotFound", "file not found", kVague},
    {302, "cudaErrorSharedObjectSymbolNotFound", "shared object symbol not found", kVague},
    {303, "cudaErrorSharedObjectInitFailed", "shared object initialization failed", kVague},
    {304, "cudaErrorOperatingSystem", "OS call failed or operation not supported on this OS"},
    {400, "cudaErrorInvalidResourceHandle", "invalid resource handle", kVague},
    {401, "cudaErrorIllegalState", "the operation cannot be performed in the present state",
     kVague},
    {402, "cudaErrorLossyQuery", "attempted introspection would be semantically lossy"},
    {500, "cudaErrorSymbolNotFound", "named symbol not found"},
    {600, "cudaErrorNotReady", "device not ready", kVague},
    {700, "cudaErrorIllegalAddress", "an illegal memory access was encountered"},
    {701, "cudaErrorLaunchOutOfResources", "too many resources requested for launch"},
    {702, "cudaErrorLaunchTimeout", "the launch timed out and was terminated"},
    {703, "cudaErrorLaunchIncompatibleTexturing", "launch uses incompatible texturing mode"},
    {704, "cudaErrorPeerAccessAlreadyEnabled", "peer access is already enabled"},
    {705, "cudaErrorPeerAccessNotEnabled", "peer access has not been enabled"},
    {708, "cudaErrorSetOnActiveProcess", "cannot set while device is active in this process"},
    {709, "cudaErrorContextIsDestroyed", "context is destroyed", kVague},
    {710, "cudaErrorAssert", "device-side assert triggered"},
    {711, "cudaErrorTooManyPeers", "peer mapping resources exhausted"},
    {712, "cudaErrorHostMemoryAlreadyRegistered",
     "part or all of the requested memory range is already mapped"},
    {713, "cudaErrorHostMemoryNotRegistered",
     "pointer does not correspond to a registered memory region"},
    {714, "cudaErrorHardwareStackError", "hardware stack error", kVague},
    {715, "cudaErrorIllegalInstruction", "an illegal instruction was encountered"},
    {716, "cudaErrorMisalignedAddress", "misaligned address", kVague},
    {717, "cudaErrorInvalidAddressSpace", "operation not supported on global/shared address space"},
    {718, "cudaErrorInvalidPc", "invalid program counter", kVague},
    {719, "cudaErrorLaunchFailure", "unspecified launch failure"},
    {720, "cudaErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"},
    {721, "cudaErrorTensorMemoryLeak", "tensor memory not completely freed"},
    {800, "cudaErrorNotPermitted", "operation not permitted", kVague},
    {801, "cudaErrorNotSupported", "operation not supported", kVague},
    {802, "cudaErrorSystemNotReady", "system not yet initialized"},
    {803, "cudaErrorSystemDriverMismatch",
     "system has unsupported display driver / cuda driver combination"},
    {804, "cudaErrorCompatNotSupportedOnDevice",
     "forward compatibility was attempted on non supported HW"},
    {805, "cudaErrorMpsConnectionFailed",
     "MPS client failed to connect to the MPS control daemon or the MPS server"},
    {806, "cudaErrorMpsRpcFailure",
     "the remote procedural call between the MPS server and the MPS client failed"},
    {807, "cudaErrorMpsServerNotReady",
     "MPS server is not ready to accept new MPS client requests"},
    {808, "cudaErrorMpsMaxClientsReached",
     "the hardware resources required to create MPS client have been exhausted"},
    {809, "cudaErrorMpsMaxConnectionsReached",
     "the hardware resources required to support device connections have been exhausted"},
    {810, "cudaErrorMpsClientTerminated", "the MPS client has been terminated by the server"},
    {811, "cudaErrorCdpNotSupported",
     "is using CUDA Dynamic Parallelism, but the current configuration, like MPS, does not support "
     "it"},
    {812, "cudaErrorCdpVersionMismatch",
     "unsupported interaction between different versions of CUDA Dynamic Parallelism"},
    {900, "cudaErrorStreamCaptureUnsupported", "operation not permitted when stream is capturing"},
    {901, "cudaErrorStreamCaptureInvalidated",
     "operation failed due to a previous error during capture"},
    {902, "cudaErrorStreamCaptureMerge",
     "operation would result in a merge of separate capture sequences"},
    {903, "cudaErrorStreamCaptureUnmatched",
     "capture was not ended in the same stream as it began"},
    {904, "cudaErrorStreamCaptureUnjoined", "capturing stream has unjoined work"},
    {905, "cudaErrorStreamCaptureIsolation",
     "dependency created on uncaptured work in another stream"},
    {906, "cudaErrorStreamCaptureImplicit",
     "operation would make the legacy stream depend on a capturing blocking stream"},
    {907, "cudaErrorCapturedEvent",
     "operation not permitted on an event last recorded in a capturing stream"},
    {908, "cudaErrorStreamCaptureWrongThread",
     "attempt to terminate a thread-local capture sequence from another thread"},
    {909, "cudaErrorTimeout", "wait operation timed out", kVague},
    {910, "cudaErrorGraphExecUpdateFailure",
     "the graph update was not performed because it included changes which violated constraints "
     "specific to instantiated graph update"},
    {911, "cudaErrorExternalDevice",
     "an async error has occured in external entity outside of CUDA"},
    {912, "cudaErrorInvalidClusterSize",
     "a kernel launch error has occurred due to cluster misconfiguration"},
    {913, "cudaErrorFunctionNotLoaded",
     "the function handle is not loaded when calling an API that requires a loaded function"},
    {914, "cudaErrorInvalidResourceType",
     "one or more resources passed in are not valid resource types for the operation"},
    {915, "cudaErrorInvalidResourceConfiguration",
     "one or more resources are insufficient or non-applicable for the operation"},
    {999, "cudaErrorUnknown", "unknown error", kVague},
};

// What earlier releases, PyTorch and other frameworks say for the same codes.
constexpr CodeSpelling kCudaOtherSpellings[] = {
    {2, "", "CUDA out of memory"},
    {2, "", "cuda.OutOfMemoryError"},
    {2, "", "torch.OutOfMemoryError"},
    {2, "", "cupy.cuda.memory.OutOfMemoryError"},
    {2, "", "OOM when allocating tensor"},
    {2, "", "RESOURCE_EXHAUSTED: Out of memory"},
    {3, "", "CUDA driver initialization failed"},
    {35, "", "CUDA driver version is insufficient"},
    {35, "", "driver version is insufficient"},
    {35, "", "NVIDIA driver on your system is too old"},
    {46, "", "CUDA-capable devices are busy or unavailable"},
    {100, "", "No CUDA GPUs are available"},
    {100, "", "no CUDA-capable device"},
    {209, "", "no kernel image is available"},
    {209, "", "no kernel image", kVague},
    {209, "", "no binary for GPU", kVague},
    {209, "", "is not compatible with the current PyTorch installation"},
    {209, "", "PyTorch no longer supports this GPU because it is too old"},
    {214, "", "uncorrectable ECC error"},
    {222, "", "PTX was compiled with an unsupported toolchain"},
    {700, "", "illegal memory access"},
    {710, "", "device-side assert"},
    {710, "", "block: * thread: * Assertion * failed"},
    {803, "", "unsupported display driver / cuda driver combination"},
    {804, "", "forward compatibility was attempted"},
    {999, "", "CUDA unknown error"},
};

// From nvmlErrorString, which nvidia-smi prints, and from pynvml.
constexpr CodeSpelling kNvmlSpellings[] = {
    {1, "", "Uninitialized", kVague},
    {2, "", "Invalid Argument", kVague},
    {3, "", "Not Supported", kVague},
    {4, "", "Insufficient Permissions", kVague},
    {6, "", "Not Found", kVague},
    {8, "", "Insufficient External Power"},
    {9, "", "Driver Not Loaded", kVague},
    {9, "", "couldn't communicate with the NVIDIA driver"},
    {9, "", "NVIDIA-SMI has failed"},
    {10, "", "Timeout", kVague},
    {11, "", "Interrupt Request Issue"},
    {12, "", "NVML Shared Library Not Found"},
    {12, "", "NVIDIA-SMI couldn't find libnvidia-ml.so"},
    {13, "", "Function Not Found", kVague},
    {14, "", "Corrupted infoROM"},
    {14, "", "infoROM is corrupted"},
    {15, "", "GPU is lost"},
    {15, "", "Unable to determine the device handle * GPU is lost"},
    {16, "", "GPU requires reset"},
    {17, "", "GPU access blocked by the operating system"},
    {18, "", "Driver/library version mismatch"},
    {18, "", "NVML/RM version mismatch"},
    {19, "", "In use by another client", kVague},
    {20, "", "Insufficient Memory", kVague},
    {23, "", "Insufficient Resources", kVague},
    {999, "", "Unknown Error", kVague},
};

constexpr CodeSpelling kCublasSpellings[] = {
    {1, "CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized", kVague},
    {1, "", "library not initialized", kVague},
    {3, "CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed", kVague},
    {3, "", "resource allocation failed", kVague},
    {7, "CUBLAS_STATUS_INVALID_VALUE",
     "an unsupported value or parameter was passed to the function"},
    {8, "CUBLAS_STATUS_ARCH_MISMATCH",
     "the function requires an architectural feature absent from the device"},
    {11, "CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed", kVague},
    {13, "CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"},
    {13, "", "the GPU program failed to execute", kVague},
    {14, "CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed", kVague},
    {15, "CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported", kVague},
    {16, "CUBLAS_STATUS_LICENSE_ERROR", "the license check failed", kVague},
};

// The numbers are those of cuDNN 9, which keeps the names of cuDNN 8 as aliases.
constexpr CodeSpelling kCudnnSpellings[] = {
    {1001, "CUDNN_STATUS_NOT_INITIALIZED"},
    {1002, "CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH"},
    {1003, "CUDNN_STATUS_SERIALIZATION_VERSION_MISMATCH"},
    {1004, "CUDNN_STATUS_DEPRECATED"},
    {1005, "CUDNN_STATUS_LICENSE_ERROR"},
    {1006, "CUDNN_STATUS_RUNTIME_IN_PROGRESS"},
    {1007, "CUDNN_STATUS_RUNTIME_FP_OVERFLOW"},
    {1008, "CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED"},
    {2000, "CUDNN_STATUS_BAD_PARAM"},
    {2002, "CUDNN_STATUS_BAD_PARAM_NULL_POINTER"},
    {2003, "CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER"},
    {2004, "CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED"},
    {2005, "CUDNN_STATUS_BAD_PARAM_OUT_OF_BOUND"},
    {2006, "CUDNN_STATUS_BAD_PARAM_SIZE_INSUFFICIENT"},
    {2007, "CUDNN_STATUS_BAD_PARAM_STREAM_MISMATCH"},
    {2008, "CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH"},
    {2009, "CUDNN_STATUS_BAD_PARAM_DUPLICATED_ENTRIES"},
    {2010, "CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE"},
    {2011, "CUDNN_STATUS_BAD_PARAM_CUDA_GRAPH_MISMATCH"},
    {2012, "CUDNN_STATUS_BAD_PARAM_DESCRIPTOR_TYPE"},
    {3000, "CUDNN_STATUS_NOT_SUPPORTED"},
    {3001, "CUDNN_STATUS_NOT_SUPPORTED_GRAPH_PATTERN"},
    {3002, "CUDNN_STATUS_NOT_SUPPORTED_SHAPE"},
    {3003, "CUDNN_STATUS_NOT_SUPPORTED_DATA_TYPE"},
    {3004, "CUDNN_STATUS_NOT_SUPPORTED_LAYOUT"},
    {3005, "CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER"},
    {3006, "CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART"},
    {3007, "CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH"},
    {3008, "CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING"},
    {3009, "CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE"},
    {3010, "CUDNN_STATUS_NOT_SUPPORTED_SHARED_MEMORY_INSUFFICIENT"},
    {3011, "CUDNN_STATUS_NOT_SUPPORTED_PADDING"},
    {3012, "CUDNN_STATUS_NOT_SUPPORTED_BAD_LAUNCH_PARAM"},
    {3013, "CUDNN_STATUS_NOT_SUPPORTED_CUDA_GRAPH_NATIVE_API"},
    {3014, "CUDNN_STATUS_NOT_SUPPORTED_INVALID_DYNAMIC_SHAPE"},
    {4000, "CUDNN_STATUS_INTERNAL_ERROR"},
    {4001, "CUDNN_STATUS_INTERNAL_ERROR_COMPILATION_FAILED"},
    {4002, "CUDNN_STATUS_INTERNAL_ERROR_UNEXPECTED_VALUE"},
    {4003, "CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED"},
    {4004, "CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"},
    {4005, "CUDNN_STATUS_INTERNAL_ERROR_BAD_LAUNCH_PARAM"},
    {4006, "CUDNN_STATUS_INTERNAL_ERROR_TEXTURE_CREATION_FAILED"},
    {5000, "CUDNN_STATUS_EXECUTION_FAILED"},
    {5001, "CUDNN_STATUS_EXECUTION_FAILED_CUDA_DRIVER"},
    {5002, "CUDNN_STATUS_EXECUTION_FAILED_CUBLAS"},
    {5003, "CUDNN_STATUS_EXECUTION_FAILED_CUDART"},
    {5004, "CUDNN_STATUS_EXECUTION_FAILED_CURAND"},
    {1002, "CUDNN_STATUS_VERSION_MISMATCH", "cuDNN version incompatibility"},
    {1002, "", "Loaded runtime CuDNN library * but source was compiled with"},
    {2001, "CUDNN_STATUS_INVALID_VALUE"},
    {3007, "CUDNN_STATUS_ARCH_MISMATCH"},
    {3008, "CUDNN_STATUS_RUNTIME_PREREQUISITE_MISSING"},
    {4003, "CUDNN_STATUS_ALLOC_FAILED"},
    {4006, "CUDNN_STATUS_MAPPING_ERROR"},
};

constexpr CodeSpelling kNcclSpellings[] = {
    {1, "ncclUnhandledCudaError", "unhandled cuda error"},
    {2, "ncclSystemError", "unhandled system error"},
    {3, "ncclInternalError", "internal error - please report this issue to the NCCL developers"},
    {3, "", "internal error", kVague},
    {4, "ncclInvalidArgument", "invalid argument (run with NCCL_DEBUG=WARN for details)"},
    {4, "", "invalid argument", kVague},
    {5, "ncclInvalidUsage", "invalid usage (run with NCCL_DEBUG=WARN for details)"},
    {5, "", "invalid usage", kVague},
    {6, "ncclRemoteError", "remote process exited or there was a network error"},
    {6, "", "socketProgress: Connection closed by remote peer"},
    {7, "ncclInProgress", "NCCL operation in progress"},
};

constexpr CodeSpelling kCusolverSpellings[] = {
    {1, "CUSOLVER_STATUS_NOT_INITIALIZED"}, {2, "CUSOLVER_STATUS_ALLOC_FAILED"},
    {3, "CUSOLVER_STATUS_INVALID_VALUE"},   {4, "CUSOLVER_STATUS_ARCH_MISMATCH"},
    {5, "CUSOLVER_STATUS_MAPPING_ERROR"},   {6, "CUSOLVER_STATUS_EXECUTION_FAILED"},
    {7, "CUSOLVER_STATUS_INTERNAL_ERROR"},  {8, "CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED"},
    {9, "CUSOLVER_STATUS_NOT_SUPPORTED"},
};

constexpr CodeSpelling kCusparseSpellings[] = {
    {1, "CUSPARSE_STATUS_NOT_INITIALIZED"},
    {2, "CUSPARSE_STATUS_ALLOC_FAILED"},
    {3, "CUSPARSE_STATUS_INVALID_VALUE"},
    {4, "CUSPARSE_STATUS_ARCH_MISMATCH"},
    {5, "CUSPARSE_STATUS_MAPPING_ERROR"},
    {6, "CUSPARSE_STATUS_EXECUTION_FAILED"},
    {7, "CUSPARSE_STATUS_INTERNAL_ERROR"},
    {8, "CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED"},
    {9, "CUSPARSE_STATUS_ZERO_PIVOT"},
    {10, "CUSPARSE_STATUS_NOT_SUPPORTED"},
    {11, "CUSPARSE_STATUS_INSUFFICIENT_RESOURCES"},
};

constexpr CodeSpelling kCufftSpellings[] = {
    {1, "CUFFT_INVALID_PLAN"},  {2, "CUFFT_ALLOC_FAILED"},   {3, "CUFFT_INVALID_TYPE"},
    {4, "CUFFT_INVALID_VALUE"}, {5, "CUFFT_INTERNAL_ERROR"}, {6, "CUFFT_EXEC_FAILED"},
    {7, "CUFFT_SETUP_FAILED"},  {8, "CUFFT_INVALID_SIZE"},
};

/// The errors of one library, whose names start with `prefix`.
struct CodeList {
  ErrorSource source;
  std::string_view prefix;
  std::vector<KnownError>& errors;

  void add(const CodeSpelling& row) const {
    const auto known = std::ranges::find_if(errors, [&](const KnownError& error) {
      return error.source == source && error.code == row.code;
    });
    KnownError& error = known != errors.end()
                            ? *known
                            : errors.emplace_back(KnownError{.source = source, .code = row.code});
    if (error.names.empty() && row.name.starts_with(prefix))
      error.short_name = row.name.substr(prefix.size());
    if (!row.name.empty()) error.names.push_back(row.name);
    if (!row.message.empty())
      (row.vague ? error.vague_messages : error.messages).push_back(row.message);
  }
  const CodeList& add_all(std::span<const CodeSpelling> rows) const {
    for (const CodeSpelling& row : rows) add(row);
    return *this;
  }
  const CodeList& add_all(Api api) const {
    for (const ErrorName& error : error_names(api)) add({error.code, error.name});
    return *this;
  }
};

}  // namespace

std::vector<KnownError> coded_errors() {
  std::vector<KnownError> errors;
  CodeList{ErrorSource::opencl, "CL_", errors}.add_all(Api::opencl);
  CodeList{ErrorSource::cuda, "CUDA_ERROR_", errors}
      .add_all(Api::cuda)
      .add_all(kCudaRuntimeSpellings)
      .add_all(kCudaOtherSpellings);
  CodeList{ErrorSource::nvml, "NVML_ERROR_", errors}.add_all(Api::nvml).add_all(kNvmlSpellings);
  CodeList{ErrorSource::cublas, "CUBLAS_STATUS_", errors}.add_all(kCublasSpellings);
  CodeList{ErrorSource::cudnn, "CUDNN_STATUS_", errors}.add_all(kCudnnSpellings);
  CodeList{ErrorSource::nccl, "nccl", errors}.add_all(kNcclSpellings);
  CodeList{ErrorSource::cusolver, "CUSOLVER_STATUS_", errors}.add_all(kCusolverSpellings);
  CodeList{ErrorSource::cusparse, "CUSPARSE_STATUS_", errors}.add_all(kCusparseSpellings);
  CodeList{ErrorSource::cufft, "CUFFT_", errors}.add_all(kCufftSpellings);
  return errors;
}

}  // namespace gpuinfo
