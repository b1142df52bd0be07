// Decides when 32 bits are enough. Let M bound the sizes. Each index that a kernel computes is then
// at most some weight times M, and the greatest weight says how large M may be.

#include <algorithm>
#include <cmath>

#include "codegen/polyhedral/model.hpp"
#include "codegen/polyhedral/names.hpp"

namespace warptune::codegen::polyhedral {
namespace {

/// M is taken to be at least this, so that constants and tile sizes weigh little.
constexpr double least_bound = 1 << 20;
/// A tile loop steps past its end by up to its own length, which leaves one more bit to spare.
constexpr double largest_index = 1 << 29;

class Scale {
 public:
  double heaviest() const { return heaviest_; }

  double weigh(const Expr& expr) {
    std::vector<double> parts;
    for (const Expr& operand : expr.operands()) parts.push_back(weigh(operand));
    double weight = parts.empty() ? 1 : std::ranges::max(parts);
    if (const auto constant = expr.constant()) {
      weight = std::abs(static_cast<double>(*constant)) / least_bound;
    } else if (expr.op() == Op::name && names_.contains(expr.text())) {
      weight = names_.at(expr.text());
    } else if (expr.op() == Op::add || expr.op() == Op::subtract) {
      weight = parts[0] + parts[1];
    } else if ((expr.op() == Op::quotient || expr.op() == Op::floor_divide) &&
               expr.operands()[1].constant() > 0) {
      weight = (parts[0] / parts[1] + 1) / least_bound;
    } else if (expr.op() == Op::multiply) {
      weight = parts[0] * parts[1] * least_bound;  // isl multiplies only by constants.
    }
    heaviest_ = std::max(heaviest_, weight);
    return weight;
  }

  void weigh(const Code& code, const std::function<void(const Code&)>& at_leaf) {
    if (code.kind == Code::Kind::loop) {
      names_[code.variable] = 0;
      names_[code.variable] = std::max(weigh(code.first), weigh(code.condition)) + weigh(code.step);
    } else {
      weigh(code.condition);
    }
    for (const Expr& value : code.values) weigh(value);
    for (const Code& child : code.children) weigh(child, at_leaf);
    if (code.kind == Code::Kind::leaf) at_leaf(code);
  }

  void weigh(const KernelPlan& kernel, const std::vector<Expr>& host) {
    const std::map<std::string, double> outside = names_;
    std::vector<double> weights;
    weights.reserve(host.size());
    for (const Expr& value : host) weights.push_back(weigh(value));
    for (size_t d = 0; d < host.size(); ++d) names_[host_name(d)] = weights[d];
    for (size_t d = 0; d < kernel.dimensions.size(); ++d) {
      const double weight =
          std::max(weigh(kernel.dimensions[d].lower), weigh(kernel.dimensions[d].upper));
      for (const auto name : {point_name, first_name, last_name}) names_[name(d)] = weight;
    }
    weigh(kernel.occupied);
    for (const Code* body : {&kernel.body, &kernel.team_body}) weigh(*body, [](const Code&) {});
    const auto weigh_copies = [&](const Group& group) {
      weigh(group.copy_in);
      weigh(group.copy_out);
    };
    for (const PrivateGroup& group : kernel.private_groups) {
      for (const Expr& subscript : group.subscripts) weigh(subscript);
      weigh_copies(group);
    }
    for (const SharedGroup& group : kernel.shared_groups) {
      for (size_t d = 0; d < group.sides.size(); ++d)
        names_[subscript_name(d)] = weigh(group.sides[d].corner) + 1;
      weigh_copies(group);
    }
    names_ = outside;
  }

 private:
  std::map<std::string, double> names_;
  double heaviest_ = 1;
};

}  // namespace

Expr narrow_condition(const Nest& nest) {
  Scale scale;
  scale.weigh(nest.host,
              [&](const Code& launch) { scale.weigh(nest.kernels[launch.target], launch.values); });
  if (scale.heaviest() * least_bound > largest_index) return 0;
  const auto bound = static_cast<int64_t>(largest_index / scale.heaviest());
  Expr narrow = 1;
  const auto limit = [&](const Expr& size) {
    narrow = both(narrow, both(le(-bound, size), le(size, bound)));
  };
  for (const std::string& size : nest.size_names()) limit(Expr::name(size));
  for (const auto& entry : nest.derived) limit(entry.second);
  std::vector<Expr> seen;
  for (const Array& array : nest.arrays) {
    if (!array.in_memory || std::ranges::count(seen, array.elements()) > 0) continue;
    seen.push_back(array.elements());
    narrow = both(narrow, le(array.elements(), INT32_MAX));
  }
  return narrow;
}

}  // namespace warptune::codegen::polyhedral
