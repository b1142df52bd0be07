#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "core/value.hpp"

namespace warptune {

/// `divide`, `floor_divide` and `modulo` have Python's meaning; `quotient` and `remainder` have
/// C's.
enum class Op : unsigned char {
  literal,
  name,
  negate,
  logical_not,
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  quotient,
  remainder,
  shift_left,
  shift_right,
  bit_and,
  bit_xor,
  bit_or,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
  select,
  min,
  max,
  power,
  abs,
  to_integer,
  to_real,
  ceil,
  floor,
  round,
  sqrt,
  log2,
  exp,
  sin,
  cos,
  /// An error, with its message as the operand. It is raised only if it is evaluated.
  fail,
};

/// An immutable expression over named values: a constraint, a buffer length or a loop bound.
/// Its text form is a subset of Python.
class Expr {
 public:
  static constexpr size_t max_text = 1 << 20;
  static constexpr int max_depth = 500;

  Expr();
  template <std::integral Integer>
  Expr(Integer value) : Expr(literal(static_cast<int64_t>(value))) {}

  static Expr literal(Value value);
  static Expr name(std::string name);
  /// Applies `op`, folding integer constants and neutral operands.
  static Expr apply(Op op, std::vector<Expr> operands);
  static Expr parse(std::string_view text);

  Op op() const;
  /// The value of a literal, or the text of a name.
  const Value& value() const;
  const std::vector<Expr>& operands() const;
  std::optional<int64_t> constant() const;

  /// The number of operators and operands, with shared parts counted at each use.
  double size() const;
  std::string text() const;
  std::set<std::string> names() const;
  Expr substitute(const std::map<std::string, Expr>& replacements) const;
  int64_t evaluate(const Sizes& sizes) const;
  Value value_at(const Config& values) const;
  bool operator==(const Expr& other) const;

 private:
  struct Node;
  explicit Expr(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
  std::shared_ptr<const Node> node_;
};

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);  ///< Truncates, as in C.
Expr operator%(const Expr& a, const Expr& b);  ///< Truncates, as in C.
Expr operator<<(const Expr& a, const Expr& b);
Expr lt(const Expr& a, const Expr& b);
Expr le(const Expr& a, const Expr& b);
Expr eq(const Expr& a, const Expr& b);
Expr both(const Expr& a, const Expr& b);
Expr either(const Expr& a, const Expr& b);
Expr min(const Expr& a, const Expr& b);
Expr max(const Expr& a, const Expr& b);
Expr select(const Expr& condition, const Expr& then, const Expr& otherwise);
/// For `a` of at least zero and positive `b`.
Expr ceil_div(const Expr& a, const Expr& b);

/// An expression whose names are resolved to positions, for repeated evaluation.
class BoundExpr {
 public:
  /// Throws InputError if `expr` uses a name that is not in `names`.
  BoundExpr(const Expr& expr, const std::vector<std::string>& names);
  Value value(const std::vector<Value>& slots) const;
  int64_t integer(const std::vector<Value>& slots) const;
  bool holds(const std::vector<Value>& slots) const;

 private:
  Op op_;
  Value literal_;
  size_t slot_ = 0;
  std::vector<BoundExpr> operands_;
};

/// The value of an operator that evaluates both its operands. Overflow and division by zero throw.
Value apply_binary(Op op, const Value& a, const Value& b);

/// Python's truth: whether `value` is neither zero nor empty.
bool truth(const Value& value);

/// Throws InputError for a string.
double real_of(const Value& value);

}  // namespace warptune
