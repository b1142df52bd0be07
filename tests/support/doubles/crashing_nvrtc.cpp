// Passes for NVRTC, and crashes where CUDA_DOUBLE_FAULT is `compiler_crash:1`, with the source as
// the subject. All else is done by the real NVRTC, on which this library depends.

#include <dlfcn.h>
#include <nvrtc.h>

#include <cstdlib>

#include "tests/support/doubles/doubles.hpp"

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name,
                               int count, const char* const* headers, const char* const* names) {
  if (doubles::fault("compiler_crash", source) != 0) std::abort();
  const auto real = reinterpret_cast<decltype(&nvrtcCreateProgram)>(dlsym(RTLD_NEXT, __func__));
  return real(program, source, name, count, headers, names);
}
