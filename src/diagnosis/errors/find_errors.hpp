#pragma once

#include "diagnosis/errors/known_error.hpp"

namespace gpuinfo {

/// One error of a pasted text, however often it appears.
struct FoundError {
  const KnownError* error = nullptr;  ///< Null for an Xid.
  int xid = 0;
  ErrorRole role = ErrorRole::cause;
  size_t line = 0;  ///< The first line that has it, counted from 1.
  size_t line_count = 1;
  std::string excerpt;  ///< Of that line, as valid UTF-8.
};

/// The errors in a message, log or traceback, the likeliest root cause first. Takes any bytes.
std::vector<FoundError> find_errors(std::string_view text);

/// Every error that has the whole of `text` as a name, with or without its prefix, or as a message.
std::vector<const KnownError*> errors_called(std::string_view text);

}  // namespace gpuinfo
