#include "codegen/polyhedral/polynomial.hpp"

#include <algorithm>
#include <cmath>

#include "core/expr.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr size_t most_terms = 64;

int64_t checked(Op op, int64_t a, int64_t b) { return std::get<int64_t>(apply_binary(op, a, b)); }

}  // namespace

Polynomial constant_polynomial(int64_t value) {
  return value == 0 ? Polynomial{} : Polynomial{{{}, value}};
}

Polynomial add(Polynomial a, const Polynomial& b, int64_t factor) {
  for (const auto& [monomial, coefficient] : b) {
    int64_t& sum = a[monomial];
    sum = checked(Op::add, sum, checked(Op::multiply, factor, coefficient));
    if (sum == 0) a.erase(monomial);
  }
  return a;
}

Polynomial multiply(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [left, x] : a) {
    for (const auto& [right, y] : b) {
      Monomial both;
      std::ranges::merge(left, right, std::back_inserter(both));
      product = add(std::move(product), {{both, x}}, y);
    }
  }
  return product;
}

Polynomial divide(Polynomial& dividend, const Polynomial& divisor) {
  const auto& [leading, unit] = *divisor.begin();
  Polynomial quotient;
  // Subtracting a multiple changes only this term and later ones.
  for (auto term = dividend.begin(); term != dividend.end();) {
    const auto [monomial, coefficient] = *term;
    const int64_t times =
        std::llround(static_cast<double>(coefficient) / static_cast<double>(unit));
    if (times != 0 && std::ranges::includes(monomial, leading)) {
      Monomial rest;
      std::ranges::set_difference(monomial, leading, std::back_inserter(rest));
      quotient = add(std::move(quotient), {{rest, times}});
      dividend = add(std::move(dividend), multiply({{rest, times}}, divisor), -1);
    }
    term = dividend.upper_bound(monomial);
  }
  return quotient;
}

Polynomial Atoms::polynomial(const Node& node) {
  const Scalar type = node.type.scalar;
  if (node.kind == Kind::integer) return constant_polynomial(node.value);
  const bool widens = node.kind == Kind::cast && node.children[0].type.is_integer() &&
                      size_of(type) >= std::max<int64_t>(4, size_of(node.children[0].type.scalar));
  if (widens) return polynomial(node.children[0]);
  if (node.kind == Kind::unary && node.text == "-")
    return add({}, polynomial(node.children[0]), -1);
  if (node.kind == Kind::binary && (node.text == "+" || node.text == "-" || node.text == "*")) {
    saw_unsigned_ = saw_unsigned_ || type == Scalar::u32;
    const Polynomial a = polynomial(node.children[0]);
    const Polynomial b = polynomial(node.children[1]);
    Polynomial result = node.text == "*" ? multiply(a, b) : add(a, b, node.text == "+" ? 1 : -1);
    if (result.size() <= most_terms) return result;
  }
  wide_ = wide_ || type > Scalar::i32;
  const auto found =
      std::ranges::find_if(atoms_, [&](const Node& atom) { return same_tree(atom, node); });
  const auto number = static_cast<size_t>(found - atoms_.begin());
  if (found == atoms_.end()) atoms_.push_back(node);
  return {{{number}, 1}};
}

Node Atoms::expression(const Polynomial& polynomial) const {
  const bool large = std::ranges::any_of(
      polynomial, [](const auto& term) { return std::abs(term.second) > INT32_MAX; });
  const Scalar type = wide_ || large ? Scalar::i64 : Scalar::i32;
  std::optional<Node> sum;
  for (const auto& [monomial, coefficient] : polynomial) {
    const int64_t factor = sum ? std::abs(coefficient) : coefficient;
    std::optional<Node> term;
    if (factor != 1 || monomial.empty()) term = make_integer(factor, type);
    for (const size_t number : monomial) {
      const Node atom = make_cast(atoms_[number], type);
      term = term ? make_binary("*", *term, atom, type) : atom;
    }
    sum = sum ? make_binary(coefficient < 0 ? "-" : "+", *sum, term.value(), type) : term;
  }
  return sum.value_or(make_integer(0));
}

}  // namespace warptune::codegen::polyhedral
