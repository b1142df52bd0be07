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

/// The newest CUDA version whose packages a message may name.
constexpr int newest_released_major = 13;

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
    for (const char* pattern : {"lib64", "lib", "lib/*-linux-gnu", "extras/CUPTI/lib64",
                                "targets/*/lib", "lib/python3*/*-packages/nvidia/*/lib"}) {
      append(folders, matching(root / pattern));
    }
  }
  return folders;
}

/// The file that the loader has opened, with links followed.
fs::path file_of(void* handle) {
  link_map* loaded = nullptr;
  return dlinfo(handle, RTLD_DI_LINKMAP, &loaded) == 0 ? fs::weakly_canonical(loaded->l_name) : "";
}

/// NVRTC and CUPTI each ask the loader for a second library by its bare name. Off the loader's path
/// that finds nothing, or the library of another Toolkit, unless the right one is loaded already.
void load_companions(const fs::path& library, const std::string& stem, int major) {
  const std::string pattern =
      stem == "cupti" ? "libnvperf_host.so" : fmt::format("lib{}-builtins.so.{}.*", stem, major);
  for (const fs::path& companion : matching(library.parent_path() / pattern))
    dlopen(companion.c_str(), RTLD_LAZY);
}

/// Why none of the copies of a library in `folders` will do.
std::string objection_to(const std::vector<fs::path>& folders, const std::string& stem,
                         int newest_major) {
  const std::string prefix = fmt::format("lib{}.so.", stem);
  for (const fs::path& folder : folders) {
    if (folder.empty()) continue;
    for (const fs::path& file : matching(folder / (prefix + "[1-9]*"))) {
      const int major = std::stoi(file.filename().string().substr(prefix.size(), 3));
      if (major < oldest_major)
        return fmt::format("{} is too old: CUDA {} or later is needed", file.string(),
                           oldest_major);
      if (major > newest_major)
        return fmt::format("{} is too new: CUDA {} is the latest that can be used here",
                           file.string(), newest_major);
      if (dlopen(file.c_str(), RTLD_NOW) == nullptr) return dlerror();
    }
  }
  return fmt::format("the CUDA Toolkit's lib{}.so is missing", stem);
}

}  // namespace

std::string how_to_install(const std::string& part, int newest_major) {
  const int major = std::min(newest_major, newest_released_major);
  // The wheel of nvcc for CUDA 12 holds only ptxas.
  const std::string wheel =
      major > oldest_major ? fmt::format("`pip install 'nvidia-cuda-{}=={}.*'` or ", part, major)
      : part == "nvcc"     ? ""
                           : fmt::format("`pip install -U nvidia-cuda-{}-cu{}` or ", part, major);
  return fmt::format(
      "install NVIDIA's package cuda-toolkit-{0}, or only this part with {1}`conda install -c "
      "conda-forge cuda-{2}={0}`, and set CUDA_HOME to the folder of that Toolkit or environment",
      major, wheel, part);
}

Library Library::of_driver(const std::string& name, std::string_view advice) {
  void* handle = dlopen(name.c_str(), RTLD_NOW);
  if (handle == nullptr) {
    throw EnvironmentError("the NVIDIA driver is missing ({}); install it to use CUDA{}", dlerror(),
                           advice);
  }
  return {handle, "update the NVIDIA driver"};
}

Library Library::toolkit(const std::string& stem, int newest_major) {
  if (newest_major < oldest_major)
    throw EnvironmentError(
        "the NVIDIA driver is too old: it runs CUDA {}, and {} or later is needed", newest_major,
        oldest_major);
  std::vector<fs::path> folders = library_folders(roots_named_by({"CUDA_HOME", "CUDA_PATH"}));
  folders.emplace_back();  // The loader's own search.
  append(folders, library_folders(likely_roots()));
  for (const fs::path& folder : folders) {
    for (int major = newest_major; major >= oldest_major; --major) {
      const std::string name = fmt::format("lib{}.so.{}", stem, major);
      void* handle = dlopen((folder / name).c_str(), RTLD_NOW);
      if (handle == nullptr) continue;
      load_companions(file_of(handle), stem, major);
      return {handle, how_to_install(stem, newest_major)};
    }
  }
  throw EnvironmentError("{}; {}", objection_to(folders, stem, newest_major),
                         how_to_install(stem, newest_major));
}

std::vector<std::string> Library::include_folders() const {
  fs::path root = file_of(handle_).parent_path().parent_path();
  // Debian keeps libraries one level deeper, as in /usr/lib/x86_64-linux-gnu.
  if (root.filename() == "lib") root = root.parent_path();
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
  throw EnvironmentError("the CUDA Toolkit's {} is missing; {}", name,
                         how_to_install(name, newest_toolkit_major));
}

void Library::require(const char* name, std::string_view shortcoming) const {
  if (dlsym(handle_, name) == nullptr)
    throw EnvironmentError("{} {}; {}", file_of(handle_).string(), shortcoming, remedy_);
}

void* Library::symbol(const char* name) const {
  require(name, fmt::format("is too old, as it lacks {}", name));
  return dlsym(handle_, name);
}

}  // namespace warptune::tuner::cuda
