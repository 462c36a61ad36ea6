#pragma once

#include <functional>

namespace gpuinfo {

/// Destroying a large JSON value allocates, so running out of memory may call std::terminate and
/// never reach a `catch`. While an instance exists, the process instead runs the newest instance's
/// function, with memory that was reserved for it, and exits with the code that it returns.
class OutOfMemoryExit {
 public:
  explicit OutOfMemoryExit(std::function<int()> on_exit);
  OutOfMemoryExit(const OutOfMemoryExit&) = delete;
  ~OutOfMemoryExit();

  /// Runs the function and exits now.
  [[noreturn]] void take() const;

 private:
  std::function<int()> on_exit_;
  const OutOfMemoryExit* outer_;
};

}  // namespace gpuinfo
