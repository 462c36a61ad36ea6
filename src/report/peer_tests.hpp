// The results of copies between two devices, as workers write them and the rules read them.
#pragma once

#include "base/named_enum.hpp"
#include "base/text.hpp"

namespace gpuinfo {

namespace peer_tests {
constexpr const char *kStaged = "peer.staged", *kDirect = "peer.direct",
                     *kIndirect = "peer.indirect", *kKernelWrite = "peer.kernel_write",
                     *kKernelRead = "peer.kernel_read", *kMigrate = "peer.migrate",
                     *kTwoWay = "peer.two_way", *kLatency = "peer.latency", *kLoad = "stress.peer";
}  // namespace peer_tests

enum class TransferFault { wrong_data, hang, crash, error };
GPUINFO_ENUM_NAMES(TransferFault, "wrong-data", "hang", "crash", "error")

/// The `details` of such a result.
struct TransferDetails {
  std::optional<TransferFault> fault;
  Strings evidence;
  bool either_way = false;  ///< Both directions ran, so a fault may be in either.
  bool no_peer_access = false;
  bool unconfirmed = false;  ///< It failed together with other pairs, and none failed alone.
  GPUINFO_JSON(TransferDetails, fault, evidence, either_way, no_peer_access, unconfirmed)
};

/// What follows a result's key where it has a peer: " to device 3".
inline std::string to_peer(std::optional<int> peer) {
  return peer ? " to device " + std::to_string(*peer) : "";
}

}  // namespace gpuinfo
