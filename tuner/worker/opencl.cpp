// The OpenCL back end, timed by event profiling.

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <fcntl.h>

#include <CL/opencl.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "tuner/worker/backend.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t most_queued_launches = 1024;

/// For calls that fail only when the machine does.
void require(cl_int error, std::string_view call) {
  if (error != CL_SUCCESS) throw EnvironmentError("{} failed with OpenCL error {}", call, error);
}

/// For calls that report what a kernel did, or what it asks for.
void blame(cl_int error, std::string_view call, Status status) {
  if (error == CL_SUCCESS) return;
  static const std::map<cl_int, std::string> refusals = {
      {CL_INVALID_KERNEL_NAME, "there is no such kernel"},
      {CL_INVALID_ARG_SIZE, "an argument's size does not fit the kernel's signature"},
      {CL_INVALID_WORK_GROUP_SIZE, "the kernel cannot have a block of this size"},
      {CL_INVALID_WORK_ITEM_SIZE, "a side of the block is too long"}};
  const bool refused = refusals.contains(error);
  throw VariantError(status,
                     fmt::format("{} failed with OpenCL error {}{}", call, error,
                                 refused ? ": " + refusals.at(error) : ""),
                     !refused);
}

std::vector<cl::Device> all_devices() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> devices;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> found;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &found);
    append(devices, found);
  }
  return devices;
}

std::string clean(const std::string& text) { return std::string(trim(text.c_str())); }

DeviceInfo describe(const cl::Device& device, int64_t ordinal) {
  DeviceInfo info{.ordinal = ordinal, .driver = clean(device.getInfo<CL_DRIVER_VERSION>())};
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  info.platform = {clean(device.getInfo<CL_DEVICE_NAME>()),
                   device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
                   static_cast<int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()),
                   "opencl",
                   clean(platform.getInfo<CL_PLATFORM_NAME>()) + " " + info.driver,
                   clean(device.getInfo<CL_DEVICE_OPENCL_C_VERSION>()),
                   "events"};
  // Never above CUDA's limits, so that a winner from here can be emitted for any target.
  const Limits cuda;
  info.limits = {
      std::min<int64_t>(cuda.threads_per_block,
                        static_cast<int64_t>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>())),
      std::min(cuda.shared_bytes, static_cast<int64_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>())),
      0};
  info.cache_bytes = static_cast<int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>());
  info.simulator = info.platform.model.starts_with("Oclgrind");
  info.cpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
  info.properties = {{"threads_per_block", device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()},
                     {"shared_bytes", device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()},
                     {"multiprocessors", info.platform.multiprocessors},
                     {"cache_bytes", info.cache_bytes},
                     {"memory_bytes", info.platform.memory_bytes}};
  if (info.cpu || info.simulator) return info;
  // AMD's and NVIDIA's drivers report a first-level cache, and a flush must empty the last level.
  info.cache_bytes =
      std::min(std::max(info.cache_bytes, assumed_cache_bytes(info.platform.memory_bytes)),
               static_cast<int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()));
  return info;
}

Formal formal_of(const cl::Kernel& kernel, cl_uint index) {
  static const std::map<std::string, Formal> scalars = {
      {"char", {Takes::integer, 1}}, {"short", {Takes::integer, 2}}, {"int", {Takes::integer, 4}},
      {"long", {Takes::integer, 8}}, {"half", {Takes::real, 2}},     {"float", {Takes::real, 4}},
      {"double", {Takes::real, 8}}};
  cl_int error = CL_SUCCESS;
  const auto space = kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index, &error);
  if (error != CL_SUCCESS) return {};
  if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
    return {space == CL_KERNEL_ARG_ADDRESS_LOCAL ? Takes::local : Takes::pointer};
  const std::string type = clean(kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index));
  const auto found = scalars.find(type.substr(type.starts_with('u') ? 1 : 0));
  return found == scalars.end() ? Formal{} : found->second;
}

std::string build_options(const cl::Device& device, const DeviceInfo& info) {
  std::string options = "-w";
  if ((device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  if (device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_subgroup_shuffle") != std::string::npos) {
    options += device.getInfo<CL_DEVICE_VERSION>().starts_with("OpenCL 2") ? " -cl-std=CL2.0"
                                                                           : " -cl-std=CL3.0";
  }
  // Oclgrind misreads the integers of odd widths that the optimiser makes, as from `j & 3`.
  return info.simulator ? options + " -cl-opt-disable" : options;
}

class OpenClMemory : public Memory {
 public:
  OpenClMemory(const cl::Context& context, cl::CommandQueue queue, size_t bytes, size_t offset)
      : queue_(std::move(queue)) {
    cl_int error = CL_SUCCESS;
    whole_ = cl::Buffer(context, CL_MEM_READ_WRITE, bytes, nullptr, &error);
    require(error, fmt::format("allocating {} bytes (try a smaller --size)", bytes));
    const cl_buffer_region region = {offset, bytes - offset};
    visible_ = offset == 0 ? whole_
                           : whole_.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                                    &region, &error);
    require(error, "clCreateSubBuffer");
  }

  void write(size_t offset, std::span<const char> bytes) override {
    require(queue_.enqueueWriteBuffer(whole_, CL_TRUE, offset, bytes.size(), bytes.data()),
            "clEnqueueWriteBuffer");
  }

  void read(size_t offset, std::span<char> bytes) override {
    blame(queue_.enqueueReadBuffer(whole_, CL_TRUE, offset, bytes.size(), bytes.data()),
          "clEnqueueReadBuffer", Status::crashed);
  }

  void fill(size_t offset, size_t bytes, unsigned char value) override {
    require(queue_.enqueueFillBuffer(whole_, value, offset, bytes), "clEnqueueFillBuffer");
  }

  void copy_from(Memory& source, size_t source_offset, size_t offset, size_t bytes) override {
    require(queue_.enqueueCopyBuffer(dynamic_cast<OpenClMemory&>(source).whole_, whole_,
                                     source_offset, offset, bytes),
            "clEnqueueCopyBuffer");
  }

  std::string argument() override {
    return bytes_of(Scalar::u64, reinterpret_cast<uintptr_t>(visible_()));
  }

 private:
  cl::CommandQueue queue_;
  cl::Buffer whole_;
  cl::Buffer visible_;
};

class OpenClExecutable : public Executable {
 public:
  OpenClExecutable(cl::CommandQueue queue, const cl::Program& built, const Program& program)
      : queue_(std::move(queue)), shapes_(program.kernels) {
    for (const Kernel& kernel : shapes_) {
      cl_int error = CL_SUCCESS;
      kernels_.emplace_back(built, kernel.name.c_str(), &error);
      blame(error, "clCreateKernel of " + kernel.name, Status::launch_error);
    }
  }

  std::vector<Resources> resources(const cl::Device& device) const {
    std::vector<Resources> all;
    for (size_t i = 0; i < kernels_.size(); ++i) {
      all.push_back(
          {shapes_[i].name, -1, -1,
           static_cast<int64_t>(kernels_[i].getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device)),
           static_cast<int64_t>(kernels_[i].getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(device))});
    }
    return all;
  }

  std::map<std::string, std::vector<Formal>> signatures() const {
    std::map<std::string, std::vector<Formal>> all;
    for (size_t i = 0; i < kernels_.size(); ++i) {
      std::vector<Formal>& formals = all[shapes_[i].name] =
          std::vector<Formal>(kernels_[i].getInfo<CL_KERNEL_NUM_ARGS>());
      for (cl_uint index = 0; index < formals.size(); ++index)
        formals[index] = formal_of(kernels_[i], index);
    }
    return all;
  }

  void set_local(size_t kernel, size_t argument, size_t bytes) override {
    blame(kernels_[kernel].setArg(static_cast<cl_uint>(argument), cl::Local(bytes)),
          "clSetKernelArg", Status::launch_error);
  }

  void begin_run(Timing timing) override {
    timed_ = timing != Timing::none;
    timeline_ = {};
    queued_.clear();
    require(queue_.finish(), "clFinish");
  }

  void launch(size_t kernel, const std::array<int64_t, 3>& grid,
              std::vector<std::string>& arguments) override {
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      if (arguments[i].empty()) continue;
      blame(kernels_[kernel].setArg(i, arguments[i].size(), arguments[i].data()), "clSetKernelArg",
            Status::launch_error);
    }
    const auto& [x, y, z] = shapes_[kernel].block;
    cl::Event event;
    blame(queue_.enqueueNDRangeKernel(kernels_[kernel], cl::NullRange,
                                      cl::NDRange(grid[0] * x, grid[1] * y, grid[2] * z),
                                      cl::NDRange(x, y, z), nullptr, &event),
          "clEnqueueNDRangeKernel", Status::launch_error);
    queued_.emplace_back(kernel, std::move(event));
    // Only the older half is awaited, so the device never runs dry.
    if (queued_.size() == most_queued_launches) collect(most_queued_launches / 2);
  }

  Timeline end_run() override {
    collect(queued_.size());
    blame(queue_.finish(), "clFinish", Status::crashed);
    return timeline_;
  }

 private:
  void collect(size_t count) {
    if (count > 0) blame(queued_[count - 1].second.wait(), "clWaitForEvents", Status::crashed);
    for (size_t i = 0; timed_ && i < count; ++i) {
      const auto& [kernel, event] = queued_[i];
      timeline_.add({kernel, event.getProfilingInfo<CL_PROFILING_COMMAND_START>(),
                     event.getProfilingInfo<CL_PROFILING_COMMAND_END>()});
    }
    queued_.erase(queued_.begin(), queued_.begin() + static_cast<ptrdiff_t>(count));
  }

  cl::CommandQueue queue_;
  std::vector<Kernel> shapes_;
  std::vector<cl::Kernel> kernels_;
  bool timed_ = false;
  std::vector<std::pair<size_t, cl::Event>> queued_;
  Timeline timeline_;
};

class OpenClBackend : public Backend {
 public:
  explicit OpenClBackend(const DeviceInfo& info)
      : device_(all_devices().at(static_cast<size_t>(info.ordinal))),
        runs_here_(info.cpu),
        simulator_(info.simulator),
        options_(build_options(device_, info)) {
    cl_int error = CL_SUCCESS;
    context_ = cl::Context(device_, nullptr, nullptr, nullptr, &error);
    require(error, "clCreateContext");
    queue_ = cl::CommandQueue(context_, device_, CL_QUEUE_PROFILING_ENABLE, &error);
    require(error, "clCreateCommandQueue");
  }

  Compiled compile(const Program& program) override {
    const cl::Program& built = from_source(program);
    const OpenClExecutable kernels(queue_, built, program);
    Compiled compiled{"", kernels.resources(device_)};
    if (program.user) compiled.signatures = kernels.signatures();
    if (!runs_here_) {
      const std::vector<unsigned char> binary = built.getInfo<CL_PROGRAM_BINARIES>().at(0);
      compiled.binary.assign(binary.begin(), binary.end());
    }
    return compiled;
  }

  std::unique_ptr<Executable> load(const Program& program, const Compiled& compiled) override {
    const std::string& binary = compiled.binary;
    const cl::Program built =
        binary.empty() ? from_source(program)
                       : build(cl::Program(context_, {device_}, {{binary.begin(), binary.end()}}),
                               options_of(program));
    return std::make_unique<OpenClExecutable>(queue_, built, program);
  }

  std::unique_ptr<Memory> allocate(size_t bytes, size_t offset) override {
    return std::make_unique<OpenClMemory>(context_, queue_, bytes, offset);
  }

 private:
  /// A user's code is built as its own program would build it.
  std::string options_of(const Program& program) const {
    if (!program.user) return options_;
    std::string options =
        simulator_ ? "-cl-kernel-arg-info -cl-opt-disable" : "-cl-kernel-arg-info";
    // A driver's cache may look only at the source and the options, and miss an edit to a header.
    options += " -DWARPTUNE_HEADERS_HASH=0x" + program.user->headers_hash;
    for (const std::string& option : program.user->options)
      options +=
          " " + (option.starts_with("-I") ? "-I" + without_spaces(option.substr(2)) : option);
    return options;
  }

  /// Drivers split options at spaces, and few of them know quotes.
  static std::string without_spaces(const std::string& folder) {
    static std::map<std::string, Descriptor> opened;
    if (folder.find_first_of(" \t\"'") == std::string::npos) return folder;
    if (!opened.contains(folder))
      opened[folder] = Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY));
    return fmt::format("/proc/self/fd/{}", opened[folder].get());
  }

  const cl::Program& from_source(const Program& program) {
    const std::string options = options_of(program);
    const std::string key = options + program.source;
    if (latest_.first != key)
      latest_ = {key, build(cl::Program(context_, program.source), options)};
    return latest_.second;
  }

  cl::Program build(cl::Program program, const std::string& options) const {
    const cl_int error = program.build({device_}, options.c_str());
    if (error == CL_SUCCESS) return program;
    throw VariantError(Status::compile_error,
                       fmt::format("clBuildProgram failed with OpenCL error {}\n{}", error,
                                   clean(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_))));
  }

  cl::Device device_;
  /// The worker that compiles a variant also runs it, so no binary need travel.
  bool runs_here_;
  bool simulator_;
  std::string options_;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::pair<std::string, cl::Program> latest_;
};

}  // namespace

std::vector<DeviceInfo> opencl_devices() {
  std::vector<DeviceInfo> devices;
  for (const cl::Device& device : all_devices()) {
    devices.push_back(describe(device, std::ssize(devices)));
  }
  if (devices.empty()) {
    throw EnvironmentError(
        "no OpenCL driver offers a device; install your GPU's driver, or pocl-opencl-icd for the "
        "CPU");
  }
  return devices;
}

std::unique_ptr<Backend> open_opencl(const DeviceInfo& device) {
  return std::make_unique<OpenClBackend>(device);
}

}  // namespace warptune::tuner
