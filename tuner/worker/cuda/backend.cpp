// The CUDA back end: the driver API.

#include "core/error.hpp"
#include "core/text.hpp"
#include "tuner/device/architectures.hpp"
#include "tuner/worker/cuda/compiler.hpp"
#include "tuner/worker/cuda/monitor.hpp"
#include "tuner/worker/cuda/profiler.hpp"
#include "tuner/worker/cuda/timer.hpp"

namespace warptune::tuner {
namespace cuda {
namespace {

constexpr int first_with_early_start = 90;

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
  explicit Context(const DeviceInfo& info)
      : multiprocessors(info.platform.multiprocessors),
        starts_early(architecture_number(info.platform.target) >= first_with_early_start),
        timer(driver, info.platform.timer == "cupti") {
    int device = 0;
    driver.require(driver.device, &device, static_cast<int>(info.ordinal));
    driver.require(driver.retain_context, &handle, device);
    driver.require(driver.set_context, handle);
  }

  const Driver driver;
  const int64_t multiprocessors;
  /// The code that is compiled for this device lets a dependent kernel start early.
  const bool starts_early;
  Timer timer;
  Handle handle = nullptr;
};

class CudaExecutable : public Executable {
 public:
  CudaExecutable(Context& context, const Program& program, const Compiled& compiled)
      : context_(context),
        driver_(context.driver),
        shapes_(program.kernels),
        lowered_(compiled.lowered) {
    Handle module = nullptr;
    driver_.blame(driver_.load_module, &module, compiled.binary.c_str());
    module_ = {module, driver_.unload_module};
    std::map<Handle, int64_t> most_shared;
    for (const Kernel& kernel : shapes_) {
      driver_.blame(driver_.function, &functions_.emplace_back(), module, lowered(kernel.name));
      if (int64_t& most = most_shared[functions_.back()]; kernel.dynamic_shared_bytes > most) {
        most = kernel.dynamic_shared_bytes;
        driver_.blame(driver_.set_function_attribute, functions_.back(),
                      attribute::most_dynamic_shared_bytes, most);
      }
      resident_.push_back(kernel.cooperating_blocks > 0 ? resident_blocks(kernel, functions_.back())
                                                        : 0);
    }
  }

  void set_symbol(const std::string& name, std::span<const char> bytes) override {
    DevicePointer address = 0;
    size_t room = 0;
    driver_.blame(driver_.global, &address, &room, module_.get(), lowered(name));
    if (bytes.size() > room)
      throw VariantError(
          Status::launch_error,
          fmt::format("{} has {} bytes in the source, but is given {}", name, room, bytes.size()));
    driver_.require(driver_.upload, address, bytes.data(), bytes.size());
  }

  void begin_run(Timing timing) override { context_.timer.start(timing); }

  void launch(size_t kernel, const std::array<int64_t, 3>& grid,
              std::vector<std::string>& arguments) override {
    pointers_.clear();
    for (std::string& argument : arguments) pointers_.push_back(argument.data());
    const auto& [x, y, z] = shapes_[kernel].block;
    const int64_t shared = shapes_[kernel].dynamic_shared_bytes;
    if (shapes_[kernel].cooperating_blocks > 0) {
      driver_.blame(driver_.launch_cooperative, functions_[kernel], resident_[kernel], 1, 1, x, y,
                    z, shared, capturing_, pointers_.data());
    } else if (shapes_[kernel].dependent && context_.starts_early) {
      const auto extents = [](const std::array<int64_t, 3>& of) {
        return std::array{static_cast<unsigned>(of[0]), static_cast<unsigned>(of[1]),
                          static_cast<unsigned>(of[2])};
      };
      LaunchAttribute early{stream::programmatic_serialization, 1};
      const LaunchConfig config{extents(grid),
                                extents(shapes_[kernel].block),
                                static_cast<unsigned>(shared),
                                capturing_,
                                &early,
                                1};
      driver_.blame(driver_.launch_with, &config, functions_[kernel], pointers_.data(), nullptr);
    } else {
      driver_.blame(driver_.launch, functions_[kernel], grid[0], grid[1], grid[2], x, y, z, shared,
                    capturing_, pointers_.data(), nullptr);
    }
    if (capturing_ != nullptr) {
      recorded_.push_back(kernel);
    } else {
      context_.timer.note_launches({&kernel, 1});
    }
  }

  void record(const std::function<void()>& enqueue) override {
    graph_.reset();
    recorded_.clear();
    Handle made = nullptr;
    driver_.require(driver_.create_stream, &made, stream::non_blocking);
    const std::shared_ptr<void> own(made, driver_.destroy_stream);
    driver_.require(driver_.begin_capture, own.get(), stream::capture_thread_local);
    capturing_ = own.get();
    try {
      enqueue();
    } catch (const std::exception&) {
      // While a capture is open, the next variant could not allocate.
      if (driver_.end_capture(std::exchange(capturing_, nullptr), &made) == 0)
        driver_.destroy_graph(made);
      throw;
    }
    driver_.blame(driver_.end_capture, std::exchange(capturing_, nullptr), &made);
    const std::shared_ptr<void> graph(made, driver_.destroy_graph);
    driver_.blame(driver_.instantiate, &made, graph.get(), 0);
    graph_ = {made, driver_.destroy_instance};
  }

  void replay() override {
    driver_.blame(driver_.launch_graph, graph_.get(), nullptr);
    context_.timer.note_launches(recorded_);
  }

  Timeline end_run() override { return context_.timer.stop(); }

 private:
  int64_t resident_blocks(const Kernel& kernel, Handle function) const {
    const auto& [x, y, z] = kernel.block;
    int fitting = 0;
    driver_.blame(driver_.resident_blocks, &fitting, function, x * y * z,
                  kernel.dynamic_shared_bytes);
    return context_.multiprocessors * std::min<int64_t>(fitting, kernel.cooperating_blocks);
  }

  const char* lowered(const std::string& name) {
    return lowered_.try_emplace(name, name).first->second.c_str();
  }

  Context& context_;
  const Driver& driver_;
  std::vector<Kernel> shapes_;
  std::map<std::string, std::string> lowered_;
  std::shared_ptr<void> module_;
  std::vector<Handle> functions_;
  /// The grid of each cooperative kernel.
  std::vector<int64_t> resident_;
  /// The stream that launches go to while they are recorded.
  Handle capturing_ = nullptr;
  std::shared_ptr<void> graph_;
  std::vector<size_t> recorded_;
  std::vector<void*> pointers_;
};

std::unique_ptr<Compiler> open_compiler(const std::string& name, int newest_major) {
  return name.starts_with("nvcc") ? open_nvcc() : open_nvrtc(newest_major);
}

/// A worker that only compiles never touches the driver.
class CudaBackend : public Backend {
 public:
  explicit CudaBackend(DeviceInfo info) : info_(std::move(info)) {}

  Compiled compile(const Program& program) override {
    if (!compiler_)
      compiler_ =
          open_compiler(info_.platform.compiler,
                        info_.driver.empty() ? newest_toolkit_major : std::stoi(info_.driver));
    return compiler_->compile(program, info_.platform.target);
  }

  std::unique_ptr<Executable> load(const Program& program, const Compiled& compiled) override {
    return std::make_unique<CudaExecutable>(context(), program, compiled);
  }

  bool tracing_disturbs() const override { return info_.platform.timer == "cupti"; }

  double energy_j() override {
    if (!monitor_) monitor_.emplace(info_.card);
    return monitor_->energy_j();
  }

  Counted profile(const std::vector<std::string>& metrics, const std::function<void()>& prepare,
                  const std::function<void()>& run) override {
    const Driver& driver = context().driver;
    const auto settle = [&] {
      prepare();
      driver.blame(driver.wait, nullptr);
    };
    return collect_counters(Library::toolkit("cupti", driver.major_version()), context().handle,
                            static_cast<size_t>(info_.ordinal), metrics, settle, run);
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
  std::unique_ptr<Compiler> compiler_;
  std::optional<Monitor> monitor_;
  std::optional<Context> context_;
};

std::string problem_with(const std::function<void()>& attempt) {
  try {
    attempt();
    return "";
  } catch (const EnvironmentError& error) {
    return error.what();
  }
}

/// Empty if the compiler has no target for the GPU.
std::optional<DeviceInfo> describe(const Driver& driver, const Compiler& compiler, int ordinal) {
  int device = 0;
  driver.require(driver.device, &device, ordinal);
  const auto get = [&](int which) {
    int value = 0;
    driver.require(driver.device_attribute, &value, which, device);
    return value;
  };
  const int architecture = 10 * get(attribute::major) + get(attribute::minor);
  if (!compiler.supports(architecture)) return std::nullopt;
  std::array<char, 256> name = {};
  size_t memory = 0;
  int version = 0;
  driver.require(driver.device_name, name.data(), static_cast<int>(name.size() - 1), device);
  driver.require(driver.device_memory, &memory, device);
  driver.require(driver.version, &version);
  DeviceInfo info{ordinal,
                  {name.data(), get(attribute::multiprocessors), static_cast<int64_t>(memory),
                   "cuda", compiler.name(), fmt::format("sm_{}", architecture), "cupti"},
                  fmt::format("{}.{}", version / 1000, version % 1000 / 10),
                  Language::cuda,
                  {get(attribute::threads_per_block), get(attribute::shared_bytes_per_block),
                   get(attribute::registers_per_block)},
                  get(attribute::l2_bytes)};
  info.timer_problem = problem_with([&] { Library::toolkit("cupti", driver.major_version()); });
  info.card = card_name(driver, ordinal);
  info.energy_problem = problem_with([&] { Monitor(info.card).energy_j(); });
  info.properties = {
      {"threads_per_block", info.limits.threads_per_block},
      {"shared_bytes", get(attribute::optional_shared_bytes_per_block)},
      {"registers_per_block", info.limits.registers_per_block},
      {"multiprocessors", info.platform.multiprocessors},
      {"threads_per_multiprocessor", get(attribute::threads_per_multiprocessor)},
      {"shared_bytes_per_multiprocessor", get(attribute::shared_bytes_per_multiprocessor)},
      {"warp_size", get(attribute::warp_size)},
      {"architecture", architecture},
      {"cache_bytes", info.cache_bytes},
      {"memory_bytes", info.platform.memory_bytes}};
  return info;
}

}  // namespace
}  // namespace cuda

std::vector<DeviceInfo> cuda_devices(const std::string& compiler_name) {
  const cuda::Driver driver;
  const auto compiler = cuda::open_compiler(compiler_name, driver.major_version());
  int count = 0;
  driver.require(driver.device_count, &count);
  std::vector<DeviceInfo> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (std::optional<DeviceInfo> device = cuda::describe(driver, *compiler, ordinal)) {
      devices.push_back(*device);
    }
  }
  if (devices.empty()) {
    throw EnvironmentError("{} can compile for none of the {} GPUs; install a Toolkit that can",
                           compiler->name(), count);
  }
  return devices;
}

std::unique_ptr<Backend> open_cuda(const DeviceInfo& device) {
  return std::make_unique<cuda::CudaBackend>(device);
}

}  // namespace warptune::tuner
