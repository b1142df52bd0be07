// The stand-in for libcuda: what warptune's back end calls.

#include <cuda.h>

#include <cstring>

#include "tests/support/sass/device.hpp"

using namespace sass;

namespace {

CUresult call(auto body) { return static_cast<CUresult>(attempt(body)); }

/// For calls that wait, and so report a fault of the work that they waited for.
CUresult wait(auto body) {
  const CUresult result = call(body);
  return result != CUDA_SUCCESS ? result : call([] {});
}

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

CUresult transfer(const Transfer& what, Sides sides) {
  return wait([&] { device().transfer(what, sides, nullptr); });
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) {
  return call([&] { *version = CUDA_VERSION; });
}
CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = name_of(static_cast<Error>(error));
  return CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult error, const char** text) { return cuGetErrorName(error, text); }

CUresult cuDeviceGetCount(int* count) {
  return call([&] { *count = 1; });
}
CUresult cuDeviceGet(CUdevice* handle, int ordinal) {
  return call([&] { require((*handle = ordinal) == 0); });
}
CUresult cuDeviceGetName(char* name, int room, CUdevice) {
  return call([&] { std::snprintf(name, room, "%s", machine.name); });
}
CUresult cuDeviceGetPCIBusId(char* id, int room, CUdevice) {
  return call([&] { std::snprintf(id, room, "ffff:ff:1f.0"); });
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
  return call([&] { *bytes = machine.memory_bytes; });
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  return call([&] { *value = device_attribute(attribute); });
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  return call([&] { give(context, &device()); });
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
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
  return call([&] {
    require(extra == nullptr);
    device().launch({&object<Kernel>(function), {grid_x, grid_y, grid_z}, {x, y, z}, shared},
                    arguments, stream);
  });
}
CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned x, unsigned y, unsigned z,
                                   unsigned shared, CUstream stream, void** arguments) {
  return call([&] {
    device().launch({&object<Kernel>(function), {grid_x, grid_y, grid_z}, {x, y, z}, shared, true},
                    arguments, stream);
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return call([&] { give(stream, device().new_stream()); });
}
CUresult cuStreamDestroy(CUstream) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) {
  return wait([&] { device().synchronise(stream); });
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
  return call([&] { *ms = (object<Event>(end).us - object<Event>(start).us) / 1000; });
}

// The header gives this name to a later version, but programs ask for both.
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  return cuEventElapsedTime_v2(ms, start, end);
}

}  // extern "C"
