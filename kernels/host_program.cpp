#include "kernels/host_program.hpp"

#include "core/error.hpp"
#include "core/host_compiler.hpp"
#include "core/text.hpp"

namespace warptune::kernels {
namespace {

constexpr Seconds compile_limit{600};
constexpr size_t longest_message = 4000;

Completed run_compiler(const std::vector<std::string>& arguments) {
  try {
    return run_command(host_compiler(arguments), compile_limit);
  } catch (const EnvironmentError& error) {
    throw EnvironmentError("{}; the reference needs a C compiler, so install one or set CC",
                           error.what());
  }
}

}  // namespace

HostProgram::HostProgram(const std::vector<File>& files, const std::vector<std::string>& flags,
                         const std::vector<std::string>& libraries) {
  // Unused functions are dropped, so what they call need not exist.
  std::vector<std::string> arguments = {"-O2",
                                        "-w",
                                        "-ffp-contract=off",
                                        "-fno-strict-aliasing",
                                        "-ffunction-sections",
                                        "-fdata-sections",
                                        "-Wl,--gc-sections",
                                        "-pthread",
                                        "-o",
                                        path()};
  append(arguments, flags);
  for (const File& file : files) {
    write_file(folder_.path() / "src" / file.path, file.text);
    if (file.path.ends_with(".c")) arguments.push_back(folder_.path() / "src" / file.path);
  }
  append(arguments, libraries);
  arguments.emplace_back("-lm");
  Completed compiled = run_compiler(arguments);
  // OpenMP's pragmas are ignored, but a program may call its functions all the same.
  if (compiled.status != 0 && contains(compiled.err, "omp_")) {
    arguments.emplace_back("-lgomp");
    if (const Completed linked = run_compiler(arguments); linked.status == 0) compiled = linked;
  }
  if (compiled.status == 0) return;
  failure_ = fmt::format("the C compiler {}:\n{:.{}}", compiled.ending,
                         trim(replace_all(compiled.err, folder_ / "src/", "")), longest_message);
}

Completed HostProgram::run(const std::vector<std::string>& arguments) const {
  std::vector<std::string> command = {path()};
  append(command, arguments);
  return run_command(command, host_run_limit);
}

std::string host_compiler_identity() {
  static const std::string identity = run_compiler({"--version"}).out;
  return identity;
}

}  // namespace warptune::kernels
