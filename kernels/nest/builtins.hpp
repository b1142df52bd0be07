#pragma once

#include <string>
#include <vector>

#include "core/value.hpp"

namespace warptune::kernels {

/// A loop nest of kernels/builtin. It is parsed when warptune is built, so it needs no clang.
struct Builtin {
  std::string name;
  Sizes default_sizes;

  std::string_view scop_text() const;
};

const std::vector<Builtin>& builtins();
const Builtin* find_builtin(const std::string& name);

}  // namespace warptune::kernels
