#include <pthread.h>

typedef wt_memory wt_buffer;

static inline int wt_ok(const char* call, VkResult result) {
  return result == VK_SUCCESS || wt_fail(call, "Vulkan error", result);
}
#define WT_OK(call) wt_ok(#call, call)

// Opened at the first use, and used by one region at a time.
static wt_gpu wt_device;
static wt_pipelines wt_device_pipelines;
static pthread_mutex_t wt_mutex = PTHREAD_MUTEX_INITIALIZER;

static inline void wt_lock(void) { pthread_mutex_lock(&wt_mutex); }
static inline void wt_unlock(void) { pthread_mutex_unlock(&wt_mutex); }

// The first usable GPU, or else the first usable device, or else null.
static inline VkPhysicalDevice wt_find_device(void) {
  VkPhysicalDevice devices[wt_most_devices];
  uint32_t count = 0;
  if (!WT_OK(wt_list_devices(devices, &count))) return NULL;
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

static inline int wt_open_device(void) {
  if (wt_device.device != NULL) return 1;
  VkPhysicalDevice physical = wt_find_device();
  if (physical == NULL || !WT_OK(wt_open_gpu(&wt_device, physical))) return 0;
  wt_device_pipelines.device = wt_device.device;
  wt_device_pipelines.full_subgroup_size = wt_device.full_subgroup_size;
  return 1;
}

static inline int wt_create(wt_buffer* buffer, size_t bytes) {
  return WT_OK(wt_allocate(&wt_device, buffer, bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT));
}

static inline int wt_upload(wt_buffer* buffer, size_t offset, size_t bytes, const char* from) {
  return WT_OK(wt_transfer(&wt_device, buffer, offset, bytes, from, NULL));
}

static inline int wt_wait(void) { return WT_OK(wt_flush(&wt_device)); }

static inline int wt_download(wt_buffer* buffer, size_t offset, size_t bytes, char* to) {
  return WT_OK(wt_transfer(&wt_device, buffer, offset, bytes, NULL, to));
}

static inline void wt_release(wt_buffer* buffer) {
  if (buffer->buffer != VK_NULL_HANDLE) wt_free(&wt_device, buffer);
}
