#include "tuner/worker/cuda/driver.hpp"

#include "core/error.hpp"
#include "tuner/worker/backend.hpp"

namespace warptune::tuner::cuda {
namespace {

constexpr std::string_view without_gpu =
    ". `warptune check TARGET --compile-only` needs no GPU or driver";

}  // namespace

Driver::Driver() : DriverApi{Library::of_driver("libcuda.so.1", without_gpu)} { require(init, 0U); }

int Driver::major_version() const {
  int number = 0;
  require(version, &number);
  return number / 1000;
}

std::string Driver::describe(const char* call, int error) const {
  const char* name = nullptr;
  if (error_name(error, &name) != 0) name = "an unknown error";
  return fmt::format("{} failed with {} ({})", call, name, error);
}

void Driver::fail_environment(const char* call, int error) const {
  std::string advice;
  if (error == error::out_of_memory) advice = "; try a smaller --size";
  if (error == error::no_device)
    advice = fmt::format("; no GPU is visible (see CUDA_VISIBLE_DEVICES){}", without_gpu);
  throw EnvironmentError("{}{}", describe(call, error), advice);
}

void Driver::fail_variant(const char* call, int error) const {
  // After any other error, known or not, only a new process can use the GPU again.
  const bool refused = error == error::invalid_value || error == error::out_of_memory ||
                       error == error::invalid_image || error == error::no_binary ||
                       error == error::invalid_ptx || error == error::unsupported_ptx ||
                       error == error::not_found || error == error::out_of_resources;
  throw VariantError(refused ? Status::launch_error : Status::crashed, describe(call, error),
                     !refused);
}

}  // namespace warptune::tuner::cuda
