#include <vulkan/vulkan.h>

#ifndef WT_PIPELINES_DEFINED
#define WT_PIPELINES_DEFINED
enum { wt_most_pipelines = 255, wt_argument_bytes = 128 };

// The pipelines of one source on one device, each made when it is first used. Start it as
// `{.device = device}`. The device needs Vulkan 1.2, with bufferDeviceAddress, scalarBlockLayout
// and the features for the types that the kernels use.
typedef struct {
  VkDevice device;
  VkPipelineLayout layout;
  VkPipeline pipelines[wt_most_pipelines];
  // Set this to the device's subgroupSize if you have enabled computeFullSubgroups, of Vulkan 1.3
  // or VK_EXT_subgroup_size_control. Kernels can then shuffle where a driver would otherwise choose
  // narrower subgroups.
  uint32_t full_subgroup_size;
} wt_pipelines;

static inline void wt_destroy_pipelines(wt_pipelines* set) {
  for (int i = 0; i < wt_most_pipelines; ++i)
    vkDestroyPipeline(set->device, set->pipelines[i], NULL);
  vkDestroyPipelineLayout(set->device, set->layout, NULL);
}
#endif
