#include "workloads/patterns.hpp"

#include <fmt/format.h>

#include <bit>

#include "workloads/source.hpp"

namespace gpuinfo {
namespace {

Source memory_source() { return embedded_source("memory", {"memory.cl"}); }

uint32_t word_at(uint64_t position, Pattern pattern) {
  return pattern_word(position / 4, position % 4, pattern.kind, pattern.key);
}

}  // namespace

unsigned group_size_for(const Capabilities& capabilities, const Kernel& kernel) {
  uint64_t size = std::min(256U, capabilities.largest_group);
  for (const uint64_t limit : {kernel.largest_group, capabilities.largest_group_sides[0]}) {
    if (limit > 0) size = std::min(size, limit);
  }
  return static_cast<unsigned>(std::bit_floor(size));
}

PatternTester::PatternTester(DeviceContext& device, FindingId finding_id)
    : device_(device),
      finding_id_(finding_id),
      write_(device.kernel(memory_source(), "write_pattern")),
      check_(device.kernel(memory_source(), "check_pattern")),
      tally_(device) {}

void PatternTester::sweep(const Kernel& kernel, const Extent& extent, Pattern pattern,
                          const std::vector<Argument>& more) {
  const Capabilities& caps = device_.capabilities();
  // Short launches, for a display's watchdog and for Ctrl-C.
  const uint64_t most =
      std::min<uint64_t>(caps.units * (caps.shares_host_memory ? 8 : 32) * kMiB, 4 * kGiB) /
      kCellBytes;
  const unsigned group = group_size_for(caps, kernel);
  const uint64_t cells = extent.bytes / kCellBytes;
  for (uint64_t first = 0; first < cells; first += most) {
    if (first / most % 8 == 7) device_.queue().finish();
    if (first > 0) device_.check_in();
    const auto count = static_cast<uint32_t>(std::min(most, cells - first));
    std::vector<Argument> arguments = {extent.buffer, first,      count, extent.offset / kCellBytes,
                                       pattern.kind,  pattern.key};
    arguments.insert(arguments.end(), more.begin(), more.end());
    device_.queue().launch(
        kernel,
        {{static_cast<unsigned>(divide_up(count, group * kCellsPerItem)), 1, 1}, {group, 1, 1}},
        arguments);
  }
}

void PatternTester::write(const Extent& extent, Pattern pattern) {
  sweep(write_, extent, pattern, {});
}

void PatternTester::check(const Extent& extent, Pattern pattern, Then then) {
  checked_ = pattern;
  tally_.expect(extent.bytes / kCellBytes);
  sweep(check_, extent, pattern, {uint32_t{then == Then::invert}, tally_.buffer()});
}

void PatternTester::verify() {
  const Tally::Count count = tally_.count();
  if (count.first) throw_mismatch(count.unproven, *count.first, checked_);
  if (count.unproven > 0) {
    throw WrongResult{
        .errors = count.unproven,
        .summary = "the device did not check all of the memory that it was given",
        .evidence = {fmt::format("the device's count of checked 16-byte cells is off by {}",
                                 count.unproven)}};
  }
}

void PatternTester::verify_sample(const Extent& extent, Pattern pattern) {
  std::vector<std::byte> page(std::min(extent.bytes, 4 * kKiB));
  const uint64_t last = extent.bytes - page.size();
  const uint64_t anywhere = (uint64_t{mix_bits(pattern.key)} << 12) % (last + kCellBytes);
  for (const uint64_t offset : {uint64_t{0}, anywhere, last}) {
    std::ranges::fill(page, std::byte{0x5a});
    device_.queue().read(*extent.buffer, offset, page);
    device_.queue().finish();
    verify_on_host(page, pattern, extent.offset + offset);
  }
}

void PatternTester::verify_on_host(std::span<std::byte> bytes, Pattern pattern,
                                   uint64_t offset) const {
  const auto words = view_as<uint32_t>(bytes);
  std::mutex mutex;
  uint64_t wrong_cells = 0, first_wrong = words.size();
  in_parallel(words.size() / 4, [&](uint64_t first, uint64_t end) {
    for (uint64_t cell = first; cell < end; ++cell) {
      uint32_t difference = 0;
      for (uint32_t word = 0; word < 4; ++word)
        difference |= words[cell * 4 + word] ^
                      pattern_word(offset / kCellBytes + cell, word, pattern.kind, pattern.key);
      if (difference == 0) continue;
      const std::lock_guard lock(mutex);
      ++wrong_cells;
      first_wrong = std::min(first_wrong, cell * 4);
    }
  });
  if (wrong_cells == 0) return;
  while (words[first_wrong] == word_at(offset / 4 + first_wrong, pattern)) ++first_wrong;
  throw_mismatch(wrong_cells, {offset / 4 + first_wrong, words[first_wrong]}, pattern);
}

void PatternTester::throw_mismatch(uint64_t cells, const Tally::Mismatch& first,
                                   Pattern pattern) const {
  constexpr std::array kNames = {"solid", "own-address", "random"};
  throw WrongResult{
      finding_id_,
      cells,
      fmt::format("{} of 16 bytes held wrong data", count_of(cells, "cell")),
      {fmt::format("at offset {:#x}: expected {:#010x}, got {:#010x}", first.position * 4,
                   word_at(first.position, pattern), first.actual),
       fmt::format("{} pattern with key {:#010x}", kNames.at(pattern.kind), pattern.key)}};
}

void write_pattern_on_host(std::span<std::byte> bytes, Pattern pattern) {
  const auto words = view_as<uint32_t>(bytes);
  in_parallel(words.size() / 4, [&](uint64_t first, uint64_t end) {
    for (uint64_t cell = first; cell < end; ++cell) {
      for (uint32_t word = 0; word < 4; ++word)
        words[cell * 4 + word] = pattern_word(cell, word, pattern.kind, pattern.key);
    }
  });
}

}  // namespace gpuinfo
