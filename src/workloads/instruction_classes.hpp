// The host's side of kernels/classes.h: which classes of a kernel's list a device runs.
#pragma once

#include "workloads/loads.hpp"
#include "workloads/source.hpp"

namespace gpuinfo {

enum class Need {
  nothing,
  nvidia,
  other_vendor,
  sm_70,
  sm_75,
  sm_80,
  sm_89,
  sm_90,
  tanh,
  bulk_copy,
  fp64,
  denormals,
  exact_division,
  subgroups,
  reductions
};

struct InstructionClass {
  std::string name;
  Need need;
};

/// Turns a row of a kernel's list into an element of a vector.
#define GPUINFO_CLASS_ROW(name, need, ...) InstructionClass{name, Need::need},

/// A kernel file as it is built for one device.
class ClassModule {
 public:
  /// The build has made NAME_SM.ptx for each of `targets`.
  ClassModule(const DeviceContext& device, std::string name, std::string file,
              std::initializer_list<int> targets);

  /// The PTX target, or 0 for portable OpenCL.
  int sm() const { return sm_; }
  bool meets(Need need) const { return why_not(need).empty(); }
  /// Returns a load without its `make_problems`. `operations` is for one item, class and round.
  Load load(const std::vector<InstructionClass>& classes, double operations,
            Macros macros = {}) const;

 private:
  std::string why_not(Need need) const;

  Capabilities caps_;
  bool cuda_;
  std::string name_, file_;
  int sm_;
};

}  // namespace gpuinfo
