#include "core/objective.hpp"

#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune {

std::optional<double> metric_value(const Expr& formula, Config config, double time_ms,
                                   double energy_j) {
  config[Objective::time_name] = time_ms;
  if (energy_j > 0) config[Objective::energy_name] = energy_j;
  try {
    const double value = real_of(formula.value_at(config));
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Objective::Objective(std::string name, const Metrics& metrics, const Config& example)
    : name_(std::move(name)), formula_(Expr::name(name_ == "energy" ? energy_name : time_name)) {
  if (name_ == "time" || name_ == "energy" || is_pareto()) return;
  if (!metrics.contains(name_)) {
    std::vector<std::string> names = {"time", "energy", "pareto"};
    append(names, keys_of(metrics));
    throw InputError("--objective: '{}' is not one of {}; --metric defines another", name_,
                     join(names));
  }
  formula_ = metrics.at(name_);
  const double quick = metric_value(formula_, example, 1, 1).value_or(0);
  const double slow = metric_value(formula_, example, 2, 2).value_or(0);
  if (quick <= 0 || slow <= 0 || quick == slow)
    throw InputError("--objective: '{}' must be positive, and change when {} and {} both do", name_,
                     time_name, energy_name);
  maximised_ = quick > slow;
}

double Objective::cost(const Config& config, double time_ms, double energy_j) const {
  if (is_time()) return time_ms;
  const double value = metric_value(formula_, config, time_ms, energy_j).value_or(0);
  return value <= 0 ? 0 : maximised_ ? 1 / value : value;
}

}  // namespace warptune
