#pragma once

#include <optional>

#include "core/files.hpp"
#include "tuner/worker/inspector.hpp"

namespace warptune::tuner {

/// One buffer of a Program on the device, between two guard bands.
class GuardedBuffer {
 public:
  /// `data` is null for a scratch buffer. With an `inspector`, the expected contents are kept on
  /// the device too, and are compared there.
  GuardedBuffer(Backend& backend, const Buffer& buffer, size_t bytes, const BufferData* data,
                size_t guard_bytes, Inspector* inspector);

  bool matches(const Buffer& buffer, size_t bytes) const;
  size_t bytes() const { return bytes_; }
  std::string argument() const { return memory_->argument(); }

  /// Gives a buffer that is updated in place its initial contents again.
  void restore();
  /// Also overwrites an output or a scratch buffer, so that nothing of an earlier run can pass.
  void poison();

  /// Throws VariantError if a guard band or an input has changed.
  void verify_untouched();
  /// Throws VariantError if the result differs from the reference. `staging` is room to reuse.
  void verify_result(std::vector<char>& staging);

  /// `contents` has the buffer's size.
  void read(std::span<char> contents);

 private:
  /// Whether the device has `wanted` at `offset`.
  bool holds(size_t offset, std::span<const char> wanted);

  Buffer buffer_;
  size_t bytes_;
  size_t guard_bytes_;
  Inspector* inspector_;
  BufferData layout_;
  std::optional<Mapping> initial_;
  std::optional<Mapping> expected_;
  std::unique_ptr<Memory> memory_;
  std::unique_ptr<Memory> pristine_;
  std::unique_ptr<Memory> answer_;
  std::string checksum_;
};

}  // namespace warptune::tuner
