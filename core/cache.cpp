#include "core/cache.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/files.hpp"
#include "core/text.hpp"

namespace warptune {

namespace fs = std::filesystem;

std::optional<fs::path> cache_folder(std::string_view name) {
  fs::path folder = environment_variable("XDG_CACHE_HOME");
  if (folder.empty()) folder = fs::path(environment_variable("HOME")) / ".cache";
  if (!folder.is_absolute()) return std::nullopt;
  std::error_code error;
  fs::create_directories(folder /= fs::path("warptune") / name, error);
  return error || access(folder.c_str(), W_OK) != 0 ? std::nullopt : std::optional(folder);
}

// Another process may be removing entries too, so nothing here is an error.
void trim_cache(const fs::path& folder, uintmax_t most_bytes) {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const auto& entry : fs::directory_iterator(folder, ignored))
    entries.emplace_back(entry.last_write_time(ignored), entry);
  std::ranges::sort(entries, std::greater());
  uintmax_t total = 0;
  const auto count = [&](const fs::path& file) {
    const uintmax_t bytes = fs::file_size(file, ignored);
    total += ignored ? 0 : bytes;
  };
  for (const auto& [time, entry] : entries) {
    count(entry);
    for (const fs::path& file : fs::directory_iterator(entry, ignored)) count(file);
    // A recent draft is still being written.
    const bool in_use = entry.filename().string().starts_with("warptune-") &&
                        fs::file_time_type::clock::now() - time < std::chrono::days(1);
    if (total > most_bytes && !in_use) fs::remove_all(entry, ignored);
  }
}

ByteCache::ByteCache(std::string_view name, uintmax_t most_bytes)
    : folder_(cache_folder(name)), most_bytes_(most_bytes) {}

std::optional<std::string> ByteCache::find(std::string_view key) const {
  if (!folder_) return std::nullopt;
  const std::string name = hash_hex(key);
  try {
    const std::string entry = read_file(*folder_ / name);
    std::string bytes = entry.substr(name.size());
    if (!entry.starts_with(hash_hex(name + hash_hex(bytes)))) return std::nullopt;
    fs::last_write_time(*folder_ / name, fs::file_time_type::clock::now());
    return bytes;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void ByteCache::store(std::string_view key, const std::string& bytes) const {
  if (!folder_) return;
  const std::string name = hash_hex(key);
  try {
    write_file(*folder_ / name, hash_hex(name + hash_hex(bytes)) + bytes);
  } catch (const std::runtime_error&) {
    return;
  }
  // One key in 256 pays for the listing.
  if (name.starts_with("00")) trim_cache(*folder_, most_bytes_);
}

}  // namespace warptune
