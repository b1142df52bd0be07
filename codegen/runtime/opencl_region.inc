#include <pthread.h>

typedef cl_mem wt_buffer;

#define WT_CHECK(call)                                                      \
  do {                                                                      \
    const cl_int wt_result = (call);                                        \
    if (wt_result != CL_SUCCESS) wt_fail(#call, "OpenCL error", wt_result); \
  } while (0)

// Opened at the first use, and used by one region at a time.
static struct {
  cl_context context;
  cl_command_queue queue;
  cl_program programs[2];
} wt_device;
static pthread_mutex_t wt_mutex = PTHREAD_MUTEX_INITIALIZER;

// The first GPU, or else the first device.
static inline cl_device_id wt_find_device(void) {
  enum { most_platforms = 16 };
  cl_platform_id platforms[most_platforms];
  cl_uint count = 0;
  WT_CHECK(clGetPlatformIDs(most_platforms, platforms, &count));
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

static inline void wt_begin(const wt_operand* operands, wt_buffer* buffers, int count) {
  cl_int error;
  pthread_mutex_lock(&wt_mutex);
  if (wt_device.queue == NULL) {
    cl_device_id device = wt_find_device();
    WT_CHECK((wt_device.context = clCreateContext(NULL, 1, &device, NULL, NULL, &error), error));
    WT_CHECK((wt_device.queue = clCreateCommandQueue(wt_device.context, device, 0, &error), error));
  }
  for (int i = 0; i < count; ++i) {
    const wt_operand* o = &operands[i];
    const size_t all = wt_bytes(o, o->elements > 0 ? o->elements : 1);
    const size_t skipped = wt_bytes(o, o->used_first);
    const size_t bytes = wt_bytes(o, o->used_end - o->used_first);
    WT_CHECK((buffers[i] = clCreateBuffer(wt_device.context, CL_MEM_READ_WRITE, all, NULL, &error),
              error));
    if (!o->needs_upload || bytes == 0) continue;
    WT_CHECK(clEnqueueWriteBuffer(wt_device.queue, buffers[i], CL_TRUE, skipped, bytes,
                                  o->host + skipped, 0, NULL, NULL));
  }
}

static inline void wt_end(const wt_operand* operands, wt_buffer* buffers, int count) {
  WT_CHECK(clFinish(wt_device.queue));
  for (int i = 0; i < count; ++i) {
    const wt_operand* o = &operands[i];
    const size_t skipped = wt_bytes(o, o->written_first);
    const size_t bytes = wt_bytes(o, o->written_end - o->written_first);
    if (bytes > 0) {
      WT_CHECK(clEnqueueReadBuffer(wt_device.queue, buffers[i], CL_TRUE, skipped, bytes,
                                   o->host + skipped, 0, NULL, NULL));
    }
    WT_CHECK(clReleaseMemObject(buffers[i]));
  }
  pthread_mutex_unlock(&wt_mutex);
}
