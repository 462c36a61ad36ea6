#include <fmt/format.h>

#include "base/pci_address.hpp"
#include "drivers/opencl/properties.hpp"
#include "drivers/probe.hpp"

namespace gpuinfo::opencl {
namespace {

std::string version_text(uint64_t version) {
  return fmt::format("{}.{}.{}", version >> 22, version >> 12 & 0x3ff, version & 0xfff);
}

template <typename Items, typename Convert>
Answer each(const Items& items, Convert convert) {
  std::vector<Answer> answers;
  answers.reserve(items.size());
  for (const auto& item : items) answers.push_back(convert(item));
  return list_answer(answers);
}

Answer versioned_name(const cl_name_version& entry) {
  const std::string name = driver_text({entry.name, sizeof entry.name});
  return {{{"name", name}, {"version", version_text(entry.version)}},
          name + " " + version_text(entry.version)};
}

struct QueueFamily {
  cl_ulong properties, capabilities;
  cl_uint count;
  char name[64];
};

Answer queue_family(const QueueFamily& family) {
  const std::string name = driver_text({family.name, sizeof family.name});
  return {{{"name", name},
           {"count", family.count},
           {"properties", family.properties},
           {"capabilities", family.capabilities}},
          fmt::format("{} ({})", name, family.count)};
}

/// Nothing if the reply has the wrong size for its shape.
std::optional<Answer> decode_structure(const Reply& reply, Shape shape) {
  const auto bytes = reply.items<unsigned char>();
  const auto words = reply.items<cl_uint>();
  if (shape == Shape::uuid && bytes.size() == 16) {
    return text_answer(format_uuid(std::span<const unsigned char, 16>(bytes))
                           .value_or("00000000-0000-0000-0000-000000000000"));
  }
  if (shape == Shape::pci_khr && words.size() == 4)
    return text_answer(pci_address(words[0], words[1], words[2], words[3]));
  // The header declares these three as signed, which would turn bus 0x80 and above negative.
  if (shape == Shape::pci_amd && bytes.size() == 24 && words[0] == 1)
    return text_answer(pci_address(0, bytes[21], bytes[22], bytes[23]));
  if (shape == Shape::dot_product && words.size() == 6) {
    constexpr Constant kAccelerated[] = {
        {1, "signed_accelerated", "signed"},
        {2, "unsigned_accelerated", "unsigned"},
        {4, "mixed_signedness_accelerated", "mixed"},
        {8, "accumulating_saturating_signed_accelerated", "saturating signed"},
        {16, "accumulating_saturating_unsigned_accelerated", "saturating unsigned"},
        {32, "accumulating_saturating_mixed_signedness_accelerated", "saturating mixed"}};
    uint64_t bits = 0;
    for (size_t i = 0; i < words.size(); ++i) bits |= words[i] != 0 ? uint64_t{1} << i : 0;
    return flags_answer(bits, kAccelerated);
  }
  return std::nullopt;
}

}  // namespace

Answer decode(const Reply& reply, const Layout& layout) {
  if (reply.status != 0) return failed_answer(Api::opencl, reply.status);
  const auto number = reply.number();
  const auto as_number = [&](uint64_t value) { return number_answer(value, layout.unit); };
  const auto as_choice = [&](uint64_t value) { return enum_answer(value, layout.constants); };
  std::optional<Answer> answer;
  switch (layout.shape) {
    case Shape::text: return text_answer(*reply.text());
    case Shape::words: return each(split(*reply.text(), " "), text_answer);
    case Shape::names: return each(split(*reply.text(), ";"), text_answer);
    case Shape::numbers32: return each(reply.items<uint32_t>(), as_number);
    case Shape::numbers64: return each(reply.items<uint64_t>(), as_number);
    case Shape::choices32: return each(reply.items<uint32_t>(), as_choice);
    case Shape::choices64: return each(reply.items<uint64_t>(), as_choice);
    case Shape::versioned_names: return each(reply.items<cl_name_version>(), versioned_name);
    case Shape::queue_families: return each(reply.items<QueueFamily>(), queue_family);
    case Shape::hex_bytes: {
      std::string digits;
      for (const unsigned char byte : reply.items<unsigned char>())
        digits += fmt::format("{:02x}", byte);
      return text_answer(digits);
    }
    case Shape::number:
      if (number) answer = as_number(*number);
      break;
    case Shape::choice:
      if (number) answer = as_choice(*number);
      break;
    case Shape::flags:
      if (number) answer = flags_answer(*number & ~layout.meaningless_bits, layout.constants);
      break;
    case Shape::version:
      if (number) answer = text_answer(version_text(*number));
      break;
    default: answer = decode_structure(reply, layout.shape);
  }
  return answer.value_or(Answer{
      nullptr, fmt::format("unavailable: unexpected reply size of {} bytes", reply.bytes.size())});
}

}  // namespace gpuinfo::opencl
