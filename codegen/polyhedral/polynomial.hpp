#pragma once

#include <map>

#include "codegen/polyhedral/tree.hpp"

namespace warptune::codegen::polyhedral {

/// A product of atoms: their numbers, sorted.
using Monomial = std::vector<size_t>;

/// Higher degrees first, so that a polynomial starts with its leading term.
struct ByDegree {
  bool operator()(const Monomial& a, const Monomial& b) const {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  }
};

/// Coefficients, none of them zero. Arithmetic that overflows throws InputError.
using Polynomial = std::map<Monomial, int64_t, ByDegree>;

Polynomial constant_polynomial(int64_t value);
/// `a + factor * b`.
Polynomial add(Polynomial a, const Polynomial& b, int64_t factor = 1);
Polynomial multiply(const Polynomial& a, const Polynomial& b);
/// The quotient, with its coefficients rounded to the nearest; `dividend` becomes the remainder.
Polynomial divide(Polynomial& dividend, const Polynomial& divisor);

/// Converts between integer expressions and polynomials. What is no sum or product is an atom.
class Atoms {
 public:
  Polynomial polynomial(const Node& node);
  Node expression(const Polynomial& polynomial) const;
  const Node& atom(size_t number) const { return atoms_[number]; }
  /// Whether any arithmetic was in a type that wraps at 2^32.
  bool saw_unsigned() const { return saw_unsigned_; }

 private:
  std::vector<Node> atoms_;
  bool wide_ = false;
  bool saw_unsigned_ = false;
};

}  // namespace warptune::codegen::polyhedral
