#pragma once

#include <cstddef>
#include <vector>

namespace warptune::reports {

/// An estimate of a variance, and how many degrees of freedom it rests on.
struct Variance {
  double value = 0;
  double freedom = 0;

  /// Both as one estimate.
  Variance operator+(const Variance& other) const;
};

Variance variance_of(const std::vector<double>& values);
double mean_of(const std::vector<double>& values);

/// The value that Student's t exceeds with the chance `tail`.
double t_beyond(double freedom, double tail);

/// What many estimates say of the variance behind one more: the likelier they are to have one in
/// common, the more freedom it has. This is Smyth's empirical Bayes prior (2004).
Variance typical_variance(const std::vector<Variance>& estimates);

}  // namespace warptune::reports
