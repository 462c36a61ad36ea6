#include "workloads/kernels/generator/network.hpp"

#include <algorithm>
#include <random>

#include "support/catch.hpp"

namespace gpuinfo::test {
namespace {

/// The outputs for a patch of 0/1 pixels. Each bit of a word is one trial.
std::vector<uint32_t> evaluate_bits(const network::Network& net, std::span<const uint32_t> patch,
                                    int columns) {
  std::vector<uint32_t> values, outputs;
  values.reserve(net.nodes.size());
  for (const auto& [kind, a, b] : net.nodes) {
    values.push_back(kind == network::Node::Kind::input ? patch[a * columns + b]
                     : kind == network::Node::Kind::min ? values[a] & values[b]
                                                        : values[a] | values[b]);
  }
  outputs.reserve(net.outputs.size());
  for (const int output : net.outputs) outputs.push_back(values[output]);
  return outputs;
}

/// Whether every output is right on 0/1 windows that hold exactly r or r+1 ones, which random
/// input almost never does and which broken networks fail.
bool passes_balanced_windows(const network::Network& net, std::mt19937& random) {
  const int side = net.window, count = side * side, columns = net.tile.width + side - 1;
  const network::Network sorts = network::column_sorts(side, {columns, net.tile.height});
  for (int output = 0; output < std::ssize(net.outputs); ++output) {
    for (int batch = 0; batch < 6; ++batch) {
      std::vector<uint32_t> patch(static_cast<size_t>(columns) * (net.tile.height + side - 1));
      std::ranges::generate(patch, std::ref(random));
      std::vector<int> places;
      places.reserve(count);
      for (int i = 0; i < count; ++i)
        places.push_back((output / net.tile.width + i / side) * columns + output % net.tile.width +
                         i % side);
      for (int trial = 0; trial < 32; ++trial) {
        std::shuffle(places.begin(), places.end(), random);
        for (int i = 0; i < count; ++i)
          patch[places[i]] =
              (patch[places[i]] & ~(1U << trial)) | uint32_t{i < count / 2 + trial % 2} << trial;
      }
      const std::vector<uint32_t> sorted = evaluate_bits(sorts, patch, columns);
      if (evaluate_bits(net, sorted, columns)[output] != 0xaaaaaaaa) return false;
    }
  }
  return true;
}

}  // namespace

TEST_CASE("every network gives the median of balanced 0/1 windows") {
  const int window = GENERATE(3, 5, 7, 9, 11, 13, 15);
  std::mt19937 random(5);
  CHECK(
      passes_balanced_windows(network::median_network(window, network::tile_for(window)), random));
}

TEST_CASE("the networks for window 7 stay as small as they have been") {
  CHECK(network::column_sorts(7, {4, 2}).operations() +
            network::median_network(7, {4, 2}).operations() <=
        830);
}

TEST_CASE("balanced windows catch a network with one comparison turned round") {
  std::mt19937 random(6);
  const network::Network correct = network::median_network(5, network::tile_for(5));
  int broken = 0, caught = 0;
  for (size_t i = 0; i < correct.nodes.size(); i += 7) {
    if (correct.nodes[i].kind != network::Node::Kind::min) continue;
    network::Network net = correct;
    net.nodes[i].kind = network::Node::Kind::max;
    ++broken;
    caught += passes_balanced_windows(net, random) ? 0 : 1;
  }
  CHECK(broken > 20);
  // A few comparisons are redundant, and may be turned round without harm.
  CHECK(caught >= broken * 0.9);
}

}  // namespace gpuinfo::test
