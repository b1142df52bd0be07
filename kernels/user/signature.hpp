#pragma once

// What the text of a source file tells of its functions. It is not compiled, so whatever the
// preprocessor could change is left unknown; the compiler has the last word.

#include "kernels/user/source.hpp"

namespace warptune::kernels::user {

struct Declaration {
  std::string name;
  /// Without qualifiers and pointers; `typename` for a template's type.
  std::string type;
  bool pointer = false;
  bool read_only = false;
  bool local = false;
  /// As `type`, with any `struct` before it.
  std::string spelled_type;
};

struct Signature {
  /// With its namespaces.
  std::string name;
  bool kernel = false;
  std::vector<Declaration> template_parameters;
  std::vector<Declaration> parameters;
};

class Declarations {
 public:
  explicit Declarations(const std::vector<File>& files);

  const std::vector<Signature>& functions() const { return functions_; }

  /// The function that an expression such as `ns::f<int, 4>` names, if there is just one.
  const Signature* find(const std::string& expression) const;

  /// What a macro, a `typedef` or a `using` stands for, if it is declared just once.
  std::optional<std::string> alias(const std::string& name) const;

 private:
  void scan(const std::vector<std::string>& tokens);
  void add_alias(const std::vector<std::string>& statement);

  std::vector<Signature> functions_;
  std::multimap<std::string, std::string> aliases_;
};

/// The `int` and `4` of `f<int, 4>`.
std::vector<std::string> template_arguments(const std::string& expression);

}  // namespace warptune::kernels::user
