#pragma once

// Updates such as `x += e` or `x = max(x, e)`, whose order matters to nothing but rounding.

#include "codegen/polyhedral/tree.hpp"

namespace warptune::codegen::polyhedral {

enum class Combiner : unsigned char { sum, product, least, greatest, bit_and, bit_or, bit_xor };

struct Update {
  Combiner combiner = Combiner::sum;
  /// The accesses that stand for the accumulator. The first is the one that is written.
  std::vector<const Node*> accesses;
  size_t statement = 0;

  const Node& place() const { return *accesses.front(); }
  /// Another order can give another result: by rounding, or among NaNs and signed zeros.
  bool rounds() const { return is_real(place().type.scalar); }
  bool has(const Node* access) const;
};

/// The updates within a statement. Other uses of their accumulators are not looked for.
std::vector<Update> updates_in(const Node& code, size_t statement);

/// The value that a partial result starts from.
Node identity_of(const Update& update);

/// An expression that combines two results. It may name each twice.
Node combined(const Update& update, const Node& a, const Node& b);

}  // namespace warptune::codegen::polyhedral
