#include "commands/command.hpp"
#include "commands/kernel/arguments.hpp"
#include "commands/kernel/run.hpp"

namespace gpuinfo {
namespace {

void add_run_options(CLI::App& command, const std::shared_ptr<KernelOptions>& options) {
  auto* run = command.add_flag("--run", options->run,
                               "Run the kernel, time it, and look for writes outside its buffers");
  add_repeated(
      command, "--arg", "NAME=VALUE",
      "Set an argument, by its name or its position from 0. The value is a number. For a pointer "
      "it is a .npy file, or the size in bytes of a buffer of zeros",
      [options](const std::string& text) { options->arguments.push_back({text}); }, '\0')
      ->needs(run);
  add_parsed(command, "--shared", "SIZE", "Dynamic shared memory for each block of a CUDA kernel",
             [options](const std::string& text) { options->shared_bytes = parse_bytes(text); })
      ->needs(run);
  command
      .add_flag_callback(
          "--no-guards", [options] { options->guards = false; },
          "Put no guard bands around the buffers, so that Oclgrind or compute-sanitizer sees their "
          "true sizes")
      ->needs(run);
}

}  // namespace

void add_kernel_command(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<KernelOptions>();
  CLI::App& command = add_command(
      app, "kernel", "Build or run your own kernel on every device, and compare the results",
      {{"gpuinfo kernel blur.cl --options '-D RADIUS=3'",
        "Show build logs and resources side by side."},
       {"gpuinfo kernel blur.cl --global 1920x1080 --local 16x16",
        "Check this launch size against each device's limits."},
       {"gpuinfo kernel blur.cl --struct Params", "Show how each device lays a struct out."},
       {"gpuinfo kernel scale.cl --run --global 1024 --arg x=4096 --arg by=2",
        "Time a kernel, and find a write past its buffer."}});
  command.add_option("file", options->path.bytes, "OpenCL source, or a .cu or .ptx file for CUDA")
      ->type_name("FILE")
      ->required();
  add_repeated(
      command, "--options", "TEXT", "Options for the compiler",
      [options](const std::string& text) {
        options->options.bytes += (options->options.bytes.empty() ? "" : " ") + text;
      },
      '\0');
  add_parsed(command, "--global", "X[xY[xZ]]", "Total number of work-items or threads in a launch",
             [options](const std::string& text) { options->global = parse_work_size(text); });
  add_parsed(command, "--local", "X[xY[xZ]]", "Size of each work-group or block",
             [options](const std::string& text) { options->local = parse_work_size(text); });
  add_parsed(command, "--name", "KERNEL", "Use only this kernel, or this instance of a template",
             [options](const std::string& text) { options->name = text; });
  add_repeated(
      command, "--struct", "NAME", "Measure a type's offsets and padding, and give its NumPy dtype",
      [options](const std::string& text) {
        // A comma separates names, unless it is a template's.
        for (const std::string& name :
             contains(text, "<") || text.empty() ? Strings{text} : split(text, ",")) {
          if (std::ranges::count(options->structs, name) == 0) options->structs.push_back(name);
        }
      },
      '\0');
  add_run_options(command, options);
  command.callback([&invocation, options] {
    invocation.action = [&invocation, options] {
      return inspect_kernel(invocation.request, *options);
    };
  });
}

}  // namespace gpuinfo
