#pragma once

#include <string>
#include <vector>

#include "codegen/module.hpp"
#include "codegen/writer.hpp"

namespace warptune::codegen {

/// A function that runs a plan on buffers that are already on the device:
///
///     CUDA    cudaError_t NAME(cudaStream_t stream, void *buffer..., datum..., long long size...)
///     OpenCL  cl_int NAME(cl_command_queue queue, cl_program programs[2], cl_mem buffer..., ...)
///     GLSL    VkResult NAME(VkCommandBuffer, wt_pipelines *, VkDeviceAddress buffer..., ...)
///     C       int NAME(void *buffer..., ...)
///
/// It returns zero or the first error, and does not wait for the device. `programs` starts as
/// two nulls, and keeps what has been built for the queue's context.
struct Launcher {
  std::string name;
  std::vector<std::string> buffers;
  std::vector<std::pair<std::string, Scalar>> data;
  std::vector<std::string> sizes;
  Plan plan;
  Expr narrow = 1;
};

/// One source file that compiles alone, with the module's kernels and the launchers.
std::string host_source(const Module& module, const std::vector<Launcher>& launchers);

/// Writes a plan as C, with loops that count in `index_type`.
void print_plan(const Plan& plan, std::string_view index_type, Writer& out,
                const std::function<void(const Launch&)>& print_launch);

/// An argument of a kernel that is called as a function.
std::string call_argument(const Argument& argument, const KernelParameter& parameter);

/// Whether the host code is C, with the kernels as data.
inline bool is_embedded(Language language) {
  return language == Language::opencl || language == Language::glsl;
}

/// The extension of that file.
std::string host_extension(Language language);

/// The text of a file of codegen/runtime.
std::string runtime_text(std::string_view name);

}  // namespace warptune::codegen
