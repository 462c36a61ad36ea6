// What `doctor` says of a program's libraries, beside what the real loader does with them.
#include <random>

#include "host/link_map.hpp"
#include "host/linker_cache.hpp"
#include "programs/fixtures.hpp"

namespace gpuinfo::test {
namespace {

constexpr const char* kCallsF = "int f(void); int main(void) { return f(); }";
constexpr const char* kDefinesF = "int f(void) { return 0; }";

}  // namespace

TEST_CASE("a missing library is named with who needs it and a copy nearby, and the fix works") {
  const ProgramMachine machine;
  machine.compile("my libs/libdeep.so.1", kDefinesF);
  machine.compile("lib/libnear.so", "int f(void); int g(void) { return f(); }",
                  "'my libs/libdeep.so.1'");
  machine.compile("app", "int g(void); int main(void) { return g(); }",
                  "lib/libnear.so -Wl,-rpath-link,'my libs'");
  REQUIRE(machine.shell("./app").code == 127);
  const Report report = machine.doctor("app");
  REQUIRE(machine.faults(report) == Strings{"program-library-missing"});
  const Finding fault = finding(report, "program-library-missing");
  CHECK(mentions(fault, "libdeep.so.1"));
  CHECK(mentions(fault, "lib/libnear.so asks for libdeep.so.1"));
  CHECK(machine.after_fix(fault, "./app").code == 0);
  CHECK(machine.faults(machine.after_fix(fault, "gpuinfo doctor --json app").report()).empty());
}

TEST_CASE("a shadowed library is named with the copy that would do, and the fix works") {
  const auto [link, variable] = GENERATE(table<std::string, std::string>(
      {{"--enable-new-dtags,-rpath,'$ORIGIN/new'", "LD_LIBRARY_PATH"},
       {"--disable-new-dtags,-rpath,'$ORIGIN/old:$ORIGIN/new'", "UNUSED"}}));
  const bool versioned = GENERATE(false, true);
  ProgramMachine machine;
  machine.write("1.map", "V1 { global: *; };");
  machine.write("2.map", "V2 { global: *; };");
  machine.compile("old/libk.so", "int e;", versioned ? "-Wl,--version-script=1.map" : "");
  machine.compile("new/libk.so", kDefinesF, versioned ? "-Wl,--version-script=2.map" : "");
  machine.compile("app", kCallsF, "new/libk.so -Wl," + link);
  machine.environment[variable] = machine.path("old");
  REQUIRE(machine.shell("./app").code != 0);
  const Finding fault = finding(machine.doctor("app"), "program-symbol-missing");
  CHECK(fault.severity == Severity::error);
  CHECK(mentions(fault, versioned ? "needs V2" : "needs f"));
  CHECK(mentions(fault, "old/libk.so is found through"));
  CHECK(mentions(fault, "new/libk.so would work"));
  // Preloading brings the versions too, because the loader then looks for no other copy.
  CHECK(machine.after_fix(fault, "./app").code == 0);
}

TEST_CASE(
    "a symbol that only a library's unused function lacks is a warning, unless it is bound at "
    "once") {
  const bool now = GENERATE(false, true);
  const ProgramMachine machine;
  machine.compile("lib/libk.so",
                  std::string("int gone(void); int g(void) { return gone(); }") + kDefinesF,
                  now ? "-Wl,-z,now" : "-Wl,-z,lazy");
  machine.compile("app", kCallsF, "lib/libk.so -Wl,--allow-shlib-undefined");
  CHECK((machine.shell("./app").code != 0) == now);
  CHECK(finding(machine.doctor("app"), "program-symbol-missing").severity ==
        (now ? Severity::error : Severity::warning));
  // By itself it may be a plugin, whose host has the symbol.
  const Report alone = machine.doctor("lib/libk.so");
  CHECK(machine.faults(alone).empty());
  CHECK(contains(program_row(alone, "libraries").reason.value(), "expects gone"));
}

TEST_CASE("the loader stops at a damaged library, and passes over one for another machine") {
  ProgramMachine machine;
  machine.compile("good/libk.so", kDefinesF);
  machine.compile("app", kCallsF, "good/libk.so");
  machine.environment["LD_LIBRARY_PATH"] = machine.path("bad") + ":" + machine.path("good");
  std::string bytes = machine.read("good/libk.so");
  machine.write("bad/libk.so", bytes.substr(0, 2000));
  CHECK(machine.shell("./app").code != 0);
  CHECK(mentions(finding(machine.doctor("app"), "program-library-missing"),
                 "bad/libk.so is truncated"));
  bytes[18] = 2;
  machine.write("bad/libk.so", bytes);
  CHECK(machine.shell("./app").code == 0);
  CHECK(machine.faults(machine.doctor("app")).empty());
}

TEST_CASE("on random mixes of RPATH, RUNPATH and variables, the loader chooses the same files") {
  const ProgramMachine machine;
  std::mt19937 random(18);
  const Strings folders = {"a", "b", "c", "."};
  const auto some_folders = [&](const std::string& prefix) {
    return prefix + folders[random() % 4] + ":" + prefix + folders[random() % 4];
  };
  const auto search_flags = [&](const std::string& origin) -> std::string {
    const unsigned kind = random() % 3;
    if (kind == 0) return "";
    return fmt::format(" -Wl,--{}able-new-dtags,-rpath,'{}'", kind == 1 ? "en" : "dis",
                       some_folders(origin));
  };
  for (const char* folder : {"a", "b/glibc-hwcaps/x86-64-v2", "b", "c"})
    machine.compile(std::string(folder) + "/libleaf.so", kDefinesF);
  int missing = 0;
  for (int round = 0; round < 8; ++round) {
    for (const char* folder : {"a", "c"})
      machine.compile(std::string(folder) + "/libmid.so", "",
                      "a/libleaf.so" + search_flags("${ORIGIN}/../"));
    const std::string app = machine.compile(
        "app", "int main(void) {}", "a/libmid.so -Wl,-rpath-link,a" + search_flags("$ORIGIN/"));
    for (const std::string& list :
         {std::string(), some_folders(""), ":" + some_folders(machine.path(""))}) {
      const std::string preload = random() % 4 == 0 ? "c/libleaf.so" : "";
      const Run real = machine.shell(fmt::format(
          "LD_LIBRARY_PATH={} LD_PRELOAD={} LD_TRACE_LOADED_OBJECTS=1 ./app", list, preload));
      std::set<std::string> expected, found;
      for (const std::string& word : split(real.out, " \t\n")) {
        if (contains(word, "/"))
          expected.insert(real_path(word.starts_with('/') ? word : machine.path(word)));
      }
      ObjectFiles files({{{"LD_LIBRARY_PATH", list}, {"LD_PRELOAD", preload}}, machine.path("")});
      LinkMap map(files);
      map.start(app);
      for (const LinkMap::Object& object : map.objects())
        found.insert(real_path(object.library.path));
      found.erase(real_path(app));
      INFO(list << "\n" << real.out);
      CHECK(found == expected);
      CHECK(map.take_faults().missing.empty() == !contains(real.out, "not found"));
      missing += contains(real.out, "not found") ? 1 : 0;
    }
  }
  CHECK((missing > 0 && missing < 24));
}

TEST_CASE("the cache is read by a library's name, and comes after LD_LIBRARY_PATH") {
  SKIP_UNLESS(path_exists("/sbin/ldconfig"), "there is no ldconfig");
  const ProgramMachine machine;
  const std::string cached = machine.compile("cached/libk.so.1", kDefinesF);
  machine.write("root/etc/ld.so.conf", machine.path("cached"));
  REQUIRE(
      machine.shell("/sbin/ldconfig -X -i -C root/etc/ld.so.cache -f root/etc/ld.so.conf").code ==
      0);
  const std::string cache = machine.read("root/etc/ld.so.cache");
  CHECK(cached_library_paths(cache, "libk.so.1") == Strings{cached});
  CHECK(cached_library_paths(cache, "libk.so").empty());
  CHECK(cached_library_paths(cache.substr(0, 100), "libk.so.1").empty());
  const std::string first = machine.compile("lib/libk.so.1", kDefinesF);
  const auto copies = LibrarySearch({}, machine.path("root"))
                          .candidates("libk.so.1", {.library_path = {machine.path("lib")}});
  REQUIRE(copies.size() == 2);
  CHECK((copies[0].path == first && copies[1].source == LibrarySource::cache));
}

TEST_CASE("a process is judged by what it has loaded, and with its own variables") {
  const ProgramMachine machine(90);
  machine.compile("fits/libk.so", kDefinesF, "", make_fatbin({"sm_90"}));
  machine.compile("unfit/libk.so", kDefinesF, "", make_fatbin({"sm_80"}));
  machine.compile("app", R"(int f(void), puts(const char*), pause(void), fflush(void*);
                            int main(void) { f(); puts("up"); fflush(0); pause(); })",
                  "fits/libk.so -Wl,--enable-new-dtags,-rpath,'$ORIGIN/fits'");
  const auto while_running = [&](const std::string& variables, const std::string& meanwhile = ":") {
    return machine
        .shell(fmt::format("rm -f up; mkfifo up; {} ./app >up & read -r _ <up; {}; "
                           "gpuinfo doctor --json --pid $!; kill $!",
                           variables, meanwhile))
        .report();
  };
  CHECK(program_row(while_running(""), "code").details["fit"] == "native");
  const Report report = while_running("LD_LIBRARY_PATH=unfit CUDA_VISIBLE_DEVICES=");
  CHECK(mentions(finding(report, "program-no-gpu-code"), "unfit/libk.so has only sm_80"));
  CHECK(mentions(finding(report, "visible-devices"), "hides every GPU from process"));
  CHECK(contains(program_row(while_running("", "rm fits/libk.so app"), "libraries").reason.value(),
                 "libk.so was deleted or replaced"));
}

TEST_CASE("a variable that an executable copies must be there, and a guarded call need not") {
  ProgramMachine machine;
  machine.environment["LD_LIBRARY_PATH"] = machine.path("lib");
  machine.compile("lib/libk.so", "int table[4]; int later(void) { return 0; }");
  machine.compile("reads", "extern int table[4]; int main(void) { return table[1]; }",
                  "lib/libk.so");
  machine.compile("guards",
                  "int later(void); int main(int count) { return count > 5 ? later() : 0; }",
                  "lib/libk.so -Wl,-z,lazy");
  CHECK(machine.faults(machine.doctor("reads guards")).empty());
  machine.compile("lib/libk.so");
  CHECK(machine.shell("./reads").code == 127);
  CHECK(finding(machine.doctor("reads"), "program-symbol-missing").severity == Severity::error);
  CHECK(machine.shell("./guards").code == 0);
  CHECK(finding(machine.doctor("guards"), "program-symbol-missing").severity == Severity::warning);

  // Without a table of sections, nothing is known of the symbols.
  machine.write("reads", machine.read("reads").replace(0x3c, 4, 4, '\0'));
  CHECK(program_row(machine.doctor("reads"), "libraries").status == Status::skipped);
}

TEST_CASE("the fix for an old preloaded library works where spaces separate LD_PRELOAD") {
  ProgramMachine machine;
  machine.environment["LD_LIBRARY_PATH"] = machine.path("lib");
  machine.compile("app", kCallsF, machine.compile("lib/libk.so", kDefinesF));
  const std::string preload =
      "export LD_PRELOAD='" + machine.compile("old/libk.so") + " libm.so.6'\n";
  const Finding fault = finding(machine.shell(preload + "gpuinfo doctor --json app").report(),
                                "program-symbol-missing");
  CHECK(machine.shell(preload + "./app").code != 0);
  CHECK(machine.shell(preload + split(fault.fix.value(), "\n").back() + "\n./app").code == 0);
}

TEST_CASE("a library without code for the GPU is a warning beside code that fits") {
  const ProgramMachine machine(90);
  const std::string old = machine.compile("lib/libold.so", "", "", make_fatbin({"sm_80"}));
  machine.compile("both", "int main(void) {}", old, make_fatbin({"sm_90"}));
  machine.compile("only", "int main(void) {}", old);
  CHECK(finding(machine.doctor("both"), "program-no-gpu-code").severity == Severity::warning);
  CHECK(finding(machine.doctor("only"), "program-no-gpu-code").severity == Severity::error);
  const std::string fitting = machine.compile("lib/libnew.so", "", "", make_fatbin({"sm_90"}));
  machine.compile("app-1.2", "int main(void) {}", fitting, make_fatbin({"sm_80"}));
  machine.shell("ln -s app-1.2 app");
  CHECK(finding(machine.doctor("app"), "program-no-gpu-code").severity == Severity::error);
  machine.write("k.ptx", ".version 8.0\n.target sm_100\n.entry k() {}\n");
  CHECK(
      contains(finding(machine.doctor("k.ptx"), "program-no-gpu-code").fix.value(), "-arch=sm_90"));
}

}  // namespace gpuinfo::test
