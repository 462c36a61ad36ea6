// Writes the networks for one window as macros for median.cl: generate_network WINDOW FILE
#include <fstream>
#include <map>
#include <string>
#include <utility>

#include "workloads/kernels/generator/network.hpp"

namespace {

using namespace gpuinfo::network;

/// NVIDIA's units compare in one pipe and multiply integers in another, at equal rates. Finding
/// about a third of the results as a + b - min, two multiply-adds each, keeps both pipes full.
constexpr double kShareBySum = 0.3;

/// Defines a macro that reads the array `from`, and then writes the array `to`.
void write_macro(const char* name, const Network& network, const char* from, const char* to,
                 std::ostream& out) {
  out << "#define " << name << " \\\n";
  std::map<std::pair<int, int>, std::map<Node::Kind, size_t>> comparisons;
  for (size_t i = 0; i < network.nodes.size(); ++i) {
    const Node& node = network.nodes[i];
    if (node.kind != Node::Kind::input) comparisons[{node.a, node.b}][node.kind] = i;
  }
  int results = 0, by_sum = 0;
  for (size_t i = 0; i < network.nodes.size(); ++i) {
    const Node& node = network.nodes[i];
    if (node.kind == Node::Kind::input) {
      out << "P(" << i << ',' << from << '[' << node.a << "][" << node.b << "])";
      continue;
    }
    auto sides = std::exchange(comparisons[{node.a, node.b}], {});
    if (sides.empty()) continue;
    results += static_cast<int>(sides.size());
    if (sides.size() == 1) {
      out << (node.kind == Node::Kind::min ? "L(" : "H(") << i;
    } else {
      const bool sum = by_sum < kShareBySum * results;
      by_sum += sum ? 1 : 0;
      out << (sum ? "S(" : "X(") << sides[Node::Kind::min] << ',' << sides[Node::Kind::max];
    }
    out << ',' << node.a << ',' << node.b << ")\\\n";
  }
  const int width = network.tile.width;
  for (int i = 0; i < std::ssize(network.outputs); ++i)
    out << "O(" << network.outputs[i] << ',' << to << '[' << i / width << "][" << i % width << "])";
  out << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int window = std::stoi(argv[1]);
  const Tile tile = tile_for(window);
  std::ofstream out(argv[2]);
  out << "#define TILE_WIDTH " << tile.width << "\n#define TILE_HEIGHT " << tile.height
      << "\n#define HALO " << halo_for(window) << '\n';
  write_macro("SORT_COLUMNS", column_sorts(window, tile), "own", "own", out);
  write_macro("FIND_MEDIANS", median_network(window, tile), "patch", "medians", out);
  return out.flush() ? 0 : 1;
}
