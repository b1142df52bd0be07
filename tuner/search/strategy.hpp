#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_set>

#include "core/space.hpp"

namespace warptune::tuner {

/// The configs that have been proposed under one key, in this run or an earlier one.
class History {
 public:
  bool contains(const Config& config) const { return tried_.contains(fingerprint(config)); }
  void add(const Config& config) { tried_.insert(fingerprint(config)); }
  size_t size() const { return tried_.size(); }

 private:
  static uint64_t fingerprint(const Config& config);
  std::unordered_set<uint64_t> tried_;
};

/// Chooses what to try next. The same seed gives the same choices, also across a resume.
class Strategy {
 public:
  virtual ~Strategy() = default;
  /// A valid config that is not in `history`, or nothing once there is none.
  virtual std::optional<Config> propose(const History& history) = 0;
};

/// Throws InputError for an unknown name. `space` must outlive the strategy.
std::unique_ptr<Strategy> make_strategy(const std::string& name, const Space& space, uint64_t seed);

}  // namespace warptune::tuner
