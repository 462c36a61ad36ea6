#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "snapshot/driver_error.hpp"

namespace gpuinfo {

/// Receives the name of each step before the driver is called, so that a crash or hang can be
/// attributed to that step.
using StageSink = std::function<void(std::string_view)>;

/// dlopen failed; the message is dlerror's.
struct LoadError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A library opened at run time. It is never closed, because drivers do not survive that.
class Library {
 public:
  /// Throws LoadError.
  explicit Library(const std::string& name);

  void* find(const char* symbol) const;
  /// The file that the dynamic loader chose.
  std::string path() const;

 private:
  void* handle_;
};

/// The file that holds this address; empty if it is in none.
std::string library_containing(const void* address);

/// Keeps the first failure of this thread that could not be thrown, as in a destructor.
void defer_failure(const CallFailure& failure);
/// Returns the stored failure, and clears it.
std::optional<CallFailure> take_deferred_failure();

/// A driver function that may be absent.
template <Api api, typename Signature>
struct Symbol;

template <Api api, typename Return, typename... Arguments>
struct Symbol<api, Return(Arguments...)> {
  const char* name;
  Return (*pointer)(Arguments...) = nullptr;

  void bind(void* address) { pointer = reinterpret_cast<decltype(pointer)>(address); }

  /// The function's status code, or kMissingSymbol.
  int operator()(Arguments... arguments) const {
    return pointer ? pointer(arguments...) : kMissingSymbol;
  }

  /// Throws DriverError unless the call succeeds.
  void must(Arguments... arguments) const { check((*this)(arguments...)); }

  /// For destructors: a failure goes to defer_failure().
  void must_later(Arguments... arguments) const {
    if (const int status = (*this)(arguments...)) defer_failure(failure(status));
  }

  /// For OpenCL's constructors, which return an object and put their status in a last argument.
  template <typename... Leading>
  Return create(Leading... leading) const {
    int status = pointer ? 0 : kMissingSymbol;
    const Return object = pointer ? pointer(leading..., &status) : nullptr;
    check(status);
    return object;
  }

  CallFailure failure(int status) const { return {api, name, status}; }
  void check(int status) const {
    if (status != 0) throw DriverError(failure(status));
  }
};

}  // namespace gpuinfo
