#pragma once

#include <string>

#include "codegen/module.hpp"

namespace warptune::codegen {

/// How the type `index_t`, which kernels use for sizes and positions, is chosen. An `open` width
/// is left to the host code.
enum class IndexWidth : unsigned char { narrow, wide, open };

/// How one language spells what kernels need. Axes are 0 to 2, for x to z.
class Dialect {
 public:
  virtual ~Dialect() = default;
  virtual Language language() const = 0;

  /// What precedes a module's own declarations.
  virtual std::string prelude(IndexWidth width, bool strict) const = 0;
  /// What precedes a kernel's parameter list.
  virtual std::string kernel_head(const KernelCode& kernel, IndexWidth width) const = 0;
  virtual std::string type(Scalar scalar) const = 0;
  /// Qualifiers, each empty or ending in a space.
  virtual std::string global_qualifier() const = 0;
  virtual std::string shared_qualifier() const = 0;
  virtual std::string restrict_qualifier() const = 0;

  virtual std::string thread_index(size_t axis) const = 0;
  virtual std::string block_index(size_t axis) const = 0;
  virtual std::string grid_size(size_t axis) const = 0;
  /// Orders a block's accesses to shared memory, and if `global` to global memory too.
  virtual std::string barrier(bool global) const = 0;
};

const Dialect& dialect_of(Language language);

/// The whole source text of `module`'s kernels.
std::string device_source(const Module& module, IndexWidth width);

/// `module` for one problem, with the narrowest indices that hold it.
Program instantiate(const Module& module, const Sizes& sizes);

}  // namespace warptune::codegen
