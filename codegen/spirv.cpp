#include "codegen/spirv.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

namespace warptune::codegen {

Spirv compile_glsl(const std::string& source, const std::string& name) {
  constexpr int glsl_version = 460;
  constexpr int vulkan_dialect = 100;
  [[maybe_unused]] static const bool initialised = glslang::InitializeProcess();
  const std::string preamble = "#define WT_KERNEL_" + name + "\n";
  const char* text = source.c_str();
  const auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
  glslang::TShader shader(EShLangCompute);
  shader.setStrings(&text, 1);
  shader.setPreamble(preamble.c_str());
  shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan,
                     vulkan_dialect);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_2);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_5);
  if (!shader.parse(GetDefaultResources(), glsl_version, false, rules))
    return {{}, shader.getInfoLog()};
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(rules)) return {{}, program.getInfoLog()};
  Spirv spirv;
  glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), spirv.words);
  return spirv;
}

}  // namespace warptune::codegen
