#include "process/out_of_memory.hpp"

#include <unistd.h>

#include <cstdlib>
#include <exception>
#include <new>
#include <utility>

namespace gpuinfo {
namespace {

const OutOfMemoryExit* latest_exit = nullptr;
void* memory_set_aside = nullptr;
std::terminate_handler usual_terminate = nullptr;

[[noreturn]] void terminate_or_exit() {
  try {
    if (const auto exception = std::current_exception()) std::rethrow_exception(exception);
  } catch (const std::bad_alloc&) {
    if (latest_exit) latest_exit->take();
  } catch (...) {
    usual_terminate();
  }
  usual_terminate();
  std::abort();
}

}  // namespace

OutOfMemoryExit::OutOfMemoryExit(std::function<int()> on_exit)
    : on_exit_(std::move(on_exit)), outer_(std::exchange(latest_exit, this)) {
  if (outer_) return;
  memory_set_aside = std::malloc(size_t{2} << 20);
  usual_terminate = std::set_terminate(terminate_or_exit);
}

OutOfMemoryExit::~OutOfMemoryExit() {
  latest_exit = outer_;
  if (outer_) return;
  std::set_terminate(usual_terminate);
  std::free(std::exchange(memory_set_aside, nullptr));
}

void OutOfMemoryExit::take() const {
  // If this function also runs out of memory, the enclosing instance takes over.
  latest_exit = outer_;
  std::free(std::exchange(memory_set_aside, nullptr));
  _exit(on_exit_());
}

}  // namespace gpuinfo
