#include "kernels/nest/cache.hpp"

#include "core/cache.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::kernels {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t cache_bytes = uintmax_t{4} << 30;
/// No variable can have this name.
constexpr const char* checksum_name = ".checksum";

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

}  // namespace

std::string hash_of(const Contents& contents) {
  std::string hashes;
  for (const auto& [name, file] : contents)
    hashes += hash_hex({file->bytes().data(), file->bytes().size()});
  return hash_hex(hashes);
}

Contents cached_files(const std::string& key, const std::function<void(const fs::path&)>& make,
                      const std::function<bool(const Contents&)>& is_current) {
  const std::optional<fs::path> folder = cache_folder("references");
  const fs::path entry = folder.value_or("") / hash_hex(key);
  const std::optional<Contents> kept = folder ? load(entry) : std::nullopt;
  if (kept && (!is_current || is_current(*kept))) return *kept;

  const TemporaryFolder draft(folder.value_or(fs::temp_directory_path()));
  make(draft.path());
  // Mapped files stay readable when they are renamed or removed.
  Contents files = map_files(draft.path());
  if (!folder) return files;
  write_file(draft / checksum_name, checksum(files));
  std::error_code ignored;
  fs::remove_all(entry, ignored);
  fs::rename(draft.path(), entry, ignored);
  trim_cache(*folder, cache_bytes);
  return files;
}

}  // namespace warptune::kernels
