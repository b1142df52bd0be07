#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace warptune {

/// A file's name, relative to a folder, and its contents.
struct File {
  std::string path;
  std::string text;
};

/// Throws InputError if the file cannot be read or has more than `limit` bytes.
std::string read_file(const std::filesystem::path& path, size_t limit = size_t{256} << 20);

/// Also unpacks gzip, with `limit` on the result, and drops a byte-order mark.
std::string read_text(const std::filesystem::path& path, size_t limit = size_t{256} << 20);

std::string gzipped(std::string_view bytes);

/// Empty unless it is a regular file that can be read.
std::string hash_of_file(const std::filesystem::path& path);

/// Creates the folders, and replaces the file atomically.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Empty if it is not set.
std::string environment_variable(const char* name);

/// A helper executable that is installed beside this one.
std::filesystem::path helper_path(std::string_view name);

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();
  int get() const { return fd_; }

 private:
  int fd_;
};

/// A file in memory that ends with the process, however that ends.
Descriptor anonymous_file();

/// Returns the contents of an anonymous file, and empties it.
std::string drain(const Descriptor& file);

/// A file mapped into memory, which other processes of this user can map by `path()`.
class Mapping {
 public:
  /// Zeroed, writable memory.
  explicit Mapping(size_t bytes);
  /// An existing file.
  explicit Mapping(const std::filesystem::path& path, bool writable = false);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::span<char> bytes() const { return bytes_; }
  std::string path() const;

 private:
  void map(size_t bytes, int protection);

  Descriptor file_;
  std::span<char> bytes_;
};

/// A new private folder, removed with its contents.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

double host_memory_bytes();

/// Throws TooLarge unless this machine has memory for `bytes` of `what`.
void require_host_memory(double bytes, std::string_view what);

/// Throws EnvironmentError with the text of `errno`.
[[noreturn]] void throw_system_error(std::string_view what);

}  // namespace warptune
