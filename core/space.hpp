#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/expr.hpp"

namespace warptune {

class Random;

struct Parameter {
  std::string name;
  /// What a search tries.
  std::vector<Value> values;
  Value preferred;
  /// If not zero, a user may also fix the parameter to any integer from 1 to this.
  int64_t open_up_to = 0;
  WARPTUNE_FIELDS(name, values, preferred, open_up_to)
};

Parameter integer_parameter(std::string name, const std::vector<int64_t>& values, int64_t preferred,
                            int64_t open_up_to = 0);
std::vector<int64_t> powers_of_two(int64_t lowest, int64_t highest);

/// A space as a workload declares it and as the database stores it.
struct SpaceDefinition {
  std::vector<Parameter> parameters;
  std::vector<Expr> constraints;
  WARPTUNE_FIELDS(parameters, constraints)
};

/// `definition` with each parameter in `fixed` held to that value. Unknown names and values throw.
SpaceDefinition fix(SpaceDefinition definition, const Config& fixed);

/// The position of each parameter's value in its list.
using Point = std::vector<size_t>;

/// The valid configs of a definition. Parameters that share no constraint are handled apart, so
/// the work is the sum over such groups and not their product.
class Space {
 public:
  struct Count {
    double valid = 1;
    bool exact = true;
  };

  /// Throws InputError, naming a constraint, if no config is valid.
  explicit Space(SpaceDefinition definition);

  const SpaceDefinition& definition() const { return definition_; }
  /// The preferred values, or a valid config near them.
  const Config& default_config() const { return default_; }
  bool contains(const Config& config) const;
  /// Stops early, with `enough`, once there are that many.
  Count count(double enough = HUGE_VAL) const;
  /// A valid config, uniformly unless valid ones are very rare.
  Config sample(Random& random) const;

  Point first() const;
  /// Moves to the next valid point; false after the last.
  bool advance(Point& point) const;
  Config config_at(const Point& point) const;

 private:
  struct Check {
    size_t constraint;
    BoundExpr bound;
  };
  /// Parameters linked by constraints. `checks[i]` are decided once `members[0..i]` have values.
  struct Group {
    std::vector<size_t> members;
    std::vector<std::vector<Check>> checks;
  };
  class Walk;

  void form_groups();
  void choose_default();
  [[noreturn]] void report_empty(const Group& group) const;

  SpaceDefinition definition_;
  std::vector<Group> groups_;
  Config default_;
};

}  // namespace warptune
