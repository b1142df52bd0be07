// The CUDA back end: the driver API and NVRTC.

#include "core/error.hpp"
#include "core/text.hpp"
#include "tuner/worker/cuda/nvrtc.hpp"
#include "tuner/worker/cuda/timers.hpp"

namespace warptune::tuner {
namespace cuda {
namespace {

/// Where the search for NVRTC starts when there is no driver to ask.
constexpr int newest_known_major = 14;

class CudaMemory : public Memory {
 public:
  CudaMemory(const Driver& driver, size_t bytes, size_t offset) : driver_(driver), offset_(offset) {
    driver.require(driver.allocate, &base_, bytes);
  }
  CudaMemory(const CudaMemory&) = delete;
  CudaMemory& operator=(const CudaMemory&) = delete;
  ~CudaMemory() override { driver_.free(base_); }

  void write(size_t offset, std::span<const char> bytes) override {
    driver_.require(driver_.upload, base_ + offset, bytes.data(), bytes.size());
  }
  void read(size_t offset, std::span<char> bytes) override {
    driver_.blame(driver_.download, bytes.data(), base_ + offset, bytes.size());
  }
  void fill(size_t offset, size_t bytes, unsigned char value) override {
    driver_.require(driver_.fill, base_ + offset, value, bytes);
  }
  void copy_from(Memory& source, size_t source_offset, size_t offset, size_t bytes) override {
    driver_.require(driver_.copy, base_ + offset,
                    dynamic_cast<CudaMemory&>(source).base_ + source_offset, bytes);
  }
  std::string argument() override { return bytes_of(Scalar::u64, base_ + offset_); }

 private:
  const Driver& driver_;
  size_t offset_;
  DevicePointer base_ = 0;
};

/// The current context of one GPU, and its timer.
class Context {
 public:
  explicit Context(const DeviceInfo& info) : timer_name_(info.platform.timer) {
    int device = 0;
    Handle context = nullptr;
    driver.require(driver.device, &device, static_cast<int>(info.ordinal));
    driver.require(driver.retain_context, &context, device);
    driver.require(driver.set_context, context);
  }

  /// Made on first use, so that a mere check needs no CUPTI.
  Timer& timer() {
    if (!timer_) timer_ = timer_name_ == "cupti" ? cupti_timer(driver) : event_timer(driver);
    return *timer_;
  }

  const Driver driver;

 private:
  std::string timer_name_;
  std::unique_ptr<Timer> timer_;
};

class CudaExecutable : public Executable {
 public:
  CudaExecutable(Context& context, const Program& program, const std::string& cubin)
      : context_(context), driver_(context.driver), shapes_(program.kernels) {
    Handle module = nullptr;
    driver_.blame(driver_.load_module, &module, cubin.data());
    module_ = {module, driver_.unload_module};
    for (const Kernel& kernel : shapes_) {
      driver_.blame(driver_.function, &functions_.emplace_back(), module, kernel.name.c_str());
    }
  }

  void begin_run(bool timed) override {
    timed_ = timed;
    launched_.clear();
    if (timed) context_.timer().start();
  }

  void launch(size_t kernel, const std::array<int64_t, 3>& grid,
              std::vector<std::string>& arguments) override {
    pointers_.clear();
    for (std::string& argument : arguments) pointers_.push_back(argument.data());
    const auto& [x, y, z] = shapes_[kernel].block;
    driver_.blame(driver_.launch, functions_[kernel], grid[0], grid[1], grid[2], x, y, z, 0U,
                  nullptr, pointers_.data(), nullptr);
    if (timed_) launched_.push_back(kernel);
  }

  Timeline end_run() override {
    if (timed_) return context_.timer().stop(launched_);
    driver_.blame(driver_.wait, nullptr);
    return {};
  }

 private:
  Context& context_;
  const Driver& driver_;
  std::vector<Kernel> shapes_;
  std::shared_ptr<void> module_;
  std::vector<Handle> functions_;
  bool timed_ = false;
  std::vector<size_t> launched_;
  std::vector<void*> pointers_;
};

/// A worker that only compiles never touches the driver, and one that only runs never loads NVRTC.
class CudaBackend : public Backend {
 public:
  explicit CudaBackend(DeviceInfo info) : info_(std::move(info)) {}

  Compiled compile(const Program& program) override {
    if (!nvrtc_)
      nvrtc_.emplace(info_.driver.empty() ? newest_known_major : std::stoi(info_.driver));
    return nvrtc_->compile(program.source, info_.platform.target);
  }

  std::unique_ptr<Executable> load(const Program& program, const std::string& binary) override {
    return std::make_unique<CudaExecutable>(context(), program, binary);
  }

  std::unique_ptr<Memory> allocate(size_t bytes, size_t offset) override {
    return std::make_unique<CudaMemory>(context().driver, bytes, offset);
  }

 private:
  Context& context() {
    if (!context_) context_.emplace(info_);
    return *context_;
  }

  DeviceInfo info_;
  std::optional<Nvrtc> nvrtc_;
  std::optional<Context> context_;
};

/// Empty if the compiler has no target for the GPU.
std::optional<DeviceInfo> describe(const Driver& driver, const Nvrtc& nvrtc, int ordinal) {
  int device = 0;
  driver.require(driver.device, &device, ordinal);
  const auto get = [&](int which) {
    int value = 0;
    driver.require(driver.device_attribute, &value, which, device);
    return value;
  };
  const int architecture = 10 * get(attribute::major) + get(attribute::minor);
  if (!nvrtc.supports(architecture)) return std::nullopt;
  std::array<char, 256> name = {};
  size_t memory = 0;
  int version = 0;
  driver.require(driver.device_name, name.data(), static_cast<int>(name.size() - 1), device);
  driver.require(driver.device_memory, &memory, device);
  driver.require(driver.version, &version);
  return DeviceInfo{ordinal,
                    {name.data(), get(attribute::multiprocessors), static_cast<int64_t>(memory),
                     "cuda", nvrtc.name(), fmt::format("sm_{}", architecture), "cupti"},
                    fmt::format("{}.{}", version / 1000, version % 1000 / 10),
                    Language::cuda,
                    {get(attribute::threads_per_block), get(attribute::shared_bytes_per_block),
                     get(attribute::registers_per_block)},
                    get(attribute::l2_bytes)};
}

std::string timer_problem(const Driver& driver) {
  try {
    Library::toolkit("cupti", driver.major_version());
    return "";
  } catch (const EnvironmentError& error) {
    return error.what();
  }
}

}  // namespace
}  // namespace cuda

std::vector<DeviceInfo> cuda_devices() {
  const cuda::Driver driver;
  const cuda::Nvrtc nvrtc(driver.major_version());
  int count = 0;
  driver.require(driver.device_count, &count);
  std::vector<DeviceInfo> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (std::optional<DeviceInfo> device = cuda::describe(driver, nvrtc, ordinal)) {
      device->timer_problem = cuda::timer_problem(driver);
      devices.push_back(*device);
    }
  }
  if (devices.empty()) {
    throw EnvironmentError("{} can compile for none of the {} GPUs; install a Toolkit that can",
                           nvrtc.name(), count);
  }
  return devices;
}

std::unique_ptr<Backend> open_cuda(const DeviceInfo& device) {
  return std::make_unique<cuda::CudaBackend>(device);
}

}  // namespace warptune::tuner
