#pragma once

#include "core/space.hpp"

namespace warptune::tuner {

/// How a model sees a point: as numbers that are mostly between 0 and 1.
class Features {
 public:
  /// One number of each point. Columns of one `group` share a length scale.
  struct Column {
    size_t group;
    /// The length scale that is expected before any data.
    float length;
    /// How much better a point is expected to be where this is 1 and not 0, in deviations.
    float lean;
    /// Whether it tells round numbers from others, which matters to most kernels but not to all.
    bool roundness = false;
  };

  explicit Features(const Space& space);

  const std::vector<Column>& columns() const { return columns_; }
  void describe(const Point& point, float* out) const;

 private:
  void add_table(size_t parameter, std::vector<float> values, size_t group, double length,
                 double lean);
  void add_parameter(size_t index, const Parameter& parameter);

  std::vector<Column> columns_;
  size_t groups_ = 0;
  /// For each column a parameter, and the column's value at each of its positions.
  std::vector<std::pair<size_t, std::vector<float>>> tables_;
};

}  // namespace warptune::tuner
