#pragma once

#include <optional>

#include "core/files.hpp"
#include "tuner/worker/backend.hpp"

namespace warptune::tuner {

/// One buffer of a Program on the device, between two guard bands.
class GuardedBuffer {
 public:
  /// `data` is null for a scratch buffer.
  GuardedBuffer(Backend& backend, const Buffer& buffer, size_t bytes, const BufferData* data,
                size_t guard_bytes);

  bool matches(Role role, size_t bytes) const { return role == role_ && bytes == bytes_; }
  std::string argument() const { return memory_->argument(); }

  /// Gives a buffer that is updated in place its initial contents again.
  void restore();
  /// Also overwrites an output or a scratch buffer, so that nothing of an earlier run can pass.
  void poison();
  /// Throws VariantError if a guard band or an input has changed.
  void verify_untouched();
  /// Throws VariantError if the result differs from the reference.
  void verify_result();

 private:
  std::vector<char> read(size_t offset, size_t bytes);

  std::string name_;
  Role role_;
  size_t bytes_;
  size_t guard_bytes_;
  BufferData layout_;
  std::optional<Mapping> initial_;
  std::optional<Mapping> expected_;
  std::unique_ptr<Memory> memory_;
  std::unique_ptr<Memory> pristine_;
};

}  // namespace warptune::tuner
