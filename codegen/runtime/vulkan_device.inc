#include <stdlib.h>

// A device with one queue and one command buffer, which is always recording.
typedef struct {
  VkPhysicalDevice physical;
  VkDevice device;
  VkQueue queue;
  VkCommandPool pool;
  VkCommandBuffer commands;
  // Zero if a pipeline cannot require full subgroups.
  uint32_t full_subgroup_size;
} wt_gpu;

typedef struct {
  VkBuffer buffer;
  VkDeviceMemory memory;
  VkDeviceAddress address;
} wt_memory;

typedef struct {
  VkPhysicalDeviceFeatures2 core;
  VkPhysicalDeviceVulkan11Features of_1_1;
  VkPhysicalDeviceVulkan12Features of_1_2;
} wt_features;

enum { wt_most_devices = 64, wt_most_families = 32 };

static inline VkResult wt_list_devices(VkPhysicalDevice devices[wt_most_devices], uint32_t* count) {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
  VkInstance instance;
  WT_TRY(vkCreateInstance(&info, NULL, &instance));
  *count = wt_most_devices;
  return vkEnumeratePhysicalDevices(instance, count, devices);
}

// Returns a queue family that computes and has a clock, or -1 if the device lacks what we need.
static inline int wt_inspect(VkPhysicalDevice physical, wt_features* features) {
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical, &properties);
  if (properties.apiVersion < VK_API_VERSION_1_2) return -1;
  memset(features, 0, sizeof *features);
  features->core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  features->core.pNext = &features->of_1_1;
  features->of_1_1.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES;
  features->of_1_1.pNext = &features->of_1_2;
  features->of_1_2.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
  vkGetPhysicalDeviceFeatures2(physical, &features->core);
  features->core.features.robustBufferAccess = VK_FALSE;  // It would slow every kernel.
  if (!features->of_1_2.bufferDeviceAddress || !features->of_1_2.scalarBlockLayout) return -1;
  VkQueueFamilyProperties families[wt_most_families];
  uint32_t count = wt_most_families;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
  for (uint32_t i = 0; i < count; ++i) {
    if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) && families[i].timestampValidBits > 0)
      return (int)i;
  }
  return -1;
}

static inline VkResult wt_record(wt_gpu* gpu) {
  const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  WT_TRY(vkResetCommandPool(gpu->device, gpu->pool, 0));
  return vkBeginCommandBuffer(gpu->commands, &info);
}

// Runs what has been recorded, and waits for it.
static inline VkResult wt_flush(wt_gpu* gpu) {
  const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .commandBufferCount = 1,
                             .pCommandBuffers = &gpu->commands};
  WT_TRY(vkEndCommandBuffer(gpu->commands));
  WT_TRY(vkQueueSubmit(gpu->queue, 1, &info, VK_NULL_HANDLE));
  WT_TRY(vkQueueWaitIdle(gpu->queue));
  return wt_record(gpu);
}

// The size of the subgroups that a pipeline can require to be full, or zero if it cannot.
static inline uint32_t wt_full_subgroup_size(VkPhysicalDevice physical) {
  uint32_t count = 0;
  int offered = 0;
  vkEnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
  VkExtensionProperties* all = (VkExtensionProperties*)calloc(count, sizeof *all);
  if (all != NULL) vkEnumerateDeviceExtensionProperties(physical, NULL, &count, all);
  for (uint32_t i = 0; all != NULL && i < count; ++i)
    offered |= strcmp(all[i].extensionName, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME) == 0;
  free(all);
  if (!offered) return 0;
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT control = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT};
  VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                        .pNext = &control};
  VkPhysicalDeviceSubgroupProperties subgroups = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                            .pNext = &subgroups};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  vkGetPhysicalDeviceProperties2(physical, &properties);
  return control.computeFullSubgroups ? subgroups.subgroupSize : 0;
}

// With every core feature that the device has, and with full subgroups if it has those.
static inline VkResult wt_open_gpu(wt_gpu* gpu, VkPhysicalDevice physical) {
  wt_features features;
  const int family = wt_inspect(physical, &features);
  if (family < 0) return VK_ERROR_FEATURE_NOT_PRESENT;
  const char* const extension = VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME;
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT control = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT,
      .computeFullSubgroups = VK_TRUE};
  gpu->full_subgroup_size = wt_full_subgroup_size(physical);
  if (gpu->full_subgroup_size != 0) features.of_1_2.pNext = &control;
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = (uint32_t)family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkDeviceCreateInfo device = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &features.core,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = gpu->full_subgroup_size != 0 ? 1U : 0U,
      .ppEnabledExtensionNames = &extension};
  const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .queueFamilyIndex = (uint32_t)family};
  gpu->physical = physical;
  WT_TRY(vkCreateDevice(physical, &device, NULL, &gpu->device));
  vkGetDeviceQueue(gpu->device, (uint32_t)family, 0, &gpu->queue);
  WT_TRY(vkCreateCommandPool(gpu->device, &pool, NULL, &gpu->pool));
  const VkCommandBufferAllocateInfo commands = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = gpu->pool,
      .commandBufferCount = 1};
  WT_TRY(vkAllocateCommandBuffers(gpu->device, &commands, &gpu->commands));
  return wt_record(gpu);
}

static inline void wt_free(wt_gpu* gpu, const wt_memory* memory) {
  vkDestroyBuffer(gpu->device, memory->buffer, NULL);
  vkFreeMemory(gpu->device, memory->memory, NULL);
}

// The caller frees `memory` even if this fails.
static inline VkResult wt_allocate(wt_gpu* gpu, wt_memory* memory, size_t bytes,
                                   VkMemoryPropertyFlags wanted) {
  const VkBufferCreateInfo buffer = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = bytes,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
               VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  memset(memory, 0, sizeof *memory);
  WT_TRY(vkCreateBuffer(gpu->device, &buffer, NULL, &memory->buffer));
  VkMemoryRequirements needs;
  VkPhysicalDeviceMemoryProperties kinds;
  vkGetBufferMemoryRequirements(gpu->device, memory->buffer, &needs);
  vkGetPhysicalDeviceMemoryProperties(gpu->physical, &kinds);
  uint32_t kind = 0;
  while (!(needs.memoryTypeBits >> kind & 1) ||
         (kinds.memoryTypes[kind].propertyFlags & wanted) != wanted) {
    if (++kind == kinds.memoryTypeCount) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  }
  const VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags,
                                           needs.size, kind};
  const VkBufferDeviceAddressInfo address = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL,
                                             memory->buffer};
  WT_TRY(vkAllocateMemory(gpu->device, &allocation, NULL, &memory->memory));
  WT_TRY(vkBindBufferMemory(gpu->device, memory->buffer, memory->memory, 0));
  memory->address = vkGetBufferDeviceAddress(gpu->device, &address);
  return VK_SUCCESS;
}

// Copies `from` to the device, or else the device's bytes to `to`, and waits for that.
static inline VkResult wt_transfer(wt_gpu* gpu, const wt_memory* memory, size_t offset,
                                   size_t bytes, const void* from, void* to) {
  wt_memory staging;
  void* mapped = NULL;
  VkResult result =
      wt_allocate(gpu, &staging, bytes,
                  VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  if (result == VK_SUCCESS) result = vkMapMemory(gpu->device, staging.memory, 0, bytes, 0, &mapped);
  if (result == VK_SUCCESS) {
    const VkBufferCopy copy = {from ? 0 : offset, from ? offset : 0, bytes};
    if (from) memcpy(mapped, from, bytes);
    vkCmdCopyBuffer(gpu->commands, from ? staging.buffer : memory->buffer,
                    from ? memory->buffer : staging.buffer, 1, &copy);
    wt_barrier(gpu->commands);
    result = wt_flush(gpu);
  }
  if (result == VK_SUCCESS && to) memcpy(to, mapped, bytes);
  wt_free(gpu, &staging);
  return result;
}
