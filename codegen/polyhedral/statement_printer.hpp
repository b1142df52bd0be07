#pragma once

#include <functional>

#include "codegen/c_expr.hpp"
#include "codegen/dialect.hpp"
#include "codegen/polyhedral/nest.hpp"
#include "codegen/writer.hpp"

namespace warptune::codegen::polyhedral {

/// The name of a scalar or struct type in generated code.
std::string type_name(const Type& type, const Dialect& dialect);

/// Definitions of the structs, with the layout that the host gives them.
std::string print_records(const Scop& scop, const Dialect& dialect);

/// Prints the user's statements, with C's meaning in every dialect.
class StatementPrinter {
 public:
  /// Gives the text of an access, or nothing where the variable's own name and subscripts will do.
  using Locate =
      std::function<std::optional<CText>(const Node& access, const std::vector<CText>& subscripts)>;

  StatementPrinter(const Nest& nest, const Dialect& dialect, bool strict, Locate locate)
      : nest_(nest), dialect_(dialect), strict_(strict), locate_(std::move(locate)) {}

  void print(const Node& statement, Writer& out);
  /// A block without its braces.
  void print_body(const Node& statement, Writer& out);
  /// Throws InputError for what the dialect cannot express.
  CText expression(const Node& node) const;
  CText subscript(const Node& node) const;
  /// An index as the initial value of an iterator of `type`.
  CText iterator_value(const Expr& value, Scalar type) const;
  /// These accesses already give the value of the product that each stands in.
  void take_as_scaled(const std::vector<const Node*>& accesses) {
    scaled_.insert(accesses.begin(), accesses.end());
  }
  /// From now on, hides what may be a negation: see negations.hpp.
  void hide_negations() { hides_negations_ = true; }

 private:
  CText operation(const Node& node) const;
  CText hidden(const CText& value) const;
  CText access(const Node& node) const;
  CText literal(const Node& node) const;
  CText test(const Node& node) const;
  CText arithmetic(const CText& a, const std::string& op, const CText& b, Scalar type) const;
  CText binary(const Node& node) const;
  CText assignment(const Node& node) const;
  CText call(const Node& node) const;
  CText operand(const Node& node, const Node& other) const;
  CText converted(const CText& text, Scalar type) const;
  CText condition(const Node& node) const;
  std::optional<CText> unfused_product(const CText& a, const CText& b, Scalar type) const;
  void print_loop_body(const Node& body, Writer& out);
  void print_label(const Node& label, Writer& out);
  void print_for(const Node& loop, Writer& out);
  void declare(int64_t variable, Writer& out) const;

  const Nest& nest_;
  const Dialect& dialect_;
  bool strict_;
  Locate locate_;
  std::set<const Node*> scaled_;
  /// `subscript` suspends it where nothing is compared.
  mutable bool hides_negations_ = false;
  /// GLSL converts nothing by itself, and keeps truth values apart from numbers.
  bool explicit_ = dialect_.language() == Language::glsl;
  /// A jump to a label sets a flag, since GLSL has no goto. For each open label, how many loops
  /// and switches were open when it began.
  std::map<int64_t, int> labels_;
  int breakable_ = 0;
};

}  // namespace warptune::codegen::polyhedral
