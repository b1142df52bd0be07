#include "tuner/worker/cuda/library.hpp"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>

#include <filesystem>
#include <vector>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace warptune::tuner::cuda {
namespace {

namespace fs = std::filesystem;

constexpr int oldest_major = 12;

std::vector<fs::path> matching(const fs::path& pattern) {
  glob_t found = {};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::vector<fs::path> roots_named_by(std::initializer_list<const char*> variables) {
  std::vector<fs::path> roots;
  for (const char* variable : variables) {
    if (!environment_variable(variable).empty()) roots.emplace_back(environment_variable(variable));
  }
  return roots;
}

/// Where a Toolkit or a Python environment may be.
std::vector<fs::path> likely_roots() {
  std::vector<fs::path> roots = roots_named_by({"CONDA_PREFIX", "VIRTUAL_ENV"});
  for (const fs::path folder : split(environment_variable("PATH"), ':')) {
    std::error_code error;
    const fs::path nvcc = fs::canonical(folder / "nvcc", error);
    if (!error) roots.push_back(nvcc.parent_path().parent_path());
    if (folder.is_absolute()) roots.push_back(folder.parent_path());
  }
  append(roots, matching("/usr/local/cuda*"));
  roots.emplace_back("/opt/cuda");
  return roots;
}

std::vector<fs::path> library_folders(const std::vector<fs::path>& roots) {
  std::vector<fs::path> folders;
  for (const fs::path& root : roots) {
    for (const char* pattern : {"lib64", "lib", "extras/CUPTI/lib64", "targets/*/lib",
                                "lib/python3*/*-packages/nvidia/*/lib"}) {
      append(folders, matching(root / pattern));
    }
  }
  return folders;
}

}  // namespace

Library Library::of_driver(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_NOW);
  if (handle == nullptr) {
    throw EnvironmentError("the NVIDIA driver is missing ({}); install it to use CUDA", dlerror());
  }
  return {handle, name};
}

Library Library::toolkit(const std::string& stem, int newest_major) {
  std::vector<fs::path> folders = library_folders(roots_named_by({"CUDA_HOME", "CUDA_PATH"}));
  folders.emplace_back();  // The loader's own search.
  append(folders, library_folders(likely_roots()));
  for (const fs::path& folder : folders) {
    for (int major = newest_major; major >= oldest_major; --major) {
      const std::string name = fmt::format("lib{}.so.{}", stem, major);
      void* handle = dlopen((folder / name).c_str(), RTLD_NOW);
      if (handle == nullptr) continue;
      // NVRTC asks the loader for its other half by name, which finds nothing in such a folder.
      for (const fs::path& half :
           matching(folder / fmt::format("lib{}-builtins.so.{}.*", stem, major))) {
        if (!folder.empty()) dlopen(half.c_str(), RTLD_NOW);
      }
      return {handle, name};
    }
  }
  throw EnvironmentError(
      "lib{}.so of CUDA {} to {} is missing; install the CUDA Toolkit, or set CUDA_HOME to its "
      "folder",
      stem, oldest_major, newest_major);
}

std::vector<std::string> Library::include_folders() const {
  link_map* loaded = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, &loaded) != 0) return {};
  const fs::path root = fs::weakly_canonical(loaded->l_name).parent_path().parent_path();
  std::vector<fs::path> candidates = {root / "include"};
  append(candidates, matching(root / "targets/*/include"));
  // pip gives each part of CUDA 12 a folder of its own.
  if (root.parent_path().filename() == "nvidia")
    append(candidates, matching(root.parent_path() / "*/include"));
  std::vector<std::string> folders;
  for (const fs::path& folder : candidates) {
    for (const fs::path& part : {folder, folder / "cccl"}) {
      if (fs::is_directory(part)) folders.push_back(part);
    }
  }
  return folders;
}

std::string toolkit_program(const std::string& name) {
  std::vector<fs::path> roots = roots_named_by({"CUDA_HOME", "CUDA_PATH"});
  append(roots, likely_roots());
  for (const fs::path& root : roots) {
    for (const char* folder : {"bin", "lib/python3*/*-packages/nvidia/*/bin"}) {
      for (const fs::path& path : matching(root / folder / name)) return path;
    }
  }
  throw EnvironmentError("{} is missing; install the CUDA Toolkit, or set CUDA_HOME to its folder",
                         name);
}

void* Library::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw EnvironmentError("{} lacks {}; it is too old", name_, name);
  return address;
}

}  // namespace warptune::tuner::cuda
