#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace warptune {

/// `$XDG_CACHE_HOME/warptune/NAME`, created; empty where it cannot be written.
std::optional<std::filesystem::path> cache_folder(std::string_view name);

/// Removes the least recently used files and folders until `most_bytes` are left.
void trim_cache(const std::filesystem::path& folder, uintmax_t most_bytes);

/// Bytes by key, in a folder that processes and threads may share. An entry appears whole or not
/// at all, and one that is damaged, or cannot be written, is a miss.
class ByteCache {
 public:
  ByteCache(std::string_view name, uintmax_t most_bytes);

  std::optional<std::string> find(std::string_view key) const;
  void store(std::string_view key, const std::string& bytes) const;

 private:
  std::optional<std::filesystem::path> folder_;
  uintmax_t most_bytes_;
};

}  // namespace warptune
