// A libcuda that runs the work on the CPU, by interpreting its PTX, and is as strict as cuda.h.
// Besides the orders of script.hpp, fake_gpus.hpp and peer_paths.hpp:
//   memory=BYTES       of GPU 0 (16 MiB); each further GPU has 16 KiB more, so that the product
//                      does not compare the speeds of GPUs that compete for the same cores
//   pinnable=BYTES     the most that a context may pin (4 times `memory`)
//   compute_mode=3     exclusive: one context a GPU, in all processes. G.compute_mode is GPU G's
//   attributeN=VALUE   sets an attribute; name=NAME and G.name=NAME set the model
//   cuda_version=N     the driver's (12040)
//   seed=N             of the order in which streams run, and of the garbage in fresh memory
//   at=CALL do=drop    report success without making the call
//   only=G             keeps `at` and CALL=CODE to calls that are made in a context of GPU G
// This file has what all of its calls share.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <random>
#include <set>

#include "fakes/fake_gpus.hpp"
#include "fakes/running_cuda/error.hpp"

#define CUDA_ENTRY extern "C" [[gnu::visibility("default")]] int

namespace fake::cuda {

/// No handle is used twice, so a stale one is always noticed.
using Handle = uintptr_t;

template <typename T>
using Table = std::map<Handle, std::shared_ptr<T>>;

struct Context {
  Handle handle = 0;
  int gpu = 0;             ///< Its number in fake_gpus.hpp.
  std::set<Handle> peers;  ///< Those whose memory it may touch.
  int lock_file = -1;      ///< Held in exclusive mode.
  int retained = 0;        ///< How often, if it is the primary one.
};

struct Allocation;
struct Stream;
struct Event;
struct Module;
struct Function;

struct Driver {
  std::mutex mutex;  ///< Held in every call, except while it runs a command or waits.
  std::condition_variable_any progress;
  std::vector<Gpu> gpus;  ///< Empty before cuInit.
  int sticky_error = 0;   ///< cuda.h makes it last for the process.
  Handle last_handle = 0;
  std::mt19937_64 random{static_cast<uint64_t>(number("seed", 1))};
  Table<Context> contexts;
  Table<Allocation> allocations;  ///< By address.
  Table<Stream> streams;
  Table<Event> events;
  Table<Module> modules;
  Table<Function> functions;
};

Driver& driver();

/// The calling thread's.
Handle& current_handle();
/// Throws Error unless the calling thread has a context that still exists.
Context& current_context();

/// Makes a call under the script's orders and the driver's lock, and returns its status.
int call_at_any_time(const char* name, const std::function<void()>& body);
/// The same, for the calls that need cuInit and that repeat a sticky error.
int call(const char* name, const std::function<void()>& body);

/// Lets other threads into the driver meanwhile.
struct Unlocked {
  Unlocked() { driver().mutex.unlock(); }
  Unlocked(const Unlocked&) = delete;
  ~Unlocked() { driver().mutex.lock(); }
};

template <typename T>
std::shared_ptr<T> find(const Table<T>& table, Handle handle, int otherwise = kInvalidHandle) {
  const auto found = table.find(handle);
  require(found != table.end(), otherwise);
  return found->second;
}

/// Only what belongs to the current context.
template <typename T>
std::shared_ptr<T> find_own(const Table<T>& table, Handle handle, int otherwise = kInvalidHandle) {
  const Handle context = current_context().handle;
  auto found = find(table, handle, otherwise);
  require(found->context == context, otherwise);
  return found;
}

template <typename T>
Handle insert(Table<T>& table, T object) {
  table[++driver().last_handle] = std::make_shared<T>(std::move(object));
  return driver().last_handle;
}

/// Where a call puts its answer.
template <typename T>
T& out(T* pointer) {
  require(pointer != nullptr, kInvalidValue);
  return *pointer;
}

/// Adds "PID KIND FROM TO BYTES" to the file of `log=`. What does not apply is -1.
void log_line(const char* kind, int from = -1, int to = -1, uint64_t bytes = 0);

}  // namespace fake::cuda
