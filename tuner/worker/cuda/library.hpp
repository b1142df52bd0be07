#pragma once

#include <string>
#include <utility>
#include <vector>

namespace warptune::tuner::cuda {

/// A shared library that stays loaded until the process ends.
class Library {
 public:
  /// A library that comes with the driver.
  static Library of_driver(const std::string& name);
  /// A library of the Toolkit, such as `nvrtc`, no newer than the CUDA version `newest_major`.
  /// Looks in the loader's paths and in Toolkits installed by NVIDIA, conda or pip.
  static Library toolkit(const std::string& stem, int newest_major);

  void* symbol(const char* name) const;

  /// Those of the Toolkit that this library is from.
  std::vector<std::string> include_folders() const;

 private:
  Library(void* handle, std::string name) : handle_(handle), name_(std::move(name)) {}
  void* handle_;
  std::string name_;
};

/// The path of a program of the Toolkit, such as `nvcc`.
std::string toolkit_program(const std::string& name);

template <typename Signature>
class Function;

/// A function of a Library, which knows its own name for error messages.
template <typename Result, typename... Parameters>
class Function<Result(Parameters...)> {
 public:
  Function(const Library& library, const char* name)
      : name_(name), pointer_(reinterpret_cast<Result (*)(Parameters...)>(library.symbol(name))) {}
  Result operator()(Parameters... arguments) const { return pointer_(arguments...); }
  const char* name() const { return name_; }

 private:
  const char* name_;
  Result (*pointer_)(Parameters...);
};

}  // namespace warptune::tuner::cuda
