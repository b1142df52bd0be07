// Where each parameter affects one kernel, one trial times a new config of every kernel that runs,
// and the best of each are then put together.
//
// The parameters that belong to no kernel, such as a schedule, decide which kernels run. Their
// values together are an arrangement. Each value is tried once, and the arrangements then share the
// trials by how fast they are.

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "core/text.hpp"
#include "tuner/search/methods.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t trials_between_assemblies = 8;
/// An arrangement that takes twice as long as the best gets an eighth as many trials.
constexpr double preference = 3;
/// How much longer one that has never passed is taken to need.
constexpr double handicap = 2;

/// The parameters of one kernel, or those of none.
class Subspace {
 public:
  Subspace(const Space& whole, const std::string& kernel) : space_(own_definition(whole, kernel)) {}

  const Space& space() const { return space_; }
  Point of(const Point& whole) const {
    return map_to_vector(members_, [&](size_t i) { return whole[i]; });
  }
  void set(const Point& own, Point& whole) const {
    for (size_t i = 0; i < members_.size(); ++i) whole[members_[i]] = own[i];
  }

 private:
  /// The other parameters have one value each, so that constraints can name them.
  SpaceDefinition own_definition(const Space& whole, const std::string& kernel) {
    Config others = whole.default_config();
    const std::vector<Parameter>& parameters = whole.definition().parameters;
    SpaceDefinition own;
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].kernel != kernel) continue;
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

  std::vector<size_t> members_;
  Space space_;
};

/// What the trials have shown of one arrangement.
struct Arrangement {
  size_t trials = 0;
  /// Its least time after each trial that passed.
  std::vector<double> progress;
  /// Its time with the best config of each kernel.
  double promise = HUGE_VAL;
  /// The kernels that its trials tell something about.
  std::set<std::string> running;
  /// It runs kernels within others, where they cannot be timed.
  bool hides = false;
};

using Survey = std::map<Point, Arrangement>;

Survey survey_of(const std::vector<Observation>& observations, const Subspace& arranging,
                 const std::set<std::string>& kernels) {
  std::map<std::string, double> least;
  for (const Observation& observation : observations) {
    if (!observation.passed()) continue;
    for (const auto& [kernel, ms] : observation.kernel_ms)
      least[kernel] = least.contains(kernel) ? std::min(least[kernel], ms) : ms;
  }
  Survey survey;
  for (const Observation& observation : observations) {
    Arrangement& arrangement = survey[arranging.of(observation.point)];
    ++arrangement.trials;
    if (!observation.passed()) continue;
    std::vector<double>& progress = arrangement.progress;
    progress.push_back(std::min(observation.cost, progress.empty() ? HUGE_VAL : progress.back()));
    // Some timers tell no kernels apart.
    if (observation.kernel_ms.empty()) arrangement.running = kernels;
    double saved = 0;
    double kept = 0;
    for (const auto& [kernel, ms] : observation.kernel_ms) {
      const bool own = kernels.contains(kernel);
      arrangement.hides = arrangement.hides || !own;
      if (own) arrangement.running.insert(kernel);
      kept += own ? least[kernel] : ms;
      saved += own ? ms - least[kernel] : 0;
    }
    arrangement.promise = std::min(arrangement.promise, std::max(kept, observation.cost - saved));
  }
  std::set<std::string> unseen = kernels;
  std::erase_if(unseen, [&](const std::string& kernel) { return least.contains(kernel); });
  for (auto& [point, arrangement] : survey) {
    if (arrangement.progress.empty()) arrangement.running = unseen;
  }
  return survey;
}

/// One kernel's parameters, and a search of their space.
class Part {
 public:
  Part(const Space& whole, std::string kernel, const Subspace& arranging,
       const std::set<std::string>& kernels, StrategyOptions options)
      : kernel_(std::move(kernel)), own_(whole, kernel_), arranging_(arranging) {
    for (Precedent& precedent : options.precedents)
      precedent = view(precedent, survey_of(precedent, arranging, kernels)).all();
    options.by_kernel = false;
    options.code_of = nullptr;
    search_ = make_strategy(own_.space(), options);
  }

  const std::string& kernel() const { return kernel_; }

  /// Sets its own parameters in `point` to a new config if `explore`, and else to its best.
  void choose(const History& history, const Survey& survey, bool explore, Point& point) {
    const History own = view(history.all(), survey);
    std::optional<Point> chosen = explore ? search_->propose(own) : std::nullopt;
    if (const auto best = own.leaders(1); !chosen && !best.empty()) chosen = best[0]->point;
    if (chosen) own_.set(*chosen, point);
  }

 private:
  /// A failure is laid on every running part that has never passed. Of repeated times the least
  /// counts.
  History view(const std::vector<Observation>& observations, const Survey& survey) const {
    History own;
    std::unordered_map<uint64_t, size_t> positions;
    for (const Observation& observation : observations) {
      if (!survey.at(arranging_.of(observation.point)).running.contains(kernel_)) continue;
      const auto time = observation.kernel_ms.find(kernel_);
      Observation part{own_.of(observation.point), observation.pending,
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
  Subspace own_;
  const Subspace& arranging_;
  std::unique_ptr<Strategy> search_;
};

class KernelSearches : public Strategy {
 public:
  KernelSearches(const Space& space, const std::set<std::string>& kernels, StrategyOptions options)
      : usual_(space.point_of(space.default_config()).value()),
        kernels_(kernels),
        arranging_(space, "") {
    for (const std::string& kernel : kernels) {
      parts_.emplace_back(space, kernel, arranging_, kernels, options);
      ++options.seed;
    }
  }

  std::optional<Point> propose(const History& history) override {
    if (history.size() == 0) return usual_;
    const Survey survey = survey_of(history.all(), arranging_, kernels_);
    const size_t turn = (history.size() + 1) % trials_between_assemblies;
    if (auto untried = try_neighbour(history, survey, turn == 1)) return untried;
    if (auto best = turn == 0 ? conclude(history) : std::nullopt) return best;
    for (const Point& arrangement : in_turn(survey)) {
      if (auto point = assemble(history, survey, arrangement, true)) return point;
    }
    return std::nullopt;
  }

  bool concludes() const override { return true; }
  std::optional<Point> conclude(const History& history) override {
    const Survey survey = survey_of(history.all(), arranging_, kernels_);
    return survey.empty() ? std::nullopt : assemble(history, survey, leader(survey), false);
  }

 private:
  static const Point& leader(const Survey& survey) {
    return std::ranges::min_element(survey, {}, [](const auto& e) { return e.second.promise; })
        ->first;
  }

  /// An untried arrangement that differs from the best in one parameter. Unless `any` will do, the
  /// value is one that the parameter has never had.
  std::optional<Point> try_neighbour(const History& history, Survey survey, bool any) {
    const Point best = leader(survey);
    for (const Point& other : arranging_.space().neighbours(best, Space::max_parameters)) {
      const auto changed = std::ranges::mismatch(best, other).in1 - best.begin();
      const auto has_value = [&](const auto& e) { return e.first[changed] == other[changed]; };
      if (any ? survey.contains(other) : std::ranges::any_of(survey, has_value)) continue;
      // Nothing is known of its kernels, so all take their best.
      survey[other].hides = true;
      return assemble(history, survey, other, false);
    }
    return std::nullopt;
  }

  /// The arrangements, starting with the one that is furthest behind its share of the trials. Each
  /// is held against what the best one had reached after as many trials.
  static std::vector<Point> in_turn(const Survey& survey) {
    const std::vector<double>& standard = survey.at(leader(survey)).progress;
    std::vector<Point> order = map_to_vector(survey, [](const auto& e) { return e.first; });
    std::ranges::stable_sort(order, {}, [&](const Point& point) {
      const std::vector<double>& progress = survey.at(point).progress;
      const double ratio =
          progress.empty()
              ? handicap
              : progress.back() / standard[std::min(progress.size(), standard.size()) - 1];
      return static_cast<double>(survey.at(point).trials) *
             std::pow(std::max(ratio, 1.0), preference);
    });
    return order;
  }

  /// Kernels that do not run keep their defaults, so that no program is tried twice.
  std::optional<Point> assemble(const History& history, const Survey& survey, const Point& chosen,
                                bool explore) {
    const Arrangement& arrangement = survey.at(chosen);
    Point point = usual_;
    arranging_.set(chosen, point);
    // After a failure one part stays at its best, so that the part to blame shows in time.
    const auto last = std::find_if_not(history.all().rbegin(), history.all().rend(),
                                       std::mem_fn(&Observation::pending));
    const bool failed = last != history.all().rend() && !last->passed();
    for (size_t i = 0; i < parts_.size(); ++i) {
      const bool runs = arrangement.running.contains(parts_[i].kernel());
      if (!runs && !arrangement.hides) continue;
      parts_[i].choose(history, survey,
                       runs && explore && (!failed || (history.size() + i) % 2 == 0), point);
    }
    return history.contains(point) ? std::nullopt : std::optional(point);
  }

  Point usual_;
  std::set<std::string> kernels_;
  Subspace arranging_;
  std::deque<Part> parts_;
};

}  // namespace

std::unique_ptr<Strategy> kernel_searches(const Space& space, const StrategyOptions& options) {
  const std::vector<Parameter>& parameters = space.definition().parameters;
  std::set<std::string> kernels;
  for (const std::vector<size_t>& linked : space.linked()) {
    for (const size_t i : linked) {
      if (parameters[i].kernel != parameters[linked[0]].kernel) return nullptr;
      if (!parameters[i].kernel.empty()) kernels.insert(parameters[i].kernel);
    }
  }
  return kernels.size() < 2 ? nullptr : std::make_unique<KernelSearches>(space, kernels, options);
}

}  // namespace warptune::tuner
