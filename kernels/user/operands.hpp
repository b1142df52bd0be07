#pragma once

#include "kernels/user/element.hpp"
#include "kernels/user/signature.hpp"

namespace warptune::kernels::user {

/// An argument of the file, with what the signatures add to it.
struct Operand {
  const ArgumentSpec* spec;
  Element element;
  bool buffer = false;
  /// Empty where only a run of the reference can tell.
  std::optional<Role> role;
  /// Of a buffer. Unless it is scratch, the greatest that any config asks for.
  std::vector<int64_t> shape;
  bool shape_varies = false;

  const std::string& name() const { return spec->name; }
  int64_t bytes() const;
};

/// What one parameter of a function is given: an argument of the file, or else an expression.
struct Passed {
  const ArgumentSpec* argument = nullptr;
  Text expression;
  /// Null where the signature is not known.
  const Declaration* declared = nullptr;
  /// The declared type, where it is one that we know.
  std::optional<Element> element;
};

/// Matches a call's arguments with the function's parameters, for a `scope` that has a config.
/// Throws InputError where they do not fit.
std::vector<Passed> bind_call(const CallSpec& call, const Declarations& declarations,
                              const Scope& scope);

/// All the file's arguments, in its order.
std::vector<Operand> resolve_operands(const Declarations& declarations, const Scope& scope);

/// How a launch or a call is given `passed`.
Argument argument_for(const Passed& passed, const std::vector<Operand>& operands,
                      const Scope& scope);

}  // namespace warptune::kernels::user
