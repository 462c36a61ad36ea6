#include "host/cgroup.hpp"

#include "base/text.hpp"

namespace gpuinfo {
namespace {

/// From "docker-ID.scope" under systemd, or from "ID" below "docker" without it.
std::optional<std::string> container_named(const std::string& name, const std::string& above) {
  constexpr size_t kIdLength = 64, kShortId = 12;
  if (name.starts_with("lxc.payload.")) return "lxc:" + name.substr(name.find('.', 4) + 1);
  if (above == "lxc") return "lxc:" + name;
  const std::string stem = name.substr(0, name.find('.'));
  if (stem.size() < kIdLength) return std::nullopt;
  const std::string id = stem.substr(stem.size() - kIdLength),
                    prefix = stem.substr(0, stem.size() - kIdLength);
  if (id.find_first_not_of("0123456789abcdef") != std::string::npos) return std::nullopt;
  constexpr std::pair<const char*, const char*> kRuntimes[] = {
      {"docker", "docker"}, {"libpod", "podman"}, {"containerd", "containerd"}, {"crio", "cri-o"}};
  for (const auto& [word, runtime] : kRuntimes) {
    if (contains(prefix.empty() ? above : prefix, word))
      return runtime + (":" + id.substr(0, kShortId));
  }
  return "container:" + id.substr(0, kShortId);
}

/// From "podUID", or from "kubepods-burstable-podUID.slice", where systemd has "_" for "-".
std::optional<std::string> pod_named(const std::string& name) {
  constexpr size_t kShortestUid = 32;
  const size_t start = name.rfind("pod");
  if (start == std::string::npos) return std::nullopt;
  const std::string rest = name.substr(start + 3),
                    uid = rest.substr(0, rest.find_first_not_of("0123456789abcdef-_"));
  return uid.size() < kShortestUid ? std::nullopt : std::optional(replace_all(uid, "_", "-"));
}

}  // namespace

CgroupOwner parse_cgroups(std::string_view text) {
  CgroupOwner owner;
  for (const std::string& line : split(text, "\n")) {
    // From inside a cgroup namespace, the start of an outside process's path is left out.
    const bool cut = contains(line, ":/../");
    std::string above;
    for (const std::string& name : split(line, "/")) {
      if ((cut || contains(line, "slurm")) && name.starts_with("job_") &&
          all_digits(name.substr(4)))
        owner.slurm_job = name.substr(4);
      // The host's tools know the outermost container.
      if (!owner.container) owner.container = container_named(name, above);
      if (!owner.pod_uid && (cut || contains(line, "kubepods"))) owner.pod_uid = pod_named(name);
      above = name;
    }
  }
  return owner;
}

}  // namespace gpuinfo
