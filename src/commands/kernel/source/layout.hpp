// Probes that have the compiler measure types, and what their numbers mean.
#pragma once

#include "base/data_type.hpp"
#include "commands/kernel/source/declarations.hpp"
#include "commands/kernel/source/expansion.hpp"
#include "report/report.hpp"

namespace gpuinfo {

/// Measures a type and, as far as they are known, its members and theirs.
class LayoutProbe {
 public:
  /// `cpp` is for CUDA, and otherwise it is OpenCL C.
  LayoutProbe(const Declarations& declarations, const std::string& typed, bool cpp,
              bool with_members);

  /// The probe is appended to the user's source.
  const Probe& probe() const { return probe_; }
  /// Sets the metrics and details of a `kernel.struct` result from the probe's array.
  void interpret(std::string_view bytes, Result& result) const;

 private:
  struct Field {
    std::string name;
    size_t first_number;
    int rank;
    std::vector<Field> members;
  };

  std::vector<Field> add_members(const Declarations& declarations,
                                 const Declarations::Record& record, const std::string& prefix,
                                 int depth);
  static std::string dtype_of(const std::vector<Field>& fields, std::span<const uint64_t> numbers,
                              uint64_t origin, uint64_t size);

  Probe probe_;
  std::string undefinitions_;
  Strings numbers_;
  std::vector<Field> members_;
  bool complete_ = false;
};

struct MeasuredType {
  DataType type;
  uint64_t bytes = 0;
};

/// For types as the language writes them. In CUDA, `gpuinfo_parameter<N, decltype(f)>::type` is
/// that of a function's parameter, and `gpuinfo_target<T>::type` is what T points to, or else T.
Probe types_probe(const Strings& types, bool cpp);
std::vector<MeasuredType> measured_types(std::string_view bytes);

}  // namespace gpuinfo
