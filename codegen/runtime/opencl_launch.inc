#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>

#define WT_TRY(call)                               \
  do {                                             \
    const cl_int wt_result = (call);               \
    if (wt_result != CL_SUCCESS) return wt_result; \
  } while (0)

// The kernels of one call, each created when it is first launched.
typedef struct {
  cl_command_queue queue;
  cl_program program;
  int narrow;
  cl_kernel kernels[wt_kernel_count];
  cl_kernel selected;
  cl_uint passed;
} wt_kernels;

static inline cl_int wt_build(cl_command_queue queue, int narrow, cl_program* built) {
  cl_context context;
  cl_device_id device;
  cl_device_fp_config floats;
  WT_TRY(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL));
  WT_TRY(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL));
  WT_TRY(clGetDeviceInfo(device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL));
  char extensions[16384] = "", version[256] = "", options[128];
  clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions, NULL);
  clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version - 1, version, NULL);
  const char* standard = strncmp(version, "OpenCL 2", 8) == 0 ? "-cl-std=CL2.0" : "-cl-std=CL3.0";
  snprintf(
      options, sizeof options, "-w -DINDEX_TYPE=%s %s %s", narrow ? "int" : "long",
      floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? "-cl-fp32-correctly-rounded-divide-sqrt" : "",
      strstr(extensions, "cl_khr_subgroup_shuffle") ? standard : "");
  const char* source = wt_source;
  cl_int error;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
  WT_TRY(error);
  error = clBuildProgram(program, 1, &device, options, NULL, NULL);
  if (error == CL_SUCCESS) {
    *built = program;
    return error;
  }
  char log[16384] = "";
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
  fprintf(stderr, "%s\n", log);
  clReleaseProgram(program);
  return error;
}

static inline cl_int wt_open(wt_kernels* set, cl_command_queue queue, cl_program programs[2],
                             int narrow) {
  memset(set, 0, sizeof *set);
  if (programs[narrow] == NULL) WT_TRY(wt_build(queue, narrow, &programs[narrow]));
  set->queue = queue;
  set->program = programs[narrow];
  set->narrow = narrow;
  return CL_SUCCESS;
}

static inline void wt_close(wt_kernels* set) {
  for (int i = 0; i < wt_kernel_count; ++i) {
    if (set->kernels[i] != NULL) clReleaseKernel(set->kernels[i]);
  }
}

static inline cl_int wt_select(wt_kernels* set, int kernel, const char* name) {
  cl_int error = CL_SUCCESS;
  if (set->kernels[kernel] == NULL) {
    set->kernels[kernel] = clCreateKernel(set->program, name, &error);
  }
  set->selected = set->kernels[kernel];
  set->passed = 0;
  return error;
}

static inline cl_int wt_pass(wt_kernels* set, const void* value, size_t bytes) {
  return clSetKernelArg(set->selected, set->passed++, bytes, value);
}

static inline cl_int wt_pass_index(wt_kernels* set, cl_long value) {
  const cl_int narrowed = (cl_int)value;
  return set->narrow ? wt_pass(set, &narrowed, sizeof narrowed)
                     : wt_pass(set, &value, sizeof value);
}

static inline cl_int wt_launch(wt_kernels* set, const long long grid[3], size_t x, size_t y,
                               size_t z) {
  const size_t block[3] = {x, y, z};
  const size_t threads[3] = {(size_t)grid[0] * x, (size_t)grid[1] * y, (size_t)grid[2] * z};
  return clEnqueueNDRangeKernel(set->queue, set->selected, 3, NULL, threads, block, 0, NULL, NULL);
}
