// The errors that `doctor --explain` knows: how each is spelled, and what usually causes it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/named_enum.hpp"

namespace gpuinfo {

/// The library that defines an error code. CUDA's runtime and driver share one set of numbers.
enum class ErrorSource { opencl, cuda, nvml, cublas, cudnn, nccl, cusolver, cusparse, cufft };
GPUINFO_ENUM_NAMES(ErrorSource, "opencl", "cuda", "nvml", "cublas", "cudnn", "nccl", "cusolver",
                   "cusparse", "cufft")

/// An error's place in a chain of errors, starting at the root cause.
enum class ErrorRole {
  hardware,  ///< A fault of the GPU, which can cause any other.
  cause,     ///< It says what went wrong.
  symptom,   ///< A library passes on a failure from below, without naming it.
  fallout,   ///< Another rank, or the clean-up, notices that something has failed.
  summary,   ///< It says only that something failed, so any more specific error replaces it.
  harmless   ///< Programs print it and go on.
};

using Phrases = std::vector<std::string_view>;

struct ErrorAdvice {
  Phrases causes;          ///< The most likely first.
  std::string_view check;  ///< How to find out which cause it is.
  ErrorRole role = ErrorRole::cause;
};

inline constexpr std::string_view kCheckDoctor =
    "Run gpuinfo doctor in the program's environment to find out which cause it is.";

/// Names and messages are matched by their letters and digits alone, ignoring case.
struct KnownError {
  std::string title;
  std::optional<ErrorSource> source;
  std::optional<int> code;
  Phrases names;
  /// The first name without its library's prefix, as PyOpenCL prints it.
  std::string_view short_name;
  /// Phrases that mean this error wherever they appear. `*` stands for a path or a few words, and
  /// punctuation in front of the first word, or a colon after the last, must be there too.
  Phrases messages;
  /// Words that any program might print, and that count only after the library's name or call.
  Phrases vague_messages;
  ErrorAdvice advice;
};

/// The errors with a code, by library, and then the errors that are only a message.
const std::vector<KnownError>& known_errors();

/// Null for a code that the library does not have.
const KnownError* error_with_code(ErrorSource source, int code);

/// The errors that have a code, without title or advice.
std::vector<KnownError> coded_errors();
/// Has no causes for an error whose name says all that is known.
ErrorAdvice advice_for_code(ErrorSource source, int code);
/// What the dynamic loader, nvidia-smi, NCCL and the frameworks say without a code.
std::vector<KnownError> uncoded_errors();

}  // namespace gpuinfo
