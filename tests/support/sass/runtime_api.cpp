// The stand-in for libcudart. A fault ends the program.

#include <cuda_runtime_api.h>
#include <unistd.h>

#include <cstring>

#include "tests/support/sass/device.hpp"

using namespace sass;

namespace {

constexpr int status_after_fault = 70;

/// A fat binary of the program. It is loaded when it is first needed.
struct Image {
  Module& module() {
    if (loaded == nullptr) loaded = new Module(bytes);
    return *loaded;
  }

  const void* bytes;
  Module* loaded = nullptr;
};

struct Symbol {
  Image* image;
  const char* name;
};

struct Configuration {
  dim3 grid, block;
  size_t shared;
  void* stream;
};

/// Kernels and variables, by their address on the host.
auto& symbols = *new std::map<const void*, Symbol>;
thread_local std::vector<Configuration> configurations;
thread_local cudaError_t last_error = cudaSuccess;

void exit_after_fault() {
  if (device().failure() == Error::none) return;
  std::fflush(nullptr);
  _exit(status_after_fault);
}

cudaError_t call(auto body) {
  initialise();
  const auto error = static_cast<cudaError_t>(attempt([&] {
    device().has_context = true;
    body();
  }));
  exit_after_fault();
  return error == cudaSuccess ? error : last_error = error;
}

[[gnu::destructor]] void finish() {
  if (device().failure() != Error::none) return;
  attempt([] { device().settle(); });
  exit_after_fault();
}

const Symbol& symbol_at(const void* address) {
  require(symbols.contains(address), Error::not_found);
  return symbols.at(address);
}

Kernel& kernel_at(const void* address) {
  return symbol_at(address).image->module().kernel(symbol_at(address).name);
}

std::span<char> variable_at(const void* address, size_t offset = 0, size_t bytes = 0) {
  const std::span<char> whole =
      symbol_at(address).image->module().variable(symbol_at(address).name);
  require(offset <= whole.size() && bytes <= whole.size() - offset);
  return whole.subspan(offset);
}

Launch launch_of(const void* function, dim3 grid, dim3 block, size_t shared,
                 bool cooperative = false) {
  return {&kernel_at(function),
          {grid.x, grid.y, grid.z},
          {block.x, block.y, block.z},
          shared,
          cooperative};
}

cudaError_t allocate_into(void** memory, size_t bytes, Allocation::Kind kind) {
  return call([&] { *memory = device().allocate(bytes, kind); });
}

cudaError_t copy(const Transfer& transfer, cudaMemcpyKind kind, cudaStream_t stream) {
  const bool both = kind == cudaMemcpyDeviceToDevice;
  const Sides sides{both || kind == cudaMemcpyHostToDevice, both || kind == cudaMemcpyDeviceToHost};
  return call([&] { device().transfer(transfer, sides, stream); });
}

}  // namespace

extern "C" {

void sass_mark(const char* label) {
  call([&] { device().mark(label); });
}

// What the code that nvcc generates calls.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

void* __cudaRegisterFatBinary(void** wrapper) { return new Image{wrapper[1]}; }
void __cudaRegisterFatBinaryEnd(Image*) {}
void __cudaUnregisterFatBinary(Image*) {}
char __cudaInitModule(Image*) { return 0; }
void __cudaRegisterFunction(Image* image, const void* address, char*, const char* name) {
  attempt([&] { symbols[address] = {image, name}; });
}
void __cudaRegisterVar(Image* image, const void* address, char*, const char* name) {
  attempt([&] { symbols[address] = {image, name}; });
}
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void* stream) {
  configurations.push_back({grid, block, shared, stream});
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, void** stream) {
  const Configuration last = configurations.back();
  configurations.pop_back();
  std::tie(*grid, *block, *shared, *stream) =
      std::tie(last.grid, last.block, last.shared, last.stream);
  return cudaSuccess;
}
cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  return call([&] { *kernel = function; });
}
cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

// Errors and the device.

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }
const char* cudaGetErrorName(cudaError_t error) { return name_of(static_cast<Error>(error)); }
const char* cudaGetErrorString(cudaError_t error) { return cudaGetErrorName(error); }
cudaError_t cudaRuntimeGetVersion(int* version) {
  return call([&] { *version = CUDART_VERSION; });
}
cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }
cudaError_t cudaGetDeviceCount(int* count) {
  return call([&] { *count = 1; });
}
cudaError_t cudaGetDevice(int* ordinal) {
  return call([&] { *ordinal = 0; });
}
cudaError_t cudaSetDevice(int ordinal) {
  return call([&] { require(ordinal == 0); });
}
cudaError_t cudaDeviceSynchronize() { return cudaStreamSynchronize(nullptr); }
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  return call([&] { *value = device_attribute(attribute); });
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  cudaDeviceProp& p = *properties = {};
  std::strcpy(p.name, machine.name);
  p.totalGlobalMem = machine.memory_bytes;
  p.sharedMemPerBlock = device_attribute(cudaDevAttrMaxSharedMemoryPerBlock);
  p.sharedMemPerBlockOptin = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  p.sharedMemPerMultiprocessor = machine.shared_bytes;
  p.regsPerBlock = p.regsPerMultiprocessor = machine.registers;
  p.warpSize = device_attribute(cudaDevAttrWarpSize);
  p.maxThreadsPerBlock = device_attribute(cudaDevAttrMaxThreadsPerBlock);
  p.maxThreadsPerMultiProcessor = device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  for (int axis = 0; axis < 3; ++axis) {
    p.maxThreadsDim[axis] = device_attribute(cudaDevAttrMaxBlockDimX + axis);
    p.maxGridSize[axis] = device_attribute(cudaDevAttrMaxGridDimX + axis);
  }
  p.major = device_attribute(cudaDevAttrComputeCapabilityMajor);
  p.multiProcessorCount = machine.multiprocessors;
  p.l2CacheSize = machine.l2_bytes;
  p.unifiedAddressing = p.managedMemory = p.cooperativeLaunch = 1;
  return cudaSuccess;
}

// Kernels.

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared, cudaStream_t stream) {
  return call(
      [&] { device().launch(launch_of(function, grid, block, shared), arguments, stream); });
}
cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared, cudaStream_t stream) {
  return call(
      [&] { device().launch(launch_of(function, grid, block, shared, true), arguments, stream); });
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                void** arguments) {
  return call([&] {
    Launch launch =
        launch_of(function, config->gridDim, config->blockDim, config->dynamicSmemBytes);
    for (const auto& attribute : std::span(config->attrs, config->numAttrs))
      set_launch_attribute(launch, attribute.id, &attribute.val);
    device().launch(launch, arguments, config->stream);
  });
}
cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return call([&] { set_kernel_attribute(kernel_at(function), attribute, value); });
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return call([&] {
    const Kernel& kernel = kernel_at(function);
    *attributes = {};
    attributes->sharedSizeBytes = kernel.shared_end - kernel.shared_begin;
    attributes->localSizeBytes = kernel.stack_bytes;
    attributes->maxDynamicSharedSizeBytes = static_cast<int>(kernel.most_dynamic_shared_bytes);
    attributes->numRegs = kernel.registers;
    attributes->ptxVersion = attributes->binaryVersion = machine.architecture;
    int& threads = attributes->maxThreadsPerBlock = static_cast<int>(kernel.most_threads);
    while (threads > 32 && kernel.resident_blocks(threads, 0) == 0) threads -= 32;
  });
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, size_t shared) {
  return call([&] { *blocks = kernel_at(function).resident_blocks(threads, shared); });
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* function,
                                                                   int threads, size_t shared,
                                                                   unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared);
}

// Memory.

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return allocate_into(memory, bytes, Allocation::device);
}
cudaError_t cudaMallocAsync(void** memory, size_t bytes, cudaStream_t) {
  return call([&] { *memory = device().allocate(bytes, Allocation::device, true); });
}
cudaError_t cudaMallocManaged(void** memory, size_t bytes, unsigned) {
  return allocate_into(memory, bytes, Allocation::managed);
}
cudaError_t cudaMallocHost(void** memory, size_t bytes) {
  return allocate_into(memory, bytes, Allocation::pinned);
}
cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned) {
  return cudaMallocHost(memory, bytes);
}
cudaError_t cudaHostRegister(void* memory, size_t bytes, unsigned) {
  return call([&] { register_host_memory(memory, bytes); });
}
cudaError_t cudaHostGetDevicePointer(void** mapped, void* memory, unsigned) {
  return call([&] { require(allocation_at(*mapped = memory) != nullptr); });
}
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  return call([&] { device().free(memory, stream); });
}
cudaError_t cudaFree(void* memory) { return cudaFreeAsync(memory, nullptr); }
cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }
cudaError_t cudaHostUnregister(void* memory) { return cudaFree(memory); }
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int) {
  return call([&] { *pool = reinterpret_cast<cudaMemPool_t>(&device()); });
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
cudaError_t cudaMemGetInfo(size_t* unused, size_t* total) {
  return call([&] { *unused = (*total = machine.memory_bytes) - allocated_bytes(); });
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call([&] {
    constexpr cudaMemoryType types[] = {cudaMemoryTypeDevice, cudaMemoryTypeManaged,
                                        cudaMemoryTypeHost, cudaMemoryTypeHost};
    const Allocation* allocation = allocation_at(pointer);
    *attributes = {};
    attributes->type = allocation != nullptr ? types[allocation->kind] : cudaMemoryTypeUnregistered;
    attributes->device = allocation != nullptr ? 0 : cudaInvalidDeviceId;
    if (allocation != nullptr) attributes->devicePointer = const_cast<void*>(pointer);
    if (attributes->type != cudaMemoryTypeDevice)
      attributes->hostPointer = const_cast<void*>(pointer);
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy({to, from, bytes}, kind, stream);
}
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copy({to, from, bytes}, kind, nullptr);
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t bytes, size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy({to, from, bytes, -1, rows, to_pitch, from_pitch}, kind, stream);
}
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t bytes, size_t rows, cudaMemcpyKind kind) {
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, rows, kind, nullptr);
}
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return call([&] { device().transfer({to, nullptr, bytes, value & 0xff}, {.to = true}, stream); });
}
cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return cudaMemsetAsync(to, value, bytes, nullptr);
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind, cudaStream_t stream) {
  return call([&] {
    device().transfer({variable_at(symbol, offset, bytes).data(), from, bytes}, {}, stream);
  });
}
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, nullptr);
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind) {
  return call([&] {
    device().transfer({to, variable_at(symbol, offset, bytes).data(), bytes}, {}, nullptr);
  });
}
cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return call([&] { *address = variable_at(symbol).data(); });
}

// Streams, events and graphs.

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return call([&] { give(stream, device().new_stream()); });
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return cudaStreamCreate(stream);
}
cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] { device().synchronise(stream); });
}
cudaError_t cudaStreamQuery(cudaStream_t) {
  return call([] { device().drain(); });
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return call([&] { device().await(object<Event>(event), stream); });
}
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  return call([&] { device().begin_capture(stream); });
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return call([&] { give(graph, new Graph(device().end_capture(stream))); });
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call([&] {
    *status =
        device().capturing(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return call([&] { give(event, new Event); });
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return cudaEventCreate(event);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&] { delete &object<Event>(event); });
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] { device().record(object<Event>(event), stream); });
}
cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaStreamSynchronize(nullptr); }
cudaError_t cudaEventQuery(cudaEvent_t) { return cudaStreamQuery(nullptr); }
cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return call([&] { *ms = Device::elapsed_ms(object<Event>(start), object<Event>(end)); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long) {
  return call([&] { give(instance, new Graph(object<Graph>(graph))); });
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(instance, graph, flags);
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
  return call([&] { device().replay(object<Graph>(instance), stream); });
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&] { delete &object<Graph>(graph); });
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
  return call([&] { delete &object<Graph>(instance); });
}

}  // extern "C"
