#include <pthread.h>

typedef wt_memory wt_buffer;

#define WT_CHECK(call)                                                      \
  do {                                                                      \
    const VkResult wt_result = (call);                                      \
    if (wt_result != VK_SUCCESS) wt_fail(#call, "Vulkan error", wt_result); \
  } while (0)

// Opened at the first use, and used by one region at a time.
static wt_gpu wt_device;
static wt_pipelines wt_device_pipelines;
static pthread_mutex_t wt_mutex = PTHREAD_MUTEX_INITIALIZER;

// The first usable GPU, or else the first usable device.
static inline VkPhysicalDevice wt_find_device(void) {
  VkPhysicalDevice devices[wt_most_devices];
  uint32_t count = 0;
  WT_CHECK(wt_list_devices(devices, &count));
  for (int any = 0; any < 2; ++any) {
    for (uint32_t i = 0; i < count; ++i) {
      wt_features features;
      VkPhysicalDeviceProperties properties;
      vkGetPhysicalDeviceProperties(devices[i], &properties);
      if (wt_inspect(devices[i], &features) < 0) continue;
      if (any || properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) return devices[i];
    }
  }
  wt_fail("vkEnumeratePhysicalDevices", "no device with Vulkan 1.2",
          VK_ERROR_INITIALIZATION_FAILED);
  return NULL;
}

static inline void wt_begin(const wt_operand* operands, wt_buffer* buffers, int count) {
  pthread_mutex_lock(&wt_mutex);
  if (wt_device.device == NULL) WT_CHECK(wt_open_gpu(&wt_device, wt_find_device()));
  wt_device_pipelines.device = wt_device.device;
  wt_device_pipelines.full_subgroup_size = wt_device.full_subgroup_size;
  for (int i = 0; i < count; ++i) {
    const wt_operand* o = &operands[i];
    const size_t skipped = wt_bytes(o, o->used_first);
    const size_t bytes = wt_bytes(o, o->used_end - o->used_first);
    WT_CHECK(wt_allocate(&wt_device, &buffers[i], wt_bytes(o, o->elements > 0 ? o->elements : 1),
                         VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT));
    if (!o->needs_upload || bytes == 0) continue;
    WT_CHECK(wt_transfer(&wt_device, &buffers[i], skipped, bytes, o->host + skipped, NULL));
  }
}

static inline void wt_end(const wt_operand* operands, wt_buffer* buffers, int count) {
  WT_CHECK(wt_flush(&wt_device));
  for (int i = 0; i < count; ++i) {
    const wt_operand* o = &operands[i];
    const size_t skipped = wt_bytes(o, o->written_first);
    const size_t bytes = wt_bytes(o, o->written_end - o->written_first);
    if (bytes > 0)
      WT_CHECK(wt_transfer(&wt_device, &buffers[i], skipped, bytes, NULL, o->host + skipped));
    wt_free(&wt_device, &buffers[i]);
  }
  pthread_mutex_unlock(&wt_mutex);
}
