#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/expr.hpp"

namespace warptune {

class Random;
class SpaceGroup;

struct Parameter {
  std::string name;
  /// What a search tries.
  std::vector<Value> values;
  Value preferred;
  /// If not zero, a user may also fix the parameter to any integer from 1 to this.
  int64_t open_up_to = 0;
  /// If not empty, the only kernel whose time it affects.
  std::string kernel;
  WARPTUNE_FIELDS(name, values, preferred, open_up_to, kernel)
};

Parameter integer_parameter(std::string name, const std::vector<int64_t>& values, int64_t preferred,
                            int64_t open_up_to = 0);
std::vector<int64_t> powers_of_two(int64_t lowest, int64_t highest);

/// The position of each parameter's value in its list.
using Point = std::vector<size_t>;

/// A space as a workload declares it and as the database stores it.
struct SpaceDefinition {
  std::vector<Parameter> parameters;
  std::vector<Expr> constraints;
  /// Where the first constraints were written, for messages.
  std::vector<std::string> places;
  /// If given, in place of constraints, the valid points.
  std::optional<std::vector<Point>> listed;
  WARPTUNE_FIELDS(parameters, constraints)
};

/// `definition` with each parameter in `fixed` held to that value. Unknown names and values throw.
SpaceDefinition fix(SpaceDefinition definition, const Config& fixed);

/// The valid configs of a definition. Parameters that share no constraint are handled apart, so
/// the work is the sum over such groups and not their product.
class Space {
 public:
  struct Count {
    double valid = 1;
    bool exact = true;
  };

  static constexpr size_t max_parameters = 1000;
  static constexpr size_t max_constraints = 10'000;

  /// Throws InputError, naming a constraint, if no config is valid.
  explicit Space(SpaceDefinition definition);

  const SpaceDefinition& definition() const { return definition_; }
  /// The preferred values, or a valid config near them.
  const Config& default_config() const { return default_; }
  bool contains(const Config& config) const;
  /// Stops early, with `enough`, once there are that many.
  Count count(double enough = HUGE_VAL) const;
  /// A valid point: uniformly, unless valid ones are both many and under one in a hundred.
  Point draw(Random& random) const;
  Config sample(Random& random) const { return config_at(draw(random)); }

  Point first() const;
  /// Moves to the next valid point; false after the last.
  bool advance(Point& point) const;

  bool valid(const Point& point) const;
  /// The valid points that differ from the valid `point` in one parameter, by at most `reach`
  /// places in its list.
  std::vector<Point> neighbours(const Point& point, size_t reach) const;
  /// Changes a parameter of the valid `point` at random, and with it others where constraints
  /// demand that. Returns false, with `point` as it was, if it finds no such change.
  bool mutate(Point& point, Random& random) const;

  /// The sets of parameters that constraints link.
  std::vector<std::vector<size_t>> linked() const;

  Config config_at(const Point& point) const;
  /// Empty unless `config` gives each parameter one of its values.
  std::optional<Point> point_of(const Config& config) const;

 private:
  /// Also moves `usual` to the nearest valid point.
  void form_groups(Point& usual);

  SpaceDefinition definition_;
  std::vector<std::shared_ptr<const SpaceGroup>> groups_;
  /// For each parameter.
  std::vector<size_t> group_of_;
  /// The parameters that have a choice of values.
  std::vector<size_t> free_;
  Config default_;
};

}  // namespace warptune
