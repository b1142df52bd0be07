#include "kernels/nest/cache.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::kernels {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t cache_bytes = uintmax_t{4} << 30;
/// No variable can have this name.
constexpr const char* checksum_name = ".checksum";

std::optional<fs::path> cache_folder() {
  const char* base = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  fs::path folder = base != nullptr ? base : "";
  if (folder.empty() && home != nullptr) folder = fs::path(home) / ".cache";
  if (!folder.is_absolute()) return std::nullopt;
  std::error_code error;
  fs::create_directories(folder /= "warptune/references", error);
  return error || access(folder.c_str(), W_OK) != 0 ? std::nullopt : std::optional(folder);
}

Contents map_files(const fs::path& folder) {
  Contents files;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.filename() != checksum_name) files[path.filename()] = std::make_shared<Mapping>(path);
  }
  return files;
}

std::string checksum(const Contents& files) {
  std::string all;
  for (const auto& [name, file] : files)
    all += name + hash_hex({file->bytes().data(), file->bytes().size()});
  return hash_hex(all);
}

std::optional<Contents> load(const fs::path& entry) {
  try {
    Contents files = map_files(entry);
    if (checksum(files) != read_file(entry / checksum_name)) return std::nullopt;
    fs::last_write_time(entry, fs::file_time_type::clock::now());
    return files;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

/// Another process may be removing entries too, so nothing here is an error.
void evict(const fs::path& folder) {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const auto& entry : fs::directory_iterator(folder, ignored))
    entries.emplace_back(entry.last_write_time(ignored), entry);
  std::ranges::sort(entries, std::greater());
  uintmax_t total = 0;
  for (const auto& [time, entry] : entries) {
    for (const auto& file : fs::directory_iterator(entry, ignored))
      total += file.exists(ignored) ? file.file_size(ignored) : 0;
    // A recent draft is still being written.
    const bool in_use = entry.filename().string().starts_with("warptune-") &&
                        fs::file_time_type::clock::now() - time < std::chrono::days(1);
    if (total > cache_bytes && !in_use) fs::remove_all(entry, ignored);
  }
}

}  // namespace

std::string hash_of(const Contents& contents) {
  std::string hashes;
  for (const auto& [name, file] : contents)
    hashes += hash_hex({file->bytes().data(), file->bytes().size()});
  return hash_hex(hashes);
}

Contents cached_files(const std::string& key, const std::function<void(const fs::path&)>& make) {
  const std::optional<fs::path> folder = cache_folder();
  const fs::path entry = folder.value_or("") / hash_hex(key);
  if (std::optional<Contents> files = folder ? load(entry) : std::nullopt) return *files;

  const TemporaryFolder draft(folder.value_or(fs::temp_directory_path()));
  make(draft.path());
  // Mapped files stay readable when they are renamed or removed.
  Contents files = map_files(draft.path());
  if (!folder) return files;
  write_file(draft / checksum_name, checksum(files));
  std::error_code ignored;
  fs::remove_all(entry, ignored);
  fs::rename(draft.path(), entry, ignored);
  evict(*folder);
  return files;
}

}  // namespace warptune::kernels
