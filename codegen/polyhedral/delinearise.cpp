// Recovers the dimensions of flat arrays. The factors of the loop counters suggest strides; a
// guess is kept if every inner subscript then stays within its extent.

#include <algorithm>
#include <numeric>

#include "codegen/polyhedral/model.hpp"
#include "codegen/polyhedral/polynomial.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

/// Below this a constant factor is taken for a stride within a row.
constexpr int64_t least_constant_stride = 8;

using Strides = std::vector<Polynomial>;

int64_t content(const Polynomial& polynomial) {
  int64_t divisor = 0;
  for (const auto& term : polynomial) divisor = std::gcd(divisor, term.second);
  return divisor;
}

bool is_constant(const Polynomial& polynomial) { return polynomial.begin()->first.empty(); }

/// One stride for all factors that are multiples of each other, the longest first. Each constant
/// stands for itself, and only if `constants`.
Strides distinct_strides(const std::vector<Polynomial>& factors, bool constants, bool primitive) {
  std::map<Polynomial, int64_t> multiples;
  for (Polynomial factor : factors) {
    const int64_t size = is_constant(factor) ? 1 : content(factor);
    const int64_t sign = factor.begin()->second < 0 ? -1 : 1;
    for (auto& term : factor) term.second /= sign * size;
    if (is_constant(factor) && (!constants || content(factor) < least_constant_stride)) continue;
    multiples[factor] = primitive ? 1 : std::gcd(multiples[factor], size);
  }
  Strides strides = map_to_vector(
      multiples, [](const auto& entry) { return add({}, entry.first, entry.second); });
  std::ranges::sort(strides, std::greater(), [](const Polynomial& stride) {
    return std::pair(stride.begin()->first.size(), stride.begin()->second);
  });
  // A diagonal, as in A[i * 101], has a factor that is no stride.
  for (size_t i = strides.size(); i-- > 1;) {
    Polynomial rest = strides[i - 1];
    divide(rest, strides[i]);
    if (!rest.empty()) strides.erase(strides.begin() + static_cast<ptrdiff_t>(i) - 1);
  }
  return strides;
}

class Delineariser {
 public:
  Delineariser(Model& model, const std::vector<Reference*>& references)
      : model_(model), affine_(model.affine), references_(references) {
    for (const Reference* reference : references)
      indices_.push_back(atoms_.polynomial(reference->access->children[0]));
  }

  std::vector<Node> run() {
    std::vector<Polynomial> factors;
    for (const Reference* reference : references_) {
      if (!collect_factors(reference->access->children[0], constant_polynomial(1), factors))
        return {};
    }
    // In A[i * (n + 1)] beside A[i * n + j], the first is a diagonal.
    const auto leading = map_to_vector(
        factors, [](const Polynomial& factor) { return Polynomial{*factor.begin()}; });
    symbolic_ = !std::ranges::all_of(factors, is_constant);
    std::vector<Strides> tried = {{}};
    for (const Strides& strides :
         {distinct_strides(factors, true, false), distinct_strides(factors, false, false),
          distinct_strides(leading, false, false), distinct_strides(leading, false, true)}) {
      if (std::ranges::count(tried, strides) > 0) continue;
      tried.push_back(strides);
      if (std::vector<Node> extents = attempt(strides); !extents.empty()) return extents;
    }
    return {};
  }

 private:
  /// What each varying part of `index` is multiplied by, as the source has it. Returns false if the
  /// index is no sum of such products.
  bool collect_factors(const Node& index, const Polynomial& factor,
                       std::vector<Polynomial>& factors) {
    if (factor.empty() || affine_.is_invariant(index)) return true;
    const std::vector<Node>& parts = index.children;
    if (index.kind == Kind::binary && index.text == "*") {
      const size_t fixed = affine_.is_invariant(parts[0]) ? 0 : 1;
      return affine_.is_invariant(parts[fixed]) &&
             collect_factors(parts[1 - fixed], multiply(factor, atoms_.polynomial(parts[fixed])),
                             factors);
    }
    const bool is_sum = (index.kind == Kind::binary || index.kind == Kind::unary) &&
                        (index.text == "+" || index.text == "-");
    if (is_sum || (index.kind == Kind::cast && parts[0].type.is_integer())) {
      return std::ranges::all_of(
          parts, [&](const Node& part) { return collect_factors(part, factor, factors); });
    }
    factors.push_back(factor);
    // Rewriting could drop or repeat an effect, or move a reference that is yet to be done.
    return !has_effects(index) && !variables_in(index).contains(references_[0]->access->value);
  }

  /// Where `subscript` is not within `extent`; everywhere if that cannot be told.
  isl::set overflow(const Polynomial& subscript, const isl::pw_aff& extent,
                    const isl::set& domain) {
    const isl::map values =
        subscript_values(affine_, atoms_.expression(subscript), domain).relation;
    const isl::map below =
        isl::manage(isl_map_lex_le_first(values.space().range().map_from_set().release(), 1));
    const isl::set negative =
        dimension_on(values.range(), 0).lt_set(constant_on(values.range(), 0));
    return values.intersect_range(negative).domain().unite(
        values.intersect(to_map(extent).apply_range(below)).domain());
  }

  /// Splits one index. In `(i + 1) * n - 1`, one row must be borrowed for the last subscript.
  bool split(Polynomial index, const Strides& strides, const std::vector<Polynomial>& extents,
             const isl::set& domain, std::vector<Polynomial>& subscripts, isl::set& trouble) {
    for (const Polynomial& stride : strides) subscripts.push_back(divide(index, stride));
    subscripts.push_back(index);
    for (size_t d = extents.size(); d-- > 0;) {
      const std::optional<isl::pw_aff> extent =
          affine_.value_in(atoms_.expression(extents[d]), domain);
      if (!extent) return false;
      std::optional<std::pair<int64_t, isl::set>> chosen;
      for (const int64_t borrowed : {0, 1, -1}) {
        const isl::set bad =
            overflow(add(subscripts[d + 1], extents[d], borrowed), *extent, domain);
        const bool always = bad.is_empty();
        const bool tolerable = symbolic_ && !is_constant(extents[d]) && !chosen;
        if (always || (tolerable && affine_.can_exclude(trouble.unite(bad))))
          chosen = {borrowed, bad};
        if (always) break;
      }
      if (!chosen) return false;
      subscripts[d + 1] = add(subscripts[d + 1], extents[d], chosen->first);
      subscripts[d] = add(subscripts[d], constant_polynomial(chosen->first), -1);
      trouble = trouble.unite(chosen->second);
    }
    return true;
  }

  std::vector<Node> attempt(const Strides& strides) {
    std::vector<Polynomial> extents;
    for (size_t i = 0; i < strides.size(); ++i) {
      Polynomial stride = strides[i];
      extents.push_back(i + 1 < strides.size() ? divide(stride, strides[i + 1]) : stride);
    }
    isl::set trouble = isl::set::empty(affine_.all_points().space());
    std::vector<std::vector<Polynomial>> subscripts(references_.size());
    for (size_t r = 0; r < references_.size(); ++r) {
      if (!split(indices_[r], strides, extents, references_[r]->domain, subscripts[r], trouble))
        return {};
    }
    const auto expression = [&](const Polynomial& polynomial) {
      return atoms_.expression(polynomial);
    };
    const std::string& name = model_.nest.variable(references_[0]->access->value).name;
    affine_.exclude(trouble, fmt::format("each row of '{}' fits within its stride", name));
    if (atoms_.saw_unsigned()) model_.indexed_in_32_bits.insert(references_[0]->access->value);
    for (size_t r = 0; r < references_.size(); ++r) {
      references_[r]->access->children = map_to_vector(subscripts[r], expression);
    }
    return map_to_vector(extents, expression);
  }

  Model& model_;
  Affine& affine_;
  const std::vector<Reference*>& references_;
  Atoms atoms_;
  std::vector<Polynomial> indices_;
  bool symbolic_ = false;
};

}  // namespace

std::vector<Node> delinearise(Model& model, const std::vector<Reference*>& references) {
  return Delineariser(model, references).run();
}

}  // namespace warptune::codegen::polyhedral
