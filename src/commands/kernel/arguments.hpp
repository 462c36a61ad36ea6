// What the values of --arg mean for a kernel's parameters.
#pragma once

#include "base/kernel_parameter.hpp"
#include "base/text.hpp"
#include "host/npy.hpp"

namespace gpuinfo {

struct BoundArgument {
  KernelParameter parameter;
  std::string text;  ///< As it was typed.
  uint64_t bytes = 0;
  std::optional<NpyFile> file;   ///< What a buffer starts with, if not zeros.
  std::vector<std::byte> value;  ///< Of an argument that is passed by value.
};

/// One for each parameter, in their order. Throws UsageError, with the kernel's signature.
std::vector<BoundArgument> bind_arguments(const std::string& kernel,
                                          const std::vector<KernelParameter>& parameters,
                                          const std::vector<RawText>& arguments);

/// Throws UsageError if one of them is a .npy file that no kernel could take.
void check_argument_files(const std::vector<RawText>& arguments);

/// A size in bytes, which may not be a percentage. Throws UsageError.
uint64_t parse_bytes(const std::string& text);

/// Reads whole numbers of a file at `offset`, in the host's byte order.
void read_argument_data(const NpyFile& file, uint64_t offset, std::span<std::byte> to);

/// The value of one lane of this type. Empty unless the type is a number.
std::optional<double> number_at(const DataType& type, const std::byte* bytes);
std::string spell_number(const DataType& type, const std::byte* bytes);

}  // namespace gpuinfo
