#pragma once

#include "core/expr.hpp"

namespace warptune {

/// What a piece of Python stands for: an expression, or a list or dictionary of such. Lists are
/// worked out while parsing, so nothing but the expressions is left to evaluate.
struct Term {
  static constexpr size_t max_items = 100'000;
  /// Of one expression, once names and comprehensions are written out.
  static constexpr double max_size = 100'000;

  std::optional<Expr> expr;
  std::vector<Term> items;
  /// A dictionary has one for each item.
  std::vector<Expr> keys;

  /// These throw InputError if the term is of the other kind.
  const Expr& scalar() const;
  const std::vector<Term>& list() const;

  /// Throws InputError if the term is a list, or has a name left in it.
  Value constant() const;
};

Term list_of(const std::vector<Value>& values);

/// What a name stands for. With `all_values`, it stands alone in `min`, `max` or `len`, where a
/// parameter means the list of its values.
using Lookup = std::function<Term(const std::string& name, bool all_values)>;

/// Without a `lookup`, names are left in the result.
Term parse_term(std::string_view text, const Lookup& lookup = {});

/// Applies one of Python's functions, such as `range` or `max`.
Term call_function(const std::string& name, const std::vector<Term>& arguments);

/// `container[key]`.
Term subscript(const Term& container, const Expr& key);

/// An infix operator, of which `+` and `*` also join and repeat lists.
Term apply_infix(Op op, const Term& a, const Term& b);

/// `item in container`.
Expr membership(const Expr& item, const Term& container);

}  // namespace warptune
