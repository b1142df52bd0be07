#include "tuner/search/gaussian_process.hpp"

#include <Eigen/Cholesky>

namespace warptune::tuner {
namespace {

using Eigen::ArrayXXf;
using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

enum Variance : unsigned char { smooth, linear, noise, variances };

/// Keeps single precision enough for the factorisation.
constexpr float least_noise = 3e-4F;
constexpr float level_variance = 0.1F;
/// The points that a search has chosen are better than the rest, by about so many deviations.
constexpr float selection_bias = 0.5F;
/// The deviation of the prior on the logarithm of a length scale. That of a variance is one.
constexpr float length_doubt = 0.45F;
constexpr int tuning_steps = 12;
/// The logarithm of the odds, before any data, that round numbers matter.
constexpr float roundness_odds = 2;
constexpr float idle_stretch = 20;

/// Solves with a lower Cholesky factor, or with as much of it as `right` has rows.
MatrixXf solve(const MatrixXf& cholesky, MatrixXf right) {
  const auto corner = cholesky.topLeftCorner(right.rows(), right.rows());
  corner.triangularView<Eigen::Lower>().solveInPlace(right);
  corner.transpose().triangularView<Eigen::Upper>().solveInPlace(right);
  return right;
}

}  // namespace

GaussianProcess::GaussianProcess(std::vector<Features::Column> columns, float trends)
    : columns_(std::move(columns)),
      trends_(trends),
      groups_(columns_.empty() ? 0 : static_cast<Index>(columns_.back().group) + 1),
      leans_(columns_.size()),
      prior_(groups_ + variances) {
  assume(true);
}

void GaussianProcess::assume(bool roundness_matters) {
  // Distances grow with the root of the dimension.
  const float crowding = std::sqrt(static_cast<float>(groups_) / 12);
  for (Index i = 0; const Features::Column& column : columns_) {
    const bool idle = column.roundness && !roundness_matters;
    prior_[static_cast<Index>(column.group)] =
        std::log(column.length * crowding * (idle ? idle_stretch : 1));
    leans_[i++] = idle ? 0 : column.lean;
  }
  prior_.tail(variances) << 0, std::log(trends_), std::log(0.01F);
  logs_ = prior_;
}

VectorXf GaussianProcess::residuals(const MatrixXf& points, const VectorXf& targets) const {
  const VectorXf rest = targets - points.transpose() * leans_;
  return rest.array() - rest.mean();
}

/// The logarithm of the likelihood, but for a constant.
float GaussianProcess::evidence(const MatrixXf& points, const VectorXf& targets) const {
  const MatrixXf cholesky = factor(covariance(points, points));
  const VectorXf rest = residuals(points, targets);
  return -rest.dot(VectorXf(solve(cholesky, rest))) / 2 - cholesky.diagonal().array().log().sum();
}

MatrixXf GaussianProcess::stretched(const MatrixXf& points) const {
  VectorXf factors(points.rows());
  for (Index i = 0; i < factors.size(); ++i)
    factors[i] = std::exp(-logs_[static_cast<Index>(columns_[i].group)]);
  return factors.asDiagonal() * (points.array() - 0.5F).matrix();
}

GaussianProcess::Covariance GaussianProcess::covariance(const MatrixXf& a,
                                                        const MatrixXf& b) const {
  const MatrixXf x = stretched(a);
  const MatrixXf y = stretched(b);
  const MatrixXf products = x.transpose() * y;
  ArrayXXf r = -2 * products;
  r.colwise() += x.colwise().squaredNorm().transpose().array();
  r.rowwise() += y.colwise().squaredNorm().array();
  r = (3 * r.max(0)).sqrt();
  const ArrayXXf decay = scale(smooth) * (-r).exp();
  return {(1 + r) * decay, 3 * decay, scale(linear) * products};
}

MatrixXf GaussianProcess::factor(const Covariance& parts) const {
  for (float jitter = least_noise;; jitter *= 10) {
    MatrixXf full = (parts.smooth + parts.linear).array() + level_variance;
    full.diagonal().array() += scale(noise) + jitter;
    const Eigen::LLT<MatrixXf> cholesky(full);
    if (cholesky.info() == Eigen::Success || jitter > 1e6) return cholesky.matrixL();
  }
}

VectorXf GaussianProcess::expected(const MatrixXf& points) const {
  return (points.transpose() * leans_).array() + offset_;
}

/// Of the logarithm of the posterior.
VectorXf GaussianProcess::gradient(const MatrixXf& points, const VectorXf& residuals) const {
  const Covariance parts = covariance(points, points);
  const MatrixXf inverse = solve(factor(parts), MatrixXf::Identity(points.cols(), points.cols()));
  const VectorXf alpha = inverse * residuals;
  const MatrixXf weight = alpha * alpha.transpose() - inverse;
  const MatrixXf x = stretched(points);
  const MatrixXf pull = weight.cwiseProduct(parts.slope);
  const VectorXf by_column = x.cwiseAbs2() * pull.rowwise().sum() -
                             (x * (pull + scale(linear) * weight)).cwiseProduct(x).rowwise().sum();
  VectorXf result = (prior_ - logs_) / (length_doubt * length_doubt);
  result.tail(variances) = (prior_ - logs_).tail(variances);
  for (Index i = 0; i < by_column.size(); ++i)
    result[static_cast<Index>(columns_[i].group)] += by_column[i];
  result[groups_ + smooth] += weight.cwiseProduct(parts.smooth).sum() / 2;
  result[groups_ + linear] += weight.cwiseProduct(parts.linear).sum() / 2;
  result[groups_ + noise] += scale(noise) * weight.trace() / 2;
  return result;
}

void GaussianProcess::tune(const MatrixXf& points, const VectorXf& targets) {
  const auto fit_with = [&](bool roundness_matters) {
    assume(roundness_matters);
    climb(points, residuals(points, targets));
    return evidence(points, targets);
  };
  const float without = fit_with(false);
  const VectorXf plain = logs_;
  if (fit_with(true) + roundness_odds >= without) return;
  assume(false);
  logs_ = plain;
}

// Rprop, which needs no line search: a step grows while its gradient keeps its sign.
void GaussianProcess::climb(const MatrixXf& points, const VectorXf& residuals) {
  Eigen::ArrayXf steps = Eigen::ArrayXf::Constant(logs_.size(), 0.3F);
  Eigen::ArrayXf before = Eigen::ArrayXf::Zero(logs_.size());
  for (int i = 0; i < tuning_steps; ++i) {
    const Eigen::ArrayXf signs = gradient(points, residuals).array().sign();
    steps *= (signs * before < 0).select(0.5F, 1 + 0.2F * signs * before);
    logs_.array() += steps * signs;
    before = signs;
  }
}

void GaussianProcess::condition(const MatrixXf& points, const VectorXf& targets) {
  points_ = points;
  cholesky_ = factor(covariance(points, points));
  const auto known = points.leftCols(targets.size());
  offset_ = (targets - known.transpose() * leans_).mean() - selection_bias;
  weights_ = VectorXf::Zero(points.cols());
  weights_.head(targets.size()) = solve(cholesky_, targets - expected(known));
}

MatrixXf GaussianProcess::cross_covariance(const MatrixXf& points) const {
  const Covariance parts = covariance(points_, points);
  return (parts.smooth + parts.linear).array() + level_variance;
}

Eigen::ArrayXf GaussianProcess::mean(const MatrixXf& points) const {
  return expected(points) + cross_covariance(points).transpose() * weights_;
}

GaussianProcess::Prediction GaussianProcess::predict(const MatrixXf& points) const {
  MatrixXf cross = cross_covariance(points);
  Prediction prediction{expected(points) + cross.transpose() * weights_};
  cholesky_.triangularView<Eigen::Lower>().solveInPlace(cross);
  const VectorXf variance =
      scale(linear) * stretched(points).colwise().squaredNorm() - cross.colwise().squaredNorm();
  prediction.deviation = (variance.array() + scale(smooth) + level_variance).max(1e-6F).sqrt();
  return prediction;
}

}  // namespace warptune::tuner
