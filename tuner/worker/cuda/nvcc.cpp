// The offline compiler, for code that needs the host's headers.

#include "core/error.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "tuner/worker/backend.hpp"
#include "tuner/worker/cuda/compiler.hpp"
#include "tuner/worker/cuda/library.hpp"

namespace warptune::tuner::cuda {
namespace {

constexpr Seconds no_limit{1e9};
constexpr std::string_view marker = "warptune_name_";

/// A variable with the address of a kernel instantiates it, and shows its name in the PTX. This
/// reads the names, and returns the PTX without the variables.
std::string take_names(const std::string& ptx, const std::vector<std::string>& names,
                       Compiled& compiled) {
  std::string rest;
  for (const std::string& line : split(ptx, '\n')) {
    const size_t at = line.find(marker);
    if (at == std::string::npos) {
      rest += line + "\n";
      continue;
    }
    const size_t end = line.find_last_not_of(");") + 1;
    const size_t begin = line.find_last_of("( ", end - 1) + 1;
    compiled.lowered[names.at(std::stoul(line.substr(at + marker.size())))] =
        line.substr(begin, end - begin);
  }
  return rest;
}

class Nvcc : public Compiler {
 public:
  std::string name() const override {
    const Completed done = run_command({path_, "--version"}, no_limit);
    const std::string& text = done.out;
    const size_t at = text.find(", V");
    if (at == std::string::npos)
      throw EnvironmentError("{} does not tell its version: it {}; {}\n{}", path_, done.ending,
                             how_to_install("nvcc", newest_toolkit_major), trim(done.err));
    const std::string version = text.substr(at + 3, text.find('\n', at) - at - 3);
    if (std::strtol(version.c_str(), nullptr, 10) < oldest_major)
      throw EnvironmentError("{} is too old: it is of CUDA {}, and {} or later is needed; {}",
                             path_, version, oldest_major,
                             how_to_install("nvcc", newest_toolkit_major));
    return "nvcc " + version;
  }

  bool supports(int architecture) const override {
    return contains(run_command({path_, "--list-gpu-code"}, no_limit).out,
                    fmt::format("sm_{}\n", architecture));
  }

  Compiled compile(const Program& program, const std::string& target) const override {
    const TemporaryFolder folder;
    const std::vector<std::string> names = names_to_lower(program);
    std::string source = program.source + "\n";
    for (size_t i = 0; i < names.size(); ++i)
      source +=
          fmt::format("__device__ const void* {}{} = (const void*)&{};\n", marker, i, names[i]);
    write_file(folder / "variant.cu", source);
    const auto run = [&](std::vector<std::string> command) {
      append(command, options_of(program));
      command.push_back("-arch=" + target);
      const Completed done =
          run_command(command, no_limit, {folder.path(), {"TMPDIR=" + folder.path().string()}});
      if (done.status != 0)
        throw VariantError(Status::compile_error,
                           "nvcc " + done.ending + "\n" + without_statistics(done.err + done.out));
      return done.err + done.out;
    };
    run({path_, "-ptx", "variant.cu"});
    Compiled compiled;
    const std::string ptx = compiled.binary =
        take_names(read_file(folder / "variant.ptx"), names, compiled);
    std::string log;
    if (!target.starts_with("compute_")) {
      write_file(folder / "variant.ptx", ptx);
      log = run({path_, "-cubin", "-Xptxas=-v", "variant.ptx"});
      compiled.binary = read_file(folder / "variant.cubin");
    }
    describe_kernels(compiled, log, ptx);
    return compiled;
  }

 private:
  std::string path_ = toolkit_program("nvcc");
};

}  // namespace

std::unique_ptr<Compiler> open_nvcc() { return std::make_unique<Nvcc>(); }

}  // namespace warptune::tuner::cuda
