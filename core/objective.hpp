#pragma once

#include "core/expr.hpp"

namespace warptune {

/// Figures that follow from a trial's parameters, its `time_ms` and its `energy_j`, by name.
using Metrics = std::map<std::string, Expr>;

/// What a search seeks: the least time or energy, or the best of a metric. A metric is better in
/// the direction in which less time and energy move it.
class Objective {
 public:
  static constexpr const char* time_name = "time_ms";
  static constexpr const char* energy_name = "energy_j";

  /// `name` is time, energy, pareto or a metric; `example` is any valid config. Throws InputError.
  explicit Objective(std::string name = "time", const Metrics& metrics = {},
                     const Config& example = {});

  const std::string& name() const { return name_; }
  /// What standings are stored under.
  std::string key() const { return formula_.text(); }
  bool is_time() const { return formula_ == Expr::name(time_name); }
  bool is_pareto() const { return name_ == "pareto"; }
  bool needs_energy() const { return is_pareto() || formula_.names().contains(energy_name); }

  /// Positive, and less is better. Zero where the formula has no positive value.
  double cost(const Config& config, double time_ms, double energy_j) const;

 private:
  std::string name_;
  Expr formula_;
  bool maximised_ = false;
};

/// Nothing where the formula has no value, as for an energy that was not measured.
std::optional<double> metric_value(const Expr& formula, Config config, double time_ms,
                                   double energy_j);

}  // namespace warptune
