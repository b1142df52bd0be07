#include "tuner/worker/guarded_buffer.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace warptune::tuner {
namespace {

constexpr unsigned char guard_value = 0xa5;
/// As a real of any width this is a NaN.
constexpr unsigned char scratch_value = 0xff;

void map_contents(std::optional<Mapping>& mapping, const std::string& path, size_t bytes) {
  if (mapping.emplace(path).bytes().size() != bytes) {
    throw EnvironmentError("the data of a buffer of {} bytes has {}", bytes,
                           mapping->bytes().size());
  }
}

}  // namespace

GuardedBuffer::GuardedBuffer(Backend& backend, const Buffer& buffer, size_t bytes,
                             const BufferData* data, size_t guard_bytes)
    : name_(buffer.name),
      role_(buffer.role),
      bytes_(bytes),
      guard_bytes_(guard_bytes),
      memory_(backend.allocate(std::max<size_t>(bytes + 2 * guard_bytes, 1), guard_bytes)) {
  if (guard_bytes > 0) {
    memory_->fill(0, guard_bytes, guard_value);
    memory_->fill(guard_bytes + bytes, guard_bytes, guard_value);
  }
  if (data == nullptr || bytes == 0) return;
  layout_ = *data;
  if (role_ != Role::output) map_contents(initial_, data->initial, bytes);
  if (role_ != Role::input) map_contents(expected_, data->expected, bytes);
  if (initial_ && expected_) {
    pristine_ = backend.allocate(bytes, 0);
    pristine_->write(0, initial_->bytes());
  } else if (initial_) {
    memory_->write(guard_bytes, initial_->bytes());
  }
}

void GuardedBuffer::restore() {
  if (pristine_) memory_->copy_from(*pristine_, 0, guard_bytes_, bytes_);
}

void GuardedBuffer::poison() {
  restore();
  if (role_ == Role::scratch && bytes_ > 0) memory_->fill(guard_bytes_, bytes_, scratch_value);
  if (role_ != Role::output || !expected_) return;
  // Any fixed pattern could be the right answer. The answer's complement never is.
  std::vector<char> opposite(bytes_);
  std::ranges::transform(expected_->bytes(), opposite.begin(), std::bit_not<char>());
  memory_->write(guard_bytes_, opposite);
}

std::vector<char> GuardedBuffer::read(size_t offset, size_t bytes) {
  std::vector<char> contents(bytes);
  if (bytes > 0) memory_->read(offset, contents);
  return contents;
}

void GuardedBuffer::verify_untouched() {
  for (const size_t offset : {size_t{0}, guard_bytes_ + bytes_}) {
    if (!std::ranges::all_of(read(offset, guard_bytes_),
                             [](unsigned char byte) { return byte == guard_value; })) {
      throw VariantError(
          Status::wrong,
          fmt::format("wrote {} of {}", offset == 0 ? "before the start" : "past the end", name_),
          true);
    }
  }
  if (role_ == Role::input && initial_ &&
      !std::ranges::equal(read(guard_bytes_, bytes_), initial_->bytes())) {
    throw VariantError(Status::wrong, "changed the input " + name_, true);
  }
}

void GuardedBuffer::verify_result() {
  if (!expected_) return;
  const std::string mismatch =
      find_mismatch(layout_, expected_->bytes(), read(guard_bytes_, bytes_));
  if (!mismatch.empty()) throw VariantError(Status::wrong, name_ + ": " + mismatch);
}

}  // namespace warptune::tuner
