// Rewrites PTX so that one multiprocessor gets one kind of instruction wrong. Only for opcodes
// whose results are data: a wrong address or count would be a real fault.
#pragma once

#include <string>

namespace fake {

/// Statements that flip a bit of a register, of any width, on that multiprocessor.
inline std::string flip(const std::string& name, long unit, const char* bit) {
  const bool wide = name.starts_with("%rd") || name.starts_with("%fd"), narrow = name == "h";
  return "{.reg .pred corrupted; .reg .b32 here; mov.u32 here,%smid; setp.eq.u32 corrupted,here," +
         std::to_string(unit) + "; @corrupted xor.b" +
         (wide     ? "64 "
          : narrow ? "16 "
                   : "32 ") +
         name + "," + name + "," + bit + ";}";
}

/// The bit is flipped in the first result. An instruction that only writes to memory has its last
/// register corrupted instead, and a bulk or asynchronous copy the first word that is read after
/// it.
inline std::string corrupt_ptx(std::string ptx, const std::string& opcode, long unit) {
  const char* const bit =
      opcode.starts_with("cvt.rna.tf32") ? "0x2000" : "1";  // The lowest of each.
  for (size_t at = ptx.find(opcode); at != std::string::npos; at = ptx.find(opcode, at + 1)) {
    if (std::string_view("\n {;").find(ptx[at - 1]) == std::string_view::npos) continue;
    const size_t end = ptx.find(';', at) + 1;
    const auto register_at = [&ptx](size_t start) {
      return ptx.substr(start, ptx.find_first_of(",}];", start) - start);
    };
    const size_t first = ptx.find_first_not_of(" {", ptx.find(' ', at));
    if (opcode.starts_with("cp.async")) {
      const size_t load = ptx.find("ld.shared.v4", end);
      ptx.insert(ptx.find(';', load) + 1, flip(register_at(ptx.find('%', load)), unit, bit));
    } else if (ptx[first] == '[') {
      const std::string before = flip(register_at(ptx.rfind('%', end - 1)), unit, bit);
      ptx.insert(at, before);
      at += before.size();
    } else if (opcode.starts_with("wgmma")) {
      // Its results may be touched only once it has been waited for. The first of a batch will do.
      const size_t waited = ptx.find(';', ptx.find("wgmma.wait_group", at)) + 1;
      ptx.insert(waited, flip(register_at(first), unit, bit));
      at = waited;
    } else {
      ptx.insert(end, flip(register_at(first), unit, bit));
    }
  }
  return ptx;
}

}  // namespace fake
