#pragma once

#include <mutex>

#include "core/sieve.hpp"

namespace warptune {

/// A constraint, with the parameters that have one value written out.
struct Rule {
  Expr expr;
  /// Its place and its own text, for messages.
  std::string label;
};

/// Parameters that constraints link, and their valid assignments. Its methods read and write only
/// these parameters' positions in a Point.
class SpaceGroup {
 public:
  /// `members` are positions in `parameters`.
  SpaceGroup(const std::vector<Parameter>& parameters, const std::vector<size_t>& members,
             std::vector<Rule> rules);

  /// All the parameters, of which only the `listed` points are valid.
  SpaceGroup(const std::vector<Parameter>& parameters, const std::vector<Point>& listed);

  const std::vector<size_t>& members() const { return members_; }
  bool valid(const Point& point) const;
  Space::Count count(double enough) const;
  void draw(Point& point, Random& random) const;

  /// These return false where there is no such assignment.
  bool first(Point& point) const;
  bool next(Point& point) const;

  /// Moves to the valid assignment that is the fewest places away, in the lists of values. Among
  /// equals, the parameters that are declared first stay.
  bool move_to_nearest(Point& point) const;

 private:
  class Walk;

  /// Every valid assignment, where they are few enough to list; else an estimate of their number.
  struct Census {
    Space::Count count;
    std::vector<uint64_t> codes;
  };

  const Census& census() const;
  Census take_census() const;
  bool is_sparse() const;
  uint64_t encode(const Point& point) const;
  void decode(uint64_t code, Point& point) const;

  std::vector<size_t> members_;
  std::vector<Parameter> parameters_;
  std::vector<size_t> lengths_;
  /// The number of assignments, valid or not.
  double volume_ = 1;
  std::vector<Rule> rules_;
  Sieve sieve_;
  bool listed_ = false;
  mutable std::once_flag counted_;
  mutable Census census_;
  mutable std::once_flag sampled_;
  mutable bool sparse_ = false;
};

}  // namespace warptune
