// The windows of a tile share most of their pixels. The shared ones are merged first, the tile is
// halved, and each half merges in the lines that it now shares, down to single outputs. After every
// merge, the ranks that can no longer be the median are dropped. The method keeps to merges and
// rank discarding on purpose: US patent 11,756,175 claims a variant that sorts diagonals.
#include "workloads/kernels/generator/network.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <span>
#include <tuple>

namespace gpuinfo::network {
namespace {

using Kind = Node::Kind;
using Sorted = std::vector<int>;
using Ranks = std::map<int, int>;  ///< The nodes at some ranks of a sorted list.
enum Axis { kAcross, kDown };

/// What is left of `merged` values after `below` of the least and some of the greatest are dropped.
struct Candidates {
  Sorted nodes;
  int merged = 0, below = 0;
};

struct Range {
  int first, last;

  bool operator==(const Range&) const = default;
};

Sorted every_second(const Sorted& list, size_t start) {
  Sorted picked;
  for (size_t i = start; i < list.size(); i += 2) picked.push_back(list[i]);
  return picked;
}

class Builder {
 public:
  Builder(int window, Tile tile)
      : window_(window), tile_(tile), outputs_(tile.width * tile.height) {}

  Network build(std::span<const Axis> splits) {
    const Part whole{{{0, tile_.width - 1}, {0, tile_.height - 1}}};
    const Part start = whole.with_shared_recorded(window_);
    descend(start, merge_lines(kAcross, start.shared(kAcross, window_), start.growth[kDown]),
            splits);
    return network_of(outputs_);
  }

  Network sort_columns() {
    const Range shared = shared_rows();
    std::vector<int> outputs;
    for (int row = 0; row < tile_.height + window_ - 1; ++row) {
      for (int column = 0; column < tile_.width; ++column) {
        const auto pixel = [&](int at) { return Candidates{{intern(Kind::input, at, column)}, 1}; };
        outputs.push_back(row < shared.first || row > shared.last
                              ? intern(Kind::input, row, column)
                              : merge_range(shared, pixel).nodes.at(row - shared.first));
      }
    }
    return network_of(outputs);
  }

 private:
  /// Some of the tile's outputs, and how the pixels that they share grew on the way there.
  struct Part {
    Range outputs[2];
    std::vector<Range> growth[2];

    Range shared(Axis axis, int window) const {
      return {outputs[axis].last, outputs[axis].first + window - 1};
    }
    Part with_shared_recorded(int window) const {
      Part next = *this;
      for (const Axis axis : {kAcross, kDown}) {
        const Range range = shared(axis, window);
        if (growth[axis].empty() || growth[axis].back() != range)
          next.growth[axis].push_back(range);
      }
      return next;
    }
  };

  Range shared_rows() const { return {tile_.height - 1, window_ - 1}; }

  int intern(Kind kind, int a, int b) {
    if (kind != Kind::input && a > b) std::swap(a, b);
    const auto [entry, added] = known_.try_emplace({kind, a, b}, static_cast<int>(nodes_.size()));
    if (added) nodes_.push_back({kind, a, b});
    return entry->second;
  }

  /// The `wanted` ranks of two lists together, by Batcher's odd-even merge. Its last step compares
  /// ranks 1 and 2, 3 and 4, and so on. Merging each list's even ranks with the other's odd ones
  /// instead ends on 0 and 1, 2 and 3, which needs less of the halves if that fits the range.
  Ranks merge(const Sorted& one, const Sorted& other, Range wanted) {
    const int size = static_cast<int>(one.size() + other.size());
    const int first = std::max(wanted.first, 0), last = std::min(wanted.last, size - 1);
    Ranks ranks;
    if (one.empty() || other.empty()) {
      for (int rank = first; rank <= last; ++rank) ranks[rank] = (one.empty() ? other : one)[rank];
      return ranks;
    }
    const int crossed = size == 2 || (first > 0 && first % 2 == 0 && last % 2 == 1) ? 1 : 0;
    const auto in_even = [&](int rank) { return (rank + 1 - crossed) / 2; };
    const auto in_odd = [&](int rank) { return in_even(rank) - 1 + crossed; };
    const Ranks even =
        merge(every_second(one, 0), every_second(other, crossed), {in_even(first), in_even(last)});
    const Ranks odd = merge(every_second(one, 1), every_second(other, 1 - crossed),
                            {in_odd(first), in_odd(last)});
    for (int rank = first; rank <= last; ++rank) {
      const auto a = even.find(in_even(rank)), b = odd.find(in_odd(rank));
      const Kind kind = rank % 2 == crossed ? Kind::max : Kind::min;
      ranks[rank] = a == even.end()  ? b->second
                    : b == odd.end() ? a->second
                                     : intern(kind, a->second, b->second);
    }
    return ranks;
  }

  Candidates merge(const Candidates& one, const Candidates& other) {
    const int merged = one.merged + other.merged, below = one.below + other.below;
    const int highest = window_ * window_ / 2 - below;
    const int lowest = std::max(0, highest - (window_ * window_ - merged));
    Candidates left{{}, merged, below + lowest};
    for (const auto& [rank, node] : merge(one.nodes, other.nodes, {lowest, highest}))
      left.nodes.push_back(node);
    return left;
  }

  /// Merges `piece(i)` over a range in a balanced tree.
  template <typename Piece>
  Candidates merge_range(Range range, const Piece& piece) {
    if (range.first > range.last) return {};
    if (range.first == range.last) return piece(range.first);
    const int middle = (range.first + range.last) / 2;
    // The order of these calls numbers the nodes, so it must not be left to the compiler.
    const Candidates upper = merge_range({middle + 1, range.last}, piece);
    return merge(merge_range({range.first, middle}, piece), upper);
  }

  /// The pixels that `grown` has beyond `old`, which lie on one side of it.
  static Range gained(Range old, Range grown) {
    return grown.first < old.first ? Range{grown.first, old.first - 1}
                                   : Range{old.last + 1, grown.last};
  }

  Candidates sorted_column(int column) {
    Candidates sorted;
    for (int row = shared_rows().first; row <= shared_rows().last; ++row, ++sorted.merged)
      sorted.nodes.push_back(intern(Kind::input, row, column));
    return sorted;
  }

  /// The columns (kAcross) or rows (kDown) at `positions`, as far as their `growth` reaches. Each
  /// grows as it did for the larger parts, so that their work is found again.
  Candidates merge_lines(Axis axis, Range positions, const std::vector<Range>& growth) {
    return merge_range(positions, [&](int position) {
      const auto pixel = [&](int along) {
        return Candidates{{axis == kAcross ? intern(Kind::input, along, position)
                                           : intern(Kind::input, position, along)},
                          1};
      };
      Candidates line = axis == kAcross && growth.front() == shared_rows()
                            ? sorted_column(position)
                            : merge_range(growth.front(), pixel);
      for (size_t i = 1; i < growth.size(); ++i)
        line = merge(line, merge_range(gained(growth[i - 1], growth[i]), pixel));
      return line;
    });
  }

  void descend(const Part& part, const Candidates& shared, std::span<const Axis> splits) {
    if (splits.empty()) {
      outputs_.at(part.outputs[kDown].first * tile_.width + part.outputs[kAcross].first) =
          shared.nodes.at(0);
      return;
    }
    const Axis axis = splits.front();
    const Range all = part.outputs[axis];
    const int middle = (all.first + all.last) / 2;
    for (const Range outputs : {Range{all.first, middle}, Range{middle + 1, all.last}}) {
      Part half = part;
      half.outputs[axis] = outputs;
      const Range positions = gained(part.shared(axis, window_), half.shared(axis, window_));
      std::vector<Range> growth = part.growth[axis == kAcross ? kDown : kAcross];
      Candidates corner;
      if (splits.size() == 1 && growth.size() > 1) {
        // The last pixel costs two operations once two candidates are left, far fewer than
        // sorting it into its line.
        const Range whole = growth.back();
        growth.pop_back();
        corner = merge_lines(axis, positions, {gained(growth.back(), whole)});
      }
      descend(half.with_shared_recorded(window_),
              merge(merge(shared, merge_lines(axis, positions, growth)), corner),
              splits.subspan(1));
    }
  }

  Network network_of(const std::vector<int>& outputs) const {
    Network network{window_, tile_};
    std::map<int, int> kept;
    for (const int output : outputs) network.outputs.push_back(keep(output, network.nodes, kept));
    return network;
  }

  /// Copies a node and what it needs, depth first, which keeps few values alive.
  int keep(int id, std::vector<Node>& used, std::map<int, int>& kept) const {
    if (const auto found = kept.find(id); found != kept.end()) return found->second;
    Node node = nodes_[id];
    if (node.kind != Kind::input) {
      node.a = keep(node.a, used, kept);
      node.b = keep(node.b, used, kept);
    }
    used.push_back(node);
    return kept[id] = static_cast<int>(used.size()) - 1;
  }

  int window_;
  Tile tile_;
  std::vector<int> outputs_;
  std::vector<Node> nodes_;
  std::map<std::tuple<Kind, int, int>, int> known_;
};

}  // namespace

int Network::operations() const {
  return static_cast<int>(std::ssize(nodes) - std::ranges::count(nodes, Kind::input, &Node::kind));
}

Network column_sorts(int window, Tile tile) { return Builder(window, tile).sort_columns(); }

Network median_network(int window, Tile tile) {
  std::vector<Axis> splits(std::countr_zero(static_cast<unsigned>(tile.width)), kAcross);
  splits.insert(splits.end(), std::countr_zero(static_cast<unsigned>(tile.height)), kDown);
  std::optional<Network> best;
  do {
    Network network = Builder(window, tile).build(splits);
    if (!best || network.operations() < best->operations()) best = std::move(network);
  } while (std::next_permutation(splits.begin(), splits.end()));
  return *best;
}

}  // namespace gpuinfo::network
