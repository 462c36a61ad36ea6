// What a PeerDispatcher and its workers say to each other, besides the messages of any test.
#pragma once

#include "base/units.hpp"
#include "harness/test_protocol.hpp"
#include "report/peer_tests.hpp"

namespace gpuinfo {

/// In the order in which they run. All staged copies come first, so that they are known to work
/// before a direct one can hang a GPU.
enum class PairStep { staged, direct, load };
GPUINFO_ENUM_NAMES(PairStep, "staged", "direct", "load")

/// One step on two devices, both ways.
struct PairTask {
  PairStep step = PairStep::staged;
  int first = 0, second = 0;
  std::vector<std::pair<std::string, int>>
      done;                 ///< The key and sender of earlier workers' results.
  std::vector<int> halted;  ///< Senders whose transfer has ended a worker.
  GPUINFO_JSON(PairTask, step, first, second, done, halted)

  bool involves(std::optional<int> device) const { return device == first || device == second; }
  /// The key under which it fails or is skipped as a whole.
  const char* main_key() const {
    return std::array{peer_tests::kStaged, peer_tests::kDirect, peer_tests::kLoad}.at(
        static_cast<size_t>(step));
  }
};

struct PeerOptions {
  bool brief = false;  ///< Smaller transfers, of which only the direct copy is timed.
  double load_seconds = 0;
  Clock::rep end_ticks = 0;  ///< When the load is to end, if that leaves it most of its time.
  uint64_t seed = 0;
  GPUINFO_JSON(PeerOptions, brief, load_seconds, end_ticks, seed)
};

struct PeerRequest {
  std::vector<Target> targets;
  std::vector<std::vector<PairTask>> rounds;  ///< The tasks of a round run at once, each in a slot.
  PeerOptions options;
  GPUINFO_JSON(PeerRequest, targets, rounds, options)
};

constexpr Job<PeerRequest> kPeerJob{"peer"};
/// A result whose call failed. That can corrupt all of a process's contexts, so the worker then
/// ends.
constexpr MessageKind<Result> kHalted{"halted"};
constexpr MessageKind<PairTask> kTaskDone{"task done"};

/// The result of a device that cannot take part.
constexpr const char* kPeerStart = "peer";

inline void mark_failed(Result& result, TransferFault fault, const std::string& reason,
                        const Strings& evidence) {
  auto details = result.details.get<TransferDetails>();
  details.fault = fault;
  details.evidence = evidence;
  result.status = Status::fail;
  result.reason = reason;
  result.details = details;
}

}  // namespace gpuinfo
