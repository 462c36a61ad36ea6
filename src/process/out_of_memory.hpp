#pragma once

#include <functional>

namespace gpuinfo {

/// Destroying a large JSON value allocates, so a lack of memory may end in std::terminate and never
/// reach a `catch`. While one of these lives, the process then runs the latest one's function, with
/// memory that was set aside for it, and exits with the code that it returns.
class OutOfMemoryExit {
 public:
  explicit OutOfMemoryExit(std::function<int()> last_words);
  OutOfMemoryExit(const OutOfMemoryExit&) = delete;
  ~OutOfMemoryExit();

  /// Does that now.
  [[noreturn]] void take() const;

 private:
  std::function<int()> last_words_;
  const OutOfMemoryExit* outer_;
};

}  // namespace gpuinfo
