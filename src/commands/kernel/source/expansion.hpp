// No driver hands out its preprocessor's output. So the source is rewritten as string constants,
// between its own directives, and each device's compiler expands them as it would the code.
#pragma once

#include "base/json.hpp"
#include "base/text.hpp"

namespace gpuinfo {

/// Source that defines constant arrays for gpuinfo to read back. The preprocessor may skip some.
struct Probe {
  std::string text;
  int arrays = 0;
  GPUINFO_JSON(Probe, text, arrays)

  /// Starts the definition of one more array, up to its `=`.
  void begin_array(const std::string& type);
};

/// Probes for the source and the files that it includes from its own folder or from `folders`. The
/// first probe has all of the source. OpenCL guarantees only 64 KiB for constants, so a second
/// probe may omit what look like function bodies. There are no probes for more than 32 MiB of
/// source.
std::vector<Probe> expansion_probes(const std::string& source, const std::string& path,
                                    const Strings& folders);

/// False if the probe's expansion cannot have a type of this name.
bool may_define(const Probe& expansion, const std::string& compiler_options,
                const std::string& type);

/// The preprocessed source, from the bytes of the probe's arrays.
std::string expanded_source(std::string_view arrays);

/// Stands in the preprocessed source for a body that was left out, or a file that was not found.
constexpr std::string_view kUnreadSource = "gpuinfo_unread";

}  // namespace gpuinfo
