#pragma once

#include <Eigen/Core>
#include <vector>

#include "tuner/search/features.hpp"

namespace warptune::tuner {

/// Regression by a Gaussian process: a Matérn 3/2 kernel with a length scale for each group of
/// features, plus a linear one. A point is a column of a matrix.
class GaussianProcess {
 public:
  struct Prediction {
    Eigen::ArrayXf mean;
    Eigen::ArrayXf deviation;
  };

  /// `trends` is the variance that the linear kernel is expected to have.
  GaussianProcess(std::vector<Features::Column> columns, float trends);

  /// Sets the hyperparameters to the most probable, given standardised `targets`.
  void tune(const Eigen::MatrixXf& points, const Eigen::VectorXf& targets);

  /// Takes the data that predictions rest on. The points past the last target are being measured:
  /// they lower the deviation around them, and leave the mean alone.
  void condition(const Eigen::MatrixXf& points, const Eigen::VectorXf& targets);

  /// The mean before any data.
  Eigen::VectorXf expected(const Eigen::MatrixXf& points) const;
  Eigen::ArrayXf mean(const Eigen::MatrixXf& points) const;
  Prediction predict(const Eigen::MatrixXf& points) const;

 private:
  struct Covariance {
    Eigen::MatrixXf smooth;
    /// The derivative of `smooth` by the squared distance, times -2.
    Eigen::MatrixXf slope;
    Eigen::MatrixXf linear;
  };

  void assume(bool roundness_matters);
  Eigen::VectorXf residuals(const Eigen::MatrixXf& points, const Eigen::VectorXf& targets) const;
  void climb(const Eigen::MatrixXf& points, const Eigen::VectorXf& residuals);
  float evidence(const Eigen::MatrixXf& points, const Eigen::VectorXf& targets) const;
  float scale(Eigen::Index which) const { return std::exp(logs_[groups_ + which]); }
  Eigen::MatrixXf stretched(const Eigen::MatrixXf& points) const;
  Covariance covariance(const Eigen::MatrixXf& a, const Eigen::MatrixXf& b) const;
  Eigen::MatrixXf cross_covariance(const Eigen::MatrixXf& points) const;
  Eigen::MatrixXf factor(const Covariance& parts) const;
  Eigen::VectorXf gradient(const Eigen::MatrixXf& points, const Eigen::VectorXf& residuals) const;

  std::vector<Features::Column> columns_;
  float trends_;
  Eigen::Index groups_ = 0;
  Eigen::VectorXf leans_;
  /// Logarithms of each group's length scale, then of the variances: smooth, linear, noise.
  Eigen::VectorXf logs_;
  Eigen::VectorXf prior_;
  Eigen::MatrixXf points_;
  Eigen::MatrixXf cholesky_;
  Eigen::VectorXf weights_;
  float offset_ = 0;
};

}  // namespace warptune::tuner
