#include <string.h>

#define WT_TRY(call)                               \
  do {                                             \
    const VkResult wt_result = (call);             \
    if (wt_result != VK_SUCCESS) return wt_result; \
  } while (0)

// Records launches into a command buffer.
typedef struct {
  VkCommandBuffer commands;
  wt_pipelines* set;

  uint32_t passed;
  char arguments[wt_argument_bytes];
} wt_kernels;

// Asks for full subgroups if the SPIR-V shuffles. Vulkan allows that only for a block whose width
// is a multiple of the subgroup's.
static inline VkPipelineShaderStageCreateFlags wt_stage_flags(const wt_pipelines* set,
                                                              const uint32_t* words, size_t count) {
  enum { header_words = 5, op_execution_mode = 16, op_capability = 17 };
  enum { mode_local_size = 17, capability_shuffle = 65 };
  int shuffles = 0;
  if (set->full_subgroup_size == 0) return 0;
  // An instruction's first word has its length and its opcode. Capabilities come first.
  for (size_t at = header_words; at < count; at += words[at] >> 16) {
    const uint32_t opcode = words[at] & 0xffff;
    if (opcode == op_capability && words[at + 1] == capability_shuffle) shuffles = 1;
    if (opcode == op_execution_mode && words[at + 2] == mode_local_size && shuffles &&
        words[at + 3] % set->full_subgroup_size == 0)
      return VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
  }
  return 0;
}

static inline VkResult wt_make_pipeline(wt_pipelines* set, int kernel, const void* code,
                                        size_t bytes) {
  if (kernel >= wt_most_pipelines) return VK_ERROR_TOO_MANY_OBJECTS;
  if (set->layout == VK_NULL_HANDLE) {
    const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, wt_argument_bytes};
    const VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &range};
    WT_TRY(vkCreatePipelineLayout(set->device, &layout, NULL, &set->layout));
  }
  const VkShaderModuleCreateInfo shader = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = bytes,
                                           .pCode = (const uint32_t*)code};
  VkComputePipelineCreateInfo pipeline = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .flags = wt_stage_flags(set, shader.pCode, bytes / sizeof *shader.pCode),
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .pName = "main"},
      .layout = set->layout};
  WT_TRY(vkCreateShaderModule(set->device, &shader, NULL, &pipeline.stage.module));
  const VkResult made = vkCreateComputePipelines(set->device, VK_NULL_HANDLE, 1, &pipeline, NULL,
                                                 &set->pipelines[kernel]);
  vkDestroyShaderModule(set->device, pipeline.stage.module, NULL);
  return made;
}

// `code` is the kernel's SPIR-V, for its first use.
static inline VkResult wt_select(wt_kernels* kernels, int kernel, const void* code, size_t bytes) {
  if (kernel >= wt_most_pipelines) return VK_ERROR_TOO_MANY_OBJECTS;
  if (kernels->set->pipelines[kernel] == VK_NULL_HANDLE)
    WT_TRY(wt_make_pipeline(kernels->set, kernel, code, bytes));
  vkCmdBindPipeline(kernels->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                    kernels->set->pipelines[kernel]);
  kernels->passed = 0;
  return VK_SUCCESS;
}

// Each argument is aligned to its own size.
static inline VkResult wt_pass(wt_kernels* kernels, const void* value, size_t bytes) {
  const size_t offset = (kernels->passed + bytes - 1) / bytes * bytes;
  if (offset + bytes > wt_argument_bytes) return VK_ERROR_TOO_MANY_OBJECTS;
  memcpy(kernels->arguments + offset, value, bytes);
  kernels->passed = (uint32_t)(offset + bytes);
  return VK_SUCCESS;
}

static inline VkResult wt_pass_index(wt_kernels* kernels, long long value) {
  const int32_t narrowed = (int32_t)value;
  return wt_pass(kernels, &narrowed, sizeof narrowed);
}

// Makes all that was recorded before visible to all that follows.
static inline void wt_barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier barrier = {
      VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &barrier, 0, NULL, 0, NULL);
}

static inline VkResult wt_launch(wt_kernels* kernels, const long long grid[3]) {
  vkCmdPushConstants(kernels->commands, kernels->set->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                     wt_argument_bytes, kernels->arguments);
  vkCmdDispatch(kernels->commands, (uint32_t)grid[0], (uint32_t)grid[1], (uint32_t)grid[2]);
  wt_barrier(kernels->commands);
  return VK_SUCCESS;
}
