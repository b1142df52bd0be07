#include <pthread.h>

typedef cl_mem wt_buffer;

static inline int wt_ok(const char* call, cl_int result) {
  return result == CL_SUCCESS || wt_fail(call, "OpenCL error", result);
}
#define WT_OK(call) wt_ok(#call, call)

// Opened at the first use, and used by one region at a time.
static struct {
  cl_context context;
  cl_command_queue queue;
  cl_program programs[2];
} wt_device;
static pthread_mutex_t wt_mutex = PTHREAD_MUTEX_INITIALIZER;

static inline void wt_lock(void) { pthread_mutex_lock(&wt_mutex); }
static inline void wt_unlock(void) { pthread_mutex_unlock(&wt_mutex); }

// The first GPU, or else the first device, or else null.
static inline cl_device_id wt_find_device(void) {
  enum { most_platforms = 16 };
  cl_platform_id platforms[most_platforms];
  cl_uint count = 0;
  if (!WT_OK(clGetPlatformIDs(most_platforms, platforms, &count))) return NULL;
  for (int any = 0; any < 2; ++any) {
    for (cl_uint i = 0; i < count && i < most_platforms; ++i) {
      cl_device_id device;
      const cl_device_type type = any ? CL_DEVICE_TYPE_ALL : CL_DEVICE_TYPE_GPU;
      if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS) return device;
    }
  }
  wt_fail("clGetDeviceIDs", "no OpenCL device", CL_DEVICE_NOT_FOUND);
  return NULL;
}

static inline int wt_open_device(void) {
  if (wt_device.queue != NULL) return 1;
  cl_int error;
  cl_device_id device = wt_find_device();
  if (device == NULL) return 0;
  wt_device.context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  if (!wt_ok("clCreateContext", error)) return 0;
  wt_device.queue = clCreateCommandQueue(wt_device.context, device, 0, &error);
  return wt_ok("clCreateCommandQueue", error);
}

static inline int wt_create(wt_buffer* buffer, size_t bytes) {
  cl_int error;
  *buffer = clCreateBuffer(wt_device.context, CL_MEM_READ_WRITE, bytes, NULL, &error);
  return wt_ok("clCreateBuffer", error);
}

static inline int wt_upload(wt_buffer* buffer, size_t offset, size_t bytes, const char* from) {
  return WT_OK(
      clEnqueueWriteBuffer(wt_device.queue, *buffer, CL_TRUE, offset, bytes, from, 0, NULL, NULL));
}

static inline int wt_wait(void) { return WT_OK(clFinish(wt_device.queue)); }

static inline int wt_download(wt_buffer* buffer, size_t offset, size_t bytes, char* to) {
  return WT_OK(
      clEnqueueReadBuffer(wt_device.queue, *buffer, CL_TRUE, offset, bytes, to, 0, NULL, NULL));
}

static inline void wt_release(wt_buffer* buffer) {
  if (*buffer != NULL) clReleaseMemObject(*buffer);
}
