#include "drivers/cuda/module.hpp"

#include <array>

#include "drivers/cuda/ptx_text.hpp"

namespace gpuinfo::cuda {

Module load_module(const Scope& scope, const std::string& ptx, std::string& log) {
  constexpr size_t kLogBytes = 65536;
  std::string info_log(kLogBytes, '\0'), errors(kLogBytes, '\0');
  std::array<int, 4> options = {kJitInfoLog, kJitInfoLogSize, kJitErrorLog, kJitErrorLogSize};
  std::array<void*, 4> values = {info_log.data(), reinterpret_cast<void*>(kLogBytes), errors.data(),
                                 reinterpret_cast<void*>(kLogBytes)};
  Module module = nullptr;
  const int status = scope->cuModuleLoadDataEx(&module, ptx.c_str(), options.size(), options.data(),
                                               values.data());
  log = trim(driver_text(errors) + "\n" + driver_text(info_log));
  if (status != 0) throw DriverError({Api::cuda, scope->cuModuleLoadDataEx.name, status, log});
  return module;
}

std::vector<KernelFacts> describe_module(const Scope& scope, Module module,
                                         const std::string& ptx) {
  std::vector<KernelFacts> kernels;
  // Older drivers cannot list a module's kernels, so the names come from the text.
  for (size_t at = ptx.find(".entry"); at != std::string::npos; at = ptx.find(".entry", at + 1)) {
    const std::string head =
        ptx.substr(at + 6, std::min<size_t>(ptx.find_first_of("){", at) - at - 6, 65536));
    const Strings words = split(head, "( \t\n");
    Function function = nullptr;
    if (words.empty() || scope->cuModuleGetFunction(&function, module, words.front().c_str()) != 0)
      continue;
    const auto ask = [&](int which) {
      int value = 0;
      return scope->cuFuncGetAttribute(&value, which, function) == 0
                 ? std::optional<uint64_t>(value)
                 : std::nullopt;
    };
    KernelFacts facts{.name = words.front(),
                      .largest_group = ask(kFunctionMaxThreads),
                      .local_bytes = ask(kFunctionShared),
                      .private_bytes = ask(kFunctionLocal),
                      .constant_bytes = ask(kFunctionConstant),
                      .registers = ask(kFunctionRegisters)};
    const std::string_view body = std::string_view(ptx).substr(at, ptx.find(".entry", at + 1) - at);
    for (const std::string& parameter : split(head.substr(head.find('(') + 1), ",")) {
      if (contains(parameter, ".param")) facts.parameters.push_back(ptx_parameter(parameter, body));
    }
    kernels.push_back(facts);
  }
  return kernels;
}

}  // namespace gpuinfo::cuda
