#pragma once

#include <string>

#include "core/expr.hpp"

namespace warptune::codegen {

/// How tightly C's operators bind.
enum Precedence : unsigned char {
  comma_level,
  assignment_level,
  conditional_level,
  or_level,
  and_level,
  bit_or_level,
  bit_xor_level,
  bit_and_level,
  equality_level,
  relation_level,
  shift_level,
  sum_level,
  product_level,
  prefix_level,
  postfix_level,
};

/// A C expression, which knows when it needs parentheses.
struct CText {
  std::string text;
  Precedence level = postfix_level;

  /// The text for a place that needs at least `context`.
  std::string at(Precedence context) const;
};

/// `a op b` for any binary operator of C but assignment.
CText c_binary(const CText& a, std::string_view op, const CText& b);
CText c_prefix(std::string_view op, const CText& operand);
CText c_select(const CText& condition, const CText& then, const CText& otherwise);

/// Calls the functions of `index_functions`.
CText to_c(const Expr& expr);
inline std::string c_text(const Expr& expr) { return to_c(expr).text; }

/// Definitions of the functions that `to_c` calls. Each starts with `head`, which ends in the
/// result type, and takes operands of the types `first` and `second`.
/// If `hidden`, a minimum or maximum has a dialect's `wt_zero()` added, so that none nests in
/// another.
std::string index_functions(std::string_view head, std::string_view first, std::string_view second,
                            bool hidden);

/// `index_functions` for host code, on 64-bit integers.
std::string host_index_functions();

}  // namespace warptune::codegen
