#include "diagnosis/errors/known_error.hpp"

#include <fmt/format.h>

#include <array>

namespace gpuinfo {
namespace {

std::string title_of_code(const KnownError& error) {
  std::string title = fmt::format("{} ({})", error.names.front(), *error.code);
  if (error.names.size() > 1) title.append(", also called ").append(error.names[1]);
  return title;
}

}  // namespace

const std::vector<KnownError>& known_errors() {
  static const std::vector<KnownError> kErrors = [] {
    std::vector<KnownError> errors = coded_errors();
    for (KnownError& error : errors) {
      error.title = title_of_code(error);
      error.advice = advice_for_code(*error.source, *error.code);
    }
    for (KnownError& error : uncoded_errors()) errors.push_back(std::move(error));
    return errors;
  }();
  return kErrors;
}

const KnownError* error_with_code(ErrorSource source, int code) {
  // cuDNN 9's numbers for the codes of earlier releases, which start at 1.
  constexpr std::array kCudnn8 = {1001, 4003, 2000, 4000, 2001, 3007, 4006,
                                  5000, 3000, 1005, 3008, 1006, 1007, 1002};
  if (source == ErrorSource::cudnn && code >= 1 && code <= std::ssize(kCudnn8))
    code = kCudnn8.at(static_cast<size_t>(code) - 1);
  for (const KnownError& error : known_errors()) {
    if (error.code == code && error.source == source) return &error;
  }
  return nullptr;
}

}  // namespace gpuinfo
