// Stands in for libcuda and libcupti, so that the real back end runs
// without a GPU: a "cubin" is a shared object for the SIMT harness. Its times are not a GPU's.
//
// CUDA_DOUBLE_FAULT=CALL:CODE makes that call fail. With CALL:CODE:TEXT, launches fail only for
// source that has TEXT. The calls `lose_record` and `zero_time` spoil CUPTI's records, and `gpus:N`
// gives N devices.

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <functional>
#include <map>

#include "core/process.hpp"
#include "core/scalar.hpp"
#include "core/text.hpp"
#include "tests/support/cuda_double.hpp"
#include "tests/support/simt/device.hpp"

namespace {

using namespace warptune;
using namespace warptune::tuner::cuda;
using namespace cuda_double;

constexpr int invalid_context = 201;
constexpr int cooperative_launch_too_large = 720;
constexpr int capture_unsupported = 900;
constexpr int most_shared_bytes = 65536;

struct Module {
  Descriptor file;
  void* library;
  bool doomed;
};

struct Kernel {
  void (*entry)(void*);
  bool doomed;
  const char* name;
  unsigned most_shared_bytes = 49152;
};

/// A capturing stream, a graph, or an instance of one.
using Graph = std::vector<std::function<int()>>;

struct Driver {
  bool capturing = false;
  bool has_context = false;
  int sticky = 0;
  std::map<DevicePointer, size_t> allocations;
  RequestBuffer request = nullptr;
  CompleteBuffer complete = nullptr;
  bool tracing = false;
  /// Records can be flushed only once the stream has been awaited.
  std::vector<activity::KernelRecord> running;
  std::vector<activity::KernelRecord> finished;
  size_t dropped = 0;
};

Driver& driver() {
  static Driver state;
  return state;
}

/// What any call on a context returns before it does its work.
int state(std::string_view call) {
  if (!driver().has_context) return invalid_context;
  if (driver().capturing && !call.empty()) return capture_unsupported;
  return driver().sticky != 0 ? driver().sticky : fault(call);
}

uint64_t now_ns() { return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(); }

void* host(DevicePointer pointer) { return std::bit_cast<void*>(pointer); }

bool allocated(DevicePointer pointer, size_t bytes) {
  const auto after = driver().allocations.upper_bound(pointer);
  if (after == driver().allocations.begin()) return false;
  const auto& [start, size] = *std::prev(after);
  return pointer + bytes <= start + size;
}

simt::Export exported(Handle module, const std::string& name) {
  void* library = static_cast<Module*>(module)->library;
  if (void* entry = dlsym(library, ("simt_" + name).c_str()))
    return {reinterpret_cast<void (*)(void*)>(entry), nullptr, 0};
  void* describe = dlsym(library, name.c_str());
  return describe == nullptr ? simt::Export{} : reinterpret_cast<simt::Export (*)()>(describe)();
}

template <typename Work>
int on_memory(std::string_view call, DevicePointer pointer, size_t bytes, Work work) {
  if (const int error = state(call)) return error;
  if (!allocated(pointer, bytes)) return error::invalid_value;
  work();
  return 0;
}

int resident_blocks(unsigned threads) { return std::min(3, static_cast<int>(2048 / threads)); }

int execute(const Kernel& kernel, dim3 grid, dim3 block, void** arguments) {
  watts = block.x * block.y * block.z;
  // A fault in a kernel shows only later, and then in every call.
  if (fault("cuLaunchKernel", kernel.doomed) == error::illegal_address)
    return give(&driver().sticky, error::illegal_address);
  activity::KernelRecord record{activity::concurrent_kernel, {}, now_ns()};
  simt::run(grid, block, kernel.entry, static_cast<void*>(arguments));
  record.end = now_ns();
  record.name = kernel.name;
  if (fault("zero_time") != 0) record.start = record.end = 0;
  if (fault("lose_record") != 0) {
    ++driver().dropped;
  } else if (driver().tracing) {
    driver().running.push_back(record);
  }
  return 0;
}

/// A node keeps the values that its arguments had when it was captured.
void capture(Graph& graph, const Kernel& kernel, dim3 grid, dim3 block, void** arguments) {
  kernel.entry(nullptr);
  std::vector<std::string> values;
  for (const size_t* bytes = simt::parameter_sizes; *bytes != 0; ++bytes)
    values.emplace_back(static_cast<const char*>(*arguments++), *bytes);
  graph.emplace_back([=]() mutable {
    std::vector<void*> pointers;
    pointers.reserve(values.size());
    for (std::string& value : values) pointers.push_back(value.data());
    return execute(kernel, grid, block, pointers.data());
  });
}

int copy_graph(std::string_view call, Handle* copy, Handle original) {
  if (const int error = state(call)) return error;
  return give(copy, new Graph(*static_cast<Graph*>(original)));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned /*flags*/) {
  const std::string tool = environment_variable("CUDA_INJECTION64_PATH");
  if (void* library = tool.empty() ? nullptr : dlopen(tool.c_str(), RTLD_NOW))
    reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  return fault("cuInit");
}

/// For a test's program, in place of a launch and a wait. A millisecond passes before each.
void cuda_double_pretend(const char* kernel, uint64_t ns) {
  static uint64_t end = 0;
  const uint64_t start = end + 1'000'000;
  end = start + ns;
  if (driver().tracing)
    driver().finished.push_back({activity::concurrent_kernel, {}, start, end, {}, kernel});
}

int cuDriverGetVersion(int* version) { return give(version, 13000); }
int cuDeviceGetCount(int* count) { return give(count, std::max(1, fault("gpus"))); }
int cuDeviceGet(int* device, int ordinal) { return give(device, ordinal); }
int cuDeviceTotalMem_v2(size_t* bytes, int /*device*/) { return give(bytes, size_t{1} << 30); }
int cuDevicePrimaryCtxRetain(Handle* context, int /*device*/) { return give(context, &driver()); }
int cuCtxSetCurrent(Handle context) { return give(&driver().has_context, context != nullptr); }

int cuGetErrorName(int code, const char** name) {
  static const std::map<int, const char*> names = {
      {error::out_of_memory, "CUDA_ERROR_OUT_OF_MEMORY"},
      {error::no_device, "CUDA_ERROR_NO_DEVICE"},
      {error::illegal_address, "CUDA_ERROR_ILLEGAL_ADDRESS"},
      {error::out_of_resources, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"}};
  return names.contains(code) ? give(name, names.at(code)) : error::invalid_value;
}

int cuDeviceGetName(char* name, int length, int /*device*/) {
  std::snprintf(name, length, "Test double on the CPU");
  return 0;
}

int cuDeviceGetAttribute(int* value, int which, int /*device*/) {
  static const std::map<int, int> values = {
      {attribute::threads_per_block, 1024},
      {attribute::shared_bytes_per_block, 49152},
      {attribute::registers_per_block, 65536},
      {attribute::multiprocessors, 1},
      {attribute::warp_size, 32},
      {attribute::threads_per_multiprocessor, 2048},
      {attribute::shared_bytes_per_multiprocessor, most_shared_bytes},
      {attribute::optional_shared_bytes_per_block, most_shared_bytes},
      {attribute::l2_bytes, 4096},
      {attribute::major, 9},
      {attribute::minor, 0}};
  return give(value, values.at(which));
}

int cuStreamSynchronize(Handle /*stream*/) {
  append(driver().finished, std::exchange(driver().running, {}));
  return state("cuStreamSynchronize");
}

int cuModuleLoadData(Handle* handle, const void* image) {
  if (const int error = state("cuModuleLoadData")) return error;
  std::array<uint64_t, 2> header = {};
  std::memcpy(header.data(), image, sizeof header);
  Descriptor file = anonymous_file();
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  write_file(path, {static_cast<const char*>(image) + sizeof header, header[0]});
  void* library = dlopen(path.c_str(), RTLD_NOW);
  return library == nullptr ? error::invalid_image
                            : give(handle, new Module{std::move(file), library, header[1] != 0});
}

int cuModuleUnload(Handle handle) {
  const std::unique_ptr<Module> module(static_cast<Module*>(handle));
  return dlclose(module->library);
}

int cuModuleGetFunction(Handle* function, Handle handle, const char* name) {
  static std::deque<Kernel> kernels;
  static std::deque<std::string> names;
  const auto entry = exported(handle, name).entry;
  if (entry == nullptr) return error::not_found;
  return give(function, &kernels.emplace_back(Kernel{entry, static_cast<Module*>(handle)->doomed,
                                                     names.emplace_back(name).c_str()}));
}

int cuModuleGetGlobal_v2(DevicePointer* pointer, size_t* bytes, Handle module, const char* name) {
  const simt::Export variable = exported(module, name);
  if (variable.address == nullptr) return error::not_found;
  *pointer = std::bit_cast<DevicePointer>(variable.address);
  return give(bytes, driver().allocations[*pointer] = variable.bytes);
}

int cuFuncSetAttribute(Handle function, int which, int value) {
  if (which != attribute::most_dynamic_shared_bytes || value > most_shared_bytes)
    return error::invalid_value;
  return give(&static_cast<Kernel*>(function)->most_shared_bytes, value);
}

int cuDeviceGetPCIBusId(char* id, int length, int device) {
  return std::snprintf(id, length, "0000:%02d:00.0", device) < 0 ? 1 : 0;
}

int cuMemAlloc_v2(DevicePointer* pointer, size_t bytes) {
  if (const int error = state("cuMemAlloc_v2")) return error;
  if (bytes == 0) return error::invalid_value;
  *pointer = std::bit_cast<DevicePointer>(std::malloc(bytes));
  return give(&driver().allocations[*pointer], bytes);
}

int cuMemFree_v2(DevicePointer pointer) {
  if (driver().allocations.erase(pointer) == 0) return error::invalid_value;
  std::free(host(pointer));
  return 0;
}

int cuMemcpyHtoD_v2(DevicePointer to, const void* from, size_t bytes) {
  return on_memory("cuMemcpyHtoD_v2", to, bytes, [&] { std::memcpy(host(to), from, bytes); });
}

int cuMemcpyDtoH_v2(void* to, DevicePointer from, size_t bytes) {
  return on_memory("cuMemcpyDtoH_v2", from, bytes, [&] { std::memcpy(to, host(from), bytes); });
}

int cuMemcpyDtoD_v2(DevicePointer to, DevicePointer from, size_t bytes) {
  if (!allocated(from, bytes)) return error::invalid_value;
  return on_memory("cuMemcpyDtoD_v2", to, bytes, [&] { std::memcpy(host(to), host(from), bytes); });
}

int cuMemsetD8_v2(DevicePointer to, unsigned char value, size_t bytes) {
  return on_memory("cuMemsetD8_v2", to, bytes, [&] { std::memset(host(to), value, bytes); });
}

int cuLaunchKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   Handle stream, void** arguments, void** /*extra*/) {
  if (const int error = state("")) return error;
  if (std::min({grid_x, grid_y, grid_z}) == 0 || std::max(grid_y, grid_z) > 65535 ||
      block_x * block_y * block_z > 1024 || block_z > 64) {
    return error::invalid_value;
  }
  const auto* kernel = static_cast<Kernel*>(function);
  if (shared > kernel->most_shared_bytes) return error::invalid_value;
  const int error = fault("cuLaunchKernel", kernel->doomed);
  if (error != 0 && error != error::illegal_address) return error;
  const dim3 grid(grid_x, grid_y, grid_z);
  const dim3 block(block_x, block_y, block_z);
  if (stream == nullptr)
    return driver().capturing ? capture_unsupported : execute(*kernel, grid, block, arguments);
  capture(*static_cast<Graph*>(stream), *kernel, grid, block, arguments);
  return 0;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Handle /*function*/, int threads,
                                                size_t /*shared*/) {
  return give(blocks, resident_blocks(threads));
}

int cuLaunchCooperativeKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                              unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                              Handle stream, void** arguments) {
  if (std::cmp_greater(grid_x * grid_y * grid_z, resident_blocks(block_x * block_y * block_z)))
    return cooperative_launch_too_large;
  return cuLaunchKernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream,
                        arguments, nullptr);
}

int cuStreamCreate(Handle* stream, unsigned /*flags*/) { return give(stream, new Graph); }

int cuStreamBeginCapture_v2(Handle stream, int /*mode*/) {
  return stream == nullptr ? capture_unsupported : give(&driver().capturing, true);
}

int cuStreamEndCapture(Handle stream, Handle* graph) {
  driver().capturing = false;
  return copy_graph("cuStreamEndCapture", graph, stream);
}

int cuGraphInstantiateWithFlags(Handle* instance, Handle graph, unsigned long long /*flags*/) {
  return copy_graph("cuGraphInstantiateWithFlags", instance, graph);
}

int cuGraphLaunch(Handle instance, Handle /*stream*/) {
  if (const int error = state("cuGraphLaunch")) return error;
  for (const auto& node : *static_cast<Graph*>(instance)) node();
  return 0;
}

int cuGraphDestroy(Handle graph) {
  delete static_cast<Graph*>(graph);
  return 0;
}

int cuGraphExecDestroy(Handle instance) { return cuGraphDestroy(instance); }
int cuStreamDestroy_v2(Handle stream) { return cuGraphDestroy(stream); }

int cuEventCreate(Handle* event, unsigned /*flags*/) { return give(event, new uint64_t(0)); }
int cuEventRecord(Handle event, Handle /*stream*/) {
  return give(static_cast<uint64_t*>(event), now_ns());
}

int cuEventDestroy_v2(Handle event) {
  delete static_cast<uint64_t*>(event);
  return 0;
}

int cuEventElapsedTime(float* ms, Handle start, Handle end) {
  return give(
      ms, static_cast<float>(*static_cast<uint64_t*>(end) - *static_cast<uint64_t*>(start)) / 1e6F);
}

int cuptiGetResultString(int /*code*/, const char** text) {
  return give(text, "CUPTI_ERROR_PLANTED");
}
int cuptiActivityEnable(int kind) {
  return give(&driver().tracing, kind == activity::concurrent_kernel);
}

int cuptiSubscribe(Handle* /*subscriber*/, void (* /*callback*/)(void*, int, uint32_t, const void*),
                   void* /*data*/) {
  return fault("cuptiSubscribe");
}

int cuptiActivityRegisterCallbacks(RequestBuffer request, CompleteBuffer complete) {
  return give(&driver().request, request) + give(&driver().complete, complete);
}

/// Delivers the records in reverse, a few to a buffer, as nothing promises better.
int cuptiActivityFlushAll(uint32_t /*flags*/) {
  for (auto& records = driver().finished; !records.empty();) {
    uint8_t* buffer = nullptr;
    size_t bytes = 0;
    size_t most = 0;
    driver().request(&buffer, &bytes, &most);
    size_t used = 0;
    for (; !records.empty() && used < 3 * sizeof records[0];
         used += sizeof records[0], records.pop_back()) {
      std::memcpy(buffer + used, &records.back(), sizeof records[0]);
    }
    driver().complete(nullptr, 0, buffer, bytes, used);
  }
  return 0;
}

int cuptiActivityGetNextRecord(uint8_t* buffer, size_t bytes, void** record) {
  uint8_t* next =
      *record == nullptr ? buffer : static_cast<uint8_t*>(*record) + sizeof(activity::KernelRecord);
  return next < buffer + bytes ? give(record, next) : activity::no_more_records;
}

int cuptiActivityGetNumDroppedRecords(Handle /*context*/, uint32_t /*stream*/, size_t* dropped) {
  return give(dropped, std::exchange(driver().dropped, 0));
}
}
// NOLINTEND(readability-identifier-naming)
