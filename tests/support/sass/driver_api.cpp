// The stand-in for libcuda: what warptune's back end calls.

#include <cuda.h>

#include <cstring>

#include "tests/support/sass/device.hpp"

using namespace sass;

namespace {

/// Runs the body of the function `name`, which needs no context, unless a planned fault refuses it.
CUresult query(auto body, const char* name = __builtin_FUNCTION()) {
  const Error refusal = hooks().refusal(name, "");
  return static_cast<CUresult>(refusal != Error::none ? refusal : attempt(body));
}

CUresult call(auto body, const char* name = __builtin_FUNCTION()) {
  return query(
      [&] {
        require(device().has_context, Error::invalid_context);
        body();
      },
      name);
}

/// For calls that wait, and so report a fault of the work that they waited for.
CUresult wait(auto body, const char* name = __builtin_FUNCTION()) {
  const CUresult result = call(body, name);
  return result != CUDA_SUCCESS ? result : static_cast<CUresult>(device().failure());
}

/// A planned illegal address shows as a real one does: only in later calls, and then in all.
CUresult launch(CUfunction function, Launch shape, void** arguments, CUstream stream,
                const char* name = __builtin_FUNCTION()) {
  const auto body = [&] {
    shape.kernel = &object<Kernel>(function);
    const Error planned = hooks().refusal(name, shape.kernel->name);
    if (planned == Error::illegal_address) throw Fault{planned, "a planned fault"};
    require(planned == Error::none, planned);
    device().launch(shape, arguments, stream);
  };
  return call(body, "");  // The body asks for the planned fault, since that may name a kernel.
}

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

CUresult transfer(const Transfer& what, Sides sides, const char* name = __builtin_FUNCTION()) {
  return wait([&] { device().transfer(what, sides, nullptr); }, name);
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned) {
  initialise();
  return query([] {});
}
CUresult cuDriverGetVersion(int* version) {
  return query([&] { *version = CUDA_VERSION; });
}
CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = name_of(static_cast<Error>(error));
  return CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult error, const char** text) { return cuGetErrorName(error, text); }

CUresult cuDeviceGetCount(int* count) {
  return query([&] { *count = hooks().devices; });
}
CUresult cuDeviceGet(CUdevice* handle, int ordinal) {
  return query([&] {
    require(ordinal >= 0 && ordinal < hooks().devices);
    *handle = ordinal;
  });
}
CUresult cuDeviceGetName(char* name, int room, CUdevice) {
  return query([&] { std::snprintf(name, room, "%s", machine.name); });
}
CUresult cuDeviceGetPCIBusId(char* id, int room, CUdevice ordinal) {
  return query([&] { std::snprintf(id, room, "ffff:%02x:1f.0", ordinal); });
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
  return query([&] { *bytes = machine.memory_bytes; });
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  return query([&] { *value = device_attribute(attribute); });
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  return query([&] { give(context, &device()); });
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) {
  return query([&] { device().has_context = context != nullptr; });
}
CUresult cuCtxSynchronize() { return cuStreamSynchronize(nullptr); }

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return wait([&] { give(module, new Module(image)); });
}
CUresult cuModuleUnload(CUmodule module) {
  return call([&] {
    device().settle();
    delete &object<Module>(module);
  });
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return call([&] { give(function, &object<Module>(module).kernel(name)); });
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return call([&] {
    const std::span<char> variable = object<Module>(module).variable(name);
    if (address != nullptr) *address = reinterpret_cast<CUdeviceptr>(variable.data());
    if (bytes != nullptr) *bytes = variable.size();
  });
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return call([&] { set_kernel_attribute(object<Kernel>(function), attribute, value); });
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared) {
  return call([&] { *blocks = object<Kernel>(function).resident_blocks(threads, shared); });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return call([&] {
    require(bytes > 0);
    *address = reinterpret_cast<CUdeviceptr>(device().allocate(bytes, Allocation::device));
  });
}
CUresult cuMemFree(CUdeviceptr address) {
  return wait([&] { device().free(pointer(address)); });
}
CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned) {
  return call([&] { *memory = device().allocate(bytes, Allocation::pinned); });
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* memory, unsigned) {
  return call([&] {
    require(allocation_at(memory) != nullptr);
    *address = reinterpret_cast<CUdeviceptr>(memory);
  });
}
CUresult cuMemFreeHost(void* memory) {
  return wait([&] { device().free(memory); });
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return transfer({pointer(to), from, bytes}, {.to = true});
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return transfer({to, pointer(from), bytes}, {.from = true});
}
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return transfer({pointer(to), pointer(from), bytes}, {true, true});
}
CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t bytes) {
  return transfer({pointer(to), nullptr, bytes, value}, {.to = true});
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned x, unsigned y, unsigned z, unsigned shared, CUstream stream,
                        void** arguments, void** extra) {
  if (extra != nullptr) return CUDA_ERROR_INVALID_VALUE;
  return launch(function, {nullptr, {grid_x, grid_y, grid_z}, {x, y, z}, shared}, arguments,
                stream);
}
CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned x, unsigned y, unsigned z,
                                   unsigned shared, CUstream stream, void** arguments) {
  return launch(function, {nullptr, {grid_x, grid_y, grid_z}, {x, y, z}, shared, true}, arguments,
                stream);
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                          void** extra) {
  if (extra != nullptr) return CUDA_ERROR_INVALID_VALUE;
  Launch shape{nullptr,
               {config->gridDimX, config->gridDimY, config->gridDimZ},
               {config->blockDimX, config->blockDimY, config->blockDimZ},
               config->sharedMemBytes};
  for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->numAttrs))
    set_launch_attribute(shape, attribute.id, &attribute.value);
  return launch(function, shape, arguments, config->hStream);
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return call([&] { give(stream, device().new_stream()); });
}
CUresult cuStreamDestroy(CUstream) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) {
  return wait([&] { device().synchronise(stream); });
}
CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
                             unsigned flags) {
  return call([&] {
    require(flags == CU_STREAM_WAIT_VALUE_GEQ || flags == CU_STREAM_WAIT_VALUE_EQ);
    device().hold(
        {static_cast<uint32_t*>(pointer(address)), value, flags == CU_STREAM_WAIT_VALUE_EQ},
        stream);
  });
}
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return call([&] { device().begin_capture(stream); });
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return call([&] { give(graph, new Graph(device().end_capture(stream))); });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph, unsigned long long) {
  return call([&] { give(instance, new Graph(object<Graph>(graph))); });
}
CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
  return call([&] { device().replay(object<Graph>(instance), stream); });
}
CUresult cuGraphDestroy(CUgraph graph) {
  return call([&] { delete &object<Graph>(graph); });
}
CUresult cuGraphExecDestroy(CUgraphExec instance) {
  return call([&] { delete &object<Graph>(instance); });
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  return call([&] { give(event, new Event); });
}
CUresult cuEventDestroy(CUevent event) {
  return call([&] { delete &object<Event>(event); });
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call([&] { device().record(object<Event>(event), stream); });
}
CUresult cuEventSynchronize(CUevent) { return cuStreamSynchronize(nullptr); }
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  return call([&] { *ms = Device::elapsed_ms(object<Event>(start), object<Event>(end)); });
}

// The header gives this name to a later version, but programs ask for both.
#undef cuEventElapsedTime
// NOLINTNEXTLINE(readability-identifier-naming)
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  return cuEventElapsedTime_v2(ms, start, end);
}

}  // extern "C"
