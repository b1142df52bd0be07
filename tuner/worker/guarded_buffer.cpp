#include "tuner/worker/guarded_buffer.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"

namespace warptune::tuner {
namespace {

constexpr unsigned char guard_value = 0xa5;
/// As a real of any width this is a NaN.
constexpr unsigned char scratch_value = 0xff;
/// Stays in the host's cache between a transfer and its use.
constexpr size_t chunk_bytes = size_t{1} << 20;

void map_contents(std::optional<Mapping>& mapping, const std::string& path, size_t bytes) {
  if (!path.empty() && mapping.emplace(path).bytes().size() != bytes) {
    throw EnvironmentError("the data of a buffer of {} bytes has {}", bytes,
                           mapping->bytes().size());
  }
}

std::unique_ptr<Memory> uploaded(Backend& backend, std::span<const char> bytes) {
  std::unique_ptr<Memory> memory = backend.allocate(bytes.size(), 0);
  memory->write(0, bytes);
  return memory;
}

}  // namespace

GuardedBuffer::GuardedBuffer(Backend& backend, const Buffer& buffer, size_t bytes,
                             const BufferData* data, size_t guard_bytes, Inspector* inspector)
    : buffer_(buffer),
      bytes_(bytes),
      guard_bytes_(guard_bytes),
      inspector_(inspector),
      memory_(backend.allocate(std::max<size_t>(bytes + 2 * guard_bytes, 1), guard_bytes)) {
  if (guard_bytes > 0) {
    memory_->fill(0, guard_bytes, guard_value);
    memory_->fill(guard_bytes + bytes, guard_bytes, guard_value);
  }
  if (bytes == 0) return;
  if (!buffer.pattern.empty()) {
    std::string contents;
    while (contents.size() < bytes) contents += buffer.pattern;
    pristine_ = uploaded(backend, contents);
  }
  if (data == nullptr) return;
  layout_ = *data;
  if (buffer.role != Role::output || data->poisoned) map_contents(initial_, data->initial, bytes);
  if (buffer.role != Role::input) map_contents(expected_, data->expected, bytes);
  if (inspector != nullptr && expected_) answer_ = uploaded(backend, expected_->bytes());
  if (buffer.role == Role::input) {
    memory_->write(guard_bytes, initial_.value().bytes());
    if (inspector != nullptr) checksum_ = inspector->checksum(*memory_, bytes);
  } else if (initial_ && (buffer.role == Role::inout || inspector != nullptr)) {
    pristine_ = uploaded(backend, initial_->bytes());
  }
}

bool GuardedBuffer::matches(const Buffer& buffer, size_t bytes) const {
  return buffer.role == buffer_.role && buffer.pattern == buffer_.pattern && bytes == bytes_;
}

void GuardedBuffer::restore() {
  if (pristine_ && buffer_.role != Role::output)
    memory_->copy_from(*pristine_, 0, guard_bytes_, bytes_);
}

void GuardedBuffer::poison() {
  if (bytes_ == 0 || buffer_.role == Role::input) return;
  if (pristine_) return memory_->copy_from(*pristine_, 0, guard_bytes_, bytes_);
  if (initial_) return memory_->write(guard_bytes_, initial_->bytes());
  if (!expected_) return memory_->fill(guard_bytes_, bytes_, scratch_value);
  // Any fixed pattern could be the right answer. The answer's complement never is.
  if (answer_) return inspector_->write_complement(*memory_, *answer_, bytes_);
  std::vector<char> opposite;
  for (size_t at = 0; at < bytes_; at += chunk_bytes) {
    opposite.resize(std::min(chunk_bytes, bytes_ - at));
    std::ranges::transform(expected_->bytes().subspan(at, opposite.size()), opposite.begin(),
                           std::bit_not<char>());
    memory_->write(guard_bytes_ + at, opposite);
  }
}

void GuardedBuffer::read(std::span<char> contents) {
  if (bytes_ > 0) memory_->read(guard_bytes_, contents);
}

bool GuardedBuffer::holds(size_t offset, std::span<const char> wanted) {
  std::vector<char> chunk;
  for (size_t at = 0; at < wanted.size(); at += chunk_bytes) {
    chunk.resize(std::min(chunk_bytes, wanted.size() - at));
    memory_->read(offset + at, chunk);
    if (std::memcmp(chunk.data(), &wanted[at], chunk.size()) != 0) return false;
  }
  return true;
}

void GuardedBuffer::verify_untouched() {
  for (const size_t offset : {size_t{0}, guard_bytes_ + bytes_}) {
    if (holds(offset, std::string(guard_bytes_, static_cast<char>(guard_value)))) continue;
    throw VariantError(Status::wrong,
                       fmt::format("wrote {} of {}",
                                   offset == 0 ? "before the start" : "past the end", buffer_.name),
                       true);
  }
  if (buffer_.role != Role::input || !initial_) return;
  if (inspector_ != nullptr ? inspector_->checksum(*memory_, bytes_) != checksum_
                            : !holds(guard_bytes_, initial_->bytes()))
    throw VariantError(Status::wrong, "changed the input " + buffer_.name, true);
}

void GuardedBuffer::verify_result(std::vector<char>& staging) {
  if (!expected_ || (answer_ && inspector_->surely_passes(*memory_, *answer_, bytes_, layout_)))
    return;
  staging.resize(std::max(staging.size(), bytes_));
  const std::span<char> contents = std::span(staging).first(bytes_);
  read(contents);
  const std::string mismatch = find_mismatch(layout_, expected_->bytes(), contents);
  if (!mismatch.empty()) throw VariantError(Status::wrong, buffer_.name + ": " + mismatch);
}

}  // namespace warptune::tuner
