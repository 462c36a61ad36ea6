// Who is on a GPU, from NVML, DRM's fdinfo and KFD, and who that is, from /proc.
#include "base/units.hpp"
#include "host/cgroup.hpp"
#include "telemetry/sysfs/fdinfo.hpp"
#include "top/fake_processes.hpp"

namespace gpuinfo::test {
namespace {

const std::string kContainerId = "3f2a9c1b7d10" + std::string(52, 'e'),
                  kPodUid = "0a1b2c3d-1111-2222-3333-444455556666";

std::vector<GpuProcess> listed_processes(const Machine& machine) {
  return machine.report("list").devices.at(0).processes.value();
}

}  // namespace

TEST_CASE("cgroups name the job, the container and the pod", "[top]") {
  const std::string systemd_uid = replace_all(kPodUid, "-", "_");
  const std::map<std::string, std::string> owners = {
      {"0::/user.slice/user-1000.slice/session-3.scope", "||"},
      {"0::/system.slice/job_7.service", "||"},
      {"0::/system.slice/docker.service", "||"},
      {"0::/system.slice/slurmstepd.scope/job_812/step_0/user/task_0", "812||"},
      {"0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/user/task_0", "||"},
      {"5:pids:/\n4:devices:/slurm/uid_1000/job_9/step_batch", "9||"},
      {"0::/system.slice/docker-" + kContainerId + ".scope", "|docker:3f2a9c1b7d10|"},
      {"3:cpu:/docker/" + kContainerId, "|docker:3f2a9c1b7d10|"},
      {"0::/user.slice/user@1000.service/user.slice/libpod-" + kContainerId + ".scope/container",
       "|podman:3f2a9c1b7d10|"},
      {"0::/lxc/101/ns/system.slice", "|lxc:101|"},
      {"0::/../../job_57/step_0", "57||"},
      {"0::/../../pod" + kPodUid + "/" + kContainerId, "|container:3f2a9c1b7d10|" + kPodUid},
      {"0::/lxc.payload.web/init.scope", "|lxc:web|"},
      {"0::/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" + systemd_uid +
           ".slice/cri-containerd-" + kContainerId + ".scope",
       "|containerd:3f2a9c1b7d10|" + kPodUid},
      {"0::/kubepods.slice/kubepods-pod" + systemd_uid + ".slice/crio-" + kContainerId + ".scope",
       "|cri-o:3f2a9c1b7d10|" + kPodUid},
      {"7:memory:/kubepods/besteffort/pod" + kPodUid + "/" + kContainerId,
       "|container:3f2a9c1b7d10|" + kPodUid}};
  for (const auto& [text, expected] : owners) {
    const CgroupOwner owner = parse_cgroups(text);
    INFO(text);
    CHECK(owner.slurm_job.value_or("") + "|" + owner.container.value_or("") + "|" +
              owner.pod_uid.value_or("") ==
          expected);
  }
}

TEST_CASE("a process is named with its user, job, container and pod", "[top]") {
  const Machine machine;
  machine.add_nvidia("compute=10:3072,11:1,12:1");
  add_process(machine, {.pid = 10, .cgroup = "0::/system.slice/slurmstepd.scope/job_812/step_0"});
  add_process(machine, {.pid = 11,
                        .arguments = {"a) (b"},
                        .uid = 54321,
                        .cgroup = "0::/system.slice/docker-" + kContainerId + ".scope",
                        .environment = {"MY_SLURM_JOB_ID=1", "SLURM_JOB_ID=77"}});
  add_process(machine, {.pid = 12, .cgroup = "0::/kubepods/pod" + kPodUid + "/" + kContainerId});
  machine.write("root/var/log/pods/ml_train-0_" + kPodUid + "/log", "");
  const auto processes = listed_processes(machine);
  REQUIRE(processes.size() == 3);
  CHECK(processes[0].describe() == "pid 10 (python, root, job 812, 3 GiB)");
  CHECK(processes[0].running_seconds == 3900);
  CHECK(processes[1].describe() == "pid 11 (a) (b, 54321, job 77, docker:3f2a9c1b7d10, 1 MiB)");
  CHECK(processes[2].placement() == "pod ml/train-0");
}

TEST_CASE("a pid that may be another's is never shown as that process", "[top]") {
  const Machine machine;
  machine.add_nvidia("compute=4242:100");
  auto expected = GpuProcess::Access::other_namespace;
  SECTION("no process here has it") {}
  SECTION("one that uses no GPU has it") { add_process(machine, {.open_files = {"/dev/null"}}); }
  SECTION("a thread of one that does has it") { add_process(machine, {.thread_of = 4000}); }
  SECTION("its descriptors cannot be read") {
    add_process(machine, {.open_files = {}});
    expected = GpuProcess::Access::unreadable;
  }
  SECTION("the host's /proc hides it") {
    enter_host_pid_namespace(machine);
    expected = GpuProcess::Access::unreadable;
  }
  const GpuProcess process = listed_processes(machine).at(0);
  CHECK(process.access == expected);
  CHECK(process.memory_bytes == 100 * kMiB);
  CHECK_FALSE((process.user || process.command || process.running_seconds));
}

TEST_CASE("on the host a pid needs no proof, and any number of them are listed", "[top]") {
  const Machine machine;
  machine.add_nvidia("compute=4242:100 processes=200");
  enter_host_pid_namespace(machine);
  add_process(machine, {.open_files = {}});
  const auto processes = listed_processes(machine);
  CHECK(processes.size() == 201);
  CHECK(processes.at(0).command == "python");
}

TEST_CASE("processes are read in the types of nvml.h", "[top]") {
  const Machine machine;
  SKIP_UNLESS(std::filesystem::exists(built("tests/fakes/typed_nvml.so")), "nvml.h is absent");
  machine.install("typed_nvml", "libnvidia-ml.so.1", "pid=70");
  const auto processes = listed_processes(machine);
  REQUIRE(processes.size() == 2);
  CHECK((processes[0].pid == 70 && processes[0].kind == GpuProcess::Kind::compute));
  CHECK(processes[0].memory_bytes == 3 * kGiB);
  CHECK((processes[1].pid == 71 && processes[1].kind == GpuProcess::Kind::graphics));
  CHECK_FALSE(processes[1].memory_bytes);
}

TEST_CASE("fdinfo gives the memory on the card in each driver's words", "[top]") {
  const std::map<std::string, std::optional<uint64_t>> bytes = {
      {"drm-memory-vram:\t2048 KiB\ndrm-memory-gtt: \t9 MiB\n", 2 * kMiB},
      {"drm-memory-vram:\t2048 KiB\ndrm-resident-vram:\t2 MiB\ndrm-total-vram:\t5 MiB\n", 2 * kMiB},
      {"drm-total-local0:\t7 MiB\ndrm-total-system0:\t1 MiB\n", 7 * kMiB},
      {"drm-resident-vram0:\t1 MiB\ndrm-resident-vram1:\t4096\ndrm-total-cycles-rcs:\t99\n",
       kMiB + 4096},
      {"drm-resident-system0:\t3 MiB\ndrm-resident-stolen-system0:\t1 MiB\n", 3 * kMiB},
      {"drm-engine-render:\t5 ns\n", std::nullopt}};
  for (const auto& [text, expected] : bytes) {
    INFO(text);
    CHECK(sysfs::parse_fdinfo(text).memory_bytes == expected);
  }
}

TEST_CASE("DRM clients are counted once, and told apart by what they do", "[top]") {
  const Machine machine;
  add_drm_gpu(machine, "xe");
  machine.add_fake_icd("gpu", "bus=3");
  add_drm_client(machine, 20, "desktop",
                 "drm-resident-vram0:\t90 MiB\ndrm-cycles-rcs:\t9999999999\n");
  add_drm_client(machine, 21, "solver",
                 "drm-resident-vram0:\t1 MiB\ndrm-cycles-ccs:\t9999999999\n");
  add_drm_client(machine, 22, "opencl", "drm-resident-vram0:\t2048 MiB\ndrm-cycles-rcs:\t5\n");
  add_drm_client(machine, 23, "clinfo", "drm-resident-vram0:\t12 KiB\ndrm-cycles-rcs:\t0\n");
  for (const char* pid : {"22", "23"})
    machine.write(std::string("root/proc/") + pid + "/maps",
                  "0-1 r-xp 0 0:0 1 /lib/libigdrcl.so\n");
  add_process(machine, {.pid = 24, .open_files = {"/dev/dri/renderD129"}});
  machine.write("root/proc/24/fdinfo/3",
                "drm-client-id:\t1\ndrm-pdev:\t0000:04:00.0\ndrm-cycles-ccs:\t9999999999\n");
  add_drm_client(machine, 19, "systemd-logind", "");
  machine.write("root/proc/19/comm", "systemd-logind\n");
  add_drm_client(machine, 100, "child", "");
  for (const char* file : {"19/fdinfo/3", "100/fdinfo/3"})
    machine.write(std::string("root/proc/") + file, machine.read("root/proc/20/fdinfo/3"));
  Strings seen;
  for (const GpuProcess& process : listed_processes(machine))
    seen.push_back(name_of(process.kind) + " " + process.describe());
  CHECK(seen == Strings{"graphics pid 20 (desktop, root, 90 MiB)",
                        "compute pid 21 (solver, root, 1 MiB)",
                        "compute pid 22 (opencl, root, 2 GiB)"});
}

}  // namespace gpuinfo::test
