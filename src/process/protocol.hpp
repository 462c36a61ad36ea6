// What a worker and its supervisor say to each other: one JSON array [kind, slot, body] a line.
// Each thread of a job has a slot, with a stage and a deadline of its own.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace gpuinfo {

constexpr int kChannelDescriptor = 3;
/// A pipe that only the supervisor holds open. When it closes, the kernel kills the worker's group.
constexpr int kLifelineDescriptor = 4;

/// The body of a message that has no data.
struct NoBody {
  friend void to_json(Json&, const NoBody&) {}
  friend void from_json(const Json&, NoBody&) {}
};

/// A kind of message, and the type of its body. Sender and receiver name the same constant.
template <typename Body = NoBody>
struct MessageKind {
  std::string_view name;
};

/// What a worker can be told to do, and the type of the request.
template <typename Request>
struct Job {
  std::string_view name;
};

struct Message {
  std::string kind;
  int slot = 0;
  Json body;

  template <typename Body>
  bool is(MessageKind<Body> other) const {
    return kind == other.name;
  }
  /// The body, if the message is of this kind.
  template <typename Body>
  std::optional<Body> as(MessageKind<Body> other) const {
    return is(other) ? std::optional<Body>(body.get<Body>()) : std::nullopt;
  }
};

struct Assignment {
  std::string job;
  Json request;
  /// Whether the worker then waits for another job, which need not initialise the driver again.
  bool stays = false;
  GPUINFO_JSON(Assignment, job, request, stays)
};

/// What a worker had run out of when it died.
enum class Shortage { memory, threads, descriptors };

/// The slot of a crash on a thread that the driver started.
constexpr int kDriversThread = -1;

/// The kinds that the supervisor and the channel handle themselves.
namespace protocol {
constexpr MessageKind<Assignment> kAssignment{"assignment"};
constexpr MessageKind<std::string> kStage{"stage"}, kBug{"bug"};
constexpr MessageKind<> kStop{"stop"}, kAlive{"alive"}, kIdle{"idle"}, kCrashed{"crashed"},
    kDone{"done"};
/// The supervisor's heartbeat. It holds the ticks of the steady clock, which all processes share.
constexpr MessageKind<int64_t> kSupervising{"supervising"};
constexpr MessageKind<Shortage> kShortage{"shortage"};
/// The fatal signal came from another process.
constexpr MessageKind<> kSignalled{"signalled"};
}  // namespace protocol

std::string encode_message(std::string_view kind, int slot, const Json& body);

/// Cuts a byte stream into messages. A driver may write to any descriptor, so lines that are not
/// messages, and lines of absurd length, are dropped.
class MessageReader {
 public:
  std::vector<Message> feed(std::string_view bytes);

 private:
  std::string pending_;
};

}  // namespace gpuinfo
