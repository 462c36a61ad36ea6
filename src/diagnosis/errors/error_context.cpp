#include "diagnosis/errors/error_context.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "report/xid_catalog.hpp"

namespace gpuinfo {
namespace {

/// How the names of a library's calls, and of the usual macros around them, start.
struct CallPrefixes {
  ErrorSource source;
  Phrases prefixes;
};

std::optional<ErrorSource> source_of_call(std::string_view letters) {
  static const std::vector<CallPrefixes> kCalls = {
      {ErrorSource::opencl,
       {"clcreate", "clenqueue", "clbuild", "clget", "clset", "clfinish", "clflush", "clwait",
        "clrelease", "clretain", "cllink", "clcompile", "pyopencl"}},
      {ErrorSource::cuda, {"cudamalloc",      "cudamem",      "cudafree",   "cudaget",
                           "cudaset",         "cudadevice",   "cudastream", "cudaevent",
                           "cudalaunch",      "cudahost",     "cudafunc",   "cudaipc",
                           "cudathread",      "cudapeek",     "cudagraph",  "cudacheck",
                           "cudasafecall",    "cudasuccess",  "cudaerror",  "cudaruntimeerror",
                           "cudadrivererror", "cudaapierror", "checkcuda",  "gpuassert",
                           "cuinit",          "cumem",        "cuctx",      "cumodule",
                           "culaunch",        "cudevice",     "custream",   "cuevent",
                           "cufunc",          "culink",       "cugraph",    "cugl",
                           "pycuda"}},
      {ErrorSource::nvml, {"nvmlinit", "nvmldevice", "nvmlsystem", "nvmlerror"}},
      {ErrorSource::cublas,
       {"cublascreate", "cublassgemm", "cublasdgemm", "cublasgemm", "cublaslt"}},
      {ErrorSource::nccl, {"ncclcomm", "ncclall", "ncclgroup"}}};
  for (const auto& [source, prefixes] : kCalls) {
    if (std::ranges::any_of(
            prefixes, [letters](std::string_view start) { return letters.starts_with(start); }))
      return source;
  }
  return std::nullopt;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool reports_failure(std::string_view word) {
  return is_one_of(word,
                   {"error", "err", "failed", "failure", "returned", "status", "code", "result"});
}

/// The library that the word names as the one that failed: by a call, or as in "CUDA error".
std::optional<ErrorSource> source_named_at(const PastedText& text, size_t index) {
  const std::string_view word = text.word(index);
  if (text.before(index).ends_with('/') || text.after(index).starts_with('/')) return std::nullopt;
  // A call's name may be wrapped or have underscores, but "CUDA device" is not a call.
  size_t length = word.size();
  if (index + 1 < text.size() && text[index + 1].gap < PastedText::Gap::space)
    length += text.word(index + 1).size();
  if (const auto source = source_of_call(text.letters_from(index).substr(0, length))) return source;
  if (text.before(index).ends_with('.')) return std::nullopt;
  const auto& names = enum_names(ErrorSource{});
  const auto name = std::ranges::find(names, word == "cl" ? "opencl" : word);
  if (name == names.end()) return std::nullopt;
  constexpr size_t kReach = 3;
  for (size_t near = index - std::min(index, kReach); near <= index + kReach; ++near) {
    if (reports_failure(text.word(near))) return static_cast<ErrorSource>(name - names.begin());
  }
  return std::nullopt;
}

/// What follows "OSError:", "[Errno 22]" or make's "[target] Error" is not a GPU library's error.
bool starts_other_report(const PastedText& text, size_t index) {
  const std::string_view word = text.word(index);
  if (word == "error") return text.before(index).ends_with("] ");
  return is_one_of(word, {"errno", "exit", "exited"}) ||
         (word.ends_with("error") && !text.before(index).ends_with('.'));
}

std::optional<ErrorSource> source_before(const PastedText& text, size_t index, size_t reach) {
  for (size_t at = index; at > 0 && index - at < reach && !text[at].starts_message;) {
    if (const auto source = source_named_at(text, --at)) return source;
    if (starts_other_report(text, at)) break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<ErrorSource> source_of_message(const PastedText& text, size_t index) {
  if (index == 0) return std::nullopt;
  // PyTorch puts a whole sentence between cudaGetDeviceCount and its error.
  constexpr size_t kReach = 24;
  const std::string_view previous = text.word(index - 1);
  const bool introduced = text[index].gap == PastedText::Gap::punctuation ||
                          reports_failure(previous) || previous == "with" || all_digits(previous);
  return introduced ? source_before(text, index, kReach) : std::nullopt;
}

std::optional<ErrorCode> error_code_at(const PastedText& text, size_t index) {
  const auto number = parse_integer<int>(text.word(index));
  if (!number || index == 0) return std::nullopt;
  const std::string_view previous = text.word(index - 1), rest = text.after(index);
  // The hyphen of "3.1-3" is not a minus sign.
  const std::string_view start = text.before(index);
  const bool negative = start.ends_with('-') &&
                        (start.size() == 1 || letters_of(start.substr(start.size() - 2)).empty());
  // In a version, a date or a time, more digits follow.
  const bool goes_on =
      rest.size() > 1 && contains(".:-/", rest.substr(0, 1)) && all_digits(rest.substr(1, 1));
  const bool introduced = reports_failure(previous) || previous == "with" ||
                          (negative && text[index].gap == PastedText::Gap::punctuation);
  if (goes_on || !introduced) return std::nullopt;
  constexpr size_t kReach = 8;
  auto source = source_before(text, index, kReach);
  // As in "Error -33 executing clGetDeviceInfo".
  for (size_t at = index + 1; !source && previous == "error" && at <= index + 2; ++at) {
    if (at < text.size() && text[at].line == text[index].line)
      source = source_of_call(text.word(at));
  }
  if (!source) return std::nullopt;
  return ErrorCode{*source, negative ? -*number : *number};
}

std::optional<int> xid_at(const PastedText& text, size_t index) {
  if (text.spells(index, "gpuhasfallenoffthebus")) return kXidOffTheBus;
  if (text.word(index) != "xid") return std::nullopt;
  if (text.word(index + 1) == "pci") return parse_integer<int>(text.word(index + 5));
  // Databases have an "xid" too.
  if (index > 0 && !is_one_of(text.word(index - 1), {"nvrm", "nvidia", "gpu"})) return std::nullopt;
  const bool has_address = text.after(index).starts_with(" (");
  return parse_integer<int>(text.word(index + (has_address ? 4 : 1)));
}

}  // namespace gpuinfo
