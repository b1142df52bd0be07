#include "kernels/user/recipe.hpp"

#include "core/text.hpp"

namespace warptune::kernels::user {
namespace {

std::array<Expr, 3> sides_of(const Text& text, const Scope& scope) {
  const std::vector<Expr> items = scope.items(text);
  if (items.empty() || items.size() > 3)
    throw InputError("{}: must have one to three sides", text.place);
  std::array<Expr, 3> sides = {1, 1, 1};
  std::ranges::copy(items, sides.begin());
  return sides;
}

Recipe recipe_in(const Code& code, const Scope& scope) {
  const Spec& spec = scope.spec();
  Recipe recipe{.macros = std::map<std::string, Expr>{}};
  const auto expr = [&](const Text& text) { return scope.term(text).scalar(); };
  for (const ParameterSpec& parameter : spec.parameters) {
    scope.values_of(parameter);
    if (parameter.defined && !is_declared(code, parameter.name))
      recipe.macros->emplace(parameter.name, Expr::name(parameter.name));
  }
  for (const auto& [name, choices] : spec.cases) {
    if (!is_declared(code, name)) recipe.macros->emplace(name, expr({name}));
  }
  for (const auto& [name, text] : spec.defines) recipe.macros->emplace(name, expr(text));
  recipe.constraints = map_to_vector(spec.constraints, expr);
  recipe.options = option_pieces(scope);
  for (const auto* calls : {&spec.before, &spec.kernels, &spec.after}) {
    for (const CallSpec& call : *calls) recipe.launches.push_back(launch_of(call, scope));
  }
  return recipe;
}

}  // namespace

Recipe::Launch launch_of(const CallSpec& call, const Scope& scope) {
  const auto expr = [&](const Text& text, const Expr& usual) {
    return text.empty() ? usual : scope.items(text).at(0);
  };
  Recipe::Launch launch{
      label_of(scope.spec(), call), scope.pieces(call.name),
      sides_of(call.block, scope),  sides_of(call.grid.empty() ? call.threads : call.grid, scope),
      expr(call.shared, 0),         select(expr(call.when, 1), expr(call.repeat, 1), 0)};
  for (size_t axis = 0; call.grid.empty() && axis < 3; ++axis)
    launch.grid.at(axis) = Expr::apply(
        Op::ceil, {Expr::apply(Op::divide, {launch.grid.at(axis), launch.block.at(axis)})});
  return launch;
}

Recipe recipe_of(const Code& code, const Scope& scope, const Sizes& sizes) {
  try {
    return recipe_in(code, scope.with_open_sizes());
  } catch (const InputError&) {
    Recipe recipe = recipe_in(code, scope);
    for (const auto& [name, size] : sizes) recipe.constraints.push_back(eq(Expr::name(name), size));
    return recipe;
  }
}

}  // namespace warptune::kernels::user
