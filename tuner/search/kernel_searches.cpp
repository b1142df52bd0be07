// Where each parameter affects one kernel, one trial times a new config of every kernel, and the
// best of each are then put together.

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "core/text.hpp"
#include "tuner/search/methods.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t trials_between_assemblies = 8;

/// One kernel's parameters, and a search of their space.
class Part {
 public:
  Part(const Space& whole, std::string kernel, StrategyOptions options)
      : kernel_(std::move(kernel)), space_(own_definition(whole)) {
    for (Precedent& precedent : options.precedents) precedent = view(precedent).all();
    options.by_kernel = false;
    search_ = make_strategy(space_, options);
  }

  /// Sets its own parameters in `point` to a new config if `explore`, and else to its best.
  void choose(const History& history, bool explore, Point& point) {
    const History own = view(history.all());
    std::optional<Point> chosen = explore ? search_->propose(own) : std::nullopt;
    if (const auto best = own.leaders(1); !chosen && !best.empty()) chosen = best[0]->point;
    for (size_t i = 0; chosen && i < members_.size(); ++i) point[members_[i]] = (*chosen)[i];
  }

 private:
  /// The other parameters have one value each, so that constraints can name them.
  SpaceDefinition own_definition(const Space& whole) {
    Config others = whole.default_config();
    const std::vector<Parameter>& parameters = whole.definition().parameters;
    SpaceDefinition own;
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].kernel != kernel_) continue;
      members_.push_back(i);
      own.parameters.push_back(parameters[i]);
      others.erase(parameters[i].name);
    }
    std::map<std::string, Expr> constants;
    for (const auto& [name, value] : others) constants[name] = Expr::literal(value);
    for (const Expr& constraint : whole.definition().constraints)
      own.constraints.push_back(constraint.substitute(constants));
    return own;
  }

  /// A failure is laid on every part that has never passed. Of repeated times the least counts.
  History view(const std::vector<Observation>& observations) const {
    History own;
    std::unordered_map<uint64_t, size_t> positions;
    for (const Observation& observation : observations) {
      const auto time = observation.kernel_ms.find(kernel_);
      Observation part{map_to_vector(members_, [&](size_t i) { return observation.point[i]; }),
                       observation.pending,
                       observation.passed() && time != observation.kernel_ms.end()
                           ? time->second
                           : observation.cost};
      const auto [entry, added] = positions.try_emplace(fingerprint(part.point), own.size());
      if (added) {
        own.add(std::move(part));
      } else if (const Observation& known = own.all()[entry->second];
                 part.passed() && (!known.passed() || part.cost < known.cost)) {
        own.settle(entry->second, std::move(part));
      }
    }
    return own;
  }

  std::string kernel_;
  std::vector<size_t> members_;
  Space space_;
  std::unique_ptr<Strategy> search_;
};

class KernelSearches : public Strategy {
 public:
  KernelSearches(const Space& space, const std::set<std::string>& kernels, StrategyOptions options)
      : space_(space) {
    for (const std::string& kernel : kernels) {
      parts_.emplace_back(space, kernel, options);
      ++options.seed;
    }
  }

  std::optional<Point> propose(const History& history) override {
    if (auto best = (history.size() + 1) % trials_between_assemblies == 0 ? conclude(history)
                                                                          : std::nullopt)
      return best;
    return assemble(history, true);
  }

  bool concludes() const override { return true; }
  std::optional<Point> conclude(const History& history) override {
    return assemble(history, false);
  }

 private:
  std::optional<Point> assemble(const History& history, bool explore) {
    Point point = space_.point_of(space_.default_config()).value();
    // After a failure one part stays at its best, so that the part to blame shows in time.
    const auto last = std::find_if_not(history.all().rbegin(), history.all().rend(),
                                       std::mem_fn(&Observation::pending));
    const bool failed = last != history.all().rend() && !last->passed();
    for (size_t i = 0; i < parts_.size(); ++i)
      parts_[i].choose(history, explore && (!failed || (history.size() + i) % 2 == 0), point);
    return history.contains(point) ? std::nullopt : std::optional(point);
  }

  const Space& space_;
  std::deque<Part> parts_;
};

}  // namespace

std::unique_ptr<Strategy> kernel_searches(const Space& space, const StrategyOptions& options) {
  const std::vector<Parameter>& parameters = space.definition().parameters;
  std::set<std::string> kernels;
  for (const std::vector<size_t>& linked : space.linked()) {
    for (const size_t i : linked) {
      if (parameters[i].kernel.empty() || parameters[i].kernel != parameters[linked[0]].kernel)
        return nullptr;
      kernels.insert(parameters[i].kernel);
    }
  }
  return kernels.size() < 2 ? nullptr : std::make_unique<KernelSearches>(space, kernels, options);
}

}  // namespace warptune::tuner
