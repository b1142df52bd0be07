#include "kernels/nest/builtins.hpp"

#include <algorithm>

namespace warptune {
std::string_view embedded_builtin(std::string_view name);
}

namespace warptune::kernels {

std::string_view Builtin::scop_text() const { return embedded_builtin(name + ".scop"); }

const std::vector<Builtin>& builtins() {
  static const std::vector<Builtin> all = {
      {"gemm", {{"m", 512}, {"n", 512}, {"k", 512}}}, {"jacobi2d", {{"n", 1024}, {"steps", 4}}},
      {"transpose", {{"m", 2048}, {"n", 2048}}},      {"matvec", {{"m", 2048}, {"n", 2048}}},
      {"conv2d", {{"m", 1024}, {"n", 1024}}},
  };
  return all;
}

const Builtin* find_builtin(const std::string& name) {
  const auto found = std::ranges::find(builtins(), name, &Builtin::name);
  return found == builtins().end() ? nullptr : &*found;
}

}  // namespace warptune::kernels
