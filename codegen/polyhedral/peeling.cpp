#include "codegen/polyhedral/peeling.hpp"

#include "codegen/polyhedral/names.hpp"

namespace warptune::codegen::polyhedral {
namespace {

/// Whether the code is only statements that need nothing of the tile: neither its bounds, nor what
/// is staged for it.
bool stands_alone(const Nest& nest, const KernelPlan& kernel, const KernelConfig& config,
                  const Code& code) {
  if (code.kind == Code::Kind::sequence) {
    return std::ranges::all_of(code.children, [&](const Code& child) {
      return stands_alone(nest, kernel, config, child);
    });
  }
  if (code.kind != Code::Kind::leaf) return false;
  const auto uses_bounds = [&](const Expr& expr) {
    const std::set<std::string> names = expr.names();
    return names.contains(first_name(kernel.parallel)) ||
           names.contains(last_name(kernel.parallel));
  };
  const auto is_staged = [&](const Node& access) {
    return std::ranges::any_of(config.shared_groups, [&](const SharedGroup* group) {
      return std::ranges::count(group->references, &access) > 0;
    });
  };
  return !uses_bounds(code.condition) && std::ranges::none_of(code.values, uses_bounds) &&
         !contains(*nest.statements[code.target].code, is_staged);
}

}  // namespace

PeeledCode peel_opening(const Nest& nest, const KernelPlan& kernel, const KernelConfig& config) {
  PeeledCode peeled{{}, kernel.body};
  std::vector<Code>& parts = peeled.body.children;
  if (kernel.dimensions.size() != kernel.parallel + 1 || peeled.body.kind != Code::Kind::sequence ||
      parts.empty())
    return peeled;
  const Code& head = parts.front();
  const Expr is_first = eq(Expr::name(first_name(kernel.parallel)), kernel.dimensions.back().lower);
  if (head.kind == Code::Kind::branch && head.condition == is_first &&
      head.children[1].is_empty() && stands_alone(nest, kernel, config, head.children[0])) {
    peeled.opening = head.children[0];
    parts.erase(parts.begin());
  }
  return peeled;
}

}  // namespace warptune::codegen::polyhedral
