// The Vulkan back end, timed by timestamp queries. It drives the device with the same C code that
// emitted programs carry.

#include <algorithm>
#include <thread>

#include "codegen/spirv.hpp"
#include "core/error.hpp"
#include "core/serialize.hpp"
#include "tuner/worker/backend.hpp"

// clang-format off
#include "codegen/runtime/vulkan_pipelines.inc"
#include "codegen/runtime/glsl_launch.inc"
#include "codegen/runtime/vulkan_device.inc"
// clang-format on

namespace warptune::tuner {
namespace {

constexpr uint32_t launches_per_batch = 2048;

void require(VkResult result, std::string_view what) {
  if (result != VK_SUCCESS)
    throw EnvironmentError("{} failed with Vulkan error {}", what, static_cast<int>(result));
}

void blame(VkResult result, std::string_view what, Status status) {
  if (result == VK_SUCCESS) return;
  throw VariantError(
      status, fmt::format("{} failed with Vulkan error {}", what, static_cast<int>(result)), true);
}

std::vector<VkPhysicalDevice> all_devices() {
  std::vector<VkPhysicalDevice> devices(wt_most_devices);
  uint32_t count = 0;
  devices.resize(wt_list_devices(devices.data(), &count) == VK_SUCCESS ? count : 0);
  return devices;
}

std::optional<DeviceInfo> describe(VkPhysicalDevice device, int64_t ordinal) {
  wt_features features;
  if (wt_inspect(device, &features) < 0) return std::nullopt;
  VkPhysicalDeviceVulkan12Properties of_1_2 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan11Properties of_1_1 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, .pNext = &of_1_2};
  VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                     .pNext = &of_1_1};
  vkGetPhysicalDeviceProperties2(device, &all);
  if ((of_1_1.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT) == 0)
    return std::nullopt;
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(device, &memory);
  VkDeviceSize bytes = 0;
  for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) bytes = std::max(bytes, heap.size);
  }
  const VkPhysicalDeviceLimits& limits = all.properties.limits;
  const bool cpu = all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  const Limits cuda;
  // Vulkan tells neither the number of multiprocessors nor the size of a cache.
  return DeviceInfo{
      ordinal,
      {all.properties.deviceName, cpu ? std::thread::hardware_concurrency() : 0,
       static_cast<int64_t>(bytes), "vulkan",
       fmt::format("{} {}", of_1_2.driverName, of_1_2.driverInfo), "Vulkan 1.2", "events"},
      of_1_2.driverInfo,
      Language::glsl,
      {std::min<int64_t>(cuda.threads_per_block, limits.maxComputeWorkGroupInvocations),
       std::min<int64_t>(cuda.shared_bytes, limits.maxComputeSharedMemorySize), 0},
      assumed_cache_bytes(static_cast<int64_t>(bytes)),
      cpu};
}

class VulkanMemory : public Memory {
 public:
  VulkanMemory(wt_gpu& gpu, size_t bytes, size_t offset) : gpu_(gpu), offset_(offset) {
    const VkResult result = wt_allocate(&gpu, &memory_, bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    if (result != VK_SUCCESS) wt_free(&gpu, &memory_);
    require(result, fmt::format("allocating {} bytes (try a smaller --size)", bytes));
  }
  VulkanMemory(const VulkanMemory&) = delete;
  VulkanMemory& operator=(const VulkanMemory&) = delete;
  ~VulkanMemory() override {
    wt_flush(&gpu_);  // Recorded commands may name it.
    wt_free(&gpu_, &memory_);
  }

  void write(size_t offset, std::span<const char> bytes) override {
    require(wt_transfer(&gpu_, &memory_, offset, bytes.size(), bytes.data(), nullptr), "an upload");
  }

  void read(size_t offset, std::span<char> bytes) override {
    blame(wt_transfer(&gpu_, &memory_, offset, bytes.size(), nullptr, bytes.data()), "a download",
          Status::crashed);
  }

  void fill(size_t offset, size_t bytes, unsigned char value) override {
    if (offset % 4 != 0 || bytes % 4 != 0)
      return write(offset, std::string(bytes, static_cast<char>(value)));
    vkCmdFillBuffer(gpu_.commands, memory_.buffer, offset, bytes, value * 0x01010101U);
    wt_barrier(gpu_.commands);
  }

  void copy_from(Memory& source, size_t source_offset, size_t offset, size_t bytes) override {
    const VkBufferCopy copy = {source_offset, offset, bytes};
    vkCmdCopyBuffer(gpu_.commands, dynamic_cast<VulkanMemory&>(source).memory_.buffer,
                    memory_.buffer, 1, &copy);
    wt_barrier(gpu_.commands);
  }

  std::string argument() override { return bytes_of(Scalar::u64, memory_.address + offset_); }

 private:
  wt_gpu& gpu_;
  size_t offset_;
  wt_memory memory_ = {};
};

class VulkanExecutable : public Executable {
 public:
  VulkanExecutable(wt_gpu& gpu, const std::vector<std::string>& shaders) : gpu_(gpu) {
    pipelines_ = {
        new wt_pipelines{.device = gpu.device, .full_subgroup_size = gpu.full_subgroup_size},
        [](wt_pipelines* set) {
          wt_destroy_pipelines(set);
          delete set;
        }};
    for (size_t i = 0; i < shaders.size(); ++i) {
      blame(wt_make_pipeline(pipelines_.get(), static_cast<int>(i), shaders[i].data(),
                             shaders[i].size()),
            "making a pipeline", Status::compile_error);
    }
    const VkQueryPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = launches_per_batch + 1};
    require(vkCreateQueryPool(gpu.device, &pool, nullptr, &queries_), "vkCreateQueryPool");
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(gpu.physical, &properties);
    tick_ns_ = properties.limits.timestampPeriod;
  }
  VulkanExecutable(const VulkanExecutable&) = delete;
  VulkanExecutable& operator=(const VulkanExecutable&) = delete;
  ~VulkanExecutable() override { vkDestroyQueryPool(gpu_.device, queries_, nullptr); }

  void begin_run(Timing /*timing*/) override {
    require(wt_flush(&gpu_), "vkQueueSubmit");
    timeline_ = {};
    origin_.reset();
  }

  void launch(size_t kernel, const std::array<int64_t, 3>& grid,
              std::vector<std::string>& arguments) override {
    if (batch_.empty()) {
      vkCmdResetQueryPool(gpu_.commands, queries_, 0, launches_per_batch + 1);
      stamp();
    }
    wt_kernels kernels = {gpu_.commands, pipelines_.get()};
    blame(wt_select(&kernels, static_cast<int>(kernel), nullptr, 0), "binding a pipeline",
          Status::launch_error);
    for (const std::string& argument : arguments) {
      blame(wt_pass(&kernels, argument.data(), argument.size()),
            "fitting the arguments in 128 bytes", Status::launch_error);
    }
    const std::array<long long, 3> blocks = {grid[0], grid[1], grid[2]};
    wt_launch(&kernels, blocks.data());
    batch_.push_back(kernel);
    stamp();
    if (batch_.size() == launches_per_batch) submit();
  }

  Timeline end_run() override {
    if (!batch_.empty()) submit();
    return timeline_;
  }

 private:
  void stamp() {
    vkCmdWriteTimestamp(gpu_.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_,
                        static_cast<uint32_t>(batch_.size()));
  }

  void submit() {
    blame(wt_flush(&gpu_), "vkQueueSubmit", Status::crashed);
    std::vector<uint64_t> ticks(batch_.size() + 1);
    require(vkGetQueryPoolResults(gpu_.device, queries_, 0, static_cast<uint32_t>(ticks.size()),
                                  ticks.size() * sizeof ticks[0], ticks.data(), sizeof ticks[0],
                                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
            "vkGetQueryPoolResults");
    const uint64_t origin = *(origin_ = origin_.value_or(ticks[0]));
    const auto ns = [&](uint64_t tick) {
      return 1 + static_cast<uint64_t>(static_cast<double>(tick - origin) * tick_ns_);
    };
    for (size_t i = 0; i < batch_.size(); ++i)
      timeline_.add({batch_[i], ns(ticks[i]), ns(ticks[i + 1])});
    batch_.clear();
  }

  wt_gpu& gpu_;
  std::shared_ptr<wt_pipelines> pipelines_;
  VkQueryPool queries_ = VK_NULL_HANDLE;
  double tick_ns_ = 1;
  std::vector<size_t> batch_;
  std::optional<uint64_t> origin_;
  Timeline timeline_;
};

class VulkanBackend : public Backend {
 public:
  explicit VulkanBackend(const DeviceInfo& info)
      : physical_(all_devices().at(static_cast<size_t>(info.ordinal))) {
    wt_inspect(physical_, &features_);
  }

  Compiled compile(const Program& program) override {
    std::vector<std::string> shaders;
    Compiled compiled;
    for (const Kernel& kernel : program.kernels) {
      const codegen::Spirv spirv = codegen::compile_glsl(program.source, kernel.name);
      if (spirv.words.empty()) throw VariantError(Status::compile_error, spirv.errors);
      require_types(spirv.words);
      shaders.emplace_back(reinterpret_cast<const char*>(spirv.words.data()),
                           spirv.words.size() * sizeof(uint32_t));
      compiled.resources.push_back({kernel.name});
    }
    compiled.binary = encode(shaders);
    return compiled;
  }

  std::unique_ptr<Executable> load(const Program& /*program*/, const Compiled& compiled) override {
    return std::make_unique<VulkanExecutable>(gpu(),
                                              decode<std::vector<std::string>>(compiled.binary));
  }

  std::unique_ptr<Memory> allocate(size_t bytes, size_t offset) override {
    return std::make_unique<VulkanMemory>(gpu(), bytes, offset);
  }

 private:
  wt_gpu& gpu() {
    if (gpu_.device == nullptr) require(wt_open_gpu(&gpu_, physical_), "opening the device");
    return gpu_;
  }

  /// SPIR-V starts with the capabilities that it needs. A driver need not check them.
  void require_types(const std::vector<uint32_t>& words) const {
    constexpr size_t header_words = 5;
    constexpr uint32_t capability = 2 << 16 | 17;
    const VkPhysicalDeviceFeatures& core = features_.core.features;
    const std::map<uint32_t, std::pair<const char*, VkBool32>> types = {
        {10, {"double", core.shaderFloat64}},
        {11, {"64-bit integers", core.shaderInt64}},
        {22, {"16-bit integers", core.shaderInt16 & features_.of_1_1.storageBuffer16BitAccess}},
        {39,
         {"8-bit integers",
          features_.of_1_2.shaderInt8 & features_.of_1_2.storageBuffer8BitAccess}}};
    for (size_t at = header_words; words[at] == capability; at += 2) {
      const auto type = types.find(words[at + 1]);
      if (type != types.end() && type->second.second == VK_FALSE)
        throw EnvironmentError("the device lacks {}", type->second.first);
    }
  }

  VkPhysicalDevice physical_;
  wt_features features_ = {};
  wt_gpu gpu_ = {};
};

}  // namespace

std::vector<DeviceInfo> vulkan_devices() {
  std::vector<DeviceInfo> devices;
  for (int64_t ordinal = 0; VkPhysicalDevice device : all_devices()) {
    if (std::optional<DeviceInfo> info = describe(device, ordinal++)) devices.push_back(*info);
  }
  if (devices.empty()) {
    throw EnvironmentError(
        "no driver offers Vulkan 1.2 with buffer addresses and shuffles; install your GPU's "
        "driver, or mesa-vulkan-drivers for the CPU");
  }
  return devices;
}

std::unique_ptr<Backend> open_vulkan(const DeviceInfo& device) {
  return std::make_unique<VulkanBackend>(device);
}

}  // namespace warptune::tuner
