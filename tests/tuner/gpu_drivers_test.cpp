// What the OpenCL and Vulkan back ends ask of a GPU's driver. PoCL and lavapipe do the work, behind
// a library that gives a GPU's answers and notes the calls.

#include <set>

#include "tests/tuner/planted_libraries.hpp"

namespace warptune::test {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;

class OpenClGpu : public ::testing::Test {
 protected:
  OpenClGpu() {
    box_.write("factor.h", "#define FACTOR 2\n");
    box_.write("scale.cl", R"(#include "factor.h"
      kernel void scale(global float* out) { out[get_global_id(0)] = FACTOR + 0 * unused; })");
    box_.write("scale.toml", R"(source = "scale.cl"
      parameters.unused = 'range(8)'
      arguments.out = { length = 64 }
      kernel = { name = "scale", block = 8, threads = 64 })");
  }

  const Sandbox box_;
  const OnStage on_{Stage::pocl};
  const Setting preloaded_ = preload(box_, R"(
    #define CL_TARGET_OPENCL_VERSION 120
    #include <CL/cl.h>
    #include <fcntl.h>
    #include <glob.h>
    #include <sys/file.h>
    cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value,
                           size_t* size) {
      cl_int error = REAL(clGetDeviceInfo)(device, what, room, value, size);
      if (value && what == CL_DEVICE_TYPE) *(cl_device_type*)value = CL_DEVICE_TYPE_GPU;
      if (value && what == CL_DEVICE_GLOBAL_MEM_CACHE_SIZE) *(cl_ulong*)value = 16384;
      return error;
    }
    static int card_is_locked(void) {
      glob_t found;
      if (glob(SANDBOX "*.lock", 0, NULL, &found) != 0) return 0;
      int file = open(found.gl_pathv[0], O_RDONLY), locked = flock(file, LOCK_EX | LOCK_NB) != 0;
      close(file);
      return locked;
    }
    cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                               const cl_device_id* devices,
                               void (*notify)(const char*, const void*, size_t, void*), void* data,
                               cl_int* error) {
      note("context %s", card_is_locked() ? "locked" : "unlocked");
      return REAL(clCreateContext)(properties, count, devices, notify, data, error);
    }
    cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern,
                               size_t width, size_t offset, size_t bytes, cl_uint count,
                               const cl_event* events, cl_event* event) {
      note("fill %zu MiB", bytes >> 20);
      return REAL(clEnqueueFillBuffer)(queue, buffer, pattern, width, offset, bytes, count, events,
                                       event);
    }
    cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                          const char* options, void (*notify)(cl_program, void*), void* data) {
      note("build %s", options);
      return REAL(clBuildProgram)(program, count, devices, options, notify, data);
    })");
};

TEST_F(OpenClGpu, AFlushIsLargerThanTheCacheThatTheDriverTellsOf) {
  box_.json({"tune", "scale.toml", "--config", "unused=0"});
  EXPECT_THAT(box_.query("SELECT cache FROM results"), ElementsAre("flushed"));
  EXPECT_THAT(noted(box_, "fill"), Contains(::testing::MatchesRegex("[1-9][0-9]{2,} MiB")));
}

TEST_F(OpenClGpu, FewContextsAreOpenedAndEachUnderTheCardsLock) {
  EXPECT_EQ(box_.json({"check", "scale.toml", "--jobs", "8"})["passed"].integer(), 8);
  EXPECT_THAT(noted(box_, "context"), Each("locked"));
  // Four workers compile, and one runs.
  EXPECT_LE(noted(box_, "context").size(), 5U);
}

TEST_F(OpenClGpu, AnEditToAHeaderChangesWhatTheDriversCacheSees) {
  for (const char* factor : {"2", "3", "2"}) {
    box_.write("factor.h", fmt::format("#define FACTOR {}\n", factor));
    box_.json({"check", "scale.toml", "--variants", "1"});
  }
  const Words builds = noted(box_, "build");
  EXPECT_EQ(std::set(builds.begin(), builds.end()).size(), 2U);
}

/// If they are set, `$FULL` replaces lavapipe's computeFullSubgroups, and `$WIDTH` the size of its
/// subgroups.
class VulkanGpu : public ::testing::Test {
 protected:
  /// The flags that the pipelines of a check are made with, each once.
  std::set<std::string> flags_for(const Words& target) const {
    box_.write("calls", "");
    box_.expect_correct(Stage::lavapipe, target[0], 1, {target.begin() + 1, target.end()});
    const Words flags = noted(box_, "flags");
    return {flags.begin(), flags.end()};
  }

  const Words sort_ = {"sort:u32", "--size", "n=300", "--config", "lanes=4,warps=8"};
  const Sandbox box_;
  const Setting preloaded_ = preload(box_, R"(
    #include <vulkan/vulkan.h>
    static void* find(const void* chain, VkStructureType type) {
      VkBaseOutStructure* link = (VkBaseOutStructure*)chain;
      while (link && link->sType != type) link = link->pNext;
      return link;
    }
    #define CONTROL(chain) ((VkPhysicalDeviceSubgroupSizeControlFeatures*)find( \
        chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES))
    void vkGetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* all) {
      REAL(vkGetPhysicalDeviceFeatures2)(device, all);
      if (CONTROL(all) && getenv("FULL")) CONTROL(all)->computeFullSubgroups = atoi(getenv("FULL"));
    }
    void vkGetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* all) {
      VkPhysicalDeviceSubgroupProperties* subgroups =
          find(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
      REAL(vkGetPhysicalDeviceProperties2)(device, all);
      if (subgroups && getenv("WIDTH")) subgroups->subgroupSize = atoi(getenv("WIDTH"));
    }
    VkResult vkCreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                            const VkAllocationCallbacks* allocator, VkDevice* device) {
      note("device %s %d", info->enabledExtensionCount ? info->ppEnabledExtensionNames[0] : "plain",
           CONTROL(info) && CONTROL(info)->computeFullSubgroups);
      return REAL(vkCreateDevice)(physical, info, allocator, device);
    }
    VkResult vkCreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                      const VkComputePipelineCreateInfo* infos,
                                      const VkAllocationCallbacks* allocator, VkPipeline* made) {
      int full = infos->stage.flags == VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
      note("flags %s", full ? "full" : "none");
      return REAL(vkCreateComputePipelines)(device, cache, count, infos, allocator, made);
    })");
};

TEST_F(VulkanGpu, OnlyKernelsThatShuffleRequireFullSubgroups) {
  EXPECT_THAT(flags_for(sort_), Contains("full"));
  EXPECT_THAT(noted(box_, "device"), ElementsAre("VK_EXT_subgroup_size_control 1"));
  EXPECT_THAT(flags_for({"transpose", "--size", "m=40,n=40"}), ElementsAre("none"));
}

TEST_F(VulkanGpu, FullSubgroupsAreNotRequiredWhereVulkanForbidsIt) {
  {
    const Setting wider_than_any_block("WIDTH", "2048");
    EXPECT_THAT(flags_for(sort_), ElementsAre("none"));
  }
  const Setting lacking("FULL", "0");
  EXPECT_THAT(flags_for(sort_), ElementsAre("none"));
  EXPECT_THAT(noted(box_, "device"), ElementsAre("plain 0"));
}

}  // namespace
}  // namespace warptune::test
