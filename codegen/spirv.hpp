#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warptune::codegen {

struct Spirv {
  /// Empty if the source has errors.
  std::vector<uint32_t> words;
  std::string errors;
};

/// Compiles the kernel `name` of a GLSL source for Vulkan 1.2.
Spirv compile_glsl(const std::string& source, const std::string& name);

}  // namespace warptune::codegen
