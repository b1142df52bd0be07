#pragma once

// Made-up results with known noise, for the tests and the benchmark of `compare`.

#include <algorithm>
#include <random>

#include "reports/comparison.hpp"

namespace warptune::test {

struct Noise {
  /// Each benchmark's deviation between processes is drawn from this range, by its logarithm if
  /// it is wide.
  double least = 0.002;
  double most = 0.006;
  /// Student's t with two degrees of freedom, in place of the normal distribution.
  bool heavy = false;
  /// One process in ten is up to 20% slower, for one benchmark at a time.
  bool spikes = false;
  /// The part of the deviation that all benchmarks of a process share.
  double shared = 0;
};

struct Rates {
  /// Of the reports on unchanged code, those with any `slower`.
  double false_alarms = 0;
  /// Of the benchmarks that were made 3% slower, those that are called so.
  double caught = 0;
};

inline Rates simulate(const Noise& noise, int reports, int benchmarks = 100, int processes = 5) {
  std::mt19937_64 random(7);
  std::uniform_real_distribution<double> unit;
  std::normal_distribution<double> normal;
  std::student_t_distribution<double> student(2);
  const auto draw = [&] { return noise.heavy ? student(random) : normal(random); };
  Rates rates;
  for (int report = 0; report < reports; ++report) {
    std::vector<double> deviations(benchmarks);
    for (double& deviation : deviations)
      deviation = noise.most > 5 * noise.least
                      ? noise.least * std::pow(noise.most / noise.least, unit(random))
                      : std::lerp(noise.least, noise.most, unit(random));
    std::array<std::vector<BenchmarkResult>, 2> sides;
    for (int process = 0; process < 2 * processes; ++process) {
      const double common = draw();
      for (int i = 0; i < benchmarks; ++i) {
        const double spike = noise.spikes && unit(random) < 0.1 ? 0.2 * unit(random) : 0;
        const double error = deviations[i] * std::lerp(draw(), common, noise.shared) + spike;
        sides.at(process % 2)
            .push_back({{std::to_string(i)}, {std::exp(std::clamp(error, -5.0, 5.0))}});
      }
    }
    const auto slower = [&] {
      return std::ranges::count(reports::compare(sides[0], sides[1], {}), reports::Outcome::slower,
                                &reports::Comparison::verdict);
    };
    rates.false_alarms += slower() > 0 ? 1.0 / reports : 0;
    for (BenchmarkResult& result : sides[1]) result.times_ms[0] *= 1.03;
    rates.caught += static_cast<double>(slower()) / benchmarks / reports;
  }
  return rates;
}

}  // namespace warptune::test
