// Stands in for NVRTC: the host's compiler builds a shared object for the SIMT harness.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/process.hpp"
#include "core/scalar.hpp"
#include "tests/support/cuda_double.hpp"
#include "tests/support/simt/compile.hpp"

namespace {

using namespace cuda_double;

constexpr int compilation_failed = 6;

struct Compilation {
  std::string source;
  std::string log;
  std::string binary;
  std::map<std::string, std::string> lowered;
};

Compilation& compilation(Handle program) { return *static_cast<Compilation*>(program); }

int copy_out(char* out, const std::string& text) {
  std::ranges::copy(text, out);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvrtcVersion(int* major, int* minor) { return give(major, 13) + give(minor, 0); }
int nvrtcGetNumSupportedArchs(int* count) { return give(count, 1); }
int nvrtcGetSupportedArchs(int* architectures) {
  return give(architectures, fault("old_gpu") != 0 ? 100 : 90);
}

int nvrtcCreateProgram(Handle* program, const char* source, const char* /*name*/, int /*count*/,
                       const char* const* /*headers*/, const char* const* /*names*/) {
  return give(program, new Compilation{source});
}

int nvrtcDestroyProgram(Handle* program) {
  delete &compilation(*program);
  return give(program, nullptr);
}

int nvrtcCompileProgram(Handle handle, int count, const char* const* options) {
  Compilation& program = compilation(handle);
  const std::vector<std::string> planned = planned_fault();
  const bool doomed = planned.size() > 2 && program.source.find(planned[2]) != std::string::npos;
  if (fault("compiler_crash", doomed) != 0) std::abort();
  const TemporaryFolder folder;
  std::string text = simt::translate(program.source, program.lowered.empty());
  for (const auto& [name, lowered] : program.lowered)
    text += fmt::format("extern \"C\" simt::Export {0}() {{ return simt::exported<{1}>({1}); }}\n",
                        lowered, name);
  write_file(folder / "variant.cpp", text);
  std::vector<std::string> command = simt::compiler_command(program.source);
  std::copy_if(options, options + count, std::back_inserter(command),
               [](std::string_view o) { return o.starts_with("-I") || o.starts_with("-D"); });
  append(command,
         {"-shared", "-fPIC", "-fno-gnu-unique", "variant.cpp", "-o", folder / "variant.so"});
  append(command, simt::link_flags());
  const Completed compiled = run_command(command, Seconds(120), {folder.path()});
  program.log = compiled.err;
  if (compiled.status != 0) return compilation_failed;
  const std::string library = read_file(folder / "variant.so");
  program.binary = bytes_of(Scalar::u64, library.size()) + bytes_of(Scalar::u64, doomed) + library;
  return 0;
}

int nvrtcGetProgramLogSize(Handle program, size_t* bytes) {
  return give(bytes, compilation(program).log.size() + 1);
}
int nvrtcGetProgramLog(Handle program, char* log) {
  return copy_out(log, compilation(program).log + '\0');
}
int nvrtcGetCUBINSize(Handle program, size_t* bytes) {
  return give(bytes, compilation(program).binary.size());
}
int nvrtcGetCUBIN(Handle program, char* cubin) {
  return copy_out(cubin, compilation(program).binary);
}

int nvrtcAddNameExpression(Handle program, const char* name) {
  return give(&compilation(program).lowered[name], "lowered" + identifier(name));
}

int nvrtcGetLoweredName(Handle program, const char* name, const char** lowered) {
  return give(lowered, compilation(program).lowered.at(name).c_str());
}

int nvrtcGetPTXSize(Handle program, size_t* bytes) { return nvrtcGetCUBINSize(program, bytes); }
int nvrtcGetPTX(Handle program, char* ptx) { return nvrtcGetCUBIN(program, ptx); }
}
// NOLINTEND(readability-identifier-naming)
