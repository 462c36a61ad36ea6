// Turns a link map into the facts about a program.
#pragma once

#include "host/link_map.hpp"
#include "host/python_packages.hpp"
#include "snapshot/code_fit.hpp"

namespace gpuinfo {

/// Reads the files of one target, each once.
class ProgramReader {
 public:
  /// `gpus` decide only whether a file must be searched for more code than its sections have.
  ProgramReader(const ProcessEnvironment& environment, std::vector<GpuTarget> gpus)
      : files(environment), gpus_(std::move(gpus)) {}

  /// Adds the libraries of these objects, their GPU code, the runtime and the driver. `role_of`
  /// gives nothing for a file that is another program's.
  void describe(const LinkMap& map, const std::vector<LinkMap::Index>& roots,
                const std::function<std::optional<CodeFile::Role>(const std::string&)>& role_of,
                UserProgram& program);

  /// With `search_all`, even a file that shows no sign of GPU code is searched for it.
  const GpuCode& code_of(const std::string& path, bool search_all = false);

  ObjectFiles files;

 private:
  std::vector<GpuTarget> gpus_;
  std::map<std::string, GpuCode> code_;
};

/// Records a release as the program's runtime if it needs a newer driver, or is more exact.
void note_runtime(const CudaRelease& release, UserProgram& program);

}  // namespace gpuinfo
