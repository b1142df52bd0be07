#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warptune::tuner::cuda {

/// The oldest CUDA version that is supported.
constexpr int oldest_major = 12;
/// Where the search for a Toolkit starts when there is no driver to ask.
constexpr int newest_toolkit_major = 14;

/// A shared library that stays loaded until the process ends.
class Library {
 public:
  /// A library that comes with the driver. `advice` ends the message if it is missing.
  static Library of_driver(const std::string& name, std::string_view advice = "");
  /// A library of the Toolkit, such as `nvrtc`, no newer than the CUDA version `newest_major`.
  /// Looks in the loader's paths and in Toolkits installed by NVIDIA, conda or pip.
  static Library toolkit(const std::string& stem, int newest_major);

  void* symbol(const char* name) const;
  /// Throws EnvironmentError unless the library has the symbol `name`. The message is the library's
  /// path, its `shortcoming`, and how to get a newer one.
  void require(const char* name, std::string_view shortcoming) const;

  /// Those of the Toolkit that this library is from.
  std::vector<std::string> include_folders() const;

 private:
  Library(void* handle, std::string remedy) : handle_(handle), remedy_(std::move(remedy)) {}
  void* handle_;
  std::string remedy_;
};

/// Advice that names the packages of a `part` of the Toolkit, such as `nvrtc`, for a CUDA version
/// no newer than `newest_major`.
std::string how_to_install(const std::string& part, int newest_major);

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
