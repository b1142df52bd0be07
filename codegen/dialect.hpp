#pragma once

#include <string>

#include "codegen/c_expr.hpp"
#include "codegen/module.hpp"

namespace warptune::codegen {

/// How the type `index_t`, which kernels use for sizes and positions, is chosen. An `open` width
/// is left to the host code.
enum class IndexWidth : unsigned char { narrow, wide, open };

/// How one language spells what kernels need. Axes are 0 to 2, for x to z. The defaults are C's.
class Dialect {
 public:
  virtual ~Dialect() = default;
  virtual Language language() const = 0;

  /// What precedes a module's own declarations.
  ///
  /// On a device it defines `wt_zero()`, an unsigned zero that the compiler cannot see through.
  /// From `sm_90` on, some releases of NVIDIA's ptxas drop the negation in `max(max(a, -b), c)`,
  /// and drivers have them too. Adding this zero to `-b`, or to the inner maximum, avoids that
  /// form. The addition merges into a neighbouring instruction.
  virtual std::string prelude(IndexWidth width, bool strict) const = 0;
  virtual std::string kernel(const KernelCode& code, IndexWidth width) const = 0;
  /// A module's declarations, as they go into the source.
  virtual std::string declarations(const std::string& text) const { return text; }

  virtual std::string type(Scalar scalar) const { return c_type(scalar); }
  virtual CText cast(const std::string& type, const CText& value) const;
  virtual std::string structure(const std::string& name, const std::string& members) const;
  /// Empty, or ending in a space.
  virtual std::string function_qualifier() const { return "static inline "; }

  virtual std::string thread_index(size_t axis) const = 0;
  virtual std::string block_index(size_t axis) const = 0;
  virtual std::string grid_size(size_t axis) const = 0;
  /// The most blocks that a grid can have along an axis.
  virtual int64_t grid_limit(size_t axis) const { return axis == 0 ? INT32_MAX : UINT16_MAX; }
  /// Orders a block's accesses to shared memory, and if `global` to global memory too.
  virtual std::string barrier(bool global) const = 0;
};

const Dialect& dialect_of(Language language);
const Dialect& glsl_dialect();

/// A parameter's declaration in C, or with an empty `name` its type.
std::string c_declaration(const KernelParameter& parameter, const std::string& name);

/// The whole source text of `module`'s kernels.
std::string device_source(const Module& module, IndexWidth width);

/// `module` for one problem, with the narrowest indices that hold it.
Program instantiate(const Module& module, const Sizes& sizes);

/// Drops the kernels that are not launched at these sizes, which need then not be compiled.
void drop_idle_kernels(Module& module, const Sizes& sizes);

}  // namespace warptune::codegen
