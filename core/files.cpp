#include "core/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <memory>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune {
namespace fs = std::filesystem;
namespace {

std::string errno_text() { return std::generic_category().message(errno); }

size_t file_size(const Descriptor& file) {
  struct stat status = {};
  if (fstat(file.get(), &status) != 0) throw_system_error("fstat");
  return static_cast<size_t>(status.st_size);
}

template <typename Read>
std::string read_chunks(const fs::path& path, size_t limit, const Read& read) {
  std::string text;
  std::array<char, 65536> chunk{};
  while (const auto got = static_cast<size_t>(read(chunk))) {
    if (text.size() + got > limit)
      throw InputError("{}: larger than the limit of {} MiB", path.string(), limit >> 20);
    text.append(chunk.data(), got);
  }
  return text;
}

std::vector<std::string> lines_or_none(const fs::path& path) {
  try {
    return split(read_file(path), '\n');
  } catch (const InputError&) {
    return {};
  }
}

bool lists_memory(std::string_view names) {
  return std::ranges::count(split(names, ','), "memory") > 0;
}

/// This process's control group in the tree of version 2, or else in version 1's tree for memory.
fs::path own_cgroup(bool version_2) {
  for (const std::string& line : lines_or_none("/proc/self/cgroup")) {
    // A line is `number:controllers:path`.
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    if (version_2 ? second == first : lists_memory(line.substr(first, second - first)))
      return line.substr(second + 1);
  }
  return {};
}

/// The least limit on the memory of this process's control group and of the groups above it, as
/// Slurm, containers and systemd set them. It is infinite if there is none.
double cgroup_memory_limit() {
  double least = HUGE_VAL;
  for (const std::string& line : lines_or_none("/proc/self/mountinfo")) {
    // The fourth field is the part of the tree that is mounted, and the fifth is where.
    const std::vector<std::string> fields = split(line, ' ');
    const bool version_2 = contains(line, " - cgroup2 ");
    if (!version_2 && !(contains(line, " - cgroup ") && lists_memory(fields.back()))) continue;
    const fs::path below = own_cgroup(version_2).lexically_relative(fields.at(3));
    if (below.empty() || *below.begin() == "..") continue;
    fs::path group = fields.at(4);
    for (const fs::path& step : "." / below) {
      group /= step;
      for (const std::string& limit :
           lines_or_none(group / (version_2 ? "memory.max" : "memory.limit_in_bytes"))) {
        if (limit != "max") least = std::min(least, std::stod(limit));
      }
    }
  }
  return least;
}

double installed_memory_bytes() {
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void throw_system_error(std::string_view what) {
  throw EnvironmentError("{}: {}", what, errno_text());
}

std::string read_file(const fs::path& path, size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) throw InputError("{}: {}", path.string(), errno_text());
  return read_chunks(path, limit, [&](std::span<char> chunk) {
    const ssize_t got = read(file.get(), chunk.data(), chunk.size());
    if (got < 0) throw InputError("{}: {}", path.string(), errno_text());
    return got;
  });
}

std::string read_text(const fs::path& path, size_t limit) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) throw InputError("{}: {}", path.string(), errno_text());
  std::string text = read_chunks(path, limit, [&](std::span<char> chunk) {
    const int got = gzread(file.get(), chunk.data(), static_cast<unsigned>(chunk.size()));
    int error = Z_OK;
    const char* message = gzerror(file.get(), &error);
    if (error != Z_OK) throw InputError("{}", message);
    return got;
  });
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos)
    throw InputError("{}: not UTF-8 text; save it as such", path.string());
  return text;
}

std::string gzipped(std::string_view bytes) {
  const Descriptor file = anonymous_file();
  gzFile packer = gzdopen(dup(file.get()), "wb");
  if (packer == nullptr) throw_system_error("gzdopen");
  const bool written = gzfwrite(bytes.data(), 1, bytes.size(), packer) == bytes.size();
  if (gzclose(packer) != Z_OK || !written) throw_system_error("compressing");
  return drain(file);
}

std::string hash_of_file(const fs::path& path) {
  if (std::error_code ignored;
      !fs::is_regular_file(path, ignored) || access(path.c_str(), R_OK) != 0)
    return "";
  const Mapping file(path);
  return hash_hex({file.bytes().data(), file.bytes().size()});
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  // A device or a link, such as /dev/stdout, is written through and not replaced.
  const fs::file_status status = fs::symlink_status(path, error);
  const bool replace = !fs::exists(status) || fs::is_regular_file(status);
  const fs::path draft =
      replace ? fs::path(fmt::format("{}.{}.tmp", path.string(), gettid())) : path;
  std::ofstream stream(draft, std::ios::binary);
  stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  stream.close();
  if (stream && (!replace || rename(draft.c_str(), path.c_str()) == 0)) return;
  const std::string cause = errno_text();
  if (replace) fs::remove(draft, error);
  throw EnvironmentError("cannot write {}: {}", path.string(), cause);
}

fs::path helper_path(std::string_view name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

Descriptor anonymous_file() {
  Descriptor file(memfd_create("warptune", MFD_CLOEXEC));
  if (file.get() < 0) throw_system_error("memfd_create");
  return file;
}

std::string drain(const Descriptor& file) {
  std::string text(file_size(file), '\0');
  if (text.empty()) return text;
  if (pread(file.get(), text.data(), text.size(), 0) < 0 || ftruncate(file.get(), 0) != 0 ||
      lseek(file.get(), 0, SEEK_SET) != 0) {
    throw_system_error("reading a child's output");
  }
  return text;
}

Mapping::Mapping(size_t bytes) : file_(anonymous_file()) {
  if (ftruncate(file_.get(), static_cast<off_t>(bytes)) != 0) throw_system_error("ftruncate");
  map(bytes, PROT_READ | PROT_WRITE);
}

Mapping::Mapping(const fs::path& path, bool writable)
    : file_(open(path.c_str(), (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC)) {
  if (file_.get() < 0) throw_system_error(path.string());
  map(file_size(file_), PROT_READ | (writable ? PROT_WRITE : 0));
}

void Mapping::map(size_t bytes, int protection) {
  if (bytes == 0) return;
  void* address = mmap(nullptr, bytes, protection, MAP_SHARED, file_.get(), 0);
  if (address == MAP_FAILED) throw_system_error(fmt::format("mapping {} bytes", bytes));
  bytes_ = {static_cast<char*>(address), bytes};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

std::string Mapping::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_.get()); }

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string pattern = fs::absolute(parent) / "warptune-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw_system_error("creating " + pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

double host_memory_bytes() {
  static const double bytes = std::min(installed_memory_bytes(), cgroup_memory_limit());
  return bytes;
}

void require_host_memory(double bytes, std::string_view what) {
  const double memory = host_memory_bytes();
  if (bytes <= memory) return;
  if (memory < installed_memory_bytes()) {
    throw TooLarge(
        "{} need {:.1f} GB, but this job or container is limited to {:.1f} GB; use a smaller "
        "--size, or raise the limit, as with Slurm's --mem",
        what, bytes / 1e9, memory / 1e9);
  }
  throw TooLarge("{} need {:.1f} GB, but this machine has {:.1f} GB; use a smaller --size", what,
                 bytes / 1e9, memory / 1e9);
}

}  // namespace warptune
