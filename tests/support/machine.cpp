#include "support/machine.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "drivers/library.hpp"
#include "host/files.hpp"
#include "host/kernel_log.hpp"
#include "report/test_descriptors.hpp"
#include "support/schema.hpp"

namespace gpuinfo::test {
namespace {

namespace fs = std::filesystem;

bool process_remains(const std::string& marker) {
  return std::ranges::any_of(list_folder("/proc"), [&](const std::string& pid) {
    return all_digits(pid) && contains(read_file("/proc/" + pid + "/environ").value_or(""), marker);
  });
}

}  // namespace

Json Run::json() const {
  INFO(out << err);
  REQUIRE(Json::accept(out));
  const Strings violations = schema_violations(out);
  INFO(join(violations, "\n"));
  REQUIRE(violations.empty());
  Json parsed = Json::parse(out);
  for (const Result& one : parsed.at("results").get<std::vector<Result>>()) {
    for (const auto& metric : one.metrics.items()) {
      if (!is_described(one, metric.key()))
        FAIL(one.test << " has no descriptor for " << metric.key());
    }
  }
  return parsed;
}

std::string built(const std::string& name) {
  return parent_folder(parent_folder(real_path("/proc/self/exe"))) + "/" + name;
}

std::string source_file(const std::string& name) {
  return path_exists(SOURCE_FOLDER "/" + name) ? SOURCE_FOLDER "/" + name : "";
}

bool installed(const std::string& program) {
  return std::ranges::any_of(
      split(environment_variable("PATH").value_or(""), ":"),
      [&](const std::string& folder) { return path_exists(folder + "/" + program); });
}

std::string words_of(const Run& run) { return join(split(run.out + run.err, " \n"), " "); }

Strings finding_ids(const Report& report, Severity at_least) {
  Strings ids;
  for (const Finding& one : report.findings) {
    if (one.severity >= at_least) ids.push_back(one.name());
  }
  return ids;
}

Finding finding(const Report& report, const std::string& id) {
  const auto found = std::ranges::find(report.findings, id, &Finding::name);
  INFO(id << " among " << dump(report.findings, 1));
  REQUIRE(found != report.findings.end());
  return *found;
}

Result result(const Report& report, const std::string& key, int device) {
  const auto found = std::ranges::find_if(report.results, [&](const Result& one) {
    return one.key == key && one.device.value_or(device) == device;
  });
  INFO(key << " among " << dump(report.results) << dump(report.findings));
  REQUIRE(found != report.results.end());
  return *found;
}

std::string capture(const std::string& name, const std::string& folder) {
  const std::string archive = environment_variable("GPUINFO_CAPTURES").value_or("") + "/" +
                              name.substr(0, name.find('/')) + ".tar.xz";
  if (!path_exists(archive)) return "";
  REQUIRE(std::system(("tar -xf " + shell_quote(archive) + " -C " + shell_quote(folder) + " " +
                       shell_quote(name))
                          .c_str()) == 0);
  return folder + "/" + name;
}

Machine::Machine() : folder_(fs::temp_directory_path() / "gpuinfo-test-XXXXXX") {
  REQUIRE(mkdtemp(folder_.data()) != nullptr);
  for (const char* name : {"vendors", "lib", "root/proc", "root/dev"})
    fs::create_directories(path(name));
  fs::create_symlink("/proc/meminfo", path("root/proc/meminfo"));
  environment = {{"OCL_ICD_VENDORS", path("vendors")},
                 {"OCL_ICD_FILENAMES", std::nullopt},
                 {"LD_LIBRARY_PATH", path("lib")},
                 {"GPUINFO_SYSROOT", path("root")},
                 {"PATH", built("") + ":" + environment_variable("PATH").value_or("")},
                 {"POCL_CACHE_DIR",
                  environment_variable("POCL_CACHE_DIR").value_or(built("tests/pocl-cache"))},
                 {"POCL_MEMORY_LIMIT", "1"},
                 // PoCL's LLVM swaps a thread's signal stack for one that ASan then fails to unmap.
                 {"ASAN_OPTIONS",
                  "protect_shadow_gap=0:allocator_may_return_null=1:verify_asan_link_order=0:"
                  "use_sigaltstack=0"},
                 {"COLUMNS", "80"},
                 {"CUDA_VISIBLE_DEVICES", std::nullopt},
                 {"SUDO_USER", std::nullopt},
                 {"CONDA_PREFIX", std::nullopt},
                 {"VIRTUAL_ENV", std::nullopt},
                 {"NO_COLOR", std::nullopt},
                 {"GPUINFO_TEST_FOLDER", folder_}};
  if (path_exists("/dev/nvidiactl")) add_nvidia("gpus=0 nvmlInit_v2=9");
}

Machine::~Machine() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Machine::write(const std::string& name, const std::string& contents) const {
  fs::create_directories(parent_folder(path(name)));
  std::ofstream(path(name)) << contents;
  return path(name);
}

std::string Machine::read(const std::string& name) const {
  return read_file(path(name), kGiB).value_or("");
}

std::string Machine::install(const std::string& fake, const std::string& name,
                             const std::string& settings) const {
  write("lib/" + name + ".conf",
        contains(settings, "\n") ? settings : replace_all(settings, " ", "\n"));
  fs::copy_file(built("tests/fakes/" + fake + ".so"), path("lib/" + name),
                fs::copy_options::overwrite_existing);
  return path("lib/" + name);
}

void Machine::register_icd(const std::string& name, const std::string& library) const {
  write("vendors/" + name + ".icd", library + "\n");
}

void Machine::add_pocl(int devices) {
  register_icd("pocl", "libpocl.so.2");
  if (devices > 1) environment["POCL_DEVICES"] = join(Strings(devices, "pthread"), " ");
}

void Machine::add_wrapped_pocl(const std::string& settings, int devices) {
  add_pocl(devices);
  register_icd("pocl", install("wrapping_icd", "libwrapper.so", settings));
}

bool Machine::use_wrapped_cuda(const std::string& settings) {
  if (!use_real_gpu()) return false;
  fs::remove(path("lib/libnvidia-ml.so.1"));
  install("wrapping_cuda", "libcuda.so.1", settings + " real=" + Library("libcuda.so.1").path());
  environment["LD_LIBRARY_PATH"] =
      path("lib") + ":" + environment_variable("LD_LIBRARY_PATH").value_or("");
  environment["OCL_ICD_VENDORS"] = path("vendors");
  environment["OCL_ICD_FILENAMES"] = std::nullopt;
  return true;
}

bool Machine::use_split_gpu(int gpus, const std::string& settings) {
  const std::string both = "gpus=" + std::to_string(gpus) + " " + settings;
  if (!use_wrapped_cuda(both)) return false;
  install("fake_nvml", "libnvidia-ml.so.1", both);
  environment["GPUINFO_SYSROOT"] = path("root");
  environment["CUDA_VISIBLE_DEVICES"] = std::nullopt;
  return true;
}

void Machine::add_pci_device(const std::string& address, const std::string& vendor,
                             const std::string& kind, const std::string& driver) const {
  const std::string folder = "root/sys/bus/pci/devices/" + address;
  write(folder + "/vendor", vendor + "\n");
  write(folder + "/class", kind + "\n");
  if (!driver.empty()) fs::create_symlink("../../drivers/" + driver, path(folder + "/driver"));
}

void Machine::add_pcie_path(const Strings& hops) const {
  std::string folder = "root/sys/devices/pci0000:00";
  fs::create_directories(path("root/sys/bus/pci/devices"));
  for (const std::string& hop : hops) {
    const Strings words = split(hop, " ");
    folder += "/" + words.at(0);
    for (const char* which : {"/max", "/current"}) {
      write(folder + which + "_link_speed", words.at(1) + " GT/s PCIe\n");
      write(folder + which + "_link_width", words.at(2) + "\n");
    }
    fs::create_symlink(path(folder), path("root/sys/bus/pci/devices/" + words.at(0)));
  }
}

void Machine::write_kernel_log(const Strings& lines, double age_seconds,
                               const std::string& name) const {
  const auto microseconds =
      static_cast<uint64_t>(std::max(0.0, kernel_log_clock() - age_seconds) * 1e6);
  std::string log;
  for (const std::string& line : lines)
    log += "4,1," + std::to_string(microseconds) + ",-;" + line + "\n";
  write("root/dev/" + name, log);
}

std::string Machine::add_fake_icd(const std::string& name, const std::string& settings) const {
  std::string library = install("fake_icd", "lib" + name + ".so", settings);
  register_icd(name, library);
  return library;
}

void Machine::add_nvidia(const std::string& both, const std::string& cuda,
                         const std::string& nvml) const {
  install("fake_cuda", "libcuda.so.1", both + " " + cuda);
  install("fake_nvml", "libnvidia-ml.so.1", both + " " + nvml);
}

void Machine::add_running_cuda(int gpus, const std::string& settings) const {
  const std::string both =
      "gpus=" + std::to_string(gpus) + (contains(settings, "\n") ? "\n" : " ") + settings;
  install("running_cuda", "libcuda.so.1", both);
  install("fake_nvml", "libnvidia-ml.so.1", both);
}

void Machine::limit_available_memory(uint64_t bytes) const {
  fs::remove(path("root/proc/meminfo"));
  write("root/proc/meminfo", "MemTotal: 1048576 kB\nMemFree: 1024 kB\nMemAvailable: " +
                                 std::to_string(bytes / 1024) + " kB\n");
}

bool Machine::use_real_gpu() {
  for (const char* name : {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "LD_LIBRARY_PATH",
                           "GPUINFO_SYSROOT", "CUDA_VISIBLE_DEVICES"})
    environment.erase(name);
  return path_exists("/dev/nvidiactl");
}

Run Machine::shell(const std::string& command, const std::function<void(pid_t)>& meanwhile) const {
  const std::string script =
      "cd " + shell_quote(folder_) + " && exec </dev/null >.out 2>.err\n" + command;
  const auto start = Clock::now();
  const pid_t pid = fork();
  if (pid == 0) {
    for (const auto& [name, value] : environment)
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    execl("/bin/bash", "bash", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  if (meanwhile) meanwhile(pid);
  int status = 0;
  waitpid(pid, &status, 0);
  // The lines of a wrapped error are joined, so that tests can look for a phrase.
  const std::string err = replace_all(read(".err"), "\n         ", " ");
  Run run{WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read(".out"), err,
          seconds_since(start)};
  const auto patience = after(5);
  while (process_remains("=" + folder_) && Clock::now() < patience)
    std::this_thread::sleep_for(Seconds(0.02));
  CHECK_FALSE(process_remains("=" + folder_));
  return run;
}

Report Machine::report(const std::string& arguments, int code) const {
  const Run run = gpuinfo(arguments + " --json -q");
  INFO("gpuinfo " << arguments << "\n" << run.out.substr(0, 20000) << run.err);
  REQUIRE(run.code == code);
  return run.report();
}

}  // namespace gpuinfo::test
